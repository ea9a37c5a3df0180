"""Files of one JSON object a line, and files that are replaced whole or not at all."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar, cast

from prjudge.errors import PrjudgeError

T = TypeVar("T")
Json = dict[str, Any]
_WORDS = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}


def _object(pairs: list[tuple[str, Any]]) -> Json:
    """Keys are read in any letter case and with any padding, since an unknown key is ignored."""
    found = dict(pairs)
    keys = "".join(found)
    if len(found) == len(pairs) and keys.islower() and keys.isidentifier():
        return found
    found = {}
    for key, value in pairs:
        if found.setdefault(key.strip().lower(), value) != value:
            raise ValueError(f"{key[:60]!r} is given twice, with different values: keep one")
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_object)


def read(path: str, convert: Callable[[Json], T]) -> Iterator[T]:
    """Each line, converted. `convert` raises ValueError with what is wrong, and this adds where."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            yield from parse(file, path, convert)
    except OSError as error:
        raise PrjudgeError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise PrjudgeError(f"{path} is not UTF-8 text: save it as UTF-8") from None


def parse(lines: Iterable[str], path: str, convert: Callable[[Json], T]) -> Iterator[T]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            value = _DECODER.decode(line)
            if not isinstance(value, dict):
                raise ValueError("write one JSON object a line")
            yield convert(value)
        except json.JSONDecodeError as error:
            problem = f"{error.msg.lower()} at column {error.pos + 1}"
            raise PrjudgeError(f"{path}:{number}: not JSON ({problem}): write one object a line") from None
        except (ValueError, RecursionError) as error:
            raise PrjudgeError(f"{path}:{number}: {error}") from None


def field(record: Mapping[str, Any], name: str, kind: type[T]) -> T | None:
    """None if it is absent or null."""
    value: Any = record.get(name)
    if value is None or type(value) is kind:
        return value
    # A table library writes 3 as 3.0 once its column has a gap, and a record not yet written has tuples.
    if kind is int and type(value) is float and value.is_integer():
        return cast("T", int(value))
    if (kind, type(value)) in ((float, int), (list, tuple)):
        return cast("T", value)
    raise ValueError(f"{name} must be {_WORDS[kind]}, not {json.dumps(value)[:60]}")


def items(record: Mapping[str, Any], name: str, kind: type[T]) -> list[T]:
    values = field(record, name, list) or []
    for value in values:
        if type(value) is not kind:
            raise ValueError(f"each of {name} must be {_WORDS[kind]}")
    return values


def is_plain_file(path: str) -> bool:
    """It need not exist yet. A pipe, a device or one of our own streams must never be replaced."""
    return not path.startswith(("/dev/std", "/dev/fd/")) and (
        os.path.isfile(path) or not os.path.exists(path)
    )


def replace(path: str, pieces: Iterable[str]) -> None:
    """A kill or a full disk leaves the old file as it was."""
    try:
        direct = not is_plain_file(path)
        target = path if direct else os.path.realpath(path)
        draft = target if direct else f"{target}.{os.getpid()}.tmp"
        try:
            with open(draft, "w", encoding="utf-8", newline="") as file:
                file.writelines(pieces)
            if not direct:
                os.replace(draft, target)
        finally:
            if not direct and os.path.exists(draft):
                os.remove(draft)
    except OSError as error:
        raise PrjudgeError(f"cannot write {path}: {error.strerror}") from None
