"""gradle.properties and the wrapper's properties."""

import re
from collections.abc import Iterator

from prjudge.dependencies.documents import settings_of, without
from prjudge.dependencies.ids import HASH, SCRIPT, SOURCE
from prjudge.dependencies.inventory import VARIABLE, Inventory, Package, Requirement, Setting, Unreadable
from prjudge.dependencies.readers.variables import Properties, WithProperties

_OWN = re.compile(r"(?i)(?:project|app|lib|library|mod|release)?[._-]?version[._-]?(?:name|code)?")
_PLAIN_JVM_OPTION = re.compile(
    r"-X(?:m[sxn]|ss)\d+\w?|-XX:(?:[+-]\w+|\w+=\d+\w?)|-D(?:file\.encoding|user\.(?:language|country))=[\w-]*"
)
_DISTRIBUTION = re.compile(r"[^?#]*/gradle-(\d[\w.+-]*)-(bin|all)\.zip")
_HARMLESS_IN_WRAPPER = ("networkTimeout", "validateDistributionUrl", "retries", "retryBackOffMs")


def read(text: str) -> Inventory:
    values, settings = dict(_pairs(text)), {}
    for key, value in values.items():
        if key.endswith("jvmargs"):
            if options := [option for option in value.split() if not _PLAIN_JVM_OPTION.fullmatch(option)]:
                settings[key] = Setting(SCRIPT, options, removable=True)
        elif key.startswith(("org.gradle.java.", "kotlin.native.home")):
            settings[key] = Setting(SCRIPT, value, removable=True)
        elif key.startswith("org.gradle.dependency.verification"):
            settings[key] = Setting(HASH, value)
        # Those that begin with POM_ only describe what the project publishes.
        elif key.startswith("systemProp.") or ("://" in value and not key.startswith("POM_")):
            settings[key] = Setting(SOURCE, value)
    properties = Properties({key: [value] for key, value in values.items()}, _OWN)
    requirements = list(properties.unused(_OWN))
    inventory = WithProperties(requirements, settings)
    inventory.rest = {
        key: values[key] for key in values if VARIABLE + key not in inventory.pins and not _OWN.fullmatch(key)
    }
    return inventory


def read_wrapper(text: str) -> Inventory:
    values = without(dict(_pairs(text)), _HARMLESS_IN_WRAPPER)
    found = _DISTRIBUTION.fullmatch(values.get("distributionUrl", ""))
    if not found:
        return Inventory(settings=settings_of(values, {}, SOURCE))
    version, build = found.groups()
    scheme, _, place = values.pop("distributionUrl").rpartition("/")[0].partition("//")
    host, _, folder = place.partition("/")
    source = f"{scheme}//{host}/{folder.replace(version, 'VERSION')}"
    digest = values.pop("distributionSha256Sum", None)
    package = Package(
        "gradle", version, hashes=frozenset([f"sha256:{digest}"]) if digest else None, build=build
    )
    inventory = Inventory(
        [Requirement("gradle", version, source)], settings_of(values, {}, SOURCE), {"gradle": package}
    )
    inventory.rest = ()
    return inventory


def _pairs(text: str) -> Iterator[tuple[str, str]]:
    """As java.util.Properties reads them. The last of a name wins."""
    pending = ""
    for physical in (*re.split(r"[\r\n]", text), ""):
        line = physical.lstrip(" \t\f")
        if not pending and line[:1] in ("", "#", "!"):
            continue
        if (len(line) - len(line.rstrip("\\"))) % 2:
            pending += line[:-1]
            continue
        found = re.fullmatch(
            r"((?:[^\\=: \t\f]|\\.)*+)[ \t\f]*+[=:]?[ \t\f]*+(.*)", pending + line, re.DOTALL
        )
        if not found:
            raise Unreadable
        yield _unescaped(found[1]), _unescaped(found[2]).rstrip()
        pending = ""


def _unescaped(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        return chr(int(found[1], 16)) if found[1] else " " if found[2] in "tnrf" else found[2]

    return re.sub(r"\\(?:u([0-9a-fA-F]{4})|(.))", character, text)
