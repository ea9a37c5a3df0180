"""The git reader: the facts of a change, whatever the user's or the repository's configuration says."""

import json
import os
import subprocess

import pytest

from prjudge.git.local import LocalRepository
from prjudge.git.replay import same_change
from support.cli import prjudge
from support.repos import GIT_ENV, Repo, Special

TEXT = "".join(f"line {n}\n" for n in range(20))


def test_the_facts_of_each_kind_of_file(change):
    base = {"a/x.png": TEXT, "gone.txt": "bye\n", "link": "text\n", "run.sh": "true\n", "same.txt": "1\n"}
    head = {
        "a/x.png": None,
        "b/x.png": TEXT.replace("line 5\n", "++ five\ndiff --git a/x b/x\n"),
        "gone.txt": None,
        "link": Special("120000", "same.txt"),
        "run.sh": Special("100755", "true\n"),
        "module": Special("160000", "a" * 40),
        "sjis.txt": "上限".encode("shift_jis"),
        "z\n\udcff/上限 *.txt": "no newline",
    }
    files = {file.path: file for file in change(base, head).subject().change.files}
    assert {path: (file.status, file.sides[-1].mode) for path, file in files.items()} == {
        "b/x.png": ("renamed", "100644"),
        "gone.txt": ("deleted", "100644"),
        "link": ("modified", "120000"),
        "run.sh": ("modified", "100755"),
        "module": ("added", "160000"),
        "sjis.txt": ("added", "100644"),
        "z\n\udcff/上限 *.txt": ("added", "100644"),
    }
    assert list(files["b/x.png"].added()) == [(6, "++ five"), (7, "diff --git a/x b/x")]
    assert (list(files["b/x.png"].removed()), files["b/x.png"].lines_changed) == ([(6, "line 5")], 3)
    assert list(files["z\n\udcff/上限 *.txt"].added()) == [(1, "no newline")]
    assert files["sjis.txt"].new[3:] == (None, "上限".encode("shift_jis"))


def test_a_blob_that_is_missing_or_too_large_leaves_the_rest_readable(change):
    repo = change({"big": "1\n"}, {"big": "2\n" * 5000, "lost.txt": "lost\n", "small.txt": "3\n"})
    blob = repo.git("rev-parse", "change:lost.txt")
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    files = repo.subject("limits: {file_bytes: 2000}").change.files
    assert [(file.path, file.new.text, bool(file.patch)) for file in files] == [
        ("big", None, False),
        ("lost.txt", None, False),
        ("small.txt", "3\n", True),
    ]


def test_a_folder_in_place_of_an_unread_file_is_not_approved(change):
    repo = change({"big": "1\n" * 5000}, {"big": None, "big/a.py": "x = 1\n"})
    verdict = repo.verdict("limits: {file_bytes: 2000}")
    assert (verdict.route, verdict.paths) == ("human", ("big", "big/a.py"))


@pytest.mark.parametrize(("renames", "read"), [(4, True), (5, False)])
def test_a_rename_counts_as_one_file(change, renames, read):
    base = {f"a/{n}.py": f"{n}\n" * 9 for n in range(renames)}
    head = dict.fromkeys(base) | {f"b{path}": text for path, text in base.items()}
    assert change(base, head).subject("limits: {files: 5}").change.contents_read is read


MOVES = [
    ("src/a/cart.py", "src/b/cart.py", True),
    ("src/a/requests.py", "src/requests.py", False),
    ("src/a/__init__.py", "src/b/__init__.py", False),
    ("tools/boot_hook.go", "server/boot_hook.go", False),
    ("a/x_windows_amd64.go", "a/x_linux_amd64.go", False),
    ("design/a.svg", "public/a.svg", False),
    ("notes/deploy.md", "plugin/commands/deploy.md", False),
    ("docs/a.md", "docs/prompts/a.md", False),
    ("tests/fixtures/x.py", "tests/fixtures/conftest.py", False),
    ("src/a/UserCard.tsx", "src/a/MemberCard.tsx", True),
    ("src/a/user_card.test.ts", "src/b/member_card.test.ts", True),
    ("docs/a/intro.md", "docs/b/getting-started.md", True),
    ("tests/fixtures/a.json", "tests/fixtures/b.json", True),
    ("img/a.svg", "b.svg", True),
    ("src/a/notes.txt", "src/a/notes.py", False),
    ("src/a/helpers.py", "src/a/json.py", False),
    ("src/a/helpers.py", "src/a/__init__.py", False),
    ("src/a/site_build.js", "src/a/site_build.config.js", False),
    ("src/a/disk_plan9.go", "src/a/disk_linux.go", False),
    ("src/a/disk_test.go", "src/a/disk_usage.go", False),
    ("src/a/json.py", "src/b/a/json.py", True),
    ("src/a/json.py", "src/json.py", False),
    ("src/old/middleware.ts", "src/middleware.ts", False),
    ("scripts/reset_all.php", "public/reset_all.php", False),
    ("lib/open_up.rb", "config/initializers/open_up.rb", False),
    ("misc/build.rs", "crate/build.rs", False),
    ("misc/setup.py", "setup.py", False),
    ("misc/package.json", "packages/a/package.json", False),
    ("tests/fixtures/a/package.json", "tests/fixtures/b/package.json", False),
    ("misc/values.yaml", "deploy/values.yaml", False),
    ("misc/run", "bin/run", False),
    ("misc/check.py", ".hooks/check.py", False),
    *(
        (f"{folder}/tidy.py", "src/tidy.py", False)
        for folder in ("tests", "tests/fixtures", "docs", "vendor/a", "examples", "gen", "_old")
    ),
]


@pytest.mark.parametrize(("old", "new", "stays"), MOVES)
def test_a_move_that_changes_what_a_file_is_shows_all_of_it(change, old, new, stays):
    beside = {".gitattributes": "gen/** linguist-generated\n", "crate/Cargo.toml": "[package]\n"}
    files = change(beside | {old: TEXT}, {old: None, new: TEXT}).subject().change.files
    read = {file.path: (file.status, file.lines_changed) for file in files}
    assert read == ({new: ("renamed", 0)} if stays else {old: ("deleted", 20), new: ("added", 20)})


def test_a_file_that_moves_into_a_folder_of_its_own_name(change):
    files = change({"a": TEXT}, {"a": None, "a/b.py": TEXT, "a/c.py": "c\n"}).subject().change.files
    assert [(file.path, file.lines_changed) for file in files] == [("a", 20), ("a/b.py", 20), ("a/c.py", 1)]


def rows(word, count=120_000):
    return "".join(f"{word} {n:07}\n" for n in range(count))


BIG = rows("row")
TOUCHED = "first\n" + BIG.replace("row 0060000", "sixty") + "last\n"
TURNED = "".join(reversed(BIG.splitlines(keepends=True)))


@pytest.mark.parametrize(
    ("base", "head", "read"),
    [
        pytest.param({}, {"a.csv": BIG, "b.csv": BIG}, False, id="new"),
        pytest.param({"a.csv": BIG * 2}, {"a.csv": None}, False, id="deleted"),
        pytest.param({"a.csv": BIG}, {"a.csv": rows("ROW")}, False, id="rewritten at the same size"),
        pytest.param({"a.csv": BIG * 2}, {"a.csv": "x" * len(BIG * 2)}, False, id="one long line"),
        pytest.param({"a.csv": BIG + rows("end")}, {"a.csv": rows("end") + TURNED}, False, id="reordered"),
        pytest.param({}, {"yarn.lock": BIG * 2}, False, id="named like a lock file"),
        pytest.param({}, {"a.png": BIG * 2}, False, id="named like an image"),
        pytest.param({"a/a.txt": BIG}, {"a/a.txt": None, "a/a.py": BIG}, False, id="recast"),
        pytest.param({"a.csv": BIG}, {"a.csv": TOUCHED}, True, id="small edit"),
        pytest.param({"a/a.py": BIG}, {"a/a.py": None, "b/a.py": TOUCHED}, True, id="moved and edited"),
        pytest.param({"go.sum": BIG}, {"go.sum": rows("ROW")}, True, id="lock file"),
        pytest.param({}, {"a.png": "\0" + BIG * 2}, True, id="image"),
    ],
)
def test_a_change_that_is_surely_too_large_is_not_read(change, base, head, read):
    repo = change({"keep": "keep\n"} | base, head)
    assert repo.subject().change.contents_read is read
    if not read:
        assert "too-large" in [reason.rule for reason in repo.verdict().reasons]


def test_listing(change):
    repo = change({"a": "1", "b/c": Special("120000", "../a")}, {"d": "2"})
    local = LocalRepository(str(repo.path), GIT_ENV)
    [head] = local.commits("change")
    modes = {path: entry.mode for path, entry in local.listing(head, 3).items()}
    assert (modes, local.listing(head, 2)) == ({"a": "100644", "b/c": "120000", "d": "100644"}, None)


def test_the_fingerprint_follows_the_edit_and_not_the_commits(change):
    def fingerprint(base, head):
        return change({"a": "1\n"} | base, head).subject().change.fingerprint

    plain = fingerprint({}, {"a": "2\n"})
    assert fingerprint({"other": "x"}, {"a": "2\n"}) == plain
    others = [({"a": "0\n"}, {"a": "2\n"}), ({}, {"a": "3\n"}), ({}, {"a": Special("100755", "2\n")})]
    assert len({plain, *(fingerprint(*each) for each in others)}) == 4


def test_no_configuration_changes_the_facts_or_runs_anything(change, tmp_path):
    repo = change(
        {"a.txt": TEXT, ".gitattributes": "* diff=x filter=x\n"}, {"a.txt": None, "上限.txt": TEXT + "x\n"}
    )
    repo.checkout()

    def record(head="change", **env):
        done = prjudge("judge", "--repo", repo.path, "--head", head, "--format", "json", env=env)
        return json.loads(done.stdout) | {"time": None}

    clean, trap = record(), f"touch {tmp_path / 'ran'};"
    commands = (
        "diff.x.textconv",
        "diff.x.command",
        "diff.external",
        "filter.x.clean",
        "core.fsmonitor",
        "core.pager",
    )
    settings = dict.fromkeys(commands, trap) | {
        "diff.renames": "false",
        "diff.noprefix": "true",
        "diff.context": "0",
    }
    (tmp_path / "attributes").write_text("* linguist-generated -diff\n")
    for name, value in (settings | {"core.attributesFile": str(tmp_path / "attributes")}).items():
        repo.git("config", name, value)
        repo.git("config", "--file", str(tmp_path / ".gitconfig"), name, value)
    (repo.path / ".git/info").mkdir()
    (repo.path / ".git/info/attributes").write_text("* linguist-generated -diff\n")
    repo.git("replace", "change", "main")
    assert (
        record(HOME=str(tmp_path), GIT_EXTERNAL_DIFF=trap, GIT_DIFF_OPTS="-u0", GIT_DIR="/nowhere") == clean
    )
    (repo.path / "a.txt").write_text("edited\n")
    assert "uncommitted" in record("main", HOME=str(tmp_path))["reasons"][0]["message"]
    assert not (tmp_path / "ran").exists()


def test_a_linked_work_tree_a_subfolder_and_sha256(tmp_path):
    path = tmp_path / "repo"
    subprocess.run(
        ["git", "init", "-q", "-b", "main", "--object-format=sha256", path], env=GIT_ENV, check=True
    )
    repo = Repo(path)
    repo.commit(
        "change", {"src/a.py": "x = 1\n# One.\n"}, parent=repo.commit("main", {"src/a.py": "x = 1\n"})
    )
    repo.git("worktree", "add", "-q", str(tmp_path / "linked"), "change")
    assert prjudge("judge", cwd=tmp_path / "linked/src").returncode == 0


def test_the_scratch_directory_is_removed(change, tmp_path):
    repo, scratch = change({"a.py": "x = 1\n"}, {"a.py": "x = 2\n"}), tmp_path / "scratch"
    scratch.mkdir()
    done = prjudge("judge", "--repo", repo.path, "--head", "change", env={"TMPDIR": str(scratch)})
    assert (done.returncode, done.stderr, os.listdir(scratch)) == (1, "", [])


FIRST, LAST = TEXT.replace("line 0", "first"), TEXT.replace("line 19", "last")
BOTH = FIRST.replace("line 19", "last")


@pytest.mark.parametrize(
    ("approved", "new_base", "new_head", "same"),
    [
        pytest.param({"a": FIRST}, {"b": "1"}, {"a": FIRST}, True, id="base moved elsewhere"),
        pytest.param({"a": FIRST}, {"a": LAST}, {"a": BOTH}, True, id="clean merge"),
        pytest.param({"a": FIRST}, {"a": LAST}, {"a": BOTH + "more\n"}, False, id="merge and more"),
        pytest.param({"a": FIRST}, {"a": LAST}, {"a": FIRST}, False, id="undoes the base"),
        pytest.param(
            {"a": FIRST}, {"a": TEXT.replace("line 0", "rival")}, {"a": FIRST}, False, id="conflict"
        ),
        pytest.param({"a": FIRST, "b": "1"}, {"b": "1"}, {"a": FIRST}, True, id="part landed"),
        pytest.param({"a": FIRST, "b": "1"}, {}, {"a": FIRST}, False, id="part dropped"),
        pytest.param({"a": FIRST}, {"a": LAST}, {"a": Special("100755", BOTH)}, False, id="new mode"),
        pytest.param({"a": None}, {"a": LAST}, {"a": None}, False, id="deletes a later edit"),
    ],
)
def test_same_change(change, approved, new_base, new_head, same):
    repo = change({"a": TEXT}, approved)
    first = repo.git("rev-parse", "main"), repo.git("rev-parse", "change")
    tip = repo.commit("main", new_base)
    second = tip, repo.commit("again", new_head, parent=tip)
    assert same_change(LocalRepository(str(repo.path), GIT_ENV), first, second, 2**20) is same


@pytest.mark.parametrize(("bare", "branch"), [(True, "develop"), (False, "origin/main")])
def test_the_default_branch(tmp_path, bare, branch):
    repo = Repo(tmp_path, bare=bare)
    repo.git("update-ref", "refs/remotes/origin/main", repo.commit("develop", {"a": "1"}))
    repo.commit("develop", {"a": "2"})
    repo.git("symbolic-ref", "HEAD", "refs/heads/develop")
    local = LocalRepository(str(tmp_path), GIT_ENV)
    assert local.commits(local.default_branch()) == [repo.git("rev-parse", branch)]
