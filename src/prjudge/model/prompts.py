"""Prompts, schemas and prices are data files, so that people can read and diff them."""

import json
import os
from string import Template
from typing import Any

from prjudge.credentials import mask
from prjudge.policy import Policy

LANGUAGES = {"en": "English", "ja": "Japanese"}
_DEPENDENCIES = "it brings in a new package, major version or source, in a file that no program checked"


def read_data(name: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), "data", name), encoding="utf-8") as file:
        return file.read().strip()


def material_guide() -> str:
    """How to read what `build_material` writes. It belongs in the instructions of every such question."""
    return read_data("material.md")


def findings_schema() -> dict[str, Any]:
    schema: dict[str, Any] = json.loads(read_data("findings.schema.json"))
    return schema


def areas_by_meaning(policy: Policy) -> dict[str, str]:
    """The areas that the model may name, with why each is protected."""
    reasons = {area.name: " ".join(area.reason.split()) for area in policy.protected}
    own = reasons.get("dependencies")
    return reasons | {"dependencies": f"{own}; or {_DEPENDENCIES}" if own else _DEPENDENCIES}


def judge_instructions(policy: Policy) -> str:
    words = {
        "material": material_guide(),
        "areas": mask("\n".join(f"- `{name}`: {why}" for name, why in areas_by_meaning(policy).items())),
        "earlier": read_data("earlier.md"),
        "language": LANGUAGES[policy.language],
        "rules": mask(policy.model.house_rules.strip()),
    }
    names = ("judge.md", "house-rules.md") if words["rules"] else ("judge.md",)
    return "\n\n".join(Template(read_data(name)).substitute(words) for name in names)
