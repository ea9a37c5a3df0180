"""Check, explain and test a policy while it is being written. These read the work tree, not a commit."""
