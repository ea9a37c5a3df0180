"""However GitHub's API distorts or withholds objects, the facts are those of a local repository."""

import pytest

from prjudge.forges import Forbidden, ForgeError
from prjudge.forges.http import together
from prjudge.git.local import LocalRepository
from prjudge.policy.places import CODEOWNERS_PATHS
from prjudge.pull.subject import pull_subject
from prjudge.subject import local_subject
from support.github_server import Reply
from support.repos import GIT_ENV

BASE = {".github/prjudge.yml": "language: ja\n", "CODEOWNERS": "* @author\n", "src/a.py": "a = 1\n"}


def read(github, pull):
    """All that a judgement on the model route reads."""
    forge = github.forge()
    subject = pull_subject(forge, forge.pull(pull.number))
    assert subject.repository.files(pull.base_tip, CODEOWNERS_PATHS, 100) == {"CODEOWNERS": b"* @author\n"}
    subject.repository.complete(subject.change.base)
    return subject.change, subject.policy


def locally(github, pull):
    with LocalRepository(str(github.repo.path), GIT_ENV) as repository:
        subject = local_subject(repository, pull.base_tip, pull.head, author="author")
    return subject.change, subject.policy


def behind_its_base(github, base, head):
    github.commit("main", BASE | base)
    pull = github.open_pull(head)
    github.commit("main", {"src/later.py": "b = 1\n"})
    return pull


def spread(content):
    return {f"src/p{number}/inner/f.py": f"{content} = {number}\n" for number in range(299)}


@pytest.mark.parametrize(
    ("base", "head", "requests"),
    [
        pytest.param({}, {"src/a.py": "a = 2\n", "src/new.py": "b = 1\n"}, 9, id="typical"),
        pytest.param(spread("a"), spread("b"), 18, id="299 files"),
        pytest.param({}, {f"{n}.png": b"\0%d" % n for n in range(299)}, 11, id="299 images"),
        pytest.param({}, {"logo.png": b"\0"}, 9, id="one image"),
        pytest.param({}, {"long.txt": "long line\n" * 60_000}, 8, id="text that GitHub cuts"),
        pytest.param({}, {"a.txt": "é".encode("latin-1"), "b.txt": "é".encode("utf-16")}, 10, id="not UTF-8"),
        pytest.param({}, {"late.bin": b"a" * 9000 + b"\0"}, 8, id="a late NUL"),
        pytest.param({"caf\udce9/a": "1\n"}, {"caf\udce9/a": "2\n"}, 12, id="a name that is not UTF-8"),
        pytest.param({"src/x": "1\n"}, {"src/x": None, "src/x/y": "1\n"}, 9, id="a file becomes a folder"),
        pytest.param({}, dict.fromkeys(BASE), 9, id="everything is deleted"),
    ],
)
def test_same_facts_within_a_request_budget(github, base, head, requests):
    pull = behind_its_base(github, base, head)
    assert read(github, pull) == locally(github, pull)
    assert len(github.requests) == requests


def test_a_small_change_costs_the_same_in_a_large_repository(github):
    pull = behind_its_base(github, {f"lib/{n % 20}/{n}.py": "" for n in range(2000)}, {"src/a.py": "a = 2\n"})
    forge = github.forge()
    assert forge.objects().trees(forge.merge_base(pull.base_tip, pull.head), pull.head)
    assert (len(github.requests), github.bytes_sent < 10_000) == (2, True)
    assert forge.objects().listing(pull.head, 10) is None
    assert not any(request.git for request in github.requests)


@pytest.mark.parametrize(("room", "fetches"), [(100, False), (2, True)])
def test_a_listing_is_whole_though_github_cuts_it(github, room, fetches):
    tip, github.max_tree_entries = github.commit("main", BASE), room
    assert github.forge().objects().listing(tip, 3).keys() == BASE.keys()
    assert any(request.git for request in github.requests) is fetches


def test_folders_that_the_comparison_does_not_name_are_found(github):
    pull = behind_its_base(github, {}, {"src/a.py": "a = 2\n", "x/y/z/b.py": "b = 1\n"})
    github.repo.changed = lambda base, head: []
    assert read(github, pull) == locally(github, pull)


def test_a_tree_that_git_would_write_otherwise(github):
    """Old tools wrote modes with a leading zero, which no listing shows."""
    base = github.commit("main", BASE)
    root = github.repo.read(f"{base}^{{tree}}").replace(b"40000 src", b"040000 lib")
    tree = github.repo.git("hash-object", "-t", "tree", "-w", "--literally", "--stdin", stdin=root)
    pull = github.open_pull(head=github.repo.git("commit-tree", "-p", base, "-m", "Odd", tree))
    change, _ = read(github, pull)
    assert change == locally(github, pull)[0]
    assert change.paths == ("lib/a.py", "src/a.py")


@pytest.mark.parametrize("fault", ["cut", "short"])
def test_a_fault_at_any_request_changes_no_fact(github, fault):
    pull = behind_its_base(github, {}, {"src/a.py": "a = 2\n", "logo.png": b"\0"})
    expected = read(github, pull)
    for place in range(len(github.requests)):
        github.hooks.clear()
        github.fail(place, fault)
        assert read(github, pull) == expected


def test_a_blob_that_is_not_what_its_id_says_is_fetched_or_fails(github):
    pull = behind_its_base(github, {}, {"logo.png": b"\0"})
    blob = github.repo.resolve(f"{pull.head}:logo.png")
    github.fail("/git/blobs/", Reply(200, {"sha": blob, "content": "AAAA"}), times=None)
    assert read(github, pull) == locally(github, pull)
    github.fail(r"\.git/", "500", times=None)
    forge = github.forge()
    with pytest.raises(ForgeError, match=r"git fetch of .* failed"):
        pull_subject(forge, forge.pull(1))


def test_a_policy_that_cannot_be_read_is_not_a_missing_one(github):
    tip = github.commit("main", BASE)
    store = github.forge(github.token(lacks=("contents: read",))).objects()
    for reading in (lambda: store.entries(tip, BASE), lambda: store.tree(tip), lambda: store.complete(tip)):
        with pytest.raises(Forbidden, match="`contents: read`"):
            reading()


def test_a_comparison_that_github_declines(github):
    pull = behind_its_base(github, {}, {"src/a.py": "a = 2\n"})
    github.fail("/compare/", Reply(422, {"message": "This diff is taking too long to generate."}))
    assert read(github, pull) == locally(github, pull)


def test_threads_share_what_one_of_them_brought(github):
    pull = behind_its_base(github, {}, {"src/a.py": "a = 2\n"})
    forge = github.forge()
    live = forge.pull(1)
    changes = together(lambda _: pull_subject(forge, live).change, range(6))
    assert changes == [locally(github, pull)[0]] * 6
    assert len(github.requests) == 7
    store = forge.objects()
    store.complete(changes[0].base)
    github.requests.clear()
    blobs = store.run("ls-tree", "-r", "--format=%(objectname)", store.tree(pull.head)).decode().split()
    assert (len(store.blobs(blobs)), github.requests) == (3, [])
