"""GitHub and GitHub Enterprise. Lists come by GraphQL, whose cursors and counts show when one is whole."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from prjudge.errors import PrjudgeError
from prjudge.forges import (
    Check,
    Comment,
    Commit,
    Forbidden,
    InlineComment,
    Issue,
    Move,
    NotFound,
    Person,
    PullRequest,
    PullReview,
    PullSummary,
    Rejected,
    Status,
    Thread,
)
from prjudge.forges.addresses import github_addresses
from prjudge.forges.fetch import object_id
from prjudge.forges.github import queries
from prjudge.forges.github.graphql import GraphQL
from prjudge.forges.github.objects import GitHubObjects
from prjudge.forges.http import Api, Patience, Transient, together
from prjudge.forges.settings import GitHubSettings
from prjudge.forges.shared import SharedForge, checked_repo, newest_merged_first, rest_person, segment

HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
# GitHub lists no more of a pull request's commits.
MAX_COMMITS = 250
READ_PULLS = "pull-requests: read"


class GitHub(SharedForge[GitHubObjects]):
    kind = "github"
    _file_page = ("blob", "plain=1")
    actions_login = "github-actions[bot]"
    # We only ever comment on and label pull requests.
    _permission_names: ClassVar = {"issues: read": READ_PULLS, "issues: write": "pull-requests: write"}

    def __init__(self, web_url: str, repo: str, token: str, environ: Mapping[str, str], patience: Patience):
        if not token:
            raise PrjudgeError(
                "GitHub needs a token, even for a public repository: set GITHUB_TOKEN, as with "
                "`export GITHUB_TOKEN=$(gh auth token)`"
            )
        _, api_url, graphql_url = github_addresses(environ)
        api = Api("GitHub", api_url, token, HEADERS, environ, patience, {"per_page": 100})
        super().__init__(api, web_url, repo, token, environ)
        self.graphql = GraphQL(api, graphql_url)
        # Organizations and teams that the token cannot look into.
        self._unseen: set[str] = set()

    def settings(self) -> GitHubSettings:
        return GitHubSettings(self.api, self.repo)

    def _about(self, repo: str | None = None, **variables: object) -> dict[str, object]:
        owner, _, name = (repo or self.repo).partition("/")
        return {"owner": owner, "name": name, **variables}

    def _of_pull(self, query: str, number: int, what: str, needs: str = READ_PULLS) -> list[Any]:
        return self.graphql.nodes(
            query, self._about(number=number), f"the {what} of {self.repo}#{number}", needs
        )

    def _new_objects(self) -> GitHubObjects:
        def query(text: str, variables: Mapping[str, object]) -> Any:
            about = self._about() | dict(variables)
            return self.graphql.query(text, about, f"the files of {self.repo}", "contents: read")[
                "repository"
            ]

        def get(path: str, most_bytes: int | None = None) -> Any:
            return self.api.get_within(f"/repos/{self.repo}{path}", most_bytes, "contents: read")

        return GitHubObjects(self._remote, get, query)

    def me(self) -> str:
        # `GET /user` is closed to the tokens of Actions and Apps.
        return self._once(
            "me", lambda: str(self.graphql.query(queries.ME, {}, "the token")["viewer"]["login"])
        )

    def pull(self, number: int) -> PullRequest:
        what = f"pull request {self.repo}#{number}"

        def read() -> Any:
            data = self.graphql.ask(
                queries.PULL, self._about(number=number), what, f"{READ_PULLS}, contents: read"
            )
            if not all(
                _is_whole(data["repository"]["pullRequest"][part]) for part in ("assignees", "labels")
            ):
                raise Transient(f"GitHub sent an incomplete {what}")
            return data

        data = self.api.retry(read)
        repository, pull = data["repository"], data["repository"]["pullRequest"]
        self._known.setdefault("me", data["viewer"]["login"])
        self._adopt_name(repository["nameWithOwner"])
        # A base that has merged the change, or is gone, is taken as it last stood.
        stands = pull["baseRef"] and pull["state"] != "MERGED"
        return PullRequest(
            number=number,
            url=pull["url"],
            title=pull["title"],
            body=pull["body"],
            open=pull["state"] == "OPEN",
            draft=pull["isDraft"],
            author=_person(pull["author"]),
            assignees=tuple(node["login"] for node in pull["assignees"]["nodes"]),
            labels=tuple(node["name"] for node in pull["labels"]["nodes"]),
            base_ref=pull["baseRefName"],
            base_tip=pull["baseRef"]["target"]["oid"] if stands else pull["baseRefOid"],
            head_ref=pull["headRefName"],
            head=pull["headRefOid"],
            fork=pull["isCrossRepository"],
            default_branch=repository["defaultBranchRef"]["name"],
            default_tip=repository["defaultBranchRef"]["target"]["oid"],
            private=repository["isPrivate"],
        )

    def open_pulls(self, head: str | None = None) -> list[PullSummary]:
        # GitHub's own look-ups by commit miss forks or lag behind a push, so all are read.
        what = f"the open pull requests of {self.repo}"
        nodes = self.graphql.nodes(queries.OPEN_PULLS, self._about(), what, READ_PULLS)
        return [_summary(node) for node in nodes if head in (None, node["headRefOid"])]

    def merged_pulls(self) -> Iterator[PullSummary]:
        what = f"the merged pull requests of {self.repo}"
        pages = self.graphql.pages(queries.MERGED_PULLS, self._about(), what, READ_PULLS)
        return newest_merged_first(
            (node["updatedAt"], _summary(node)) for page in pages for node in page["nodes"]
        )

    def _queue(self, branch: str) -> tuple[str, list[Any]]:
        """The branch's tip, and its queue's entries in order."""
        branch = branch.removeprefix("refs/heads/")
        variables = self._about(branch=branch, ref=f"refs/heads/{branch}")
        what = f"the merge queue of {branch}"
        found = self.graphql.query(queries.QUEUE, variables, what, READ_PULLS)["repository"]
        if not found["ref"] or not found["mergeQueue"]:
            return "", []
        entries = filter(None, found["mergeQueue"]["entries"]["nodes"])
        return found["ref"]["target"]["oid"], sorted(entries, key=lambda entry: entry["position"])

    def queue_commits(self, branch: str, number: int) -> list[str]:
        entries = self._queue(branch)[1]
        numbers = [entry["pullRequest"] and entry["pullRequest"]["number"] for entry in entries]
        holding = entries[numbers.index(number) :] if number in numbers else []
        return [entry["headCommit"]["oid"] for entry in holding if entry["headCommit"]]

    def queued_pulls(self, branch: str, commit: str) -> list[PullSummary]:
        # Each entry is built on the one before. A gap means that the commit may hold what has left the queue.
        below, entries = self._queue(branch)
        held = []
        for entry in entries:
            if not (entry["pullRequest"] and entry["headCommit"] and entry["baseCommit"] == {"oid": below}):
                continue
            held.append(_summary(entry["pullRequest"]))
            if (below := entry["headCommit"]["oid"]) == commit:
                return held
        return []

    def _merge_bases(self, tip: str, head: str) -> tuple[str | None, bool]:
        try:
            compared = self._call("GET", f"/compare/{tip}...{head}", "contents: read", per_page=100)
        except NotFound as error:
            if "no common ancestor" in error.said.lower():
                return None, True
            raise
        except Rejected:
            # GitHub declines to compare when the diff takes it too long.
            return super()._merge_bases(tip, head)
        base, commits = compared["merge_base_commit"], compared["commits"]
        roots = {known["sha"]: known["commit"]["tree"]["sha"] for known in (base, *commits)}
        files = compared.get("files", ())
        paths = [file[name] for file in files for name in ("filename", "previous_filename") if name in file]
        self.objects().expect(head, paths, roots)
        linear = len(commits) == compared["ahead_by"] and all(len(c["parents"]) == 1 for c in commits)
        if linear or base["sha"] in (tip, head):
            return base["sha"], True
        # GitHub names one merge base of several. It is the only one if it holds all that the two share.
        beyond = self._call("GET", f"/compare/{base['sha']}...{head}", "contents: read", per_page=1)
        return base["sha"], beyond["ahead_by"] == compared["ahead_by"]

    def comments(self, number: int) -> list[Comment]:
        return [_comment(node) for node in self._of_pull(queries.COMMENTS, number, "comments")]

    def _statuses(self, commit: str) -> dict[str, Status]:
        statuses = self._list(f"/commits/{commit}/status", "statuses: read", "statuses")
        return {s["context"]: Status(s["state"], s["description"] or "", s["target_url"]) for s in statuses}

    def status(self, commit: str, context: str) -> Status | None:
        statuses = self._statuses(object_id(commit)).items()
        return next((status for name, status in statuses if name.lower() == context.lower()), None)

    def add_label(self, number: int, name: str) -> None:
        with contextlib.suppress(Rejected, NotFound):
            if self._attach_label(number, name, name):
                return
        with contextlib.suppress(Rejected):  # Another run has just made it.
            self._create_label(name)
        if not self._attach_label(number, name, name):
            raise self._label_refused(name)

    def remove_label(self, number: int, name: str) -> None:
        try:
            self._call("DELETE", f"/issues/{number}/labels/{segment(name)}", "issues: write")
        except NotFound:
            # GitHub also answers 404 to some tokens that may not write.
            if name.lower() in map(str.lower, self.pull(number).labels):
                raise self.api.forbidden(f"to remove {name}", "404", "pull-requests: write") from None

    def reviews(self, number: int) -> list[PullReview]:
        reviews = (
            PullReview(
                int(node["fullDatabaseId"]),
                _person(node["author"]),
                node["state"].lower(),
                node["commit"] and node["commit"]["oid"],
                node["submittedAt"],
                node["body"],
            )
            for node in self._of_pull(queries.REVIEWS, number, "reviews")
        )
        # GitHub orders them by when their drafts were begun.
        return sorted(reviews, key=lambda review: review.submitted_at)

    def create_review(
        self, number: int, commit: str, body: str, approve: bool, inline: Sequence[InlineComment] = ()
    ) -> PullReview:
        request = {
            "commit_id": commit,
            "body": body,
            "event": "APPROVE" if approve else "COMMENT",
            "comments": [{**comment._asdict(), "side": "RIGHT"} for comment in inline],
        }
        try:
            made = self._call("POST", f"/pulls/{number}/reviews", "pull-requests: write", request)
        except Rejected as error:
            if "not permitted to approve" not in str(error):
                raise
            setting = "Allow GitHub Actions to create and approve pull requests"
            raise Forbidden(f'GitHub lets no workflow approve here: turn on "{setting}"') from None
        state, author = made["state"].lower(), rest_person(made["user"])
        return PullReview(made["id"], author, state, made["commit_id"], made["submitted_at"], made["body"])

    def dismiss_review(self, number: int, review_id: int, message: str) -> None:
        path = f"/pulls/{number}/reviews/{review_id}/dismissals"
        self._call("PUT", path, "pull-requests: write", {"message": message})

    def commits(self, number: int) -> list[Commit] | None:
        what, commits = f"the commits of {self.repo}#{number}", []
        for page in self.graphql.pages(queries.COMMITS, self._about(number=number), what, READ_PULLS):
            if page["totalCount"] > MAX_COMMITS:
                return None
            commits += [node["commit"] for node in page["nodes"]]
        whole = all(_is_whole(commit[part]) for commit in commits for part in ("parents", "authors"))
        return [_commit(commit) for commit in commits] if whole else None

    def moves(self, number: int) -> list[Move]:
        return [
            Move(
                "force_push" if node["__typename"] == "HeadRefForcePushedEvent" else "retarget",
                node["createdAt"],
            )
            for node in self._of_pull(queries.MOVES, number, "timeline")
        ]

    def in_team(self, team: str, login: str) -> bool | None:
        org, _, slug = team.lower().removeprefix("@").partition("/")

        def read() -> bool | None:
            variables = {"org": org, "team": slug, "login": login}
            try:
                members = self.graphql.nodes(queries.TEAM_MEMBERS, variables, team, "members: read")
            except (NotFound, Forbidden) as error:
                self._unseen.add(org if isinstance(error, Forbidden) else f"{org}/{slug}")
                return None
            return any(member["login"].lower() == login.lower() for member in members)

        unseen = self._unseen & {org, f"{org}/{slug}"}
        return None if unseen else self._once(("team", org, slug, login.lower()), read)

    def _is_private(self, repo: str) -> bool:
        return bool(
            self.graphql.query(queries.VISIBILITY, self._about(repo), repo)["repository"]["isPrivate"]
        )

    def issue(self, repo: str, number: int) -> Issue:
        variables = self._about(checked_repo(repo), number=number)
        found = self.graphql.query(queries.ISSUE, variables, f"{repo}#{number}", "issues: read")["repository"]
        issue = found["issueOrPullRequest"]
        return Issue(
            found["nameWithOwner"], number, issue["url"], issue["title"], issue["body"], found["isPrivate"]
        )

    def closing_issues(self, number: int) -> list[tuple[str, int]]:
        nodes = self._of_pull(queries.CLOSING_ISSUES, number, "linked issues", "issues: read")
        return [(node["repository"]["nameWithOwner"], node["number"]) for node in nodes]

    def threads(self, number: int) -> list[Thread]:
        def whole(thread: Mapping[str, Any]) -> Thread:
            nodes = thread["comments"]["nodes"]
            if not _is_whole(thread["comments"]):
                nodes = self.graphql.nodes(
                    queries.THREAD_COMMENTS, {"id": thread["id"]}, "a thread", READ_PULLS
                )
            return Thread(thread["path"], thread["line"], tuple(map(_comment, nodes)))

        threads = self._of_pull(queries.THREADS, number, "review threads")
        return [whole(thread) for thread in threads if not thread["isResolved"]]

    def checks(self, commit: str) -> list[Check]:
        def statuses() -> list[Check]:
            return [Check(name, status.state) for name, status in self._statuses(object_id(commit)).items()]

        def runs() -> list[Check]:
            found = self._list(f"/commits/{object_id(commit)}/check-runs", "checks: read", "check_runs")
            return [Check(run["name"], run["conclusion"] or run["status"]) for run in found]

        return [check for checks in together(lambda read: read(), (statuses, runs)) for check in checks]


def _is_whole(connection: Mapping[str, Any]) -> bool:
    return bool(len(connection["nodes"]) >= connection["totalCount"] and None not in connection["nodes"])


def _person(actor: Mapping[str, str] | None) -> Person:
    if not actor:
        return Person("ghost")
    # Without the suffix, which GraphQL leaves off, an App could pass for the user of the same name.
    bot = actor["__typename"] == "Bot"
    return Person(actor["login"].removesuffix("[bot]") + "[bot]" if bot else actor["login"], bot)


def _summary(node: Mapping[str, Any]) -> PullSummary:
    return PullSummary(node["number"], node["url"], node["baseRefName"], node["headRefOid"], node["mergedAt"])


def _comment(node: Mapping[str, Any]) -> Comment:
    author, edited = _person(node["author"]), node["lastEditedAt"] is not None
    return Comment(int(node["fullDatabaseId"]), node["url"], author, node["body"], node["createdAt"], edited)


def _commit(commit: Mapping[str, Any]) -> Commit:
    authors = dict.fromkeys(actor["user"]["login"] for actor in commit["authors"]["nodes"] if actor["user"])
    committer = ((commit["committer"] or {}).get("user") or {}).get("login")
    parents = tuple(parent["oid"] for parent in commit["parents"]["nodes"])
    return Commit(
        commit["oid"], parents, tuple(authors), committer, commit["message"], commit["committedDate"]
    )
