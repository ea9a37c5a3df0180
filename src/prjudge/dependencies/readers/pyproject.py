"""pyproject.toml: the standard tables, and those of Poetry, uv, PDM and Hatch."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from prjudge.dependencies.documents import described, dig, load_toml, settings_of, without
from prjudge.dependencies.formats import INSTALLING_SHEBANG
from prjudge.dependencies.ids import SCRIPT, SOURCE, UNREADABLE
from prjudge.dependencies.inventory import Inventory, Requirement, Setting, bounded
from prjudge.dependencies.readers.pip import normalised, requirement

_POETRY_PLAIN = ("version", "extras", "markers", "python", "platform", "optional", "develop")
_UV_LISTS = {
    "dev-dependencies": "",
    "override-dependencies": "overrides: ",
    "constraint-dependencies": "constraints: ",
    "build-constraint-dependencies": "constraints: ",
}
_UV_HARMLESS = (
    *("package", "managed", "default-groups", "dependency-groups", "environments", "required-environments"),
    *("required-version", "conflicts", "workspace", "build-backend", "cache-keys", "compile-bytecode"),
    *("link-mode", "python-preference", "add-bounds", "publish-url", "check-url", "trusted-publishing"),
)
_SETTINGS = {
    "build-system.build-backend": SCRIPT,
    "build-system.backend-path": SCRIPT,
    "tool.poetry.build": SCRIPT,
    "tool.setuptools.cmdclass": SCRIPT,
    "tool.hatch.build.hooks": SCRIPT,
    "tool.hatch.metadata.hooks": SCRIPT,
    "tool.pdm.build.custom-hook": SCRIPT,
    **{
        f"tool.pdm.scripts.{when}_{event}": SCRIPT
        for when in ("pre", "post")
        for event in ("install", "build", "lock")
    },
    "tool.pdm.plugins": SCRIPT,
    "tool.poetry.source": SOURCE,
    "tool.pdm.source": SOURCE,
    "tool.pdm.resolution": SOURCE,
    "tool.rye.sources": SOURCE,
    "tool.setuptools.dynamic.dependencies": SOURCE,
    "tool.setuptools.dynamic.optional-dependencies": SOURCE,
    "tool.pixi": UNREADABLE,
    "tool.flit.metadata": UNREADABLE,
}


def read(text: str) -> Inventory:
    return _project(load_toml(text))


def read_hatch_settings(text: str) -> Inventory:
    """hatch.toml is pyproject.toml's table for Hatch, in a file of its own."""
    return _project({"tool": {"hatch": load_toml(text)}})


def _project(document: dict[str, Any]) -> Inventory:
    tools = dig(document, "tool")
    uv = _uv(dig(tools, "uv"))
    settings = dict(uv.settings)
    for key, rule in _SETTINGS.items():
        if value := dig(document, *key.split(".")):
            settings[key] = Setting(rule, value, removable=rule == SCRIPT)
    for target, table in dig(tools, "hatch", "build", "targets").items():
        if "hooks" in table:
            settings[f"tool.hatch.build.targets.{target}.hooks"] = Setting(SCRIPT, table["hooks"], True)
    lists = {
        "": dig(document, "project", "dependencies"),
        "build": dig(document, "build-system", "requires"),
        "rye": dig(tools, "rye", "dev-dependencies"),
        **{f"extra {name}": v for name, v in dig(document, "project", "optional-dependencies").items()},
        **{f"group {name}": v for name, v in dig(document, "dependency-groups").items()},
        **{f"pdm {name}": v for name, v in dig(tools, "pdm", "dev-dependencies").items()},
        **{
            f"hatch {name} {key}": dig(environment, key)
            for name, environment in dig(tools, "hatch", "envs").items()
            for key in ("dependencies", "extra-dependencies")
        },
    }
    own = normalised(dig(document, "project").get("name", ""))
    listed = (wanted for scope, items in lists.items() for wanted in _listed(items, scope))
    # An extra may ask for the project's other extras.
    others = (wanted for wanted in listed if wanted.name != own or wanted.source)
    poetry, project = dig(tools, "poetry"), dig(document, "project")
    inventory = Inventory((*others, *uv.requirements, *_poetry(poetry)), settings)
    inventory.provides = own or normalised(poetry.get("name", "")), str(project.get("version"))
    inventory.rest = (
        without(document, ("project", "dependency-groups", "tool")),
        without(project, ("version", "dependencies", "optional-dependencies")),
        without(tools, ["poetry"]),
        without(poetry, ("version", "dependencies", "dev-dependencies", "group")),
    )
    return inventory


def read_script(text: str) -> Inventory:
    """The inline metadata of a script: TOML in a comment from "# /// script" to "# ///"."""
    requirements: list[Requirement] = []
    settings: dict[str, Setting] = {}
    if command := re.match(INSTALLING_SHEBANG, text):
        settings[command[0].strip()] = Setting(SOURCE, removable=True)
    # An installer takes only one block, but which is not for us to guess.
    for number, comment in enumerate(
        re.findall(r"(?m)^# /// script\n((?:#.*+\n?)*+)", text.replace("\r", "\n"))
    ):
        if ends := [found.start() for found in re.finditer(r"(?m)^# ///[ \t]*$", comment)]:
            block = load_toml(re.sub(r"(?m)^# ?", "", comment[: ends[-1]]))
            uv = _uv(dig(block, "tool", "uv"))
            requirements += (*_listed(dig(block, "dependencies"), ""), *uv.requirements)
            others = settings_of(without(dig(block, "tool"), ["uv"]), {"pdm": SOURCE, "hatch": SOURCE})
            settings |= {
                f"{key} ({number})" if number else key: v for key, v in {**uv.settings, **others}.items()
            }
    return Inventory(requirements, settings)


def read_uv_settings(text: str) -> Inventory:
    return _uv(load_toml(text))


def _listed(items: Iterable[Any], scope: str) -> Iterator[Requirement]:
    for item in items:
        if not isinstance(item, dict) or list(item) != ["include-group"]:
            yield requirement(item.strip(), scope)


def _uv(table: Mapping[str, Any]) -> Inventory:
    requirements = [
        wanted._replace(name=prefix + wanted.name)
        for key, prefix in _UV_LISTS.items()
        for wanted in _listed(dig(table, key), key)
    ]
    rest = without(table, (*_UV_LISTS, *_UV_HARMLESS, "sources"))
    settings = settings_of(rest, {}, SOURCE, "uv: ")
    for name, source in dig(table, "sources").items():
        settings[f"sources: {normalised(name)}"] = Setting(SOURCE, source)
    return Inventory(requirements, settings)


def _poetry(table: Mapping[str, Any]) -> Iterator[Requirement]:
    groups = {key: dig(table, key) for key in ("dependencies", "dev-dependencies", "requires-plugins")}
    groups |= {
        f"group {bounded(name)}": dig(group, "dependencies") for name, group in dig(table, "group").items()
    }
    for scope, group in groups.items():
        for name, value in without(group, ["python"]).items():
            for choice in value if isinstance(value, list) else [value]:
                spec = {"version": choice} if isinstance(choice, str) else choice
                where = " ".join(
                    (scope, *(spec[key] for key in ("python", "platform", "markers") if key in spec))
                )
                source = described(without(spec, _POETRY_PLAIN))
                yield Requirement(normalised(name), spec.get("version", ""), source, where)
