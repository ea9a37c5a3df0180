"""MSBuild's project, .props and .targets files. MSBuild and NuGet ignore letter case in names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

from prjudge.dependencies.documents import flattened, load_xml
from prjudge.dependencies.ids import SCRIPT, SOURCE
from prjudge.dependencies.inventory import Inventory, Requirement, Setting
from prjudge.dependencies.readers.variables import Properties, WithProperties

_PACKAGES = (
    *("packagereference", "packageversion", "packagedownload"),
    *("globalpackagereference", "dotnetclitoolreference"),
)
_REFERENCE = re.compile(r"\$\(([\w-]++)\)")
_OWN_VERSION = re.compile(
    r"(?:assembly|file|informational|package|application(?:display)?|major|minor|patch)?version(?:prefix|suffix)?"
)
# These hold a number that is no package's version.
_NOT_PACKAGES = re.compile(
    rf"{_OWN_VERSION.pattern}|(?:lang|targetframework|visualstudio|schema|product|\w*platform(?:min)?)version"
    r"|analysislevel\w*"
)
_BUILT_IN_SDK = re.compile(
    r"microsoft\.net\.sdk(?:\.(?:web|razor|worker|(?:blazor)?webassembly|windowsdesktop|publish))?"
)
_RESTORE = re.compile(r"hintpath|restore|managepackageversionscentrally|centralpackage|nugetlockfilepath")
# Elements that run code in a build, and properties that name a command, a tool or a file to import.
_RUNS = re.compile(
    r"(?:target|usingtask|import|analyzer|custombuild(?:step)?|pre(?:build|link)event|postbuildevent)$"
    r"|.*(?:command|dependson|toolpath|toolexe|(?:targets|props)(?:path|file)?|extensionspath)$"
    r"|custom(?:before|after)"
)


def read(text: str) -> Inventory:
    # Other tools have files with these endings too.
    if not text.lstrip().startswith("<"):
        return Inventory()
    project = load_xml(text)
    for element in project.iter():
        element.tag = element.tag.lower()
        element.attrib = {name.lower(): value for name, value in element.attrib.items()}
    values = defaultdict(list)
    for element in project.iterfind(".//propertygroup/*"):
        # A property that extends itself, as in "$(NoWarn);1591", takes the earlier value from elsewhere.
        values[element.tag].append((element.text or "").strip().lower().replace(f"$({element.tag})", ""))
    properties = Properties(values, _REFERENCE)
    requirements = [
        Requirement(name.strip(), version, scope=scope, may_run=may_run)
        for names, versions, scope, may_run in _packages(project)
        for expanded in properties.expanded(f"{names}\0{versions}".lower())
        for name in expanded.partition("\0")[0].split(";")
        for version in expanded.partition("\0")[2].split(";")
    ]
    requirements += properties.unused(_NOT_PACKAGES)
    inventory = WithProperties(requirements, _settings(project))
    commands = (
        element.get("command") or element.text or ""
        for element in project.iter()
        if element.tag == "exec" or element.tag.endswith(("command", "buildevent"))
    )
    inventory.runs = re.findall(r"\$\(([\w-]++)", " ".join(commands).lower())
    versions = {found.name.rpartition(" ")[2] for found in requirements if found.direct} | properties.used
    for parent in list(project.iter()):
        parent[:] = [
            child
            for child in parent
            if child.tag not in _PACKAGES
            and child.tag not in versions
            and not _OWN_VERSION.fullmatch(child.tag)
        ]
    inventory.rest = flattened(project)
    return inventory


def _packages(project: Element) -> Iterator[tuple[str, str, str, bool]]:
    """The name, version and scope of each package and SDK as written, and whether its targets run."""
    for parent in project.iter():
        for element in parent if parent.tag != "propertygroup" else ():
            if element.tag in _PACKAGES:
                given = {**element.attrib, **{child.tag: (child.text or "").strip() for child in element}}
                # With no name, it is a default for every package.
                name = given.get("include") or given.get("update") or given.get("remove") or "*"
                scope = " ".join((element.tag, parent.get("condition", ""), element.get("condition", "")))
                written = [value for key, value in element.items() if key in ("version", "versionoverride")]
                written += [
                    child.text or "" for child in element if child.tag in ("version", "versionoverride")
                ]
                if "remove" not in given:
                    yield from (
                        (name, version.strip(), scope.strip(), _may_run(given)) for version in written or [""]
                    )
    for element in project.iter():
        sdks = element.get("name", "") if element.tag == "sdk" else element.get("sdk", "")
        for sdk in filter(None, map(str.strip, sdks.split(";"))):
            name, _, version = sdk.partition("/")
            version = version or element.get("version", "")
            if version or not _BUILT_IN_SDK.fullmatch(name.lower()):
                yield name, version, "sdk", True


def _may_run(reference: Mapping[str, str]) -> bool:
    included, excluded = (
        not {"all", "build"}.isdisjoint(re.findall(r"\w+", reference.get(key, default).lower()))
        for key, default in (("includeassets", "all"), ("excludeassets", ""))
    )
    return included and not excluded


def _settings(project: Element) -> dict[str, Setting]:
    by_name: dict[str, list[object]] = defaultdict(list)
    for parent in project.iter():
        for element in parent:
            # A project that is referred to as an analyzer runs in the compiler.
            output = element.get("outputitemtype") or element.findtext("outputitemtype", "")
            name = "analyzer" if output.strip().lower() == "analyzer" else element.tag
            # A library may be named by its path, with no HintPath.
            is_file = element.tag == "reference" and element.get("include", "").lower().endswith(".dll")
            by_name["hintpath" if is_file else name].append((parent.get("condition"), flattened(element)))
    settings: dict[str, Setting] = {}
    for pattern, rule in ((_RESTORE, SOURCE), (_RUNS, SCRIPT)):
        # These elements, and the properties that they use in any number of steps.
        names = [name for name in by_name if pattern.match(name)]
        for name in names:
            if name in by_name and name not in settings:
                settings[name] = Setting(rule, by_name[name], removable=rule == SCRIPT)
                names += re.findall(r"\$\(([\w-]++)", repr(by_name[name]).lower())
    settings = {f"element: {name}": setting for name, setting in settings.items()}
    for name in ("initialtargets", "defaulttargets"):
        if name in project.attrib:
            settings[name] = Setting(SCRIPT, project.get(name), removable=True)
    return settings
