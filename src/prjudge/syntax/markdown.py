"""Whether two versions of a Markdown page differ only in blank lines and lines of plain prose."""

import re
from collections import Counter
from collections.abc import Iterator

from markdown_it import MarkdownIt

from prjudge.syntax.characters import BOM, DoubtError, has_odd_characters
from prjudge.syntax.prose import is_prose

MAX_PAGE_CHARACTERS = 1024 * 1024
_MAX_NESTING = 20
# Between fences, or as `Key: value` lines up to the first blank one.
_FRONT_MATTER = re.compile(
    r"\s*+(---|\+\+\+|;;;|\{).*\n(?s:.*?)(?:^(?:\1|\})[ \t]*$|\Z)|[\w-]++:(?:.+\n?)*+", re.MULTILINE
)
# From a prompt to the next blank line, whatever Markdown makes of it.
_DOCTEST = re.compile(r">>>.*(?:\n[ \t]*+\S.*)*+")
_MARKERS = re.compile(r"[ \t]*+(?:(?:#{1,6}|[-*+]|\d{1,9}[.)])[ \t]++)*+")
# Code and links that open and close on one line.
_SPANS = re.compile(r"(?<!`)`[^`]++`(?!`)|!?\[[^][]*+\](?:\([^()]*+\)|(?!\())")
# A line that opens nothing which the next line could be part of.
_CLOSED = re.compile(r"""(?!import\s|export\s)[\w*("'][^][`<>{}$\\]*""")
# These make the page a template, or open a stretch that may hold blank lines and is not prose.
_OPENS_CODE = re.compile(r"\{%|\{\{|<%|<\?|\$\$|^[ \t]*+:::++ *+\{|\\begin\{", re.MULTILINE)
_RAW_ELEMENTS = ("script", "style", "pre", "code", "textarea", "svg", "math", "template", "a", "iframe")
# What a block of HTML may leave open: elements that hold nothing, and those that only lay out their text.
_MAY_STAY_OPEN = """
    img br hr wbr source input meta link col details summary div p center section picture figure
    table thead tbody tr td th ul ol li dl dt dd blockquote span b i em strong small sub sup h1 h2 h3 h4
    tabs tab tabitem note tip info warning callout admonition steps step accordion card
"""


def same_but_for_prose(old: str, new: str) -> bool:
    if any(len(text) > MAX_PAGE_CHARACTERS or has_odd_characters(text) for text in (old, new)):
        return False
    if _other_lines(old) != _other_lines(new):
        return False
    # The same lines may still be read another way, and a line of words may lie in code.
    try:
        return list(_other_blocks(old)) == list(_other_blocks(new))
    except DoubtError:
        return False


def _other_lines(text: str) -> list[str]:
    """The lines that are neither blank nor plain prose."""
    return [line for line in text.removeprefix(BOM).split("\n") if not _is_blank_or_prose(line)]


def _is_blank_or_prose(line: str) -> bool:
    words = _MARKERS.sub("", line, count=1).rstrip(" \t\r")
    # Some site generators read every page as MDX, which runs these.
    return not line.strip(" \t\r") or (is_prose(words) and not words.startswith(("import ", "export ")))


def _other_blocks(page: str) -> Iterator[object]:
    page = page.removeprefix(BOM).replace("\r\n", "\n")
    if front := _FRONT_MATTER.match(page):
        yield front[0]
        page = page[front.end() :]
    yield from _DOCTEST.findall(page)
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING, "inline_definitions": True})
    quotes = 0
    for block in parser.disable("inline").parse(page):
        # The parser drops what lies deeper.
        if block.level >= _MAX_NESTING - 1:
            raise DoubtError
        if block.type.startswith("blockquote"):
            quotes += block.nesting
        elif block.type == "inline":
            others = _other_lines(block.content)
            bare = [_SPANS.sub("a", line).strip() for line in others]
            _check_closed("\n".join(bare))
            # In MDX, a statement runs on past blank lines until it is whole.
            if block.content.startswith(("import ", "export ")) and _is_unbalanced(block.content):
                raise DoubtError
            if quotes or not all(map(_CLOSED.fullmatch, bare)):
                yield block.content
            else:
                yield from others
        elif block.type == "definition":
            yield block.meta
        elif block.type in ("fence", "code_block", "html_block"):
            if block.type == "html_block":
                _check_closed(block.content)
                _check_html(block.content)
            yield block.type, block.info, block.content


def _is_unbalanced(code: str) -> bool:
    return code.count("`") % 2 == 1 or sum(map(code.count, "([{")) > sum(map(code.count, ")]}"))


def _check_html(block: str) -> None:
    """A blank line ends the block for the parser, but not a tag, an element or a fence inside it."""
    html = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", block.lower())
    opened = Counter(re.findall(r"<([a-z][\w-]*+)(?:\s[^<>]*+)?(?<!/)>", html))
    left_open = opened - Counter(re.findall(r"</([\w-]++)", html))
    unfinished = re.search(r"<[a-z][^<>]*+\Z", html) or html.count("```") % 2 or html.count("~~~") % 2
    if unfinished or left_open.keys() - _MAY_STAY_OPEN.split() or (left_open and "mermaid" in html):
        raise DoubtError


def _check_closed(text: str) -> None:
    """What follows an open `<script>` or `{% raw %}` looks like prose to the parser, and is not."""
    lowered = text.lower()
    if _OPENS_CODE.search(text) or text.count("{") > text.count("}"):
        raise DoubtError
    if "<" in text and (
        lowered.rfind("<!--") > lowered.rfind("-->")
        or any(
            len(re.findall(rf"<{name}[\s>]", lowered)) > lowered.count(f"</{name}>") for name in _RAW_ELEMENTS
        )
    ):
        raise DoubtError
