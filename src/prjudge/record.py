"""A verdict as the JSON record that other programs read, and stored runs back again."""

import time
from collections.abc import Mapping
from typing import Any

from prjudge import __version__
from prjudge.render.catalogue import say
from prjudge.verdict import Findings, Risk, Run, Usage, Verdict

SCHEMA = 1


def to_record(verdict: Verdict) -> dict[str, Any]:
    examination = verdict.examination
    return {
        "schema": SCHEMA,
        "verdict": verdict.word,
        "route": verdict.route,
        "layer": verdict.layer,
        "base": verdict.base,
        "head": verdict.head,
        "reasons": [reason._asdict() | {"message": say(reason.message)} for reason in verdict.reasons],
        "runs": [run_to_json(run) for run in verdict.runs],
        "usage": verdict.usage._asdict(),
        "notes": [{"kind": note.kind, "names": list(note.names)} for note in verdict.notes],
        "pull_request": verdict.pull_request,
        "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "fingerprint": verdict.fingerprint,
        "paths": list(verdict.paths),
        "files": verdict.files,
        "lines": verdict.lines,
        "version": __version__,
        "policy": verdict.policy and verdict.policy._asdict(),
        "model": examination and examination.model,
        "prompt_hash": examination and examination.prompt_hash,
        "depth": examination and examination.depth,
        "reused": bool(examination and examination.reused),
        "thresholds": verdict.bar and verdict.bar._asdict(),
        "cleared_by": [clearance._asdict() for clearance in verdict.cleared_by],
    }


def run_to_json(run: Run) -> dict[str, Any]:
    """The model's answer as it gave it, with what the run cost and how it failed."""
    answer: dict[str, Any] = {}
    if run.findings:
        answer = run.findings._asdict() | {"risks": [risk._asdict() for risk in run.findings.risks]}
    return answer | {"error": run.error, "usage": run.usage._asdict(), "seconds": run.seconds}


def findings_from_json(answer: Mapping[str, Any]) -> Findings:
    """Text fields may be absent, since no decision rests on them."""
    risks = tuple(
        Risk(risk["category"], risk["severity"], risk.get("path"), risk.get("line"), risk.get("message", ""))
        for risk in answer["risks"]
    )
    return Findings(
        answer.get("summary", ""),
        answer["business_logic_changed"],
        answer.get("business_logic_evidence", ""),
        answer["confidence"],
        answer["defect_probability"],
        risks,
    )


def run_from_json(stored: Mapping[str, Any]) -> Run:
    error = stored.get("error")
    findings = None if error else findings_from_json(stored)
    return Run(findings, error, Usage(**stored.get("usage", {})), stored.get("seconds", 0))
