"""Tell code from the comments, docstrings and sentences in it, whose words tie nothing."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from prjudge.context.words import Word, calls, words
from prjudge.syntax.definitions import tree_of

if TYPE_CHECKING:
    from tree_sitter import Node

_COMMENT_LINE = re.compile(r"\s*(?://|/\*|\*(?:[ /]|$)|#(?:[ #]|$)|-- |<!--)")
_OPENER = re.compile(rb"""//|/\*|#|=begin|"{3}|'{3}""")
# A string that is never closed runs to the end of its line, so that no text is scanned twice.
_STRING = r""""(?:\\.|[^"\\\n])*+"?|(?<![\w&<])'(?:\\.|[^'\\\n])*+'?"""
# Code too has runs of words, as in `return total unless paid`, but they are short and have no capital.
_NEXT_WORD = r" [a-z]++\b(?![(\[]|\.\w)"
_SENTENCE = re.compile(rf"{_STRING}|\b[A-Z][a-z]*+(?:{_NEXT_WORD}){{2,}}|\b[a-z]++(?:{_NEXT_WORD}){{5,}}")


def without_prose(path: str, text: str) -> str:
    """The same number of lines, with only their code. With no syntax tree, just whole lines are taken out."""
    tree, source = tree_of(path, text), text.encode()
    if not tree:
        return "\n".join("" if _COMMENT_LINE.match(line) else line for line in text.split("\n"))
    kept, end = [], 0
    for node in _prose(tree.root_node, source):
        kept += [source[end : node.start_byte], b"\n" * source.count(b"\n", node.start_byte, node.end_byte)]
        end = node.end_byte
    return b"".join((*kept, source[end:])).decode(errors="replace")


def _prose(root: "Node", source: bytes) -> Iterator["Node"]:
    """Asking the tree only where a comment could open is far quicker than walking it."""
    position = 0
    while opener := _OPENER.search(source, position):
        node, position = root.named_descendant_for_byte_range(*opener.span()), opener.end()
        if node and node.type == "string_start":
            node = node.parent
            statement = node and node.parent
            is_prose = statement and statement.type == "expression_statement" and statement.child_count == 1
        else:
            is_prose = node and "comment" in node.type
        if node and is_prose:
            yield node
            position = max(position, node.end_byte)


def symbols(code: str) -> list[Word]:
    """Its words, but for those of sentences: strings of several words, and runs of them as in a page."""
    return words(_SENTENCE.sub(_code_in, code)) + calls(code)


def _code_in(sentence: re.Match[str]) -> str:
    if " " not in sentence[0]:
        return sentence[0]
    interpolated = re.findall(r"\{[^{}]*+\}", sentence[0])
    return f" {' '.join(interpolated)} "
