"""What GitHub and Gitea do alike: Gitea's API began as a copy of GitHub's."""

import heapq
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, ClassVar, Generic, Self, TypeVar
from urllib.parse import quote

from prjudge.errors import GitError
from prjudge.filekinds import MARKUP_SUFFIXES, name_words, suffix_of
from prjudge.forges import (
    Advisory,
    Comment,
    Forbidden,
    ForgeError,
    MergedPull,
    NotFound,
    Person,
    Status,
    Tag,
    is_repo_name,
)
from prjudge.forges.fetch import FetchedObjects, History, Remote, object_id
from prjudge.forges.http import Api, Patience, together
from prjudge.git.process import from_path

Result = TypeVar("Result")
Objects = TypeVar("Objects", bound=FetchedObjects)

LABEL_LOOK = {"color": "fbca04", "description": "prjudge asks a person to review this"}
# GitHub's limit. Gitea has none, but shows no more.
MAX_DESCRIPTION = 140
# Past this many merge bases, one fetch of the commits is cheaper than a request for each.
MAX_COMPARISONS = 20
MAX_FILE_BYTES = 256 * 2**10
_WRITERS = ("write", "admin", "owner")
_BOT_WORDS = frozenset({"bot", "robot", "ci", "renovate", "renovatebot", "dependabot", "copilot", "jenkins"})


class SharedForge(Generic[Objects]):
    moves_reviews = True
    takes_local_reviews = False
    # Gitea sets no limit, but a comment that fits GitHub is long enough to read.
    max_comment_characters = 65_536
    # The path of a file's page, and the query that shows a rendered file's source.
    _file_page: ClassVar[tuple[str, str]]
    # The forge's name for each permission, by GitHub's name for it.
    _permission_names: ClassVar[Mapping[str, str]] = {}

    def __init__(self, web_url: str, repo: str, token: str, environ: Mapping[str, str], patience: Patience):
        self.web_url, self.repo = web_url, repo
        self.api = self._new_api(token, environ, patience)
        self._remote = Remote(
            self.api, f"{web_url}/{repo}.git", token, self._needs("contents: read"), environ
        )
        self._access = token, environ, patience
        self._known: dict[object, Any] = {}
        self._locks: dict[object, threading.Lock] = {}

    def _new_api(self, token: str, environ: Mapping[str, str], patience: Patience) -> Api:
        raise NotImplementedError

    def _new_objects(self) -> Objects:
        raise NotImplementedError

    def _history(self) -> History:
        self.objects()  # It learns the repository's hash function.
        return self._once("history", lambda: History(self._remote))

    def _merge_bases(self, tip: str, head: str) -> tuple[str | None, bool]:
        """A merge base if there is one, and whether it is the only one."""
        bases = self._history().ask([tip, head], "merge-base", "--all", tip, head)
        return next(iter(bases), None), len(bases) < 2

    def _once(self, key: object, read: Callable[[], Result]) -> Result:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._known:
                self._known[key] = read()
        known: Result = self._known[key]
        return known

    def _adopt_name(self, repo: str) -> None:
        """The forge's own spelling, so that markers match however an address was typed."""
        self.repo, self._remote.url = repo, f"{self.web_url}/{repo}.git"

    def _needs(self, permission: str) -> str:
        return self._permission_names.get(permission, permission)

    def _call(self, method: str, path: str, needs: str, body: object = None, **params: object) -> Any:
        return self.api.request(method, f"/repos/{self.repo}{path}", body, params, self._needs(needs))

    def _list(self, path: str, needs: str, key: str | None = None, **params: object) -> list[Any]:
        return self.api.list(f"/repos/{self.repo}{path}", self._needs(needs), key, **params)

    def file_url(self, commit: str, path: str, line: int | None = None) -> str:
        view, source = self._file_page
        url = f"{self.web_url}/{self.repo}/{view}/{commit}/{quote(from_path(path))}"
        if not line:
            return url
        # A rendered page has no line numbers.
        is_rendered = suffix_of(path) in MARKUP_SUFFIXES or suffix_of(path) == "csv"
        return f"{url}?{source}#L{line}" if is_rendered else f"{url}#L{line}"

    def objects(self) -> Objects:
        return self._once("objects", self._new_objects)

    def merge_base(self, tip: str, head: str) -> str:
        base, alone = self._once((tip, head), lambda: self._merge_bases(object_id(tip), object_id(head)))
        pair = f"{tip[:12]} and {head[:12]}"
        if not base:
            raise GitError(f"{pair} share no history: rebase the change onto its base branch")
        if not alone:
            raise GitError(f"{pair} have several merge bases: merge or rebase onto the base first")
        return base

    def merge_bases(self, pairs: Sequence[tuple[str, str]]) -> list[str | None]:
        commits = {commit for pair in pairs for commit in pair}

        def one(pair: tuple[str, str]) -> str | None:
            try:
                if len(pairs) <= MAX_COMPARISONS:
                    return self.merge_base(*pair)
                bases = self._history().ask(commits, "merge-base", "--all", *pair)
            except (ForgeError, GitError):
                return None
            return bases[0] if len(bases) == 1 else None

        return together(one, pairs)

    def comment(self, comment_id: int) -> Comment:
        return rest_comment(self._call("GET", f"/issues/comments/{comment_id}", "issues: read"))

    def create_comment(self, number: int, body: str) -> Comment:
        return rest_comment(self._call("POST", f"/issues/{number}/comments", "issues: write", {"body": body}))

    def update_comment(self, comment_id: int, body: str) -> Comment:
        path = f"/issues/comments/{comment_id}"
        return rest_comment(self._call("PATCH", path, "issues: write", {"body": body}))

    def delete_comment(self, comment_id: int) -> None:
        self._call("DELETE", f"/issues/comments/{comment_id}", "issues: write")

    def set_status(self, commit: str, context: str, status: Status) -> None:
        body = {"context": context, "state": status.state, "description": fit_description(status.description)}
        link = {"target_url": status.url} if status.url else {}
        self._call("POST", f"/statuses/{object_id(commit)}", "statuses: write", body | link)

    def _attach_label(self, number: int, label: str | int, name: str) -> bool:
        labels = self._call("POST", f"/issues/{number}/labels", "issues: write", {"labels": [label]})
        return any(label["name"].lower() == name.lower() for label in labels)

    def _create_label(self, name: str) -> Any:
        return self._call("POST", "/labels", "labels: write", {"name": name, **LABEL_LOOK})

    def _label_refused(self, name: str) -> ForgeError:
        return ForgeError(f"{self.api.name} did not add the label {name}: create it, or let the token write")

    def _is_private(self, repo: str) -> bool:
        raise NotImplementedError

    def is_public(self, repo: str) -> bool:
        def read() -> bool:
            try:
                return not self._is_private(checked_repo(repo))
            except (NotFound, Forbidden):
                return False

        return self._once(("public", repo.lower()), read)

    def _roles(self, login: str) -> set[str]:
        def read() -> set[str]:
            try:
                reply = self._call("GET", f"/collaborators/{segment(login)}/permission", "metadata: read")
            except NotFound:
                return set()
            return {reply["permission"], reply["role_name"]} if reply["permission"] in _WRITERS else set()

        return self._once(("roles", login.lower()), read)

    def can_write(self, login: str) -> bool:
        return bool(self._roles(login))

    def can_maintain(self, login: str) -> bool:
        return bool(self._roles(login) & {"maintain", "admin", "owner"})

    def _members(self, org: str, team: str) -> Iterable[str] | None:
        raise NotImplementedError

    def team_members(self, team: str) -> frozenset[str] | None:
        org, _, name = team.lower().removeprefix("@").partition("/")
        members = self._once(("team", org, name), lambda: self._members(org, name))
        return None if members is None else frozenset(login.lower() for login in members)

    def in_team(self, team: str, login: str) -> bool | None:
        members = self.team_members(team)
        return None if members is None else login.lower() in members

    def request_review(self, number: int, name: str) -> None:
        user, _, team = name.removeprefix("@").partition("/")
        wish = {"team_reviewers": [team]} if team else {"reviewers": [user]}
        self._call("POST", f"/pulls/{number}/requested_reviewers", "pull-requests: write", wish)

    def _commit_named(self, ref: str) -> str:
        raise NotImplementedError

    def _other(self, repo: str) -> Self:
        return type(self)(self.web_url, checked_repo(repo), *self._access)

    def read_file(self, repo: str, path: str, ref: str) -> tuple[bytes, str]:
        def read() -> tuple[bytes, str]:
            other = self._other(repo)
            commit = other._commit_named(ref)
            with other.objects() as objects:
                found = objects.files(commit, [path], MAX_FILE_BYTES)
            if path not in found:
                raise NotFound(f"{repo} has no {path} at {ref}")
            if (content := found[path]) is None:
                raise NotFound(f"{path} in {repo} is not a regular file of at most {MAX_FILE_BYTES:,} bytes")
            return content, commit

        return self._once(("file", repo, path, ref), read)

    def action_tag(self, repo: str, tag: str) -> Tag | None:
        return None

    def action_advisories(self, repo: str, version: str) -> list[Advisory]:
        return []


def fit_description(description: str) -> str:
    """What `set_status` stores for a description. GitHub refuses characters beyond the basic plane."""
    plain = "".join(c if c < "\ud800" or "\udfff" < c <= "\uffff" else "\ufffd" for c in description)
    return plain if len(plain) <= MAX_DESCRIPTION else plain[: MAX_DESCRIPTION - 1] + "…"


def segment(name: str) -> str:
    """A name as one part of a path."""
    if name in ("", ".", ".."):
        raise NotFound(f"nothing is named {name!r}")
    return quote(name, safe="", errors="replace")


def checked_repo(repo: str) -> str:
    if not is_repo_name(repo):
        raise NotFound(f"{repo[:100]!r} is not a repository's name")
    return repo


def utc(time: str) -> str:
    """Gitea gives times in its own zone. In one zone and format, they compare as text."""
    return datetime.fromisoformat(time).astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def rest_person(user: Mapping[str, Any] | None) -> Person:
    if not user:
        return Person("ghost")
    if "type" in user:
        return Person(user["login"], user["type"] == "Bot")
    # Gitea marks only its own Actions user, by the id -2, so a name must do.
    return Person(user["login"], user["id"] == -2 or not _BOT_WORDS.isdisjoint(name_words(user["login"])))


def rest_comment(comment: Mapping[str, Any]) -> Comment:
    created = utc(comment["created_at"])
    author, edited = rest_person(comment["user"]), utc(comment["updated_at"]) != created
    return Comment(comment["id"], comment["html_url"], author, comment["body"], created, edited)


def newest_merged_first(by_update: Iterable[tuple[str, MergedPull]]) -> Iterator[MergedPull]:
    """Neither forge sorts by merge time, but none was merged after its last update."""
    waiting: list[tuple[float, MergedPull]] = []
    seen = set()
    for updated, pull in by_update:
        if pull.number not in seen:
            seen.add(pull.number)
            heapq.heappush(waiting, (-datetime.fromisoformat(pull.merged_at).timestamp(), pull))
        while waiting and waiting[0][1].merged_at >= updated:
            yield heapq.heappop(waiting)[1]
    yield from (pull for _, pull in sorted(waiting))
