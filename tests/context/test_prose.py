import pytest

from prjudge.context.prose import symbols, without_prose


@pytest.mark.parametrize(
    ("path", "text", "code"),
    [
        ("a.py", 'def f():\n    """One.\n\n    Two "x".\n    """\n    g()', "def f():\n\n\n\n\n    g()"),
        ("a.py", "r'''One.'''\ng()  # It's two.\nh('# x')", "\ng()  \nh('# x')"),
        ("a.py", 'q = """\nSELECT a\n"""\ng()\n"""One."""', 'q = """\nSELECT a\n"""\ng()\n'),
        ("a.py", 'run(\n    """SELECT a"""\n)', 'run(\n    """SELECT a"""\n)'),
        ("a.py", '"""Never closed\nat all', "\n"),
        ("a.ts", "/*\n  One\n*/ g(); // Two\nh('a // b');", "\n\n g(); \nh('a // b');"),
        ("a.sh", "rm build/*\necho $# a # One\nls */", "rm build/*\necho $# a \nls */"),
        ("a.css", "#cart { color: #fff }", "#cart { color: #fff }"),
        ("a.html", "<!--\nOne\n-->\n<a href=https://example.com>", "\n\n\n<a href=https://example.com>"),
        ("a.sql", "-- One\nSELECT a", "\nSELECT a"),
    ],
)
def test_comments_and_docstrings_go_and_every_line_keeps_its_number(path, text, code):
    assert without_prose(path, text.split("\n")) == code.split("\n")


def test_an_empty_file_has_no_lines():
    assert without_prose("a.py", []) == []


@pytest.mark.parametrize(
    ("code", "found"),
    [
        ('fail("This should work", cart)', "fail cart"),
        ("order['total'] = floor(price)", "order total floor price"),
        ("<p>Orders should arrive soon</p><Cart />", "cart"),
        ("  soon after they are paid for in full", ""),
        ("return refund unless paid", "refund paid"),
        ("Shelf stock refill(shelf)", "shelf stock refill shelf"),
        ("say('never closed", "say"),
    ],
)
def test_the_words_of_a_sentence_are_no_symbols(code, found):
    assert symbols(code) == found.encode().split()
