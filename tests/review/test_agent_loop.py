"""A coding agent goes from a stop to green through a real MCP client, with a token that only reads."""

import os
import threading

from support.agent import agent
from support.backlog import url
from support.cli import prjudge
from support.gate import BASE, ORDINARY, PROTECTED
from support.models import ModelCommand, answer
from support.reviews import short_answer

RISK = {
    "category": "correctness",
    "severity": "warning",
    "path": "app.py",
    "line": 1,
    "message": "It may be 0.",
}


def test_it_reads_a_stop_fixes_it_and_hands_over_what_needs_a_person(github, tmp_path):
    github.commit("main", BASE)
    pull = github.open_pull(ORDINARY)
    fixed = answer(earlier=[{"id": "F1", "fixed": True, "evidence": "It is at least 1."}])
    model = ModelCommand(tmp_path / "model", answer(risks=[RISK]), fixed)

    def workflow():
        prjudge("judge", pull.url, "--publish", "--model-command", model.command, env=github.env())

    with agent(env=github.env(github.token(read_only=True))) as client:

        def lifted_by(**arguments):
            record = client.call("get_verdict", pr_url=pull.url, **arguments)
            return record["verdict"], [(reason["rule"], reason["who"]) for reason in record["reasons"]]

        assert lifted_by()[1][0][0] == "no-verdict"
        workflow()
        assert lifted_by() == ("needs_human", [("model-risk", "author")])
        [found] = client.call("get_verdict", pr_url=pull.url)["findings"]
        assert (found["id"], found["message"], found["fixed"]) == ("F1", "It may be 0.", False)

        pull.push({"app.py": "limit = max(1, 2)\n"})
        assert lifted_by()[1][0][0] == "no-verdict", "the old head's verdict is not this one's"
        run = threading.Thread(target=workflow)
        run.start()
        assert lifted_by(wait_seconds=120) == ("approve", [])
        run.join()

        pull.push(PROTECTED)
        workflow()
        assert ("protected-path", "reviewer") in lifted_by()[1]
    assert model.calls == 2


def test_it_checks_the_work_tree_before_it_commits(change, space, tmp_path):
    repo = change(BASE, ORDINARY)
    repo.checkout("change")
    (repo.path / "auth/new.py").write_text("admin = True\n")
    space.add(1, description="Raise the limit.")
    model = ModelCommand(tmp_path / "model", answer(), short_answer())
    before = sorted(os.walk(repo.path / ".git"))
    local = {"project_root": str(repo.path), "base_ref": "main"}
    shared = tmp_path / "shared.yml"
    shared.write_text("protected: {wallet: {reason: it holds credit, paths: [wallet.py]}}\n")
    (repo.path / "wallet.py").write_text("credit = 1\n")
    with agent("--model-command", model.command, "--extends", str(shared), env=space.environ) as client:
        assert client.call("judge_change", **local)["verdict"] == "approve"
        stops = client.call("judge_change", **local, uncommitted=True)["reasons"]
        assert [stop["path"] for stop in stops] == ["auth/new.py", "wallet.py"]
        review = client.call(
            "run_review", **local, depth="quick", uncommitted=True, ticket=url(), language="ja"
        )
    assert "指摘はありません" in review["evidence"]["review_text"]
    assert [text in model.prompts[1] for text in ("admin = True", "Raise the limit.")] == [True, True]
    assert sorted(os.walk(repo.path / ".git")) == before
