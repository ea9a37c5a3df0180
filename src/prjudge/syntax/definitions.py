"""What a file defines and on which lines: by its syntax tree, or by keywords and indentation without one."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from prjudge.syntax.languages import language_of, parse

if TYPE_CHECKING:
    from tree_sitter import Node, Tree

Sort = Literal["type", "function", "value"]


class Definition(NamedTuple):
    # Empty for a callback that goes by no name.
    name: str
    sort: Sort
    # Lines count from 1. `start` takes in decorators, and `line` is the one with the name.
    start: int
    line: int
    end: int

    @property
    def lines(self) -> range:
        return range(self.start, self.end + 1)


# The grammars agree well enough on the names of nodes for one table to serve them all.
_NODES: dict[Sort, str] = {
    "type": """
        abstract_class_declaration annotation_type_declaration class class_declaration class_definition
        class_specifier enum_declaration enum_item enum_specifier impl_item interface_declaration module
        object_declaration protocol_declaration record_declaration struct_declaration struct_item
        struct_specifier trait_declaration trait_item type_alias type_alias_declaration type_definition
        type_item type_spec typealias_declaration union_item union_specifier
    """,
    "function": """
        abstract_method_signature constructor_declaration function_declaration function_definition
        function_item function_signature_item generator_function_declaration init_declaration macro_definition
        method method_declaration method_definition method_elem method_signature preproc_function_def
        protocol_function_declaration singleton_method
    """,
    "value": """
        assignment class_parameter const_element const_item const_spec enum_assignment enum_case enum_constant
        enum_entry enum_member_declaration enum_variant enumerator field_declaration field_definition
        init_declarator pair preproc_def property_declaration property_signature public_field_definition
        static_item var_spec variable_declarator assignment_expression
    """,
}
_SORTS = {node: sort for sort, nodes in _NODES.items() for node in nodes.split()}
_NAME_FIELDS = ("name", "declarator", "left", "property", "key")
_NAME_HOLDERS = ("variable_declaration", "variable_declarator", "property_element", "identifier", "name")
_CALLBACKS = ("arrow_function", "function_expression", "do_block", "anonymous_function", "lambda_literal")
_ONLY_FUNCTIONS = ("pair", "assignment_expression")
_LONGEST_NAME = 200
# A tree can take 300 times the memory of its text.
_MAX_PARSED_BYTES = 400_000

_KEYWORD = (
    r"(?i:(?:(?:export|default|public|private|protected|internal|static|final|abstract|async|override|pub"
    r"|local|case|sealed|extend|create|or|replace|unique|materialized) +){0,4}"
    r"(?:(?P<type>class|module|defmodule|object|trait|interface|struct|enum|type|input|message|service|model"
    r"|table|view)|def|defp|defmacro|defn|function|func|fun|fn|sub|proc|procedure|rpc|@mixin|const)"
    r" +(?:if not exists +)?)[\"`]?(?:\w+\.)*(?P<name>\w+)"
)
_HEADER = (
    rb"\n(?:[ \t]*+(?:(?:export|default|pub|async|abstract|final|open|data|suspend|override) ){0,3}+(?:"
    rb"(?:defp?|class|func?|function|fn|type|struct|interface|enum|module|trait|object|#define) "
    rb"(?:\([^)\n]{0,200}+\) |self\.)?(\w++)"
    rb"|(?:public|private|protected|internal|static) (?:[^\s=(){;:]++ ){0,5}?\*?(\w++) ?[({=;:])"
    # At the margin: a constant, a table, or a function in C or a shell.
    rb"|(?:export )?(?:const |var |val )?(\w++) ?[=:]"
    rb"|(?i:create table (?:if not exists )?)\W?(\w++)"
    rb"|(?:\w++[ *&:]++){0,6}+(\w++)\([^\n;]{0,300}+(?=\n))"
)
# A style rule, a shell function, or a key with something nested under it.
_OPENER = r"[\"'.#&]{0,2}(?P<name>[\w-]+)(?:[\"']?:\s*[{\[]?|(?:\(\))? *\{)\s*$"


def definitions(path: str, text: str) -> list[Definition]:
    """In order, outer ones first. What is local to a named function is left out."""
    tree = tree_of(path, text)
    return list(_in_tree(tree.root_node, text.encode())) if tree else _by_indentation(text.split("\n"))


# Context asks for a file's comments right after its definitions.
@lru_cache(maxsize=1)
def tree_of(path: str, text: str) -> "Tree | None":
    language, source = language_of(path), text.encode()
    return parse(language, source) if language and len(source) <= _MAX_PARSED_BYTES else None


def likely_names(source: bytes) -> list[bytes]:
    """A quick guess at the names that a file defines, for choosing which of thousands to parse."""
    return [b"".join(groups) for groups in re.findall(_HEADER, b"\n" + source)]


def _in_tree(root: "Node", source: bytes) -> Iterator[Definition]:
    def text(node: "Node") -> str:
        return source[node.start_byte : node.end_byte][:_LONGEST_NAME].decode(errors="replace")

    # Each node comes with whether it is inside a callback, where variables are local, and with its label.
    waiting = [(root, False, "")]
    while waiting:
        node, is_local, label = waiting.pop()
        sort = _SORTS.get(node.type)
        if node.type.endswith("_specifier") and not node.child_by_field_name("body"):
            continue  # `struct point p` uses a type.
        if node.type in _CALLBACKS and node.end_point[0] > node.start_point[0] + 1:
            line, is_local = node.start_point[0] + 1, True
            yield Definition(label, "function", line, line, _last_line(node))
        elif sort and (name := _name(node)):
            value = node.child_by_field_name("value") or node.child_by_field_name("right")
            if value and value.type in _CALLBACKS:
                sort = "function"
            is_named = sort != "value" or not (is_local or node.type in _ONLY_FUNCTIONS)
            if (
                is_named
                and not name.type.endswith("_pattern")
                and (words := re.findall(r"[\w-]+", text(name)))
            ):
                yield Definition(
                    words[-1], sort, _first_line(node), name.start_point[0] + 1, _last_line(node)
                )
                if sort == "function" or (sort == "value" and not (value and value.type == "object")):
                    continue
        elif sort == "function":
            continue
        children = node.named_children
        # A route or an event goes by the text that it is registered under: `app.get("/orders", ...)`.
        first = children[0] if node.type == "arguments" and children else None
        label = text(first)[1:-1] if first and first.type == "string" and " " not in text(first) else ""
        waiting.extend((child, is_local, label) for child in reversed(children))


def _name(node: "Node") -> "Node | None":
    """Follow names and declarators inward, as `*const Shape::area()` needs."""
    if node.type == "init_declaration":
        return next((child for child in node.children if child.type == "init"), None)
    if node.type == "impl_item" and (implemented := node.child_by_field_name("type")):
        return implemented.child_by_field_name("type") or implemented
    found = None
    while True:
        inner = next(filter(None, map(node.child_by_field_name, _NAME_FIELDS)), None)
        if not inner and (not found or node.type in _NAME_HOLDERS or node.type.endswith("_declarator")):
            holders = (*_NAME_HOLDERS, "function_declarator")
            inner = next((child for child in node.named_children if child.type in holders), None)
        if not inner:
            return found
        found = node = inner


def _first_line(node: "Node") -> int:
    if node.type in ("function_definition", "class_definition", "function_item", "method_definition"):
        while (before := node.prev_named_sibling) and before.type in ("decorator", "attribute_item"):
            node = before
    return node.start_point[0] + 1


def _last_line(node: "Node") -> int:
    """A node that takes in its line break ends at the start of the next line."""
    return node.end_point[0] + bool(node.end_point[1])


def _by_indentation(lines: list[str]) -> list[Definition]:
    keyword, opener = re.compile(_KEYWORD), re.compile(_OPENER)
    found: list[Definition] = []
    # The indentation and index of each definition that is still open.
    opened: list[tuple[int, int]] = []
    last = 0
    for number, line in enumerate([*lines, "."], 1):
        if not (text := line.strip()) or text == "{":
            continue
        indent = len(line) - len(line.lstrip())
        closes = text[0] in ")]}" or text.rstrip(";") == "end"
        while opened and opened[-1][0] >= indent:
            depth, index = opened.pop()
            found[index] = found[index]._replace(end=number if closes and depth == indent else last)
        last = number
        if match := keyword.match(text[:_LONGEST_NAME]) or opener.match(text[:_LONGEST_NAME]):
            sort: Sort = "value" if match.re is opener else "type" if match["type"] else "function"
            opened.append((indent, len(found)))
            found.append(Definition(match["name"], sort, number, number, number))
    return found
