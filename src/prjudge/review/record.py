"""A review as the JSON that other programs read."""

from typing import Any

from prjudge import __version__
from prjudge.review.result import (
    LABELS,
    EarlierFinding,
    Requirement,
    Review,
    ReviewFinding,
    ReviewOutcome,
    source_title,
)

SCHEMA = 1


def to_record(outcome: ReviewOutcome) -> dict[str, Any]:
    """`findings` and `requirements` are null when no review was made, or it may not be shown."""
    about = {
        "schema": SCHEMA,
        "kind": "review",
        "version": __version__,
        "base": outcome.base,
        "head": outcome.head,
        "outcome": {"status": outcome.status, "message": outcome.message, "url": outcome.url},
    }
    review = review_fields(outcome.review) if outcome.review else outcome.stored or {}
    return {**about, "findings": None, "requirements": None, **review, **about}


def review_fields(review: Review) -> dict[str, Any]:
    assessment, scope = review.assessment, review.scope
    return {
        "pull_request": scope.pull_request,
        "model": review.model,
        "depth": review.depth,
        "language": review.language,
        "prompt_hash": review.prompt_hash,
        "usage": review.usage._asdict(),
        "counts": {label: len(assessment.labelled(label)) for label in LABELS},
        "findings": list(map(_finding, assessment.findings)),
        "earlier": list(map(_earlier, assessment.earlier)),
        "partial": scope.partial,
        "mergeable": scope.mergeable,
        "requirements": list(map(_requirement, assessment.requirements)),
        "perspectives": [view._asdict() for view in assessment.perspectives],
        "summary": assessment.summary,
        "unverified": assessment.unverified,
        "remaining_risk": assessment.remaining_risk,
        "files": scope.files,
        "sources": list(map(source_title, scope.sources)),
        "gaps": [gap._asdict() for gap in scope.gaps],
        "corrections": [correction._asdict() for correction in assessment.corrections],
    }


def _finding(finding: ReviewFinding) -> dict[str, Any]:
    fields = finding._asdict()
    path, line = fields.pop("place") or (None, None)
    return fields | {"blocking": finding.blocking, "path": path, "line": line}


def _earlier(each: EarlierFinding) -> dict[str, Any]:
    source = each.deferred_by and source_title(each.deferred_by)
    return _finding(each.finding) | {"status": each.status, "reason": each.reason, "deferred_by": source}


def _requirement(row: Requirement) -> dict[str, Any]:
    return row._asdict() | {
        "sources": list(map(source_title, row.sources)),
        "code": [place._asdict() for place in row.code],
        "tests": [place._asdict() for place in row.tests],
    }
