"""Whether a push is a new attempt, or only what a model has seen already in another form."""

import re

from prjudge.change import Change
from prjudge.errors import GitError
from prjudge.forges import NotFound
from prjudge.git.replay import same_change
from prjudge.judge import Plan
from prjudge.pull.history import ANY_POLICY, Named, Past, Stop, digest
from prjudge.subject import Subject, subject_between
from prjudge.syntax.digest import code_digest
from prjudge.verdict import NamedArea, Risk

MAX_LINES = 30
_SPEAKS_OF_TEXT = r"(?i)comment|docstring|javadoc|documentation|コメント|ドキュメント"


def matching_stop(planned: Plan, past: Past) -> Stop | None:
    """The stop of this very change, or of one that differs only in comments, layout or its base."""
    subject = planned.subject
    stops = [stop for stop in reversed(past.stops) if stop.policy in (subject.policy.stamp.hash, ANY_POLICY)]
    exact = next((stop for stop in stops if stop.fingerprint == subject.change.fingerprint), None)
    if exact or not stops:
        return exact
    code = code_digest(subject.change)
    for stop in stops:
        risks = [past.findings[id].risk for id in past.stops[stop]]
        try:
            if _code(subject, stop) == code:
                if not _rewords_a_finding(planned, stop, risks):
                    return stop
            elif stop == stops[0] and _is_rebase(subject, stop):
                return stop
        except (NotFound, GitError):
            # The forge no longer has that version.
            if stop.code == code:
                return stop
    return None


def _code(subject: Subject, stop: Stop) -> str:
    if stop.code or not stop.head:
        return stop.code
    return code_digest(
        subject_between(subject.repository, stop.base, stop.head, stop.base, subject.policy).change
    )


def _is_rebase(subject: Subject, stop: Stop) -> bool:
    change = subject.change
    if stop.base in ("", change.base):
        return False
    versions = (stop.base, stop.head), (change.base, change.head)
    return same_change(subject.repository, *versions, subject.policy.limits.file_bytes)


def _rewords_a_finding(planned: Plan, stop: Stop, risks: list[Risk]) -> bool:
    """The code is the same, so whatever differs in more than white space is a comment."""
    subject, is_prose = planned.subject, planned.verdict.route == "inert"

    def texts(path: str) -> list[str]:
        limit = subject.policy.limits.file_bytes
        found = (
            subject.repository.files(head, [path], limit).get(path)
            for head in (stop.head, subject.change.head)
        )
        return [(content or b"").decode(errors="replace") for content in found]

    def is_reworded(path: str) -> bool:
        old, new = texts(path)
        return _squeezed(old) != _squeezed(new)

    for risk in risks:
        if is_prose or re.search(_SPEAKS_OF_TEXT, risk.message):
            if any(map(is_reworded, [risk.path] if risk.path else subject.change.paths)):
                return True
        elif risk.path and risk.line:
            old, new = texts(risk.path)
            if _squeezed("".join(old.split("\n")[risk.line - 1 : risk.line])) not in _squeezed(new):
                return True
    # With no finding, it was the text as a whole that the model was unsure of.
    return is_prose and not risks and any(map(is_reworded, subject.change.paths))


def _squeezed(text: str) -> str:
    return "".join(text.split())


def name_area(area: NamedArea, change: Change) -> Named:
    if area.path not in change.paths:
        return Named(area._replace(path=None))
    lines = _edited_lines(change, area.path)
    return Named(area, tuple(sorted(lines)) if len(lines) <= MAX_LINES else ())


def still_named(past: Past, change: Change) -> tuple[NamedArea, ...]:
    """An area stays named while any line of that file's edit remains."""

    def remains(area: NamedArea, lines: tuple[str, ...]) -> bool:
        if area.path not in change.paths:
            return area.path is None
        now = _edited_lines(change, area.path)
        return not lines or not now or not now.isdisjoint(lines)

    return tuple(dict.fromkeys(named.area for named in past.areas if remains(*named)))


def _edited_lines(change: Change, path: str | None) -> set[str]:
    """By their words up to any comment, so that neither layout nor a remark makes another line."""
    lines = (line for file in change.files if path in file.paths for line in file.patch.split("\n"))
    words = (
        (line[0], re.findall(r"\w+", re.split(r"\s(?:#|//|/\*|--)", line[1:].strip())[0]))
        for line in lines
        if line[:1] in ("+", "-")
    )
    return {digest(each)[:5] for each in words if each[1]}
