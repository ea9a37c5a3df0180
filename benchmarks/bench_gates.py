"""The machine gates, the policy and CODEOWNERS."""

import statistics
import time
from functools import partial
from itertools import pairwise

from harness import PRJUDGE, Row, measure
from prjudge import credentials, gates
from prjudge.change import REGULAR, Change, ChangedFile, Side
from prjudge.git.local import LocalRepository
from prjudge.policy.codeowners import CodeOwners
from prjudge.policy.load import named_policy
from prjudge.subject import subject_between
from support.repos import GIT_ENV, two_commits

REAL_CHANGES = 200
POLICY = """\
protected:
  ledger: {reason: it keeps the books, paths: [src/ledger/], words: [invoice]}
critical:
  search: {paths: ["src/search/**"]}
examples:
  - {path: src/ledger/a.py, expect: human}
  - {path: a.py, before: "a = 1\\n", after: "a = 2\\n", expect: model}
"""
OWNER_PATTERNS = ("/svcN/src/", "*.eN", "**/*N*/**/src/*", "*a*a*a*a*a*a*a*a*a*a*a*bN")
TEXTS = {
    "code": "const token = await fetchToken(user.id, { secret: config.secret }); // https://example.com/@a\n",
    "Persian and emoji": "کتاب\u200cها 👩\u200d🔧 説明\n",
    "one line of near misses": "eyJ-ghp_-token=-://a:-sk--",
    "key marks": "-----BEGIN PRIVATE" + " KEY----- ",
}


def rows(bench):
    yield from _commands(bench.scratch)
    for path in bench.repos:
        yield _real_changes(path)
    policy = named_policy("default")
    for name, text in TEXTS.items():
        sizes = [partial(_route, _adding(text * (size // len(text))), policy) for size in (50_000, 500_000)]
        yield _growth(f"Gates on 500,000 characters of {name}", *sizes)
    yield _growth("Gates on 5,000 paths", *(partial(_paths, count, policy) for count in (500, 5000)))
    yield _growth("Mask 5 MB of code", *(partial(credentials.mask, TEXTS["code"] * n) for n in (5500, 55000)))
    for pattern in OWNER_PATTERNS:
        sizes = (partial(_owners, pattern, 5000, 30), partial(_owners, pattern, 50_000, 299))
        yield _growth(f"CODEOWNERS of 50,000 lines like `{pattern}`, 299 paths", *sizes)


def _commands(scratch):
    base = {"src/cart.txt": "one\n", ".github/prjudge.yml": POLICY}
    repo = two_commits(scratch / "small", base, {"src/cart.txt": "two\n"})
    repo.checkout()
    judge = ("judge", "--base", "main", "--head", "change", "--no-model")
    for work, arguments, target in (
        ("One-file verdict with a policy file", judge, 0.2),
        ("policy check", ("policy", "check"), None),
        ("policy explain", ("policy", "explain", "src/auth/login.py"), None),
        ("policy test", ("policy", "test"), None),
    ):
        seconds, megabytes, _ = measure([*PRJUDGE, *arguments], cwd=repo.path)
        goal = {"target": f"{target} s", "met": seconds <= target} if target else {}
        yield Row(work, "command", seconds, megabytes, **goal)


def _real_changes(path):
    policy = named_policy("default")
    with LocalRepository(str(path), GIT_ENV) as repository:
        commits = repository.ask(
            "rev-list", "--first-parent", f"--max-count={REAL_CHANGES + 1}", "HEAD"
        ).split()
        changes = (
            subject_between(repository, base, head, base, policy).change for head, base in pairwise(commits)
        )
        times = [_seconds(partial(_route, change, policy)) for change in changes]
    median = statistics.median(times)
    detail = f"{len(times)} changes, slowest {max(times):.2f} s"
    name = path.parent.name if path.name in ("repo", ".git") else path.name
    return Row(
        f"Gates on the median change of {name}", "in process", median, None, detail, "0.02 s", median <= 0.02
    )


def _route(change, policy):
    return gates.stops(change, policy) or gates.is_inert(change, policy)


def _adding(text):
    patch = "@@ -0,0 +1 @@\n" + "".join(f"+{line}\n" for line in text.splitlines())
    return Change("a", "b", (ChangedFile(None, Side("data/sample.txt", REGULAR, "1", text), patch),))


def _paths(count, policy):
    # New names each time, so that no cache helps.
    salt = time.time_ns()
    folders = ("src/cart", "src/auth", "web/components", "docs", "deploy", "server/policies")
    paths = (f"{folders[n % 6]}/part{n % 50}/SomeWidget{n}Of{salt}.ts" for n in range(count))
    files = tuple(ChangedFile(None, Side(path, REGULAR, "1")) for path in paths)
    return _route(Change("a", "b", files, contents_read=False), policy)


def _owners(pattern, lines, paths):
    rules = CodeOwners(
        "".join(f"{pattern.replace('N', str(n))} @example/t{n}\n" for n in range(lines)).encode()
    )
    return rules.owners_of(f"svc{n}/src/{'a' * 40}/main.go" for n in range(paths))


def _seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def _growth(work, small, large):
    """Ten times the input may take twelve times as long."""
    short, long = (min(_seconds(run) for _ in range(3)) for run in (small, large))
    return Row(
        work,
        "in process",
        long,
        None,
        f"{long / short:.1f} times a tenth of it",
        "12 times",
        long <= 12 * short,
    )
