import json

import pytest

from prjudge.context.head import ContextError
from prjudge.context.retrieve import gather
from prjudge.errors import GitError
from support.cli import prjudge
from support.context import context
from support.repos import Special, two_commits

STEPS = "".join(f"    step{number} = {number}\n" for number in range(8))
PRICING = f"""from shop.money import round_money

def apply_discount(order, percent):
{STEPS}    amount = order.net_amount * percent
    emit("discount-applied", "price-tag")
{STEPS}    return amount

def unrelated():
    return 1
"""
REPRICED = PRICING.replace("order.net_amount * percent", "round_money(order.gross_amount * percent)").replace(
    '"discount-applied", "price-tag"', '"rebate-applied", "price-label"'
)
CALLER = "def checkout(order):\n    return apply_discount(order, 10)\n"
SHOP = {
    "shop/pricing.py": PRICING,
    "shop/money.py": "def round_money(amount):\n    return round(amount, 2)\n",
    "shop/checkout.py": CALLER,
    "shop/wholesale.py": "def apply_discount(order, percent):\n    return 0\n",
    "tests/test_pricing.py": "def test_discount():\n    assert apply_discount(None, 0) == 0\n",
    "reports/daily.sql": "SELECT sum(net_amount)\nFROM orders;\n",
    "web/cart.html": "<p>\n{{ order.netAmount }}\n</p>\n",
    "web/cart.css": ".price-tag {\n  color: red;\n}\n",
    "config/events.yml": "listen:\n  - discount-applied\n",
    **{f"shop/other{n}.py": f"def helper{n}(thing):\n    return thing\n" for n in range(30)},
}


def paths(snippets):
    return {snippet.path for snippet in snippets}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return two_commits(tmp_path_factory.mktemp("shop"), SHOP, {"shop/pricing.py": REPRICED})


@pytest.fixture(scope="module")
def snippets(shop):
    return context(shop)


@pytest.mark.parametrize(
    ("path", "text", "why"),
    [
        ("shop/pricing.py", "def apply_discount", "the rest of apply_discount, which the change edits"),
        ("shop/pricing.py", "return amount", "the rest of apply_discount"),
        ("shop/money.py", "round(amount, 2)", "defines round_money, which the changed lines call"),
        ("shop/checkout.py", "def checkout", "uses apply_discount, which the change edits; in checkout"),
        ("shop/wholesale.py", "return 0", "another definition of apply_discount"),
        ("tests/test_pricing.py", "assert", "tests apply_discount"),
        ("reports/daily.sql", "FROM orders", "still has net_amount"),
        ("web/cart.html", "netAmount", "still has netAmount"),
        ("web/cart.css", "color: red", "defines price-tag, which the changed lines drop"),
        ("config/events.yml", "listen", "still has discount-applied"),
    ],
)
def test_each_kind_of_tie_is_found_and_explained(snippets, path, text, why):
    assert any(why in each.why for each in snippets if each.path == path and text in each.text), snippets


def test_unrelated_code_and_the_diff_itself_are_left_out(snippets):
    assert not [path for path in paths(snippets) if "other" in path]
    assert not [each for each in snippets if "gross_amount" in each.text or "unrelated" in each.text]


def test_text_is_exactly_the_lines_of_the_head_and_none_twice(snippets):
    head = SHOP | {"shop/pricing.py": REPRICED}
    for path, start, end, _, text in snippets:
        assert text == "\n".join(head[path].split("\n")[start - 1 : end])
    lines = [(each.path, number) for each in snippets for number in range(each.start, each.end + 1)]
    assert len(lines) == len(set(lines))


@pytest.mark.parametrize("budget", [100, 300, 600])
def test_the_budget_holds(shop, budget):
    found = context(shop, f"model: {{context_characters: {budget}}}")
    assert 0 < sum(len(each.text) for each in found) <= budget


def test_a_bom_and_crlf_change_nothing(change, snippets):
    def windows(files):
        return {path: "\ufeff" + text.replace("\n", "\r\n") for path, text in files.items()}

    assert context(change(windows(SHOP), windows({"shop/pricing.py": REPRICED}))) == snippets


def test_only_git_s_line_breaks_count(change):
    caller = 'TITLE = "a\x0cb\u2028c"\n' + "\n" * 10 + CALLER
    found = context(change(SHOP | {"shop/checkout.py": caller}, {"shop/pricing.py": REPRICED}))
    assert [(each.start, each.end) for each in found if each.path == "shop/checkout.py"] == [(12, 13)]


@pytest.mark.parametrize(
    "head",
    [
        pytest.param({"shop/pricing.py": None}, id="file deleted"),
        pytest.param({"shop/pricing.py": PRICING.replace("apply_discount", "rebate")}, id="name changed"),
    ],
)
def test_users_of_what_was_removed(change, head):
    found = [each for each in context(change(SHOP, head)) if each.path == "shop/checkout.py"]
    assert "apply_discount, which the change removes" in found[0].why


def test_importers_of_a_moved_file(change):
    base = {"lib/rounding.js": "export default 1;\n", "app.js": "import one from './lib/rounding';\n"}
    assert paths(context(change(base, {"lib/rounding.js": None, "lib/cents.js": "export default 1;\n"}))) == {
        "app.js"
    }


def test_callers_and_callees_in_the_changed_file(change):
    text = f"def round_money(x):\n    return x\n\n{REPRICED}\n{CALLER}"
    found = context(change({"a.py": text.replace("round_money(order", "(order")}, {"a.py": text}))
    assert {"defines round_money", "uses apply_discount"} <= {each.why.split(",")[0] for each in found}


def test_the_call_whose_argument_changed_comes_first_and_a_line_with_the_same_expression_next(change):
    call = "def total(cart):\n    return convert_price(\n" + "        0,\n" * 8 + "        {},\n    )\n"
    base = SHOP | {
        "a/total.py": call.format("math.floor(cart.sum / 3)"),
        "z/rates.py": "def convert_price(*parts):\n    return sum(parts)\n",
        "z/split.py": f"def third(cart):\n{STEPS}    return math.floor(cart.sum / 3)\n",
        "z/tiles.py": "def tiles(width):\n    return floor(width)  # This should do.\n",
    }
    found = context(change(base, {"a/total.py": call.format("math.floor(cart.sum / 4)")}))
    assert [(each.path, each.why) for each in found if each.path != "a/total.py"] == [
        ("z/rates.py", "defines convert_price, which the changed lines call"),
        ("z/split.py", "has the expression with cart, sum, 3, as a replaced line did; in third"),
    ]


def test_a_much_used_name_yields_its_definition_and_a_sample_of_users(change):
    users = {f"a/user{n}.py": f"def job{n}():\n    round_money({n})\n" for n in range(300)}
    repo = change(SHOP | users, {"shop/pricing.py": REPRICED})
    assert {"shop/money.py", "shop/checkout.py"} <= paths(context(repo))
    repo = change(SHOP | users, {"shop/money.py": "def round_money(amount, unit):\n    return amount\n"})
    found = context(repo)
    assert len(paths(found)) == 20
    assert "(301 other files have the name)" in found[-1].why


def test_one_broken_caller_is_not_drowned_by_a_large_change(change):
    names = " + ".join(f"shared_name{n}" for n in range(30))
    noise = {f"big/noise{n}.py": f"def noise{n}():\n    return {names}\n" for n in range(40)}
    head = {
        "shop/pricing.py": PRICING.replace("(order, percent)", "(order)"),
        "big/new.py": f"def fresh():\n    return {names}\n",
    }
    assert "shop/checkout.py" in paths(context(change(SHOP | noise, head)))


def test_users_of_a_bumped_package_and_not_of_its_neighbours(change):
    manifest = '{\n "dependencies": {\n  "date-tools": "2.0.0",\n  "left-pad": "1.3.0"\n }\n}\n'
    base = {
        "package.json": manifest,
        "pad.js": "import pad from 'left-pad';\n",
        "date.js": "import dependencies from 'date-tools';\n",
    }
    assert paths(context(change(base, {"package.json": manifest.replace("1.3.0", "1.3.1")}))) == {"pad.js"}


def test_prose_gets_no_context_for_its_plain_words(change):
    assert context(change(SHOP, {"docs/guide.md": "The checkout rounds the amount of an order.\n"})) == []


@pytest.mark.parametrize(("text", "found"), [("…", set()), ("—", set()), ("割引", {"web/label.js"})])
def test_a_word_in_any_script_is_a_tie_and_punctuation_is_none(change, text, found):
    base = SHOP | {"shop/label.py": f'print("{text}")\n', "web/label.js": f'alert("{text}");\n'}
    assert paths(context(change(base, {"shop/label.py": 'print("")\n'}))) == found


def test_an_edit_to_a_comment_reaches_no_other_file(change):
    head = {"shop/pricing.py": PRICING.replace("    amount =", "    # Calls round_money.\n    amount =")}
    assert paths(context(change(SHOP, head))) == {"shop/pricing.py"}


def test_an_edit_to_a_docstring_reaches_no_other_file(change):
    text = PRICING.replace("percent):\n", 'percent):\n    """Take some off.\n\n    {}\n    """\n')
    base, head = ({"shop/pricing.py": text.format(words)} for words in ("Exact.", "See round_money(x)."))
    assert paths(context(change(SHOP | base, head))) == {"shop/pricing.py"}


def test_a_name_in_a_docstring_or_a_comment_ties_nothing(change):
    prose = {
        "shop/a.py": 'def a():\n    """Runs after\n    apply_discount.\n    """\n',
        "shop/b.py": "b = 1  # Not the net_amount.\n",
        "web/c.js": "/*\n  Like apply_discount.\n*/\nlet c;\n",
    }
    found = paths(context(change(SHOP | prose, {"shop/pricing.py": REPRICED})))
    assert "shop/checkout.py" in found
    assert found.isdisjoint(prose)


@pytest.mark.parametrize(
    "use", ["max_items-1", "size-max_items", "MaxItems", "--max-items", "cart->maxItems"]
)
def test_a_name_is_found_in_any_style(change, use):
    repo = change(
        {"a.go": "const maxItems = 1\n", "b.txt.tmpl": f"{use}\n"}, {"a.go": "const maxItems = 2\n"}
    )
    assert paths(context(repo)) == {"b.txt.tmpl"}


def test_bulk_is_left_out(change):
    bulk = {
        "vendor/lib/a.py": CALLER,
        "node_modules/a/a.js": CALLER,
        "web/app.min.js": CALLER,
        "web/bundle.js": "apply_discount();" * 200,
        "shop/api.py": f"# Code generated by a tool. DO NOT EDIT.\n{CALLER}",
        "shop/client.py": CALLER,
        ".gitattributes": "shop/client.py linguist-generated\n",
        "yarn.lock": "discount-applied\n",
        "shop/picture.py": b"\0" + CALLER.encode(),
        "shop/link.py": Special("120000", "apply_discount"),
        **{
            f"lang/{tag}.php": "<?php $a = 'discount-applied';\n"
            for tag in ("de", "fr", "pt-BR", "kab", "en")
        },
    }
    found = paths(context(change(SHOP | bulk, {"shop/pricing.py": REPRICED})))
    assert found.intersection(bulk) == {"lang/en.php"}


def test_credentials_and_hidden_paths_are_not_shown(change):
    token = "ghp_" + "a1B2" * 9
    private = {".env": "apply_discount=1\n", "internal/plan.py": CALLER}
    base = SHOP | private | {"shop/checkout.py": CALLER.replace("10", repr(token))}
    found = context(change(base, {"shop/pricing.py": REPRICED}), "model: {hidden_paths: ['internal/**']}")
    assert paths(found).isdisjoint(private)
    assert "[masked credential]" in str(found)
    assert token[4:] not in str(found)


@pytest.mark.parametrize(
    "head",
    [{"internal/plan.py": REPRICED}, {"internal/plan.py": None, "plan.py": REPRICED}],
    ids=["edited", "moved out"],
)
def test_a_hidden_file_gives_no_clue_to_its_content(change, head):
    repo = change(SHOP | {"internal/plan.py": PRICING}, head)
    assert context(repo, "model: {hidden_paths: ['internal/**']}") == []


def without_blobs(repo, missing):
    for path in missing:
        blob = repo.git("rev-parse", f"change:{path}")
        (repo.path / ".git" / "objects" / blob[:2] / blob[2:]).unlink()
    return repo


def test_a_few_missing_blobs_are_survived_and_many_are_a_failure(change):
    repo = without_blobs(change(SHOP, {"shop/pricing.py": REPRICED}), ["shop/other0.py"])
    assert "shop/checkout.py" in paths(context(repo))
    with pytest.raises(ContextError, match="lacks 10 files"):
        context(without_blobs(repo, [f"shop/other{n}.py" for n in range(1, 10)]))


@pytest.mark.parametrize("step", ["complete", "blobs"])
def test_a_failure_never_passes_for_no_context(shop, monkeypatch, step):
    def fail(*_):
        raise GitError("the line is down")

    subject = shop.subject()
    monkeypatch.setattr(subject.repository, step, fail)
    with subject.repository, pytest.raises(ContextError, match="the line is down") as caught:
        gather(subject)
    assert caught.value.rule == "context-failed"


def test_a_change_too_large_to_read_is_a_failure(change):
    with pytest.raises(ContextError, match="too large to read"):
        context(change(SHOP, {"a.py": "a = 1\n", "b.py": "b = 1\n"}), "limits: {files: 2}")


@pytest.mark.parametrize("seed", ["1", "2", "3"])
def test_the_command_prints_the_same_snippets_in_every_process(shop, snippets, seed):
    done = prjudge(
        "context", "--repo", shop.path, "--head", "change", "--format", "json", env={"PYTHONHASHSEED": seed}
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout) == {"snippets": [each._asdict() for each in snippets]}


def test_the_command_s_text_is_numbered_and_safe_for_a_terminal(change):
    repo = change({"a.py": PRICING, "b\nx\udcff.py": CALLER.replace("10", "'\x1b[2J'")}, {"a.py": REPRICED})
    shown = prjudge("context", "--repo", repo.path, "--head", "change").stdout
    assert "b\\nx\\udcff.py:1-2  uses apply_discount, which the change edits; in checkout\n" in shown
    assert "     2      return apply_discount(order, '\\x1b[2J')\n" in shown
    assert shown.endswith(" of 48,000\n")


def test_the_command_says_when_there_is_nothing(shop):
    done = prjudge("context", "--repo", shop.path, "--head", "main")
    assert (done.returncode, done.stdout) == (
        0,
        "No context: the change is empty. Check the base and the head.\n",
    )


def test_a_pull_request_gets_the_context_that_a_clone_gets(github, snippets):
    github.commit("main", SHOP)
    pull = github.open_pull({"shop/pricing.py": REPRICED})
    done = prjudge("context", pull.url, "--format", "json", env=github.env())
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout) == {"snippets": [each._asdict() for each in snippets]}


def test_a_clone_without_blobs_is_told_what_to_do(shop, tmp_path):
    shop.git("config", "uploadpack.allowFilter", "true")
    clone = tmp_path / "clone"
    shop.git("clone", "-q", "--bare", "--filter=blob:none", shop.path.as_uri(), str(clone))
    done = prjudge("context", "--repo", clone, "--head", "change")
    assert (done.returncode, done.stdout) == (2, "")
    assert "clone without --filter" in done.stderr
