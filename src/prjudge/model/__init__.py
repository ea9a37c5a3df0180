"""The model gate: prompts, providers, runs and their cost. The model only reports findings."""
