import struct
import zlib

import pytest

from prjudge import gates
from prjudge.render.catalogue import say
from support.repos import Special

CODE = "def limit():\n    # upper bound\n    return 10\n"
EDITED = CODE.replace("10", "20")
TOKEN = "gh" + "p_" + "Zk3Vq9Lw2Xn7Bt5R" * 2 + "m8Jd"
KEY_LINE = "Zk3Vq9Lw2Xn7Bt5R" * 4
WORKFLOW = "on: push\njobs:\n  gate:\n    steps:\n      - uses: example/prjudge@v1\n"
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 1\n"
GENERATED = {
    ".gitattributes": "gen/** linguist-generated\n",
    "gen/a.py": CODE,
    "b.py": CODE,
    "README.md": "A.\n",
}


def png(shade=0):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes([0, shade]))) + chunk(b"IEND", b"")
    )


def pem(*lines, label="RSA PRIVATE" + " KEY"):
    return "\n".join((f"-----BEGIN {label}-----", *lines, f"-----END {label}-----\n"))


def rules(repo, policy=""):
    subject = repo.subject(policy)
    return [reason.rule for reason in gates.stops(subject.change, subject.policy)]


@pytest.mark.parametrize(
    ("base", "head", "expected"),
    [
        ({}, {"a.jar": b"PK\x03\x04\0"}, ["unreadable-file"]),
        ({"a.jar": b"PK\x03\x04\0"}, {"a.jar": None}, ["unreadable-file"]),
        ({"a.c": b"/* \x8f\xe3 */\n"}, {"a.c": "/* top */\n"}, ["unreadable-file"]),
        ({}, {"logo.png": png()}, ["unreadable-file"]),
        ({}, {"package.json": b"\xff\xfe{\0}\0"}, ["unreadable-file"]),
        ({}, {"a.md": Special("120000", "../x")}, ["symlink"]),
        ({"a.py": CODE}, {"a.py": Special("120000", "../x")}, ["symlink"]),
        ({}, {"theme": Special("160000", "1" * 40)}, ["submodule"]),
        ({}, {"a.bin": POINTER}, ["lfs-pointer"]),
        ({"a.sh": "echo\n"}, {"a.sh": Special("100755", "echo\n")}, ["made-executable"]),
        ({"a/a.py": CODE}, {"a/a.py": None, "b/a.py": Special("100755", CODE)}, ["made-executable"]),
        ({}, {"a.sh": Special("100755", "echo\n")}, []),
        ({}, {"empty.py": ""}, []),
        ({"a.py": CODE}, {}, ["empty-change"]),
        ({}, {".env": "DB_PASSWORD=hunter\n"}, ["hidden-path"]),
        ({}, {".env": "# local\nPORT=3000\nAPI_KEY=\n"}, []),
        ({}, {".env.example": "DB_PASSWORD=hunter\n"}, []),
        ({}, {"ca.pem": pem(KEY_LINE, "Zk==", label="CERTIFICATE")}, []),
        ({"a.py": f"A = '{TOKEN}'\n"}, {"a.py": "A = ''\n"}, []),
        ({"a.txt": pem(KEY_LINE)}, {"a.txt": pem(KEY_LINE[::-1])}, ["credential"]),
        ({"a.txt": pem(KEY_LINE)}, {"a.txt": pem(KEY_LINE) + "more\n"}, []),
        (GENERATED, {"gen/a.py": EDITED}, ["generated-only"]),
        (GENERATED, {"gen/a.py": CODE.replace("upper", "top")}, ["generated-only"]),
        (GENERATED, {"gen/a.py": EDITED, "README.md": "B.\n"}, ["generated-only"]),
        (GENERATED, {"gen/a.py": EDITED, "b.py": EDITED}, []),
        (GENERATED, {"gen/a.py": f"A = '{TOKEN}'\n", "b.py": EDITED}, ["credential"]),
        (GENERATED, {"gen/auth.py": CODE, "b.py": EDITED}, ["protected-path"]),
    ],
)
def test_stops(change, base, head, expected):
    assert rules(change({"keep": "keep\n"} | base, head)) == expected


def test_every_reason_is_reported_and_no_secret(change):
    head = {"auth/a.py": f"\n\nA = '{TOKEN}'\nB = '{TOKEN}\u202e'\n", "a.jar": b"\0"}
    reasons = change({"keep": "keep\n"}, head).verdict().reasons
    assert [(reason.rule, reason.line) for reason in reasons] == [
        ("protected-path", None),
        ("credential", 3),
        ("invisible-character", 4),
        ("unreadable-file", None),
    ]
    assert say(reasons[1].message) == "2 added lines hold what looks like a GitHub token"
    assert TOKEN[4:] not in str(reasons)


def test_steering_files_stop_and_their_lookalikes_do_not(change):
    steering = """.github/prjudge.yml .github/prjudge.yaml CODEOWNERS docs/CODEOWNERS web/.gitattributes
        .gitmodules pkg/AGENTS.md CLAUDE.local.md GEMINI.md .claude/settings.json .cursor/rules/a.mdc
        .cursorrules .mcp.json .github/copilot-instructions.md .github/instructions/a.md
        skills/x/SKILL.md .windsurfrules .clinerules/a.md
        .codex/config.toml .vscode/mcp.json .aider.conf.yml .github/workflows/prjudge.yml"""
    ordinary = """docs/about-code-owners.md internal/codeowners/parse.go sim/agents.py game/skills/a.ts
        docs/prjudge.md src/cursor.ts .vscode/settings.json"""
    head = dict.fromkeys(f"{steering} {ordinary}".split(), "# x\n")
    reasons = change({"keep": "keep\n"}, head).verdict().reasons
    assert sorted(reason.path for reason in reasons) == sorted(steering.split())
    assert {reason.rule for reason in reasons} == {"steering-file"}


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        (".github/workflows/gate.yml", WORKFLOW, "# note\n" + WORKFLOW),
        (".github/workflows/gate.yml", WORKFLOW, WORKFLOW.replace("prjudge", "other")),
        (".github/workflows/gate.yml", "on: push\n", WORKFLOW.replace("prjudge", "PRJudge")),
        (".gitea/workflows/gate.yaml", WORKFLOW, None),
        ("tools/gate/action.yml", "runs: prjudge judge\n", "runs: 'true'\n"),
        (".github/actions/prjudge/run.sh", "a\n", "b\n"),
        (".github/CODEOWNERS", "* @writer\n", "* @author\n"),
        ("a/.gitattributes", "\n", "# note\n"),
    ],
)
def test_no_policy_unprotects_the_gate_itself(change, path, before, after):
    policy = "drop: {protected: {ci: all}}\naction_bumps: [example/prjudge]"
    assert rules(change({path: before}, {path: after}), policy) == ["steering-file"]


@pytest.mark.parametrize(
    ("path", "beside", "stops"),
    [
        ("skills/a/forms.md", {"skills/a/SKILL.md": "A.\n"}, True),
        ("skills/a/lib/run.py", {"skills/a/SKILL.md": "A.\n"}, True),
        ("skills/b/run.py", {"skills/a/SKILL.md": "A.\n"}, False),
        ("tool/forms.md", {"tool/SKILL.md": "A.\n"}, True),
        ("tool/main.py", {"tool/SKILL.md": "A.\n"}, False),
        ("scripts/run.py", {"SKILL.md": "A.\n"}, True),
        ("docs/guide.md", {"SKILL.md": "A.\n"}, False),
        ("plugin/commands/go.md", {"plugin/.claude-plugin/plugin.json": "{}\n"}, True),
        ("commands/go.md", {}, False),
        ("docs/style.md", {"CLAUDE.md": "Follow @docs/style.md.\n"}, True),
        ("web/style.md", {"web/GEMINI.md": "@./style.md\n"}, True),
        ("docs/style.md", {"CLAUDE.md": "Follow @style.md.\n"}, False),
        ("README.md", {"CLAUDE.md": "See @README.md\n"}, True),
    ],
)
def test_what_an_agent_loads_with_its_instructions_steers_too(change, path, beside, stops):
    repo = change({**beside, path: "# One\n"}, {path: "# Two\n"})
    assert ("steering-file" in rules(repo)) == stops


def test_dropping_a_skill_drops_its_folder(change):
    repo = change({"skills/a/SKILL.md": "A.\n"}, {"skills/a/run.py": CODE})
    assert "steering-file" not in rules(repo, "drop: {steering: [SKILL.md]}")


def test_an_area_with_reviewers_keeps_its_reason_beside_steering(change):
    repo = change({"keep": "keep\n"}, {".github/workflows/gate.yml": WORKFLOW})
    assert rules(repo, "protected: {ci: {reviewers: [writer]}}") == ["steering-file", "protected-path"]


def test_a_hidden_path_stops_on_either_side(change):
    repo = change({"app/private/a.py": CODE}, {"app/private/a.py": None, "a.py": CODE})
    assert rules(repo, "model: {hidden_paths: [private]}") == ["hidden-path"]


@pytest.mark.parametrize(
    ("head", "route"),
    [
        ({"img/a.png": png(1)}, "model"),
        ({"img/a.png": None}, "model"),
        ({"img/b.woff2": b"wOF2\0\1\0\0\0\0\0\x0c"}, "model"),
        ({"img/b.gif": b"GIF89a\1\0\1\0\0\0\0;"}, "model"),
        ({"img/b.webp": b"RIFF\x08\0\0\0WEBPVP8 "}, "model"),
        ({"img/a.png": b"PK\x03\x04\0"}, "human"),
        ({"img/a.png": png() + b"#!/bin/sh\n"}, "human"),
        ({"img/a.png": png() + b"PK\x05\x06" + png()}, "human"),
        ({"img/a.png": "text in its place\n"}, "human"),
        ({"img/b.jpg": png()}, "human"),
        ({"img/b.exe": png()}, "human"),
        ({"img/b.ttf": b"\0\1\0\0" + b"\0" * 40}, "human"),
        ({"lib/b.png": png(2)}, "human"),
    ],
)
def test_assets_are_checked_by_their_bytes(change, head, route):
    assert change({"img/a.png": png()}, head).verdict("assets: [img/]").route == route


def test_size_limits(change):
    big = "".join(f"value_{n} = {n}\n" for n in range(100))
    policy = "limits: {diff_bytes: 1000, files: 3, file_bytes: 5000}"
    assert rules(change(GENERATED, {"c.py": big}), policy) == ["too-large"]
    assert rules(change(GENERATED, {"gen/c.py": big, "b.py": EDITED}), policy) == ["too-large"]
    assert rules(change(GENERATED, {"gen/c.py": big * 5, "b.py": EDITED}), policy) == ["unreadable-file"]
    many = {"auth.py": f"A = '{TOKEN}'\n", "AGENTS.md": "x\n", "x.jar": b"\0"}
    assert rules(change(GENERATED, many), policy) == ["too-large", "steering-file", "protected-path"]


def sums(version, digest="A"):
    return "".join(f"example.com/m{n} {version} h1:{digest * 43}=\n" for n in range(30))


def test_a_lock_file_is_not_counted(change):
    base, bumped = {"go.sum": sums("v1.0.0"), "a.py": CODE}, {"go.sum": sums("v1.0.1")}
    repo = change(base, bumped)
    assert repo.verdict("limits: {diff_bytes: 100}").route == "model"
    assert gates.lines_to_read(repo.subject().change) == 0


@pytest.mark.parametrize(
    ("head", "policy", "expected"),
    [
        ({"go.sum": sums("v1.0.1")}, "", {("no-model", None)}),
        ({"go.sum": sums("v1.0.1")}, "extends: strict", {("generated-only", "go.sum")}),
        ({"go.sum": sums("v1.0.0", "B")}, "", {("dependency-hash", "go.sum")}),
        ({"go.sum": sums("v1.0.1"), "gen.py": EDITED}, "", {("generated-only", "gen.py")}),
        ({"requirements.txt": "# --hash\n"}, "", {("generated-only", "requirements.txt")}),
        ({"mix.lock": "b\n"}, "", {("generated-only", "mix.lock"), ("dependency-unreadable", "mix.lock")}),
    ],
)
def test_a_generated_lock_file_may_change_alone_and_explains_no_other_output(change, head, policy, expected):
    base = {"go.sum": sums("v1.0.0"), "mix.lock": "a\n", "requirements.txt": "kite==1.0\n", "gen.py": CODE}
    base[".gitattributes"] = "".join(f"{path} linguist-generated\n" for path in base)
    assert {(reason.rule, reason.path) for reason in change(base, head).verdict(policy).reasons} == expected


def test_an_edit_to_a_file_that_the_base_moved(change):
    repo = change({"a.py": CODE, "old.txt": "x\n"}, {"a.py": EDITED, "old.txt": None})
    repo.commit("main", {"a.py": None, "auth/a.py": CODE, "old.txt": None})
    assert [(reason.rule, reason.path) for reason in repo.verdict().reasons] == [("moved-on-base", "a.py")]


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({"draft": True}, ["draft"]),
        ({"outsider": True}, ["outside-fork"]),
        ({"author": "Agent[bot]"}, ["listed-author"]),
        ({"author": "writer"}, []),
    ],
)
def test_people(change, facts, expected):
    subject = change({"a.py": CODE}, {"a.py": EDITED}).subject("human_authors: ['@agent[bot]']")
    assert [
        reason.rule for reason in gates.stops(subject.change._replace(**facts), subject.policy)
    ] == expected


@pytest.mark.parametrize(
    ("policy", "expected"), [("", []), ("skip_needless_stops: false", ["unreadable-file"])]
)
def test_text_with_a_late_nul_is_text_as_it_is_to_git(change, policy, expected):
    late = CODE * 200 + "mark = '\0'\n"
    assert rules(change({"a.py": late}, {"a.py": EDITED + late}), policy) == expected
