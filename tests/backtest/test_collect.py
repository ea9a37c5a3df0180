import json

import pytest

from prjudge.pull.ledger import Ledger
from support import gate
from support.cli import prjudge
from support.gitea import gitea  # noqa: F401
from support.github import github  # noqa: F401


@pytest.fixture
def hub(github):  # noqa: F811
    github.commit("main", gate.BASE)
    return github


def merged(hub, title, meanwhile=lambda pull: None, folder="auth"):
    """Judged, then touched by people, then judged again and merged."""
    pull = hub.open_pull({f"{folder}/{title}.py": "a = 1\n"}, title=title)
    gate.run(hub, pull, gate.Model())
    meanwhile(pull)
    pull.approve()
    gate.run(hub, pull, gate.Model())
    pull.merge()
    return pull


def collect(hub, out, *arguments):
    token = hub.token("reader", read_only=True)
    done = prjudge("collect", hub.repo_url, "--out", out, *arguments, env=hub.env(token))
    assert done.returncode == 0, done.stderr
    done.records = {record["subject"]: record for record in map(json.loads, out.read_text().splitlines())}
    return done


def test_it_lists_what_was_stopped_and_merged_untouched(hub, tmp_path):
    silent = merged(hub, "silent")
    merged(hub, "rechecked", lambda pull: pull.comment("writer", "/prjudge recheck"))
    merged(hub, "botted", lambda pull: pull.comment("dependabot[bot]", "A note."))
    merged(hub, "updated", lambda pull: (hub.commit("main", {"b.py": "b = 1\n"}), pull.update_branch()))
    merged(hub, "discussed", lambda pull: pull.comment("writer", "Why?"))
    merged(hub, "reviewed", lambda pull: pull.review("writer", "COMMENTED"))
    merged(hub, "changed", lambda pull: pull.push({"auth/changed.py": "a = 2\n"}))
    merged(hub, "ordinary", folder="shop")
    hub.open_pull(gate.ORDINARY).merge()
    writes = len(hub.writes)

    done = collect(hub, tmp_path / "live.jsonl")
    assert {title: record["untouched"] for title, record in done.records.items()} == {
        **dict.fromkeys(("silent", "rechecked", "botted", "updated"), True),
        **dict.fromkeys(("discussed", "reviewed", "changed"), False),
        "ordinary": None,
    }
    text = " ".join(done.stdout.split())
    assert "protected-path 4 7 57.1%" in text
    assert f"protected-path {silent.url} silent" in text
    assert "no verdict of prjudge was found on 1 merged pull request" in done.stderr
    assert len(hub.writes) == writes
    assert "merged untouched" in prjudge("report", tmp_path / "live.jsonl").stdout

    # Another run asks only about what the file lacks.
    before = len(hub.requests)
    assert collect(hub, tmp_path / "live.jsonl").records == done.records
    assert len(hub.requests) - before <= 4


def test_it_believes_no_copy_of_a_verdict_and_survives_a_spoilt_one(hub, tmp_path):
    (ours,) = gate.ours(spoilt := merged(hub, "spoilt"))
    marker = ours.body.partition("\n")[0]
    ours.edit(f"{marker}\n{Ledger({'verdict': 'approve', 'base': 'a', 'head': 'b', 'reasons': 7})}")
    assert spoilt.state == "MERGED"
    (copy,) = gate.ours(merged(hub, "copied"))
    copy.author = "outsider"
    done = collect(hub, tmp_path / "live.jsonl")
    assert done.records == {}
    assert "some have one by outsider" in done.stderr
    assert list(collect(hub, tmp_path / "live.jsonl", "--login", "outsider").records) == ["copied"]


def test_on_gitea(gitea, tmp_path):  # noqa: F811
    gitea.commit("main", gate.BASE)
    for title, words in (("silent", ""), ("discussed", "Why five?")):
        pull = gitea.open_pull({f"auth/{title}.py": "a = 1\n"}, title=title)
        gate.run(gitea, pull, gate.Model())
        pull.review("writer", body=words)
        assert pull.merge()
    out = tmp_path / "live.jsonl"
    done = prjudge("collect", pull.url, "--out", out, env=gitea.env())
    assert done.returncode == 0, done.stderr
    records = map(json.loads, out.read_text().splitlines())
    assert {each["subject"]: each["untouched"] for each in records} == {"silent": True, "discussed": False}
