"""The JSON Schemas of the model's answers. The model reads their descriptions."""

from collections.abc import Iterable
from typing import Any

from prjudge.model.earlier import earlier_schema
from prjudge.review.result import DETAILS, EARLIER_STATUSES, LABELS, PERSPECTIVES, SEVERITIES, STATUSES

Schema = dict[str, Any]
# The sections of a short review, in order, and the severity of each.
SECTIONS = {"bugs": "high", "design": "medium", "tests": "medium", "style": "low"}


def _object(**fields: Schema) -> Schema:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def _text(description: str) -> Schema:
    return {"type": "string", "description": description}


def _filled(description: str) -> Schema:
    return _text(description) | {"minLength": 1}


def _choice(words: Iterable[str]) -> Schema:
    return {"type": "string", "enum": list(words)}


def _list(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def _or_null(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "null"}]}


_PLACE = {"$ref": "#/$defs/place"}
_PLACE_DEFINITION = _object(path=_text("From the repository's root."), line=_or_null({"type": "integer"}))

# A model writes in this order, so requirements are settled before code is judged.
REVIEW = _object(
    requirements=_list(
        _object(
            key=_filled("Your own short name for it, unique among the requirements."),
            text=_filled("One checkable behaviour."),
            sources=_list(_text("The id of a source, such as S1.")),
            state=_choice(("active", "superseded", "unconfirmed")),
            code=_list(_PLACE),
            tests=_list(_PLACE),
            status=_choice(STATUSES),
            note=_text("What is missing or replaces it, and why it has no finding if it has none. Or empty."),
        )
    ),
    findings=_list(
        _object(
            title=_filled("One line."),
            place=_or_null(_PLACE),
            trigger=_text("The input or state that brings it about."),
            actual=_text("What the code then does."),
            expected=_text("What it should do."),
            impact=_filled("Who is harmed, and how."),
            evidence=_filled("The code or the words of a source that show it."),
            fix=_filled("The smallest fix, or for a question, what to confirm."),
            label=_choice(LABELS),
            severity=_choice(SEVERITIES),
            perspective=_choice(PERSPECTIVES),
            requirement=_or_null(_text("The key of the requirement that it rests on.")),
        )
    ),
    perspectives=_object(**{name: {"$ref": "#/$defs/perspective"} for name in PERSPECTIVES}),
    unverified=_list(_text("Something that matters here and that you could not check.")),
    remaining_risk=_text("What could still go wrong once the findings are dealt with. Or empty."),
    summary=_list(_filled("One of two to four points on what the change does.")) | {"minItems": 1},
) | {
    "$defs": {
        "place": _PLACE_DEFINITION,
        "perspective": _object(
            evidence=_text("What you checked, what is missing, or why it does not apply."),
            result=_choice(("problem", "ok", "needs_confirmation", "not_applicable")),
        ),
    }
}

# Asked for only when there are earlier findings, and ahead of the new ones.
FOLLOW_UP: Schema = {
    "earlier": earlier_schema(),
    "deferred": _list(
        _object(id=_text("An earlier finding."), source=_text("The id of the source that puts it off."))
    ),
}
LATER_REVIEW = REVIEW | _object(**FOLLOW_UP, **REVIEW["properties"])

# What is believed of a finding in our own comment, which a writer can edit.
STORED_FINDING = {
    "type": "object",
    "required": ["id", "title", "label", "severity", "perspective"],
    "properties": {
        **{name: {"type": "string"} for name in ("title", "reason", *DETAILS)},
        "id": {"type": "string", "pattern": "^F-[0-9]{2,6}(?!\n)$"},
        "label": _choice(LABELS),
        "severity": _choice(SEVERITIES),
        "perspective": _choice(PERSPECTIVES),
        "status": _choice(EARLIER_STATUSES),
        "path": {"type": ["string", "null"]},
        "line": {"type": ["integer", "null"]},
        "found_at": {"type": ["string", "null"], "pattern": "^[0-9a-f]{40,64}(?!\n)$"},
    },
}

SHORT_REVIEW = _object(
    findings=_list(
        _object(
            place=_or_null(_PLACE_DEFINITION),
            problem=_filled("What is wrong, and when it shows."),
            fix=_text("The smallest fix."),
            section=_choice(SECTIONS),
        )
    ),
    summary=_filled("One or two sentences on the change and its state."),
)
