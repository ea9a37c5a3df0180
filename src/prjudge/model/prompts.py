"""Prompts, schemas and prices are data files, so that people can read and diff them."""

import os
from string import Template

from prjudge.credentials import mask

LANGUAGES = {"en": "English", "ja": "Japanese"}


def read_data(name: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), "data", name), encoding="utf-8") as file:
        return file.read().strip()


def material_guide() -> str:
    """How to read what `build_material` writes. It belongs in the instructions of every such question."""
    return read_data("material.md")


def judge_instructions(language: str, house_rules: str) -> str:
    parts = [
        Template(read_data("judge.md")).substitute(material=material_guide(), language=LANGUAGES[language])
    ]
    if house_rules.strip():
        parts.append(Template(read_data("house-rules.md")).substitute(rules=mask(house_rules.strip())))
    return "\n\n".join(parts)
