"""`init` writes a set-up, and `doctor` checks one."""
