"""Edits that cannot change what a program does. They need no model, so any doubt says no."""

from prjudge.change import EXECUTABLE, REGULAR, Change, ChangedFile
from prjudge.filekinds import DOC_FOLDERS, is_test_data, name_words, suffix_of
from prjudge.syntax.languages import language_of
from prjudge.syntax.prose import may_be_prose_comment

_TEMPLATES = {"template", "templates"}
_READ_BY_PROGRAMS = _TEMPLATES | {"prompt", "prompts", "tmpl", "tpl", "instructions", "skill"}
_INPUT_FOLDERS = {"agents", "skills", "personas", "emails", "locales"}
_SOURCE_FOLDERS = "src lib app pkg internal cmd resources assets static views test tests"
_COMMUNITY_PAGES = {"readme", "contributing", "code_of_conduct", "security", "support", "governance"}
_AGENTS_PAGES = {"agents", "agent", "claude", "gemini"}
_LEGAL_PAGES = {"license", "licence", "copying", "notice", "cla", "terms", "eula"}
_OTHER_SOURCE = """sh bash ps1 pl lua r jl ipynb vue svelte astro dart scala groovy clj ex exs erl hs ml fs vb
    m mm zig"""


def is_inert_file(file: ChangedFile, change: Change) -> bool:
    """Whether every changed line is blank, or is plain prose in a comment or in documentation."""
    texts = edited_in_place(file)
    if texts is None:
        return False
    folder, _, name = file.path.rpartition("/")
    if language := language_of(file.path):
        old, new = texts
        # Most edits end here, before a parser is loaded.
        if not all(map(may_be_prose_comment, set(old.split("\n")) ^ set(new.split("\n")))):
            return False
        # A program with no interpreter named is run by the shell.
        if file.sides[0].mode == EXECUTABLE and not old.startswith("#!/"):
            return False
        from prjudge.syntax import comment_lines

        is_data = is_test_data(file.path) or not _TEMPLATES.isdisjoint(name_words(folder))
        return not is_data and comment_lines.same_but_for_prose(language, old, new)
    if is_prose_doc(file.path, change) and _LEGAL_PAGES.isdisjoint(name_words(name)):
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
    *folders, name = path.split("/")
    stem, lowered = name.lower().partition(".")[0], [folder.lower() for folder in folders]
    if suffix_of(path) not in ("md", "markdown") or stem in _AGENTS_PAGES:
        return False
    is_input = is_test_data(path) or "i18n" in lowered or _INPUT_FOLDERS & {*name_words("/".join(folders))}
    if is_input or _READ_BY_PROGRAMS & {*name_words(path)}:
        return False
    if any(folder.startswith(".") for folder in folders):
        return lowered == [".github"] and stem in _COMMUNITY_PAGES
    if stem == "readme":
        return True
    # A folder of texts inside a program is the program's, unless it says that it is documentation.
    docs = next((depth for depth, folder in enumerate(lowered) if folder in DOC_FOLDERS), None)
    if {*_SOURCE_FOLDERS.split()} & {*lowered[:docs]} or _holds_source(change, folders):
        return False
    return docs is not None or not any(_holds_source(change, folders[:n]) for n in range(1, len(folders)))


def _holds_source(change: Change, folder: list[str]) -> bool:
    return any(
        (language_of(name) or suffix_of(name) in _OTHER_SOURCE.split())
        # A tool's settings do not make a folder a program.
        and not (name.startswith(".") or ".config." in name or name == "conf.py")
        for name in change.folders.get("/".join(folder), ())
    )
