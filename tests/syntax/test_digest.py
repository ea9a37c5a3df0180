"""Each case is the head of one push and of the next, as «first|second», over the same base."""

import pytest

from prjudge.syntax.digest import code_digest
from support.edits import change_of, edited, marked_edit


def is_same(path, marked):
    first, second = (code_digest(change_of(edited(path, "", text))) for text in marked_edit(marked))
    return first == second


@pytest.mark.parametrize(
    ("path", "marked"),
    [
        ("a.py", "x = f(«|\n    »1)« |  # why»«\r|»\n«|\n# more\n»"),
        ("a.ts", "«|/** Adds. */\n»function f()« |\n»{ return 1«+| + »2; }\n"),
        ("a.rs", "/// «One|Two».\nstruct A;\n"),
        ("a.py", "def f(:«| »\n«|# broken\n»"),
        ("a.yml", "a:«\n  - b| [b] # why»\n"),
        ("a.sh", "«|# why\n\n  »echo a«| »\n"),
        ("a.css", "«|/* why */\n»a {}\n"),
        ("a.md", "One« |\n»two.\n"),
    ],
)
def test_comments_and_layout_leave_the_digest(path, marked):
    assert is_same(path, marked)


@pytest.mark.parametrize(
    ("path", "marked"),
    [
        ("a.py", "x = «1|2»\n"),
        ("a.py", "if a:\n    b()\n«    |»c()\n"),
        ("a.py", "x = 'a«| »'\n"),
        ("a.py", "x = 1«  # nosec|»\n"),
        ("a.js", "function f() { return« |\n»1; }\n"),
        ("a.yml", "a:\n  b: 1\n«  |»c: 1\n"),
        ("Makefile", "a:\n«    |\t»b\n"),
        ("a.sh", "«|# »rm a\n"),
        ("a.md", "# «One|Two»\n"),
    ],
)
def test_anything_that_may_be_a_fix_changes_it(path, marked):
    assert not is_same(path, marked)


def test_a_comment_in_another_file_changes_nothing():
    edit, comment = edited("a.py", "x = 1\n", "x = 2\n"), edited("b.py", "y = 1\n", "# why\ny = 1\n")
    assert code_digest(change_of(edit)) == code_digest(change_of(comment, edit))
    assert code_digest(change_of(edit)) != code_digest(change_of(edited("c.py", "x = 1\n", "x = 2\n")))
