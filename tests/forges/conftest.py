from support.gitea import gitea
from support.github import github

__all__ = ["gitea", "github"]
