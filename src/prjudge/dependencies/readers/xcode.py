"""Xcode's projects, schemes and settings: their Swift packages, and what they run in a build."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from prjudge.dependencies.documents import described, dig, load_xml, without
from prjudge.dependencies.ids import SCRIPT, SOURCE
from prjudge.dependencies.inventory import Inventory, Requirement, Setting, Unreadable
from prjudge.dependencies.readers.swift import identity, repository

_TOKEN = re.compile(
    r"(?:\s++|/\*.*?\*/|//[^\n\r\u2028\u2029]*+)*+"
    r"""("(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|(?!/\*)[\w$/:.+-]++|.|$)""",
    re.DOTALL,
)
# Objects that hold no command. Any other kind, known or not, is taken to run one.
_PLAIN = re.compile(
    r"PBX(?:BuildFile|ContainerItemProxy|File\w+|Group|VariantGroup|Project|ReferenceProxy|TargetDependency"
    r"|(?:Native|Aggregate)Target|(?:CopyFiles|Frameworks|Headers|Resources|Rez|Sources)BuildPhase)"
    r"|XC(?:BuildConfiguration|ConfigurationList|VersionGroup|\w*SwiftPackage\w+)"
)
# Build settings that put another program in a tool's place.
_TOOL = re.compile(r"(?:CC|CXX|LD|LDPLUSPLUS|CPLUSPLUS|LIBTOOL|PATH|\w+_(?:EXEC|LAUNCHER))(?:\[.*)?")
_RANGES = {
    "upToNextMajorVersion": "^{minimumVersion}",
    "upToNextMinorVersion": "~{minimumVersion}",
    "versionRange": ">={minimumVersion} <{maximumVersion}",
    "exactVersion": "{version}",
}


def read_project(text: str) -> Inventory:
    objects = _parse(text)["objects"]
    requirements, settings = [], {}
    # By what uses it, and not by its id, which generators make anew.
    commands: dict[str, list[str]] = defaultdict(list)
    for item in objects.values():
        kind = item["isa"]
        if kind == "XCRemoteSwiftPackageReference":
            requirements.append(_package(item))
        elif kind == "XCLocalSwiftPackageReference":
            settings[item["relativePath"]] = Setting(SOURCE, removable=True)
        elif kind == "XCSwiftPackageProductDependency" and item["productName"].startswith("plugin:"):
            commands[item["productName"]].append("")
        elif not _PLAIN.fullmatch(kind):
            commands[item.get("name", kind)].append(_command(item))
        for key in (*item.get("buildPhases", ()), *item.get("buildRules", ())):
            if key in objects and not _PLAIN.fullmatch(objects[key]["isa"]):
                step = objects[key]
                commands[step.get("name", step["isa"])].append(f"{item.get('name')} {_command(step)}")
        for name, value in dig(item, "buildSettings").items():
            if _TOOL.fullmatch(name):
                commands[name].append(repr(value))
    for name, found in commands.items():
        settings[name] = Setting(SCRIPT, set(found), removable=True)
    return Inventory(requirements, settings)


def read_scheme(text: str) -> Inventory:
    scripts = [action.attrib for action in load_xml(text).iter("ActionContent")]
    return Inventory(settings={"ActionContent": Setting(SCRIPT, scripts, True)} if scripts else {})


def read_configuration(text: str) -> Inventory:
    """An .xcconfig file holds build settings, one a line."""
    lines = re.findall(r"(?m)^[ \t]*+(\w++(?:\[[^]\n]*+\])*+)[ \t]*+=(.*)", text.replace("\r", "\n"))
    tools: dict[str, list[str]] = defaultdict(list)
    for name, value in lines:
        if _TOOL.fullmatch(name):
            tools[name].append(value.strip())
    return Inventory(settings={name: Setting(SCRIPT, values, True) for name, values in tools.items()})


def _command(step: Mapping[str, Any]) -> str:
    # The files that a script reads and writes only tell Xcode when to run it.
    files = ("inputPaths", "outputPaths", "inputFileListPaths", "outputFileListPaths")
    ids = ("buildConfigurationList", "dependencies", "buildPhases")
    return described(without(step, (*files, *ids, "alwaysOutOfDate", "showEnvVarsInLog")))


def _package(item: Mapping[str, Any]) -> Requirement:
    url, wanted = item["repositoryURL"], item["requirement"]
    with suppress(KeyError):
        return Requirement(identity(url), _RANGES[wanted["kind"]].format_map(wanted), repository(url))
    # A branch, a commit, or a kind of range that we do not know.
    return Requirement(identity(url), source=f"{repository(url)} {described(wanted)}")


def _parse(text: str) -> dict[str, Any]:
    """A property list in the old style. Escapes stay as they are written."""
    tokens = (found[1] for found in _TOKEN.finditer(text))
    document: dict[str, Any] = _value(next(tokens), tokens)
    if next(tokens, ""):
        raise Unreadable
    return document


def _value(token: str, tokens: Iterator[str]) -> Any:
    if token == "{":
        table: dict[str, Any] = {}
        while (token := next(tokens, "")) != "}":
            key = _value(token, tokens)
            # An escape could spell a key that we look for.
            if re.search(r"\\[^\"]", key) or next(tokens, "") != "=":
                raise Unreadable
            value = _value(next(tokens, ""), tokens)
            # A careless merge repeats an object, which does no harm.
            if table.setdefault(key, value) != value or next(tokens, "") != ";":
                raise Unreadable
        return table
    if token == "(":
        items = []
        while (token := next(tokens, "")) != ")":
            if token != ",":
                items.append(_value(token, tokens))
        return items
    if len(token) > 1 and token[0] in "'\"":
        return token[1:-1]
    if not token or token in "{}()=;,\"'<>\\/":
        raise Unreadable
    return token
