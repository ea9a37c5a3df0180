"""A verdict for a terminal or a CI log."""

from prjudge.render import escape
from prjudge.render.catalogue import words
from prjudge.render.wording import by_rule, headline, place, sentence
from prjudge.verdict import Verdict

MAX_PER_RULE = 40
MAX_PLACES = 10
_COLOURS = {"green": "1;32", "yellow": "1;33", "red": "1;31", "bold": "1", "dim": "2"}


def to_text(verdict: Verdict, colour: bool = False) -> str:
    def paint(style: str, text: str) -> str:
        return f"\x1b[{_COLOURS[style]}m{text}\x1b[0m" if colour else text

    # A policy's language is for its comments. The terminal speaks as `--help` does.
    title = escape.line(headline(verdict._replace(language="en")))
    parts = [paint(("green", "yellow", "red")[verdict.exit_code], title)]
    for rule, messages in by_rule(verdict.reasons).items():
        found = [line for message, places in messages.items() for line in _lines(message, places)]
        lines = [paint("bold", rule), *map(escape.line, found[:MAX_PER_RULE])]
        if len(found) > MAX_PER_RULE:
            lines.append("  and more: --format json lists them all")
        if not verdict.approved:
            lines.append(paint("dim", f"  next: {words(rule + ' next')}"))
        parts.append("\n".join(lines))
    notes = [f"note: {sentence('en', note.kind, *note.names[:MAX_PER_RULE])}" for note in verdict.notes]
    parts += ["\n".join(map(escape.line, lines)) for lines in (_findings(verdict), notes) if lines]
    if verdict.base and verdict.head:
        parts.append(paint("dim", escape.line(_footer(verdict))))
    return "\n\n".join(parts)


def _lines(message: str, places: list[str]) -> list[str]:
    if len(places) == 1:
        return [f"  {places[0]}: {message}"]
    more = [f"    and {len(places) - MAX_PLACES} more"] * (len(places) > MAX_PLACES)
    return [f"  {message}", *(f"    {each}" for each in places[:MAX_PLACES]), *more]


def _findings(verdict: Verdict) -> list[str]:
    lines = []
    for number, findings in enumerate((run.findings for run in verdict.runs), 1):
        if findings:
            numbers = sentence("en", "numbers", findings.confidence, findings.defect_probability)
            lines.append(f"run {number}: {findings.summary} ({numbers})")
            lines += [
                f"  suggestion: {place(risk.path, risk.line) or 'overall'}: {risk.message}"
                for risk in findings.risks
                if risk.severity == "suggestion"
            ]
    return lines


def _footer(verdict: Verdict) -> str:
    facts = [f"{verdict.base:.12}...{verdict.head:.12}", f"{verdict.files} file{'s' * (verdict.files != 1)}"]
    if verdict.policy:
        facts.append(f"policy {verdict.policy.source}")
    if (examination := verdict.examination) and examination.runs:
        usage = verdict.usage
        spent = f"${usage.cost_usd:.4f}" if usage.cost_usd else ""
        facts += [examination.model, "stored findings" if examination.reused else spent]
    return ", ".join(filter(None, facts))
