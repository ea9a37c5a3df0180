"""A file of records, which grows as they are made and is never mixed with another run's."""

import os
from collections.abc import Callable, Iterable
from operator import itemgetter
from typing import Self

from prjudge import jsonl
from prjudge.backtest.journal import Journal
from prjudge.errors import PrjudgeError
from prjudge.jsonl import Json
from prjudge.render.escape import json_line
from prjudge.report.entries import Key, to_entry

_CHANGE = itemgetter("base", "head")
_OTHERWISE = "choose another --out, or delete that file to start again"
# A new release alters these by itself.
_OF_A_RELEASE = ("version", "policy", "depth", "prompt_hash", "findings")
_SETUP_WORDS = {
    "prompt_hash": "prompt or provider",
    "findings": "--findings",
    "collected": "command",
}


class Store:
    """`setup` is all that must stay the same for two records to belong in one file."""

    def __init__(self, path: str, setup: Json, key: Callable[[Json], Key] = _CHANGE):
        if not path or not jsonl.is_plain_file(path):
            raise PrjudgeError(f"--out must be a file that can be read back, and {path!r} is not")
        self.path, self.setup, self._key = path, setup, key
        self.records: dict[Key, Json] = {}
        self.finished = False
        try:
            self.journal = Journal(path)
        except OSError as error:
            raise PrjudgeError(f"cannot write {path}: {error.strerror}") from None
        self.journal.claim()

    def __enter__(self) -> Self:
        try:
            self._load()
        except BaseException:
            self.journal.close(finished=False)
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.journal.close(self.finished)

    def _load(self) -> None:
        # A journal without its records is left from a backtest that the user threw away.
        if not os.path.exists(self.path):
            self.journal.clear()
            jsonl.replace(self.path, [])
        try:
            with open(self.path, encoding="utf-8-sig", errors="replace") as file:
                lines = file.readlines()
        except OSError as error:
            raise PrjudgeError(f"cannot read {self.path}: {error.strerror}") from None
        # A kill in the middle of a write leaves part of a line. The journal still has its runs.
        open_ended = bool(lines) and not lines[-1].endswith("\n")
        if open_ended and _is_cut(lines[-1]):
            lines.pop()
        try:
            found = list(jsonl.parse(lines, self.path, _checked))
        except PrjudgeError as error:
            raise PrjudgeError(f"{error}; {_OTHERWISE}") from None
        for setup in (*(record.get("setup") or {} for record in found), *self.journal.setups()):
            self._check(setup)
        self.records = {self._key(record): record for record in found}
        if open_ended:
            self.rewrite(())

    def _check(self, setup: Json) -> None:
        if not setup:
            raise PrjudgeError(f"{self.path} holds records that this command did not write: {_OTHERWISE}")
        # 0.1.0 noted the one repository that it collected from.
        setup = setup | {"collected": bool(setup.get("collected"))}
        others = [name for name in self.setup if setup.get(name) != self.setup[name]]
        # A file of replayed findings must not pass for one whose runs were paid for, nor the other way round.
        if (
            "version" in others
            and "version" in setup
            and bool(setup.get("findings")) == bool(self.setup["findings"])
        ):
            others = [name for name in others if name not in _OF_A_RELEASE]
        if others:
            other = _SETUP_WORDS.get(others[0], others[0])
            raise PrjudgeError(f"{self.path} was made with another {other}: {_OTHERWISE}")

    @property
    def outdated(self) -> bool:
        return any(record["setup"] != self.setup for record in self.records.values())

    def add(self, record: Json) -> None:
        record |= {"setup": self.setup}
        self.records[self._key(record)] = record
        # One that is not judged yet will be replaced, so it reaches the file only by `rewrite`.
        if to_entry(record).stage != "unjudged":
            try:
                with open(self.path, "a", encoding="utf-8") as file:
                    file.write(f"{json_line(record)}\n")
            except OSError as error:
                raise PrjudgeError(f"cannot write {self.path}: {error.strerror}") from None

    def rewrite(self, order: Iterable[Key]) -> None:
        """One record a change: any others first, and then these."""
        for key in order:
            self.records[key] = self.records.pop(key)
        jsonl.replace(self.path, (f"{json_line(record)}\n" for record in self.records.values()))


def _is_cut(line: str) -> bool:
    start = '{"schema": 1, "verdict": '
    try:
        list(jsonl.parse([line], "", dict))
    except PrjudgeError:
        return start.startswith(line[: len(start)])
    return False


def _checked(record: Json) -> Json:
    if not all(to_entry(record).key):
        raise ValueError("this record names no change")
    return record
