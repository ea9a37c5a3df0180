"""Who may clear a stop, and whether an approval still holds. Pure: the facts are gathered first."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from prjudge.change import SUBMODULE, Change
from prjudge.filekinds import suffix_of
from prjudge.policy import Area, Policy
from prjudge.verdict import Approver, Clearance, Note, Verdict

# No area matches these by what they hold.
_MEDIA = {
    "png",
    "jpg",
    "jpeg",
    "gif",
    "webp",
    "avif",
    "ico",
    "pdf",
    "woff",
    "woff2",
    "ttf",
    "otf",
    "mp3",
    "mp4",
}


class Reviewer(NamedTuple):
    """A person whose last word on the pull request is an approval."""

    login: str
    can_write: bool
    # The opener, or an assignee of a bot's pull request.
    opener: bool = False
    contributor: bool = False
    # The forge's record lacks a push, which may be theirs.
    may_have_pushed: bool = False
    # The approval was given for this very change.
    current: bool = True
    # It was given before an advisory that now stops the change was known.
    too_early: bool = False
    # Those of the needed approvals that this person can give.
    meets: frozenset[Approver] = frozenset()


class Override(NamedTuple):
    login: str
    commit: str
    reason: str
    # Named by the policy, with write permission, and not a machine.
    allowed: bool
    edited: bool = False
    retargeted_since: bool = False


class Opinions(NamedTuple):
    needed: Sequence[Approver]
    reviewers: Sequence[Reviewer] = ()
    overrides: Sequence[Override] = ()
    commits_complete: bool = True


def parse_override(comment: str) -> tuple[str, str] | None:
    """The commit and the reason of `/prjudge override SHA REASON`. Either may be empty."""
    found = re.match(r"/prjudge override\b\s*(\S*)(.*)", comment.strip(), re.DOTALL)
    return (found[1].strip("`").lower(), " ".join(found[2].split())) if found else None


def was_read(change: Change) -> bool:
    """Whether the gates saw the text of every file that an area could match by its contents."""
    return change.contents_read and all(
        side.text is not None or side.mode == SUBMODULE or suffix_of(side.path) in _MEDIA
        for file in change.files
        for side in file.sides
    )


def guarded_areas(verdict: Verdict, policy: Policy, areas_known: bool = True) -> list[Area]:
    """The areas whose own reviewers must each approve. What was not read may lie in any of them."""
    objecting = {reason.area for reason in verdict.reasons}
    if not verdict.contents_read:
        objecting |= {area.name for area in policy.protected if area.matches_by_content}
    unread = verdict.fingerprint is None
    protected = [area for area in policy.protected if unread or not areas_known or area.name in objecting]
    critical = [area for area in policy.critical if unread or any(map(area.covers, verdict.paths))]
    return [area for area in (*protected, *critical) if area.reviewers]


def clear(verdict: Verdict, opinions: Opinions) -> Verdict:
    """A stop once people are heard. Its reasons stay, and its notes say whose word did not count."""
    valid = [each for each in opinions.overrides if _is_valid(each, verdict.head)]
    if valid:
        return _cleared(verdict, [Clearance(valid[-1].login, "override", valid[-1].reason)])

    faults = {each.login: fault for each in opinions.reviewers if (fault := _fault(each, opinions.needed))}
    counted = [each for each in opinions.reviewers if each.login not in faults]
    missing = [need for need in opinions.needed if not any(need in each.meets for each in counted)]
    if counted and opinions.commits_complete and not missing:
        return _cleared(verdict, [Clearance(each.login, "approval") for each in counted])

    ignored = {each.login: "override-ignored" for each in opinions.overrides if _aims_at(each, verdict.head)}
    notes = (*verdict.notes, *_grouped(faults), *_grouped(ignored))
    if not opinions.commits_complete:
        return verdict._replace(notes=(*notes, Note("commits-incomplete")))
    return verdict._replace(notes=notes, approvers=tuple(missing))


def _fault(reviewer: Reviewer, needed: Sequence[Approver]) -> str | None:
    """Why this person's approval does not count, as the kind of a note."""
    faults = {
        "approval-by-author": reviewer.opener,
        "approval-without-write": not reviewer.can_write,
        "approval-by-contributor": reviewer.contributor,
        "approval-pusher-unknown": reviewer.may_have_pushed,
        "approval-outside-area": not reviewer.meets and any(need.kind == "area" for need in needed),
        "approval-not-owner": not reviewer.meets,
        "approval-outdated": not reviewer.current,
        "approval-before-advisory": reviewer.too_early,
    }
    return next((kind for kind, applies in faults.items() if applies), None)


def _is_valid(override: Override, head: str | None) -> bool:
    # The whole id: an author can make another commit that shares a short prefix.
    stands = override.allowed and not override.edited and not override.retargeted_since
    return stands and override.commit == head and bool(override.reason)


def _aims_at(override: Override, head: str | None) -> bool:
    """False for an override of an earlier head, which is history and needs no remark."""
    return override.commit == head or len(override.commit) != len(head or "")


def _cleared(verdict: Verdict, by: Iterable[Clearance]) -> Verdict:
    return verdict._replace(approved=True, layer="reviewer", cleared_by=tuple(by))


def _grouped(kinds: Mapping[str, str]) -> list[Note]:
    return [
        Note(kind, tuple(login for login in kinds if kinds[login] == kind))
        for kind in dict.fromkeys(kinds.values())
    ]
