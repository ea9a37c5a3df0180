import pytest

from prjudge.backtest.blame import is_fix
from prjudge.backtest.mainline import Commit, Mainline, first_parents
from prjudge.backtest.outcomes import outcomes
from prjudge.git.local import LocalRepository
from support.repos import GIT_ENV, Repo

DAY = 86_400


def code(total="price * count", indent="    "):
    return f"def total(price, count):\n{indent}# The sum.\n{indent}return {total}\n"


@pytest.fixture
def repo(tmp_path):
    """`repo.suspect` wrote the total, as pull request 12."""
    repo = Repo(tmp_path)
    repo.commit("main", {"cart.py": "", "tests/test_cart.py": ""})
    files = {"cart.py": code("price + count"), "tests/test_cart.py": "expected = 1\n"}
    repo.suspect = repo.commit("main", files, message="Add the total (#12)")
    return repo


def outcome(repo, head, base=None):
    with LocalRepository(str(repo.path), GIT_ENV) as repository:
        tip, base = repository.commits("main", base or f"{head}^")
        mainline = Mainline(repository, first_parents(repository, tip))
        (found,), unread = outcomes(
            repository, mainline, [mainline.places_of(base, head)], 1, lambda *_: None
        )
    assert not unread
    return found


def test_a_rebased_pull_request_is_all_the_commits_that_landed_with_it(repo):
    when = repo.clock + DAY
    ids = [repo.commit("main", {f"{name}.py": "a = 1\n"}, message=name, when=when) for name in "abc"]
    with LocalRepository(str(repo.path), GIT_ENV) as repository:
        mainline = Mainline(repository, first_parents(repository, ids[-1]))
    assert mainline.merged_as(ids[2], 2, ()) == range(3, 5)
    assert mainline.merged_as(ids[2], 9, ()) == range(2, 5)
    assert mainline.merged_as(ids[2], 9, {ids[1]}) == range(4, 5)
    assert mainline.merged_as(repo.suspect, 9, ()) == range(1, 2)


def kinds(repo, head):
    return [evidence.kind for evidence in outcome(repo, head).evidence]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Undo\n\nThis reverts commit {id}.", ["revert"]),
        ('Revert "Add the total (#12)" (#13)', ["revert"]),
        ("Go back (reverts #12)", ["revert"]),
        ("Mend\n\nRegression from #12", ["explicit"]),
        ("Mend\n\nThe issue was introduced in commit {id:.8}.", ["explicit"]),
        ("Mend\n\nCaused by https://example.com/acme/shop/pull/12", ["explicit"]),
        ('Mend\n\nFixes: {id:.12} ("Add the total")', ["explicit"]),
        ("Mend\n\nFixes #12", []),
        ("Follow up to #12", []),
        ("Mend\n\nRegression from other/library#12", []),
        ("Mend\n\nRegression from #120", []),
    ],
)
def test_what_a_later_message_says(repo, message, expected):
    repo.commit("main", {"notes.txt": "a"}, message=message.format(id=repo.suspect))
    assert kinds(repo, repo.suspect) == expected


def test_a_bot_quotes_other_projects(repo):
    repo.commit("main", {"a.txt": "a"}, message="Bump\n\nFix a regression from #12", author="renovate[bot]")
    assert kinds(repo, repo.suspect) == []


def test_a_coding_agent_s_fix_counts(repo):
    repo.commit("main", {"cart.py": code()}, message="Fix the total", author="agent[bot]")
    assert kinds(repo, repo.suspect) == ["szz"]


def test_applying_a_change_again_does_not_blame_its_revert(repo):
    revert = repo.commit("main", {"cart.py": ""}, message='Revert "Add the total (#12)"')
    repo.commit("main", {"cart.py": code()}, message=f"Reapply\n\nThis reverts commit {revert}.")
    assert kinds(repo, revert) == []


@pytest.mark.parametrize(
    ("files", "days", "expected"),
    [
        pytest.param({"cart.py": code()}, 179, ["szz"], id="a small fix"),
        pytest.param({"cart.py": None, "shop/cart.py": code()}, 1, ["szz"], id="with a rename"),
        pytest.param({"cart.py": code(), "tests/test_a.py": "a = 1\n" * 99}, 1, ["szz"], id="tests are free"),
        pytest.param({"cart.py": code()}, 181, [], id="too late"),
        pytest.param({"cart.py": code() + "a = 1\n" * 40}, 1, [], id="too many lines"),
        pytest.param(
            {"cart.py": code()} | {f"{n}.py": "a = 1\n" for n in "abcd"}, 1, [], id="too many files"
        ),
        pytest.param({"cart.py": code("price + count").replace("sum", "total")}, 1, [], id="a comment"),
        pytest.param({"cart.py": code("price + count", "  ")}, 1, [], id="white space"),
        pytest.param({"tests/test_cart.py": "expected = 2\n"}, 1, [], id="only a test"),
    ],
)
def test_what_a_fix_blames(repo, files, days, expected):
    repo.commit("main", files, message="Fix the total", when=repo.clock + days * DAY)
    assert kinds(repo, repo.suspect) == expected


def test_blame_looks_through_formatting_and_moves(repo):
    moved = repo.commit("main", {"cart.py": None, '名前 "x".py': code("price + count")})
    formatted = repo.commit("main", {'名前 "x".py': code("price + count", "\t")})
    fix = repo.commit("main", {'名前 "x".py': code(indent="\t")}, message="fix: wrong total")
    assert outcome(repo, repo.suspect).evidence == (("szz", fix, "fix: wrong total", '名前 "x".py'),)
    assert kinds(repo, moved) == kinds(repo, formatted) == []


def test_a_merge_answers_for_its_commits_but_not_for_its_own_fixes(repo):
    inner = repo.commit("side", {"tax.py": "rate = 1\n"}, parent="main")
    side = repo.commit("side", {"tax.py": "rate = 2\n"}, message=f"Fix the rate\n\nRegression from {inner}")
    merge = repo.commit("main", {"tax.py": "rate = 2\n"}, merge=side, message="Merge branch 'side'")
    assert kinds(repo, merge) == []
    later = repo.commit("later", {"tax.py": None}, parent="main", message=f"This reverts commit {inner}.")
    repo.commit("main", {"tax.py": None}, merge=later, message="Merge branch 'later'")
    assert kinds(repo, merge) == ["revert"]
    assert outcome(repo, side, base=repo.suspect).evidence == outcome(repo, merge).evidence


def test_a_change_is_sound_only_once_a_window_has_passed(repo):
    repo.commit("main", {"a.txt": "a"}, when=repo.clock + 179 * DAY)
    assert outcome(repo, repo.suspect).to_json()["defect"] is None
    repo.commit("main", {"a.txt": "b"}, when=repo.clock + DAY)
    assert outcome(repo, repo.suspect).to_json()["defect"] is False
    unmerged = repo.commit("side", {"b.txt": "b"}, parent=repo.suspect, when=1_700_000_500)
    assert outcome(repo, unmerged).to_json()["defect"] is None


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("fix(cart): wrong total", True),
        ("合計の不具合を修正", True),
        ("Merge pull request #3 from acme/patch-1\n\nFix the total", True),
        ("Merge pull request 'Fix the total' (#3) from patch into main", True),
        ("Add a prefix", False),
        ("Fix a typo", False),
        ("Fix failing tests", False),
        ("feat: fixed headers", False),
    ],
)
def test_what_counts_as_a_fix(message, expected):
    assert is_fix(Commit("id", ("one", "two"), 0, "author", message)) == expected
