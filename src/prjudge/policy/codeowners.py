"""A CODEOWNERS file, as GitHub reads it.

The library matches patterns. It does not read the lines, because it takes a mention in a comment for an
owner, honours [ ], and keeps lines that GitHub skips.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from codeowners import path_to_regex

_OWNER = r"@[\w.-]+(?:/[\w.-]+)?|[\w.%+'-]+@[\w-]+(?:\.[\w-]+)+"


class Rule(NamedTuple):
    line: int
    pattern: str
    owners: tuple[str, ...]


class CodeOwners:
    def __init__(self, content: bytes):
        # The number of each line that GitHub skips, and why.
        self.skipped: list[tuple[int, str]] = []
        # Rules by a name that every path under them has, so that a long file costs little for each path.
        self._by_name: dict[str, list[Rule]] = {}
        for number, line in enumerate(
            re.split(r"\r\n?|\n", content.decode("utf-8-sig", errors="replace")), 1
        ):
            words = re.findall(r"(?:\\.|[^ \t\r\\])+|\\", re.sub(r"(?:^|(?<=[ \t]))(?<!\\ )#.*", "", line))
            if words and (fault := _fault(words[0], words[1:])):
                self.skipped.append((number, fault))
            elif words:
                names = [name for name in words[0].split("/") if not set("*?\\").intersection(name)]
                name = next(filter(None, reversed(names)), "")
                self._by_name.setdefault(name, []).append(Rule(number, words[0], tuple(words[1:])))

    def rule_for(self, path: str) -> Rule | None:
        """The last line that matches."""
        rules = [rule for name in {"", *path.split("/")} for rule in self._by_name.get(name, ())]
        return next((rule for rule in sorted(rules, reverse=True) if _matches(rule.pattern, path)), None)

    def of(self, path: str) -> tuple[str, ...]:
        rule = self.rule_for(path)
        return rule.owners if rule else ()

    def teams(self) -> list[str]:
        owners = {owner for rules in self._by_name.values() for rule in rules for owner in rule.owners}
        return sorted(owner for owner in owners if "/" in owner)


def _fault(pattern: str, owners: list[str]) -> str | None:
    if pattern.startswith(("!", "\\#")):
        return f"a pattern cannot start with {pattern[: 1 + (pattern[0] != '!')]}"
    if re.search(r"[][]", re.sub(r"\\.", "", pattern)):
        return "a pattern cannot have [ or ]"
    if "***" in pattern:
        return "a pattern cannot have ***"
    stranger = next((owner for owner in owners if not re.fullmatch(_OWNER, owner, re.ASCII)), None)
    return stranger and f"{stranger} is not @login, @org/team or an e-mail address"


def _matches(pattern: str, path: str) -> bool:
    literal = max(re.split(r"[*?/]|\\.", pattern), key=len)
    return literal in path and bool(_compiled(pattern).search(path))


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> re.Pattern[str]:
    # The library's "." would stop at a line break in a name.
    return re.compile(path_to_regex(pattern).pattern, re.DOTALL)
