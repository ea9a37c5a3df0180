"""Files that say where packages come from, or that run during an install."""

import re

from prjudge.dependencies.documents import load_toml, settings_of, without
from prjudge.dependencies.ids import SCRIPT, SOURCE, UNREADABLE
from prjudge.dependencies.inventory import Inventory, Setting
from prjudge.dependencies.readers.npm import tool_settings

_CARGO_HARMLESS = ("term", "profile", "doc", "future-incompat-report", "cargo-new", "resolver")
_CARGO_RUNS = dict.fromkeys(("alias", "build", "target", "env", "host"), SCRIPT)


def read_npmrc(text: str) -> Inventory:
    """.npmrc has `key=value`, and Yarn 1's .yarnrc has `key value`."""
    values: dict[str, list[str]] = {}
    for line in map(str.strip, re.split(r"[\r\n]", text)):
        if line and not line.startswith(("#", ";")):
            key, *value = re.split(r"[=\s]+", line, maxsplit=1)
            values.setdefault(key.removesuffix("[]").lower(), []).extend(value)
    return Inventory(settings=tool_settings(values))


def read_cargo_config(text: str) -> Inventory:
    config = without(load_toml(text), _CARGO_HARMLESS)
    return Inventory(settings=settings_of(config, _CARGO_RUNS, SOURCE))


def read_poetry_config(text: str) -> Inventory:
    config = without(load_toml(text), ["virtualenvs"])
    return Inventory(settings=settings_of(config, {}, SOURCE))


def read_opaque(text: str) -> Inventory:
    lines = [line.rstrip() for line in text.split("\n") if line.strip()]
    return Inventory(settings={"": Setting(SOURCE, lines)})


def read_hook(text: str) -> Inventory:
    return Inventory(settings={"": Setting(SCRIPT, text)})


def read_conda(text: str) -> Inventory:
    """Many a file with "env" in its name holds an application's settings, and not Conda's packages."""
    if not re.search(r"""(?m)(?:^ {0,2}|[{,]\s*+)["']?(?:dependencies|channels)["']?\s*+:""", text):
        return Inventory()
    return Inventory(settings={"": Setting(UNREADABLE, text)})
