import re
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

from prjudge.areas.contents import KINDS
from prjudge.errors import PolicyError
from prjudge.git.local import LocalRepository
from prjudge.policy.bundled import bundled, bundled_path
from prjudge.policy.document import Document
from prjudge.policy.load import load_policy, named_policy, parse_policy
from prjudge.policy.validate import schema, well_formed
from support.repos import GIT_ENV, Special

DEFAULT = named_policy("default")
DOCS = Path(__file__).parents[2] / "docs"
OWN = (
    "protected:\n  ledger:\n    paths: [src/ledger/]\nmodel:\n  house_rules: |\n    金額は整数。\n    Two.\n"
)
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))


def parse(text):
    return parse_policy(text if isinstance(text, bytes) else text.encode(), "p.yml")


def area(policy, name):
    return next((area for area in policy.protected if area.name == name), None)


@pytest.mark.parametrize("name", ["default", "strict"])
def test_a_bundled_policy_is_valid_and_reads_the_same_as_a_file(name):
    content = Path(bundled_path(f"{name}.yml")).read_bytes()
    assert well_formed(Document(content, name))
    assert parse(content)[1:] == named_policy(name)[1:]
    assert parse(content).stamp.hash == named_policy(name).stamp.hash


def test_the_schema_the_defaults_and_the_reference_are_in_step():
    Draft7Validator.check_schema(schema())
    reference = (DOCS / "policy.md").read_text()

    def compare(part, defaults):
        assert set(part["properties"]) - {"extends"} == set(defaults)
        for key, value in defaults.items():
            entry = part["properties"][key]
            assert entry["description"]
            assert re.search(rf"[`.]{key}[`.]", reference)
            if value and "properties" in entry:
                compare(entry, value)
            elif not isinstance(value, dict | list):
                assert entry["default"] == value

    compare(schema(), bundled("default"))
    assert schema()["definitions"]["protectedArea"]["properties"]["contents"]["items"]["enum"] == list(KINDS)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# é\n",
        "---\n",
        "{}",
        "version: 1",
        "protected:\nmodel:\n  hidden_paths:\ndrop:\n",
        "protected:\n  auth:\n",
    ],
)
def test_an_empty_policy_is_the_default(text):
    assert parse(text)[1:] == DEFAULT[1:]
    assert parse(text).stamp.hash == DEFAULT.stamp.hash


@pytest.mark.parametrize(
    "content",
    [
        OWN.encode("utf-8-sig"),
        OWN.encode("utf-16"),
        OWN.replace("\n", "\r\n"),
        f"\n---\n# note\n{OWN}\n\n...\n",
    ],
    ids=["bom", "utf-16", "crlf", "markers"],
)
def test_a_file_as_people_save_it(content):
    assert parse(content) == parse(OWN)


def test_lists_add_and_values_replace():
    policy = parse("extends: strict\nprotected: {auth: {words: [guard, auth]}}\nlimits: {files: 50.0}")
    assert area(policy, "auth").words == (*area(DEFAULT, "auth").words, "guard")
    assert (policy.limits.files, policy.limits.diff_bytes) == (50, DEFAULT.limits.diff_bytes)
    assert type(policy.limits.files) is int
    assert (policy.thresholds.defect_probability, policy.thresholds.business_logic) == (None, "everywhere")
    assert parse("thresholds: {defect_probability: null}").thresholds.defect_probability is None
    assert named_policy("default") == DEFAULT


def test_a_list_of_actions_replaces_the_default():
    lists = [parse(text).action_bumps for text in ("", "action_bumps: [actions/*]", "action_bumps: []")]
    assert lists == [("*/*",), ("actions/*",), ()]
    assert named_policy("strict").action_bumps == ()


def test_a_policy_of_the_first_release_opens():
    policy = parse(Path(__file__).with_name("policy-0.1.0.yml").read_bytes())
    assert (policy.thresholds.confidence, policy.model.depth, policy.action_bumps) == (0.8, "thorough", ())
    assert (policy.limits.attempts, area(policy, "auth").spare_tests) == (5, True)


def test_drop():
    policy = parse(
        "drop: {protected: {payments: all, ci: all, auth: {words: [login]}}, steering: [SKILL.md]}\n"
        "protected: {ci: {paths: [pipelines/]}}"
    )
    assert area(policy, "payments") is None
    assert (area(policy, "ci").paths, area(policy, "ci").words) == (("pipelines/",), ())
    assert set(area(DEFAULT, "auth").words) - set(area(policy, "auth").words) == {"login"}
    assert set(DEFAULT.steering) - set(policy.steering) == {"SKILL.md"}


def test_anchors_and_merge_keys():
    policy = parse("protected:\n  a: &a {reason: one, paths: [a/]}\n  b: {<<: *a, reason: two}")
    assert (area(policy, "b").reason, area(policy, "b").paths) == ("two", ("a/",))


def test_the_hash_follows_the_rules_and_not_their_spelling():
    same = parse("assets: [b, a]  # note\nmodel: {max_cost_usd: 2}\nexamples: [{path: a, expect: model}]")
    assert same.stamp.hash == parse("model: {max_cost_usd: 2.0}\nassets: [a, b]").stamp.hash
    assert same.stamp.hash != parse("model: {max_cost_usd: 2.5}\nassets: [a, b]").stamp.hash


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("\nprotcted:\n", 2, "unknown key `protcted`: did you mean `protected`?"),
        ("protected:\n  a:\n    path: [a]\n", 3, "unknown key `path` in protected.a: did you mean `paths`?"),
        ("confidence: 0.9", 1, "it belongs under `thresholds`"),
        ("model:\n  api_key: x", 2, "the keys here are provider,"),
        (
            "critical:\n  a: {paths: [a], contents: [kubernetes]}",
            2,
            "under the name of an area in `protected`",
        ),
        ("limits: {}\n\nlimits: {}", 3, "`limits` already stands on line 1"),
        ("thresholds:\n  confidence: .nan", 2, ".nan is not a finite number"),
        ("model:\n  max_cost_usd: .inf", 2, "not a finite number"),
        (f"limits:\n  files: {'9' * 5000}", 2, "not a finite number"),
        ("thresholds:\n  confidence: 80", 2, "thresholds.confidence must be at most 1, not 80"),
        ("thresholds:\n  confidence: true", 2, "must be a number, not true"),
        ("thresholds:\n  confidence:\n", 2, "must be a number, not empty"),
        ("thresholds:\n  defect_probability:\n", 2, "write null to turn it off"),
        ("review:\n  inline: no", 2, 'must be true or false, not "no"'),
        ("language: jp", 1, 'must be en or ja, not "jp"'),
        ("version: 2\nnew: 1", 1, "upgrade prjudge"),
        ("version: true", 1, "version must be 1"),
        ("extends: ../other.yml", 1, "must be default, strict, or a shared policy as OWNER/REPO/PATH@REF"),
        ("- a", 1, "the policy must be a mapping"),
        ("assets: img/", 1, "assets must be a list"),
        ("assets:\n  - a\n  - src\\img", 3, "has a backslash"),
        ("assets:\n  - *.png", 2, "put it in quotes"),
        ("assets:\n  - **/img", 2, "put it in quotes"),
        ("assets:\n  - !img", 2, "reads as a YAML tag"),
        ("assets:\n  - #img\n", 2, "must be a glob"),
        ("human_authors:\n  - @author", 2, "put the value in quotes"),
        ("human_authors: ['@org/team']", 1, "a team or an e-mail address will not do"),
        ("teams:\n  core: [writer]", 2, "each key of teams must be a team"),
        ("action_bumps: [actions/checkout@v4]", 1, "with no version"),
        ("model:\n\tname: x", 2, "indent with spaces"),
        ("assets: [a\nlimits: {}", 2, "from line 1"),
        ("language:\xa0en\nlimits: {}", 2, "no-break or full-width spaces"),
        ("```yaml\n{}\n```", 1, "remove the Markdown fence"),
        ("limits: {files: '10'}", 1, "remove the quotes"),
        ("%YAML 9.9\n---\na: b", 1, "YAML"),
        ('a: "\\U99999999"', 1, "its escapes"),
        ("{}\n---\n{}", 2, "one YAML document"),
        (b"\nlanguage: \x8f\xe3", 2, "save the file as UTF-8"),
        ("protected:\n  payment: {reviewers: [writer]}", 2, "would match nothing"),
        ("protected:\n  a:\n    words: [src/a]", 3, "globs go under paths"),
        ("protected:\n  auth:\n    words: []", 3, "use `drop`"),
        ("protected:\n  a:\n    added_lines: ['']", 3, "a plain text of 3 to 200 characters"),
        ("steering: []", 1, "use `drop`"),
        ("drop:\n  protected: {payment: all}", 2, "`payment` is not a default area"),
        ("drop:\n  protected: {auth: {words: [logn]}}", 2, 'the nearest is "login"'),
        ("drop:\n  steering: [CODEOWNERS]", 2, "no policy can unprotect it"),
        ("model:\n  prices: {m: {input: 1}}", 2, "needs `input` and `output`"),
        ("examples:\n  - {path: a, expect: inert}", 2, "never inert"),
        ("examples:\n  - {expect: model}", 2, "either `path` or `paths`"),
        ("examples:\n  - {path: ../a, expect: model}", 2, "from the repository's root"),
        ("assets: &a [*a]", 1, "use fewer aliases"),
        (BOMB, 1, "use fewer aliases"),
        ("a: " + "[" * 5000, 1, "levels deep"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_error_names_its_line_and_fix(text, line, message):
    with pytest.raises(PolicyError) as caught:
        parse(text)
    assert str(caught.value).startswith(f"p.yml:{line}: ")
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({".github/prjudge.yml": "", ".github/prjudge.yaml": ""}, "keep one"),
        ({".github/prjudge.yml": "", ".gitea/prjudge.yml": ""}, "keep one"),
        ({".github/prjudge.yml": "", ".github/PRJudge.yml": ""}, "keep one"),
        ({".GitHub/Prjudge.YML": "nope: 1"}, ".GitHub/Prjudge.YML:1: unknown key"),
        ({".forgejo/prjudge.yaml": "nope: 1"}, ".forgejo/prjudge.yaml:1: unknown key"),
        ({".prjudge.yml": "nope: 1"}, ".prjudge.yml:1: unknown key"),
        ({".github/prjudge.yml": Special("120000", "../other.yml")}, "a regular file"),
        ({".github/prjudge.yml": "#" * 300_000}, "256 KiB"),
        ({".github/prjudge.yaml": "nope: 1"}, ".github/prjudge.yaml:1: unknown key"),
    ],
)
def test_a_commit_whose_policy_cannot_be_used(change, files, message):
    repository = LocalRepository(str(change(files, {}).path), GIT_ENV)
    with pytest.raises(PolicyError, match=message):
        load_policy(None, repository, *repository.commits("main"))
