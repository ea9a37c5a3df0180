"""What has happened to a pull request, as a list that only grows. Pure.

The list is kept in our comment, which any writer can edit or delete. Each status that we set carries its
digest, and a forge lets nobody edit or delete a status. So with no key at all, we can tell whether the list
is whole, and up to where it is ours.
"""

import base64
import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from prjudge.verdict import Finding, NamedArea, Risk

ANY_POLICY = "*"
_TAG = r"(\d{1,9}):([\w-]*)(?::(~?)(\d{1,6}):([\w-]+))?(:stop)?"


def digest(value: object) -> str:
    hashed = hashlib.sha256(json.dumps(value, sort_keys=True).encode()).digest()
    return base64.urlsafe_b64encode(hashed[:9]).decode()


class Tag(NamedTuple):
    """What a status vouches for, on one pull request. It ends the status's description."""

    number: int
    # The digest of the published record. Empty while there is none to believe.
    record: str
    # How many entries the history had, and their digest.
    entries: int = 0
    history: str = ""
    # A model's stop applies to this very commit.
    stopped: bool = False
    # The history holds no stop, so losing it only starts its clocks again.
    dispensable: bool = False

    def __str__(self) -> str:
        history = f":{'~' if self.dispensable else ''}{self.entries}:{self.history}" if self.entries else ""
        return f"[{self.number}:{self.record}{history}{':stop' if self.stopped else ''}]"

    def fits(self, entries: Sequence[str]) -> bool:
        return not self.entries or digest(entries[: self.entries]) == self.history

    @staticmethod
    def all_in(description: str) -> list["Tag"]:
        found = re.findall(rf"\[{_TAG}\]", description, re.ASCII)
        return [Tag(int(a), b, int(c or 0), d, bool(stop), bool(mark)) for a, b, mark, c, d, stop in found]


class Stop(NamedTuple):
    """A version of the pull request that a model stopped."""

    policy: str
    fingerprint: str
    base: str = ""
    head: str = ""
    # The same for a version that differs only in comments or layout.
    code: str = ""
    # The digest of the model's stored answer.
    answer: str = ""
    # In brief, for when that answer is gone.
    why: str = ""


class Named(NamedTuple):
    area: NamedArea
    # Digests of lines that the edit had then. With none, any edit of the file counts.
    lines: tuple[str, ...] = ()


class Entry(NamedTuple):
    """One thing that happened."""

    # Its place in the list when it was made.
    place: int = 0
    stop: Stop | None = None
    # Findings that were made, or that are open again.
    opened: tuple[Finding, ...] = ()
    # The evidence, by a finding's id.
    fixed: Mapping[str, str] = {}
    areas: tuple[Named, ...] = ()
    # When we first saw each release, by the digest of its name.
    seen: tuple[str, ...] = ()
    seen_at: float = 0
    # By an advisory's digest, the ids of the approvals and overrides that were given before it was known.
    before_advisory: Mapping[str, tuple[int, ...]] = {}
    # No status vouched for the entries from this place on, so they lift nothing.
    doubted_from: int | None = None
    # The id of a message that says why the history cannot be relied on any more.
    lost: str = ""

    def __str__(self) -> str:
        return json.dumps(
            {key: value for key, value in self._asdict().items() if value != getattr(Entry(), key)}
        )

    @staticmethod
    def of(text: str) -> "Entry":
        try:
            return _entry(json.loads(text))
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
            return Entry(lost="history edited")


def _entry(stored: Any) -> Entry:
    entry = Entry(**stored)

    def finding(id: object, risk: Any, *_: object) -> Finding:
        category, severity, path, line, message = risk
        return Finding(
            str(id), Risk(str(category), str(severity), path and str(path), line and int(line), str(message))
        )

    def named(area: Any, lines: Any) -> Named:
        name, path, evidence = area
        return Named(NamedArea(str(name), path and str(path), str(evidence)), tuple(map(str, lines)))

    return Entry(
        int(entry.place),
        Stop(*map(str, entry.stop)) if entry.stop else None,
        tuple(finding(*each) for each in entry.opened),
        {id: str(evidence) for id, evidence in entry.fixed.items()},
        tuple(named(*each) for each in entry.areas),
        tuple(map(str, entry.seen)),
        float(entry.seen_at),
        {advisory: tuple(map(int, ids)) for advisory, ids in entry.before_advisory.items()},
        None if entry.doubted_from is None else int(entry.doubted_from),
        entry.lost if entry.lost in ("", "history too long", "commit stopped") else "history edited",
    )


class Past:
    """How things stand after all the entries."""

    def __init__(self, stored: Iterable[str] = ()):
        entries = [Entry.of(text) for text in stored]
        self.lost = next((entry.lost for entry in entries if entry.lost), "")
        self.findings: dict[str, Finding] = {}
        # Each with the ids of the findings that were open after it.
        self.stops: dict[Stop, list[str]] = {}
        self.areas = [each for entry in entries for each in entry.areas]
        self.first_seen: dict[str, float] = {}
        self.before_advisory: dict[str, tuple[int, ...]] = {}
        doubts = [(each.doubted_from, at) for at, each in enumerate(entries) if each.doubted_from is not None]
        for place, entry in enumerate(entries):
            # Out of its place, it was made in a race, and its ids may mean other findings.
            if entry.place == place and not any(start <= place < end for start, end in doubts):
                self._lift(entry)
            for finding in entry.opened:
                self._open(finding)
            if entry.stop:
                self.stops[entry.stop] = [each.id for each in self.findings.values() if not each.fixed]

    @property
    def attempts(self) -> int:
        return len({stop.fingerprint for stop in self.stops})

    def _lift(self, entry: Entry) -> None:
        for id in entry.fixed.keys() & self.findings.keys():
            self.findings[id] = self.findings[id]._replace(fixed=True, evidence=entry.fixed[id])
        self.first_seen = dict.fromkeys(entry.seen, entry.seen_at) | self.first_seen
        self.before_advisory = {**entry.before_advisory, **self.before_advisory}

    def _open(self, finding: Finding) -> None:
        """Racing runs may each have given the same id to another finding."""
        id, number, risk = finding.id, len(self.findings), finding.risk
        while (other := self.findings.get(id)) and (other.risk.path, other.risk.message) != (
            risk.path,
            risk.message,
        ):
            number += 1
            id = f"F{number}"
        self.findings[id] = Finding(id, risk)
