"""The model's read-only tools. They reach the head's git objects, and no file system or network."""

import errno
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from jsonschema import Draft202012Validator

from prjudge.context.head import MAX_FILE_BYTES, ContextError, Head, lines_of, shown_text
from prjudge.context.roles import Role, nearest_first, role_of
from prjudge.context.toolbox import Tool
from prjudge.policy.paths import matching_glob
from prjudge.subject import Subject

MAX_CALLS = 20
MAX_TOTAL_BYTES = 120_000
MAX_ANSWER_BYTES = 16_000
MAX_SEARCH_BYTES = 128 * 2**20
MAX_EXPORT_BYTES, MAX_EXPORT_FILES = 64 * 2**20, 20_000
_READ_LINES, _LINE_CHARACTERS = 200, 400
_MATCHES, _MATCHES_IN_A_FILE, _MATCH_CHARACTERS = 50, 8, 200
_INSTRUCTIONS = ("gemini.md", "agents.md", "agent.md", "claude.md", "claude.local.md", "qwen.md")

READ_FILE = Tool(
    "read_file",
    f"Read numbered lines of a text file as it stands after the change, {_READ_LINES} at a time unless you "
    "give `end`. A folder's path lists the folder.",
    {
        "type": "object",
        "properties": {
            "path": {"type": "string", "description": "From the root of the repository."},
            "start": {"type": "integer", "description": "The first line, counted from 1."},
            "end": {"type": "integer", "description": "The last line."},
        },
        "required": ["path"],
        "additionalProperties": False,
    },
)
SEARCH = Tool(
    "search",
    "Find the lines that hold some exact text, in the repository as it stands after the change. It is not a "
    "regular expression. Text with no capital letter matches in any case. Nearby source comes first.",
    {
        "type": "object",
        "properties": {
            "text": {"type": "string", "description": "A name or part of one line."},
            "path": {"type": "string", "description": "Search only this folder or file."},
        },
        "required": ["text"],
        "additionalProperties": False,
    },
)


class _Refusal(Exception):
    """What the model is told about a call that cannot be answered."""


class GitToolbox:
    """One run's tools. If git itself fails they raise ContextError, so that no run goes on half blind."""

    tools: Sequence[Tool] = (READ_FILE, SEARCH)

    def __init__(self, subject: Subject):
        self._subject = subject
        self._calls_left, self._bytes_left = MAX_CALLS, MAX_TOTAL_BYTES
        self._lock = threading.Lock()

    @cached_property
    def _head(self) -> Head:
        return Head(self._subject)

    @cached_property
    def _paths(self) -> list[str]:
        return nearest_first(self._head.files, self._subject.change.paths)

    def call(self, name: str, arguments: Mapping[str, Any]) -> tuple[str, bool]:
        with self._lock:
            if self._calls_left <= 0 or self._bytes_left < 4 * _LINE_CHARACTERS:
                return "The tools are used up. Answer now, and report what you could not check.", True
            self._calls_left -= 1
            try:
                return self._fit(self._answer(name, arguments)), False
            except _Refusal as refusal:
                return str(refusal), True

    def _answer(self, name: str, arguments: Mapping[str, Any]) -> Iterator[str]:
        tool = next((tool for tool in self.tools if tool.name == name), None)
        if tool is None:
            raise _Refusal("There is no such tool. The tools are read_file and search.")
        given = _checked(tool, arguments)
        return self._read_file(**given) if tool is READ_FILE else self._search(**given)

    def _fit(self, lines: Iterator[str]) -> str:
        cut = b"[cut here: ask for less]"
        answer, room = [], min(MAX_ANSWER_BYTES, self._bytes_left) - len(cut)
        for line in lines:
            encoded = line.encode(errors="backslashreplace")
            if (room := room - len(encoded) - 1) < 0:
                answer.append(cut)
                break
            answer.append(encoded)
        whole = b"\n".join(answer)
        self._bytes_left -= len(whole)
        return whole.decode()

    def _under(self, path: str) -> list[str]:
        """Hidden files get the same answer as absent ones."""
        found = [each for each in self._paths if not path or each == path or each.startswith(f"{path}/")]
        if not found:
            raise _Refusal("Nothing that you may read has that path. Give a path from the repository's root.")
        return found

    def _read_file(self, path: str, start: int = 1, end: int | None = None) -> Iterator[str]:
        path = _from_root(path)
        if path not in self._head.files:
            below = (each.removeprefix(path).lstrip("/").partition("/") for each in self._under(path))
            yield from sorted({name + slash for name, slash, _ in below})
            return
        text = self._head.text(path)
        if text is None:
            raise _Refusal(f"That file is not text, or is over {MAX_FILE_BYTES:,} bytes.")
        lines, start = lines_of(text), max(start, 1)
        end = min(len(lines), start + _READ_LINES - 1 if end is None else end)
        if start > end:
            raise _Refusal(f"No line is in that range. The file has {len(lines)} lines.")
        yield f"lines {start} to {end} of {len(lines)}"
        yield from (f"{n}: {_excerpt(lines[n - 1], 0, _LINE_CHARACTERS)}" for n in range(start, end + 1))

    def _search(self, text: str, path: str = "") -> Iterator[str]:
        if not text.strip() or "\n" in text:
            raise _Refusal("`text` must be part of one line.")
        paths = self._under(path := _from_root(path))
        paths = [each for each in paths if path or role_of(each) is not Role.BULK]
        readable = self._head.within(paths, MAX_SEARCH_BYTES)
        wanted = text.encode(errors="replace")
        fold = bytes.lower if wanted == wanted.lower() else bytes
        shown = 0
        for each, content in self._head.unmasked(readable):
            if wanted not in fold(content):
                continue
            # Only what is still there after masking may count as a match.
            lines = lines_of(shown_text(content.decode(errors="replace")))
            matches = [(n, line) for n, line in enumerate(lines, 1) if wanted in fold(line.encode())]
            if matches and shown >= _MATCHES:
                yield "[more files match: give a longer text, or a path]"
                return
            most = _MATCHES if each == path else _MATCHES_IN_A_FILE
            for number, line in matches[:most]:
                at = line.strip().lower().find(text.strip().lower())
                yield f"{each}:{number}: {_excerpt(line.strip(), at, _MATCH_CHARACTERS)}"
                shown += 1
            if len(matches) > most:
                yield f"[{len(matches) - most} more in {each}]"
        if not shown:
            yield "No line matches."
        if len(readable) < len(paths):
            yield f"[{len(paths) - len(readable)} files were not searched, for their size]"
        if not shown and not path:
            yield "[vendored, generated, lock and translation files are searched only if you give a path]"

    def export(self, folder: str) -> None:
        wanted = [path for path in self._paths if self._is_harmless(path)][:MAX_EXPORT_FILES]
        for path, text in self._head.texts(self._head.within(wanted, MAX_EXPORT_BYTES)):
            target = os.path.join(folder, path)
            try:
                os.makedirs(os.path.dirname(target), exist_ok=True)
                with open(target, "x", encoding="utf-8", newline="") as file:
                    file.write(text)
            except OSError as error:
                # Git allows names that a file system does not: too long, or equal but for their case.
                if error.errno not in (errno.EEXIST, errno.ENOTDIR, errno.ENAMETOOLONG):
                    raise ContextError(f"the head cannot be copied to {folder}: {error.strerror}") from None

    def _is_harmless(self, path: str) -> bool:
        """Agents keep their settings under names that start with a dot, as do `..` and `.git`."""
        names = [name.casefold().rstrip(". ") for name in path.split("/")]
        return (
            path.isprintable()
            and "\\" not in path
            and all(name and not name.startswith(".") and name not in _INSTRUCTIONS for name in names)
            and not matching_glob(self._subject.policy.steering, path)
        )


def _checked(tool: Tool, arguments: object) -> dict[str, Any]:
    if isinstance(arguments, Mapping):
        given = {name: value for name, value in arguments.items() if value is not None}
        if Draft202012Validator(tool.input_schema).is_valid(given):
            # JSON Schema counts 3.0 as an integer.
            return {name: int(value) if isinstance(value, float) else value for name, value in given.items()}
    takes = ", ".join(f"{name} ({each['type']})" for name, each in tool.input_schema["properties"].items())
    raise _Refusal(f"{tool.name} takes {takes}, and needs the first.")


def _from_root(path: str) -> str:
    """A path is only ever a key among the head's files, so `..` names nothing."""
    return "/".join(name for name in path.split("/") if name not in ("", "."))


def _excerpt(line: str, at: int, most: int) -> str:
    start = max(0, at - most // 2) if len(line) > most else 0
    before, after = "…" if start else "", "…" if len(line) > start + most else ""
    return before + line[start : start + most] + after
