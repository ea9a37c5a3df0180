"""One row a change, for a spreadsheet."""

import csv
import io

from prjudge.render import escape
from prjudge.report.entries import Audit, Entry
from prjudge.report.sample import Sample


def to_csv(sample: Sample) -> str:
    rows = [_row(entry, sample) for entry in sample.records]
    # The BOM tells a spreadsheet that the file is UTF-8.
    text = io.StringIO()
    text.write("\ufeff")
    writer = csv.writer(text)
    writer.writerow(rows[0])
    writer.writerows(map(_cell, row.values()) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return escape.cell(value) if isinstance(value, str) else value


def _row(entry: Entry, sample: Sample) -> dict[str, object]:
    answers = [] if entry.stage == "error" else entry.answers
    audit = entry.audit or Audit((), "", "", "")
    draw = sample.draws.get(entry.repository)
    weight: float = 1
    if draw and (entry.runs or entry.skipped):
        weight = round(draw.among / draw.drawn, 4) if entry.drawn else 0
    return {
        "head": entry.head,
        "base": entry.base,
        "date": entry.day,
        "subject": entry.subject,
        "result": sample.stage_names[entry.stage],
        "verdict": entry.verdict,
        "route": entry.route,
        "layer": entry.layer,
        "rules": " ".join(entry.rules),
        "first_path": next((reason.path for reason in entry.reasons if reason.path), None),
        "files": entry.files,
        "lines": entry.lines,
        "confidence": min((findings.confidence for findings in answers), default=None),
        "defect_probability": max((findings.defect_probability for findings in answers), default=None),
        "defect": entry.defect,
        "settled": entry.rated,
        "evidence": " ".join(f"{item.kind}:{item.commit}" for item in entry.evidence),
        "cost_usd": entry.usage.cost_usd,
        "seconds": entry.seconds,
        "pull_request": entry.url,
        "untouched": entry.untouched,
        "look": entry.look,
        "repository": entry.repository,
        "areas": " ".join(cause.area for cause in entry.causes if cause.area),
        "weight": weight,
        "policy_hash": entry.policy_hash,
        "cleared_by": " ".join(entry.cleared_by),
        "findings": "; ".join(entry.findings),
        "flags": " ".join(audit.flags),
        "signature": audit.signature,
        "status": audit.status,
        "merged_by": audit.merged_by,
    }
