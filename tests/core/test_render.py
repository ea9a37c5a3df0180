"""Untrusted text stays text in every output."""

import csv
import io
import json
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from prjudge.policy.load import named_policy
from prjudge.record import from_record, to_record
from prjudge.render import escape
from prjudge.render.catalogue import say
from prjudge.render.comment import to_markdown
from prjudge.render.sarif import to_sarif
from prjudge.render.text import to_text
from prjudge.verdict import (
    UNJUDGED,
    Approver,
    Bump,
    Clearance,
    Examination,
    Finding,
    Message,
    Note,
    PolicyStamp,
    Reason,
    Risk,
    Run,
)
from support.gate import CLEAN, Model
from support.hostile import PIECES, SECRET

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
hostile = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)


class Page(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.tags, self.prose, self.all, self._in_code = [], "", "", False
        self.feed(MARKDOWN.render(markdown))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self._in_code = tag == "code"

    def handle_endtag(self, tag):
        self._in_code = False

    def handle_comment(self, data):
        self.tags.append("comment")

    def handle_data(self, data):
        self.all += data
        self.prose += " " if self._in_code else data


def quoted(text):
    return Message("quoted", text=text)


def verdict_with(text, language="en"):
    findings = CLEAN._replace(summary=text, risks=(Risk("design", "suggestion", text, 2, text),))
    return UNJUDGED._replace(
        layer="model",
        reasons=(Reason("model-risk", text, quoted(text), 3), Reason("model-risk", None, quoted(text))),
        notes=(Note("unresolved-teams", (text,)),),
        examination=Examination(text, "prompt", "quick", (Run(findings),)),
        policy=PolicyStamp(text, None, "hash"),
        base="a" * 40,
        head="b" * 40,
        paths=(text,),
        language=language,
    )


def cleared_with(text):
    return verdict_with(text)._replace(
        approved=True, layer="reviewer", cleared_by=(Clearance(text, "override", text),)
    )


@given(hostile, st.sampled_from([verdict_with, cleared_with, lambda text: verdict_with(text, "ja")]))
def test_a_comment_keeps_its_shape_and_links_nothing(text, make):
    markdown = to_markdown(make(f"{text} x"))
    page, plain = Page(markdown), Page(to_markdown(make("x")))
    assert [tag for tag in page.tags if tag != "code"] == [tag for tag in plain.tags if tag != "code"]
    assert not re.search(r"@|#\d|://|www\.|\$|:\w+:", page.prose)
    assert "<!--" not in markdown


@given(hostile)
def test_no_output_holds_a_command_an_escape_or_a_secret(text):
    verdict = verdict_with(text)
    outputs = [
        to_text(verdict),
        to_markdown(verdict),
        *map(escape.json_line, (to_record(verdict), to_sarif(verdict))),
    ]
    for output in outputs:
        assert not re.search(r"(?m)^\s*::|##\[|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e\u2028]", output)
        assert SECRET[4:] not in output
        output.encode()
    assert len(outputs[0].split("\n")) == len(to_text(verdict_with("x")).split("\n"))
    assert json.loads(outputs[2])["verdict"] == "needs_human"


@given(hostile)
def test_a_table_keeps_its_cells(text):
    page = Page(
        f"| a | b | c |\n|---|---|---|\n| {escape.prose(text, True)} | {escape.code(text, True)} | end |"
    )
    assert set(page.tags) <= {"table", "thead", "tbody", "tr", "th", "td", "code"}
    assert page.all.split()[-1] == "end"


@pytest.mark.parametrize(
    "text",
    ["a < b && c[0] * _d_", "1. # first", "- dash", "ask @writer about #12", "C:\\dir\\", "上限は`0`です"],
)
def test_prose_reads_as_it_was_written(text):
    assert Page(escape.prose(text)).all.strip() == text.replace("`", "")


@pytest.mark.parametrize(
    ("text", "markdown"),
    [
        ("from https://example.com/a, not here", "from `https://example.com/a`, not here"),
        ("(ask @writer).", "(ask `@writer`)."),
        ("see https://example.com/a_(b).", "see `https://example.com/a_(b)`."),
        ("((...))", "((...))"),
    ],
)
def test_a_sentence_s_punctuation_stays_outside_a_code_span(text, markdown):
    assert escape.prose(text) == markdown


@pytest.mark.parametrize("text", ["=1+1", " +1", "-1", "@A1", "\t=1"])
def test_a_cell_is_no_formula(text):
    [[cell]] = csv.reader(io.StringIO(escape.cell(text)))
    assert cell.startswith("'")


def test_sarif_has_a_rule_and_a_place_for_each_result():
    [run] = to_sarif(verdict_with("src/a b.py"))["runs"]
    places = [result["locations"][0]["physicalLocation"] for result in run["results"]]
    assert [(each["artifactLocation"]["uri"], each["region"]["startLine"]) for each in places] == [
        ("src/a%20b.py", line) for line in (3, 1, 2)
    ]
    assert [result["level"] for result in run["results"]] == ["error", "error", "note"]
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == ["model-risk"]


FILES = "https://example.com/acme/app/blob/{commit}/{path}"


def stopped_by(*reasons, **facts):
    change = {"base": "a" * 40, "head": "b" * 40, "paths": ("src/a b.py", "old.py"), "file_url": FILES}
    return UNJUDGED._replace(layer="model", reasons=reasons, removed_paths=("old.py",), **(change | facts))


def risk(text, path="src/a b.py", finding="F1"):
    return Reason("model-risk", path, Message("quoted", text=text), 3, finding=finding)


@pytest.mark.parametrize(
    ("path", "links"),
    [
        ("src/a b.py", [f"https://example.com/acme/app/blob/{'b' * 40}/src/a%20b.py#L3"]),
        ("old.py", [f"https://example.com/acme/app/blob/{'a' * 40}/old.py#L3"]),
        ("../../../elsewhere", []),
    ],
)
def test_a_changed_file_links_to_the_commit_that_has_it(path, links):
    assert (
        re.findall('href="(.*?)"', MARKDOWN.render(to_markdown(stopped_by(risk("It fails.", path))))) == links
    )


@given(hostile)
def test_a_path_or_a_code_block_cannot_leave_its_link_or_its_item(text):
    def page(name):
        reason = risk(f"See:\n```py\nx{name.replace('```', '`` `')}x\n```\nThen.", f"a{name}")
        return to_markdown(stopped_by(reason, paths=(reason.path,)))

    html = MARKDOWN.render(page(text))
    assert all(
        link.startswith("https://example.com/acme/app/blob/b") for link in re.findall('href="(.*?)"', html)
    )
    tags, plain = ([tag for tag in Page(page(each)).tags if tag not in ("code", "a")] for each in (text, "x"))
    assert (tags, SECRET[4:] in html) == (plain, False)


@pytest.mark.parametrize("lead", ["Use:\n", "Use: "])
def test_a_code_block_in_a_finding_keeps_its_lines(lead):
    html = MARKDOWN.render(
        to_markdown(stopped_by(risk(f"{lead}```python\nif a < b:\n    stop()\n```\nThat is all.")))
    )
    assert "<pre><code>if a &lt; b:\n    stop()\n</code></pre>\n<p>That is all.</p>\n</li>" in html


def test_a_code_block_keeps_its_lines_in_a_terminal():
    text = to_text(stopped_by(risk("Use:\n```\n::stop()\n```")))
    assert "  F1 src/a b.py:3: Use:\n    | ```\n    | ::stop()\n    | ```\n" in text


def test_open_and_fixed_findings_are_shown_by_id():
    fixed = Finding(
        "F1", Risk("correctness", "warning", "old.py", 1, "It may be empty."), True, "It returns."
    )
    verdict = stopped_by(risk("It may be zero.", finding="F2"), findings=(fixed,), attempts=(2, 5))
    text = " ".join(Page(to_markdown(verdict)).all.split())
    assert "F2 src/a b.py:3 — It may be zero. Fixed F1 old.py — It may be empty. It returns." in text
    assert "stopped 2 of at most 5" in text
    assert "F2 src/a b.py:3: It may be zero." in to_text(verdict)


def test_each_step_is_given_once_and_only_real_approvers_are_named():
    rules = ("low-confidence", "defect-probability", "hidden-path", "steering-file")
    reasons = [Reason(rule, None, Message("quoted", text="x")) for rule in rules]
    approvers = (Approver("area", ("auth",), ("expert",)), Approver("owners", ("old.py",), ("@admin",)))
    assert to_markdown(stopped_by(*reasons, approvers=approvers)).split("**Next**\n\n")[1].split("\n\n")[
        0
    ] == (
        "- A smaller change with tests is easier to be sure of.\n"
        "- To pass as it is, this needs each of these:\n"
        "  - an approval by a reviewer of the area `auth` (`expert`)\n"
        "  - an approval by a code owner of `old.py` (`@admin`)"
    )


def test_a_wait_gives_its_time_unless_something_else_stops_the_change():
    young = Reason("dependency-young", None, Message("quoted", text="x"), until="2030-01-02T03:04:00Z")
    bumps = (Bump("kite", "1.0.0", "1.0.1", "2029-12-30T03:04:00Z", ("GHSA-1",)),)
    waiting = to_markdown(stopped_by(young, bumps=bumps))
    assert "approved automatically after 2030-01-02 03:04 UTC unless something changes" in waiting
    assert "`kite` `1.0.0` → `1.0.1` — released 2029-12-30 03:04 UTC, fixes `GHSA-1`" in waiting
    unanswered = stopped_by(
        young, findings=(Finding("F1", Risk("data", "warning", None, None, "It drops rows.")),)
    )
    assert all("It drops rows." in render(unanswered) for render in (to_markdown, to_text))
    assert "automatically" not in to_markdown(stopped_by(young, risk("x")))
    assert [each["who"] for each in to_record(stopped_by(young, risk("x")))["reasons"]] == ["time", "author"]


def test_a_record_reads_back_as_it_was_written():
    finding = Finding("F1", Risk("correctness", "warning", "a.py", 1, "x"))
    facts = {"approvers": (Approver("writer"),), "bumps": (Bump("a", "1", "2"),), "attempts": (1, 5)}
    record = json.loads(escape.json_line(to_record(verdict_with("x")._replace(findings=(finding,), **facts))))
    assert json.loads(escape.json_line(to_record(from_record(record)))) | {"time": ""} == record | {
        "time": ""
    }


def test_one_reason_for_many_files_is_said_once():
    reasons = tuple(Reason("protected-path", f"auth/{n}.py", quoted("it signs people in")) for n in range(8))
    verdict = UNJUDGED._replace(layer="machine", reasons=reasons)
    shown, _, folded = to_markdown(verdict).partition("<details>")
    assert "- `auth/0.py`, `auth/1.py`, `auth/2.py`, `auth/3.py`, `auth/4.py`, and 3 more — it signs" in shown
    assert ("auth/7.py" in folded, to_text(verdict).count("it signs people in")) == (True, 1)


def test_the_commonest_reasons_have_no_english_sentence_in_japanese(change):
    paths = (
        "auth/a.py",
        "pii/a.py",
        "migrations/a.py",
        "billing/a.py",
        "a.tf",
        "deploy/a",
        ".circleci/a",
        "setup.py",
    )
    files = dict.fromkeys(
        (*paths, "AGENTS.md", "CODEOWNERS", ".gitattributes", ".github/prjudge.yml"), "x = 1\n"
    )
    stopped = change(
        {"package.json": '{"dependencies": {"a": "1.0.0"}}'},
        files | {"package.json": '{"dependencies": {"a": "2.0.0"}}'},
    )
    plain, unsure = change({}, {"a.py": "x = 1\n"}), CLEAN._replace(confidence=0.5, defect_probability=0.5)
    reasons = (
        *stopped.verdict().reasons,
        *plain.verdict().reasons,
        *plain.verdict(examiner=Model(unsure)).reasons,
    )
    assert {reason.area for reason in reasons} > {area.name for area in named_policy("default").protected}
    assert [each.message for each in reasons if re.search("[a-z]+ [a-z]+", say(each.message, "ja"))] == []
