"""go.mod, go.work and their checksum files."""

import re
from collections.abc import Iterator

from prjudge.change import Change
from prjudge.dependencies.difference import Difference
from prjudge.dependencies.ids import NEW, SOURCE, UNREADABLE
from prjudge.dependencies.inventory import Inventory, Package, Requirement, Setting, Unreadable
from prjudge.dependencies.quoting import shown
from prjudge.dependencies.rules import Objection
from prjudge.verdict import Message

# The model sees these in the diff. None brings in a module.
_PLAIN = ("module", "go", "toolchain", "godebug", "exclude", "retract", "ignore")
_TOKEN = re.compile(r'//.*|"[^"\\]*+"|[()]|(?:(?!//)[^\s()"`\\])++|\S')


def read_module(text: str) -> Inventory:
    requirements, settings, rest = [], {}, []
    for verb, words, comment in _directives(text):
        line = " ".join((verb, *words))
        if verb == "require":
            name, version = words
            indirect = comment.partition(";")[0].strip() == "indirect"
            requirements.append(Requirement(name, version, direct=not indirect))
        elif verb == "replace":
            settings[line] = Setting(SOURCE)
        elif verb in ("tool", "use"):
            settings[line] = Setting(NEW, removable=verb == "tool")
        elif verb not in _PLAIN:
            settings[line] = Setting(UNREADABLE)
        else:
            rest.append(line)
    inventory = Inventory(requirements, settings)
    inventory.rest = rest
    inventory.workspaces = [line.removeprefix("use ") for line in settings if line.startswith("use ")]
    if module := next((line for line in rest if line.startswith("module ")), None):
        inventory.provides = module.removeprefix("module "), ""
    return inventory


def _directives(text: str) -> Iterator[tuple[str, list[str], str]]:
    block = None
    for line in text.split("\n"):
        words = _TOKEN.findall(line)
        comment = words.pop()[2:] if words and words[-1].startswith("//") else ""
        if not {'"', "`", "\\"}.isdisjoint(words):
            raise Unreadable
        words = [word.strip('"') for word in words]
        if block and words == [")"]:
            block = None
        elif not block and words[1:] == ["("]:
            block = words[0]
        elif words and words[1:] != ["(", ")"]:
            yield (block, words, comment) if block else (words[0], words[1:], comment)
    if block:
        raise Unreadable


def imported_though_indirect(difference: Difference, change: Change) -> Iterator[Objection]:
    """ "// indirect" is only a comment: a new module that the change imports is direct whatever it says."""
    known = {had.name for had in difference.old.requirements}
    listed = {wanted.name: wanted for wanted in difference.new.requirements}
    if listed.keys() <= known:
        return
    added = (line.text for file in change.files if file.path.endswith(".go") for line in file.added())
    for path in {path for line in added for path in re.findall(r'["`]([\w.~/-]{1,300})["`]', line)}:
        module = path
        while module and module not in listed:
            module = module.rpartition("/")[0]
        if module and module not in known and not listed[module].direct:
            name = shown(f"{module} {listed[module].versions}")
            yield Objection(NEW, module, Message("dependency-is-new", name=name))


class _Sums(Inventory):
    """Each entry is one line."""

    has_graph = False

    def name_of(self, key: str) -> str:
        return key.split(maxsplit=1)[0]

    def read_entry(self, key: str) -> Iterator[Package]:
        name, version, digest = key.split()
        if not digest.startswith("h1:"):
            raise Unreadable
        version, _, part = version.partition("/")
        yield Package(name, version, hashes=frozenset([digest]), build=part)


def read_sums(text: str) -> Inventory:
    return _Sums(entries=dict.fromkeys(filter(None, map(str.strip, text.split("\n")))))
