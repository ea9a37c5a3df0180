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
PINNED = r"[\w.-]+/[\w./-]+@[0-9a-f]{40}"


class _Template(Template):
    delimiter = "%"


def new_workflows(action: str, branches: Sequence[str], mode: str) -> dict[str, str]:
    if not re.fullmatch(PINNED, action, re.ASCII):
        raise PrjudgeError(
            f"--action is {action!r}: give OWNER/REPO@SHA with the whole 40-digit commit id of your copy of "
            "prjudge, since a tag or a branch can be moved"
        )
    values = {"action": action, "branches": json.dumps(branches), "mode": mode}
    templates = sorted((Path(__file__).parent / "templates").glob("*.yml"), reverse=True)
    return {
        f"{FOLDER}/{path.name}": _Template(path.read_text("utf-8")).substitute(values) for path in templates
    }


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

    def input(self, name: str) -> str:
        return str(((self.judging_step or {}).get("with") or {}).get(name, "")).lower()


def read_jobs(root: Path) -> tuple[list[Job], list[str]]:
    """Every job of every workflow, and the workflows that do not parse."""
    jobs: list[Job] = []
    broken = []
    for file in sorted((root / FOLDER).glob("*.y*ml")):
        try:
            jobs += _jobs(f"{FOLDER}/{file.name}", YAML(typ="safe").load(file.read_bytes()))
        except (YAMLError, OSError, AttributeError):
            broken.append(f"{FOLDER}/{file.name}")
    return jobs, broken


def _jobs(path: str, workflow: Any) -> Iterator[Job]:
    for key, body in ((workflow or {}).get("jobs") or {}).items():
        if isinstance(body, dict):
            yield Job(path, workflow, str(key), body)
