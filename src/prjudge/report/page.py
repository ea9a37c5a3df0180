"""The report as one HTML file that loads nothing."""

import base64
import hashlib
import html
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import count
from string import Template
from urllib.parse import urlencode

from prjudge import __version__
from prjudge.render import escape
from prjudge.report.chart import to_svg
from prjudge.report.document import Card, Cards, Chart, Document, Mark, Section, Table
from prjudge.report.entries import Cause, Entry
from prjudge.report.merges import FLAGS
from prjudge.report.sample import Sample

# The table of changes holds the rest.
MOST_ROWS = 40
# Of one rule, of the answers and of the evidence.
MOST_DETAILS = 4
_LINES_AT_ONCE = 64
_LOOK_WORDS = {"quick": "first look: ", "thorough": "close look: "}


def to_html(document: Document, sample: Sample) -> str:
    page, style, script = (_asset(f"report.{ending}") for ending in ("html", "css", "js"))
    tiles = (f"<li><b>{_text(tile.figure)}</b> {_text(tile.meaning)}</li>" for tile in document.tiles)
    return Template(page).substitute(
        title=_text(document.title),
        about=_text(document.about),
        tiles="".join(tiles),
        caveats="".join(f"<li>{_text(caveat)}</li>" for caveat in document.caveats),
        sections="\n".join(_section(*each) for each in enumerate(document.sections)),
        links="".join(
            f'<a href="#section{number}">{_text(section.title)}</a>'
            for number, section in enumerate(document.sections)
        ),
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


def _section(number: int, section: Section) -> str:
    def block(item: str | Table | Chart | Cards) -> str:
        if isinstance(item, Chart):
            return to_svg(item)
        if isinstance(item, Cards):
            return f'<div class="cards">{"".join(map(_card, item.cards))}</div>'
        return "".join(_table(item)) if isinstance(item, Table) else f"<p>{_text(item)}</p>"

    kind = "charted" if any(isinstance(item, Chart) for item in section.blocks) else "plain"
    blocks = "".join(map(block, section.blocks))
    return f'<section id="section{number}" class="{kind}"><h2>{_text(section.title)}</h2>{blocks}</section>'


def _card(card: Card) -> str:
    lines = "\n".join(map(_text, card.policy_lines))
    text = re.sub("`([^`]+)`", r"<code>\1</code>", _text(card.text))
    address = urlencode({name: escape.line(value) for name, value in card.filters.items() if value})
    return (
        f'<article class="card"><h3>{_text(card.title)}</h3><p>{text}</p>{lines and f"<pre>{lines}</pre>"}'
        f'<a href="#{html.escape(address)}">Read these changes</a></article>'
    )


def _table(table: Table) -> Iterator[str]:
    def row(tag: str, cells: list[str], drawing: str) -> str:
        kinds = ("words" if index in table.words else "figure" for index in range(len(cells)))
        parts = [f'<{tag} class="{kind}">{cell}</{tag}>' for kind, cell in zip(kinds, cells, strict=True)]
        parts[1:1] = [f'<td class="drawing">{drawing}</td>'] if table.marks else []
        return f"<tr>{''.join(parts)}</tr>"

    yield f'<div class="scroll"><table><thead>{row("th", list(map(_text, table.head)), "")}</thead><tbody>'
    shown = table.rows if table.whole else table.rows[:MOST_ROWS]
    for index, cells in enumerate(shown):
        # A long path may break after a slash.
        texts = [_text(cell).replace("/", "/<wbr>") for cell in cells]
        yield row("td", texts, _mark(table.marks[index]) if table.marks else "")
    yield "</tbody></table></div>"
    if len(table.rows) > len(shown):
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
    # A row holds each text by its number, so that each is escaped and stored once.
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    number = numbers.__getitem__

    def row(entry: Entry) -> list[object]:
        paths = dict.fromkeys((*entry.paths, *(reason.path for reason in entry.reasons if reason.path)))
        return [
            list(map(number, (entry.head, str(entry.day or ""), entry.subject, entry.url, entry.repository))),
            entry.stage,
            entry.lines,
            [(number(rule), number(area)) for rule, area in entry.causes if rule != "no-model"],
            list(map(number, _outcomes(entry))),
            list(map(number, _details(entry))),
            list(map(number, paths)),
        ]

    stages = {entry.stage for entry in sample.records}
    data = {
        "stages": {stage: name for stage, name in sample.stage_names.items() if stage in stages},
        "rows": list(map(row, sample.records)),
        "texts": list(_escaped(list(numbers))),
    }
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def _escaped(texts: Sequence[str]) -> Iterator[str]:
    """As `escape.line` gives each. Many at a time takes a tenth off a large report."""
    for start in range(0, len(texts), _LINES_AT_ONCE):
        batch = texts[start : start + _LINES_AT_ONCE]
        lines = (text if text.isprintable() else escape.line(text) for text in batch)
        yield from escape.block("\n".join(lines)).split("\n")


def _outcomes(entry: Entry) -> Iterator[str]:
    yield "defect" if entry.defect else "unknown" if entry.defect is None else "none known"
    if entry.untouched:
        yield "merged untouched"
    if entry.audit:
        yield from (FLAGS[flag] for flag in entry.audit.flags if flag in FLAGS)
    if entry.look:
        yield f"{entry.look} look"


def _details(entry: Entry) -> Iterator[str]:
    """Every rule has its lines, however many another has."""
    groups: dict[str, list[str]] = defaultdict(list)
    for reason in entry.reasons:
        if reason.rule != "no-model":
            place = f" in {reason.path}" if reason.path else ""
            line = f"{reason.rule}{place}: {reason.message}".removesuffix(": ")
            groups[str(Cause(reason.rule, reason.area))].append(line)
    for run in entry.runs:
        if found := run.findings:
            numbers = f"confidence {found.confidence}, defect probability {found.defect_probability}"
            groups["answers"].append(f"{_LOOK_WORDS.get(run.depth or '', '')}{numbers}: {found.summary}")
    groups["evidence"] += map(str, entry.evidence)
    if audit := entry.audit:
        groups["findings"] += entry.findings
        facts = {
            "cleared by": ", ".join(entry.cleared_by),
            "merged by": audit.merged_by,
            "status at the merge": audit.status or "none",
            "signature": audit.signature,
            "policy": entry.policy_hash[:12],
        }
        groups["audit"].append("; ".join(f"{name}: {fact}" for name, fact in facts.items() if fact))
    for name, lines in groups.items():
        yield from lines[:MOST_DETAILS]
        if len(lines) > MOST_DETAILS:
            yield f"{name}: {len(lines) - MOST_DETAILS:,} more"
