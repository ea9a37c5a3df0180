"""Where readers of a text disagree."""

import re

BOM = "\ufeff"


class DoubtError(Exception):
    """We cannot be sure how other programs read this text."""


def has_odd_characters(text: str) -> bool:
    """Whether it has characters that some readers take for the end of a line or file, and others do not."""
    odd = "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\x85\u2028\u2029\ufeff]"
    return text.count("\r") != text.count("\r\n") or bool(re.search(odd, text.removeprefix(BOM)))
