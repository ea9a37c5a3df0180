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
# Not as part of a name such as load_comments, or of quoted code.
_SPEAKS_OF_TEXT = (
    r"(?i)(?<![\w.`])(?:comments?|docstrings?|javadoc|documentation)(?![\w(`])|コメント|ドキュメント"
)


def matching_stop(planned: Plan, past: Past) -> Stop | None:
    """The stop of this very change, or of one that differs only in comments, layout or its base."""
    subject = planned.subject
    stops = [stop for stop in reversed(past.stops) if stop.policy in (subject.policy.stamp.hash, ANY_POLICY)]
    exact = next((stop for stop in stops if stop.fingerprint == subject.change.fingerprint), None)
    if exact or not stops:
        return exact
    code = code_digest(subject.change)
    # A stop that was kept over a rebase is listed again, with the new base.
    newest = {stop.fingerprint: stop for stop in reversed(stops)}
    first = {stop.fingerprint: stop for stop in stops}
    for stop in stops:
        risks = [past.findings[id].risk for id in past.stops[stop]]
        try:
            if _code(subject, stop) == code:
                if not _rewords_a_finding(planned, first[stop.fingerprint], risks):
                    return stop
            elif stop == newest[stop.fingerprint] and _is_rebase(subject, stop):
                return stop
        except (NotFound, GitError):
            # The forge no longer has that version.
            if stop.code == code:
                return stop
    return None


def as_now(stop: Stop, change: Change) -> Stop:
    """The same stop at this version, which counts as no further attempt."""
    return stop._replace(base=change.base, head=change.head, code=code_digest(change))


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
        if is_prose:
            return _squeezed(old) != _squeezed(new)
        # Beside code, a remark that is only added rewords nothing.
        now = _squeezed(new)
        return any(_squeezed(line) not in now for line in old.split("\n"))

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
    """With no path of the change, it is about the change as a whole."""
    path = area.path if area.path in change.paths else None
    return Named(area._replace(path=path), tuple(sorted(_edited_lines(change, path))[:MAX_LINES]))


def still_named(past: Past, change: Change) -> tuple[NamedArea, ...]:
    found = (_where_now(*named, change) for named in past.areas)
    return tuple(dict.fromkeys(filter(None, found)))


def _where_now(area: NamedArea, lines: tuple[str, ...], change: Change) -> NamedArea | None:
    """An area stays named while any line of that file's edit remains, or half of them in another file."""
    if area.path is None or area.path in change.paths:
        now = _edited_lines(change, area.path)
        # A sample of a long edit cannot show that all of it is gone from its file.
        is_sample = bool(area.path) and len(lines) == MAX_LINES
        if not lines or not now or is_sample or not now.isdisjoint(lines):
            return area
    for file in change.files if lines else ():
        if 2 * len(_edited_lines(change._replace(files=(file,)), None).intersection(lines)) >= len(lines):
            return area._replace(path=file.path)
    return None


def _edited_lines(change: Change, path: str | None) -> set[str]:
    """By their words up to any comment, so that neither layout nor a remark makes another line."""
    files = (file for file in change.files if path is None or path in file.paths)
    lines = (line for file in files for line in file.patch.split("\n"))
    words = (
        (line[0], re.findall(r"\w+", re.split(r"\s(?:#|//|/\*|--)", line[1:].strip())[0]))
        for line in lines
        if line[:1] in ("+", "-")
    )
    return {digest(each)[:5] for each in words if each[1]}
