import json

import pytest

from prjudge.policy.load import named_policy
from prjudge.pull.ledger import Ledger
from support import gate
from support.cli import prjudge
from support.gitea import gitea  # noqa: F401
from support.github import github  # noqa: F401
from support.github_server import Reply
from support.records import record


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


def collect(hub, out, *arguments, url=None, key=None, code=0):
    env = hub.env(hub.token("reader", read_only=True)) | {"PRJUDGE_SIGNING_KEY": key or ""}
    done = prjudge("collect", url or hub.repo_url, "--out", out, *arguments, env=env)
    assert done.returncode == code, done.stderr
    done.text = " ".join(done.stdout.split())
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
    hub.open_pull(gate.ORDINARY, title="unjudged").merge()
    writes, before = len(hub.writes), len(hub.requests)

    done = collect(hub, tmp_path / "live.jsonl")
    assert {title: record["untouched"] for title, record in done.records.items()} == {
        **dict.fromkeys(("silent", "rechecked", "botted", "updated"), True),
        **dict.fromkeys(("discussed", "reviewed", "changed"), False),
        **dict.fromkeys(("ordinary", "unjudged"), None),
    }
    assert "protected-path (auth) 4 7 57.1%" in done.text
    assert f"protected-path (auth) {silent.url} silent" in done.text
    assert len(hub.writes) == writes
    assert len(hub.requests) - before <= 2 + len(done.records)
    assert "merged untouched" in prjudge("report", tmp_path / "live.jsonl").stdout

    # Another run asks only about what the file lacks.
    before = len(hub.requests)
    assert collect(hub, tmp_path / "live.jsonl").records == done.records
    assert len(hub.requests) - before <= 4


def rewrite(pull, keep_signature=True, **fields):
    """A writer edits the record in our comment."""
    (comment,) = gate.ours(pull)
    ledger = Ledger.of(comment.body)
    edited = ledger._replace(
        record=ledger.record | fields, signature=ledger.signature if keep_signature else ""
    )
    comment.edit(f"{comment.body.splitlines()[0]}\n{edited}")


def overrule(pull):
    rewrite(pull, verdict="approve", layer="decision", route="model", reasons=[])


def forge_green(pull):
    pull.hub.set_status(pull.head, "success", by="writer")


def nothing(pull):
    pass


def push(pull):
    pull.push({"b.py": "b = 1\n"})


def blame_admin(pull):
    rewrite(pull, cleared_by=[{"login": "admin"}])


def late_green(pull):
    pull.hub.set_status(pull.head, "success")


# Whether a person approves, what happens before and after the merge, and the flags that it earns.
STORIES = {
    "cleared": (True, nothing, nothing, []),
    "merged over a stop": (False, nothing, nothing, ["no-green"]),
    "green after the merge": (False, nothing, late_green, ["no-green"]),
    "green by a writer": (False, forge_green, nothing, ["foreign-green"]),
    "pushed after the green": (True, push, nothing, ["no-green", "no-verdict"]),
    "stop made an approval": (False, nothing, overrule, ["tampered", "no-green"]),
    "another clearer named": (True, nothing, blame_admin, ["tampered"]),
    "signature removed too": (True, nothing, lambda pull: rewrite(pull, False, cleared_by=[]), ["tampered"]),
    "record spoilt": (True, nothing, lambda pull: rewrite(pull, reasons=7), ["tampered"]),
    "comment deleted": (True, nothing, lambda pull: pull.comments.clear(), ["tampered"]),
}  # fmt: skip


def test_each_merge_is_checked_with_the_key_and_without(hub, tmp_path):
    for number, (title, (approved, before, after, _)) in enumerate(STORIES.items()):
        pull = hub.open_pull({f"auth/{number}.py": "a = 1\n"}, title=title)
        if approved:
            pull.approve()
        gate.run(hub, pull, gate.Model())
        before(pull)
        pull.merge()
        after(pull)
    for key, signature in ((None, "unchecked"), ("another key", "unchecked"), ("model-key", "valid")):
        done = collect(hub, tmp_path / "live.jsonl", key=key)
        flags = {title: record["audit"]["flags"] for title, record in done.records.items()}
        assert flags == {title: story[-1] for title, story in STORIES.items()}
        cleared = done.records["cleared"]
        assert (cleared["audit"]["signature"], cleared["cleared_by"][0]["login"]) == (signature, "writer")
    assert cleared["policy"]["hash"] == named_policy("default").stamp.hash
    assert done.records["pushed after the green"]["audit"]["signature"] == "none"
    assert done.records["stop made an approval"]["verdict"] == "needs_human"
    assert "record tampered with 5 green not set by prjudge 1 merged with no green 4" in done.text


def test_in_observe_mode_only_the_signature_shows_an_edit(hub, tmp_path):
    for title, edit in (("honest", nothing), ("edited", overrule)):
        pull = hub.open_pull({f"{title}.py": "a = 1\n"}, title=title)
        gate.run(hub, pull, gate.Model(gate.RISKY), observe=True)
        pull.merge()
        edit(pull)
    done = collect(hub, tmp_path / "live.jsonl", key="model-key")
    assert done.records["edited"]["audit"]["flags"] == ["tampered", "no-green"]
    assert done.records["honest"]["audit"]["flags"] == ["no-green"]
    assert "2 had no status at all, as in observe mode" in done.text
    assert prjudge("report", tmp_path / "live.jsonl", "--csv", tmp_path / "live.csv").returncode == 0
    assert "F1 (open) app.py: The limit may be zero." in (tmp_path / "live.csv").read_text()


def test_it_believes_no_copy_of_a_verdict(hub, tmp_path):
    pull = hub.open_pull(gate.ORDINARY, title="copied")
    gate.run(hub, pull, gate.Model(), observe=True)
    pull.merge()
    gate.ours(pull)[0].author = "outsider"
    done = collect(hub, tmp_path / "live.jsonl")
    assert done.records["copied"]["audit"]["flags"] == ["no-green", "no-verdict"]
    assert "1 verdict by outsider did not count" in done.stderr
    assert (
        collect(hub, tmp_path / "live.jsonl", "--login", "outsider").records["copied"]["verdict"] == "approve"
    )


def test_an_organisation_with_a_rate_limit_and_a_repository_that_is_closed_to_us(hub, tmp_path):
    others = [hub.add_repository(f"acme/{name}") for name in ("closed", "web")]
    for each in (hub, *others):
        each.commit("main", {"README.md": each.name})
        for number in range(3):
            each.open_pull({f"{number}.py": "a = 1\n"}, title=f"{each.name} {number}").merge()
    hub.fail("statuses", "429")
    hub.fail(
        "acme/closed/.*statuses",
        Reply(403, {"message": "Resource not accessible by integration"}),
        times=None,
    )
    owner = hub.repo_url.rpartition("/")[0]
    done = collect(hub, tmp_path / "live.jsonl", "--last", 2, url=owner, code=2)
    assert list(done.records) == ["acme/app 1", "acme/app 2", "acme/web 1", "acme/web 2"]
    assert "rate limit is used up" in done.stderr
    assert "could not read acme/closed" in done.stderr
    assert "acme/app 2 0.0%" in done.text
    # Those that the file has count towards --last.
    hub.open_pull(gate.ORDINARY, title="newer").merge()
    assert list(collect(hub, tmp_path / "live.jsonl", "--last", 2).records)[4:] == ["newer"]


def test_a_clone_shows_a_wrong_approval(hub, tmp_path):
    wrong, _ = (merged(hub, title, folder="shop") for title in ("wrong", "right"))
    hub.commit(
        "main", {"shop/wrong.py": None}, message=f"Drop it\n\nThis reverts commit {wrong.merge_commit}."
    )
    collect(hub, tmp_path / "live.jsonl")
    done = collect(hub, tmp_path / "live.jsonl", "--repo", hub.repo.path)
    assert (done.records["wrong"]["defect"], done.records["right"]["defect"]) == (True, None)
    assert f"later found defective (1) Change Title Evidence {wrong.url} wrong reverted" in done.text


def test_a_file_of_the_first_release_is_added_to_and_loses_nothing(hub, tmp_path):
    pull = hub.open_pull(gate.ORDINARY)
    pull.merge()
    about = {"pull_request": pull.url, "subject": "old", "setup": {"collected": "github:acme/app"}}
    (tmp_path / "live.jsonl").write_text(json.dumps(record(rule="symlink", date="2026-01-01", **about)))
    merged(hub, "new")
    records = collect(hub, tmp_path / "live.jsonl").records
    assert (list(records), records["old"]["reasons"][0]["rule"]) == (["old", "new"], "symlink")


def test_on_gitea(gitea, tmp_path):  # noqa: F811
    gitea.commit("main", gate.BASE)
    for title, words in (("silent", ""), ("discussed", "Why five?")):
        pull = gitea.open_pull({f"auth/{title}.py": "a = 1\n"}, title=title)
        gate.run(gitea, pull, gate.Model())
        pull.review("writer", body=words)
        if words:
            gate.run(gitea, pull, gate.Model())
        assert pull.merge()
    out = tmp_path / "live.jsonl"
    done = prjudge("collect", pull.url, "--out", out, env=gitea.env())
    assert done.returncode == 0, done.stderr
    records = list(map(json.loads, out.read_text().splitlines()))
    assert [each["audit"]["flags"] for each in records] == [["no-green"], []]
    assert {each["subject"]: each["untouched"] for each in records} == {"silent": True, "discussed": False}
