"""JSON, TOML, YAML and XML as plain tables, refusing what would take their parsers too long."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from prjudge.dependencies.inventory import TOO_LARGE, Inventory, Setting, Unreadable
from prjudge.verdict import Message

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

MAX_DEPTH = 64
# tomllib's time and memory grow with the square of a dotted key's length.
_LONG_KEY = rf"""\.(?:[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.){{{MAX_DEPTH}}}"""
_NAME = 'name = "'
_TABLE = "\n[[package]]\n"


def load_json(text: str) -> dict[str, Any]:
    try:
        return _mapping(json.loads(text))
    except json.JSONDecodeError as error:
        raise Unreadable(Message("dependency-invalid-at", format="JSON", line=error.lineno)) from None


def load_jsonc(text: str) -> dict[str, Any]:
    """JSON with comments and trailing commas."""
    string = r'("(?:[^"\\]++|\\.)*+"?)'
    plain = re.sub(rf"{string}|//[^\r\n]*+|/\*(?s:.*?)(?:\*/|\Z)", r"\1", text)
    return load_json(re.sub(rf"{string}|,(?=\s*+[\]}}])", r"\1", plain))


def load_toml(text: str) -> dict[str, Any]:
    import tomllib

    if re.search(_LONG_KEY, text):
        raise Unreadable(TOO_LARGE)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        raise Unreadable(Message("dependency-invalid", format="TOML")) from None


def load_yaml(text: str) -> dict[str, Any]:
    """Every scalar is a string. Built from events, since the C composer overflows its stack on deep input."""
    import yaml

    # Parsers disagree on whether these break a line.
    if any(mark in text for mark in "\r\x85\u2028\u2029"):
        raise Unreadable
    anchors: dict[str | None, str | None] = {}
    # The items of each open collection; a mapping's keys and values alternate.
    stack: list[list[Any]] = [[]]
    events: Iterable[Any] = yaml.parse(text, yaml.CBaseLoader)
    try:
        for event in events:
            kind = type(event)
            if getattr(event, "tag", None) or (kind is yaml.AliasEvent and not anchors.get(event.anchor)):
                raise Unreadable(Message("dependency-feature", feature=("!tag", "*alias")))
            if kind is yaml.ScalarEvent:
                stack[-1].append(event.value)
                anchors[event.anchor] = event.value
            elif kind is yaml.AliasEvent:
                stack[-1].append(anchors[event.anchor])
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                stack.append([])
                anchors[event.anchor] = None
                if len(stack) > MAX_DEPTH:
                    raise Unreadable(TOO_LARGE)
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                items = stack.pop()
                stack[-1].append(_paired(items) if kind is yaml.MappingEndEvent else items)
    except yaml.YAMLError:
        raise Unreadable(Message("dependency-invalid", format="YAML")) from None
    documents = [document for document in stack[0] if document]
    if len(documents) > 1:
        raise Unreadable
    return _mapping(documents[0]) if documents else {}


def load_xml(text: str) -> "Element":
    """The root, with no namespaces in the tags."""
    from xml.etree import ElementTree

    if "<!ENTITY" in text:
        raise Unreadable(Message("dependency-feature", feature="<!ENTITY"))
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise Unreadable(Message("dependency-invalid-at", format="XML", line=error.position[0])) from None
    level = [root]
    for _ in range(MAX_DEPTH):
        for element in level:
            element.tag = element.tag.rpartition("}")[2]
        level = [child for element in level for child in element]
    if level:
        raise Unreadable(TOO_LARGE)
    return root


def flattened(element: "Element") -> tuple[object, ...]:
    """An element as a value that compares equal whatever its indentation and comments."""
    return element.tag, element.attrib, (element.text or "").strip(), *map(flattened, element)


def _paired(items: list[Any]) -> dict[str, Any]:
    mapping = dict(zip(items[::2], items[1::2], strict=True))
    if 2 * len(mapping) != len(items) or "<<" in mapping:
        raise Unreadable
    return mapping


def _mapping(document: object) -> dict[str, Any]:
    if not isinstance(document, dict):
        raise Unreadable
    return document


def dig(table: Any, *keys: str) -> Any:
    """The value under these keys, or an empty table."""
    for key in keys:
        table = table.get(key) or {}
    return table


def without(fields: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in names}


def settings_of(
    table: Mapping[str, Any], rules: Mapping[str, str], otherwise: str | None = None, prefix: str = ""
) -> dict[str, Setting]:
    """A setting for each key that has a rule; other keys fall under `otherwise`, or are left out."""
    return {
        prefix + key: Setting(rule, value)
        for key, value in table.items()
        if (rule := rules.get(key, otherwise)) is not None
    }


def described(fields: Mapping[str, Any]) -> str:
    """Fields that together make a source, as one comparable text."""
    return " ".join(f"{name}={fields[name]}" for name in sorted(fields))


def keyed(named: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Entries for a format that may list a name more than once."""
    entries, counts = {}, Counter[str]()
    for name, entry in named:
        if " " in name:
            raise Unreadable
        counts[name] += 1
        entries[f"{name} {counts[name]}"] = entry
    return entries


class TomlLock(Inventory):
    """A TOML file of [[package]] tables. Each entry is one table's text, parsed only when it is needed."""

    def __init__(self, text: str) -> None:
        first, *blocks = ("\n" + text).split(_TABLE)
        # Only inside a string of several lines can a header's text be something else.
        if blocks and ('"""' in text or "'''" in text):
            raise Unreadable
        last, bracket, rest = blocks.pop().partition("\n[metadata") if blocks else ("", "", "")
        # What surrounds the packages.
        self.frame = load_toml(first + bracket + rest)
        self.tables: dict[str, dict[str, Any]] = {}
        if "package" in self.frame and self.frame.pop("package"):
            raise Unreadable
        super().__init__(entries=dict.fromkeys(block.rstrip("\n") for block in (*blocks, last) if block))

    def table(self, key: str) -> dict[str, Any]:
        if key not in self.tables:
            document = load_toml(_TABLE + key)
            table, *others = document.pop("package")
            if others or self.normalised(table["name"]) != self.name_of(key):
                raise Unreadable
            # Tables of the frame that follow a package count as unknown fields of it.
            self.tables[key] = table | {f"[{name}]": value for name, value in document.items()}
        return self.tables[key]

    def normalised(self, name: str) -> str:
        return name

    def name_of(self, key: str) -> str:
        start = (0 if key.startswith(_NAME) else key.find("\n" + _NAME) + 1) + len(_NAME)
        return self.normalised(key[start : key.find('"', start)])
