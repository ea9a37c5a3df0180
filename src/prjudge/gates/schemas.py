"""Changes to GraphQL and Protocol Buffers schemas that break clients."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from importlib import import_module

from prjudge.change import Change, ChangedFile, Side
from prjudge.policy import Policy
from prjudge.syntax.pieces import Pieces
from prjudge.syntax.schema import Edit, Schema, SchemaError, breaks
from prjudge.verdict import Message, Reason

# By the name of the module in syntax/ that reads them. Their parsers are slow to load.
_FORMATS = {"graphql": (".graphql", ".graphqls", ".gql", ".gqls"), "protobuf": (".proto",)}
_MAX_REASONS_PER_FILE = 20


def schema_breaks(change: Change, policy: Policy) -> list[Reason]:
    reasons = []
    for name, extensions in _FORMATS.items():
        if files := [f for f in change.files if any(path.lower().endswith(extensions) for path in f.paths)]:
            reasons += _breaks(files, name)
    return reasons


def _breaks(files: list[ChangedFile], name: str) -> list[Reason]:
    module = import_module(f"prjudge.syntax.{name}")
    read = partial(module.read, pieces=Pieces(module.parse_piece, module.MAX_CHARACTERS))
    unreadable, sides = [], []
    for file in files:
        try:
            sides.append([_read(read, file, side, _FORMATS[name]) for side in (file.old, file.new)])
        except SchemaError as error:
            unreadable.append(Reason("schema-unreadable", file.path, error.problem, error.line))
    # What seems to be gone from one file may have moved into the one that we could not read.
    if unreadable:
        return unreadable
    old, new = (module.link(list(side)) for side in zip(*sides, strict=True))
    edits = list(map(Edit, (file.path for file in files), old, new))
    rule, reasons, counts = f"{name}-break", [], Counter[str]()
    for path, line, item, how in dict.fromkeys(breaks(edits, module.differences)):
        counts[path] += 1
        if counts[path] <= _MAX_REASONS_PER_FILE:
            reasons.append(Reason(rule, path, Message("schema-break", item=item, how=how), line))
    for path, count in counts.items():
        if count > _MAX_REASONS_PER_FILE:
            reasons.append(Reason(rule, path, Message("schema-more", count=count - _MAX_REASONS_PER_FILE)))
    return reasons


def _read(
    read: Callable[..., Schema], file: ChangedFile, side: Side | None, extensions: tuple[str, ...]
) -> Schema:
    if not side or not side.path.lower().endswith(extensions):
        return {}
    try:
        if side.text is None:
            raise SchemaError(Message("schema-not-text"))
        return read(file.path, side.text.removeprefix("\ufeff").replace("\r\n", "\n"))
    except SchemaError as error:
        problem = Message("schema-new" if side is file.new else "schema-old", why=error.problem)
        raise SchemaError(problem, error.line) from error
