"""Untrusted text stays text: in a terminal, a CI log, a comment or a spreadsheet."""

import json
import re
from collections.abc import Iterator

from prjudge.credentials import mask

# Controls, lone surrogates, line separators, and marks that reorder or hide text. Joiners are spelling.
_UNSEEN = (
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f"
    "\ud800-\udfff\ufeff\U000e0000-\U000e007f]"
)
# What a forge would turn into a mention, a link, an emoji or a formula even after backslashes are read.
_LIVE_WORD = r"[@$`]|[#!]\d|://|\bwww\.|\bGH-\d|\b[0-9a-f]{7,64}\b|:[\w+-]+:|\b(?:mailto|xmpp):"
CODE_BLOCK = r"(?ms)(?<!`)```[\w+#.-]*[ \t]*\r?\n(.*?)\n[ \t]*```[ \t]*\r?$"


def block(text: str) -> str:
    """Several lines for a terminal or a CI log."""
    text = mask(text).replace("\r\n", "\n")
    if not (text.isascii() and text.replace("\n", "").isprintable()):
        text = re.sub(_UNSEEN, lambda found: ascii(found[0])[1:-1], text)
    # The Actions runner obeys a line that starts with "::", or that holds "##[" anywhere.
    text = text.replace("##[", "##\\[")
    return re.sub(r"(?m)^([^\S\n]*)::", r"\1\\::", text) if "::" in text else text


def line(text: str) -> str:
    """One line for a terminal or a CI log."""
    return block(text).replace("\n", "\\n").replace("\t", " ")


def code(text: str, in_table: bool = False) -> str:
    """A Markdown code span, where forges link and mention nothing."""
    text = line(text).replace("<!--", "<!\\--")
    if in_table:
        # A backslash before the bar would undo the bar's own.
        text = text.replace("\\|", "\\ |").replace("|", "\\|")
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " if len(fence) > 1 or not text else ""
    return f"{fence}{pad}{text}{pad}{fence}"


def prose(text: str, in_table: bool = False) -> str:
    """One line of Markdown that reads as the text does. Quoted code stays code."""
    pieces = re.split(r"(?<!`)`([^`]+)`(?!`)", " ".join(mask(text).split()))
    spans: list[tuple[bool, str]] = []
    for index, piece in enumerate(pieces):
        for word in [piece] if index % 2 else _words(piece):
            is_code = bool(index % 2 or re.search(_LIVE_WORD, word, re.IGNORECASE | re.ASCII))
            # Two code spans side by side would read as one longer fence.
            if spans and is_code and spans[-1][0]:
                word = spans.pop()[1] + word  # noqa: PLW2901
            spans.append((is_code, word))
    result = "".join(code(word, in_table) if is_code else _literal(word) for is_code, word in spans)
    return re.sub(r"^(\d*)([-+=.)])(?=[-+= ]|$)", r"\1\\\2", result)


def _words(text: str) -> Iterator[str]:
    """A sentence's brackets and stops are apart from the word, so that they stay out of its code span."""
    for run in re.split(r"([!-~]+)", text):
        word = run.lstrip("(")
        start = run.removesuffix(word) if word else run
        word = word.rstrip(",;." if "(" in word else ",;.)")
        yield from filter(None, (start, word, run[len(start) + len(word) :]))


def paragraphs(text: str) -> str:
    """As `prose`, but a fenced block of code stays one. The first line is always prose."""
    first, *rest = re.split(CODE_BLOCK, mask(text))
    blocks = [prose(first)]
    for listing, after in zip(rest[::2], rest[1::2], strict=True):
        body = block(listing).replace("<!--", "<!\\--")
        fence = "`" * (max(map(len, re.findall("`+", body)), default=0) + 3)
        blocks += [f"{fence}\n{body}\n{fence}", prose(after)]
    return "\n\n".join(blocks).rstrip()


def _literal(word: str) -> str:
    escaped = re.sub(r"([\\*_\[\]#|~])", r"\\\1", line(word))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def cell(text: str) -> str:
    """A CSV cell that a spreadsheet does not run as a formula."""
    text = line(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@", "＝", "＋", "－", "＠")) else text


def json_line(value: object) -> str:
    """One line of JSON that holds no credential, and that no terminal or CI runner obeys."""
    return json.dumps(masked(value), allow_nan=False).replace("##[", "##\\u005b")


def json_text(value: object) -> str:
    """As `json_line`, but for people too: indented, and with Japanese left readable."""
    text = json.dumps(masked(value), ensure_ascii=False, indent=2).replace("##[", "##\\u005b")
    unseen = {character for character in set(text) if not character.isprintable() and character != "\n"}
    return text.translate({ord(character): json.dumps(character)[1:-1] for character in unseen})


def masked(value: object) -> object:
    """JSON data with the credentials in its strings masked."""
    if isinstance(value, dict):
        return {key: masked(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [masked(item) for item in value]
    return mask(value) if isinstance(value, str) else value


def sarif(text: str) -> str:
    """A SARIF message, where brackets would make a link."""
    return re.sub(r"([\\\[\]])", r"\\\1", line(text))


def shorten(text: str, characters: int) -> str:
    """Masked first, since half a credential would no longer be recognised."""
    text = mask(text)
    return text if len(text) <= characters else f"{text[:characters]}…"
