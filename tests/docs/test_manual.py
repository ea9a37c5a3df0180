"""The manual's commands parse, its examples load, and its links lead somewhere."""

import importlib
import json
import re
import shlex
import textwrap

import pytest
from jsonschema import Draft4Validator
from markdown_it import MarkdownIt
from ruamel.yaml import YAML

from prjudge.cli import COMMANDS, Parser
from prjudge.policy.load import parse_policy
from prjudge.record import to_record
from prjudge.verdict import UNJUDGED
from support.cli import prjudge
from support.openapi import operation
from support.tools import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("skills/*/SKILL.md")]
TOKENS = {page: MarkdownIt("commonmark").enable("table").parse(page.read_text()) for page in PAGES}


def fences(language):
    return [
        pytest.param(token.content, id=f"{page.name}:{token.map[0] + 1}")
        for page, tokens in TOKENS.items()
        for token in tokens
        if token.type == "fence" and token.info == language
    ]


def calls(script):
    for line in script.replace("\\\n", " ").splitlines():
        if found := re.match(r"(?:\w+=\S+ +)*(?:bin/)?prjudge (.*)", line):
            yield shlex.split(re.split(r" [>|] ", found[1])[0], comments=True)


COMMAND_LINES = [pytest.param(call, id=fence.id) for fence in fences("sh") for call in calls(fence.values[0])]


@pytest.mark.parametrize("words", COMMAND_LINES)
def test_a_command_parses(words):
    parser = Parser(prog=words[0], allow_abbrev=False)
    importlib.import_module(f"prjudge.cli.{words[0]}").configure(parser)
    assert vars(parser.parse_args(words[1:]))


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help_and_an_example(name):
    done = prjudge(name, "--help")
    assert (done.returncode, done.stdout.startswith(f"usage: prjudge {name}")) == (0, True)
    assert name in [each.values[0][0] for each in COMMAND_LINES]


@pytest.mark.parametrize(
    "text", [each for each in fences("yaml") if each.values[0].startswith("# .github/prjudge.yml")]
)
def test_a_policy_loads_and_changes_something(text):
    example, default = (parse_policy(content.encode(), "example") for content in (text, ""))
    assert example._replace(stamp=None) != default._replace(stamp=None)


@pytest.mark.parametrize("script", [each for each in fences("sh") if each.values[0].startswith("gh api")])
def test_a_request_meets_githubs_description(script):
    path, body = re.fullmatch(r"gh api repos/OWNER/REPO(\S+) .*?\n(.*)END\n", script, re.DOTALL).groups()
    wanted = operation("POST", "/repos/{owner}/{repo}" + path)["requestBody"]["content"]["application/json"]
    assert list(Draft4Validator(wanted["schema"]).iter_errors(json.loads(textwrap.dedent(body)))) == []


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    inline = [child for token in TOKENS[page] for child in token.children or ()]
    targets = [
        each.attrs.get("href") or each.attrs.get("src")
        for each in inline
        if each.type in ("link_open", "image")
    ]
    for target in (target for target in targets if "://" not in target):
        path, _, anchor = target.partition("#")
        file = page.parent / path if path else page
        assert file.exists(), target
        assert not anchor or anchor in anchors(file), target


def test_the_manual_names_every_page_input_output_and_key_of_the_record():
    action = YAML(typ="safe").load(ROOT / "action.yml")
    named = {
        "README.md": [f"(docs/{page.name})" for page in ROOT.glob("docs/*.md")],
        "docs/github.md": [f"`{name}`" for name in (*action["inputs"], *action["outputs"])],
        "docs/cli.md": [f"`{name}`" for name in (*to_record(UNJUDGED), *COMMANDS)],
    }
    assert [
        name for page, names in named.items() for name in names if name not in (ROOT / page).read_text()
    ] == []
