"""go.mod, go.work and their checksum files."""

import re
from collections.abc import Collection, Iterable, Iterator

from prjudge.change import Change
from prjudge.gates.dependencies.difference import Difference
from prjudge.gates.dependencies.ids import NEW, SOURCE, UNREADABLE
from prjudge.gates.dependencies.inventory import Inventory, Package, Requirement, Setting, Unreadable
from prjudge.gates.dependencies.rules import Objection
from prjudge.gates.dependencies.wording import shown

# The model sees these in the diff. None brings in a module.
_PLAIN = ("module", "go", "toolchain", "godebug", "exclude", "retract", "ignore")
_TOKEN = re.compile(r'//.*|"[^"\\]*+"|[()]|(?:(?!//)[^\s()"`\\])++|\S')


def read_module(text: str) -> Inventory:
    requirements, settings = [], {}
    for verb, words, comment in _directives(text):
        if verb == "require":
            name, version = words
            indirect = comment.partition(";")[0].strip() == "indirect"
            requirements.append(Requirement(name, version, direct=not indirect))
        elif verb == "replace":
            settings[f"the directive replace {' '.join(words)}"] = Setting(SOURCE)
        elif verb in ("tool", "use"):
            settings[f"the directive {verb} {' '.join(words)}"] = Setting(NEW, removable=verb == "tool")
        elif verb not in _PLAIN:
            settings[f"the unknown directive {' '.join((verb, *words))}"] = Setting(UNREADABLE)
    return Inventory(requirements, settings)


def _directives(text: str) -> Iterator[tuple[str, list[str], str]]:
    block = None
    for line in text.split("\n"):
        words = _TOKEN.findall(line)
        comment = words.pop()[2:] if words and words[-1].startswith("//") else ""
        if not {'"', "`", "\\"}.isdisjoint(words):
            raise Unreadable("it has an escape or an open quote")
        words = [word.strip('"') for word in words]
        if block and words == [")"]:
            block = None
        elif not block and words[1:] == ["("]:
            block = words[0]
        elif words and words[1:] != ["(", ")"]:
            yield (block, words, comment) if block else (words[0], words[1:], comment)
    if block:
        raise Unreadable("a block is not closed")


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
        if module and module not in known:
            yield Objection(NEW, module, f"{shown(module)} {shown(listed[module].versions)} is new")


class _Sums(Inventory):
    """Each entry is one line."""

    has_graph = False

    def keys_named(self, names: Collection[str]) -> Iterable[str]:
        return [key for key in self.entries if key.partition(" ")[0] in names or "\t" in key]

    def read_entry(self, key: str) -> Iterator[Package]:
        name, version, digest = key.split()
        if not digest.startswith("h1:"):
            raise Unreadable("it has a hash of a kind that Go does not check")
        version, _, part = version.partition("/")
        yield Package(name, version, hashes=frozenset([digest]), build=part)


def read_sums(text: str) -> Inventory:
    return _Sums(entries=dict.fromkeys(filter(None, map(str.strip, text.split("\n")))))
