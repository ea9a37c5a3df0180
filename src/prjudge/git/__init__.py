"""The one reader: diffs, renames, modes and attributes, from git objects."""
