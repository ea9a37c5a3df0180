import pytest
from codeowners import path_to_regex
from hypothesis import given
from hypothesis import strategies as st

from prjudge.policy.codeowners import CodeOwners
from prjudge.policy.owners import Ownership, ownership
from support.repos import Special


@pytest.mark.parametrize(
    ("lines", "path", "owners"),
    [
        ("*.js @writer", "a/b.js", "@writer"),
        ("*.js @writer\n* @reader", "b.js", "@reader"),
        ("/apps/ @writer\n/apps/free", "apps/free/a", ""),
        ("*.JS @writer", "b.js", "@base"),
        ("*.js @writer # not @reader", "b.js", "@writer"),
        ("*.js # ask @reader", "b.js", ""),
        ("docs/* @writer", "docs/a.md", "@writer"),
        ("docs/* @writer", "docs/deep/a.md", "@base"),
        ("apps/ @writer", "a/apps/b/c", "@writer"),
        ("/docs/ @writer", "a/docs/b", "@base"),
        ("**/logs @writer", "a/logs/b", "@writer"),
        ("a/**/z @writer", "a/b\nc/z", "@writer"),
        ("my\\ docs/\t@org/team  writer@example.com", "my docs/a", "@org/team writer@example.com"),
        ("c#/ @writer", "c#/a", "@writer"),
        (r"app/\[id\]/ @writer", "app/[id]/a", "@writer"),
        ("!a @writer", "!a", "@base"),
        ("[ab].js @writer", "a.js", "@base"),
        ("a\\\\[ @writer", "a", "@base"),
        ("a[ @writer", "a[", "@base"),
        ("\\#a @writer", "#a", "@base"),
        ("a writer", "a", "@base"),
        ("a @writer, @reader", "a", "@base"),
    ],
)
def test_codeowners_as_github_reads_it(lines, path, owners):
    text = f"* @base\n\n{lines}\n"
    for content in (
        text.encode(),
        text.replace("\n", "\r").encode(),
        text.replace("\n", "\r\n").encode("utf-8-sig"),
    ):
        assert CodeOwners(content).rules_for([path])[path].owners == tuple(owners.split())


def joined(*names):
    return st.lists(st.sampled_from(names), min_size=1, max_size=4).map("/".join)


PATTERNS = st.tuples(
    st.sampled_from(["", "/"]),
    joined("a", "ab", "*", "**", "a*", "*b", "?", "a**b"),
    st.sampled_from(["", "/"]),
).map("".join)


@given(st.lists(PATTERNS, max_size=6), st.lists(joined("a", "b", "ab", "aab", "é"), max_size=20))
def test_patterns_match_as_in_the_codeowners_library(patterns, paths):
    lines = list(enumerate(map(path_to_regex, patterns), 1))
    expected = {path: line for path in paths for line, pattern in lines if pattern.search(path)}
    found = CodeOwners("\n".join(patterns).encode()).rules_for(paths)
    assert {path: rule.line for path, rule in found.items()} == expected


def test_many_wildcards_and_many_paths():
    paths = [f"{n}/{'a' * 200}" for n in range(700)]
    rules = CodeOwners(b"*" + b"a*" * 30 + b" @writer\n" + b"*a" * 30 + b"*b @reader")
    assert rules.owners_of(paths) == dict.fromkeys(paths, ("@writer",))


def owned(repo, author="author", policy="", in_team=lambda team, login: None):
    subject = repo.subject(policy)
    change = subject.change._replace(author=author)
    return ownership(subject.repository, subject.owners_commit, change, subject.policy, in_team)


@pytest.mark.parametrize(
    ("base", "expected"),
    [
        ({"keep": ""}, True),
        ({"CODEOWNERS": "* @writer @AUTHOR"}, True),
        ({"CODEOWNERS": "a.py @author\nb.py @writer"}, False),
        ({"CODEOWNERS": "a.py @author"}, True),
        ({"CODEOWNERS": "* author@example.com"}, False),
        ({".github/CODEOWNERS": "* @writer", "CODEOWNERS": "* @author"}, False),
        ({".github/CODEOWNERS": "", "CODEOWNERS": "* @writer"}, True),
        ({"CODEOWNERS": "* @writer", "docs/CODEOWNERS": "* @author"}, False),
        ({"docs/CODEOWNERS": "* @writer"}, False),
        ({"CODEOWNERS": "* @writer\n" + "#" * 3_000_000}, False),
        ({"CODEOWNERS": "* @writer\n".encode("utf-16")}, False),
        ({"CODEOWNERS": "* @author # café\n".encode("latin-1")}, True),
        ({".gitea/CODEOWNERS": ".*\\.py @writer"}, False),
        ({".gitea/CODEOWNERS": ".*\\.py @author"}, True),
        ({".github/codeowners": "* @writer"}, False),
        ({"CODEOWNERS": "a.py @writer, @reader"}, False),
        ({"CODEOWNERS": "[ab].py @writer"}, False),
        ({"CODEOWNERS": "c/[ab].py @writer\nc.py writer"}, True),
        ({"CODEOWNERS": Special("120000", "elsewhere")}, False),
    ],
)
def test_ownership(change, base, expected):
    assert owned(change(base, {"a.py": "a\n", "b.py": "b\n"})) == Ownership(expected)


def test_teams_and_unknown_authors(change):
    repo = change({"CODEOWNERS": "* @org/core"}, {"a.py": "a\n", "CODEOWNERS": "* @author"})
    assert owned(repo) == Ownership(False, ("@org/core",))
    assert owned(repo, in_team=lambda team, login: (team, login) == ("@org/core", "author")).owns_all
    assert owned(repo, in_team=lambda team, login: False) == Ownership(False)
    assert owned(repo, policy="teams: {Org/Core: ['@Author']}").owns_all
    assert not owned(repo, author=None, in_team=lambda team, login: True).owns_all


def test_the_teams_of_a_file():
    assert CodeOwners(b"* @org/web @writer\na @org/api @org/web # @org/old").teams() == [
        "@org/api",
        "@org/web",
    ]
