"""Code outside the diff, and the model's read-only tools. Both read git objects and nothing else."""
