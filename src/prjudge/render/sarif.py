"""A verdict as SARIF 2.1.0, for code scanning and editors."""

from typing import Any
from urllib.parse import quote

from prjudge import __version__
from prjudge.credentials import mask
from prjudge.record import to_record
from prjudge.render import escape
from prjudge.render.catalogue import say, words
from prjudge.verdict import Message, Reason, Verdict


def to_sarif(verdict: Verdict) -> dict[str, Any]:
    level = "note" if verdict.approved else "error"
    suggestions = dict.fromkeys(
        Reason(
            "model-risk",
            risk.path,
            Message("quoted", text=f"suggestion, {risk.category}: {risk.message}"),
            risk.line,
        )
        for run in verdict.runs
        if run.findings
        for risk in run.findings.risks
        if risk.severity == "suggestion"
    )
    # Code scanning refuses a result with no location, so one about the whole change goes on its first file.
    first = verdict.paths[0] if verdict.paths else "."
    results = [_result(reason, level, first) for reason in verdict.reasons]
    results += [_result(reason, "note", first) for reason in suggestions]
    rules = [
        {
            "id": rule,
            "shortDescription": {"text": words(rule)},
            "help": {"text": words(f"{rule} next")},
        }
        for rule in dict.fromkeys(result["ruleId"] for result in results)
    ]
    run = {
        "tool": {"driver": {"name": "prjudge", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": verdict.layer != "error", "exitCode": verdict.exit_code}],
        "results": results,
        "properties": {"record": to_record(verdict)},
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _result(reason: Reason, level: str, first_path: str) -> dict[str, Any]:
    location = {
        "artifactLocation": {"uri": quote(mask(reason.path or first_path).lstrip("/"), errors="replace")},
        "region": {"startLine": max(reason.line or 1, 1) if reason.path else 1},
    }
    return {
        "ruleId": reason.rule,
        "level": level,
        "message": {"text": escape.sarif(say(reason.message))},
        "locations": [{"physicalLocation": location}],
    }
