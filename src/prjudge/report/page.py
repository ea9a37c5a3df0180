"""The report as one HTML file that loads nothing."""

import base64
import hashlib
import html
import json
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from string import Template

from prjudge import __version__
from prjudge.render import escape
from prjudge.report.chart import to_svg
from prjudge.report.document import Chart, Document, Mark, Section, Table
from prjudge.report.entries import Entry
from prjudge.report.sample import Sample

# The table of changes holds the rest.
MOST_ROWS = 40
MOST_DETAILS = 8


def to_html(document: Document, sample: Sample) -> str:
    page, style, script = (_asset(f"report.{ending}") for ending in ("html", "css", "js"))
    tiles = (f"<li><b>{_text(tile.figure)}</b> {_text(tile.meaning)}</li>" for tile in document.tiles)
    return Template(page).substitute(
        title=_text(document.title),
        about=_text(document.about),
        tiles="".join(tiles),
        caveats="".join(f"<li>{_text(caveat)}</li>" for caveat in document.caveats),
        sections="\n".join(map(_section, document.sections)),
        changes=_changes(sample),
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=__version__,
    )


def _asset(name: str) -> str:
    return files("prjudge.report").joinpath("assets", name).read_text(encoding="utf-8")


def _text(text: str) -> str:
    return html.escape(escape.line(text))


def _section(section: Section) -> str:
    def block(item: str | Table | Chart) -> str:
        if isinstance(item, Chart):
            return to_svg(item)
        return "".join(_table(item)) if isinstance(item, Table) else f"<p>{_text(item)}</p>"

    kind = ' class="charted"' if any(isinstance(item, Chart) for item in section.blocks) else ""
    return f"<section{kind}><h2>{_text(section.title)}</h2>{''.join(map(block, section.blocks))}</section>"


def _table(table: Table) -> Iterator[str]:
    def row(tag: str, cells: list[str], drawing: str) -> str:
        kinds = ("words" if index in table.words else "figure" for index in range(len(cells)))
        parts = [f'<{tag} class="{kind}">{cell}</{tag}>' for kind, cell in zip(kinds, cells, strict=True)]
        parts[1:1] = [f'<td class="drawing">{drawing}</td>'] if table.marks else []
        return f"<tr>{''.join(parts)}</tr>"

    yield f'<div class="scroll"><table><thead>{row("th", list(map(_text, table.head)), "")}</thead><tbody>'
    for index, cells in enumerate(table.rows[:MOST_ROWS]):
        # A long path may break after a slash.
        texts = [_text(cell).replace("/", "/<wbr>") for cell in cells]
        yield row("td", texts, _mark(table.marks[index]) if table.marks else "")
    yield "</tbody></table></div>"
    if len(table.rows) > MOST_ROWS:
        yield f"<p>And {len(table.rows) - MOST_ROWS:,} more: filter the table of changes to see them.</p>"


def _mark(mark: Mark | None) -> str:
    if not mark:
        return ""
    if not mark.interval:
        return f'<div class="{mark.tone}"><i class="bar" style="width:{mark.value:.1%}"></i></div>'
    low, high = mark.interval
    whisker = f'<i class="whisker" style="left:{low:.1%};width:{high - low:.1%}"></i>'
    return f'<div class="{mark.tone}">{whisker}<i class="dot" style="left:{mark.value:.1%}"></i></div>'


def _changes(sample: Sample) -> str:
    """The rows that the script filters, as JSON in which no text can end the script element."""
    safe = cache(escape.line)

    def row(entry: Entry) -> list[object]:
        return [
            safe(entry.head),
            str(entry.day or ""),
            safe(entry.subject),
            entry.stage,
            [safe(rule) for rule in entry.rules],
            entry.lines,
            {True: "defect", False: "none known", None: "unknown"}[entry.defect],
            [safe(detail) for detail in _details(entry)],
            safe(entry.url),
            entry.untouched,
        ]

    names = {stage: name for stage, name in sample.stage_names.items() if sample.stages[stage]}
    data = {"stages": names, "rows": [row(entry) for entry in sample.entries]}
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def _details(entry: Entry) -> Iterator[str]:
    reasons = [
        f"{reason.rule}{f' in {reason.path}' if reason.path else ''}: {reason.message}".removesuffix(": ")
        for reason in entry.reasons
        if reason.rule != "no-model"
    ]
    evidence = [f"evidence, {item.kind}: {item.commit[:10]} {item.subject}" for item in entry.evidence]
    answers = [
        f"{run.depth or 'run'}: confidence {found.confidence}, "
        f"defect probability {found.defect_probability}: {found.summary}"
        for run in entry.runs
        if (found := run.findings)
    ]
    for group in (reasons, answers, evidence):
        yield from group[:MOST_DETAILS]
        if len(group) > MOST_DETAILS:
            yield f"and {len(group) - MOST_DETAILS:,} more"
    if entry.paths:
        more = f" and {len(entry.paths) - MOST_DETAILS:,} more" if len(entry.paths) > MOST_DETAILS else ""
        yield f"files: {', '.join(entry.paths[:MOST_DETAILS])}{more}"
