"""pom.xml."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

from prjudge.dependencies.documents import flattened, load_xml
from prjudge.dependencies.ids import SCRIPT, SOURCE
from prjudge.dependencies.inventory import TOO_LARGE, Inventory, Requirement, Setting, Unreadable, bounded

_REFERENCE = re.compile(r"\$\{([^{}]*+)\}")
_MAX_VALUES = 64
# Properties that hold a number which is no dependency's version.
_OWN_PROPERTIES = re.compile(r"revision$|maven\.compiler\.|(?:java|jdk|project)[.-]?version$", re.IGNORECASE)
# Plugins whose configuration is a command or a script.
_RUNNERS = ("exec-maven-plugin", "maven-antrun-plugin", "groovy-maven-plugin", "gmavenplus-plugin")


def read(text: str) -> Inventory:
    project = load_xml(text)
    # A profile may give a property another value, and each value counts.
    properties: dict[str, list[str]] = defaultdict(list)
    for element in (*project.findall("properties/*"), *project.findall("profiles/profile/properties/*")):
        properties[element.tag].append((element.text or "").strip())
    used: set[str] = set()
    requirements: list[Requirement] = []
    runners: dict[str, list[object]] = defaultdict(list)
    for parent in project.iter():
        for element in parent:
            if element.find("artifactId") is None or element.tag in ("exclusion", "relocation"):
                continue
            requirements += _requirements(element, properties, used)
            if (artifact := _child(element, "artifactId")) in _RUNNERS:
                runners[artifact] += [
                    flattened(part) for part in element if part.tag in ("executions", "configuration")
                ]
    # Child modules and a parent's managed dependencies read properties that this file does not.
    requirements += (
        Requirement(f"properties: {name}", value)
        for name, values in properties.items()
        for value in values
        if name not in used and not _OWN_PROPERTIES.match(name)
        if re.match(r"\d+\.\d", value) or name.lower().endswith("version")
    )
    settings = {name: Setting(SCRIPT, parts, True) for name, parts in runners.items()}
    for kind in ("repositories", "pluginRepositories"):
        if found := [flattened(element) for element in project.iter(kind)]:
            values = [properties.get(name) for name in _REFERENCE.findall(repr(found))]
            settings[kind] = Setting(SOURCE, (found, values))
    inventory = Inventory(requirements, settings)
    group, version = (
        (project.findtext(tag) or project.findtext(f"parent/{tag}", "")).strip()
        for tag in ("groupId", "version")
    )
    inventory.provides = f"{group}:{_child(project, 'artifactId')}", version
    return inventory


def _child(element: Element, tag: str) -> str:
    found = element.findall(tag)
    if len(found) > 1:
        raise Unreadable
    return "".join(found[0].itertext()).strip() if found else ""


def _requirements(
    element: Element, properties: Mapping[str, list[str]], used: set[str]
) -> Iterator[Requirement]:
    group = _child(element, "groupId") or ("org.apache.maven.plugins" if element.tag == "plugin" else "")
    parts = (group, _child(element, "artifactId"), _child(element, "version"), _child(element, "systemPath"))
    scope = " ".join((element.tag, _child(element, "classifier"), _child(element, "type")))
    for text in _expanded("\0".join(parts), properties, used):
        group, artifact, version, path = text.split("\0")
        yield Requirement(f"{group}:{artifact}", version, path, scope if version else f"{scope} managed")


def _expanded(text: str, properties: Mapping[str, list[str]], used: set[str]) -> Iterator[str]:
    """Every text that the properties can make of it. A property from elsewhere stays as it is written."""
    pending = [text]
    for _ in range(_MAX_VALUES):
        text = bounded(pending.pop())
        name = next((name for name in _REFERENCE.findall(text) if name in properties), None)
        if name is None:
            yield text
        elif len(properties[name]) > _MAX_VALUES:
            break
        else:
            used.add(name)
            pending += (
                text.replace(f"${{{name}}}", bounded(value)) for value in dict.fromkeys(properties[name])
            )
        if not pending:
            return
    raise Unreadable(TOO_LARGE)
