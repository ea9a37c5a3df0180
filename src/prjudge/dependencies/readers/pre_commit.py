""".pre-commit-config.yaml, whose hooks are other people's code that runs on every commit."""

from prjudge.dependencies.documents import dig, load_yaml
from prjudge.dependencies.inventory import Inventory, Requirement
from prjudge.dependencies.readers import npm, pip


def read(text: str) -> Inventory:
    requirements = []
    for entry in dig(load_yaml(text), "repos"):
        if entry["repo"] not in ("local", "meta"):
            requirements.append(Requirement(entry["repo"].rstrip("/").removesuffix(".git"), entry["rev"]))
        for hook in dig(entry, "hooks"):
            requirements += (_additional(spec, hook["id"]) for spec in dig(hook, "additional_dependencies"))
    return Inventory(requirements)


def _additional(spec: str, hook: str) -> Requirement:
    """In the notation of the hook's language: `name@1.2` or `name==1.2`."""
    return npm.requirement(*npm.split_name(spec), hook) if "@" in spec else pip.requirement(spec, hook)
