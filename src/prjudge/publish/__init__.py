"""Results on a forge: the guarded write, and the judgement of a pull request as it stands now."""
