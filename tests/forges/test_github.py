"""What only GitHub has, or only the stand-in can stage."""

from datetime import UTC, datetime

import pytest

from prjudge.forges import Advisory, Check, Forbidden, NotFound, Person, Status
from prjudge.forges.connect import connect_pull, connect_repos
from support.github import BOT, QUICK
from support.github_server import Reply


@pytest.fixture
def pull(github):
    return github.open_pull({"a": "1\n"})


def test_one_request_gives_the_pull_request_our_login_and_the_true_name(github, pull):
    forge, number = connect_pull(pull.url.replace("acme/app", "ACME/App"), github.env())
    tip = github.commit("main", {"b": "1\n"})
    assert (forge.pull(number).base_tip, forge.me(), forge.repo) == (tip, BOT, "acme/app")
    assert len(github.requests) == 1


def test_a_deleted_base_branch(github):
    tip = github.commit("release", {"b": "1\n"})
    github.open_pull({"a": "1\n"}, base="release").close()
    github.repo.git("update-ref", "-d", "refs/heads/release")
    assert github.forge().pull(1).base_tip == tip


def test_an_app_is_not_the_user_of_its_name(github, pull):
    for login in ("github-actions", BOT, None):
        pull.comment(login, "Hello")
    authors = [comment.author for comment in github.forge().comments(1)]
    assert authors == [Person("github-actions"), Person(BOT, bot=True), Person("ghost")]


def test_an_edit_in_a_comments_first_second_shows(github, pull):
    comment = pull.comment("admin", "Hello")
    comment.edited_at = comment.created_at
    assert github.forge().comments(1)[0].edited


def test_statuses_ignore_case_and_refuse_emoji(github, pull):
    forge = github.forge()
    forge.set_status(pull.head, "PRJudge", Status("success", "🙂.py"))
    assert forge.status(pull.head, "prjudge") == Status("success", "\ufffd.py")
    github.check_runs[pull.head] = {"lint": "failure", "tests": None}
    assert forge.checks(pull.head)[1:] == [Check("lint", "failure"), Check("tests", "in_progress")]


def test_labels_where_github_does_not_create_them_or_hides_a_refusal(github, pull):
    github.creates_labels = False
    forge = github.forge()
    forge.add_label(1, "needs_human")
    assert pull.labels == github.labels == ["needs_human"]
    github.fail("DELETE", Reply(404, {"message": "Not Found"}))
    with pytest.raises(Forbidden, match="`pull-requests: write`"):
        forge.remove_label(1, "needs_human")


def test_a_refused_approval_names_the_setting(github, pull):
    github.actions_may_approve = False
    with pytest.raises(Forbidden, match="Allow GitHub Actions to create and approve"):
        github.forge().create_review(1, pull.head, "", approve=True)


def test_commits_name_co_authors_and_are_none_past_the_limit(github, pull):
    pull.push({"a": "2\n"}, "stranger", "Both\n\nCo-authored-by: Writer <writer@example.com>")
    last = github.forge().commits(1)[-1]
    assert (last.authors, last.committer) == (("writer",), None)
    commit = "commit refs/heads/long\ncommitter a <a@example.com> 1 +0000\ndata 0\n"
    github.repo.git("fast-import", "--quiet", stdin=f"{commit}from {pull.head}\n{commit * 248}".encode())
    pull.move_to(github.repo.resolve("long~1"))
    assert len(github.forge().commits(1)) == 250
    pull.move_to(github.tip("long"))
    assert github.forge().commits(1) is None


def test_teams(github):
    github.teams["@acme/core"] = ["writer-2", "Author"]
    forge = github.forge(github.token(sees_teams=True))
    assert [forge.in_team("@Acme/Core", login) for login in ("author", "writer", "author")] == [
        True,
        False,
        True,
    ]
    assert (forge.team_members("@acme/core"), len(github.requests)) == ({"writer-2", "author"}, 1)
    blind = github.forge()
    assert [blind.in_team(team, "author") for team in ("@acme/core", "@acme/docs")] == [None, None]
    assert len(github.requests) == 2


def test_issues_of_another_private_repository(github):
    github.open_issue("Secret", repo="acme/plans", private=True)
    with pytest.raises(NotFound):
        github.forge().issue("acme/plans", 1)
    forge = github.forge(github.token(sees_others=True))
    assert forge.issue("acme/plans", 1).private
    assert not forge.is_public("acme/plans")


def test_long_threads_are_whole_and_resolved_ones_left_out(github, pull):
    pull.thread("a", 1, ("writer", "Done"), resolved=True)
    pull.thread("a", None, *[("writer", "More")] * 120)
    assert [len(thread.comments) for thread in github.forge().threads(1)] == [120]


def test_merged_pulls_come_by_merge_time_and_only_as_far_as_asked(github):
    head = github.open_pull({"a": "1\n"}).head
    pulls = [github.open_pull(head=head) for _ in range(150)]
    for pull in reversed(pulls):
        pull.state, pull.merged_at = "MERGED", pull.touch()
    pulls[-1].comment("reader", "Long after")
    merged = github.forge().merged_in_full()
    assert (next(merged).number, len(github.requests)) == (2, 1)
    assert [pull.number for pull in merged] == list(range(3, 152))


def test_a_queues_commit_holds_all_ahead_of_it_or_is_unsure(github):
    pulls = [github.open_pull({name: "1\n"}) for name in "abc"]
    commits = [pull.enqueue() for pull in pulls]
    forge = github.forge()

    def held(commit):
        return [pull.number for pull in forge.queued_pulls("refs/heads/main", commit)]

    assert [held(commit) for commit in (*commits, pulls[0].head)] == [[1], [1, 2], [1, 2, 3], []]
    pulls[0].dequeue()
    assert held(commits[2]) == []
    github.branch("main", commits[0])
    assert held(commits[2]) == [2, 3]


def test_the_queue_commits_that_hold_a_pull_request(github):
    pulls = [github.open_pull({name: "1\n"}) for name in "abcd"]
    commits = [pull.enqueue() for pull in pulls[:3]]
    held = [github.forge().queue_commits("main", pull.number) for pull in pulls]
    assert held == [commits, commits[1:], commits[2:], []]


def test_a_token_that_may_add_a_label_but_not_create_it(github, pull):
    forge = github.forge(github.token(lacks=("issues: write",)))
    with pytest.raises(Forbidden, match=r"gh label create needs_human.*`issues: write`"):
        forge.add_label(1, "needs_human")
    github.labels.append("needs_human")
    forge.add_label(1, "needs_human")
    assert pull.labels == ["needs_human"]


def test_what_github_counts_but_hides_fails_no_list(github, pull):
    github.spammers.add("outsider")
    for login in ("outsider", "reader"):
        pull.comment(login, "Hello")
        pull.review(login, "COMMENTED")
    pull.closes = [github.open_issue(repo="acme/plans", private=True)]
    forge = github.forge()
    assert [each.author.login for each in (*forge.comments(1), *forge.reviews(1))] == ["reader"] * 2
    assert forge.closing_issues(1) == []


def test_a_team_that_the_token_cannot_see_leaves_the_timeline_readable(github, pull):
    seeing = github.forge(github.token(sees_teams=True))
    seeing.request_review(1, "@acme/core")
    assert [move.name for forge in (seeing, github.forge()) for move in forge.moves(1)] == ["@acme/core", ""]


def test_a_stack_and_its_queue(github):
    tip = github.commit("main", {"a": "1\n"})
    release = github.commit("release", {"r": "1\n"}, parent=tip)
    layers = [github.open_pull({"b": "1\n"}, base="release")]
    for name in "cd":
        layers.append(github.open_pull({name: "1\n"}, base=layers[-1].branch))
    github.stack(*layers)
    forge = github.forge()
    assert forge.pull(3)[-2:] == ("release", release)
    held = forge.queued_pulls("release", layers[2].enqueue())
    assert [(pull.number, pull.stack_base) for pull in held] == [(number, "release") for number in (1, 2, 3)]


def test_a_server_that_knows_no_stacks_is_asked_about_them_once(github, pull):
    github.knows_stacks = False
    forge = github.forge()
    assert (forge.pull(1).stack_base, len(forge.open_pulls()), len(github.requests)) == (None, 1, 3)


def test_pushes_over_several_pages_and_from_forks(github, pull):
    for _ in range(120):
        pull.move_to(pull.head, pusher="writer")
    assert [push.login for push in github.forge().pushes(1)] == ["author", *["writer"] * 120]
    fork = github.open_pull({"b": "1\n"}, author="outsider", fork=True)
    assert [push.login for push in github.forge().pushes(2)] == ["outsider"]
    fork.source = None
    assert github.forge().pushes(2) is None


def test_a_hundred_open_or_merged_pull_requests_take_a_few_requests(github, pull):
    pulls = [pull, *(github.open_pull(head=pull.head) for _ in range(99))]
    for _ in range(60):
        pull.comment("reader", "Hello")
    snapshots = github.forge().snapshots("prjudge")
    assert (len(snapshots), len(snapshots[0].comments), len(github.requests)) == (100, 60, 6)
    for each in pulls:
        each.state, each.merged_at = "MERGED", each.touch()
    merged = list(github.forge().merged_in_full(skip={2}))
    assert (len(merged), len(merged[-1].comments), len(github.requests)) == (99, 60, 12)


def test_an_actions_tags_and_advisories(github):
    action = github.add_repository("tools/cache")
    commit = action.commit("main", {"action.yml": "runs: {}\n"})
    action.tag("v1.0.0", published="2026-01-02T03:04:05Z")
    action.tag("v1.1.0", annotated=True, published="2026-01-02T03:04:05Z", immutable=True)
    action.tag("v1")
    action.branch("v2")
    forge, locked = github.forge(), datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)
    tags = [forge.action_tag("tools/cache", name) for name in ("v1.0.0", "v1.1.0", "v1", "v2", commit)]
    assert tags == [(commit, None), (commit, locked), (commit, None), None, None]
    assert forge.action_tag("tools/absent", "v1") is None
    github.advisories += [("A", "reviewed", "tools/cache@1.0.0"), ("B", "malware", "tools/cache@1.0.0")]
    assert forge.action_advisories("tools/cache", "1.0.0") == [Advisory("A", False), Advisory("B", True)]
    assert forge.action_advisories("tools/cache", "1.1.0") == []


def test_an_owners_repositories_after_a_rate_limit(github):
    github.add_repository("acme/web")
    github.add_repository("acme/copy").fork = True
    github.add_repository("other/web")
    waits = []
    github.fail(0, Reply(403, {"message": "API rate limit exceeded"}, {"Retry-After": 900}))
    patience = QUICK._replace(rate_limit_seconds=3600, on_wait=waits.append)
    for place, names in (("acme", "app web"), ("orgs/acme/repositories", "app web"), ("acme/web", "web")):
        forges = connect_repos(f"{github.url}/{place}", github.env(), patience)
        assert [forge.repo for forge in forges] == [f"acme/{name}" for name in names.split()]
    assert waits == [900]
