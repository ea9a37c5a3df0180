"""pom.xml."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

from prjudge.dependencies.documents import flattened, load_xml
from prjudge.dependencies.ids import SCRIPT, SOURCE
from prjudge.dependencies.inventory import (
    VARIABLE,
    Inventory,
    Requirement,
    Setting,
    Unreadable,
)
from prjudge.dependencies.readers.variables import Properties, WithProperties

_REFERENCE = re.compile(r"\$\{([^{}]*+)\}")
# Properties that hold a number which is no dependency's version.
_OWN_PROPERTIES = re.compile(r"(?i)revision|maven\.compiler\..*|(?:java|jdk|project)[.-]?version")
# Plugins whose configuration is a command or a script.
_RUNNERS = ("exec-maven-plugin", "maven-antrun-plugin", "groovy-maven-plugin", "gmavenplus-plugin")


def read(text: str) -> Inventory:
    project = load_xml(text)
    values: dict[str, list[str]] = defaultdict(list)
    for element in (*project.findall("properties/*"), *project.findall("profiles/profile/properties/*")):
        values[element.tag].append((element.text or "").strip())
    properties = Properties(values, _REFERENCE)
    requirements: list[Requirement] = []
    runners: dict[str, list[object]] = defaultdict(list)
    for parent in project.iter():
        for element in parent:
            if element.find("artifactId") is None or element.tag in ("exclusion", "relocation"):
                continue
            requirements += _requirements(element, properties)
            if (artifact := _child(element, "artifactId")) in _RUNNERS:
                runners[artifact] += [
                    flattened(part) for part in element if part.tag in ("executions", "configuration")
                ]
    # Child modules and a parent's managed dependencies read properties that this file does not.
    requirements += properties.unused(_OWN_PROPERTIES)
    settings = {name: Setting(SCRIPT, _with_values(parts, values), True) for name, parts in runners.items()}
    for kind in ("repositories", "pluginRepositories"):
        if found := [flattened(element) for element in project.iter(kind)]:
            settings[kind] = Setting(SOURCE, _with_values(found, values))
    inventory = WithProperties(requirements, settings)
    group, version = (
        (project.findtext(tag) or project.findtext(f"parent/{tag}", "")).strip()
        for tag in ("groupId", "version")
    )
    inventory.provides = f"{group}:{_child(project, 'artifactId')}", version
    inventory.workspaces = [(module.text or "").strip() for module in project.iterfind("modules/module")]
    versions = {one.name.removeprefix(VARIABLE) for one in requirements if one.direct} | properties.used
    for parent in list(project.iter()):
        dropped = versions if parent.tag == "properties" else ("version", "dependencies")
        parent[:] = [child for child in parent if child.tag not in dropped]
    inventory.rest = flattened(project)
    return inventory


def _with_values(parts: object, values: Mapping[str, list[str]]) -> tuple[object, object]:
    """With the properties that they use in any number of steps. Versions have rules of their own."""
    names, used = _REFERENCE.findall(repr(parts)), {}
    for name in names:
        if name in values and name not in used:
            used[name] = [value for value in values[name] if not re.fullmatch(r"\d+\.\d+\.[\w.-]+", value)]
            names += _REFERENCE.findall(repr(values[name]))
    return parts, used


def _child(element: Element, tag: str) -> str:
    found = element.findall(tag)
    if len(found) > 1:
        raise Unreadable
    return "".join(found[0].itertext()).strip() if found else ""


def _requirements(element: Element, properties: Properties) -> Iterator[Requirement]:
    group = _child(element, "groupId") or ("org.apache.maven.plugins" if element.tag == "plugin" else "")
    parts = (group, _child(element, "artifactId"), _child(element, "version"), _child(element, "systemPath"))
    scope = " ".join((element.tag, _child(element, "classifier"), _child(element, "type")))
    for text in properties.expanded("\0".join(parts)):
        group, artifact, version, path = text.split("\0")
        yield Requirement(f"{group}:{artifact}", version, path, scope if version else f"{scope} managed")
