"""A verdict as the JSON record that other programs read, and stored runs back again."""

import time
from collections.abc import Mapping
from typing import Any

from prjudge import __version__
from prjudge.render.catalogue import say
from prjudge.verdict import (
    Approver,
    Bar,
    Bump,
    Clearance,
    Earlier,
    Examination,
    Finding,
    Findings,
    Message,
    NamedArea,
    Note,
    PolicyStamp,
    Reason,
    Risk,
    Run,
    Usage,
    Verdict,
)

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
        "reasons": [_reason_to_json(reason) for reason in verdict.reasons],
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
        "policy": verdict.policy and _stamp_to_json(verdict.policy),
        "model": examination and examination.model,
        "prompt_hash": examination and examination.prompt_hash,
        "depth": examination and examination.depth,
        "reused": bool(examination and examination.reused),
        "thresholds": verdict.bar and verdict.bar._asdict(),
        "cleared_by": [clearance._asdict() for clearance in verdict.cleared_by],
        "findings": [finding_to_json(finding) for finding in verdict.findings],
        "attempts": verdict.attempts and {"used": verdict.attempts[0], "limit": verdict.attempts[1]},
        "approvers": [_lists(approver._asdict()) for approver in verdict.approvers],
        "bumps": [_lists(bump._asdict()) for bump in verdict.bumps],
    }


def from_record(record: Mapping[str, Any]) -> Verdict:
    """Enough of a verdict to show it again. Its reasons are quoted in the English that was stored."""
    runs = tuple(map(run_from_json, record.get("runs", ())))
    asked = Examination(
        record.get("model") or "", record.get("prompt_hash") or "", record.get("depth") or "quick", runs
    )
    policy, bar, attempts = (record.get(key) for key in ("policy", "thresholds", "attempts"))
    return Verdict(
        record["verdict"] == "approve",
        record["route"],
        record["layer"],
        reasons=tuple(map(reason_from_json, record["reasons"])),
        base=record.get("base"),
        head=record.get("head"),
        paths=tuple(record.get("paths", ())),
        files=record.get("files", 0),
        lines=record.get("lines", 0),
        fingerprint=record.get("fingerprint"),
        policy=_stamp_from_json(policy) if policy else None,
        bar=_built(Bar, bar) if bar else None,
        examination=asked._replace(reused=bool(record.get("reused"))) if runs else None,
        notes=tuple(_built(Note, each) for each in record.get("notes", ())),
        pull_request=record.get("pull_request"),
        cleared_by=tuple(_built(Clearance, each) for each in record.get("cleared_by", ())),
        findings=tuple(map(finding_from_json, record.get("findings", ()))),
        attempts=(attempts["used"], attempts["limit"]) if attempts else None,
        approvers=tuple(_built(Approver, each) for each in record.get("approvers", ())),
        bumps=tuple(_built(Bump, each) for each in record.get("bumps", ())),
    )


def _lists(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {key: list(value) if isinstance(value, tuple) else value for key, value in fields.items()}


def _built(kind: Any, stored: Mapping[str, Any]) -> Any:
    """A named tuple from the keys that it knows, since a later version may add others."""
    known = {key: stored[key] for key in kind._fields if key in stored}
    return kind(**{key: tuple(value) if isinstance(value, list) else value for key, value in known.items()})


def _stamp_to_json(stamp: PolicyStamp) -> dict[str, Any]:
    own = {"source": stamp.source, "commit": stamp.commit, "hash": stamp.hash}
    return {**own, "shared": _stamp_to_json(stamp.shared)} if stamp.shared else own


def _stamp_from_json(stored: Mapping[str, Any]) -> PolicyStamp:
    shared = _stamp_from_json(stored["shared"]) if stored.get("shared") else None
    return PolicyStamp(stored["source"], stored.get("commit"), stored["hash"], shared)


def _reason_to_json(reason: Reason) -> dict[str, Any]:
    return reason._asdict() | {"message": say(reason.message), "who": reason.who}


def reason_from_json(stored: Mapping[str, Any]) -> Reason:
    message = Message("quoted", text=stored.get("message", ""))
    reason: Reason = _built(Reason, {"path": None, **stored, "message": message})
    return reason


def finding_to_json(finding: Finding) -> dict[str, Any]:
    return {"id": finding.id, **finding.risk._asdict(), "fixed": finding.fixed, "evidence": finding.evidence}


def finding_from_json(stored: Mapping[str, Any]) -> Finding:
    return Finding(stored["id"], _built(Risk, stored), stored["fixed"], stored["evidence"])


def run_to_json(run: Run) -> dict[str, Any]:
    """The model's answer as it gave it, with what the run cost and how it failed."""
    answer: dict[str, Any] = {}
    if run.findings:
        answer = run.findings._asdict()
        answer |= {key: [item._asdict() for item in answer[key]] for key in ("risks", "areas", "earlier")}
    return answer | {
        "error": run.error,
        "usage": run.usage._asdict(),
        "seconds": run.seconds,
        "depth": run.depth,
    }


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
        tuple(
            NamedArea(area["name"], area.get("path") or None, area.get("evidence", ""))
            for area in answer.get("areas", ())
        ),
        tuple(
            Earlier(each["id"], each["fixed"], each.get("evidence", "")) for each in answer.get("earlier", ())
        ),
    )


def run_from_json(stored: Mapping[str, Any]) -> Run:
    error = stored.get("error")
    findings = None if error else findings_from_json(stored)
    return Run(
        findings, error, Usage(**stored.get("usage", {})), stored.get("seconds", 0), stored.get("depth")
    )
