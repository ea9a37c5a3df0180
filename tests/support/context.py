"""The snippets for a test repository's change."""

from prjudge.context.retrieve import gather


def context(repo, policy=""):
    subject = repo.subject(policy)
    with subject.repository:
        return gather(subject)
