"""Manifests that are programs: Gradle's build scripts, Package.swift and the Podfile.

Only their literal versions are read. The text around those is kept whole, to see whether it changes.
A version's characters cannot end a string or be interpolated, so no code can pass for one.
"""

import re
from collections import defaultdict
from collections.abc import Callable

from prjudge.dependencies.ids import NOTED, UNREADABLE
from prjudge.dependencies.inventory import VARIABLE, Inventory, Requirement, Setting
from prjudge.dependencies.readers.swift import identity, repository
from prjudge.dependencies.readers.variables import WithProperties

# Passed over whole, so that nothing in them is taken for a dependency.
_STRING = r"""'{3}.*?(?:'{3}|\Z)|"{3}.*?(?:"{3}|\Z)|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"

_VERSION = r"[\d\[\](][\w.+,\[\]() !-]{0,80}?"
_GRADLE = rf"""
    ["'](?P<module>[a-zA-Z][\w.-]*+:[\w.-]++):(?:(?P<v1>{_VERSION})|(?P<variable>\$[\w.{{}}\[\]]++))
        (?::[\w-]++)?(?:@\w++)?["']
    | \bgroup\s*+[:=]\s*+["'](?P<group>[\w.-]++)["']\s*+,\s*+name\s*+[:=]\s*+["'](?P<name>[\w.-]++)["']
        \s*+,\s*+version\s*+[:=]\s*+["'](?P<v2>{_VERSION})["']
    | \b(?P<kind>id|kotlin)[\s(]++["'](?P<plugin>[\w.-]++)["'][\s).]*+version[\s(]++["'](?P<v3>{_VERSION})["']
    | (?:(?<![\w.])(?P<key>[a-zA-Z_][\w.]*+)|["'](?P<quoted>[a-zA-Z_][\w.-]*+)["']\]?)
        (?:\s*+:\s*+String|\s++by\s++extra)?[ \t]*+[=:(,]?[ \t]*+["'](?P<v4>\d++\.\d[\w.+-]{{0,80}}+)["']
"""
_COMPOSED = re.compile(r"""["'][\w.${}-]++:(?!//)[^"'\s]*(?:\$|["']\s*+\+)|["']\$[\w.{}]++:[\w$]""")
_OWN_VERSIONS = ("version", "project.version", "versionName")
_SWIFT = r"""
    \.package\s*+\(\s*+(?:name:\s*+"[^"\\]*+"\s*+,\s*+)?(?:url|id):\s*+"(?P<url>[^"\\]++)"\s*+,\s*+
    (?: (?P<how>from:|exact:|\.exact\(|\.upToNext(?:Major|Minor)\s*+\(\s*+from:|)\s*+"(?P<v1>\d[\w.+-]*+)"
        (?:\s*+(?P<up_to>\.\.[.<])\s*+"(?P<v2>\d[\w.+-]*+)")?
      | (?P<other>[^)]{0,200}+) )
"""
_POD = r"""
    (?<![\w.])pod[ (]++["'](?P<name>[\w.+/-]++)["']
    (?:\s*+,\s*+["'](?P<v1>[\w.+~<>=! -]++)["'](?:\s*+,\s*+["'](?P<v2>[\w.+~<>=! -]++)["'])?)?
"""


def read_gradle(text: str) -> Inventory:
    # Every word on a line that puts coordinates together, and each name that is given as a version.
    composed = [line for line in text.split("\n") if _COMPOSED.search(line[:1000])]
    mentions = {word for line in composed for word in re.findall(r"[\w.-]++", line)}
    mentions |= {word for line in composed for word in re.findall(r"\w++", line)}
    mentions |= set(re.findall(r"""(?<=\S)[ \t]++version[ \t:=(]++["${]*+(?:\w++\.)*+([a-zA-Z]\w*+)""", text))
    # Gradle's own names for the versions of tools.
    mentions |= {"toolVersion", "gradleVersion"}

    def requirement(found: re.Match[str]) -> Requirement | None:
        if found["module"]:
            return Requirement(found["module"], found["v1"] or found["variable"])
        if found["group"]:
            return Requirement(f"{found['group']}:{found['name']}", found["v2"])
        if found["plugin"]:
            plugin = found["plugin"] if found["kind"] == "id" else f"org.jetbrains.kotlin.{found['plugin']}"
            return Requirement(plugin_name(plugin), found["v3"])
        key, version = found["key"] or found["quoted"], found["v4"]
        name = key.rpartition(".")[2] if found["key"] else key
        at_top = text[found.start() - 1 : found.start()] in ("", "\n")
        if key in _OWN_VERSIONS and (at_top or key != "version"):
            return Requirement(VARIABLE + name, version, direct=False)
        # Two numbers may be a ratio, and four an address.
        if (
            "version" in key.lower()
            or name in mentions
            or re.fullmatch(r"\d+\.\d+\.\d+(?:\.?[a-zA-Z+-].*)?", version)
        ):
            return Requirement(VARIABLE + name, version)
        return None

    inventory = _read(text, _GRADLE, _COMMENT, requirement, NOTED)
    inventory.mentions = mentions
    if custom := re.findall(r"\b(?:maven|ivy)\s*+[({][^\n}]{0,200}(?:\n[^\n}]{0,200})?", text):
        inventory.settings = {**inventory.settings, "repositories": Setting(NOTED, custom)}
    return inventory


def plugin_name(plugin: str) -> str:
    """The Maven artifact by which Gradle finds a plugin."""
    return f"{plugin}:{plugin}.gradle.plugin"


def read_swift(text: str) -> Inventory:
    def requirement(found: re.Match[str]) -> Requirement:
        name, source = identity(found["url"]), repository(found["url"])
        if not found["v1"]:
            return Requirement(name, source=" ".join((source, *found["other"].split())))
        if found["up_to"]:
            below = "<" if found["up_to"] == "..<" else "<="
            return Requirement(name, f">={found['v1']} {below}{found['v2']}", source)
        operator = "~" if "Minor" in found["how"] else "^" if "from" in found["how"] else ""
        return Requirement(name, operator + found["v1"], source)

    return _read(text, _SWIFT, _COMMENT, requirement, NOTED)


def read_podfile(text: str) -> Inventory:
    def requirement(found: re.Match[str]) -> Requirement:
        pod = found["name"].partition("/")[0]
        return Requirement(pod, ", ".join(filter(None, found.group("v1", "v2"))))

    # No protected area holds a Podfile, so the rest of it is stopped here.
    inventory = _read(text, _POD, r"\#[^\n]*+", requirement, UNREADABLE)
    if sources := re.findall(r"\bsource\b[ (:=>]++(\S++)", text):
        inventory.settings = {**inventory.settings, "repositories": Setting(NOTED, sources)}
    return inventory


def _read(
    text: str,
    pattern: str,
    comment: str,
    requirement: Callable[[re.Match[str]], Requirement | None],
    rule: str,
) -> Inventory:
    """The pattern's groups v1 to v4 hold versions. `rule` is for a change to anything else."""
    named: dict[str, list[Requirement]] = defaultdict(list)
    rest: list[str] = []
    end = 0
    for found in re.finditer(f"(?P<read>{pattern})|{comment}|{_STRING}", text, re.VERBOSE | re.DOTALL):
        if found["read"] and (wanted := requirement(found)):
            named[wanted.name].append(wanted)
            for group, value in found.groupdict().items():
                if value and re.fullmatch(r"v\d", group):
                    # An operator, a bracket or a "+" that makes it a range is no part of the literal.
                    rest += text[end : found.start(group)], re.sub(r"[\w. -]|\+(?=\w)", "", value)
                    # Nor is the count of numbers after "~>", which says how far the range goes.
                    rest.append("." * value.count(".") if value.startswith("~>") else "")
                    end = found.end(group)
    rest.append(text[end:].rstrip())
    # Each is compared with the one in its own place, not with a namesake at another version.
    requirements = [
        wanted._replace(scope=f"{place}/{len(same)}")
        for same in named.values()
        for place, wanted in enumerate(same)
    ]
    inventory = WithProperties(requirements, {"": Setting(rule, rest)})
    inventory.rest = rest
    return inventory
