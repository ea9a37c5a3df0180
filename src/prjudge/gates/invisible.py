"""Characters that hide text or reorder it, so that people and programs read different things."""

import re
import unicodedata

from prjudge.change import Change, ChangedFile
from prjudge.policy import Policy
from prjudge.verdict import Message, Reason

# Controls other than tab, line feed, form feed and a line's closing carriage return.
_CONTROL = r"[\x00-\x08\x0b\x0e-\x1f\x7f]|\r(?![\r\n]|\Z)"
# Unicode's default ignorable code points, the C1 controls, and the line and paragraph separators.
_UNSEEN = (
    r"[\x80-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u2028-\u202e"
    r"\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    r"\U000e0000-\U000e0fff]"
)
_RIGHT_TO_LEFT = r"[\u05d0-\u05f2\u0620-\u064a\u066e-\u06d3\u0710-\u08c9\ufb1d-\ufdfb\ufe70-\ufefc]"
# Arabic and its neighbours, the scripts of India and Sri Lanka, Tibetan, Burmese, Khmer and Mongolian.
_JOINING = r"[\u0620-\u0dff\u0f00-\u109f\u1780-\u17b3\u17b6-\u17ff\u1820-\u18af\ufb50-\ufdff\ufe70-\ufefc]"
# Thai, Lao, Burmese and Khmer, which put no spaces between words.
_UNSPACED = r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17b3\u17b6-\u17ff]"
_EMOJI = r"[\xa9\xae\u203c\u2049\u2122\u2139\u2190-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]"
_IDEOGRAPH = r"[\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af]"
# The same characters where they are spelling.
_SPELLING = "|".join(
    (
        r"\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f",
        rf"(?<={_EMOJI})(?:\ufe0f?\u200d(?={_EMOJI})|[\ufe0e\ufe0f])",
        r"(?<=[0-9#*])\ufe0f(?=\u20e3)",
        rf"(?<={_JOINING})[\u200c\u200d\u180b-\u180f]|[\u200c\u200d](?={_JOINING})",
        rf"(?<={_UNSPACED})\u200b|\u200b(?={_UNSPACED})",
        rf"(?<={_IDEOGRAPH})[\ufe00-\ufe02\U000e0100-\U000e01ef]",
    )
)
_DIRECTION_MARKS = "\u061c\u200e\u200f"


def invisible_characters(change: Change, policy: Policy) -> list[Reason]:
    return [reason for file in change.files for reason in _objections(file)]


def _objections(file: ChangedFile) -> list[Reason]:
    reasons = []
    if file.status in ("added", "renamed") and (in_name := _first_unseen(file.path.replace("\n", "\0"))):
        message = Message("invisible-in-name", character=_name(in_name.replace("\0", "\n")))
        reasons.append(Reason("invisible-character", file.path, message))
    found = [
        (number, character)
        for number, text in file.added()
        if (character := _first_unseen(text.removeprefix("\ufeff") if number == 1 else text))
    ]
    if found:
        number, character = found[0]
        key = "invisible-in-lines" if len(found) > 1 else "invisible-in-line"
        message = Message(key, character=_name(character), more=len(found) - 1)
        reasons.append(Reason("invisible-character", file.path, message, number))
    return reasons


def _first_unseen(line: str) -> str | None:
    if line.isascii():
        control = None if line.replace("\t", "").rstrip("\r").isprintable() else re.search(_CONTROL, line)
        return control[0] if control else None
    suspect = f"{_CONTROL}|{_UNSEEN}"
    if not re.search(suspect, line):
        return None
    suspects: list[str] = re.findall(suspect, re.sub(_SPELLING, " ", line))
    # Beside right-to-left letters, a mark reorders nothing that the letters could not.
    ordinary = _DIRECTION_MARKS if suspects and re.search(_RIGHT_TO_LEFT, line) else ""
    return next((character for character in suspects if character not in ordinary), None)


def _name(character: str) -> Message:
    unnamed = "a carriage return" if character == "\r" else "a control character"
    name = unicodedata.name(character, unnamed).lower()
    return Message("invisible-character-name", code=f"U+{ord(character):04X}", name=name)
