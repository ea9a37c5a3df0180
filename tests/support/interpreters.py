"""Seeded edits to small programs, judged by us and then run by the real interpreter or compiler."""

import random
import subprocess
import tomllib
from collections import Counter
from pathlib import Path

from prjudge.syntax.inert import is_inert_file
from support.edits import change_of, edited

PROGRAMS = tomllib.loads(Path(__file__).with_name("programs.toml").read_text())
OPENERS = ["", "// ", "// ", "# ", "# ", " * ", "/// ", "//", "#", "/* ", "- "]
PROSE = [
    "",
    "",
    "plain words",
    "Why we do it (twice).",
    "上限の値です。",
    "It's 50% done; see below?",
    "date",
]
TRICKS = [
    *("coding: latin-1", "decoding: ascii", "frozen_string_literal: false", "Frozen-String-Literal: false"),
    *("go:embed other.txt", "go:build never", "line a.go:9", "export size", "Output:", "output: words"),
    *(
        "fall through",
        "@Cache(maxage=1)",
        "@deprecated",
        "return 3;",
        "int other;",
        "=end",
        "__END__",
        "TEXT",
    ),
    *("a \\", "a ??/", "a ?> b", "a \\u000a n = 5;", "a \\users", "a */", "a /* b", "a\u2028a = 5", "a\rb"),
    *(">>> 1", "[Other]", "!/bin/sh", "endif", "else"),
]
EDITS_PER_RUN = 8


def line_edit(text, chance):
    """The text with one line added, replaced or removed."""
    lines = text.split("\n")
    at = chance.randrange(len(lines))
    words = chance.choice(PROSE if chance.random() < 0.6 else TRICKS)
    line = chance.choice(["", "  ", "    "]) + chance.choice(OPENERS) + words
    lines[at : at + chance.choice([0, 0, 1])] = chance.choice([[line], [line], [line], []])
    return "\n".join(lines)


def is_approved(name, old, new):
    file = edited(name, old, new)
    return old != new and is_inert_file(file, change_of(file))


def behaviour(program, text, folder):
    (folder / program["file"]).write_bytes(text.encode())
    done = subprocess.run(program["run"], shell=True, cwd=folder, capture_output=True, timeout=300)
    return done.returncode, done.stdout


def against_interpreter(program, runs, seed, folder):
    """Counts, and the approved texts that behave differently.

    Each run has several approved edits at once. Some refused edits run too, as a control.
    """
    chance, counts, wrong = random.Random(seed), Counter(), []
    name, original = program["file"], program["text"]
    for data in ("data.txt", "other.txt"):
        (folder / data).write_text(data)
    expected = behaviour(program, original, folder)
    assert expected[0] != 127, f"not installed: {program['run']}"
    for run in range(runs):
        text, refused, approved = original, [], 0
        for _ in range(50 * EDITS_PER_RUN):
            edit = line_edit(text, chance)
            if edit != text and is_approved(name, original, edit):
                text, approved = edit, approved + 1
            elif edit != text:
                refused.append(edit)
            if approved == EDITS_PER_RUN and refused:
                break
        counts.update(approved=approved, refused=len(refused))
        if behaviour(program, text, folder) != expected:
            wrong.append(text)
        if run % 4 == 0:
            counts.update(controls=1, differed=behaviour(program, refused[0], folder) != expected)
    return counts, wrong
