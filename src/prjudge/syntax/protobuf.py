"""Read Protocol Buffers files, without their imports.

This walks proto-schema-parser's parse tree, since its own syntax tree has no lines and drops some options.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from antlr4 import CommonTokenStream, InputStream, PredictionMode  # type: ignore[import-untyped]
from antlr4.error.ErrorListener import ErrorListener  # type: ignore[import-untyped]
from proto_schema_parser.antlr.ProtobufLexer import ProtobufLexer
from proto_schema_parser.antlr.ProtobufParser import ProtobufParser

from prjudge.syntax.pieces import Pieces
from prjudge.syntax.schema import Item, Key, Schema, SchemaError, changed_traits, schema_of
from prjudge.verdict import Argument, Message

MAX_CHARACTERS = 512 * 1024
_STRINGS = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
_COMMENTS = r"//.*|/\*(?s:.*?)(?:\*/|\Z)"
_RESERVED_NAMES = r"(?<![\w.])reserved(\s++[A-Za-z_]\w*+\s*+(?:,\s*+\w++\s*+)*+);"
_SCALARS = {"double", "float", "bool", "string", "bytes"} | {
    f"{kind}{bits}" for kind in ("int", "uint", "sint", "fixed", "sfixed") for bits in (32, 64)
}
_FIELDS = ("FieldDecl", "groupDecl", "GroupDecl")
_INVALID = Message("schema-not-protobuf")
_MAX_NUMBER = 2**31 - 1
Ranges = list[tuple[int, int]]


class _Node(NamedTuple):
    """A rule of the grammar, or a token, which has no rule."""

    rule: str
    line: int
    token: str
    children: tuple["_Node", ...]

    @property
    def text(self) -> str:
        return self.token or "".join(child.text for child in self.children)

    def all(self, *endings: str) -> list["_Node"]:
        return [child for child in self.children if child.rule.endswith(endings)]

    def get(self, *endings: str) -> str:
        return "".join(child.text for child in self.all(*endings))

    def members(self) -> list["_Node"]:
        return [element.children[0] for element in self.all("Element")]


class _Type(NamedTuple):
    """A type's name as written, until `link` resolves it."""

    name: str
    scope: str
    imports: frozenset[str]


class _Refuse(ErrorListener):  # type: ignore[misc]
    def syntaxError(self, recognizer: object, symbol: object, line: int, *_: object) -> None:
        raise SchemaError(_INVALID, line)


def parse_piece(piece: str) -> _Node:
    lexer = ProtobufLexer(InputStream(piece))
    parser = ProtobufParser(CommonTokenStream(lexer))
    for recognizer in (lexer, parser):
        recognizer.removeErrorListeners()
        recognizer.addErrorListener(_Refuse())
    parser._interp.predictionMode = PredictionMode.SLL
    return _node(parser.file_())  # type: ignore[no-untyped-call]


def _node(context: Any) -> _Node:
    if symbol := getattr(context, "symbol", None):
        return _Node("", symbol.line, symbol.text, ())
    rule = ProtobufParser.ruleNames[context.getRuleIndex()]
    return _Node(rule, context.start.line, "", tuple(map(_node, context.children or ())))


def _without_comment(found: re.Match[str]) -> str:
    """The grammar takes comments only between declarations. One that is never closed stays, to be refused."""
    text = found[0]
    if text.startswith("/*") and (len(text) < 4 or not text.endswith("*/")):
        return "/*"
    return " " + "\n" * text.count("\n") if text[0] == "/" else text


def _with_quotes(found: re.Match[str]) -> str:
    """Editions write reserved names bare, and the grammar knows them only as strings."""
    return "reserved" + re.sub(r"\w+", r'"\g<0>"', found[1]) + ";" if found[1] else found[0]


def read(path: str, text: str, pieces: Pieces[_Node]) -> Schema:
    text = re.sub(f"{_STRINGS}|{_COMMENTS}", _without_comment, text)
    if re.match(r"\s*edition\b", text):
        text = re.sub(f"{_STRINGS}|{_RESERVED_NAMES}", _with_quotes, text)
    parsed = list(pieces.read(text, _STRINGS))
    for above, piece in parsed[1:]:
        if piece.all("syntaxDecl", "editionDecl"):
            raise SchemaError(_INVALID, above + 1)
    return schema_of(_File(path, parsed).items())


class _File:
    def __init__(self, path: str, pieces: list[tuple[int, _Node]]) -> None:
        self.key = ("file", path)
        self.members = [(above, member) for above, piece in pieces for member in piece.members()]
        top = [member for _, member in self.members]
        self.package = "".join(member.get("packageName") for member in top)
        self.imports = frozenset(member.get("importedFileName")[1:-1] for member in top) - {""}
        declared = [node for _, piece in pieces[:1] for node in piece.all("syntaxDecl", "editionDecl")]
        self.syntax = declared[0].get("Level")[1:-1] if declared else "proto2"
        # These reach every definition in the file, and do not follow one that moves out.
        options = _options(top).items()
        self.features = sorted(
            f"{name}={value}" for name, (_, value) in options if name.startswith("features")
        )

    def items(self) -> Iterator[Item]:
        yield Item(self.key, None, Message("schema-file"), 1, {"package": self.package}, may_vanish=True)
        for above, member in self.members:
            for item in self._declaration(member, self.package, None):
                yield item._replace(line=item.line + above)
        options = (member._replace(line=member.line + above) for above, member in self.members)
        for item in _option_items(options, self.key, Message("schema-file")):
            # A first `go_package` or the like is how a file gains a language.
            yield item if "(" in item.key[-1] else item._replace(if_added=None)

    def _declaration(self, node: _Node, scope: str, parent: Key | None) -> Iterator[Item]:
        name = _within(scope, node.get("Name"))
        if node.rule == "messageDecl":
            yield from self._message(node, name, parent)
        elif node.rule == "enumDecl":
            yield from self._enum(node, name, parent)
        elif node.rule == "serviceDecl":
            yield from self._service(node, name)
        elif node.rule == "extensionDecl":
            extended = self._type(node.get("extendedMessage"), scope)
            for field in node.members():
                yield from self._field(field, scope, parent, {"extended message": extended})

    def _definition(
        self, node: _Node, name: str, parent: Key | None, kind: str, **more: Any
    ) -> Iterator[Item]:
        members = node.members()
        reserved = [member for member in members if member.rule.endswith("ReservedDecl")]
        traits = {
            "kind": kind,
            "syntax": self.syntax,
            "file-wide features": self.features,
            "reserved numbers": _ranges(reserved),
            "reserved names": {
                n.text[1:-1] for r in reserved for names in r.all("names") for n in names.all("Literal")
            },
            "extension numbers": _ranges(member for member in members if member.rule == "extensionRangeDecl"),
        }
        yield Item((name,), parent, f"{kind} {name}", node.line, traits | more)
        yield from _option_items(members, (name,), name)

    def _message(self, node: _Node, name: str, parent: Key | None) -> Iterator[Item]:
        message, *options = self._definition(node, name, parent, "message")
        items = [message, *options]
        for member in node.members():
            if member.rule.endswith(_FIELDS):
                items += self._field(member, name, (name,), {})
            elif member.rule == "oneofDecl":
                oneof = member.get("oneofName")
                key, title = (name, "oneof", oneof), f"{name}.{oneof}"
                items.append(Item(key, (name,), f"oneof {title}", member.line, {}))
                items += _option_items(member.members(), key, title)
                for field in member.members():
                    if field.rule.endswith(_FIELDS):
                        items += self._field(field, name, (name,), {"oneof": oneof})
            else:
                items += self._declaration(member, name, (name,))
        return _with_clashes(message, items)

    def _field(self, node: _Node, scope: str, parent: Key | None, traits: dict[str, Any]) -> Iterator[Item]:
        node = next(iter(node.all("WithCardinality")), node)
        name, cardinality = node.get("fieldName"), node.get("fieldCardinality")
        label: Argument = cardinality
        key, title = (scope, "field", name), _within(scope, name)
        written = node.get("TypeName")
        if node.rule.lower().endswith("groupdecl"):
            written, label = name, f"{cardinality} group"
            yield from self._message(node, title, parent)
        for mapping in node.all("mapType"):
            written, label = mapping.get("typeName"), Message("schema-map", key=mapping.get("mapKeyType"))
        compact = _compact(node)
        _, json_name = _options(compact).get("json_name", (0, ""))
        traits = traits | {
            "number": _number(node.get("fieldNumber")),
            "type": self._type(written, scope),
            "label": label,
            "JSON name": json_name[1:-1] or re.sub(r"_+(.?)", lambda found: found[1].upper(), name),
        }
        required = cardinality == "required" or "LEGACY_REQUIRED" in node.text
        if_added = Message("schema-required") if required else None
        yield Item(key, parent, Message("schema-field", name=title), node.line, traits, if_added)
        yield from _option_items(compact, key, title)

    def _enum(self, node: _Node, name: str, parent: Key | None) -> Iterator[Item]:
        values = [member for member in node.members() if member.rule == "enumValueDecl"]
        default = values[0].get("enumValueName") if values else ""
        enum, *items = self._definition(node, name, parent, "enum", default=default)
        for value in values:
            own = value.get("enumValueName")
            key, title = (name, "value", own), f"{name}.{own}"
            number = _number(value.get("enumValueNumber"))
            label = Message("schema-value", name=title)
            items.append(Item(key, (name,), label, value.line, {"number": number}))
            items += _option_items(_compact(value), key, title)
        return _with_clashes(enum, [enum, *items])

    def _service(self, node: _Node, name: str) -> Iterator[Item]:
        yield Item((name,), None, f"service {name}", node.line, {"kind": "service"})
        yield from _option_items(node.members(), (name,), name)
        for method in node.members():
            if method.rule == "methodDecl":
                own = method.get("methodName")
                key, title = (name, "rpc", own), f"{name}.{own}"
                traits: dict[str, Any] = {}
                for side, holder in zip(("request", "response"), method.all("Type"), strict=True):
                    message = holder.children[0]
                    traits[f"{side} type"] = self._type(message.get("TypeName"), name)
                    streams = any(child.token == "stream" for child in message.children)
                    traits[side] = Message("schema-stream" if streams else "schema-unary")
                yield Item(key, (name,), f"rpc {title}", method.line, traits)
                yield from _option_items(method.members(), key, title)

    def _type(self, name: str, scope: str) -> _Type | str:
        return name if name in _SCALARS else _Type(name, scope, self.imports)


def _within(scope: str, name: str) -> str:
    return f"{scope}.{name}" if scope else name


def _number(text: str) -> int:
    if text == "max":
        return _MAX_NUMBER
    try:
        return int(text, 8 if re.fullmatch(r"-?0\d+", text) else 0)
    except ValueError as error:
        raise SchemaError(_INVALID) from error


def _ranges(declarations: Iterable[_Node]) -> Ranges:
    """Sorted, with neighbours joined."""
    written = sorted(
        (
            _number(one.get("Start")),
            _number(one.get("End") or ("max" if one.text.endswith("max") else one.text)),
        )
        for declaration in declarations
        for ranges in declaration.all("Ranges")
        for one in ranges.all("Range")
    )
    joined: Ranges = []
    for low, high in written:
        if joined and low <= joined[-1][1] + 1:
            joined[-1] = (joined[-1][0], max(high, joined[-1][1]))
        else:
            joined.append((low, high))
    return joined


def _covers(ranges: Ranges, low: int, high: int) -> bool:
    index = bisect_right(ranges, (low, float("inf")))
    return index > 0 and high <= ranges[index - 1][1]


def _with_clashes(owner: Item, items: list[Item]) -> Iterator[Item]:
    """Mark the members whose number or name is reserved, or is another's too."""

    def is_member(item: Item) -> bool:
        return item.parent == owner.key and "number" in item.traits and "extended message" not in item.traits

    first: dict[int, str] = {}
    uses = Counter(item.traits["number"] for item in items if is_member(item))
    json_names = Counter(item.traits.get("JSON name") for item in items if is_member(item))
    del json_names[None]
    has_aliases = any(item.key == (*owner.key, "option", "allow_alias") for item in items)
    for item in items:
        if not is_member(item):
            # By itself, the option changes neither the wire nor JSON.
            yield item._replace(if_added=None) if item.key[-2:] == ("option", "allow_alias") else item
            continue
        number, name = item.traits["number"], item.key[-1]
        taken = uses[number] > 1 and not has_aliases
        taken = taken or _covers(owner.traits["reserved numbers"], number, number)
        taken = taken or json_names[item.traits.get("JSON name")] > 1
        if_added = (
            Message("schema-clash") if taken or name in owner.traits["reserved names"] else item.if_added
        )
        # JSON writes the first of an enum value's aliases.
        alias = {"name in JSON": first[number]} if first.setdefault(number, name) != name else {}
        yield item._replace(if_added=if_added, traits={**item.traits, **alias})


def _compact(node: _Node) -> list[_Node]:
    return [option for options in node.all("compactOptions") for option in options.all("compactOption")]


def _options(nodes: Iterable[_Node]) -> dict[str, tuple[int, str]]:
    """Each option's line and value. One that is repeated has all its values."""
    found: dict[str, tuple[int, list[str]]] = {}
    for node in nodes:
        if node.rule in ("optionDecl", "compactOption"):
            found.setdefault(node.get("optionName"), (node.line, []))[1].extend(
                _words(node.all("optionValue")[0])
            )
    return {name: (line, " ".join(words)) for name, (line, words) in found.items()}


def _words(node: _Node) -> Iterator[str]:
    """Separators are optional in an option's value."""
    if node.token not in ("", ",", ";"):
        yield node.token
    for child in node.children:
        yield from _words(child)


def _option_items(nodes: Iterable[_Node], parent: Key, title: Argument) -> Iterator[Item]:
    for name, (line, value) in _options(nodes).items():
        if name not in ("deprecated", "json_name"):
            label = Message("schema-part", part=f"option {name}", owner=title)
            key = (*parent, "option", name)
            yield Item(key, parent, label, line, {"value": value}, Message("schema-unknown-added"))


class _Foreign(NamedTuple):
    """A type from a file that did not change. What its name means depends on where it is written."""

    name: str
    imports: frozenset[str]

    def __str__(self) -> str:
        return self.name


def link(schemas: list[Schema]) -> list[Schema]:
    """Give types their full names, so that a new definition that shadows another is seen."""
    defined = {key[0] for schema in schemas for key in schema if len(key) == 1}
    # Imports of these files are accounted for by what they define.
    paths = [key[1] for schema in schemas for key in schema if len(key) == 2 and key[0] == "file"]
    tails = {path.split("/", depth)[-1] for path in paths for depth in range(path.count("/") + 1)}

    def resolved(written: _Type) -> str | _Foreign:
        name, scope = written.name, written.scope
        if name.startswith((".", "google.")):
            return name.removeprefix(".")
        while True:
            if _within(scope, name.partition(".")[0]) in defined or _within(scope, name) in defined:
                return _within(scope, name)
            if not scope:
                return _Foreign(name, written.imports - tails)
            scope = scope.rpartition(".")[0]

    def linked(item: Item) -> Item:
        traits = {name: resolved(t) if isinstance(t, _Type) else t for name, t in item.traits.items()}
        return item._replace(traits=traits)

    return [{key: linked(item) for key, item in schema.items()} for schema in schemas]


def differences(old: Item, new: Item) -> Iterator[Message]:
    was, now = old.traits, new.traits
    if "value" in was:
        yield Message("schema-unknown-value")
        return
    if was.get("kind") != now.get("kind"):
        yield Message("schema-replaces", item=old.label)
        return
    settled = {"reserved numbers", "extension numbers", "reserved names"} & was.keys()
    for name in sorted(settled - {"reserved names"}):
        if lost := [low for low, high in was[name] if not _covers(now[name], low, high)]:
            yield Message(f"schema-frees-{name.split()[0]}", number=lost[0])
    if settled and (names := was["reserved names"] - now["reserved names"]):
        yield Message("schema-frees-name", name=min(names))
    for name, before in was.items():
        after = now.get(name)
        if isinstance(before, _Foreign) and isinstance(after, _Foreign) and before.name == after.name:
            settled.add(name)
            swapped = before.imports - after.imports, after.imports - before.imports
            if all(any(not path.startswith("google/") for path in paths) for paths in swapped):
                yield Message("schema-import", name=before.name)
    yield from changed_traits(old, new, but=settled)
