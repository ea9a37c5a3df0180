"""pip's requirements and constraints files, the output of pip-compile, and setup.cfg."""

import configparser
import re
from collections.abc import Iterator

from prjudge.dependencies.ids import NOTED, SOURCE
from prjudge.dependencies.inventory import Inventory, Package, Requirement, Setting, Unreadable, bounded
from prjudge.verdict import Message

_HASH = re.compile(r"(?<=\s)--hash[= ]\s*+(\w++:\w++)(?!\S)")
_PIN = re.compile(r"([a-zA-Z0-9][\w.-]*+)(\[[\w,. -]*+\])? *+(==[\w.+!]++)\s*+(?:;(.*))?", re.ASCII)
_HARMLESS_OPTIONS = ("--prefer-binary",)


def normalised(name: str) -> str:
    name = name.lower()
    return re.sub(r"[-_.]+", "-", name) if "_" in name or "." in name or "--" in name else name


def requirement(text: str, scope: str = "") -> Requirement:
    """A PEP 508 requirement."""
    from packaging.requirements import InvalidRequirement
    from packaging.requirements import Requirement as Parsed

    try:
        parsed = Parsed(text)
    except InvalidRequirement:
        # It stands for itself, so it stops only a change that adds or edits it.
        return Requirement(text, scope=scope)
    # pip takes a name with an archive's ending for a file.
    is_file = parsed.name.lower().endswith((".whl", ".zip", ".tgz", ".tar", ".gz", ".bz2", ".xz"))
    source = parsed.url or (parsed.name if is_file else "")
    versions = ",".join(sorted(map(str, parsed.specifier), reverse=True))
    return Requirement(
        normalised(parsed.name), versions, source, f"{bounded(scope)} {parsed.marker or ''}".strip()
    )


class RequirementsFile(Inventory):
    known_fields = ("extras", "marker")
    has_graph = False
    # Whether it says what asks for each package, as pip-compile does.
    compiled = False

    def name_of(self, key: str) -> str:
        name: str = self.entries[key].name
        return name

    def admits_indirect(self) -> bool:
        return self.compiled


def read(text: str) -> Inventory:
    if (coding := re.search(r"\A(?:.*\n)??#.*?coding[:=]\s*([-\w.]+)", text[:4096])) and not re.fullmatch(
        "utf-?8|ascii", coding[1].lower()
    ):
        raise Unreadable(Message("dependency-invalid", format="UTF-8"))
    settings: dict[str, Setting] = {}
    found: list[tuple[Requirement, Package, str]] = []
    for line, comments in _logical_lines(text):
        hashes = frozenset(_HASH.findall(line))
        spec = _HASH.sub("", line).strip() if hashes else line
        if spec.startswith(_HARMLESS_OPTIONS) and len(spec.split()) == 1:
            settings[spec] = Setting(NOTED)
        elif spec.startswith(("-", ".", "/", "$")) or " --" in spec or re.match(r"[\w+.-]+[:/]", spec):
            # An option, an included file, a path or a URL. Leaving out the last three installs less.
            option = re.match(r"-(?!r|e|-requirement|-editable)", spec)
            words = " ".join(re.sub(r"^(--[\w-]+)=", r"\1 ", spec).split())
            settings[words] = Setting(SOURCE, hashes, removable=not option)
        else:
            pin = _PIN.fullmatch(spec)
            marker = spec.partition(";")[2].strip()
            wanted = Requirement(normalised(pin[1]), pin[3], scope=marker) if pin else requirement(spec)
            version = wanted.versions.removeprefix("==")
            extras = spec.partition(";")[0].partition("[")[2].partition("]")[0]
            fields = {name: value for name, value in (("extras", extras), ("marker", marker)) if value}
            package = Package(wanted.name, version, hashes=hashes, fields=fields)
            found.append((wanted._replace(pinned=version), package, comments))
    names = {wanted.name for wanted, _, _ in found}
    requirements = (
        wanted._replace(direct=not _only_for_others(wanted.name, comments, names))
        for wanted, _, comments in found
    )
    inventory = RequirementsFile(requirements, settings, _entries([package for _, package, _ in found]))
    inventory.rest = settings
    inventory.compiled = any(comments.split()[:1] == ["via"] for _, _, comments in found)
    return inventory


def _entries(packages: list[Package]) -> dict[str, Package]:
    entries: dict[str, Package] = {}
    for package in packages:
        key = f"{package.name} {package.fields.get('marker', '')}"
        # A second line for one package is one more entry, whose hashes are judged like any other's.
        entries[f"{key} {len(entries)}" if key in entries else key] = package
    return entries


def _logical_lines(text: str) -> Iterator[tuple[str, str]]:
    """Each line as pip joins it, with the comments from there to the next."""
    parts: list[str] = []
    comments: list[str] = []
    current = ""
    for physical in (*text.splitlines(), ""):
        is_comment = physical.lstrip().startswith("#")
        if physical.endswith("\\") and not is_comment:
            parts.append(physical.strip("\\"))
            continue
        line, *comment = re.split(
            r"(?:^|\s)#", "".join(parts) + (f" {physical}" if is_comment else physical), maxsplit=1
        )
        parts = []
        if line.strip():
            if current:
                yield current, " ".join(comments)
            current, comments = line.strip(), []
        comments += comment
    if current:
        yield current, " ".join(comments)


def _only_for_others(name: str, comments: str, names: set[str]) -> bool:
    """Whether a "via" comment names other packages of the file, and neither an input file nor the project."""
    # pip-compile ends the file with a notice, which follows the last package's comment.
    comments = comments.partition("The following packages")[0]
    words = re.sub(r"(?<!\S)(?:-c|--override) \S+", "", comments).replace(",", " ").split()
    askers = {normalised(word) for word in words[1:]} - {name}
    return words[:1] == ["via"] and bool(askers) and askers <= names


def read_setup_cfg(text: str) -> Inventory:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error:
        raise Unreadable(Message("dependency-invalid", format="INI")) from None
    requirements, settings, rest = [], {}, {}
    for section in parser.sections():
        for written, value in parser[section].items():
            key = written.replace("-", "_")
            lists = section == "options" and key in ("install_requires", "setup_requires", "tests_require")
            if (
                section == "easy_install"
                or key in ("dependency_links", "cmdclass")
                or (lists and "file:" in value)
            ):
                settings[key] = Setting(SOURCE, value)
            elif lists or section == "options.extras_require":
                items = (
                    line for line, _ in _logical_lines(value if "\n" in value else value.replace(";", "\n"))
                )
                requirements += [requirement(item, key) for item in items]
            elif (section, key) != ("metadata", "version") or ":" in value:
                rest[section, key] = value
    inventory = Inventory(requirements, settings)
    inventory.rest = rest
    return inventory
