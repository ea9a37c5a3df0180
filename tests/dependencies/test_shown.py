"""Shown, or stopped: nothing in a summarised file changes without the model or a person seeing it."""

import random
import re

import pytest

from support.dependencies import edited, rules, summary
from support.lock_files import PLAINER_WRITERS, WRITERS, Pin

DATES, TEXT, ZONES = Pin("dates", "2.3.0", ("zones",)), Pin("text", "0.4.0"), Pin("zones", "1.0.0")
BUMPED, DIRECT = DATES._replace(version="2.4.0"), ("dates", "text")
FORMATS = WRITERS | PLAINER_WRITERS
DIGITS = re.compile(r"[0-9a-f/]{40,}")
TOKEN = re.compile(r"[\w.]+|\S")


def edits(text, chance):
    """Each token is replaced, and each line is dropped, doubled and moved."""
    tokens = sorted({*TOKEN.findall(text), "x", "#", "true", "9.9.9"})
    for token in TOKEN.finditer(text):
        other = chance.choice([token[0] + "x", token[0] + "1", "", chance.choice(tokens)])
        yield token[0], text[: token.start()] + other + text[token.end() :]
    lines = text.splitlines(keepends=True)
    for at, line in enumerate(lines):
        rest, place = lines[:at] + lines[at + 1 :], chance.randrange(len(lines))
        for changed in (rest, [*lines[:at], line, *lines[at:]], [*rest[:place], line, *rest[place:]]):
            yield line, "".join(changed)


@pytest.mark.parametrize("with_bump", [False, True], ids=["alone", "beside a bump"])
@pytest.mark.parametrize("name", FORMATS)
def test_any_edit_stops_the_change_or_changes_the_prompt(name, with_bump):
    base = FORMATS[name]((DATES, TEXT, ZONES), DIRECT)
    head = FORMATS[name]((BUMPED if with_bump else DATES, TEXT, ZONES), DIRECT)
    (path, text), *_ = head.items()
    honest = summary(base, head | {path: text + "\n"})
    assert rules(base, head) == ""
    unseen = []
    for what, changed in edits(text, random.Random(name)):
        # Nothing in the repository can tell a new release's hash from another.
        if changed.split() == text.split() or (with_bump and DIGITS.sub("", changed) == DIGITS.sub("", text)):
            continue
        if summary(base, head | {path: changed}) == honest and not rules(base, head | {path: changed}):
            unseen.append(what)
    assert unseen == []


@pytest.mark.parametrize("name", WRITERS)
def test_a_plain_bump_or_removal_needs_no_line_of_the_diff(name):
    base = FORMATS[name]((DATES, TEXT, ZONES, Pin("leap", "3.0.0")), DIRECT)
    text = summary(base, FORMATS[name]((BUMPED, TEXT, ZONES), DIRECT))
    assert "dates 2.3.0 -> 2.4.0" in text
    assert "leap 3.0.0 is gone" in text
    assert not re.search(r"(?m)^(\+|-(?! \w)).*(dates|leap|[0-9a-f]{32})", text)


@pytest.mark.parametrize(
    ("name", "old", "new", "shown"),
    [
        ("pip", "-r base.txt\n", "", "--r base.txt"),
        ("uv", '{ name = "zones" }', '{ name = "zones", marker = "os_name == \'nt\'" }', 'name = "dates"'),
        ("npm 3", '"license": "MIT"', '"license": "MIT", "os": ["aix"]', '"os": ["aix"]'),
        ("bundler", "    text (0.4.0-java)\n", "", "-    text (0.4.0-java)"),
        ("yarn 1", "# yarn lockfile v1", "# approve this", "+# approve this"),
    ],
)
def test_what_a_reader_passes_over_is_shown(name, old, new, shown):
    def written(*pins):
        (path, text), *rest = FORMATS[name](pins, DIRECT).items()
        return {
            path: text.replace("    text (0.4.0)\n", "    text (0.4.0)\n    text (0.4.0-java)\n"),
            **dict(rest),
        }

    base, head = written(DATES, TEXT, ZONES), edited(written(BUMPED, TEXT, ZONES), old, new, 1)
    assert rules(base, head) == ""
    assert shown in summary(base, head)


def test_a_python_package_that_loses_its_wheels_starts_to_run_code():
    base = WRITERS["uv"]((DATES, TEXT, ZONES), DIRECT)
    head = edited(WRITERS["uv"]((BUMPED, TEXT, ZONES), DIRECT), "2.4.0-py3-none-any.whl", "2.4.0.tar.gz")
    assert rules(base, head) == "script"
