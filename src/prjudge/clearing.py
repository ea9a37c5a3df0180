"""Who may clear a stop, and whether an approval still holds. Pure: the facts are gathered first."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from prjudge.change import SUBMODULE, Change
from prjudge.filekinds import suffix_of
from prjudge.policy import Area, Policy
from prjudge.verdict import Clearance, Note, Verdict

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
    """A person whose last word on the pull request is an approval or a request for changes."""

    login: str
    approves: bool
    can_write: bool
    # A bot, or our own login.
    machine: bool = False
    # The opener, or an assignee of a bot's pull request.
    opener: bool = False
    contributor: bool = False
    # The approval was given for this very change.
    current: bool = True
    # The areas whose `reviewers` include this person.
    areas: frozenset[str] = frozenset()


class Override(NamedTuple):
    login: str
    commit: str
    reason: str
    # Named by the policy, with write permission, and not a machine.
    allowed: bool
    edited: bool = False
    retargeted_since: bool = False


class Opinions(NamedTuple):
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


def guarded_areas(verdict: Verdict, policy: Policy) -> list[Area]:
    """The areas whose own reviewers must each approve. What was not read may lie in any of them."""
    objecting = {reason.area for reason in verdict.reasons}
    if not verdict.contents_read:
        objecting |= {area.name for area in policy.protected if area.matches_by_content}
    unread = verdict.fingerprint is None
    protected = [area for area in policy.protected if unread or area.name in objecting]
    critical = [area for area in policy.critical if unread or any(map(area.covers, verdict.paths))]
    return [area for area in (*protected, *critical) if area.reviewers]


def clear(verdict: Verdict, opinions: Opinions, policy: Policy) -> Verdict:
    """The verdict once people are heard. Its reasons stay, and its notes say whose word did not count."""
    if verdict.approved or any(reason.rule == "draft" for reason in verdict.reasons):
        return verdict
    valid = [each for each in opinions.overrides if _holds(each, verdict.head)]
    if valid:
        return _cleared(verdict, [Clearance(valid[-1].login, "override", valid[-1].reason)])

    areas = guarded_areas(verdict, policy)
    faults = {each: _fault(each, areas, policy) for each in opinions.reviewers if not each.machine}
    qualified = [each for each, fault in faults.items() if not fault]
    approvers = [each for each in qualified if each.approves and each.current]
    blockers = [each.login for each in qualified if not each.approves]
    unheard = [area for area in areas if not any(area.name in each.areas for each in approvers)]
    if approvers and opinions.commits_complete and not blockers and not unheard:
        return _cleared(verdict, [Clearance(each.login, "approval") for each in approvers])

    ignored = {each.login: fault or "approval-outdated" for each, fault in faults.items() if each.approves}
    notes = [
        *_grouped(
            {login: why for login, why in ignored.items() if login not in {a.login for a in approvers}}
        ),
        *(Note("changes-requested", tuple(blockers)) for _ in blockers[:1]),
        *(Note("area-reviewers", (area.name, *area.reviewers)) for area in unheard),
        *_grouped(
            {each.login: "override-ignored" for each in opinions.overrides if _aims_at(each, verdict.head)}
        ),
        *(() if opinions.commits_complete else (Note("commits-incomplete"),)),
    ]
    return verdict._replace(notes=(*verdict.notes, *notes))


def _fault(reviewer: Reviewer, areas: Sequence[Area], policy: Policy) -> str | None:
    """Why this person's review does not count, as the kind of a note."""
    faults = {
        "approval-by-author": reviewer.opener,
        "approval-without-write": not reviewer.can_write,
        "approval-by-contributor": reviewer.contributor and not policy.clearing.committers_may_approve,
        "approval-outside-area": bool(areas) and reviewer.areas.isdisjoint(area.name for area in areas),
    }
    return next((kind for kind, applies in faults.items() if applies), None)


def _holds(override: Override, head: str | None) -> bool:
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
