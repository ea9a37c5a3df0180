"""Whether the blanks between equal tokens changed in a way that a compiler would notice."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from prjudge.syntax.comments import Span, compiled
from prjudge.syntax.dialects import Dialect
from prjudge.syntax.tokens import Token

_EDGE = Token((), b"", "", frozenset())
_PUNCTUATION = b"()[]{},;"
_OPERATOR_CHARACTERS = b"+-*/%=<>!&|^~?:."
# Where spaces count, these mean the same with a space on both sides as with none.
_INFIX = {b"=", b"+", b"-", b"*", b"/", b"==", b"!=", b"<=", b">=", b"+=", b"-=", b"&&", b"||", b"=>"}
_DOTS = {b".", b"?.", b"&."}
_SPACE_IS_FREE_AFTER = {b"(", b"[", b"{", b",", b";", b"if", b"for", b"while", b"when", b"switch", b"catch"}
_SPACE_IS_FREE_BEFORE = {b")", b"]", b"}", b"{", b",", b";"}


class Reading(NamedTuple):
    """Where one version has its tokens and comments."""

    source: bytes
    starts: list[int]
    ends: list[int]
    comments: list[Span]

    def gaps(self) -> list[bytes]:
        """What stands before each token, and after the last."""
        around = zip([0, *self.ends], [*self.starts, len(self.source)], strict=True)
        return [self.source[end:start] for end, start in around]


def same_layout(dialect: Dialect, tokens: Sequence[Token], old: Reading, new: Reading) -> bool:
    before, after = old.gaps(), new.gaps()
    row = [_EDGE, *tokens, _EDGE]
    counts_lines = bool(dialect.reads_lines and compiled(dialect.reads_lines).search(old.source))
    quotes_code = bool(dialect.quotes_code and compiled(dialect.quotes_code).search(old.source))
    in_directive = list(_directive_gaps(tokens, before)) if dialect.directives else None

    def is_infix(index: int) -> bool:
        return row[index].text in _INFIX and all(
            bool(g[index - 1]) == bool(g[index]) for g in (before, after)
        )

    for index, (was, now) in enumerate(zip(before, after, strict=True)):
        if was == now:
            continue
        left, right = row[index], row[index + 1]
        if "exact after" in left.treatments or "exact before" in right.treatments:
            return False
        if counts_lines and right is not _EDGE and was.count(b"\n") != now.count(b"\n"):
            return False
        if left is _EDGE or right is _EDGE:
            continue
        # A comment that touches an operator may join it, or make it a sign.
        touches = [gap.startswith((b"/", b"#")) for gap in (was, now)]
        if left.text[-1:] in _OPERATOR_CHARACTERS and touches[0] != touches[1]:
            return False
        rigid = "rigid" in left.treatments & right.treatments or (in_directive and in_directive[index])
        rigid = rigid or quotes_code
        if _line_break(was) != _line_break(now) and (rigid or not _may_break(dialect, left, right)):
            return False
        if bool(was) != bool(now):
            if rigid or not _may_touch(left.text, right.text, dialect.tight):
                return False
            free = left.text in _SPACE_IS_FREE_AFTER or right.text in _SPACE_IS_FREE_BEFORE
            free = free or _is_among(left, dialect.spaces.after) or _is_among(right, dialect.spaces.before)
            # A chain of calls may wrap where it may not have a space.
            free = free or (right.text in _DOTS and _line_break(was) != _line_break(now))
            if dialect.tight and not (free or is_infix(index) or is_infix(index + 1)):
                return False
    return True


def _directive_gaps(tokens: Sequence[Token], gaps: Sequence[bytes]) -> Iterator[bool]:
    """For each gap, whether it opens, lies in or ends a line that starts with `#`."""
    inside, previous = False, b""
    for token, gap in zip([*tokens, _EDGE], gaps, strict=True):
        opens = token.text.startswith(b"#")
        yield inside or opens
        inside = opens or (inside and (previous.endswith(b"\\") or _line_break(gap) != "yes"))
        previous = token.text


def _line_break(gap: bytes) -> str:
    """Languages disagree on whether a line break inside a block comment ends a statement."""
    if b"\n" not in gap:
        return "no"
    bare = compiled(r"//.*|/\*(?s:.*?)\*/").sub(b"", gap) if b"/*" in gap else gap
    return "yes" if b"\n" in bare else "in a comment"


def _may_break(dialect: Dialect, left: Token, right: Token) -> bool:
    if dialect.breaks is None:
        return True
    if left.text in (b"return", b"yield", b"throw", b"break", b"continue") and right.text != b"}":
        return False
    # TypeScript wants these on the line of their operand.
    is_word = right.text[:1].isalpha() and right.text not in (b"as", b"satisfies", b"extends")
    if is_word and _is_among(left, dialect.breaks.before_word):
        return True
    return _is_among(left, dialect.breaks.after) or _is_among(right, dialect.breaks.before)


def _is_among(token: Token, entries: str) -> bool:
    text = token.text.decode()
    return not {text, f"{token.parent}>{text}", f"{token.parent}>"}.isdisjoint(entries.split())


def _may_touch(left: bytes, right: bytes, tight: bool) -> bool:
    """Whether they are still two tokens with nothing between them, to a lexer that takes all it can."""
    last, first = left[-1:], right[:1]
    if last in _PUNCTUATION or first in _PUNCTUATION:
        return True
    if last in _OPERATOR_CHARACTERS and first in _OPERATOR_CHARACTERS:
        return not tight and (last == b"=" or left == b":") and first in b"+-!*&~"
    if left[:1].isdigit() and (first == b"." or (last in b"eEpP" and first in b"+-")):
        return False
    if last == b"." and first.isdigit():
        return False
    return last in _OPERATOR_CHARACTERS or first in _OPERATOR_CHARACTERS
