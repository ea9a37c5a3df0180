"""Gitea. Its API cannot give a change whole, so objects and history come by git."""

import contextlib
import itertools
import json
import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal

from prjudge.forges import (
    Check,
    Comment,
    Commit,
    Forbidden,
    ForgeError,
    InlineComment,
    Issue,
    MergedPull,
    Move,
    NotFound,
    PullRequest,
    PullReview,
    PullSummary,
    Push,
    Snapshot,
    State,
    Status,
    Thread,
    WriteUnknown,
)
from prjudge.forges.fetch import FetchedObjects, Remote, object_id
from prjudge.forges.http import Api, Patience, together
from prjudge.forges.settings import GiteaSettings
from prjudge.forges.shared import (
    SharedForge,
    checked_repo,
    newest_merged_first,
    rest_comment,
    rest_person,
    segment,
    utc,
)

READ, WRITE = "read:repository", "write:repository"
TREE_PAGE = 1000
# How far back a repository's feed and a pull request's earlier heads are read.
MAX_FEED_ENTRIES, MAX_EARLIER_HEADS = 2000, 30
_REVIEW_STATES: dict[str, Literal["approved", "changes_requested", "commented"]] = {
    "APPROVED": "approved",
    "REQUEST_CHANGES": "changes_requested",
    "COMMENT": "commented",
}
# Gitea's two further states, by what they do to a merge.
_STATES: dict[str, State] = {"warning": "failure", "skipped": "success"}
_CLOSES = re.compile(
    r"(?<!\w)(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? ([\w.-]+/[\w.-]+)?#([0-9]{1,9})\b", re.I
)
_CO_AUTHOR = re.compile(r"^co-authored-by:[^<\n]*<([^<>@\s]+@[^<>\s]+)>", re.I | re.M)


class GiteaObjects(FetchedObjects):
    def __init__(self, remote: Remote, list_tree: Callable[[str, bool], list[Any]]):
        super().__init__(remote)
        self._list_tree = list_tree

    def _learn_sizes(self, blobs: list[str]) -> None:
        """Git cannot ask for a size without the content, but the listing of a blob's folder has it."""
        wanted, listings = set(blobs), set[tuple[str, bool]]()
        for root in set(self._trees.values()):
            rows = self.run("ls-tree", "-r", "-t", "-z", root).split(b"\0")[:-1]
            trees, folders = {b"": root}, set()
            for row in rows:
                facts, _, path = row.partition(b"\t")
                _, kind, entry = facts.decode().split()
                if kind == "tree":
                    trees[path] = entry
                elif kind == "blob" and entry in wanted:
                    wanted.remove(entry)
                    folders.add(trees[path.rpartition(b"/")[0]])
            # Gitea lists the whole tree again for each page of it.
            whole_is_cheaper = (1 + len(rows) // TREE_PAGE) * (1 + len(rows) // 5000) < len(folders)
            listings |= {(root, True)} if whole_is_cheaper else {(folder, False) for folder in folders}
        for entries in together(lambda listing: self._list_tree(*listing), sorted(listings)):
            self._sizes |= {entry["sha"]: entry["size"] for entry in entries if entry["type"] == "blob"}
        if lost := set(blobs).difference(wanted, self._sizes):
            raise ForgeError(f"Gitea does not list the file {min(lost)[:12]}: try again later")


class Gitea(SharedForge[GiteaObjects]):
    """The merge base comes by git too: Gitea's own lags behind a push, and names one of several."""

    kind = "gitea"
    moves_reviews = False
    actions_login = "gitea-actions"
    takes_local_reviews = True
    _file_page = ("src/commit", "display=source")
    _permission_names: ClassVar = {
        "contents: read": READ,
        "issues: read": "read:issue",
        "issues: write": "write:issue",
        "labels: write": "write:issue",
        "pull-requests: write": WRITE,
        "statuses: write": WRITE,
        "metadata: read": f"{READ}, as an administrator of the repository",
    }

    def _new_api(self, token: str, environ: Mapping[str, str], patience: Patience) -> Api:
        headers = {"Accept": "application/json"}
        return Api("Gitea", f"{self.web_url}/api/v1", token, headers, environ, patience, {"limit": 50})

    def settings(self) -> GiteaSettings:
        return GiteaSettings(self.api, self.repo)

    def _repository(self) -> Any:
        return self._once("repository", lambda: self._call("GET", "", READ))

    def _new_objects(self) -> GiteaObjects:
        self._remote.hash_name = self._repository().get("object_format_name") or "sha1"
        return GiteaObjects(self._remote, self._list_tree)

    def _list_tree(self, tree: str, recursive: bool) -> list[Any]:
        return self._list(f"/git/trees/{tree}", READ, "tree", per_page=TREE_PAGE, recursive=int(recursive))

    def me(self) -> str:
        return self._once("me", lambda: str(self.api.get("/user", "read:user")["login"]))

    def pull(self, number: int) -> PullRequest:
        return self._pull(self._call("GET", f"/pulls/{number}", READ))

    def _last_read(self, number: int) -> Any:
        """Each time that Gitea is asked for a pull request, it counts the changed lines anew."""
        return self._once(("pull", number), lambda: self._call("GET", f"/pulls/{number}", READ))

    def _pull(self, pull: Mapping[str, Any]) -> PullRequest:
        self._known["pull", pull["number"]] = pull
        base, head = pull["base"], pull["head"]
        repository = self._known["repository"] = base["repo"]
        self._adopt_name(repository["full_name"])
        default_tip = base["sha"]
        if base["ref"] != repository["default_branch"] or not default_tip or pull["merged"]:
            default_tip = self._call("GET", f"/branches/{segment(repository['default_branch'])}", READ)[
                "commit"
            ]["id"]
        return PullRequest(
            number=pull["number"],
            url=pull["html_url"],
            title=pull["title"],
            body=pull["body"],
            open=pull["state"] == "open",
            draft=pull["draft"],
            author=rest_person(pull["user"]),
            assignees=tuple(user["login"] for user in pull["assignees"] or ()),
            labels=tuple(label["name"] for label in pull["labels"] or ()),
            base_ref=base["ref"],
            # A base that has merged the change, or is gone, is taken where the change left it.
            base_tip=pull["merge_base"] if pull["merged"] or not base["sha"] else base["sha"],
            head_ref=head["label"],
            head=head["sha"],
            # A push to refs/for/BRANCH needs no permission to write, and leaves the head without a branch.
            fork=head["repo_id"] != base["repo_id"] or not head["label"],
            default_branch=repository["default_branch"],
            default_tip=default_tip,
            private=_is_private(repository),
        )

    def open_pulls(self, head: str | None = None) -> list[PullSummary]:
        pulls = map(_summary, self._list("/pulls", READ, state="open", sort="oldest"))
        return [pull for pull in pulls if head in (None, pull.head)]

    def _closed_pulls(self) -> Iterator[Any]:
        return self.api.stream(f"/repos/{self.repo}/pulls", READ, state="closed", sort="recentupdate")

    def merged_in_full(self, skip: Container[int] = ()) -> Iterator[MergedPull]:
        pulls = (pull for pull in self._closed_pulls() if pull["merged"] and pull["number"] not in skip)
        return newest_merged_first((utc(pull["updated_at"]), self._merged(pull)) for pull in pulls)

    def _merged(self, pull: Mapping[str, Any]) -> MergedPull:
        number = pull["number"]
        reviews = self._submitted_reviews(number)
        # A list of pull requests leaves out who merged them.
        merges = [event for event in self._timeline(number) if event["type"] == "merge_pull"]
        return MergedPull(
            number=number,
            url=pull["html_url"],
            title=pull["title"],
            base_ref=pull["base"]["ref"],
            head=pull["head"]["sha"],
            merged_at=utc(pull["merged_at"]),
            merge_commit=pull["merge_commit_sha"],
            merged_by=rest_person(merges[-1]["user"]).login if merges else None,
            comments=tuple(self.comments(number)),
            reviews=tuple(_reviews(reviews)),
            inline_comments=tuple(map(rest_comment, self._inline_comments(number, reviews))),
            commits={commit["sha"]: _parents(commit) for commit in self._listed_commits(number)},
        )

    def snapshots(self, context: str) -> list[Snapshot]:
        def snapshot(pull: PullRequest) -> Snapshot:
            status = next(reversed(self.statuses(pull.head, context)), None)
            return Snapshot(pull, status, self.reviews(pull.number), self.comments(pull.number))

        return together(snapshot, map(self._pull, self._list("/pulls", READ, state="open", sort="oldest")))

    def queued_pulls(self, branch: str, commit: str) -> list[PullSummary]:
        """Gitea has no merge queue."""
        return []

    def queue_commits(self, branch: str, number: int) -> list[str]:
        return []

    def comments(self, number: int) -> list[Comment]:
        with self._naming_a_missing_issue(number):
            return list(map(rest_comment, self._list(f"/issues/{number}/comments", "issues: read")))

    def issue_comments(self, repo: str, number: int) -> list[Comment]:
        return self._other(repo).comments(number)

    def mergeable(self, number: int) -> bool | None:
        pull = self._call("GET", f"/pulls/{number}", READ)
        # Gitea also says no of a draft, and while it is still checking.
        return None if pull["draft"] else bool(pull["mergeable"])

    def create_comment(self, number: int, body: str) -> Comment:
        with self._naming_a_missing_issue(number):
            return super().create_comment(number, body)

    @contextlib.contextmanager
    def _naming_a_missing_issue(self, number: int) -> Iterator[None]:
        """Gitea answers 500 about the comments of an issue that does not exist."""
        try:
            yield
        except ForgeError as error:
            if "answered 500" in str(error):
                try:
                    self._call("GET", f"/issues/{number}", "issues: read")
                except ForgeError as second:
                    raise (second if isinstance(second, NotFound) else error) from None
            raise

    def _statuses(self, commit: str) -> list[tuple[str, Status]]:
        # The combined status counts only its own page, so a cut one would not show.
        every = self._list(f"/statuses/{object_id(commit)}", READ, sort="leastindex")
        return [(each["context"], _status(each)) for each in sorted(every, key=lambda each: each["id"])]

    def status(self, commit: str, context: str) -> Status | None:
        newest = dict(self._statuses(commit)).get(context)
        return newest and Status(*newest[:3])

    def statuses(self, commit: str, context: str) -> list[Status]:
        return [status for name, status in self._statuses(commit) if name == context]

    def earlier_statuses(self, number: int, context: str) -> list[Status]:
        def newest(commit: str) -> list[Status]:
            with contextlib.suppress(NotFound):
                return self.statuses(commit, context)[-1:]
            return []

        pull = self._last_read(number)
        # A force-push erases the timeline's earlier pushes, but not the feed's.
        pushed = [push.after for push in reversed(self.pushes(number) or ())]
        forced = [push["commit_ids"][0] for _, push in self._timeline_pushes(number) if push["is_force_push"]]
        commits = dict.fromkeys(
            (*forced, *pushed, *(commit["sha"] for commit in self._listed_commits(number)))
        )
        heads = [commit for commit in commits if commit != pull["head"]["sha"]][:MAX_EARLIER_HEADS]
        # Times are to the second, so the order of the pushes settles a tie.
        heads.sort(key=lambda commit: pushed.index(commit) if commit in pushed else len(pushed), reverse=True)
        return sorted(itertools.chain(*together(newest, heads)), key=lambda status: status.at)

    def checks(self, commit: str) -> list[Check]:
        return [Check(name, status.state) for name, status in dict(self._statuses(commit)).items()]

    def add_label(self, number: int, name: str) -> None:
        # An unknown name is answered 200 and adds nothing, and a second label of one name can be made.
        if self._attach_label(number, name, name):
            return
        known = _labels_named(self._list("/labels", "issues: read"), name)
        if not self._attach_label(number, known[0] if known else self._create_label(name)["id"], name):
            raise self._label_refused(name)

    def remove_label(self, number: int, name: str) -> None:
        for label in _labels_named(self._call("GET", f"/issues/{number}/labels", "issues: read"), name):
            self._call("DELETE", f"/issues/{number}/labels/{label}", "issues: write")

    def _submitted_reviews(self, number: int) -> list[Any]:
        """Gitea counts other people's pending reviews but hides them, so only the timeline shows a gap."""
        due = {event["review_id"] for event in self._timeline(number) if event["type"] == "review"}
        reviews = self._call("GET", f"/pulls/{number}/reviews", READ)
        for missing in due.difference(review["id"] for review in reviews):
            with contextlib.suppress(NotFound):
                reviews.append(self._call("GET", f"/pulls/{number}/reviews/{missing}", READ))
        return [review for review in reviews if review["state"] in _REVIEW_STATES]

    def reviews(self, number: int) -> list[PullReview]:
        return _reviews(self._submitted_reviews(number))

    def create_review(
        self, number: int, commit: str, body: str, approve: bool, inline: Sequence[InlineComment] = ()
    ) -> PullReview:
        request = {
            "commit_id": commit,
            "body": body,
            # GitHub's word, APPROVE, would leave a pending review without complaint.
            "event": "APPROVED" if approve else "COMMENT",
            "comments": [{"path": c.path, "new_position": c.line, "body": c.body} for c in inline],
        }
        made = self._call("POST", f"/pulls/{number}/reviews", WRITE, request)
        if made["state"] not in _REVIEW_STATES:
            raise WriteUnknown(
                "Gitea left the review pending: submit or delete it on the pull request's page"
            )
        return _review(made)

    def dismiss_review(self, number: int, review_id: int, message: str) -> None:
        path = f"/pulls/{number}/reviews/{review_id}/dismissals"
        self._call("POST", path, f"{WRITE}, as an administrator of the repository", {"message": message})

    def commits(self, number: int) -> list[Commit] | None:
        # Git says which commits there are, and the API whose accounts made them.
        pull = self.pull(number)
        span = ("rev-list", "--reverse", "--topo-order", f"{pull.base_tip}..{pull.head}")
        order = self._history().ask([pull.base_tip, pull.head], *span)
        by_id = {commit["sha"]: commit for commit in self._listed_commits(number)}
        return [self._commit(by_id[commit]) for commit in order] if set(order) <= set(by_id) else None

    def _listed_commits(self, number: int) -> list[Any]:
        return self._list(f"/pulls/{number}/commits", READ, verification="false", files="false")

    def _commit(self, commit: Mapping[str, Any]) -> Commit:
        author, committer = ((commit[role] or {}).get("login") for role in ("author", "committer"))
        message, date = commit["commit"]["message"].rstrip("\n"), utc(commit["commit"]["committer"]["date"])
        helpers = [login for address in _CO_AUTHOR.findall(message) for login in self._accounts(address)]
        authors = tuple(dict.fromkeys(filter(None, (author, *helpers))))
        return Commit(commit["sha"], _parents(commit), authors, committer, message, date)

    def _accounts(self, address: str) -> list[str]:
        """Gitea links no co-author to an account. One that hides its address has LOGIN@noreply.HOST."""
        found = self._once(
            ("address", address), lambda: self.api.get("/users/search", "read:user", q=address)
        )
        return [address.partition("@")[0], *(user["login"] for user in found["data"])]

    def moves(self, number: int) -> list[Move]:
        moves = []
        for event in self._timeline(number):
            at, by = utc(event["created_at"]), rest_person(event["user"])
            if event["type"] == "change_target_branch":
                moves.append(Move("retarget", at, by, below=self._merged_below(number, event)))
            elif event["type"] == "pull_push" and json.loads(event["body"])["is_force_push"]:
                moves.append(Move("force_push", at, by))
            # Its body is empty when the label was removed.
            elif event["type"] == "label" and event["body"] and event["label"]:
                moves.append(Move("label", at, by, event["label"]["name"]))
            elif event["type"] == "review_request" and not event["removed_assignee"]:
                team, owner = event["assignee_team"], self.repo.partition("/")[0]
                name = f"@{owner}/{team['name']}" if team else rest_person(event["assignee"]).login
                moves.append(Move("review_request", at, by, name))
        return moves

    def _merged_below(self, number: int, retarget: Mapping[str, Any]) -> int | None:
        def read() -> int | None:
            opened = utc(self._call("GET", f"/issues/{number}", "issues: read")["created_at"])
            for pull in itertools.takewhile(
                lambda pull: utc(pull["updated_at"]) >= opened, self._closed_pulls()
            ):
                head, base = pull["head"], pull["base"]
                same_way = (head["label"], base["ref"]) == (retarget["old_ref"], retarget["new_ref"])
                in_time = pull["merged"] and opened <= utc(pull["merged_at"]) <= utc(retarget["created_at"])
                if same_way and in_time and head["repo_id"] == base["repo_id"]:
                    return int(pull["number"])
            return None

        return self._once(("below", retarget["id"]), read)

    def pushes(self, number: int) -> list[Push] | None:
        """By the feed. The timeline forgets what was force-pushed away, and takes a retarget for a push."""
        head = self._last_read(number)["head"]
        if not head["repo"]:
            return None
        try:
            pushes = self._pushes_in_feed(head["repo"]["full_name"], head["label"]) if head["label"] else []
        except (NotFound, Forbidden):
            return None
        if pushes and not pushes[0].before:
            return pushes
        # The feed does not reach back to the branch's creation, or there is no branch.
        older = [
            Push(
                rest_person(event["user"]).login,
                None,
                push["commit_ids"][-1],
                utc(event["created_at"]),
                # Without a branch, only the opener can push.
                follows_a_gap=push["is_force_push"] and bool(head["label"]),
            )
            for event, push in self._timeline_pushes(number)
            if all(known.after != push["commit_ids"][-1] for known in pushes)
        ]
        return sorted(older + pushes, key=lambda push: push.at)

    def _pushes_in_feed(self, repo: str, branch: str) -> list[Push]:
        entries: list[Any] = []
        feed = itertools.islice(self.api.stream(f"/repos/{repo}/activities/feeds", READ), MAX_FEED_ENTRIES)
        # The entries of one second come in any order, so each second is read whole and sorted by id.
        for _, second in itertools.groupby(feed, lambda entry: entry["created"]):
            pushed = (each for each in second if each["op_type"] == "commit_repo")
            entries += (each for each in pushed if each["ref_name"] == f"refs/heads/{branch}")
            entries.sort(key=lambda entry: entry["id"], reverse=True)
            if any(not entry["content"] for entry in entries):
                break
        pushes: list[Push] = []
        for entry in entries:
            # A branch's creation is an empty entry, just before that of its first push.
            if not entry["content"]:
                pushes[-1:] = [first._replace(before=None) for first in pushes[-1:]]
                break
            content, login = json.loads(entry["content"]), rest_person(entry["act_user"]).login
            before = content["CompareURL"].rpartition("/")[2].partition("...")[0] or None
            pushes.append(Push(login, before, content["HeadCommit"]["Sha1"], utc(entry["created"])))
        return pushes[::-1]

    def _timeline_pushes(self, number: int) -> list[tuple[Any, Any]]:
        events = [event for event in self._timeline(number) if event["type"] == "pull_push"]
        return [(event, push) for event in events if (push := json.loads(event["body"]))["commit_ids"]]

    def _timeline(self, number: int) -> list[Any]:
        # Unpaged, since Gitea drops hidden events from a page and counts what is left as the total.
        return self._list(f"/issues/{number}/timeline", "issues: read", page=None, limit=None)

    def _members(self, org: str, team: str) -> list[str] | None:
        with contextlib.suppress(NotFound, Forbidden):
            for found in self.api.list(f"/orgs/{segment(org)}/teams", "read:organization"):
                if found["name"].lower() == team:
                    users = self.api.list(f"/teams/{found['id']}/members", "read:organization")
                    return [user["login"] for user in users]
        return None

    def repositories(self, owner: str) -> list[str]:
        owner_id = self.api.get(f"/users/{segment(owner)}", "read:user")["id"]
        found = self.api.list("/repos/search", READ, "data", uid=owner_id, exclusive="true", sort="id")
        return [repo["full_name"] for repo in found if not repo["fork"]]

    def _commit_named(self, ref: str) -> str:
        brief = {"stat": "false", "verification": "false", "files": "false"}
        return str(self._call("GET", "/commits", READ, None, sha=ref, limit=1, **brief)[0]["sha"])

    def _is_private(self, repo: str) -> bool:
        return _is_private(self.api.get(f"/repos/{repo}", READ))

    def issue(self, repo: str, number: int) -> Issue:
        issue = self.api.get(f"/repos/{checked_repo(repo)}/issues/{number}", "read:issue")
        name = issue["repository"]["full_name"]
        return Issue(name, number, issue["html_url"], issue["title"], issue["body"], not self.is_public(name))

    def closing_issues(self, number: int) -> list[tuple[str, int]]:
        """The API does not list them, so the body is read by Gitea's default keywords."""
        found = _CLOSES.findall(self._last_read(number)["body"])
        return list(dict.fromkeys((repo or self.repo, int(issue)) for repo, issue in found))

    def _inline_comments(self, number: int, reviews: Sequence[Mapping[str, Any]]) -> list[Any]:
        paths = [
            f"/pulls/{number}/reviews/{review['id']}/comments"
            for review in reviews
            if review["comments_count"]
        ]
        return [
            comment for found in together(lambda path: self._list(path, READ), paths) for comment in found
        ]

    def threads(self, number: int) -> list[Thread]:
        """To Gitea, a thread is all the comments on one side of one line."""

        def place(comment: Mapping[str, Any]) -> tuple[str, int, int]:
            return comment["path"], comment["position"], comment["original_position"]

        found = self._inline_comments(number, self._submitted_reviews(number))
        comments = sorted(found, key=lambda comment: (place(comment), comment["id"]))
        groups = ((where, list(group)) for where, group in itertools.groupby(comments, place))
        return [
            Thread(path, line or None, tuple(map(rest_comment, group)))
            for (path, line, _), group in groups
            if not group[0]["resolver"]
        ]


def _is_private(repository: Mapping[str, Any]) -> bool:
    return bool(
        repository["private"] or repository["internal"] or repository["owner"]["visibility"] != "public"
    )


def _labels_named(labels: Sequence[Mapping[str, Any]], name: str) -> list[int]:
    return [label["id"] for label in labels if label["name"].lower() == name.lower()]


def _summary(pull: Mapping[str, Any]) -> PullSummary:
    return PullSummary(pull["number"], pull["html_url"], pull["base"]["ref"], pull["head"]["sha"])


def _parents(commit: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(parent["sha"] for parent in commit["parents"] or ())


def _status(status: Mapping[str, Any]) -> Status:
    state, by = _STATES.get(status["status"], status["status"]), rest_person(status["creator"]).login
    return Status(state, status["description"], status["target_url"] or None, by, utc(status["created_at"]))


def _reviews(submitted: Sequence[Mapping[str, Any]]) -> list[PullReview]:
    return sorted(map(_review, submitted), key=lambda review: (review.submitted_at, review.id))


def _review(review: Mapping[str, Any]) -> PullReview:
    return PullReview(
        review["id"],
        rest_person(review["user"]),
        "dismissed" if review["dismissed"] else _REVIEW_STATES[review["state"]],
        review["commit_id"] or None,
        utc(review["submitted_at"]),
        review["body"],
    )
