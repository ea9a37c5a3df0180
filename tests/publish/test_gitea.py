"""The required check on a real Gitea, with branch protection, through the command line."""

import json

from support.cli import prjudge
from support.fix_loop import FixLoop
from support.gate import BASE, COMMENT_ONLY, ORDINARY, POLICY, PROTECTED
from support.gitea import BOT, gitea  # noqa: F401
from support.models import ModelCommand, answer, risk
from support.repos import Repo

LOGIN = "auth/login.py"


def judge(project, pull, *more):
    done = prjudge("judge", pull.url, "--publish", *more, env=project.env())
    assert done.returncode != 2, done.stdout + done.stderr
    return done.returncode, pull.status


def test_a_stopped_pull_requests_life(gitea):  # noqa: F811
    gitea.commit("main", BASE)
    gitea.protect()
    pull = gitea.open_pull(PROTECTED)
    assert [judge(gitea, pull) for _ in range(5)] == [(1, "pending")] * 5
    assert ([comment.author for comment in pull.comments], pull.labels) == ([BOT], ["needs_human"])
    assert not pull.merge()

    own = gitea.send("POST", f"/pulls/{pull.number}/reviews", {"event": "APPROVED"}, "author")
    pull.approve("reader")
    assert (own.status_code, judge(gitea, pull), pull.merge()) == (422, (1, "pending"), False)

    review = pull.approve("writer")
    assert judge(gitea, pull) == (0, "success")
    review.dismiss()
    assert (judge(gitea, pull), pull.merge()) == ((1, "pending"), False)

    pull.approve("writer")
    pull.push(ORDINARY)
    assert (judge(gitea, pull), pull.merge()) == ((1, "pending"), False)

    pull.approve("writer")
    gitea.commit("main", {LOGIN: BASE[LOGIN].replace("step11 = 11", "step11 = 111")})
    pull.rebase()
    assert (judge(gitea, pull), len(pull.comments), pull.labels) == ((0, "success"), 1, ["needs_human"])
    assert pull.merge()


def test_our_approval_lets_it_merge_and_is_dismissed_by_a_stopped_push(gitea, tmp_path):  # noqa: F811
    gitea.commit("main", BASE)
    gitea.protect(approvals=1)
    pull = gitea.open_pull(ORDINARY)
    model = ModelCommand(tmp_path / "model", answer(), answer(risks=[risk()]), FixLoop.FIXED)
    options = ("--approve", "--model-command", model.command)

    def standing():
        return [
            each["commit_id"]
            for each in gitea.api("GET", f"/pulls/{pull.number}/reviews")
            if not each["dismissed"]
        ]

    assert (judge(gitea, pull, *options), standing()) == ((0, "success"), [pull.head])
    pull.push({"app.py": "limit = 0\n"})
    assert [judge(gitea, pull, *options) for _ in range(2)] == [(1, "pending")] * 2
    assert (standing(), model.calls) == ([], 2)
    pull.push({"app.py": "limit = 3\n"})
    assert (judge(gitea, pull, *options), pull.labels, pull.merge()) == ((0, "success"), [], True)


def test_the_doctor_reads_branch_protection(gitea, tmp_path):  # noqa: F811
    gitea.commit("main", BASE)

    def doctor():
        return prjudge(
            "doctor", gitea.repo_url, "--no-model", cwd=Repo(tmp_path / "clone").path, env=gitea.env()
        )

    before = doctor()
    assert (before.returncode, "does not require the status" in before.stdout) == (1, True), before.stdout
    gitea.protect()
    assert doctor().returncode == 0


def test_from_a_stop_to_green(gitea, tmp_path):  # noqa: F811
    gitea.commit("main", BASE | {POLICY: "limits: {attempts: 3}\n"})
    gitea.protect()
    model = ModelCommand(tmp_path / "model", *FixLoop.SCRIPT)

    def judged(pull):
        judge(gitea, pull, "--model-command", model.command)
        done = prjudge("status", pull.url, "--format=json", env=gitea.env(gitea.token("reader")))
        return json.loads(done.stdout), model.calls

    FixLoop(gitea).go_through(judged)


def test_people_have_the_last_word(gitea):  # noqa: F811
    gitea.commit("main", BASE | {POLICY: "protected: {auth: {reviewers: [writer, admin]}}\n"})
    inert, pull = gitea.open_pull(COMMENT_ONLY), gitea.open_pull(PROTECTED)
    inert.label("needs_human")
    assert (judge(gitea, inert), inert.labels) == ((1, "pending"), ["needs_human"])
    inert.unlabel("needs_human")
    review = inert.review("writer", "REQUEST_CHANGES")
    assert judge(gitea, inert) == (1, "pending")
    review.dismiss()
    assert judge(gitea, inert) == (0, "success")

    assert (judge(gitea, pull), sorted(pull.requested)) == ((1, "pending"), ["admin", "writer"])
    pull.push(ORDINARY, author="nobody", pusher="writer")
    pull.approve("writer")
    assert judge(gitea, pull) == (1, "pending")
    pull.approve("admin")
    assert judge(gitea, pull) == (0, "success")


def test_renaming_a_force_pushed_branch_hides_no_pusher(gitea):  # noqa: F811
    gitea.commit("main", BASE)
    pull = gitea.open_pull(PROTECTED)
    pull.push(ORDINARY, author="author", pusher="writer")
    pull.force_push(PROTECTED | ORDINARY)
    gitea.api("PATCH", f"/branches/{pull.branch}", {"name": "renamed"}, "writer")
    pull.approve("writer")
    assert judge(gitea, pull) == (1, "pending")
    pull.approve("admin")
    assert judge(gitea, pull) == (0, "success")


def test_an_approval_survives_the_merge_of_the_branch_below(gitea):  # noqa: F811
    gitea.commit("main", BASE)
    lower = gitea.open_pull(ORDINARY)
    upper = gitea.open_pull(PROTECTED, base=lower.branch)
    upper.approve("writer")
    assert (judge(gitea, upper), lower.merge(delete_branch=True)) == ((0, None), True)
    assert judge(gitea, upper) == (0, "success")
