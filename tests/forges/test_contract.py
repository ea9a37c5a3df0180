"""What every forge promises, tried on the GitHub stand-in and on a real Gitea."""

import time

import pytest

from prjudge.errors import GitError
from prjudge.forges import (
    Check,
    Forbidden,
    ForgeError,
    InlineComment,
    NotFound,
    Person,
    PullSummary,
    Status,
)
from prjudge.forges.connect import connect_repos
from prjudge.forges.http import together
from prjudge.git.local import LocalRepository
from prjudge.pull.subject import pull_subject
from prjudge.subject import local_subject
from support.gitea import eventually
from support.repos import GIT_ENV, Special

LONG = "".join(f"line {number}\n" for number in range(40))
BASE = {
    ".gitattributes": "gen/** linguist-generated\n",
    ".github/prjudge.yml": "language: ja\n",
    "edited.py": "a = 1\r\n",
    "docs/moved.md": LONG,
    "deleted/only.txt": "gone\n",
    "script": "echo\n",
    "gen/out.js": "1\n",
    "removed/upstream.txt": "old\n",
    "a/file": "sorts after a.b\n",
    "a.b": "sorts before a/\n",
    "vendor/lib": Special("160000", "1" * 40),
}
HEAD = {
    "edited.py": "\ufeffa = 2\r\n",
    "docs/moved.md": None,
    "docs/er/moved.md": LONG + "more\n",
    "deleted/only.txt": None,
    "script": Special("100755", "echo\n"),
    "link": Special("120000", "edited.py"),
    "gen/out.js": "2\n",
    "removed/upstream.txt": "new\n",
    "vendor/lib": Special("160000", "2" * 40),
    "logo.png": b"\x89PNG\0",
    "latin.txt": b"caf\xe9\n",
    "empty": "",
    '日本語/a "b"\n#?.txt': "odd\n",
}


@pytest.fixture(params=["github", "gitea"])
def host(request):
    return request.getfixturevalue(request.param)


def test_a_change_has_the_same_facts_as_in_a_local_repository(host):
    base = host.commit("main", BASE)
    pull = host.open_pull(HEAD, title="Title", body="Body")
    tip = host.commit("main", {"removed/upstream.txt": None})
    forge = host.forge()

    read = forge.pull(pull.number)
    assert read._replace(head_ref="") == (
        *(pull.number, pull.url, "Title", "Body", True, False, Person("author"), (), ()),
        *("main", tip, "", pull.head, False, "main", tip, False, None, None),
    )
    assert read.head_ref == pull.branch
    subject = pull_subject(forge, read)
    local = local_subject(LocalRepository(str(host.repo.path), GIT_ENV), tip, pull.head, author="author")
    assert (subject.change, subject.policy) == (local.change, local.policy)
    assert (subject.change.base, len(subject.change.files), subject.policy.language) == (base, 12, "ja")

    store = forge.objects()
    together(store.complete, [base] * 3)
    assert store.run("grep", "-l", "sorts", store.tree(pull.head)).count(b"\n") == 2
    assert store.blobs(["2" * 40, store.tree(base)]) == {}


def test_pushes_retargets_and_reviews(host):
    host.commit("main", {"a": "1\n"})
    host.branch("release")
    pull = host.open_pull({"b": "1\n"})
    first, second = pull.head, pull.push({"b": "2\n"}, author="writer", message="Second")
    forge = host.forge()
    commits = forge.commits(pull.number)
    assert [(c.id, c.authors, c.committer) for c in commits] == [
        (first, ("author",), "author"),
        (second, ("writer",), "writer"),
    ]
    assert (commits[1].parents, commits[1].message) == ((first,), "Second")
    assert forge.moves(pull.number) == []

    pull.review("reader", "CHANGES_REQUESTED")
    pull.review("admin", "PENDING")
    pull.approve("writer").dismiss()
    ours = forge.create_review(pull.number, first, "Fine", approve=True)
    assert (ours.state, ours.commit, ours.author.login) == ("approved", first, forge.me())
    assert [(review.author.login, review.state) for review in forge.reviews(pull.number)] == [
        ("reader", "changes_requested"),
        ("writer", "dismissed"),
        (forge.me(), "approved"),
    ]
    assert forge.reviews(pull.number)[-1] == ours
    forge.dismiss_review(pull.number, ours.id, "It changed")
    assert forge.reviews(pull.number)[-1].state == "dismissed"

    assert (
        forge.create_review(pull.number, second, "See", False, [InlineComment("b", 1, "Why?")]).state
        == "commented"
    )
    [thread] = forge.threads(pull.number)
    assert (thread.path, thread.line, [comment.body for comment in thread.comments]) == ("b", 1, ["Why?"])

    pull.force_push({"b": "3\n"})
    pull.retarget("release")
    pull.force_push({"b": "4\n"})
    moves = forge.moves(pull.number)
    assert [move.kind for move in moves][-2:] == ["retarget", "force_push"]
    assert ours.submitted_at <= moves[0].at
    assert moves[0].at.endswith("Z")
    assert forge.pull(pull.number).base_ref == "release"
    # What was force-pushed away can still be compared with what replaced it.
    fresh = host.forge()
    assert fresh.merge_base(host.tip(), second) == host.tip()
    assert fresh.objects().files(second, ["b", "c"], 10) == {"b": b"2\n"}


def test_a_co_author_is_an_author(host):
    pull = host.open_pull({"a": "1\n"})
    pull.push({"a": "2\n"}, message="Pair\n\nCo-authored-by: Someone <writer@example.com>")
    assert host.forge().commits(pull.number)[1].authors == ("author", "writer")


def test_comments_labels_and_statuses(host):
    pull = host.open_pull({"a": "1\n"})
    forge, number = host.forge(), pull.number
    theirs = pull.comment("reader", "First")
    ours = forge.create_comment(number, "判定 🙂")
    assert (ours.author.login, ours.body, ours.edited) == (forge.me(), "判定 🙂", False)
    assert forge.comment(ours.id) == ours == forge.comments(number)[1]
    assert ours.url.startswith(pull.url)
    time.sleep(1.05 if forge.kind == "gitea" else 0)
    theirs.edit("Edited")
    assert forge.update_comment(ours.id, "x" * forge.max_comment_characters).edited
    assert [(c.body[:6], c.edited) for c in forge.comments(number)] == [("Edited", True), ("xxxxxx", True)]
    forge.delete_comment(ours.id)
    with pytest.raises(NotFound):
        forge.comment(ours.id)

    for name in ("needs human/?", "other", "needs human/?"):
        forge.add_label(number, name)
    assert sorted(forge.pull(number).labels) == ["needs human/?", "other"]
    for _ in range(2):
        forge.remove_label(number, "needs human/?")
    assert pull.labels == ["other"]

    assert forge.status(pull.head, "prjudge") is None
    forge.set_status(pull.head, "prjudge", Status("success", "Fine"))
    forge.set_status(pull.head, "prjudge", Status("pending", "あ" * 200, pull.url))
    host.set_status(pull.head, "failure", "tests")
    assert forge.status(pull.head, "prjudge") == Status("pending", "あ" * 139 + "…", pull.url)
    assert sorted(forge.checks(pull.head)) == [Check("prjudge", "pending"), Check("tests", "failure")]


def test_lists_longer_than_a_page_are_whole(host):
    pull = host.open_pull({"a": "1\n"})
    forge = host.forge()
    count = {"github": 205, "gitea": 52}[forge.kind]
    for number in range(count):
        pull.comment("reader", str(number))
        pull.review("reader", "COMMENTED", body=str(number))
        host.set_status(pull.head, "success", f"check {number}")
    pull.force_push({"a": "2\n"}) if forge.kind == "gitea" else pull.move_to(pull.head, force=True)
    numbers = [str(number) for number in range(count)]
    assert [comment.body for comment in forge.comments(pull.number)] == numbers
    assert [review.body for review in forge.reviews(pull.number)] == numbers
    assert len(forge.checks(forge.reviews(pull.number)[0].commit)) == count
    assert [move.kind for move in forge.moves(pull.number)] == ["force_push"]


def test_forks_drafts_shared_heads_and_merges(host):
    first = host.open_pull({"a": "1\n"}, body="Fixes #3")
    second = host.open_pull(head=first.head, author="outsider", fork=True, draft=True)
    issue = host.open_issue("Wish", "Please")
    forge = host.forge()
    read = forge.pull(second.number)
    assert (read.fork, read.draft) == (True, True)
    change = pull_subject(forge, read).change
    assert (change.outsider, change.paths) == (True, ("a",))
    both = [PullSummary(pull.number, pull.url, "main", first.head) for pull in (first, second)]
    assert forge.open_pulls() == forge.open_pulls(first.head) == both
    assert forge.open_pulls(host.tip()) == forge.queued_pulls("main", first.head) == []

    first.closes = [issue]
    assert forge.closing_issues(first.number) == [(host.name, issue.number)]
    assert forge.issue(host.name, issue.number) == (
        host.name,
        issue.number,
        issue.url,
        "Wish",
        "Please",
        False,
    )
    assert [forge.create_comment(issue.number, "Soon")] == forge.comments(issue.number)
    assert forge.issue_comments(host.name, issue.number) == forge.comments(issue.number)
    eventually(lambda: forge.mergeable(first.number), "the check for conflicts")

    second.close()
    assert first.merge()
    assert forge.open_pulls() == []
    [merged] = forge.merged_in_full()
    assert (merged.number, merged.head, merged.merged_at[-1]) == (first.number, first.head, "Z")
    read = forge.pull(first.number)
    assert (read.open, read.default_tip) == (False, host.tip())
    assert pull_subject(forge, read).change.paths == ("a",)


def test_a_merge_base_must_be_the_only_one(host):
    root = host.commit("main", {"a": "1\n"})
    left, right = (host.commit(name, {name: "1\n"}, parent=root) for name in ("left", "right"))
    crossed = host.commit("left", {}, merge=right), host.commit("right", {}, merge=left)
    forge = host.forge()
    assert forge.merge_base(left, right) == root
    assert forge.merge_base(host.commit("ahead", {"b": "1\n"}, parent=right), crossed[0]) == right
    with pytest.raises(GitError, match="several merge bases"):
        forge.merge_base(*crossed)
    with pytest.raises(GitError, match="share no history"):
        forge.merge_base(root, host.commit("orphan", {"c": "1\n"}))
    with pytest.raises(NotFound):
        forge.merge_base(root, "f" * 40)


def test_people_and_errors(host):
    number = host.open_issue().number
    forge = host.forge()
    logins = (
        "admin",
        "Writer",
        "reader",
        "outsider",
        "nobody",
        "dependabot[bot]",
        "",
        "..",
        "a/../../writer",
    )
    assert [login for login in logins if forge.can_write(login)] == ["admin", "Writer"]
    assert [login for login in logins if forge.can_maintain(login)] == ["admin"]
    assert host.name in [each.repo for each in connect_repos(f"{host.url}/acme", host.env())]
    assert forge.in_team("@acme/nobody", "writer") is None
    assert [forge.is_public(repo) for repo in (host.name, "acme/absent", "../user")] == [True, False, False]

    for missing in (forge.pull, forge.comments, lambda n: forge.create_comment(n, "x")):
        with pytest.raises(NotFound, match=r"cannot find .*99.*: check the address"):
            missing(99)
    with pytest.raises(NotFound, match="not a repository's name"):
        forge.issue("acme/../../user", 1)
    with pytest.raises(ForgeError, match="not a full commit id"):
        forge.objects().tree("--upload-pack=x")
    with pytest.raises(ForgeError, match=f"refused {forge.kind.upper()}_TOKEN: it is wrong or has expired"):
        host.forge("wrong").comments(number)
    weak = host.token(read_only=True) if forge.kind == "github" else host.token(scopes=("read:issue",))
    with pytest.raises(Forbidden, match=r"the permission `(pull-requests: write|write:issue)`"):
        host.forge(weak).create_comment(number, "x")


def test_too_many_files_and_too_large_a_file_are_not_downloaded(host):
    host.commit("main", {".github/prjudge.yml": "limits: {file_bytes: 1000}\n"})
    many = host.open_pull({f"f{number % 50}/{number}": f"{number}\n" for number in range(400)})
    large = host.open_pull({"large": "x" * 1001, "small": "x" * 1000})
    forge = host.forge()
    assert not pull_subject(forge, forge.pull(many.number)).change.contents_read
    files = pull_subject(forge, forge.pull(large.number)).change.files
    assert [file.new.text for file in files] == [None, "x" * 1000]
    kinds = forge.objects().run("cat-file", "--batch-all-objects", "--batch-check=%(objecttype)").split()
    assert kinds.count(b"blob") == 2


def test_the_history_of_a_pull_request(host):
    pull = host.open_pull({"a": "1\n"}, pusher="writer")
    forge, number, heads = host.forge(), pull.number, [pull.head]
    for state in ("pending", "success"):
        forge.set_status(pull.head, "prjudge", Status(state, "first"))
    host.set_status(pull.head, "failure", "tests")
    heads.append(pull.push({"a": "2\n"}, "stranger", pusher="writer"))
    forge.set_status(pull.head, "prjudge", Status("pending", "second"))
    heads.append(pull.force_push({"a": "3\n"}))
    forge.set_status(pull.head, "prjudge", Status("error", "third"))

    history = forge.statuses(heads[0], "prjudge")
    assert [(each.state, each.by, each.at[-1]) for each in history] == [
        (state, forge.me(), "Z") for state in ("pending", "success")
    ]
    eventually(lambda: len(forge.pushes(number)) == 3, "the record of the pushes")
    assert [push[:3] for push in forge.pushes(number)] == [
        ("writer", None, heads[0]),
        ("writer", *heads[:2]),
        ("author", *heads[1:]),
    ]
    earlier = [status[:2] for status in forge.earlier_statuses(number, "prjudge")]
    assert earlier[-1] == ("pending", "second")
    assert set(earlier[:-1]) <= {("success", "first")}

    pull.label("hold")
    pull.unlabel("hold")
    forge.add_label(number, "hold")
    forge.request_review(number, "writer")
    assert pull.requested == ["writer"]
    assert [(move.kind, move.by.login, move.name) for move in forge.moves(number)] == [
        ("force_push", "author", ""),
        ("label", "writer", "hold"),
        ("label", forge.me(), "hold"),
        ("review_request", forge.me(), "writer"),
    ]

    pull.comment("reader", "Hello")
    pull.thread("a", 1, ("writer", "Why?"))
    pull.approve()
    talk = forge.reviews(number), forge.comments(number)
    newest = forge.statuses(pull.head, "prjudge")[-1]
    assert forge.snapshots("prjudge") == [(forge.pull(number), newest, *talk)]

    base = host.tip()
    assert pull.merge()
    [merged] = forge.merged_in_full()
    assert (merged.number, merged.head, merged.merge_commit) == (number, pull.head, host.tip())
    assert (merged.merged_by, merged.commits) == ("writer", {pull.head: (base,)})
    assert (list(merged.reviews), list(merged.comments)) == talk
    assert [comment.body for comment in merged.inline_comments] == ["Why?"]
    assert list(forge.merged_in_full(skip={number})) == []


def test_a_retarget_names_the_layer_that_merged_below(host):
    lower = host.open_pull({"a": "1\n"})
    upper, other = (host.open_pull({name: "1\n"}, base=lower.branch) for name in "bc")
    other.retarget("main")
    time.sleep(1.05 if host.forge().kind == "gitea" else 0)
    assert lower.merge()
    upper.retarget("main")
    forge = host.forge()
    assert [move.below for pull in (upper, other) for move in forge.moves(pull.number)] == [
        lower.number,
        None,
    ]


def test_a_file_of_another_repository(host):
    other = host.add_repository("acme/rules")
    first = other.commit("main", {"a/p.yml": "1\n", "link": Special("120000", "a/p.yml"), "big": "x" * 2**19})
    second = other.commit("main", {"a/p.yml": "2\n"})
    forge = host.forge()
    assert forge.read_file(other.name, "a/p.yml", first) == (b"1\n", first)
    eventually(lambda: host.forge().read_file(other.name, "a/p.yml", "main") == (b"2\n", second), "the push")
    for repo, path, ref in (
        (other.name, "absent", "main"),
        (other.name, "a/p.yml", "v9"),
        ("acme/no", "a", "main"),
    ):
        with pytest.raises(NotFound):
            forge.read_file(repo, path, ref)
    for path in ("link", "big", "a"):
        with pytest.raises(ForgeError, match="not a regular file"):
            forge.read_file(other.name, path, "main")
