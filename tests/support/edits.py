"""Changes built in memory, for tests of pure functions that need thousands of them."""

import difflib
import re
from collections import defaultdict

from prjudge.change import REGULAR, Change, ChangedFile, Side


def marked_edit(marked):
    """The two versions of a text in which «old|new» marks each edit."""
    old, new = (re.sub(r"«(.*?)\|(.*?)»", side, marked, flags=re.DOTALL) for side in (r"\1", r"\2"))
    assert old != new
    return old, new


def edited(path, old, new):
    """None stands for a side that does not exist."""
    sides = (None if text is None else Side(path, REGULAR, "", text) for text in (old, new))
    return ChangedFile(*sides)


def with_patch(file):
    texts = (side.text.splitlines() if side else [] for side in (file.old, file.new))
    return file._replace(patch="\n".join(list(difflib.unified_diff(*texts, lineterm=""))[2:]))


def change_of(*files, beside=()):
    """`beside` names the unchanged files of the repository."""
    folders = defaultdict(set)
    for path in (*beside, *(file.path for file in files)):
        folder, _, name = path.rpartition("/")
        folders[folder].add(name)
    return Change("base", "head", files, folders={name: frozenset(names) for name, names in folders.items()})
