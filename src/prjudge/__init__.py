"""prjudge answers one question per pull request: approve, or needs_human."""

__version__ = "0.2.0"
