"""Quote a file's own words in a message or a summary, without its secrets."""

import re
from collections.abc import Iterable

from prjudge import credentials
from prjudge.verdict import Message

_MAX_QUOTED = 200
_MAX_LISTED = 4
_ADDRESS = re.compile(r"(?<=//)[^\s'\"]++")
# Private registries put a token in the path. It is longer than a name, and mixes letters with digits.
_TOKEN = re.compile(r"(?<=/)(?=[\w-]*\d)(?=[\w-]*[a-zA-Z0-9]{12}|[0-9a-f-]{36})[\w-]{16,}+(?=[/#]|$)")
# What readers put before a name, and the message that says it in words.
_KINDS = {
    "overrides: ": "dependency-override",
    "constraints: ": "dependency-constraint",
    "properties: ": "dependency-property",
    "packageManager: ": "dependency-package-manager",
    "BUNDLED WITH ": "dependency-package-manager",
    "scripts: ": "dependency-script-named",
    "allowScripts: !": "dependency-scripts-barred",
    "allowScripts: ": "dependency-scripts-allowed",
    "workspaces: ": "dependency-workspace-pattern",
    "patchedDependencies: ": "dependency-patch",
    "sources: ": "dependency-source-of",
    "element: ": "dependency-element",
    "uv: ": "dependency-uv-setting",
}


def redacted(text: str) -> str:
    """One line, without the login, the query or a token of any URL in it."""
    if "//" in text:
        text = _ADDRESS.sub(lambda found: _address(found[0]), text)
    text = credentials.mask(text)
    return text if text.isprintable() else ascii(text)[1:-1]


def _address(rest: str) -> str:
    # A password may hold a slash; an "@" after one starts a scope or a revision, unless a colon came first.
    login = re.match(r"[^/]*@|[^/@:]*:(?!\d+/)[^@]*@", rest)
    rest, question, _ = rest[login.end() if login else 0 :].partition("?")
    return ("***@" if login else "") + _TOKEN.sub(_masked, rest) + ("?***" if question else "")


def _masked(token: re.Match[str]) -> str:
    """Of what looks like a commit, enough stays to tell it from another."""
    return token[0][:7] + "..." if re.fullmatch("[0-9a-f]{40}", token[0]) else "***"


def shown(text: str) -> str:
    text = redacted(text)
    return text if len(text) <= _MAX_QUOTED else text[:_MAX_QUOTED] + "..."


def named(name: str) -> str | Message:
    """A requirement's or a setting's name, for a person."""
    for prefix, key in _KINDS.items():
        if name.startswith(prefix):
            return Message(key, name=shown(name.removeprefix(prefix)))
    return shown(name)


def listed(texts: Iterable[str]) -> tuple[str | Message, ...]:
    """An empty text is the default registry."""
    ordered = sorted(set(texts))
    first = [shown(text) or Message("dependency-default-source") for text in ordered[:_MAX_LISTED]]
    return (*first, "...") if ordered[_MAX_LISTED:] else tuple(first)


def addresses_in(value: object) -> set[str]:
    """The URLs in a setting. Nothing else of it is quoted, since it may be a password."""
    return set(re.findall(r"\b(?:https?|ssh|git|file)://[^\s'\"\\]++", repr(value)))
