"""Where Gitea differs from GitHub. Each test first shows the difference on the real server."""

import base64
import os

import pytest

from prjudge.forges import Forbidden, ForgeError, NotFound, Status
from prjudge.forges.connect import connect_pull
from prjudge.pull.subject import pull_subject
from support.gitea import Project, eventually
from support.github import QUICK


def test_labels_are_created_once_and_removed_by_id(gitea):
    issue, forge = gitea.open_issue(), gitea.forge()
    assert gitea.api("POST", "/issues/1/labels", {"labels": ["needs_human"]}) == []
    for _ in range(2):
        forge.add_label(1, "needs_human")
        assert issue.labels == ["needs_human"]
        forge.remove_label(1, "needs_human")
    assert (issue.labels, len(gitea.api("GET", "/labels"))) == ([], 1)

    twin = gitea.api("POST", "/labels", {"name": "needs_human", "color": "000000"})
    gitea.api("POST", "/issues/1/labels", {"labels": [twin["id"] - 1, twin["id"]]})
    assert issue.labels == ["needs_human"] * 2
    forge.remove_label(1, "needs_human")
    assert issue.labels == []


def test_a_label_past_the_first_page_is_found_in_any_case(gitea):
    issue = gitea.open_issue()
    for name in [*(f"label {number}" for number in range(50)), "Needs_Human"]:
        gitea.api("POST", "/labels", {"name": name, "color": "000000"})
    assert len(gitea.api("GET", "/labels?per_page=100&page=1")) == 30
    gitea.forge().add_label(1, "needs_human")
    assert issue.labels == ["Needs_Human"]


def test_a_missing_issue_is_not_a_server_fault(gitea):
    assert gitea.send("POST", "/issues/9/comments", {"body": "x"}).status_code == 500
    with pytest.raises(NotFound):
        gitea.forge().create_comment(9, "x")


def test_reviews_and_statuses(gitea):
    pull, forge = gitea.open_pull({"a": "1\n"}), gitea.forge()
    reviewed = pull.head
    assert (
        gitea.api("POST", "/pulls/1/reviews", {"event": "APPROVE", "body": "x"}, "writer")["state"]
        == "PENDING"
    )
    pull.approve("reader")
    pull.force_push({"a": "2\n"})
    assert [(r.author.login, r.state, r.commit) for r in forge.reviews(1)] == [
        ("reader", "approved", reviewed)
    ]
    assert not forge.can_write("reader")

    for word, state in (("warning", "failure"), ("skipped", "success")):
        gitea.set_status(pull.head, word)
        assert forge.status(pull.head, "prjudge").state == state
    assert forge.status(pull.head, "PRJUDGE") is None

    gitea.protect()
    forge.set_status(pull.head, "prjudge", Status("pending", "A person is needed"))
    assert not pull.merge()
    forge.set_status(pull.head, "prjudge", Status("success", "Approved"))
    assert pull.merge()


def test_a_reader_who_pushes_for_review_is_an_outsider(gitea):
    head = gitea.repo.commit("scratch", {"a": "2\n"}, gitea.commit("main", {"a": "1\n"}))
    eventually(lambda: not gitea.api("GET", "")["empty"], "the first push")
    gitea.repo.git("push", "-q", gitea.remote("reader"), f"{head}:refs/for/main/topic")
    raw = gitea.api("GET", "/pulls/1")
    assert raw["head"]["repo_id"] == raw["base"]["repo_id"]
    forge = gitea.forge()
    assert pull_subject(forge, forge.pull(1)).change.outsider


def test_permissions_need_an_administrator_and_teams_a_member(gitea):
    with pytest.raises(Forbidden, match="administrator of the repository"):
        gitea.forge(gitea.token("writer")).can_write("author")
    assert gitea.forge().in_team("@acme/owners", "admin") is None
    member = gitea.forge(gitea.token("admin"))
    assert [member.in_team("@acme/owners", login) for login in ("Admin", "writer")] == [True, False]


def test_a_private_repository_needs_the_token(tmp_path):
    project = Project(tmp_path, private=True)
    pull = project.open_pull({"a": "1\n"})
    project.repo.close()
    anonymous = {"PATH": os.environ["PATH"], "GITEA_URL": project.url}
    with pytest.raises(ForgeError, match="set GITEA_TOKEN"):
        connect_pull(pull.url, anonymous, QUICK)[0].pull(1)
    forge = project.forge()
    assert forge.pull(1).private
    assert not forge.is_public(project.name)
    assert pull_subject(forge, forge.pull(1)).change.paths == ("a",)


def test_a_renamed_sha256_repository_is_read_without_a_token(gitea):
    wish = {"name": f"sha{next(gitea.server.names)}", "auto_init": True, "object_format_name": "sha256"}
    old = gitea.name = gitea.server.api("POST", "/orgs/acme/repos", wish)["full_name"]
    gitea.api("POST", "/contents/a", {"content": base64.b64encode(b"1\n").decode(), "new_branch": "change"})
    url = gitea.api("POST", "/pulls", {"base": "main", "head": "change", "title": "A change"})["html_url"]
    gitea.api("PATCH", "", {"name": f"{wish['name']}-new"})
    forge, number = connect_pull(url, {"PATH": os.environ["PATH"], "GITEA_URL": gitea.url}, QUICK)
    change = pull_subject(forge, forge.pull(number)).change
    assert (forge.repo, len(change.head), change.files[0].new.text) == (f"{old}-new", 64, "1\n")


def test_sizes_of_files_in_many_folders_take_few_requests(gitea, monkeypatch):
    files = {f"folder{number % 60}/{number}": "x" * number for number in range(1100)}
    tip = gitea.commit("main", files)
    eventually(lambda: not gitea.api("GET", "")["empty"], "the first push")
    forge, sent = gitea.forge(), []
    store = forge.objects()
    blobs = {entry.id: len(files[path]) for path, entry in store.entries(tip, files).items()}
    send = forge.api.send
    monkeypatch.setattr(forge.api, "send", lambda *arguments: sent.append(arguments) or send(*arguments))
    assert store.sizes(blobs) == blobs
    assert len(sent) == 2


def test_an_account_that_is_named_like_a_bot_is_one(gitea):
    issue = gitea.open_issue()
    for login in ("merge-bot", "abbott"):
        gitea.server.add_user(login)
        issue.comment(login, "Hello")
    assert [comment.author.bot for comment in gitea.forge().comments(issue.number)] == [True, False]
