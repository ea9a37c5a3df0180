"""One step from a file to another that it refers to."""

import posixpath
from typing import Literal, NamedTuple

from prjudge.filekinds import is_doc, suffix_of

_SCRIPT_FOLDERS = {
    "script",
    "scripts",
    "tool",
    "tools",
    "tooling",
    "bin",
    "build",
    "hooks",
    "hack",
    "patches",
}
_SCRIPT_SUFFIXES = {"", "sh", "bash", "zsh", "ps1", "bat", "cmd", "patch", "diff", "in", "bzl"}
# None for a file that is read only for what it refers to, such as a manifest.
How = Literal["loads", "names", "includes", "runs"] | None


class Link(NamedTuple):
    how: How
    # Its last part may be a glob.
    path: str
    # The instructions or the manifest where the chain starts.
    source: str
    # The folder that commands run in, or that instructions are loaded from.
    cwd: str
    # How to read it for further links: a key of `READERS`, or empty for not at all.
    reader: str = ""
    # For a package's scripts, the one that is called. For an included file, a name of the same format.
    detail: str = ""
    # If it is a folder, all below it is meant.
    whole: bool = False

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path)

    def to(self, how: How, path: str, reader: str = "", detail: str = "", whole: bool = False) -> "Link":
        return Link(how, path, self.source, self.cwd, reader, detail, whole)


def joined(*parts: str) -> str:
    """A path from the root, which is "". One that leaves the repository starts with ".." or "/"."""
    path = posixpath.normpath(posixpath.join(*parts).replace("\\", "/"))
    return "" if path == "." else path


def is_in_scripts(path: str) -> bool:
    return not _SCRIPT_FOLDERS.isdisjoint(path.lower().split("/")[:-1])


def is_often_referred_to(path: str) -> bool:
    """A page, a patch or a script, as opposed to the ordinary code of a program."""
    return is_doc(path) or suffix_of(path) in _SCRIPT_SUFFIXES or is_in_scripts(path)
