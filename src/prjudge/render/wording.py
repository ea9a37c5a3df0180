"""The sentences of a verdict that every format shares."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from prjudge.render.catalogue import say, words
from prjudge.verdict import Approver, Bump, Finding, Findings, Note, Reason, Verdict

# These steps do not say that a review is needed, since the list of approvers does.
_STEP_IS_A_HINT = {"protected-path", "low-confidence", "defect-probability"}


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
    if verdict.waits_until and verdict.layer != "error":
        return Note("waits until", (moment(verdict.waits_until),))
    if {reason.rule for reason in verdict.reasons} == {"held"}:
        return Note("on hold")
    first = verdict.reasons[0].rule if verdict.reasons and verdict.layer != "error" else ""
    special = {"shared-head": "waiting", "merge-queue": "waiting", "no-model": "no model"}
    return Note(special.get(first, verdict.layer))


def headline(verdict: Verdict) -> str:
    """The verdict and its layer, as plain text."""
    kind, names = outcome(verdict)
    return f"{verdict.word}: {sentence(verdict.language, kind, *names)}"


def by_rule(reasons: Iterable[Reason], language: str = "en") -> dict[str, dict[str, list[Reason]]]:
    """rule -> message -> the reasons that say it. What is urgent comes first."""
    groups: dict[str, dict[str, list[Reason]]] = {}
    for reason in sorted(reasons, key=lambda reason: reason.rule != "credential"):
        groups.setdefault(reason.rule, {}).setdefault(say(reason.message, language), []).append(reason)
    return groups


def waiting_findings(verdict: Verdict) -> list[Finding]:
    """Open findings that are no reason yet. Whoever cuts a wait short must still know of them."""
    shown = {reason.finding for reason in verdict.reasons}
    return [each for each in verdict.findings if not each.fixed and each.id not in shown]


def next_steps(verdict: Verdict, language: str = "en") -> dict[str, str]:
    """Each step once, under the first rule that asks for it."""
    steps: dict[str, str] = {}
    for rule in by_rule(verdict.reasons):
        step = words(f"{rule} next", language)
        if rule in _STEP_IS_A_HINT and not verdict.approvers:
            step = words("review and hint", language, hint=step)
        if step not in steps.values():
            steps[rule] = step
    return steps


def approval(approver: Approver, language: str, show: Callable[[Sequence[str]], list[str]] = list) -> str:
    if approver.kind == "maintainer" and not approver.names:
        return words("any maintainer approval", language)
    about, names = tuple(show(approver.about)), tuple(show(approver.names))
    return words(f"{approver.kind} approval", language, about=about, names=names)


def bump_facts(bump: Bump, language: str, show: Callable[[Sequence[str]], list[str]] = list) -> str:
    """A date and not an age, so that the same verdict always reads the same."""
    facts = [
        sentence(language, "bump released", moment(bump.published))
        if bump.published
        else words("bump undated", language)
    ]
    if bump.fixes:
        facts.append(sentence(language, "bump fixes", *show(bump.fixes)))
    return say(tuple(facts), language)


def named_answers(verdict: Verdict, language: str) -> Iterator[tuple[str, Findings]]:
    """Each valid answer under the name of its look, with a number where a look had several runs."""
    for depth, runs in groupby(verdict.runs, lambda run: run.depth):
        answers = [run.findings for run in runs if run.findings]
        look = words(f"{depth} look" if depth else "run", language)
        for number, findings in enumerate(answers, 1):
            yield f"{look} {number}" if len(answers) > 1 else look, findings


def moment(time: str) -> str:
    """2030-01-02T03:04:05Z as people read it."""
    return f"{time[:10]} {time[11:16]} UTC"


def place(path: str | None, line: int | None) -> str:
    return f"{path}:{line}" if path and line else path or ""
