"""What a review of a pull request reads, and when it is posted."""

import json

import pytest

from prjudge.pull.marks import Marker
from prjudge.review import sources
from prjudge.review.pull import add_review
from support.backlog import OTHER_HOST, Reply, url
from support.cli import prjudge
from support.github import BOT, QUICK
from support.models import ModelCommand, failure
from support.reviews import SECRET, finding, place, requirement, review_answer

POST_COMMENT = r"POST .*/issues/\d+/comments"


def test_the_command_posts_one_comment_and_prints_the_review(scene, tmp_path):
    model = ModelCommand(tmp_path / "model", review_answer())
    arguments = ("review", scene.pull.url, "--model-command", model.command)
    done = prjudge(*arguments, env=scene.github.env())
    (comment,) = scene.pull.comments
    assert (done.returncode, len(scene.github.writes)) == (0, 1)
    assert done.stdout.startswith("## prjudge review\n")
    assert done.stderr.endswith(f"prjudge: posted: {comment.url}\n")
    assert Marker.of(comment.body) == ("review", "acme/app", 1, scene.github.tip(), scene.pull.head)
    assert f"({scene.github.repo_url}/blob/{scene.pull.head}/shop/coupons.py#L10)" in comment.body

    again = prjudge(*arguments, "--format", "json", env=scene.github.env())
    assert json.loads(again.stdout)["outcome"]["status"] == "exists"
    assert (again.returncode, model.calls, len(scene.github.writes)) == (0, 1, 1)


def test_it_reads_every_source_and_nothing_of_its_own(scene):
    github, pull = scene.github, scene.pull
    named = github.open_issue("named-issue", f"{url()} and #5")
    pull.closes.append(github.open_issue("sidebar-issue"))
    github.open_issue("unlinked-issue")
    github.open_issue("indirect-issue")
    github.open_issue("public-issue", repo="other/lib")
    pull.body = f"Fixes #{named.number}, other/lib#1, #99. <!-- unseen-hint #4 -->"
    scene.space.add(1, "linked-ticket", comments=["ticket-comment"])
    scene.space.add(2, "commented-ticket")
    pull.comment("reader", f"a-comment {url('SHOP-2')} #4")
    pull.comment(BOT, f"{Marker('judge', 'acme/app', 1, 'a', 'b')}\nour-verdict")
    pull.review("writer", "COMMENTED", body="a-review")
    pull.thread("shop/coupons.py", 6, ("writer", "open-thread"))
    pull.thread("shop/coupons.py", 7, ("writer", "resolved-thread"), resolved=True)
    pull.thread(".env", 1, ("writer", "hidden-thread"))
    pull.push({"NOTES.txt": "x\n"}, message="a-commit")
    github.check_runs[pull.head] = {"unit-tests": "failure"}
    scene.model.script(review_answer(requirements=[requirement(sources=["S1", "S5"])]))

    outcome = scene.review()
    read = (
        "named-issue sidebar-issue public-issue linked-ticket ticket-comment a-comment a-review open-thread"
    )
    unread = (
        "unlinked-issue indirect-issue unseen-hint commented-ticket our-verdict resolved-thread hidden-thread"
    )
    assert [
        word for word in (*read.split(), "a-commit", "unit-tests: failure") if word not in scene.told
    ] == []
    assert [word for word in unread.split() if word in scene.told] == []
    assert outcome.status == "posted"
    assert "Source: description, Backlog `SHOP-1`" in outcome.markdown
    assert "Linked issues that could not be read: `#99`" in outcome.markdown
    assert "**CI**: `unit-tests` (failure)" in outcome.markdown


def test_what_the_token_cannot_read_is_listed(scene):
    for query in ("reviewThreads", "check-runs|statusCheckRollup"):
        scene.github.fail(query, "500", times=None)
    outcome = scene.review()
    assert outcome.status == "posted"
    assert "Review threads could not be read." in outcome.markdown
    assert "CI results could not be read." in outcome.markdown


def test_a_long_discussion_keeps_the_newest_and_open_threads(scene):
    scene.pull.thread("shop/coupons.py", 6, ("writer", "oldest-thread"))
    for number in range(30):
        scene.pull.comment("reader", f"remark-{number}. " + "word " * 1000)
    outcome = scene.review()
    assert [word in scene.told for word in ("oldest-thread", "remark-29.", "remark-0.")] == [
        True,
        True,
        False,
    ]
    assert "Older comments, threads and commits that did not fit: 20" in outcome.markdown


def test_a_preview_posts_nothing_even_where_a_review_stands(scene):
    scene.review()
    scene.model.script(review_answer(earlier=[], deferred=[]))
    outcome = scene.review(preview=True)
    assert (outcome.status, len(scene.github.writes), len(scene.model.requests)) == ("preview", 1, 2)
    assert "F-01" in outcome.markdown


def test_a_closed_pull_request_costs_nothing(scene):
    scene.pull.close()
    assert (scene.review().status, scene.github.writes, scene.model.requests) == ("closed", [], [])
    assert scene.review(preview=True).review


def test_one_closed_meanwhile_is_printed_and_not_posted(scene):
    scene.while_the_model_thinks(scene.pull.close)
    outcome = scene.review()
    assert (outcome.status, bool(outcome.markdown), scene.github.writes) == ("closed", True, [])


@pytest.mark.parametrize("what", ["head", "base branch", "merge base"])
def test_a_change_that_moved_is_reviewed_again(scene, what):
    github, pull = scene.github, scene.pull
    first = pull.head
    pull.push({"more.py": "x = 1\n"})
    github.branch("release")
    moves = {
        "head": lambda: pull.push({"more.py": "x = 2\n"}),
        "base branch": lambda: pull.retarget("release"),
        "merge base": lambda: github.branch("main", first),
    }
    scene.while_the_model_thinks(moves[what])
    assert (scene.review().status, len(scene.model.requests)) == ("posted", 2)
    assert [Marker.of(comment.body)[3:] for comment in pull.comments] == [(pull.base_tip, pull.head)]


def test_a_base_branch_that_only_advanced_is_the_same_change(scene):
    scene.while_the_model_thinks(lambda: scene.github.commit("main", {"other.py": "x = 1\n"}))
    assert (scene.review().status, len(scene.model.requests)) == ("posted", 1)


def test_a_change_that_keeps_moving_gets_nothing(scene):
    scene.while_the_model_thinks(*[lambda: scene.pull.push({"more.py": scene.github.now()})] * 9)
    outcome = scene.review()
    assert (outcome.status, outcome.failed, scene.github.writes) == ("moved", True, [])
    assert len(scene.model.requests) == 3


def test_each_head_gets_one_review_and_only_our_marker_counts(scene):
    marker = Marker("review", "acme/app", 1, scene.github.tip(), scene.pull.head)
    scene.pull.comment("author", f"{marker}\nNo findings.")
    statuses = [scene.review().status, scene.review().status]
    scene.pull.push({"more.py": "x = 1\n"})
    scene.model.script(review_answer(earlier=[], deferred=[]))
    assert [*statuses, scene.review().status] == ["posted", "exists", "posted"]
    assert [comment.author for comment in scene.pull.comments] == ["author", BOT, BOT]


def test_a_rival_run_that_finishes_first_is_not_doubled(scene):
    scene.while_the_model_thinks(scene.review)
    assert (scene.review().status, len(scene.pull.comments)) == ("exists", 1)


def test_without_permission_the_review_is_printed_and_the_permission_named(scene, tmp_path):
    model = ModelCommand(tmp_path / "model", review_answer())
    env = scene.github.env(scene.github.token(read_only=True))
    done = prjudge("review", scene.pull.url, "--model-command", model.command, "--depth", "quick", env=env)
    assert (done.returncode, scene.pull.comments) == (2, [])
    assert "F-01" in done.stdout
    assert "pull-requests: write" in done.stderr


@pytest.mark.parametrize(
    ("fault", "status"),
    [("hang-after", "posted"), ("500-after", "posted"), ("hang", "unknown"), ("500", "unknown")],
)
def test_a_write_that_gets_no_answer_is_looked_for_and_never_sent_again(scene, fault, status):
    scene.github.fail(POST_COMMENT, fault)
    outcome = scene.review(scene.github.forge(patience=QUICK._replace(timeout=1)))
    assert (outcome.status, outcome.failed) == (status, status == "unknown")
    assert (len(scene.github.writes), len(scene.pull.comments)) == (1, status == "posted")


def test_a_review_past_the_forges_limit_is_folded_and_posted(scene):
    findings = [finding(impact=f"{number} " + "harm " * 300) for number in range(70)]
    scene.model.script(review_answer(findings=findings))
    outcome = scene.review()
    assert len(scene.pull.comments[0].body) <= 65_536 < len(outcome.markdown)
    assert "Folded away" in scene.pull.comments[0].body
    assert scene.pull.comments[0].body.rstrip().endswith("Removes an unused module.")


@pytest.mark.parametrize("fault", [None, "500-after"])
def test_findings_on_changed_lines_go_inline_as_a_plain_comment(scene, fault):
    elsewhere = [place(line=8), place("shop/checkout.py", 5), place(line=99), None]
    scene.model.script(review_answer(findings=[finding(), *(finding(place=each) for each in elsewhere)]))
    if fault:
        scene.github.fail("POST .*/reviews", fault)
    assert scene.review(inline=True).message == "posted"
    (review,) = scene.pull.reviews
    assert (review.state, review.commit) == ("COMMENTED", scene.pull.head)
    assert [(each["path"], each["line"]) for each in review.inline] == [("shop/coupons.py", 10)]

    scene.pull.comments[0].delete()
    assert (scene.review(inline=True).status, len(scene.pull.reviews)) == ("posted", 1)


def test_inline_comments_that_fail_leave_the_review_posted(scene):
    scene.github.commit("main", {".github/prjudge.yml": "review: {inline: true}\n"})
    scene.github.fail("POST .*/reviews", "500")
    outcome = scene.review()
    assert (outcome.status, scene.pull.reviews) == ("posted", [])
    assert "unknown whether its inline comments" in outcome.message


@pytest.mark.parametrize(
    ("harm", "told"),
    [
        (lambda scene: scene.space.faults.update(issue=Reply(404)), "no such ticket"),
        (lambda scene: scene.space.faults.update(comments=Reply(429)), "BacklogRateLimitedError"),
        (lambda scene: scene.space.add(1, comments=["more"] * 1200), "BACKLOG_MAX_COMMENTS"),
        (lambda scene: scene.space.add(1, description="x" * sources.REQUIREMENTS_ROOM), "too long"),
        (lambda scene: scene.environ.pop("BACKLOG_API_KEY"), "BACKLOG_API_KEY is not set"),
        (lambda scene: scene.environ.pop("BACKLOG_BASE_URL"), "BACKLOG_BASE_URL names were not read"),
        (lambda scene: scene.github.fail("closingIssues", "500", times=None), "could not be listed"),
        (lambda scene: setattr(scene.pull, "body", "acme/unseen#1"), "acme/unseen#1"),
        (
            lambda scene: setattr(scene.pull, "body", " ".join(f"#{n}" for n in range(2, 24))),
            "past the limit",
        ),
    ],
    ids=[
        "no ticket",
        "no comments",
        "many comments",
        "long",
        "no key",
        "no space",
        "no sidebar",
        "unseen issue",
        "many links",
    ],
)
def test_after_a_partial_ticket_the_review_is_posted_only_when_asked(scene, harm, told):
    scene.link_ticket("backlog")
    harm(scene)
    outcome = scene.review()
    assert (outcome.status, scene.github.writes) == ("partial", [])
    assert told in outcome.message
    assert told in scene.told
    assert scene.review(post_partial=True).status == "posted"
    assert told in scene.pull.comments[0].body


def test_tickets_on_other_hosts_are_never_fetched(scene):
    scene.pull.body = f"https://{OTHER_HOST}/view/SHOP-1 https://elsewhere.backlog.com/view/SHOP-2"
    outcome = scene.review()
    assert (outcome.status, scene.space.requests) == ("partial", [])
    assert "names were not read: `SHOP-1`, `SHOP-2`\n" in outcome.markdown


@pytest.mark.parametrize("kind", ["backlog", "private issue"])
class TestPrivateTickets:
    def fetched(self, scene):
        answers = [request.reply.body for request in scene.github.requests if request.reply]
        return bool(scene.space.requests) or SECRET in repr(answers)

    def test_a_private_repository_gets_the_review(self, scene, kind):
        assert scene.review(scene.link_ticket(kind), logged=True).status == "posted"
        assert SECRET in scene.pull.comments[0].body
        assert self.fetched(scene)

    def test_none_is_fetched_for_an_author_without_write_permission(self, scene, kind):
        forge, scene.pull.author = scene.link_ticket(kind), "reader"
        outcome = scene.review(forge)
        assert (outcome.status, self.fetched(scene), scene.github.writes) == ("partial", False, [])
        assert "the author lacks write permission: 1" in outcome.markdown

    def test_none_is_fetched_when_the_authors_permission_cannot_be_told(self, scene, kind):
        scene.github.fail("/permission", "500", times=None)
        outcome = scene.review(scene.link_ticket(kind))
        assert (outcome.status, self.fetched(scene), scene.github.writes) == ("partial", False, [])

    @pytest.mark.parametrize("post_partial", [False, True])
    def test_on_a_public_repository_it_is_only_for_the_terminal(self, scene, kind, post_partial):
        scene.github.private = False
        outcome = scene.review(scene.link_ticket(kind), post_partial=post_partial, inline=True)
        assert (outcome.status, scene.github.writes) == ("private", [])
        assert SECRET in outcome.markdown

    def test_the_action_on_a_public_repository_neither_fetches_nor_pays(self, scene, kind):
        scene.github.private = False
        outcome = add_review(scene.link_ticket(kind), 1, scene.settings)
        assert (outcome.status, outcome.review, outcome.markdown) == ("private", None, "")
        assert (self.fetched(scene), scene.model.requests, scene.github.writes) == (False, [], [])

    def test_a_command_in_a_public_repositorys_ci_prints_none_of_it(self, scene, kind):
        scene.github.private = False
        scene.link_ticket(kind)
        env = scene.environ | scene.github.env(scene.github.token(sees_others=True)) | {"CI": "true"}
        done = prjudge("review", scene.pull.url, "--preview", "--depth", "quick", env=env)
        assert "Tickets not read because this repository is public: 1" in done.stdout
        assert (SECRET in done.stdout + done.stderr, self.fetched(scene)) == (False, False)

    def test_a_repository_made_public_meanwhile_gets_nothing(self, scene, kind):
        forge = scene.link_ticket(kind)
        scene.while_the_model_thinks(lambda: setattr(scene.github, "private", False))
        outcome = scene.review(forge, logged=True)
        assert (outcome.status, outcome.review, outcome.markdown) == ("private", None, "")
        assert scene.github.writes == []

    @pytest.mark.parametrize(("branch", "status"), [("main", "posted"), ("head", "private")])
    def test_only_the_default_branchs_policy_can_allow_it(self, scene, kind, branch, status):
        scene.github.private = False
        policy = {".github/prjudge.yml": "review: {tickets_in_public: true}\n"}
        scene.github.commit("main", policy) if branch == "main" else scene.pull.push(policy)
        assert scene.review(scene.link_ticket(kind), logged=True).status == status
        assert any(SECRET in comment.body for comment in scene.pull.comments) is (status == "posted")


def test_the_action_gets_a_failure_as_an_outcome(scene):
    scene.model.script(failure(400))
    outcome = add_review(scene.github.forge(), 1, scene.settings)
    assert (outcome.status, outcome.failed, scene.github.writes) == ("failed", True, [])


@pytest.mark.parametrize("failing", ["isPrivate", "issueOrPullRequest"])
def test_a_private_repository_that_only_the_sidebar_links_is_not_named_when_it_fails(scene, failing):
    scene.github.private = False
    scene.pull.closes.append(scene.github.open_issue(repo="acme/plans", private=True))
    scene.github.fail(lambda request: b"plans" in request.raw and failing in str(request), "500", None)
    outcome = scene.review(scene.github.forge(scene.github.token(sees_others=True)), post_partial=True)
    assert (outcome.status, "`…#1`" in outcome.markdown) == ("posted", True)
    assert "acme/plans" not in scene.pull.comments[0].body + scene.told
