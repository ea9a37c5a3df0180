"""MSBuild's project, .props and .targets files."""

import re
from collections import defaultdict

from prjudge.dependencies.documents import flattened, load_xml
from prjudge.dependencies.ids import SCRIPT, UNREADABLE
from prjudge.dependencies.inventory import Inventory, Setting

_PACKAGES = re.compile(
    r"package(?:reference|version|download)$|globalpackagereference|restore|dotnetclitool|sdk$"
)
_OWN_VERSIONS = ("version", "assemblyversion", "fileversion", "langversion", "informationalversion")
# Elements that run code in a build, and properties that name a command, a tool or a file to import.
_RUNS = re.compile(
    r"(?:target|usingtask|import|analyzer|custombuild(?:step)?|pre(?:build|link)event|postbuildevent)$"
    r"|.*(?:command|dependson|toolpath|toolexe|(?:targets|props)(?:path|file)?|extensionspath)$|custom(?:before|after)"
)


def read(text: str) -> Inventory:
    """MSBuild ignores letter case in names."""
    # Other tools have files with these endings too.
    if not text.lstrip().startswith("<"):
        return Inventory()
    project = load_xml(text)
    by_name: dict[str, list[object]] = defaultdict(list)
    for parent in project.iter():
        for element in parent:
            by_name[element.tag.lower()].append((parent.get("Condition"), flattened(element)))
    packages = [name for name in by_name if _PACKAGES.match(name)]
    packages += [name for name in by_name if name.endswith("version") and name not in _OWN_VERSIONS]
    sdks = [element.get("Sdk") for element in project.iter() if element.get("Sdk")]
    settings = {"": Setting(UNREADABLE, (sdks, _with_properties(packages, by_name)))}
    runs = _with_properties([name for name in by_name if _RUNS.match(name)], by_name)
    settings |= {f"<{name}>": Setting(SCRIPT, uses, removable=True) for name, uses in runs.items()}
    if targets := [project.get(name) for name in ("InitialTargets", "DefaultTargets") if project.get(name)]:
        settings["InitialTargets"] = Setting(SCRIPT, targets, removable=True)
    return Inventory(settings=settings)


def _with_properties(names: list[str], by_name: dict[str, list[object]]) -> dict[str, list[object]]:
    """These elements, and the properties of the file that they use in any number of steps."""
    found = {}
    for name in names:
        if name in by_name and name not in found:
            found[name] = by_name[name]
            names += re.findall(r"\$\(([\w-]++)", repr(found[name]).lower())
    return found
