"""One small change, and what a model might say of it, for tests of `review`."""

from prjudge.review.result import PERSPECTIVES

BASE = {
    "shop/coupons.py": '''\
def apply_coupons(order, coupons):
    """Take each coupon off the order's total."""
    for coupon in coupons:
        order.total -= coupon.amount
    return order
''',
    "shop/checkout.py": """\
from shop.coupons import apply_coupons


def checkout(order, coupons):
    return apply_coupons(order, coupons).total
""",
    "shop/legacy.py": "LIMIT = 1\nUNUSED = True\n",
}
HEAD = {
    "shop/coupons.py": '''\
MAX_COUPONS = 2


def apply_coupons(order, coupons):
    """Take each coupon off the order's total."""
    if len(coupons) > MAX_COUPONS:
        raise ValueError("too many coupons")
    for coupon in coupons:
        order.total -= coupon.amount
    print(order)
    return order
''',
    "tests/test_coupons.py": """\
def test_three_coupons_are_refused(order, coupon):
    with pytest.raises(ValueError):
        apply_coupons(order, [coupon] * 3)
""",
    "shop/legacy.py": None,
}


def place(path="shop/coupons.py", line=6):
    return {"path": path, "line": line}


def requirement(key="limit", **overrides):
    return {
        "key": key,
        "text": "An order takes at most two coupons.",
        "sources": ["S1"],
        "state": "active",
        "code": [place()],
        "tests": [place("tests/test_coupons.py", 1)],
        "status": "implemented",
        "note": "",
    } | overrides


def finding(**overrides):
    return {
        "title": "The order is printed",
        "place": place(line=10),
        "trigger": "Any checkout.",
        "actual": "The whole order goes to standard output.",
        "expected": "Nothing is printed.",
        "impact": "Customers' addresses reach the logs.",
        "evidence": "`print(order)` is new.",
        "fix": "Delete the line.",
        "label": "must",
        "severity": "medium",
        "perspective": "stray_code",
        "requirement": None,
    } | overrides


def review_answer(views=None, **overrides):
    """`views` gives the (result, evidence) of perspectives that are not ok."""
    views = dict.fromkeys(PERSPECTIVES, ("ok", "Read the diff.")) | (views or {})
    return {
        "requirements": [requirement()],
        "findings": [finding()],
        "perspectives": {
            name: {"result": result, "evidence": text} for name, (result, text) in views.items()
        },
        "unverified": [],
        "remaining_risk": "",
        "summary": ["Limits an order to two coupons.", "Removes an unused module."],
    } | overrides


def short_finding(section="bugs", **overrides):
    problem = {"place": place(line=10), "problem": "The order is printed.", "fix": "Delete the line."}
    return problem | {"section": section} | overrides


def short_answer(*findings):
    return {"findings": list(findings), "summary": "Limits coupons."}


SECRET = "launch-codename"
