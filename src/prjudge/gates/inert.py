"""Edits that cannot change what a program does. They are approved unread, so any doubt says no."""

import re

from prjudge.change import EXECUTABLE, REGULAR, Change, ChangedFile
from prjudge.syntax.languages import language_of
from prjudge.syntax.prose import may_be_prose_comment

# Code in these folders is some other program's input, comments and all.
_DATA_FOLDERS = {
    "testdata",
    "fixture",
    "fixtures",
    "snapshot",
    "snapshots",
    "golden",
    "template",
    "templates",
}
_READ_BY_PROGRAMS = {"prompt", "prompts", "template", "templates", "tmpl", "tpl", "instructions", "skill"}
_INPUT_FOLDERS = _DATA_FOLDERS | {"agents", "skills", "personas", "emails", "locales", "i18n"}
_SOURCE_FOLDERS = {
    "src",
    "lib",
    "app",
    "pkg",
    "internal",
    "cmd",
    "resources",
    "assets",
    "static",
    "views",
    "test",
    "tests",
}
_DOCS_FOLDERS = {"doc", "docs", "documentation", "wiki", "handbook", "manual"}
_COMMUNITY_PAGES = {"contributing", "code_of_conduct", "security", "support", "governance"}
_AGENTS_PAGES = {"agents", "agent", "claude", "gemini"}
_LEGAL_PAGES = {"license", "licence", "copying", "notice", "cla", "terms", "eula"}
_OTHER_SOURCE = (
    *(".sh", ".bash", ".ps1", ".pl", ".lua", ".r", ".jl", ".ipynb", ".vue", ".svelte", ".astro", ".dart"),
    *(".scala", ".groovy", ".clj", ".ex", ".exs", ".erl", ".hs", ".ml", ".fs", ".vb", ".m", ".mm", ".zig"),
)


def is_inert_file(file: ChangedFile, change: Change) -> bool:
    """Whether every changed line is blank, or is plain prose in a comment or in documentation."""
    texts = edited_in_place(file)
    if texts is None:
        return False
    if language := language_of(file.path):
        old, new = texts
        # Most edits end here, before a parser is loaded.
        if not all(map(may_be_prose_comment, set(old.split("\n")) ^ set(new.split("\n")))):
            return False
        # A program with no interpreter named is run by the shell.
        if file.sides[0].mode == EXECUTABLE and not old.startswith("#!/"):
            return False
        from prjudge.syntax import comment_lines

        is_data = not _DATA_FOLDERS.isdisjoint(_words(file.path.rpartition("/")[0]))
        return not is_data and comment_lines.same_but_for_prose(language, old, new)
    if is_prose_doc(file.path, change) and _LEGAL_PAGES.isdisjoint(_words(file.path.rpartition("/")[2])):
        from prjudge.syntax import markdown

        return markdown.same_but_for_prose(*texts)
    return False


def edited_in_place(file: ChangedFile) -> tuple[str, str] | None:
    """The old and new text of a file that kept its name and mode."""
    old, new = file.old, file.new
    if not old or not new or old.text is None or new.text is None:
        return None
    kept = old.path == new.path and old.mode == new.mode and new.mode in (REGULAR, EXECUTABLE)
    return (old.text, new.text) if kept else None


def is_prose_doc(path: str, change: Change) -> bool:
    """Whether this is Markdown written for people, which no program is likely to read."""
    if not path.lower().endswith((".md", ".markdown")):
        return False
    *folders, name = path.split("/")
    stem = name.lower().partition(".")[0]
    lowered = [folder.lower() for folder in folders]
    folder_words = _words("/".join(folders))
    if not _READ_BY_PROGRAMS.isdisjoint(folder_words | _words(name)) or _INPUT_FOLDERS & folder_words:
        return False
    if stem in _AGENTS_PAGES:
        return False
    if any(folder.startswith(".") for folder in folders):
        return lowered == [".github"] and (stem == "readme" or stem in _COMMUNITY_PAGES)
    if stem == "readme":
        return True
    if _holds_source(change, folders):
        return False
    # A folder of texts inside a program is the program's, unless it says that it is documentation.
    docs = next((depth for depth, folder in enumerate(lowered) if folder in _DOCS_FOLDERS), None)
    if docs is not None:
        return _SOURCE_FOLDERS.isdisjoint(lowered[:docs])
    above = (folders[:depth] for depth in range(1, len(folders)))
    return _SOURCE_FOLDERS.isdisjoint(lowered) and not any(_holds_source(change, folder) for folder in above)


def _holds_source(change: Change, folder: list[str]) -> bool:
    names = change.folders.get("/".join(folder), ())
    return any(
        (language_of(name) or name.lower().endswith(_OTHER_SOURCE))
        # A tool's settings do not make a folder a program.
        and not (name.startswith(".") or ".config." in name or name == "conf.py")
        for name in names
    )


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Za-z][a-z0-9]*", name)}
