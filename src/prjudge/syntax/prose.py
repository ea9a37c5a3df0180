"""Plain prose: words and ordinary punctuation, beginning with a word. Whatever is not listed is not prose."""

import re
import unicodedata

# A word and a colon at the start of a line is usually a setting, but for these.
LABELS = "todo|fixme|xxx|hack|note|notes|nb|see|example|warning|bug|mark|default|returns|usage"
_MAX_LINE = 2000
# Every letter outside ASCII is read as "é".
_WORD = r"[A-Za-z0-9é]++(?:['./-][A-Za-z0-9é]++|,[0-9]{3})*+"
_PROSE = rf"""(?=[A-Za-zé])(?:(?:[("']*+{_WORD}|-)?+[)"'.,;:!?%]*+(?:[ \t]++|$))++"""
# Tools are named as `some-tool`, `tool: setting`, `Some Setting: value`, `tool ignore` and `nocheck`.
_NAMES_A_TOOL = (
    rf"[a-z0-9]++[./-][a-z]|(?!(?i:{LABELS}):)[\w.-]++ ?+(?:[A-Z][\w-]*+)?:"
    r"|\w++ (?:disable|enable|ignore|skip|suppress)\b|(?i:no(?!tes?\b|thing|rmal|w\b|ne\b|t\b)[a-z]++$)"
)
# Readers copy and trust these: an address, a checksum, an account or a telephone number.
_TRUSTED = (
    r"\w\.[^\W\d]{2}|\d\.\d++\.\d++\.\d|\d{7}|\b\d{3}-\d{4}|\b[\dA-F]{4}[ -](?!\d{4}\b)[\dA-F]{4}\b"
    r"|\b(?=[A-Za-z]*+\d)[A-Za-z\d]{16}|\b[\dA-Fa-f]{2,4}(?:[ -][\dA-Fa-f]{2,4}\b){3}"
)
# Japanese and Chinese put no space after their punctuation.
_PUNCTUATION = {
    **dict.fromkeys("“‘«„「『（【¿¡", " ("),
    **dict.fromkeys("”»」』）】、。，．；：！？・…–—〜。،؟।", ", "),
    **dict.fromkeys("\u00a0\u3000©", " "),
    "’": "'",
}


def is_prose(line: str) -> bool:
    if len(line) > _MAX_LINE:
        return False
    if not line.isascii():
        line = "".join(map(_plain, line))
    return bool(re.fullmatch(_PROSE, line)) and not (
        re.match(_NAMES_A_TOOL, line) or re.search(_TRUSTED, line)
    )


def may_be_prose_comment(line: str) -> bool:
    """Whether the line is blank or plain prose, after what may be a comment's mark."""
    # Directives leave out the space, as in `#SBATCH` and `//export`. Japanese does too.
    words = re.sub(r"^(?:///?|#|\*)(?:[ \t]++|$|(?=[^\x00-\x7f]))", "", line.strip(" \t\r\ufeff"))
    # GCC and ESLint find these words inside a sentence.
    return not words or (is_prose(words) and not re.search(r"(?i)falls?[ -]?thr(?:ough|u)", words))


def _plain(character: str) -> str:
    if not character.isascii() and unicodedata.category(character)[0] in "LMN":
        return "é"
    return _PUNCTUATION.get(character, character)
