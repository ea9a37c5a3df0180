"""The workflows that `init` writes, and those that a repository already has."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from prjudge.errors import PrjudgeError

FOLDER = ".github/workflows"
GATE, RELAY = f"{FOLDER}/prjudge.yml", f"{FOLDER}/prjudge-relay.yml"
_TEMPLATES = Path(__file__).parent / "templates"
PINNED = r"[\w.-]+/[\w./-]+@[0-9a-f]{40}"


class _Template(Template):
    delimiter = "%"


def new_workflows(action: str, branches: Sequence[str], mode: str) -> dict[str, str]:
    if not re.fullmatch(PINNED, action, re.ASCII):
        raise PrjudgeError(
            f"--action is {action!r}: give OWNER/REPO@SHA with the whole 40-digit commit id of your copy of "
            "prjudge, since a tag or a branch can be moved"
        )
    return {path: _filled(_TEMPLATES / Path(path).name, action, branches, mode) for path in (GATE, RELAY)}


def earlier_workflows(path: str, action: str, branches: Sequence[str], mode: str) -> list[str]:
    """As earlier releases would have written it. A release that changes a template keeps the old one."""
    return [_filled(file, action, branches, mode) for file in _TEMPLATES.glob(f"*/{Path(path).name}")]


def _filled(template: Path, action: str, branches: Sequence[str], mode: str) -> str:
    text = _Template(template.read_text("utf-8"))
    return text.substitute(action=action, branches=json.dumps(branches), mode=mode)


class Job(NamedTuple):
    path: str
    workflow: Mapping[str, Any]
    key: str
    body: Mapping[str, Any]

    @property
    def name(self) -> str:
        """As a branch rule would name its check."""
        return str(self.body.get("name", self.key))

    @property
    def events(self) -> Mapping[str, Any]:
        on = self.workflow.get("on") or {}
        return on if isinstance(on, dict) else dict.fromkeys([on] if isinstance(on, str) else on)

    @property
    def steps(self) -> list[Mapping[str, Any]]:
        return [step for step in self.body.get("steps") or () if isinstance(step, dict)]

    @property
    def judging_step(self) -> Mapping[str, Any] | None:
        """A copy of prjudge may have any name, so the id that `init` gives its step counts too."""
        named = (step for step in self.steps if "prjudge" in f"{step.get('uses')} {step.get('id')}".lower())
        return next((step for step in named if "uses" in step), None)

    def written_input(self, name: str) -> str:
        return str(((self.judging_step or {}).get("with") or {}).get(name, ""))

    def input(self, name: str) -> str:
        return self.written_input(name).lower()

    def grants(self, permission: str, level: str) -> bool:
        """To the workflow's default token."""
        granted = self.body.get("permissions", self.workflow.get("permissions"))
        if isinstance(granted, dict):
            return granted.get(permission) in (level, "write")
        return granted in (f"{level}-all", "write-all")


def read_jobs(root: Path) -> tuple[list[Job], list[str]]:
    """Every job of every workflow, and the workflows that do not parse."""
    jobs: list[Job] = []
    broken = []
    for file in sorted((root / FOLDER).glob("*.y*ml")):
        try:
            jobs += jobs_of(f"{FOLDER}/{file.name}", YAML(typ="safe").load(file.read_bytes()))
        except (YAMLError, OSError, AttributeError):
            broken.append(f"{FOLDER}/{file.name}")
    return jobs, broken


def jobs_of(path: str, workflow: Any) -> Iterator[Job]:
    for key, body in ((workflow or {}).get("jobs") or {}).items():
        if isinstance(body, dict):
            yield Job(path, workflow, str(key), body)
