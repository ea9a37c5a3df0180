"""A Gemfile is a Ruby program. Plain `gem` lines and groups are read; all other code must stay as it is."""

from tree_sitter import Node

from prjudge.dependencies.ids import SOURCE, UNREADABLE
from prjudge.dependencies.inventory import Inventory, Requirement, Setting, Unreadable, bounded
from prjudge.syntax.languages import language_of, parse
from prjudge.verdict import Message

_GROUPING = ("group", "platform", "platforms")
_PLAIN_OPTIONS = ("require", "group", "groups", "platform", "platforms", "force_ruby_platform")
_LITERALS = (
    *("argument_list", "string", "string_content", "simple_symbol", "hash_key_symbol", "pair", "array"),
    *(
        "hash",
        "string_array",
        "symbol_array",
        "bare_string",
        "bare_symbol",
        "true",
        "false",
        "nil",
        "comment",
    ),
)
# What holds statements, as opposed to values.
_BODIES = ("then", "else", "if_modifier", "unless_modifier")


def read(text: str) -> Inventory:
    language, source = language_of("Gemfile.rb"), text.encode()
    tree = language and parse(language, source)
    if not tree or tree.root_node.has_error:
        raise Unreadable(Message("dependency-invalid", format="Ruby"))
    requirements: list[Requirement] = []
    code: list[bytes] = []
    registries: list[str] = []

    def visit(node: Node, is_statement: bool, source: str, scope: str) -> None:
        method = _method(node) if is_statement else None
        arguments, block = node.child_by_field_name("arguments"), node.child_by_field_name("block")
        plain = method and arguments and _is_literal(arguments)
        if plain and arguments and method == "gem" and not block:
            requirements.append(_gem(arguments, source, scope))
        elif plain and method == "source" and not block:
            registries.append(_text(arguments))
        elif plain and block and method in _GROUPING and not block.child_by_field_name("parameters"):
            body = block.child_by_field_name("body")
            for child in body.named_children if body else ():
                visit(child, True, source, bounded(f"{scope} {_text(arguments)}".strip()))
        elif node.type in ("body_statement", "block_body"):
            for child in node.children:
                visit(child, True, source, scope)
        elif node.type != "comment" and not (plain and method == "ruby" and not block):
            # The structure counts too: `a; b` is not `a b`.
            code.append(b"%r" % node.text if node.is_named and not node.child_count else node.type.encode())
            if method and block:
                # Such as `source "..." do` and `git "..." do`.
                source = bounded(f"{source} {method} {_text(arguments)}".strip())
            for child in node.children:
                visit(child, node.type in _BODIES, source, scope)
            code.append(b")")

    for statement in tree.root_node.children:
        visit(statement, True, "", "")
    inventory = Inventory(
        requirements, {"source": Setting(SOURCE, registries), "": Setting(UNREADABLE, code)}
    )
    inventory.rest = code
    return inventory


def _method(node: Node) -> str | None:
    is_call = node.type == "call" and not node.child_by_field_name("receiver")
    return _text(node.child_by_field_name("method")) if is_call else None


def _is_literal(node: Node) -> bool:
    return node.type in _LITERALS and all(map(_is_literal, node.named_children))


def _gem(arguments: Node, source: str, scope: str) -> Requirement:
    name, *rest = (node for node in arguments.named_children if node.type != "comment")
    versions, options = [], []
    for node in (
        inner
        for outer in rest
        for inner in (outer.named_children if outer.type in ("array", "hash") else [outer])
    ):
        if node.type != "pair":
            versions.append(_value(node))
        elif (key := _value(node.child_by_field_name("key"))) not in _PLAIN_OPTIONS:
            options.append(f"{key}={_value(node.child_by_field_name('value'))}")
    return Requirement(_value(name), ", ".join(versions), " ".join([source, *sorted(options)]).strip(), scope)


def _text(node: Node | None) -> str:
    return (node.text or b"").decode().replace('"', "'") if node else ""


def _value(node: Node | None) -> str:
    return _text(node).strip("':")
