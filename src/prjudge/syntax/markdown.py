"""Whether two versions of a Markdown page differ only in prose."""

import re
import unicodedata
from collections.abc import Iterator

from markdown_it import MarkdownIt

from prjudge.syntax.equality import BOM, has_odd_characters

MAX_PAGE_CHARACTERS = 1024 * 1024
# Some runs of brackets and stars cost the parser the square of their length.
_MAX_BLOCK_CHARACTERS = 30_000
_MAX_NESTING = 20
_FRONT_MATTER = re.compile(r"\s*+(---|\+\+\+|;;;|\{).*\n(?s:.*?)(?:^(?:\1|\})[ \t]*$|\Z)", re.MULTILINE)
# What site generators and other dialects act on, in text that CommonMark takes for prose.
_MARKUP = re.compile(
    r"[{}`]|<[^\s\d=-]|\][(\[:]|\[[\[!^]|--8<--|\$\S[^$]*+\$(?!\d)|\\[A-Za-z]{2}"
    r"|^[ \t]*+(?::::|!!!|\?\?\?|===|@\w|%|\$ |import\s|export\s|\.\. )",
    re.MULTILINE,
)
# These make the page a template, or open a stretch that may hold blank lines and is not prose.
_OPENS_CODE = re.compile(r"\{%|\{\{|<%|<\?|\$\$|^[ \t]*+:::+ *\{|\\begin\{", re.MULTILINE)
_RAW_ELEMENTS = ("script", "style", "pre", "code", "textarea", "svg", "math", "template", "a")
# Anything that a renderer may turn into a link.
_ADDRESS = re.compile(r"://|www\.|mailto:|@\w|[^\W_]\.[^\W\d_]{2}|\d\.\d+\.\d+\.\d", re.IGNORECASE)
# Fingerprints, checksums and account numbers, which readers copy and trust as they do a link.
_FINGERPRINT = re.compile(
    r"(?<![A-Za-z0-9])(?:(?=[A-Za-z]*+\d)[A-Za-z0-9]{16,}|[0-9A-Fa-f]{2,4}(?:[: -]++[0-9A-Fa-f]{2,4}\b){3,})"
)
_ALERT = re.compile(r"\[![A-Z]+\]\n")
# Elements that change nothing outside themselves.
_TAG = re.compile(r"<(/?)(?:(br|img)|a|b|code|em|i|kbd|small|strong|sub|sup)[\s/>]", re.IGNORECASE)
# Japanese has no spaces, so its punctuation ends a word, though not an address.
_WORD = re.compile(r"(?:(?!://|www\.)[^\s、。])*+(?:(?:://|www\.)\S*)?")
_PROSE = {"text", "softbreak", "hardbreak", "em_open", "em_close", "strong_open", "strong_close"}


class _UnsureError(Exception):
    pass


def same_but_for_prose(old: str, new: str) -> bool:
    """Links, code, HTML, front matter and template syntax must all be the same, in the same order."""
    if any(len(text) > MAX_PAGE_CHARACTERS or has_odd_characters(text) for text in (old, new)):
        return False
    reader = _Reader()
    try:
        return list(reader.all_but_prose(old)) == list(reader.all_but_prose(new))
    except _UnsureError:
        return False


class _Reader:
    """Most paragraphs are in both versions, and are read once."""

    def __init__(self) -> None:
        options = {"maxNesting": _MAX_NESTING, "inline_definitions": True}
        self.blocks = MarkdownIt("commonmark", options).disable("inline")
        self.inlines = MarkdownIt("commonmark", options)
        self.seen: dict[str, list[object]] = {}

    def all_but_prose(self, page: str) -> Iterator[object]:
        page = page.removeprefix(BOM).replace("\r\n", "\n")
        if front := _FRONT_MATTER.match(page):
            yield front[0]
            page = page[front.end() :]
        references: dict[str, object] = {}
        for block in self.blocks.parse(page, references):
            # The parser drops what lies deeper.
            if block.level >= _MAX_NESTING - 1:
                raise _UnsureError
            if block.type == "inline":
                # Definitions are compared too, so the same text has the same links wherever it matters.
                if block.content not in self.seen:
                    self.seen[block.content] = list(self._inline(block.content, references))
                yield from self.seen[block.content]
            elif block.type == "definition":
                yield block.meta
            elif block.type in ("fence", "code_block", "html_block"):
                if block.type == "html_block":
                    _check_closed(block.content)
                yield block.type, block.info, block.content

    def _inline(self, source: str, references: dict[str, object]) -> Iterator[object]:
        if len(source) > _MAX_BLOCK_CHARACTERS:
            raise _UnsureError
        if alert := _ALERT.match(source):
            yield alert[0]
            source = source[alert.end() :]
        parts = self.inlines.parseInline(source, references)[0].children or []
        words, in_link, depth, plain_html = [], False, 0, True
        for part in parts:
            in_link = (in_link or part.type == "link_open") and part.type != "link_close"
            if part.type == "html_inline":
                tag = _TAG.match(part.content)
                depth += 0 if not tag or tag[2] else -1 if tag[1] else 1
                plain_html = plain_html and bool(tag) and depth >= 0
            if in_link or depth or part.type not in _PROSE:
                yield part.type, part.attrs, part.content
                words.append(" ")
            else:
                words.append("\n" if part.type.endswith("break") else part.content)
        prose = "".join(words)
        written = "".join(part.content for part in parts if part.type in ("html_inline", "text"))
        _check_closed(f"{written}\n{prose}")
        if depth or not plain_html or "{" in written or _MARKUP.search(prose) or _has_invisible(prose):
            yield source
        yield from (word for word in _WORD.findall(prose) if _ADDRESS.search(word))
        yield from _FINGERPRINT.findall(prose.replace("\n", " "))


def _check_closed(text: str) -> None:
    """What follows an open `<script>` or `{% raw %}` looks like prose to the parser, and is not."""
    lowered = text.lower()
    if _OPENS_CODE.search(text):
        raise _UnsureError
    if "<" in text and (
        lowered.rfind("<!--") > lowered.rfind("-->")
        or any(
            len(re.findall(rf"<{name}[\s>]", lowered)) > lowered.count(f"</{name}>") for name in _RAW_ELEMENTS
        )
    ):
        raise _UnsureError


def _has_invisible(text: str) -> bool:
    """An entity can spell a character that the gate on added lines would stop. Joiners are ordinary."""
    return any(unicodedata.category(character) == "Cf" for character in set(text) - {"\u200c", "\u200d"})
