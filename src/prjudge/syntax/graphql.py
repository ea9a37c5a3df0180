"""Read GraphQL schema files. Each stands alone: a type or directive that is declared elsewhere is fine."""

import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from graphql import GraphQLSyntaxError, parse, print_ast
from graphql.language import ast

from prjudge.syntax.pieces import Pieces
from prjudge.syntax.schema import Item, Key, Schema, SchemaError, changed_traits, changes, schema_of
from prjudge.verdict import Argument, Message

MAX_CHARACTERS = 2 * 1024 * 1024
# One that is never closed runs to the end, so that no text is scanned twice.
_STRINGS = r'"""(?:[^"\\]++|\\"""|\\|"(?!""))*+(?:"""|\Z)|"(?:[^"\\\n]++|\\.)*+"?'
_KEYWORDS = {"object": "type", "input_object": "input"}
_HARMLESS_DIRECTIVES = {"deprecated", "specifiedBy"}
_SCHEMA: Key = ("schema",)


def read(path: str, text: str, pieces: Pieces[tuple[Item, ...]]) -> Schema:
    parsed = pieces.read(_without_prose(text), _STRINGS)
    # Quicker than `_replace`, which counts with tens of thousands of items.
    schema = schema_of(Item(*i[:3], i.line + above, *i[4:]) for above, items in parsed for i in items)
    if _SCHEMA not in schema:
        # With no `schema` block, types with these names are the roots.
        for name in ("Query", "Mutation", "Subscription"):
            if root := schema.get((name,)):
                schema.setdefault((*_SCHEMA, name.lower()), _root(name.lower(), name, root.line, root.key))
    return schema


# In a backtest, one change's new version is the next one's old.
@lru_cache(maxsize=2)
def _without_prose(text: str) -> str:
    return re.sub(rf"{_STRINGS}|#.*", _shortened, text.replace("\r", "\n"))


def _shortened(found: re.Match[str]) -> str:
    """Comments go. Descriptions are most of a large schema and slow to lex, so a digest stands for each."""
    text = found[0]
    if len(text) >= 6 and text.startswith('"""') and text.endswith('"""') and text[-4] != "\\":
        return f' "{hashlib.sha256(text.encode()).hexdigest()[:20]}" ' + "\n" * text.count("\n")
    return "" if text.startswith("#") else text


# In a backtest, one change after another shares nearly every definition.
@lru_cache(maxsize=4096)
def parse_piece(piece: str) -> tuple[Item, ...]:
    try:
        document = parse(piece)
    except GraphQLSyntaxError as error:
        # The library's message may quote a string, and a string may be a secret.
        line = error.locations[0].line if error.locations else 1
        raise SchemaError(Message("schema-not-graphql"), line) from error
    return tuple(item for definition in document.definitions for item in _definition(definition))


def _line(node: Any) -> int:
    return int((getattr(node, "name", None) or node).loc.start_token.line)


def _definition(node: Any) -> Iterator[Item]:
    """Operations and fragments belong to clients, and yield nothing."""
    if isinstance(node, ast.SchemaDefinitionNode | ast.SchemaExtensionNode):
        if isinstance(node, ast.SchemaDefinitionNode):
            yield Item(_SCHEMA, None, Message("schema-whole"), _line(node), {}, may_vanish=True)
        for root in node.operation_types or ():
            yield _root(root.operation.value, root.type.name.value, _line(root), None)
        yield from _directives(node, _SCHEMA, Message("schema-whole"))
    elif isinstance(node, ast.DirectiveDefinitionNode):
        name = f"@{node.name.value}"
        uses = {place.value for place in node.locations} | ({"repeatable"} if node.repeatable else set())
        yield Item((name,), None, f"directive {name}", _line(node), {"uses": uses})
        yield from _arguments(node, (name,), name)
    elif isinstance(node, ast.TypeDefinitionNode | ast.TypeExtensionNode):
        yield from _type(node)


def _root(operation: str, name: str, line: int, parent: Key | None) -> Item:
    return Item(
        (*_SCHEMA, operation), parent, Message("schema-root", operation=operation), line, {"root type": name}
    )


def _type(node: Any) -> Iterator[Item]:
    name, kind = node.name.value, node.kind.partition("_type_")[0]
    key, kind = (name,), _KEYWORDS.get(kind, kind)
    if isinstance(node, ast.TypeDefinitionNode):
        yield Item(key, None, f"{kind} {name}", _line(node), {"kind": kind})
    yield from _directives(node, key, name)
    for member, noun in (("interfaces", "interface"), ("types", "member")):
        for other in getattr(node, member, None) or ():
            label = Message("schema-part", part=f"{noun} {other.name.value}", owner=name)
            yield Item((name, noun, other.name.value), key, label, _line(other), {})
    for value in getattr(node, "values", None) or ():
        own, title = (name, value.name.value), f"{name}.{value.name.value}"
        yield Item(own, key, Message("schema-value", name=title), _line(value), {})
        yield from _directives(value, own, title)
    for field in getattr(node, "fields", None) or ():
        own, title = (name, field.name.value), f"{name}.{field.name.value}"
        if kind == "input":
            yield from _input(field, key, "schema-input-field", title)
        else:
            label = Message("schema-field", name=title)
            yield Item(own, key, label, _line(field), {"output": _type_text(field.type)})
            yield from _directives(field, own, title)
            yield from _arguments(field, own, title)


def _arguments(owner: Any, parent: Key, title: str) -> Iterator[Item]:
    for node in owner.arguments or ():
        yield from _input(node, parent, "schema-argument", f"{title}({node.name.value}:)")


def _input(node: Any, parent: Key, noun: str, title: str) -> Iterator[Item]:
    key, text = (*parent, node.name.value), _type_text(node.type)
    default = _value(node.default_value) if node.default_value else None
    required = Message("schema-required") if text.endswith("!") and default is None else None
    traits = {"input": text, "default": default}
    yield Item(key, parent, Message(noun, name=title), _line(node), traits, required)
    yield from _directives(node, key, title)


def _directives(node: Any, parent: Key, title: Argument) -> Iterator[Item]:
    """A custom directive may do anything, so one that comes, goes or changes is a stop."""
    uses: dict[str, list[Any]] = {}
    for directive in node.directives or ():
        uses.setdefault(directive.name.value, []).append(directive)
    for name, nodes in uses.items():
        if name not in _HARMLESS_DIRECTIVES:
            traits = {"arguments": [_pairs(use.arguments) for use in nodes]}
            # An extension may repeat a directive that the definition has.
            key = (*parent, f"@{name}", *([str(traits)] if node.kind.endswith("extension") else []))
            label = Message("schema-directive", name=name, owner=title)
            yield Item(key, parent, label, _line(nodes[0]), traits, Message("schema-unknown-added"))


def _type_text(node: Any) -> str:
    """As `print_ast` gives it, but several times as fast."""
    if isinstance(node, ast.NamedTypeNode):
        return node.name.value
    return f"[{_type_text(node.type)}]" if isinstance(node, ast.ListTypeNode) else f"{_type_text(node.type)}!"


def _pairs(nodes: Any) -> list[tuple[str, str]]:
    return sorted((node.name.value, _value(node.value)) for node in nodes or ())


def _value(node: Any) -> str:
    if isinstance(node, ast.ObjectValueNode):
        return "{" + ",".join(f"{name}:{value}" for name, value in _pairs(node.fields)) + "}"
    if isinstance(node, ast.ListValueNode):
        return f"[{','.join(map(_value, node.values or ()))}]"
    return repr(node.value) if isinstance(node, ast.StringValueNode) else print_ast(node)


def link(schemas: list[Schema]) -> list[Schema]:
    """A name means the same in every file, so there is nothing to resolve."""
    return schemas


def differences(old: Item, new: Item) -> Iterator[Message]:
    was, now = old.traits, new.traits
    if was.keys() != now.keys():
        yield Message("schema-replaces", item=old.label)
    elif "output" in was:
        if not _is_as_strict(now["output"], was["output"]):
            yield changes("type", was["output"], now["output"])
    elif "input" in was:
        if not _is_as_strict(was["input"], now["input"]):
            yield changes("type", was["input"], now["input"])
        if was["default"] is not None and was["default"] != now["default"]:
            yield Message("schema-loses-default" if now["default"] is None else "schema-changes-default")
    elif "uses" in was:
        if lost := was["uses"] - now["uses"]:
            yield Message("schema-loses", what=tuple(sorted(lost)))
    elif "arguments" in was:
        yield Message("schema-unknown-arguments")
    else:
        yield from changed_traits(old, new)


def _is_as_strict(strict: str, loose: str) -> bool:
    """Whether `strict` is `loose` with, at most, more `!`."""
    if strict.replace("!", "") != loose.replace("!", ""):
        return False
    levels = zip(strict.split("]"), loose.split("]"), strict=True)
    return all(a.endswith("!") or not b.endswith("!") for a, b in levels)
