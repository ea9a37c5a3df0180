"""Inert checks and schema gates: how they grow with their input, and what a whole verdict takes."""

import gc
import time

from harness import PRJUDGE, Row, measure
from prjudge.gates.schemas import schema_breaks
from prjudge.model.facts import facts
from prjudge.policy.load import parse_policy
from prjudge.syntax import graphql, pieces
from prjudge.syntax.cosmetic import passes_in_protected_area
from prjudge.syntax.inert import is_inert_file
from support.edits import change_of, edited, marked_edit, with_patch
from support.repos import two_commits

POLICY = parse_policy(b"", "policy.yml")
GROWTH = 12


def inert(change):
    return is_inert_file(change.files[0], change)


def cosmetic(change):
    return passes_in_protected_area(change.files[0], POLICY)


# The work, a path, the edit, a unit that is repeated with N as its number, how many, and what must hold.
WORK = [
    ("Python comment", "a.py", "# «a|b»\n", "def fN(a):  # noqa\n    return [a + N, 'b']\n", 300, inert),
    ("TypeScript comment", "a.ts", "// «a|b»\n", "/** a */\nconst fN = (a: A) => `${a} N`;\n", 300, inert),
    ("Go reindented", "a.go", "package a\n", "func FN() int {\n«\t|  »return N\n}\n", 300, cosmetic),
    ("Ordinary code edit", "a.py", "x = «1|2»\n", "def fN(a):\n    return N\n", 5000, lambda c: not inert(c)),
    ("Markdown prose", "docs/a.md", "«a|b»\n\n", "## N\n\nSee [N](/N), *or* run `N`.\n\n", 200, inert),
    (
        "YAML comment",
        "k8s/a.yml",
        "# «a|b»\n",
        "aN:\n  b: [1, c]  # why\n",
        100,
        cosmetic,
    ),
    (
        "GraphQL field removed",
        "a.graphql",
        "type A { a: Int« b: Int|» }\n",
        '"""'
        + "About it. " * 40
        + '"""\ntype TN {\n  id: ID!\n  all(first: Int = N): [TN!] @doc(a: "b")\n}\n',
        300,
        lambda change: schema_breaks(change, POLICY),
    ),
    (
        "Protocol Buffers field removed",
        "a.proto",
        'syntax = "proto3";\nmessage A { «int32 a = 1;|» }\n',
        "// About it.\nmessage MN {\n  string id = 1;\n  repeated MN all = 2 [deprecated = true];\n}\n",
        100,
        lambda change: schema_breaks(change, POLICY),
    ),
    ("Facts", "test_a.py", "", "«def test_N():\n    assert N\n|aN = 1  # noqa\n»", 500, facts),
]


def texts(edit, unit, count):
    return marked_edit(edit + "".join(unit.replace("N", str(number)) for number in range(count)))


def cpu_seconds(check, file, repeat=5):
    change, times = change_of(with_patch(file)), []
    for _ in range(repeat):
        for cached in (graphql.parse_piece, graphql._without_prose, pieces._cut):
            cached.cache_clear()
        gc.collect()
        start = time.process_time()
        assert check(change)
        times.append(time.process_time() - start)
    return min(times)


def rows(bench):
    for number, (work, path, edit, unit, count, check) in enumerate(WORK):
        small, large = (texts(edit, unit, size) for size in (count, 10 * count))
        short, long = (cpu_seconds(check, edited(path, *pair)) for pair in (small, large))
        size = f"{len(large[0]) // 1024} KB"
        # Longer numbers make the large input a little more than ten times the small one.
        growth = long / short * 10 * len(small[0]) / len(large[0])
        detail = f"CPU; {growth:.1f} times as long for ten times the bytes"
        yield Row(f"{work}, {size}", "in process", long, None, detail, f"{GROWTH} times", growth <= GROWTH)
        old, new = texts(edit, unit, 20)
        repo = two_commits(bench.scratch / str(number), {path: old}, {path: new})
        command = [*PRJUDGE, "judge", "--repo", repo.path, "--base", "main", "--head", "change", "--no-model"]
        if check is not facts:
            timing = measure(command)
            yield Row(f"{work}, {len(old)} bytes", "command", timing.seconds, timing.megabytes)
