"""A word that two files share by chance ties nothing, in a small repository or a large one."""

import pytest

from support.context import context

ORDER = """import math
from shop.rates import (
    convert,
)

class Order:
    def total(self, cart):
        {}

    def elsewhere(self):
        return self.path.as_posix()
"""
COMMON = "def job{0}(order, total, cart, convert, item_count):\n    return order, total, cart, item_count\n"


@pytest.fixture
def why(change):
    def reasons(old, new, text, path="web/other.py"):
        """Why the file is shown, once a line of Order.total is edited."""
        base = {f"jobs/job{n}.py": COMMON.format(n) for n in range(30)}
        base |= {"shop/order.py": ORDER.format(old), path: text + "\n"}
        found = context(change(base, {"shop/order.py": ORDER.format(new)}))
        return [each.why.split(",")[0] for each in found if each.path == path]

    return reasons


@pytest.mark.parametrize(
    ("old", "new", "text"),
    [
        pytest.param("floor(1)", "floor(2)", "tiles = floor(width)", id="a rare word of the language"),
        pytest.param("math.floor(1)", "math.floor(2)", "x = math.floor(width)", id="a library's member"),
        pytest.param("say(brief, model)", "say(brief, model, 2)", "x(model + brief)", id="two on a line"),
        pytest.param("say('It should fit')", "say('It fits')", "should = 1", id="from a sentence"),
        pytest.param("say(brief)", "say(1)", "x('Keep it brief')", id="in a sentence"),
        pytest.param("day = 1", "day = 2", "def day():\n    pass", id="a namesake of a variable"),
        pytest.param("f(1)", "f(2)", "x = total + order", id="a common name that is edited"),
        pytest.param("f(1)", "f(2)", "x = invoice.total", id="another's member"),
        pytest.param("f(item_count)", "f(item_count, 2)", "x = item_count", id="a name that most files have"),
        pytest.param("f(1)", "f(2)", "x = y.as_posix()", id="a library's name far from the edit"),
        pytest.param("f(1)", "f(2)", "x = invoice.total()", id="another's method"),
        pytest.param("f(readOnly)", "f(readOnly, 2)", "x = readonly", id="another language's word"),
        pytest.param("f(1)", "convert(1)", "def convert():\n    pass", id="a namesake of what is called"),
    ],
)
def test_chance(why, old, new, text):
    assert why(old, new, text) == []


@pytest.mark.parametrize(
    ("old", "new", "text", "path", "expected"),
    [
        ("f(1)", "f(2)", "x = order.total(1)", "shop/other.py", "uses order.total"),
        ("f(1)", "f(2)", "x = total(1)", "shop/other.py", "uses total"),
        ("f(1)", "f(2)", "x = Order()", "shop/other.py", "uses Order"),
        ("f(1)", "f(2)", "from shop import order", "shop/other.py", "uses order"),
        ("f(1)", "convert(1)", "def convert():\n    pass", "shop/rates.py", "defines convert"),
        ("f(1)", "cart.convert(1)", "def convert():\n    pass", "shop/cart.py", "defines convert"),
        ("emit('rebated')", "emit('paid')", "listen('rebated')", "shop/other.py", "still has rebated"),
        ("f(1)", "f(settle)", "def settle\nend", "lib/money.rb", "defines settle"),
        ("emit('rebated')", "emit('paid')", "on: [rebated]", "events.yml", "still has rebated"),
        ("f(1)", "f(depot.elsewhere)", "x = depot.elsewhere", "shop/other.py", "has elsewhere"),
        ("f(1)", "f(depot.order)", "x = depot.order", "shop/other.py", "uses depot.order"),
        ("f(1)", "f(gross_price)", "x = gross_price", "shop/other.py", "has gross_price"),
    ],
)
def test_a_tie(why, old, new, text, path, expected):
    assert why(old, new, text, path) == [expected]


def test_in_a_changed_file_a_common_word_is_no_use_of_the_edited_type(change):
    far = "\n" * 40
    other = {f"jobs/job{n}.py": COMMON.format(n) if n < 10 else "pass\n" for n in range(200)}
    base = (
        f"class Order:\n    rate = 1{far}def by_word(x):\n    sort(order){far}def by_type():\n    Order()\n"
    )
    found = context(change(other | {"a.py": base}, {"a.py": base.replace("= 1", "= 2")}))
    shown = "".join(each.text for each in found)
    assert ("by_type" in shown, "by_word" in shown) == (True, False)


@pytest.mark.parametrize(
    ("changed", "text", "caller", "call"),
    [
        ("pay/card.py", "def charge(a{}):\n    pass\n", "from pay.card import (\n  charge,\n)", "charge(1)"),
        (
            "pay/Card.java",
            "class Card {{\n  void charge(int a{}) {{}}\n}}\n",
            "import pay.Card;",
            "c.charge(1);",
        ),
        (
            "pay/card.go",
            "package pay\nfunc Charge(a{} int) {{}}\n",
            'import "example.com/pay"',
            "pay.Charge(1)",
        ),
    ],
)
def test_the_caller_of_a_function_whose_name_is_a_common_word(change, changed, text, caller, call):
    suffix = changed.rpartition(".")[2]
    base = {f"jobs/job{n}.{suffix}": "charge = 1\n" for n in range(12)}
    base |= {changed: text.format(""), f"web/shop.{suffix}": caller + "\n" * 30 + call + "\n"}
    found = context(change(base, {changed: text.format(", b")}))
    assert any(call in each.text for each in found)


def test_every_class_has_a_constructor(change):
    text = "class {} {{\n  constructor({}) {{}}\n}}\n"
    base = {f"job{n}.js": text.format(f"Job{n}", "") for n in range(12)} | {
        "cart.js": text.format("Cart", "")
    }
    found = context(change(base, {"cart.js": text.format("Cart", "a")}))
    assert found == []
