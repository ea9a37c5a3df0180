"""YAML compared as whole documents, with types and tags. Aliases are never expanded."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.resolver import VersionedResolver

from prjudge.syntax.characters import BOM, has_odd_characters
from prjudge.syntax.comments import Span, obeyed_comments

MAX_YAML_CHARACTERS = 256 * 1024
_MAX_DEPTH = 64
# The library lets out more than its own, on a bad escape or version.
_ERRORS = (YAMLError, ValueError, AssertionError, OverflowError)
_RESOLVERS = [VersionedResolver(version=version) for version in ((1, 1), (1, 2))]
# Ruby's reader, which GitLab uses, has symbols, digits in groups and booleans in any case.
_TYPED_BY_SOME = re.compile(r":.*|[-+]?\d[\d,]*(\.\d*)?|yes|no|on|off|true|false|null", re.IGNORECASE)
# A template engine reads the file first, and knows nothing of YAML's comments and quotes.
_TEMPLATE = re.compile(r"(?<!\$)\{\{|\{%|\{#|<%|%\{")
_OBEYED = r"cloud-config | kpt- | ansible | yaml-language-server | [@!+]\S | @ | \$schema"
# `# runs-on: x` and `# cache: true` are YAML that was commented out.
_KEY = r"[\w.-]+:(?:$|\s++(?!(?:disable|enable|ignore|skip|suppress)\b|[\w-]+=))"


class Scalar(NamedTuple):
    value: str
    # The keys that lead to it. An item of a list adds "-".
    path: tuple[str, ...]
    rest_of_line: str


class _Event(NamedTuple):
    identity: tuple[object, ...]
    scalar: Scalar | None = None


class _Open:
    """A mapping or a list that is being read."""

    def __init__(self, is_mapping: bool) -> None:
        self.keys: set[str] | None = set() if is_mapping else None
        self.key = "-"
        self.wants_key = is_mapping


def edited_scalars(old: str, new: str) -> list[tuple[Scalar, Scalar]] | None:
    """The scalars whose value or line changes. None if anything but these, comments and style does."""
    texts = [text.removeprefix(BOM).replace("\r\n", "\n") for text in (old, new)]
    if any(len(text) > MAX_YAML_CHARACTERS or has_odd_characters(text) for text in (old, new)):
        return None
    if _template_lines(texts[0]) != _template_lines(texts[1]):
        return None
    spans: tuple[list[Span], list[Span]] = ([], [])
    edited = []
    try:
        for was, now in zip_longest(*map(_events, texts, spans)):
            if not was or not now or was.identity != now.identity:
                return None
            if was.scalar and now.scalar and was.scalar != now.scalar:
                edited.append((was.scalar, now.scalar))
    except _ERRORS:
        return None
    before, after = map(_obeyed, texts, spans)
    return edited if before == after else None


def content(text: str) -> object:
    """What the documents say, without their comments and style. None if that cannot be read."""
    if len(text) > MAX_YAML_CHARACTERS:
        return None
    try:
        return [(event.identity, event.scalar and event.scalar.value) for event in _events(text, [])]
    except _ERRORS:
        return None


def _template_lines(text: str) -> list[str]:
    return [line for line in text.split("\n") if _TEMPLATE.search(line)]


def _obeyed(text: str, scalars: list[Span]) -> object:
    # One byte a character keeps the parser's offsets. A `#` inside a scalar is taken too, which does no harm.
    source = text.encode("ascii", "replace")
    comments = [match.span() for match in re.finditer(rb"(?<!\S)#(?:.*\S)?", source)]
    starts, ends = [start for start, _ in scalars], [end for _, end in scalars]
    return obeyed_comments(source, starts, ends, comments, _OBEYED, code=_KEY)


def _events(text: str, scalars: list[Span]) -> Iterator[_Event]:
    stack: list[_Open] = []
    # An anchor is known by its place, so its name may change.
    anchors: dict[str, int] = {}
    for place, event in enumerate(YAML(typ="safe", pure=True).parse(text)):
        kind = type(event).__name__
        if isinstance(event, events.CollectionEndEvent):
            stack.pop()
        if not isinstance(event, events.NodeEvent):
            yield _Event((kind, getattr(event, "version", None), getattr(event, "tags", None) or None))
            continue
        is_key = bool(stack) and _take_place(stack[-1], event)
        if event.anchor and not isinstance(event, events.AliasEvent):
            anchors[event.anchor] = place
        identity = (kind, anchors.get(event.anchor, event.anchor), str(getattr(event, "tag", None)))
        if isinstance(event, events.ScalarEvent):
            start, end = event.start_mark.index, event.end_mark.index
            scalars.append((start, end))
            path = () if is_key else tuple(level.key for level in stack)
            scalar = Scalar(event.value, path, text[end : end + 200].partition("\n")[0])
            yield _Event((*identity, _types(event, is_key and len(stack) == 1)), scalar)
            continue
        if isinstance(event, events.CollectionStartEvent):
            stack.append(_Open(isinstance(event, events.MappingStartEvent)))
            if len(stack) > _MAX_DEPTH:
                raise YAMLError("too deep")
        yield _Event(identity)


def _take_place(parent: _Open, event: Any) -> bool:
    """Move on within a mapping, and say whether this node is a key."""
    if parent.keys is None:
        return False
    is_key, parent.wants_key = parent.wants_key, not parent.wants_key
    if is_key:
        if not isinstance(event, events.ScalarEvent) or event.value in parent.keys:
            raise YAMLError("a key is repeated, or is not a scalar")
        parent.key = event.value
        parent.keys.add(event.value)
    return is_key


def _types(event: Any, top_level_key: bool) -> bool:
    """Whether any reader takes it for something other than a string, which quotes would prevent."""
    # Workflows are YAML 1.2, where their key `on` is a string either way.
    if event.style or (top_level_key and event.value == "on"):
        return False
    tags = {str(resolver.resolve(ScalarNode, event.value, (True, False))) for resolver in _RESOLVERS}
    return tags != {"tag:yaml.org,2002:str"} or bool(_TYPED_BY_SOME.fullmatch(event.value))
