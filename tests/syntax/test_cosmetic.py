import pytest

from prjudge.policy.load import parse_policy
from prjudge.syntax.cosmetic import passes_in_protected_area
from support.edits import edited, marked_edit

POLICY = parse_policy(b'action_bumps: ["actions/*", "acme/tools"]', "policy.yml")
A, B = "a" * 40, "b" * 40


def passes(marked, path=".github/workflows/test.yml"):
    return passes_in_protected_area(edited(path, *marked_edit(marked)), POLICY)


@pytest.mark.parametrize(
    "marked",
    [
        "# «a|あ»\na: 1\n",
        "\ufeffa: 1«\r|»\nb: |«\r|»\n  c«\r|»\n",
        "«|---\n»a:«\n  - b| [b]»\n",
        "a: «b|'b'»\n«on|'on'»: push\n",
        "a: &a {b: 1}\n# «a|b»\nc: {<<: *a}\n",
        "a: &«a|b» {b: 1}\nc: {<<: *«a|b»}\n",
        "a: 1\n«|# b:\n#   runs-on: c\n#   cache: true\n#   paths-ignore: [d]\n»",
        "a: !Ref b # «a|b»\n---\nc: ${{ d }}\n",
        "# yaml-language-server: $schema=a\n\n# «a|b»\na: 1\n",
        "a: 1 # zizmor: ignore[a]\n«|# why\n»b: '{{ c }}'\n",
        "# «a|b»\na: &a [1, 1]\n" + "".join(f"a{n}: &a [*a, *a, *a]\n" for n in range(50)),
    ],
    ids=lambda marked: f"{marked!a:.60}",
)
def test_yaml_comments_and_style_pass(marked):
    assert passes(marked)


@pytest.mark.parametrize(
    "marked",
    [
        "a: «1|'1'»\n",
        "a: «3.10|3.1»\n",
        "a: &«a|b» 1\nb: &«b|a» 2\nc: *a\n",
        "a: &«a|b» 1\nc: *a\n",
        "a: 1«| # newtool: ignore[a]»\n",
        "a: «yes|'yes'»\n",
        "a: «on|'on'»\n",
        "a: «22:22|'22:22'»\n",
        "a: «:b|':b'»\n",
        "a: «|''»\n",
        "«<<|'<<'»: {a: 1}\n",
        "a: «!Ref|!Sub» b\n",
        "a: >«|-»\n  b\n",
        "a: >\n  # «a|b»\n",
        "a: b«| »#c\n",
        "a:\n  b: 1\n«  |»c: 1\n",
        "a: 1\n«|---\n»b: 1\n",
        "«|%YAML 1.1\n»---\na: 1\n",
        "# «a|b»\na: 1\na: 1\n",
        "# «a|b»\na: [\n",
        '# «a|b»\na: "\\UFFFFFFFF"\n',
        "# «a|b»\na: " + "[" * 20_000 + "]" * 20_000,
        "# a«|\x85b: 1»\nc: 1\n",
        "«|#cloud-config\n»a: 1\n",
        "on: push«| # zizmor: ignore[a]»\n",
        "a: 1« # nosemgrep|»\nb: 2«| # nosemgrep»\n",
        "# renovate: depName=«a|b»\na: 1\n",
        "# «a|{{ .Values.a }}»\na: 1\n",
        "# «a|b»\na: {{ .Values.a }}\n",
    ],
    ids=lambda marked: f"{marked!a:.60}",
)
def test_other_yaml_edits_do_not(marked):
    assert not passes(marked)


@pytest.mark.parametrize(
    ("uses", "expected"),
    [
        ("actions/checkout@v4.1.«1|2»", True),
        ("actions/checkout@v4.«9.0|10.0»", True),
        ("actions/checkout@v4«|.1.2»", True),
        ("acme/tools/lint@0.3.«1|2»", True),
        (f"actions/checkout@«{A}|{B}» # v4.«1|2».0", True),
        (f"actions/checkout@«{A}|{B}» # v4.1.0", False),
        (f"actions/checkout@«{A}|{B}» # v«4|5».0.0", False),
        (f"actions/checkout@«{A}|{B}»", False),
        (f"actions/checkout@{A} # v«4|5».0.0", False),
        (f"actions/checkout@{A} # v4.0.0«| is what we use»", True),
        ("actions/checkout@v4 # «a|b»", True),
        (f"actions/checkout@«{A} # v4.1.0|v4.2.0»", False),
        ("actions/checkout@v«4|5»", False),
        ("actions/checkout@v4.«1.1|2»", False),
        ("actions/checkout@v4.«2|1».0", False),
        ("actions/checkout@v4.«1.0|2.0-rc.1»", False),
        ("actions/checkout@«v4|main»", False),
        ("actions/«checkout@v4.1|cache@v4.2»", False),
        ("acme/tools@0.«3|4».0", False),
        ("other/checkout@v4.1.«1|2»", False),
        ("actions/checkout@v4.1.«1|2»\n      with: {ref: «a|b»}", False),
        ("a\n      with: {uses: actions/checkout@v4.1.«1|2»}", False),
    ],
)
def test_bumps_of_named_actions(uses, expected):
    assert passes(f"jobs:\n  a:\n    steps:\n    - uses: {uses}\n") == expected


@pytest.mark.parametrize(
    ("path", "marked", "expected"),
    [
        ("auth/a.py", "# «a|b»\nx = 1\n", True),
        ("auth/a.py", "x = 1«|  # nosec»\n", False),
        ("auth/a.rs", "/// «a|b»\nstruct A;\n", True),
        ("auth/a.rs", "/// ```\n/// «a|b»\n/// ```\nstruct A;\n", False),
        ("infra/a.tf", "# «a|b»\n", False),
    ],
)
def test_code(path, marked, expected):
    assert passes(marked, path) == expected
