"""GitHub and GitHub Enterprise. Lists come by GraphQL, whose cursors and counts show when one is whole."""

import contextlib
from collections.abc import Container, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, ClassVar

from prjudge.errors import PrjudgeError
from prjudge.forges import (
    Advisory,
    Check,
    Comment,
    Commit,
    Forbidden,
    InlineComment,
    Issue,
    MergedPull,
    Move,
    NotFound,
    PullRequest,
    PullReview,
    PullSummary,
    Push,
    Rejected,
    Snapshot,
    Status,
    Tag,
    Thread,
)
from prjudge.forges.addresses import github_addresses
from prjudge.forges.fetch import object_id
from prjudge.forges.github import nodes, queries
from prjudge.forges.github.graphql import GraphQL, is_intact, is_whole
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
        super().__init__(web_url, repo, token, environ, patience)
        self.graphql = GraphQL(self.api, github_addresses(environ)[2])
        # By number: the repository and the branch that a pull request comes from.
        self._branches: dict[int, tuple[str | None, str]] = {}
        # Organizations that the token cannot look into.
        self._unseen: set[str] = set()

    def _new_api(self, token: str, environ: Mapping[str, str], patience: Patience) -> Api:
        return Api(
            "GitHub", github_addresses(environ)[1], token, HEADERS, environ, patience, {"per_page": 100}
        )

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
            if not _has_whole_lists(data["repository"]["pullRequest"]):
                raise Transient(f"GitHub sent an incomplete {what}")
            return data

        data = self.api.retry(read)
        self._known.setdefault("me", data["viewer"]["login"])
        return self._pull(data["repository"], data["repository"]["pullRequest"])

    def _pull(self, repository: nodes.Node, node: nodes.Node) -> PullRequest:
        self._adopt_name(repository["nameWithOwner"])
        pull = nodes.pull(repository, node)
        source = node["headRepository"] and node["headRepository"]["nameWithOwner"]
        self._branches[pull.number] = source, pull.head_ref
        if not pull.stack_base:
            return pull
        tips = {pull.base_ref: pull.base_tip, pull.default_branch: pull.default_tip}
        return pull._replace(stack_tip=tips.get(pull.stack_base) or self._tip(pull.stack_base))

    def _tip(self, branch: str) -> str:
        variables = self._about(ref=f"refs/heads/{branch}")
        found = self.graphql.query(queries.TIP, variables, branch, "contents: read")["repository"]["ref"]
        if not found:
            raise self.api.not_found(f"the branch {branch}", "contents: read")
        return str(found["target"]["oid"])

    def snapshots(self, context: str) -> list[Snapshot]:
        def snapshot(node: nodes.Node) -> Snapshot:
            pull = (
                self._pull(node["repository"], node) if _has_whole_lists(node) else self.pull(node["number"])
            )
            last = [each["commit"] for each in node["commits"]["nodes"] if each["commit"]["oid"] == pull.head]
            status = (
                nodes.status(last[0]) if last else next(reversed(self.statuses(pull.head, context)), None)
            )
            return Snapshot(pull, status, self._reviews_of(node), self._comments_of(node))

        what, variables = f"the open pull requests of {self.repo}", self._about(context=context)
        return list(map(snapshot, self.graphql.nodes(queries.SNAPSHOTS, variables, what, READ_PULLS)))

    def _comments_of(self, pull: nodes.Node) -> list[Comment]:
        first = pull["comments"]
        return list(map(nodes.comment, first["nodes"])) if is_whole(first) else self.comments(pull["number"])

    def _reviews_of(self, pull: nodes.Node) -> list[PullReview]:
        first = pull["reviews"]
        return nodes.reviews(first["nodes"]) if is_whole(first) else self.reviews(pull["number"])

    def merged_in_full(self, skip: Container[int] = ()) -> Iterator[MergedPull]:
        what = f"the merged pull requests of {self.repo}"
        pages = self.graphql.pages(queries.MERGED_IN_FULL, self._about(), what, READ_PULLS)
        found = (node for page in pages for node in page["nodes"] if node["number"] not in skip)
        return newest_merged_first((node["updatedAt"], self._merged(node)) for node in found)

    def _merged(self, node: nodes.Node) -> MergedPull:
        threads = node["reviewThreads"]["nodes"]
        if not is_whole(node["reviewThreads"]):
            threads = self._of_pull(queries.THREADS, node["number"], "review threads")
        commits = (each["commit"] for each in node["commits"]["nodes"])
        return MergedPull(
            number=node["number"],
            url=node["url"],
            title=node["title"],
            base_ref=node["baseRefName"],
            head=node["headRefOid"],
            merged_at=node["mergedAt"],
            merge_commit=node["mergeCommit"] and node["mergeCommit"]["oid"],
            merged_by=node["mergedBy"] and nodes.person(node["mergedBy"]).login,
            comments=tuple(self._comments_of(node)),
            reviews=tuple(self._reviews_of(node)),
            inline_comments=tuple(
                nodes.comment(c) for thread in threads for c in thread["comments"]["nodes"]
            ),
            commits={c["oid"]: tuple(parent["oid"] for parent in c["parents"]["nodes"]) for c in commits},
        )

    def open_pulls(self, head: str | None = None) -> list[PullSummary]:
        # GitHub's own look-ups by commit miss forks or lag behind a push, so all are read.
        what = f"the open pull requests of {self.repo}"
        found = self.graphql.nodes(queries.OPEN_PULLS, self._about(), what, READ_PULLS)
        return [nodes.summary(node) for node in found if head in (None, node["headRefOid"])]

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
            held.append(nodes.summary(entry["pullRequest"]))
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
        return [nodes.comment(node) for node in self._of_pull(queries.COMMENTS, number, "comments")]

    def issue_comments(self, repo: str, number: int) -> list[Comment]:
        variables = self._about(checked_repo(repo), number=number)
        found = self.graphql.nodes(
            queries.COMMENTS, variables, f"the comments of {repo}#{number}", "issues: read"
        )
        return list(map(nodes.comment, found))

    def mergeable(self, number: int) -> bool | None:
        found = self.graphql.query(queries.MERGEABLE, self._about(number=number), f"#{number}", READ_PULLS)
        return {"MERGEABLE": True, "CONFLICTING": False}.get(found["repository"]["pullRequest"]["mergeable"])

    def _statuses(self, commit: str) -> dict[str, Status]:
        statuses = self._list(f"/commits/{commit}/status", "statuses: read", "statuses")
        return {s["context"]: Status(s["state"], s["description"] or "", s["target_url"]) for s in statuses}

    def status(self, commit: str, context: str) -> Status | None:
        statuses = self._statuses(object_id(commit)).items()
        return next((status for name, status in statuses if name.lower() == context.lower()), None)

    def statuses(self, commit: str, context: str) -> list[Status]:
        newest_first = self._list(f"/commits/{object_id(commit)}/statuses", "statuses: read")
        return [
            Status(
                s["state"],
                s["description"] or "",
                s["target_url"],
                rest_person(s["creator"]).login,
                s["created_at"],
            )
            for s in reversed(newest_first)
            if s["context"].lower() == context.lower()
        ]

    def earlier_statuses(self, number: int, context: str) -> list[Status]:
        what, variables = f"the statuses of {self.repo}#{number}", self._about(number=number, context=context)

        def read() -> Any:
            data = self.graphql.ask(queries.EARLIER_STATUSES, variables, what, "statuses: read")
            pull = data["repository"]["pullRequest"]
            if not (is_intact(pull["commits"]) and is_intact(pull["timelineItems"])):
                raise Transient(f"GitHub sent an incomplete list of {what}")
            return pull

        pull = self.api.retry(read)
        heads = filter(
            None, (node["commit"] for part in ("commits", "timelineItems") for node in pull[part]["nodes"])
        )
        found = {head["oid"]: nodes.status(head) for head in heads if head["oid"] != pull["headRefOid"]}
        return sorted(filter(None, found.values()), key=lambda status: status.at)

    def add_label(self, number: int, name: str) -> None:
        try:
            with contextlib.suppress(Rejected, NotFound):
                if self._attach_label(number, name, name):
                    return
        except Forbidden as error:
            if "create labels" not in str(error):
                raise
            raise _may_not_create(name) from None
        try:
            with contextlib.suppress(Rejected):  # Another run has just made it.
                self._create_label(name)
        except Forbidden:
            raise _may_not_create(name) from None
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
        return nodes.reviews(self._of_pull(queries.REVIEWS, number, "reviews"))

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
        whole = all(is_whole(commit[part]) for commit in commits for part in ("parents", "authors"))
        return [nodes.commit(commit) for commit in commits] if whole else None

    def moves(self, number: int) -> list[Move]:
        return [
            nodes.move(node)._replace(below=self._merged_below(number, node) if "old" in node else None)
            for node in self._of_pull(queries.MOVES, number, "timeline")
        ]

    def _merged_below(self, number: int, retarget: nodes.Node) -> int | None:
        variables = self._about(number=number, old=retarget["old"], new=retarget["new"])

        def read() -> int | None:
            found = self.graphql.query(queries.MERGED_BELOW, variables, "merged pull requests", READ_PULLS)
            opened, pulls = (
                found["repository"]["pullRequest"]["createdAt"],
                found["repository"]["pullRequests"],
            )
            for pull in reversed(pulls["nodes"]):
                if not pull["isCrossRepository"] and opened <= pull["mergedAt"] <= retarget["createdAt"]:
                    return int(pull["number"])
            return None

        return self._once(("below", number, retarget["old"], retarget["createdAt"]), read)

    def pushes(self, number: int) -> list[Push] | None:
        if number not in self._branches:
            self.pull(number)
        source, branch = self._branches[number]
        if not source:
            return None
        pushes = []
        try:
            for entry in self.api.follow(
                f"/repos/{source}/activity", "contents: read", ref=f"refs/heads/{branch}"
            ):
                if entry["activity_type"] == "branch_deletion":
                    continue
                before = None if entry["activity_type"] == "branch_creation" else entry["before"]
                pushes.append(
                    Push(rest_person(entry["actor"]).login, before, entry["after"], entry["timestamp"])
                )
                if not before:
                    break
        except (NotFound, Forbidden):
            if source.lower() == self.repo.lower():
                raise
            return None
        return pushes[::-1]

    def _members(self, org: str, team: str) -> list[str] | None:
        if org in self._unseen:
            return None
        try:
            found = self.graphql.nodes(
                queries.TEAM_MEMBERS, {"org": org, "team": team}, team, "members: read"
            )
        except NotFound:
            return None
        except Forbidden:
            self._unseen.add(org)
            return None
        return [member["login"] for member in found]

    def repositories(self, owner: str) -> list[str]:
        found = self.graphql.nodes(queries.REPOSITORIES, {"owner": owner}, f"the repositories of {owner}", "")
        return [node["nameWithOwner"] for node in found]

    def _commit_named(self, ref: str) -> str:
        return str(self._call("GET", "/commits", "contents: read", sha=ref, per_page=1)[0]["sha"])

    def action_tag(self, repo: str, tag: str) -> Tag | None:
        try:
            root = f"/repos/{checked_repo(repo)}"
            # Asked for by its whole name, since a commit's id would also resolve to a fork's commit.
            target = self.api.get(f"{root}/git/ref/tags/{segment(tag)}")["object"]
        except NotFound:
            return None
        while target["type"] == "tag":
            target = self.api.get(f"{root}/git/tags/{object_id(target['sha'])}")["object"]
        if target["type"] != "commit":
            return None
        try:
            release = self.api.get(f"{root}/releases/tags/{segment(tag)}")
        except NotFound:
            release = {}
        published = release.get("immutable") and release["published_at"]
        return Tag(target["sha"], datetime.fromisoformat(published) if published else None)

    def action_advisories(self, repo: str, version: str) -> list[Advisory]:
        def read(kind: str) -> list[Advisory]:
            found = self.api.follow(
                "/advisories", "", ecosystem="actions", affects=f"{repo}@{version}", type=kind
            )
            return [
                Advisory(each["ghsa_id"], kind == "malware") for each in found if not each["withdrawn_at"]
            ]

        return [advisory for found in together(read, ("reviewed", "malware")) for advisory in found]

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
        found = self._of_pull(queries.CLOSING_ISSUES, number, "linked issues", "issues: read")
        return [(node["repository"]["nameWithOwner"], node["number"]) for node in found]

    def threads(self, number: int) -> list[Thread]:
        def whole(thread: Mapping[str, Any]) -> Thread:
            said = thread["comments"]["nodes"]
            if not is_whole(thread["comments"]):
                said = self.graphql.nodes(
                    queries.THREAD_COMMENTS, {"id": thread["id"]}, "a thread", READ_PULLS
                )
            return Thread(thread["path"], thread["line"], tuple(map(nodes.comment, said)))

        threads = self._of_pull(queries.THREADS, number, "review threads")
        return [whole(thread) for thread in threads if not thread["isResolved"]]

    def checks(self, commit: str) -> list[Check]:
        def statuses() -> list[Check]:
            return [Check(name, status.state) for name, status in self._statuses(object_id(commit)).items()]

        def runs() -> list[Check]:
            found = self._list(f"/commits/{object_id(commit)}/check-runs", "checks: read", "check_runs")
            return [Check(run["name"], run["conclusion"] or run["status"]) for run in found]

        return [check for checks in together(lambda read: read(), (statuses, runs)) for check in checks]


def _has_whole_lists(pull: nodes.Node) -> bool:
    return is_whole(pull["assignees"]) and is_whole(pull["labels"])


def _may_not_create(label: str) -> Forbidden:
    return Forbidden(
        f"the label {label} does not exist, and the token may not create it: "
        f"run `gh label create {label}`, or give the token `issues: write`"
    )
