"""A policy file as plain data, with the line of each entry."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from prjudge.errors import PolicyError

# Counted with aliases expanded, which is what bounds the work.
MAX_ENTRIES = 20_000
MAX_DEPTH = 12
_TAG = "tag:yaml.org,2002:"

# The keys and list indexes that lead to an entry.
Place = tuple[str | int, ...]


def entry_at(data: Any, place: Iterable[str | int]) -> Any:
    for key in place:
        data = (data or {}).get(key)
    return data


def dotted(place: Place) -> str:
    return ".".join(key for key in place if isinstance(key, str)) or "the policy"


class Problem(NamedTuple):
    line: int
    message: str


class InvalidPolicy(PolicyError):
    """Reads as its first problem, and holds them all."""

    def __init__(self, source: str, problems: Sequence[Problem]):
        self.problems = [f"{source}:{line}: {message}" for line, message in sorted(set(problems))]
        more = len(self.problems) - 1
        rest = f" ({more} more: run `prjudge policy check`)" if more else ""
        super().__init__(self.problems[0] + rest)


class Document:
    def __init__(self, content: bytes, source: str):
        self.source = source
        self.lines: dict[Place, int] = {(): 1}
        # Keys with nothing after the colon, as opposed to a written null.
        self.blank: set[Place] = set()
        self._yaml = YAML(typ="safe", pure=True)
        self._entries = 0
        root = self._compose(content)
        self.data = None if root is None else self._plain(root, ())

    def problem(self, place: Place, message: str) -> Problem:
        while place not in self.lines:
            place = place[:-1]
        return Problem(self.lines[place], message)

    def invalid(self, faults: Iterable[tuple[Place, str]]) -> InvalidPolicy:
        return InvalidPolicy(self.source, [self.problem(place, message) for place, message in faults])

    def _invalid(self, line: int, message: str) -> InvalidPolicy:
        return InvalidPolicy(self.source, [Problem(line + 1, message)])

    def _compose(self, content: bytes) -> Node | None:
        self._yaml.max_depth = MAX_DEPTH
        self._yaml.composer.warn_double_anchors = False
        try:
            root: Node | None = self._yaml.compose(content)
        except MarkedYAMLError as error:
            line, message = _syntax_fault(error)
            if any(space.encode() in content for space in "\xa0\u3000"):
                message += "; the file has no-break or full-width spaces, which YAML does not take for spaces"
            raise self._invalid(line, message) from None
        except YAMLError as error:
            line = content.count(b"\n", 0, getattr(error, "position", 0))
            raise self._invalid(line, "this is not plain UTF-8 text: save the file as UTF-8") from None
        except (AssertionError, KeyError, OverflowError, ValueError):
            raise self._invalid(0, "this is not YAML 1.2: check its %YAML line and its escapes") from None
        return root

    def _plain(self, node: Node, place: Place, depth: int = 0) -> Any:
        self._entries += 1
        if self._entries > MAX_ENTRIES or depth > MAX_DEPTH:
            limit = f"{MAX_ENTRIES:,} entries or {MAX_DEPTH} levels"
            raise self._invalid(
                node.start_mark.line, f"the policy unfolds to over {limit}: use fewer aliases"
            )
        if not str(node.tag).startswith(_TAG):
            raise self._invalid(
                node.start_mark.line, f"{node.tag} reads as a YAML tag: put the value in quotes"
            )
        if isinstance(node, MappingNode):
            return self._mapping(node, place, depth + 1)
        if isinstance(node, SequenceNode):
            self.lines |= {(*place, at): item.start_mark.line + 1 for at, item in enumerate(node.value)}
            return [self._plain(item, (*place, at), depth + 1) for at, item in enumerate(node.value)]
        return self._scalar(node, place)

    def _mapping(self, node: MappingNode, place: Place, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        seen: dict[str, int] = {}
        # Merged entries come first, so that the lines of the mapping's own replace theirs.
        for key, value in sorted(node.value, key=lambda pair: pair[0].tag != f"{_TAG}merge"):
            name, line = key.value, key.start_mark.line
            if not isinstance(name, str):
                raise self._invalid(line, "a key must be a plain name: put a value with { or [ in quotes")
            if name in seen:
                raise self._invalid(line, f"`{name}` already stands on line {seen[name] + 1}: join the two")
            seen[name] = line
            if key.tag != f"{_TAG}merge":
                self.lines[(*place, name)] = line + 1
                own[name] = self._plain(value, (*place, name), depth)
                continue
            for part in reversed(value.value) if isinstance(value, SequenceNode) else [value]:
                if not isinstance(part, MappingNode):
                    raise self._invalid(line, "<< takes an alias of a mapping")
                merged |= self._plain(part, place, depth)
        return merged | own

    def _scalar(self, node: Node, place: Place) -> Any:
        kind, line = str(node.tag).removeprefix(_TAG), node.start_mark.line
        if kind == "null" and not node.value:
            self.blank.add(place)
        if kind not in ("null", "bool", "int", "float"):
            return node.value.encode(errors="replace").decode()
        try:
            value = self._yaml.constructor.construct_object(node)
            is_finite = value is None or math.isfinite(value)
        except (ValueError, LookupError, OverflowError):
            is_finite = False
        if not is_finite:
            raise self._invalid(line, f"{node.value[:40]} is not a finite number")
        return int(value) if kind == "float" and value.is_integer() else value


def _syntax_fault(error: MarkedYAMLError) -> tuple[int, str]:
    mark, problem = error.problem_mark or error.context_mark, str(error.problem)
    if "maximum depth" in problem:
        return mark.line, f"the policy nests more than {MAX_DEPTH} levels deep"
    if "alias" in f"{error.context} {problem}":
        return mark.line, 'a value that starts with * reads as a YAML alias: put it in quotes, as "*.sql"'
    if "'\\t'" in problem:
        return mark.line, "YAML does not allow a tab here: indent with spaces"
    if "'`'" in problem:
        return mark.line, "YAML cannot start with a backtick: remove the Markdown fence, or quote the value"
    if "cannot start any token" in problem:
        return mark.line, f'YAML {problem}: put the value in quotes, as "@login"'
    if "another document" in problem:
        return mark.line, "a policy is one YAML document: remove this ---"
    opened = error.context_mark and error.context_mark.line != mark.line
    context = f" ({error.context}, from line {error.context_mark.line + 1})" if opened else ""
    return mark.line, f"this is not valid YAML: {problem}{context}"
