import base64
import hashlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from prjudge.context import tools
from prjudge.context.tools import MAX_ANSWER_BYTES, MAX_CALLS, MAX_TOTAL_BYTES, GitToolbox
from support.repos import Special, two_commits

TOKEN = "ghp_" + "a1B2" * 9
KEY_LINES = [base64.b64encode(hashlib.sha384(bytes([n])).digest()).decode() for n in range(6)]
KEY = "\n".join(["-----BEGIN PRIVATE" + " KEY-----", *KEY_LINES, "-----END PRIVATE" + " KEY-----"])
SETTINGS = (
    *(".gemini/settings.json", ".GEMINI/x.json", "src/.Gemini/x.json", "GEMINI.md", "src/gemini.MD"),
    *(".geminiignore", ".gitignore", ".agents/skills/a/SKILL.md", "AGENTS.md", "CLAUDE.md", ".mcp.json"),
)
SECRET = (".env", "keys/server.pem", "internal/plan.py")
FILES = {
    "src/cart.py": "def total():\n    return Price(1)\n",
    "src/keys.py": f'KEY = """\n{KEY}\n"""\nTOKEN = "{TOKEN}"\n',
    "src/long.txt": "".join(f"line {n} {'é' * 300}\n" for n in range(1, 501)),
    "src/short.txt": "row\n" * 500,
    "src/odd\udcff.py": "odd_name = 1\n",
    "vendor/lib.py": "vendored_name = 1\n",
    "logo.png": b"\x89PNG\0",
    "link": Special("120000", "src/cart.py"),
    "module": Special("160000", "1" * 40),
    "run.sh": Special("100755", "echo\n"),
    "n" * 300: "too long a name\n",
    **dict.fromkeys(SETTINGS, "setting\n"),
    **dict.fromkeys(SECRET, "hush = 1\n"),
}


@pytest.fixture(scope="module")
def subject(tmp_path_factory):
    repo = two_commits(
        tmp_path_factory.mktemp("tools"), FILES, {"src/cart.py": FILES["src/cart.py"] + "new = 1\n"}
    )
    subject = repo.subject("model: {hidden_paths: ['internal/**']}")
    with subject.repository:
        yield subject


@pytest.fixture
def box(subject):
    return GitToolbox(subject)


@pytest.mark.parametrize(
    ("tool", "arguments", "answer"),
    [
        ("read_file", {"path": "src/cart.py", "start": 3}, "lines 3 to 3 of 3\n3: new = 1"),
        (
            "read_file",
            {"path": "./src/cart.py", "start": None, "end": 1.0},
            "lines 1 to 1 of 3\n1: def total():",
        ),
        ("read_file", {"path": "vendor/"}, "lib.py"),
        ("search", {"text": "price("}, "src/cart.py:2: return Price(1)"),
        ("search", {"text": "Total", "path": "src"}, "No line matches."),
        ("search", {"text": "t.tal", "path": "src"}, "No line matches."),
        ("search", {"text": "vendored_name", "path": "vendor"}, "vendor/lib.py:1: vendored_name = 1"),
        ("search", {"text": "odd_name"}, "src/odd\\udcff.py:1: odd_name = 1"),
    ],
)
def test_answers(box, tool, arguments, answer):
    assert box.call(tool, arguments) == (answer, False)


@pytest.mark.parametrize(
    "path",
    [
        "../outside",
        "src/../../outside",
        "/etc/passwd",
        ".git/config",
        "HEAD:src/cart.py",
        "a\0\nb",
        "link",
        "module",
        *SECRET,
    ],
)
def test_what_may_not_be_read_looks_like_what_is_not_there(box, path):
    absent = box.call("read_file", {"path": "absent"})
    assert absent[1]
    assert box.call("read_file", {"path": path}) == absent
    assert box.call("search", {"text": "h", "path": path}) == absent


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("shell", {}, "no such tool"),
        ("read_file", {}, "takes path"),
        ("read_file", [], "takes path"),
        ("read_file", {"path": 1}, "takes path"),
        ("read_file", {"path": "run.sh", "start": "1"}, "takes path"),
        ("read_file", {"path": "run.sh", "start": float("inf")}, "takes path"),
        ("read_file", {"path": "run.sh", "start": 9}, "has 1 lines"),
        ("read_file", {"path": "logo.png"}, "not text"),
        ("search", {"pattern": "a"}, "takes text"),
        ("search", {"text": " "}, "one line"),
    ],
)
def test_a_bad_call_is_told_what_is_wrong(box, tool, arguments, advice):
    answer, is_error = box.call(tool, arguments)
    assert is_error
    assert advice in answer


@pytest.mark.parametrize("text", ["hush", TOKEN[:6], KEY_LINES[3][:8]])
def test_a_search_cannot_confirm_a_guess_at_a_secret(box, text):
    assert box.call("search", {"text": text}) == box.call("search", {"text": "nowhere at all"})


def test_a_window_into_a_key_is_masked(box):
    answer, _ = box.call("read_file", {"path": "src/keys.py", "start": 5, "end": 5})
    assert answer == "lines 5 to 5 of 11\n5: [masked credential]"


def test_a_listing_leaves_out_hidden_folders(box):
    names = box.call("read_file", {"path": "."})[0].split("\n")
    assert "src/" in names
    assert {"internal/", "keys/", ".env"}.isdisjoint(names)


def test_a_search_says_what_it_left_out(box, monkeypatch):
    assert box.call("search", {"text": "row"})[0].endswith("[492 more in src/short.txt]")
    monkeypatch.setattr(tools, "MAX_SEARCH_BYTES", 100)
    assert "files were not searched" in box.call("search", {"text": "row"})[0]


def test_calls_run_out(box):
    errors = [box.call("read_file", {"path": "run.sh"})[1] for _ in range(MAX_CALLS + 1)]
    assert errors == [False] * MAX_CALLS + [True]


def test_bytes_run_out(box):
    answers = [box.call("read_file", {"path": "src/long.txt"}) for _ in range(MAX_CALLS)]
    sizes = [len(text.encode()) for text, is_error in answers if not is_error]
    assert answers[0][0].endswith("ask for less]")
    assert "used up" in answers[-1][0]
    assert max(sizes) <= MAX_ANSWER_BYTES
    assert sum(sizes) <= MAX_TOTAL_BYTES


def test_three_runs_at_once_each_have_their_own_limits(subject):
    def run(_):
        box = GitToolbox(subject)
        return {box.call("search", {"text": "Price"}) for _ in range(MAX_CALLS)}

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, range(3))) == [{("src/cart.py:2: return Price(1)", False)}] * 3


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def test_the_export_is_plain_masked_text_with_no_settings(box, tmp_path):
    box.export(str(tmp_path))
    assert files_in(tmp_path) == {
        "run.sh",
        "src/cart.py",
        "src/keys.py",
        "src/long.txt",
        "src/short.txt",
        "vendor/lib.py",
    }
    assert (tmp_path / "src/cart.py").read_text().endswith("new = 1\n")
    assert not (tmp_path / "run.sh").stat().st_mode & 0o111
    assert not any(secret in (tmp_path / "src/keys.py").read_text() for secret in (TOKEN, *KEY_LINES))


def test_the_export_is_bounded_and_keeps_the_nearest_source(box, tmp_path, monkeypatch):
    monkeypatch.setattr(tools, "MAX_EXPORT_BYTES", 42)
    box.export(str(tmp_path))
    assert files_in(tmp_path) == {"src/cart.py"}


def test_the_export_stays_in_its_folder(change, tmp_path):
    repo = change({"a.py": "a = 1\n"}, {"a.py": "a = 2\n"})
    blob = repo.git("rev-parse", "change:a.py")
    inner = repo.git("mktree", stdin=f"100644 blob {blob}\tescaped.py\n".encode())
    rows = "".join(f"040000 tree {inner}\t{name}\n" for name in ("..", ".git", "..\\.."))
    tree = repo.git("mktree", stdin=f"100644 blob {blob}\ta.py\n{rows}".encode())
    subject = repo.subject(base=(commit := repo.git("commit-tree", tree, "-m", "Odd")), head=commit)
    (folder := tmp_path / "outer" / "copy").mkdir(parents=True)
    with subject.repository:
        GitToolbox(subject).export(str(folder))
    assert files_in(tmp_path / "outer") == {"copy/a.py"}
