"""The ids of the dependency rules."""

NEW = "dependency-new"
MAJOR = "dependency-major"
UNORDERED = "dependency-unordered"
SOURCE = "dependency-source"
HASH = "dependency-hash"
SCRIPT = "dependency-script"
UNREADABLE = "dependency-unreadable"
# In place of a rule: the model reads the change.
NOTED = ""
