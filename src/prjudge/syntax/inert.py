"""Edits that cannot change what a program does. They need no model, so any doubt says no."""

from itertools import chain

from prjudge.change import EXECUTABLE, REGULAR, Change, ChangedFile
from prjudge.filekinds import is_in_docs, is_near_tests, is_prose_doc, is_test_data, name_words, suffix_of
from prjudge.syntax.languages import language_of
from prjudge.syntax.prose import may_be_prose_comment

_TEMPLATES = {"template", "templates"}
_LEGAL_PAGES = {"license", "licence", "copying", "notice", "cla", "terms", "eula"}


def is_inert_file(file: ChangedFile, change: Change) -> bool:
    """Whether every changed line is blank, or is plain prose in a comment or in documentation."""
    texts = edited_in_place(file)
    if texts is None:
        return False
    folder, _, name = file.path.rpartition("/")
    if language := language_of(file.path):
        old, new = texts
        # Most edits end here, before a parser is loaded.
        if not all(may_be_prose_comment(line.text) for line in chain(file.added(), file.removed())):
            return False
        # A program with no interpreter named is run by the shell.
        if file.sides[0].mode == EXECUTABLE and not old.startswith("#!/"):
            return False
        from prjudge.syntax import comment_lines

        is_data = is_test_data(file.path) or not _TEMPLATES.isdisjoint(name_words(folder))
        return not is_data and comment_lines.same_but_for_prose(language, old, new)
    is_page = suffix_of(name) in ("md", "markdown") and _LEGAL_PAGES.isdisjoint(name_words(name))
    # Gauge and Cucumber run the lists of a specification as steps.
    may_run = is_near_tests(file.path) and not is_in_docs(file.path) and name.lower() != "readme.md"
    if is_page and not may_run and is_prose_doc(file.path, change.folders):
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
