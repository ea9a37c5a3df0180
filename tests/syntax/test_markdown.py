import pytest

from prjudge.syntax.inert import is_inert_file
from support.edits import change_of, edited, marked_edit


def is_inert(marked, path="docs/guide.md"):
    file = edited(path, *marked_edit(marked))
    return is_inert_file(file, change_of(file))


@pytest.mark.parametrize(
    "marked",
    [
        "# «Old|New» title\n\nText.\n",
        "«A|The» guide.\nSee [it](https://example.com), `code` and *more*.\n",
        "One« |\n»two.\n",
        "Text.\n«|\n## More\n\n- one\n  1. two, e.g. version 1.2.3 (50% off)\n»",
        "\ufeff---\r\ntitle: A\r\n---\r\n\r\n«本|棚»です。\r\n",
        "«Old|New» text.\n\n[a]: https://example.com\n",
        '<p align="center"><a href="/"><img src="a.png"></a></p>\n\n«Old|New» text.\n',
        "<details>\n<summary>A</summary>\n\n«Old|New» text.\n\n</details>\n",
        "Due «ot|on» 2024-01-«01|02».\n",
        ":::note\n\n«Old|New» text.\n\n:::\n",
        "«Old|New» text.\n\n```jinja\n{% raw %}\n>>> a\n```\n\nWrite `{{ a }}`.\n",
    ],
    ids=ascii,
)
def test_prose_is_inert(marked):
    assert is_inert(marked)


@pytest.mark.parametrize(
    "marked",
    [
        "[a](https://example.«com|org»)\n",
        "[«guide|sign in»](https://example.com)\n",
        "«[a](/a)|a»\n",
        "![a](«a|b».png)\n",
        "«A|The» [guide](https://example.com).\n",
        "| a | b |\n|---|---|\n| «one|two» | c |\n",
        "> Quoted\n«Old|New» text.\n",
        "Text.\n«|\n>>> open('a')\n»",
        ">>> print('a')\n«a|b»\n",
        ">>> print('a')\n«|# Title\n»",
        "    >>> 1\n    1\n«\n|»Text.\n",
        "Run `a\n«b|c»\nd`.\n",
        "See [the\n«guide|login»\npage](/a).\n",
        '[a](/a "the\n«old|new»\ntitle")\n',
        "[a]:\n«one|two»\n",
        "```\n«a|b»\n```\n",
        "```\na\n«|\n»b\n```\n",
        "«|- Item\n\n»    rm it\n",
        "«|Text.\n\n»Status: draft\n",
        "Call «us|555-0100».\n",
        "<div>\n«a|b»\n</div>\n",
        "<Demo code={`\n\n«a|b»\n\n`} />\n",
        '<div class="mermaid">\n\ngraph «a|b»\n\n</div>\n',
        "<iframe>\n\n«a|b»\n\n</iframe>\n",
        "<CodeBlock>\n\n«a|b»\n\n</CodeBlock>\n",
        '<div title="a\n\n«a|b»\n\n">\n',
        "<details>\n```sh\n\nmake «a|b»\n\n```\n",
        "export const a = `\n\n«a|b»\n\n`\n",
        "[a]\n\n[a]: /«a|b»\n",
        "[a]: /a\n«|[a]: /b\n»",
        "[a](/a) and [b]\n\n«|[b]: /b\n»",
        "Text«| [a](javascript:b)».\n",
        "See «it|www.example.com».\n",
        "See «it|example.org».\n",
        "See «it|example&#46;org».\n",
        "Write to «us|help@example.com».\n",
        "See https://example.com/«a|b».\n",
        "See https://example.com/a«| »b\n",
        "See https://example.com/a«|*b*»\n",
        "See https://example.com/a、«b|c»\n",
        "Run `«a|b»`.\n",
        "The key is 3f9c2e71b8d04a6«5|6».\n",
        "The key is CB:84:06:9B:«D6|D7».\n",
        "The key is 4AEE 18F8\n3AFD «EB23|EB24».\n",
        "Press <kbd>«A|B»</kbd>.\n",
        "Press <kbd>A</kbd> <b>«a|b».\n",
        "A <!-- version -->«1|2»<!-- end -->.\n",
        "A <b>{% raw %}</b>\n\n«a|b»\n",
        "> [!«NOTE|TIP»]\n> Text.\n",
        "So $«a|b»$ holds.\n",
        "```«sh|py»\na\n```\n",
        "Text.\n\n«|    »rm it\n",
        "«|<!-- a -->\n»",
        "Run <code>«a|b»</code>.\n",
        "<div><script>\n\n«a|b»\n\n</script></div>\n",
        "<div><!--\n\n«a|b»\n\n--></div>\n",
        "---\ndraft: «true|false»\n---\n",
        "+++\ndraft = «true|false»\n+++\n",
        "---\ntitle: A\n\ndraft: «true|false»\n---\n",
        "«|Text.\n»---\ndraft: true\n---\n",
        "Text«| {{ site.secret }}».\n",
        "Dear {{ name }},\n\n«a|b»\n",
        "{% if a %}\n\n«a|b»\n\n{% endif %}\n",
        '«|--8<-- "a"\n»',
        "«|::: package\n»",
        "«|import A from 'a'\n»",
        "«|[[Other page]]\n»",
        "Text«|&#x202e;».\n",
        "Text«|\r    rm it».\n",
        ">" * 30 + " [a](/«a|b»)\n",
        "«a|b»" + "[" * 100_000,
    ],
    ids=lambda marked: f"{marked!a:.60}",
)
def test_anything_else_is_not(marked):
    assert not is_inert(marked)


@pytest.mark.parametrize("path", ["docs/a.mdx", "docs/a.txt", "LICENSE.md", "prompts/a.md"])
def test_only_documentation_is_inert(path):
    assert not is_inert("«Old|New» text.\n", path)


@pytest.mark.parametrize(
    ("path", "beside", "expected"),
    [
        ("README.md", ["main.go"], True),
        ("src/shop/readme.ja.md", ["src/shop/a.py"], True),
        ("CHANGELOG.md", ["package.json", "vite.config.ts", ".eslintrc.js"], True),
        ("docs/guide.md", ["main.go", "docs/conf.py"], True),
        ("packages/ui/docs/guide.md", ["packages/ui/index.ts"], True),
        ("notes/plan.md", ["main.go"], True),
        (".github/CONTRIBUTING.md", [], True),
        ("specs/basket.md", [], False),
        ("docs/spec.md", [], True),
        ("AGENTS.md", [], False),
        ("help.md", ["main.go"], False),
        ("bot/system.md", ["bot/run.sh"], False),
        ("bot/texts/hello.md", ["bot/main.py"], False),
        ("src/texts/hello.md", [], False),
        ("views/hello.md", [], False),
        ("src/docs/help.md", [], False),
        ("docs/prompts/README.md", [], False),
        ("docs/SystemPrompt.md", [], False),
        ("mail_templates/welcome.md", [], False),
        ("testdata/README.md", [], False),
        (".github/pull_request_template.md", [], False),
        (".changeset/calm-owls.md", [], False),
    ],
)
def test_what_counts_as_documentation(path, beside, expected):
    file = edited(path, "a", "b")
    assert is_inert_file(file, change_of(file, beside=beside)) == expected
