"""The sentences of a verdict that every format shares."""

from collections.abc import Iterable

from prjudge.render.catalogue import say, words
from prjudge.verdict import Note, Reason, Verdict


def sentence(language: str, key: str, *names: object) -> str:
    """Each name must already be fit for where the sentence goes."""
    texts = tuple(map(str, names))
    return words(key, language, names=texts, first=texts[:1], rest=texts[1:])


def outcome(verdict: Verdict) -> Note:
    """Which sentence says how the verdict came about, and of whom."""
    if verdict.cleared_by:
        kind = "override" if verdict.cleared_by[0].kind == "override" else "reviewer"
        return Note(f"approved {kind}", tuple(each.login for each in verdict.cleared_by))
    if verdict.approved:
        return Note(f"approved {verdict.layer}")
    first = verdict.reasons[0].rule if verdict.reasons and verdict.layer != "error" else ""
    special = {"shared-head": "waiting", "merge-queue": "waiting", "no-model": "no model"}
    return Note(special.get(first, verdict.layer))


def headline(verdict: Verdict) -> str:
    """The verdict and its layer, as plain text."""
    kind, names = outcome(verdict)
    return f"{verdict.word}: {sentence(verdict.language, kind, *names)}"


def by_rule(reasons: Iterable[Reason], language: str = "en") -> dict[str, dict[str, list[str]]]:
    """rule -> message -> the places that it is said of. What is urgent comes first."""
    groups: dict[str, dict[str, list[str]]] = {}
    for reason in sorted(reasons, key=lambda reason: reason.rule != "credential"):
        places = groups.setdefault(reason.rule, {}).setdefault(say(reason.message, language), [])
        places += [place(reason.path, reason.line)] if reason.path else []
    return groups


def place(path: str | None, line: int | None) -> str:
    return f"{path}:{line}" if path and line else path or ""
