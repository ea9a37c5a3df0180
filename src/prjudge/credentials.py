"""Recognise credentials, so that gates can stop them and nothing that we write or send repeats them."""

import re
from collections.abc import Iterator

MASK = "[masked credential]"
# (name, a substring that rules most text out at once, pattern)
_KINDS = (
    ("a GitHub token", "gh", r"\bgh[pousr]_[A-Za-z0-9]{36,}"),
    ("an AWS access key", "AKIA", r"\bAKIA[A-Z0-9]{16}\b"),
    ("an Anthropic key", "sk-ant-", r"\bsk-ant-[A-Za-z0-9_-]{20,}"),
)


def find(text: str) -> Iterator[tuple[str, int]]:
    """What kind of credential starts at which offset."""
    for name, hint, pattern in _KINDS:
        if hint in text:
            yield from ((name, found.start()) for found in re.finditer(pattern, text))


def mask(text: str) -> str:
    """The same lines, with each credential replaced."""
    for _, hint, pattern in _KINDS:
        if hint in text:
            text = re.sub(pattern, MASK, text)
    return text


def is_credential_file(path: str) -> bool:
    """Whether a file of this name exists to hold secrets, so that it is never sent as context."""
    name = path.rpartition("/")[2].lower()
    return name.startswith((".env", "id_rsa")) or name.endswith((".pem", ".key"))
