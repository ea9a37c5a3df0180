import pytest

from prjudge.context.prose import symbols, without_prose


@pytest.mark.parametrize(
    ("path", "text", "code"),
    [
        ("a.py", 'def f():\n    """One.\n\n    Two "x".\n    """\n    g()', "def f():\n    \n\n\n\n    g()"),
        ("a.py", "r'''One.'''\ng()  # It's two.\nh('# x')", "\ng()  \nh('# x')"),
        ("a.py", 'q = """\nSELECT a\n"""\ng()\n"""One."""', 'q = """\nSELECT a\n"""\ng()\n'),
        ("a.ts", "/*\n  One\n*/ g(); // Two\nh('a // b'); /* Three */", "\n\n g(); \nh('a // b'); "),
        ("a.rs", "/// One /* x\nfn f() {} // Two\n", "\nfn f() {} \n"),
        ("a.rb", "=begin\nOne\n=end\nf # Two", "\n\n\nf "),
        ("a.sh", "# One\nrm build/*", "\nrm build/*"),
        ("a.sql", "-- One\nSELECT a", "\nSELECT a"),
        ("a.py", "", ""),
    ],
)
def test_comments_and_docstrings_go_and_every_line_keeps_its_number(path, text, code):
    assert without_prose(path, text) == code


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", 'q = {"a":\n    """SELECT a"""\n}'),
        ("a.py", 'run("a"\n    """SELECT a"""\n)\nb = c // d'),
        ("a.jsx", "x = <p>Invoice # {netAmount(x)} // y</p>;"),
        ("a.js", "x = `\n/* a`;\ng();"),
        ("a.css", "#cart { color: #fff }"),
    ],
)
def test_what_only_looks_like_a_comment_stays(path, text):
    assert without_prose(path, text) == text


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
        ('f"The total is {settle(cart)} now"', "settle cart"),
        ('<Row :price="settle(cart, 2)" />', "row price settle"),
        ("let name: &'static str = settle(cart);", "name settle cart"),
    ],
)
def test_the_words_of_a_sentence_are_no_symbols(code, found):
    assert set(symbols(code)) == set(found.encode().split())
