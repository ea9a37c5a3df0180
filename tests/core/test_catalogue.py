"""The catalogue, the code that names its ids, and the manual stay in step."""

import ast
import re
from string import Formatter

import pytest

from prjudge.render.catalogue import MESSAGES, PAGES, say
from prjudge.render.messages import rules
from prjudge.verdict import Message
from support.tools import ROOT

SOURCES = [path for path in (ROOT / "src").rglob("*.py") if path.parent.name != "messages"]


def fields(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name is not None}


def test_no_id_stands_on_two_pages():
    assert sum(len(page.MESSAGES) for page in PAGES) == len(MESSAGES)


def test_japanese_takes_no_other_argument_and_holds_no_english_phrase():
    def is_wrong(english, japanese):
        prose = re.sub(r"`[^`]*`|\{[^}]*\}", "。", japanese)
        return fields(japanese) - fields(english) or re.search(r"\b[a-z]+ [a-z]+\b", prose)

    assert [key for key, texts in MESSAGES.items() if is_wrong(*texts)] == []


def test_each_message_in_the_code_is_in_the_catalogue_with_its_arguments():
    nodes = (node for path in SOURCES for node in ast.walk(ast.parse(path.read_text())))
    calls = [
        node
        for node in nodes
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("Message", "words")
    ]
    named = [
        (call.args[0].value, {each.arg for each in call.keywords})
        for call in calls
        if call.args and isinstance(call.args[0], ast.Constant)
    ]
    assert named
    assert [key for key, _ in named if key not in MESSAGES] == []
    assert [key for key, given in named if None not in given and fields(MESSAGES[key][0]) - given] == []


def test_every_rule_has_a_next_step_and_a_heading_in_the_manual():
    headings = set(re.findall(r"(?m)^#+ `?([a-z-]+)`?$", (ROOT / "docs/rules.md").read_text()))
    assert headings | {f"{rule} next" for rule in headings} == set(rules.MESSAGES)


@pytest.mark.parametrize(
    ("language", "text"), [("en", "and a{b}, Details more"), ("ja", "ほか a{b}、詳細 件")]
)
def test_arguments_are_names_lists_or_messages(language, text):
    assert say(Message("more", names=("a{b}", Message("details"))), language) == text
