"""Makes records of past changes, from git or from a forge, and finds out what became of each."""
