"""A verdict for a terminal or a CI log. A policy's language is for its comments, so this is English."""

import re
from collections.abc import Iterator

from prjudge.credentials import mask
from prjudge.render import escape
from prjudge.render.wording import (
    approval,
    bump_facts,
    by_rule,
    headline,
    named_answers,
    next_steps,
    place,
    sentence,
    waiting_findings,
)
from prjudge.verdict import Reason, Verdict

MAX_PER_RULE = 40
MAX_PLACES = 10
_COLOURS = {"green": "1;32", "yellow": "1;33", "red": "1;31", "bold": "1", "dim": "2"}


def to_text(verdict: Verdict, colour: bool = False) -> str:
    def paint(style: str, text: str) -> str:
        return f"\x1b[{_COLOURS[style]}m{text}\x1b[0m" if colour else text

    title = escape.line(headline(verdict._replace(language="en")))
    parts = [paint(("green", "yellow", "red")[verdict.exit_code], title)]
    steps = {} if verdict.approved else next_steps(verdict)
    for rule, messages in by_rule(verdict.reasons).items():
        found = [line for message, reasons in messages.items() for line in _lines(message, reasons)]
        lines = [paint("bold", rule), *map(escape.line, found[:MAX_PER_RULE])]
        if len(found) > MAX_PER_RULE:
            lines.append("  and more: --format json lists them all")
        if rule in steps:
            lines.append(paint("dim", f"  next: {steps[rule]}"))
        parts.append("\n".join(lines))
    for section in (_findings(verdict), _remarks(verdict)):
        if text := "\n".join(map(escape.line, section)):
            parts.append(text)
    if verdict.base and verdict.head:
        parts.append(paint("dim", escape.line(", ".join(_footer(verdict)))))
    return "\n\n".join(parts)


def _lines(message: str, reasons: list[Reason]) -> list[str]:
    places = [f"{each.finding or ''} {place(each.path, each.line)}".strip() for each in reasons]
    places = [each for each in places if each]
    # A code block keeps its lines, behind a bar, so that none can pass for one of ours.
    first, *rest = mask(message).split("\n") if re.search(escape.CODE_BLOCK, message) else [message]
    listing = [f"    | {line}" for line in rest]
    if len(places) == 1:
        return [f"  {places[0]}: {first}", *listing]
    lines = [f"  {first}", *listing, *(f"    {each}" for each in places[:MAX_PLACES])]
    if len(places) > MAX_PLACES:
        lines.append(f"    and {len(places) - MAX_PLACES} more")
    return lines


def _findings(verdict: Verdict) -> Iterator[str]:
    waiting = waiting_findings(verdict)
    for finding in verdict.findings:
        if finding.fixed:
            yield f"fixed: {finding.id}: {finding.evidence or finding.risk.message}"
        elif finding in waiting:
            yield f"still open: {finding.id}: {finding.risk.message}"
    for name, findings in named_answers(verdict, "en"):
        numbers = sentence("en", "numbers", findings.confidence, findings.defect_probability)
        yield f"{name}: {findings.summary} ({numbers})"
        for risk in findings.risks:
            if risk.severity == "suggestion":
                yield f"  suggestion: {place(risk.path, risk.line) or 'overall'}: {risk.message}"


def _remarks(verdict: Verdict) -> Iterator[str]:
    for bump in verdict.bumps[:MAX_PER_RULE]:
        yield f"bump: {bump.name} {bump.old} -> {bump.new}, {bump_facts(bump, 'en')}"
    for approver in verdict.approvers[:MAX_PER_RULE]:
        yield f"needs: {approval(approver, 'en', lambda names: list(names[:MAX_PLACES]))}"
    for note in verdict.notes:
        yield f"note: {sentence('en', note.kind, *note.names[:MAX_PER_RULE])}"


def _footer(verdict: Verdict) -> Iterator[str]:
    yield f"{verdict.base:.12}...{verdict.head:.12}"
    yield "1 file" if verdict.files == 1 else f"{verdict.files} files"
    if verdict.policy:
        yield f"policy {verdict.policy.source}"
    if verdict.examination and verdict.runs:
        yield verdict.examination.model
        if verdict.examination.reused:
            yield "stored findings"
        elif verdict.usage.cost_usd:
            yield f"${verdict.usage.cost_usd:.4f}"
