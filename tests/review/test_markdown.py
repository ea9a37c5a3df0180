import re

import pytest
from markdown_it import MarkdownIt

from prjudge.review.check import assess
from prjudge.review.markdown import to_comment, to_inline, to_markdown
from prjudge.review.result import PERSPECTIVES, Review, Scope
from prjudge.verdict import Note, Usage
from support.reviews import finding, place, requirement, review_answer

HEADINGS = {
    "en": ["Result", "Finding details", "Requirements", "Scope and unverified items", "Change summary"],
    "ja": ["レビュー結果", "指摘詳細", "要求との対応", "確認範囲・未確認事項", "変更概要"],
}
HOSTILE = (
    "@team #7 | cell \\| ![x](https://example.com/i.png) <img src=x> [a]: b\n\n### 6. More\n"
    "<!-- prjudge v1 --> ``` \x1b[2J ##[error]x\n::error::y www.example.com \u202e"
)


@pytest.fixture(scope="module")
def review(shop):
    subject = shop.subject()

    def build(language="en", name="main", **parts):
        source = Note("from-issue", (name,))
        names = (name,)
        gaps = (Note("gap-not-text", names),)
        scope = Scope(
            name,
            name,
            "a" * 40,
            name,
            "b" * 40,
            9,
            names,
            frozenset(),
            names,
            (source,),
            ((name, name),),
            gaps,
        )
        assessment = assess(review_answer(**parts), subject, {"S1": source})
        return Review(assessment, scope, language, name, "quick", "", Usage())

    return build


def html(markdown):
    return MarkdownIt("commonmark").enable("table").render(markdown)


def sections(markdown):
    return re.findall(r"<h3>\d\. (.*)</h3>", html(markdown))


def crowded(review, language, findings, requirements, text):
    details = dict.fromkeys(("title", "trigger", "actual", "expected", "impact", "evidence", "fix"), text)
    rows = [requirement(str(n), text=text, note=text) for n in range(requirements)]
    rows[-1]["status"] = "partial"
    return review(
        language,
        views=dict.fromkeys(PERSPECTIVES, ("ok", text)),
        findings=[finding(**details | {"fix": f"{n} {text}"}) for n in range(findings)],
        requirements=rows,
        unverified=[text] * findings,
        summary=[text] * 4,
        remaining_risk=text,
    )


@pytest.mark.parametrize(
    ("language", "phrases"),
    [
        ("en", ["[must] (blocking): 1", "[nitpick] (non-blocking): 0", "[must] (blocking): medium"]),
        ("en", ["F-01 / Stray code: The order is printed", "| 2. Stray code | **problem** | F-01 |"]),
        (
            "ja",
            [
                "【must】（blocking）：中",
                "【question】（blocking）：0 件",
                "| 2. 不要コード混入 | **問題あり** | F-01 |",
            ],
        ),
    ],
)
def test_a_review_has_five_sections_all_counts_and_fifteen_rows(review, language, phrases):
    text = to_markdown(review(language))
    assert sections(text) == HEADINGS[language]
    assert re.findall(r"(?m)^\| (\d+)\. ", text) == [str(number) for number in range(1, 16)]
    assert [phrase for phrase in phrases if phrase not in text] == []
    assert "**" not in html(text), "bold closes before Japanese too"


def test_empty_sections_say_so(review):
    text = to_markdown(review(findings=[], requirements=[], summary=["One point."]))
    assert "### 2. Finding details\n\nNone\n" in text
    assert "### 3. Requirements\n\nNo source states a requirement.\n" in text
    assert text.endswith("- One point.\n- Files changed: 1. Lines changed: 9.\n")


@pytest.mark.parametrize("language", ["en", "ja"])
def test_untrusted_text_stays_text_wherever_it_stands(review, language):
    def shown(text):
        details = dict.fromkeys(("title", "trigger", "actual", "expected", "impact", "evidence", "fix"), text)
        made = review(
            language,
            text,
            views={"tests": ("ok", text)},
            findings=[finding(**details, place=place(text, 1))],
            requirements=[requirement(text=text, note=text)],
            unverified=[text],
            remaining_risk=text,
            summary=[text, text],
        )
        return f"{to_markdown(made)}\n\n{to_inline(made, made.assessment.findings[0])}"

    def tags(markdown):
        return [tag for tag in re.findall(r"<(\w+|!)", html(markdown)) if tag != "code"]

    hostile = shown(HOSTILE)
    assert tags(hostile) == tags(shown("plain"))
    assert not re.search(r"@|#7|://|www\.", re.sub(r"<code>.*?</code>", "", html(hostile)))
    assert not re.search(r"(?m)<!--|##\[|^\s*::|[\x1b\u202e]", hostile)


def test_a_review_that_fits_is_not_folded_and_links_its_places(review):
    text = to_comment(review(), 65_536, lambda commit, path, line: f"https://example.com/{commit[0]}/{line}")
    assert "[`shop/coupons.py:10`](https://example.com/b/10)" in text
    assert "Folded" not in text


@pytest.mark.parametrize("language", ["en", "ja"])
@pytest.mark.parametrize(
    ("findings", "requirements", "text"),
    [(12, 5, "long words " * 200), (150, 300, "a usual sentence " * 8), (400, 400, "<&>" * 100)],
    ids=["long texts", "many findings", "texts that grow when escaped"],
)
def test_a_long_review_keeps_five_sections_and_says_what_was_folded(
    review, language, findings, requirements, text
):
    comment = to_comment(crowded(review, language, findings, requirements, text), 65_000)
    assert len(comment) <= 65_000
    assert sections(comment) == HEADINGS[language]
    assert len(re.findall(r"(?m)^\| \d+\. ", comment)) == 15
    assert re.search(rf"blocking[)）]\W+{findings}\b", comment)
    assert "#### F-01" in comment
    assert f"**R-{requirements:03}**" in comment, "the one that is not met stays"
    notice = "\n".join(line for line in comment.splitlines() if line.startswith(">"))
    assert "--preview" in notice
    detailed = len(re.findall("#### F-", comment))
    assert (f"F-{detailed + 1:02}" in notice) is (detailed < findings)
    assert ("R-" in notice) is (comment.count("| **R-") < requirements)


@pytest.mark.parametrize("start", ["Use:\n", ""])
def test_a_block_of_code_in_a_finding_stays_one(review, start):
    fix = f"{start}```python\nif order:\n    log('</details> @team')\n```\nThen <b>test</b>."
    page = html(to_markdown(review(findings=[finding(fix=fix)])))
    assert "<pre><code>if order:\n    log('&lt;/details&gt; @team')\n</code></pre>" in page
    assert "<p>Then &lt;b&gt;test&lt;/b&gt;.</p>\n</li>" in page
