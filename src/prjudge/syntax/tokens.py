"""A syntax tree as a row of tokens that leaves out nothing but comments and blanks."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from prjudge.syntax.characters import DoubtError
from prjudge.syntax.comments import Span, compiled
from prjudge.syntax.dialects import DIALECTS, Rule, Treatment
from prjudge.syntax.languages import Language, grammar, parse

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_DEPTH = 400
_COMMENTS = {"comment", "line_comment", "block_comment", "multiline_comment", "documentation_comment"}
_LITERALS = ("string", "heredoc", "nowdoc", "regex", "char")
_MACRO_BODY = r"""(?:[^"'\\/<]|/(?![/*]))++(?=//)"""
_ELEMENTS = ("_element", "jsx_expression")
_NONE: frozenset[Treatment] = frozenset()
_EXACT: frozenset[Treatment] = frozenset({"exact before", "exact after"})


class Token(NamedTuple):
    # The depth and kind of each node that starts here. With the text, this fixes the whole tree.
    shape: tuple[int, ...]
    text: bytes
    parent: str
    treatments: frozenset[Treatment]


# A token, its start and its end.
Placed = tuple[Token, int, int]


def tokens(language: Language, source: bytes, comments: list[Span]) -> Iterator[Placed]:
    """The tokens in order. The comments met on the way are added to `comments`."""
    tree = parse(language, source)
    if tree is None or tree.root_node.has_error:
        raise DoubtError
    rules = _rules(language)
    shape: list[int] = []
    position = 0
    # A node whose children remain: its kind, its treatments, and those children.
    stack = [("", _NONE, _children(tree.root_node))]
    while stack:
        parent, inherited, children = stack[-1]
        node = next(children, None)
        if node is None:
            stack.pop()
            continue
        kind, (start, end) = node.type, node.byte_range
        if kind == "line_continuation" and language.name == "python" and not source[position:start].strip():
            position = end
            continue
        if "markup" in inherited:
            if not kind.endswith(_ELEMENTS):
                continue
            if not kind.endswith("opening_element"):
                yield Token((), _rendered(source[position:start]), parent, _EXACT), position, start
                position = start
        treatments = (
            _treatments(rules[kind], source, start, end) if kind in rules and node.is_named else _NONE
        )
        if "rigid" in inherited:
            treatments |= {"rigid"}
        if kind not in _COMMENTS:
            shape += (len(stack), node.kind_id)
            if node.child_count and "verbatim" not in treatments:
                if len(stack) >= MAX_DEPTH:
                    raise DoubtError
                stack.append((kind, treatments, _children(node)))
                continue
            if not treatments and not source[start:end].strip():
                # Some grammars make a token of the line break that ends a statement.
                del shape[-2:]
                continue
        if source[position:start].strip():
            yield _hidden(source, position, start)
        if kind in _COMMENTS:
            comments += _comments(language, source, start, end)
            end = comments[-1][1]
        else:
            # The grammar takes a line comment for part of a macro's body.
            body = compiled(_MACRO_BODY).match(source, start, end) if kind == "preproc_arg" else None
            stop = body.end() if body else end
            if body:
                comments += _comments(language, source, stop, end)
            text = source[start:stop].rstrip() if kind == "preproc_arg" else source[start:end]
            yield Token(tuple(shape), text, parent, treatments), start, start + len(text)
            shape.clear()
        position = end
    if source[position:].strip():
        yield _hidden(source, position, len(source))


def _children(node: "Node") -> Iterator["Node"]:
    """`Node.children` would keep an object for every node alive until the whole walk ends."""
    cursor = node.walk()
    more = cursor.goto_first_child()
    while more and (child := cursor.node):
        yield child
        more = cursor.goto_next_sibling()


def _comments(language: Language, source: bytes, start: int, end: int) -> Iterator[Span]:
    """The comments that the compiler finds in what the grammar calls one. They must fill it exactly."""
    pattern, end = DIALECTS[language.name].comment, start + len(source[start:end].rstrip())
    while True:
        read = compiled(rf"\s*+({pattern})").match(source, start)
        start = read.start(1) + len(read[1].rstrip()) if read else start
        if not read or start > end:
            raise DoubtError
        yield read.start(1), start
        if start == end:
            return


def _hidden(source: bytes, start: int, end: int) -> Placed:
    """Text that the grammar reads and makes no node of."""
    between = source[start:end]
    text = between.strip()
    start += len(between) - len(between.lstrip())
    return Token((), text, "", _NONE if text == b";" else _EXACT), start, start + len(text)


def _rendered(text: bytes) -> bytes:
    """JSX drops the blanks around a line break, and keeps all others."""
    first, *rest = text.split(b"\n")
    if not rest:
        return first
    middle = filter(None, (line.strip(b" \t\r") for line in rest[:-1]))
    return b"\n".join([first.rstrip(b" \t\r"), *middle, rest[-1].lstrip(b" \t")])


def _treatments(rules: list[Rule], source: bytes, start: int, end: int) -> frozenset[Treatment]:
    found = frozenset(
        treatment
        for rule in rules
        if not rule.start or compiled(rule.start).match(source, start, end)
        for treatment in rule.treatments
    )
    if "doubt" in found:
        raise DoubtError
    return found


@cache
def _rules(language: Language) -> dict[str, list[Rule]]:
    """By node kind. Literals are known by their names, so that a grammar's new kind of string is covered."""
    known = grammar(language)
    kinds = {known.node_kind_for_id(number) or "" for number in range(known.node_kind_count)}
    # This one only holds other strings, with blanks and comments between them.
    kinds.discard("concatenated_string")
    literals = (Rule(kind, ("verbatim",)) for kind in kinds if any(word in kind for word in _LITERALS))
    rules = defaultdict(list)
    for rule in (*literals, *DIALECTS[language.name].rules):
        rules[rule.kind].append(rule)
    return dict(rules)
