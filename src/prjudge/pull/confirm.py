"""Read again what a result rests on, since a pull request may change at any moment."""

from prjudge.errors import PrjudgeError
from prjudge.forges import Forge, ForgeError, PullRequest
from prjudge.policy.load import rule_files
from prjudge.pull.subject import owners_commit
from prjudge.verdict import Verdict


class Closed(PrjudgeError):
    """The pull request is closed, so nothing is written."""


class Moved(ForgeError):
    """The result is about something that is no longer there. Drop it and start again."""


def confirm_unmoved(forge: Forge, pull: PullRequest, base: str | None) -> PullRequest:
    """Read the pull request again, and raise unless it is open and still this change from this merge base."""
    now = forge.pull(pull.number)
    if not now.open:
        raise Closed(f"{pull.url} is closed, so nothing was written")
    moved = (now.head, now.base_ref) != (pull.head, pull.base_ref)
    if moved or (base and forge.merge_base(now.base_tip, now.head) != base):
        raise Moved(f"{pull.url} changed while it was being read")
    return now


def confirm_verdict(forge: Forge, pull: PullRequest, verdict: Verdict) -> PullRequest:
    """As `confirm_unmoved`, and also for the draft state and all that a verdict takes from branches' tips."""

    def from_tips(state: PullRequest) -> object:
        objects = forge.objects()
        return (
            rule_files(objects, state.default_tip),
            rule_files(objects, owners_commit(state)),
            set(objects.entries(state.base_tip, verdict.paths)),
        )

    now = confirm_unmoved(forge, pull, verdict.base)
    tips_moved = _tips(now) != _tips(pull)
    restated = (now.draft, now.stack_base) != (pull.draft, pull.stack_base)
    if restated or (tips_moved and from_tips(now) != from_tips(pull)):
        raise Moved(f"{pull.url} changed while it was being judged")
    return now


def _tips(pull: PullRequest) -> object:
    return pull.default_tip, pull.base_tip, pull.stack_tip
