"""Source text as trees: what differs per language, and whether two versions mean the same."""
