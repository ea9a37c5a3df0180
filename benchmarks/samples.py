"""Made-up changes for the parts `judge` and `peer`. Each is the files of a base and of a head."""

from typing import NamedTuple

POLICY = {
    ".github/prjudge.yml": (
        "protected:\n  ledger: {reason: it keeps the books, paths: [shop/ledger/], words: [invoice]}\n"
        'critical:\n  search: {paths: ["shop/search/**"]}\n'
    )
}


class Sample(NamedTuple):
    base: dict
    head: dict


def module(number, functions=12, rate=3):
    return "".join(
        f"def price_{number}_{n}(order):\n    net = order.total - price_{number // 2}_{n}(order.parent)\n"
        f"    return round(net * {rate}, {n % 3})\n\n\n"
        for n in range(functions)
    )


def modules(count, **options):
    return {f"shop/part{n % 23}/module{n}.py": module(n, **options) for n in range(count)}


PROJECT = {"README.md": "A shop.\n", "auth/login.py": "attempts = 3\n", **modules(40)}
_PATH = "shop/part7/module7.py"


def one_line(value=4):
    return Sample(PROJECT, {_PATH: PROJECT[_PATH].replace("net * 3", f"net * {value}", 1)})


def comment_only():
    return Sample(PROJECT, {_PATH: f"# Prices of the seventh part.\n{PROJECT[_PATH]}"})


def protected():
    return Sample(PROJECT, {"auth/login.py": "attempts = 5\n"})


def largest(comments_only=False):
    """299 files and just under 500 KiB of diff: a little more would be refused unread."""
    base = modules(299, functions=11)
    if comments_only:
        noted = "    # Round it only now.\n    return"
        return Sample(
            PROJECT | base, {path: text.replace("    return", noted) for path, text in base.items()}
        )
    return Sample(PROJECT | base, modules(299, functions=11, rate=4))


def too_many():
    return Sample(PROJECT, modules(5000, functions=2, rate=4))


def too_big():
    return Sample(PROJECT, {"dump.txt": b"0123456789\n" * 9_100_000})
