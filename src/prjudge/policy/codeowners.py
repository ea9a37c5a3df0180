"""A CODEOWNERS file, as GitHub reads it.

A regular expression for each line would take exponential time on `*a*a*a*a*b`, and try every line on every
path. So patterns that begin alike are followed together, through many paths at once.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

# GitHub ignores a file of 3 MB or more.
MAX_CODEOWNERS_BYTES = 3_000_000 - 1
_OWNER = re.compile(r"@[\w.-]+(?:/[\w.-]+)?|[\w.%+'-]+@[\w-]+(?:\.[\w-]+)+", re.ASCII)
_WORD = re.compile(r"(?:\\.|[^ \t\\])+|\\")
_COMMENT = re.compile(r"(?:^|(?<=[ \t]))(?<!\\ )#.*")
_TOKEN = re.compile(r"(?<![^/])(?:\*\*/)+|(?<![^/])\*\*$|\\.|[^\\]")
_PATHS_AT_ONCE = 300
# The last token of every pattern.
_END = ""


class Rule(NamedTuple):
    line: int
    pattern: str
    owners: tuple[str, ...]


class CodeOwners:
    def __init__(self, content: bytes):
        self.rules: list[Rule] = []
        # The number of each line that GitHub skips, and why.
        self.skipped: list[tuple[int, str]] = []
        # False if it is too large, or more than a comment is in another encoding than UTF-8.
        self.readable = len(content) <= MAX_CODEOWNERS_BYTES
        # What a skipped line, or one in Gitea's regular expressions, may have been meant to say.
        self._guesses: list[Rule] = []
        for number, whole in enumerate(re.split(r"\r\n?|\n", content.decode("utf-8-sig", "replace")), 1):
            line = _COMMENT.sub("", whole)
            if "\0" in line or "\ufffd" in line:
                self.readable = False
            if words := _WORD.findall(line):
                self._add(Rule(number, words[0], tuple(words[1:])))

    def _add(self, rule: Rule) -> None:
        fault = _fault(rule)
        if fault:
            self.skipped.append((rule.line, fault))
        else:
            self.rules.append(rule)
        if fault or ".*" in rule.pattern:
            start = re.split(r"[\[(]|\.\*|\*\*\*", rule.pattern.lstrip("!^"))[0]
            pattern = start if start == rule.pattern.lstrip("!^") else start.rstrip("*") + "*"
            self._guesses.append(Rule(rule.line, pattern or "*", tuple(o.strip(",;") for o in rule.owners)))

    def rules_for(self, paths: Iterable[str]) -> dict[str, Rule]:
        """The last line that matches each path, if one does."""
        return _last_matches(self.rules, list(paths))

    def owners_of(self, paths: Iterable[str]) -> dict[str, tuple[str, ...]]:
        """The owners of each path that has any. A line that we cannot read leaves no file without owners."""
        paths = list(paths)
        found = self.rules_for(paths)
        found |= _last_matches(self._guesses, [path for path in paths if path not in found])
        return {path: rule.owners for path, rule in found.items() if rule.owners}

    def teams(self) -> list[str]:
        return sorted({owner for rule in self.rules for owner in rule.owners if "/" in owner})


def _fault(rule: Rule) -> str | None:
    if start := re.match(r"!|\\#", rule.pattern):
        return f"a pattern cannot start with {start[0]}"
    if re.match(r"(?:\\.|[^][\\])*+[][]", rule.pattern):
        return "a pattern cannot have [ or ]"
    if "***" in rule.pattern:
        return "a pattern cannot have ***"
    stranger = next((owner for owner in rule.owners if not _OWNER.fullmatch(owner)), None)
    return stranger and f"{stranger} is not @login, @org/team or an e-mail address"


def _tokens(pattern: str) -> Iterator[tuple[str, ...]]:
    """The pattern as a file's whole path, and as a folder's, one wildcard or character at a time."""
    body = pattern.strip("/") if "/" in pattern[:-1] else "**/" + pattern.strip("/")
    tokens = _TOKEN.findall(body)
    if not pattern.endswith("/"):
        yield (*tokens, _END)
    if not pattern.endswith("/*"):
        yield (*tokens, "/", "**", _END)


def _last_matches(rules: Sequence[Rule], paths: Sequence[str]) -> dict[str, Rule]:
    by_tokens = {tokens: rule for rule in rules for tokens in _tokens(rule.pattern)} if paths else {}
    patterns = sorted(by_tokens)
    found: dict[str, Rule] = {}
    for first in range(0, len(paths), _PATHS_AT_ONCE):
        text = _Text(paths[first : first + _PATHS_AT_ONCE])
        matches = [(by_tokens[tokens], ends) for tokens, ends in _matching(patterns, text)]
        unowned = text.ends
        for rule, ends in sorted(matches, reverse=True):
            found |= dict.fromkeys(text.paths_at(ends & unowned), rule)
            unowned &= ~ends
    return found


def _matching(patterns: Sequence[tuple[str, ...]], text: "_Text") -> Iterator[tuple[tuple[str, ...], int]]:
    """Each of the sorted patterns that matches a path, and where those paths end."""
    # A range of patterns whose first `depth` tokens are the same, and the places that those lead to.
    todo = [(0, len(patterns), 0, text.starts)]
    while todo:
        low, high, depth, places = todo.pop()
        while low < high:
            token = patterns[low][depth]
            same = bisect_right(patterns, token, low, high, key=itemgetter(depth))
            reached = text.after(token, places)
            if reached and token == _END:
                yield patterns[low], reached
            elif reached:
                todo.append((low, same, depth + 1, reached))
            low = same


class _Text:
    """Paths in a row, each closed by a NUL. A set of places in it is a number with a bit for each."""

    def __init__(self, paths: Sequence[str]):
        text = "".join(f"{path}\0" for path in paths)
        bits: dict[str, bytearray] = defaultdict(lambda: bytearray(len(text) // 8 + 1))
        for at, character in enumerate(text):
            bits[character][at // 8] |= 1 << at % 8
        self._places = {character: int.from_bytes(row, "little") for character, row in bits.items()}
        self._paths = {end.start(): path for end, path in zip(re.finditer("\0", text), paths, strict=True)}
        everywhere = (1 << len(text)) - 1
        self.ends = self._places["\0"]
        self.starts = (self.ends << 1 | 1) & everywhere
        self._in_path = everywhere & ~self.ends
        self._in_name = self._in_path & ~self._places.get("/", 0)

    def after(self, token: str, places: int) -> int:
        """Where one can be once the token is read, from any of these places."""
        if token == _END:
            return places & self.ends
        if token == "?":
            return (places & self._in_name) << 1
        if token == "*":
            return _spread(places, self._in_name)
        if token == "**":
            return _spread(places, self._in_path)
        if token.startswith("**/"):
            return places | self.after("/", _spread(places, self._in_path))
        return (places & self._in_path & self._places.get(token[-1], 0)) << 1

    def paths_at(self, ends: int) -> Iterator[str]:
        while ends:
            last = ends.bit_length() - 1
            yield self._paths[last]
            ends ^= 1 << last


def _spread(places: int, passable: int) -> int:
    """These places, and all that lie further on over passable ones: the carry of a sum runs just so far."""
    return places | ((places & passable) + passable) ^ passable
