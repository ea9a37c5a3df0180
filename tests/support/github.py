"""The one GitHub stand-in: REST, GraphQL and git on loopback, over a real bare repository.

    def test_it(github):                           # from support.github import github
        github.commit("main", {"a.py": "a = 1\\n"})
        pull = github.open_pull({"a.py": "a = 2\\n"})
        prjudge("judge", pull.url, "--publish", env=github.env())
        assert (pull.status, pull.labels, len(pull.comments)) == ("pending", ["needs_human"], 1)

What people can do to a pull request is in github_state.py, and the faults are in github_server.py.
"""

import base64
import copy
import itertools
import os
import re
import threading
from functools import cache
from types import SimpleNamespace
from urllib.parse import unquote

import pytest

from prjudge.forges.connect import connect_repo
from prjudge.forges.http import Patience
from support.github_git import Store, iso
from support.github_graphql import Graph, execute
from support.github_rest import REPO, ROUTES
from support.github_server import FAULTS, Refusal, Reply, Server
from support.github_state import Issue, Pull, Token, locked

NO_STACKS = {
    "message": "Field 'stack' doesn't exist on type 'PullRequest'",
    "locations": [{"line": 1, "column": 1}],
    "extensions": {"code": "undefinedField", "typeName": "PullRequest", "fieldName": "stack"},
}
BOT = "github-actions[bot]"
# Never sleeps. To meet a hang quickly, use `QUICK._replace(timeout=0.3)`.
QUICK = Patience(timeout=20, sleep=lambda seconds: None)


@cache
def _pattern(path):
    # Only a git reference may have slashes in it.
    pattern = path.replace("/git/ref/{ref}", "/git/ref/(?P<ref>.+)")
    return re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", pattern))


class GitHub:
    def __init__(self, folder, name="acme/app", private=False, tls=None):
        """`tls` is the files of a certificate and its key."""
        self.lock = threading.RLock()
        # Roles: admin, maintain, write, triage, read or none. A commit's author is LOGIN@example.com.
        self.users = {
            "admin": "admin",
            "author": "write",
            "writer": "write",
            "reader": "read",
            "outsider": "none",
        }
        self.users |= {BOT: "none", "dependabot[bot]": "none"}
        # "@acme/team": [login, ...], for tokens with `sees_teams`.
        self.teams = {}
        # Accounts that GitHub hides as spam, but may still count.
        self.spammers = set()
        # Settings, and behaviour that GitHub does not promise.
        self.actions_may_approve = self.creates_labels = self.force_push_moves_reviews = True
        self.update_branch_moves_reviews = True
        # Enterprise Server may lack the field.
        self.knows_stacks = True
        self.max_tree_entries = 100_000
        # Of Actions: (id, "reviewed" or "malware", "owner/name@version").
        self.advisories = []
        # Of every repository on this server.
        self.issues, self.hubs = {}, {}

        self.requests, self.bytes_sent, self.latency, self.longest_hang = [], 0, 0, 60
        # Each is called with a Request before it is answered, and may return a name from FAULTS or a Reply.
        self.hooks = []
        # The stand-in's own crashes, and those of hooks. `close` raises the first.
        self.errors = []
        self._others, self._tokens, self._routes = {}, {}, []
        self._ids = itertools.count(3_000_000_000)
        self._default_token = self.token()
        self._server = Server(self, tls)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        self.api_url, self.home = f"{self.url}/api/v3", self
        self._become(folder, name, private)
        threading.Thread(target=self._server.run, daemon=True).start()

    def _become(self, folder, name, private):
        self.name, self.private, self.default_branch, self.fork = name, private, "main", False
        self.repo, self.repo_url = Store(folder), f"{self.url}/{name}"
        self.pulls, self.labels, self.queue = [], [], []
        # Every status ever set, oldest first; and {commit: {name: conclusion, or None while it runs}}.
        self.statuses, self.check_runs = [], {}
        # By tag: when its release was published, and whether it is immutable.
        self.releases = {}
        self.hubs[name.lower()] = self

    @locked
    def add_repository(self, name, private=False):
        """Another repository on this server, with the same users, tokens, requests and hooks."""
        other = copy.copy(self)
        other._become(f"{self.repo.path}-{len(self.hubs)}", name, private)
        return other

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    @locked
    def close(self):
        self._server.stop()
        for hub in self.hubs.values():
            hub.repo.close()
        if self.errors:
            raise self.errors[0]

    # Reaching it.

    def token(self, login=BOT, **limits):
        """A new token: see Token for `read_only`, `lacks`, `sees_teams` and `sees_others`."""
        secret = f"stand-in-{os.urandom(12).hex()}"
        self._tokens[secret] = Token(login, **limits)
        self.users.setdefault(login, "none")
        return secret

    def env(self, token=None):
        return {"GITHUB_API_URL": self.api_url, "GITHUB_TOKEN": token or self._default_token}

    def forge(self, token=None, patience=QUICK):
        return connect_repo(self.repo_url, {"PATH": os.environ["PATH"], **self.env(token)}, patience)

    # Its state.

    @locked
    def now(self):
        """Events and commits share one clock, and no two have the same time."""
        self.repo.clock += 1
        return iso(self.repo.clock)

    def next_id(self):
        return next(self._ids)

    @locked
    def commit(self, branch, files, author="admin", **options):
        """As `Repo.commit`. To move a pull request, use its own methods."""
        return self.repo.commit(branch, files, author=author, **options)

    @locked
    def merged(self, ours, theirs, parents, author, message):
        return self.repo.merged(ours, theirs, parents, author, message)

    @locked
    def tip(self, branch="main"):
        return self.repo.resolve(f"refs/heads/{branch}")

    @locked
    def branch(self, name, commit=None):
        """Create or move a branch, by default to the tip of the default branch."""
        self.repo.set_ref(f"refs/heads/{name}", commit or self.tip(self.default_branch))

    def borrow(self, objects):
        """Serve another repository's objects too, given their folder."""
        (self.repo.path / "objects/info/alternates").write_text(f"{objects}\n")
        self.repo.close()

    @locked
    def open_pull(
        self, files=None, *, head=None, author="author", base=None, branch=None, fork=False, draft=False,
        title="A change", body="", pusher=None,
    ):  # fmt: skip
        """One commit of `files` on the base's tip, or else the commit `head`."""
        if not self.tip(self.default_branch):
            self.commit(self.default_branch, {"README.md": "A project.\n"})
        self.users.setdefault(author, "none")
        pull = Pull(self, title, body, author, base or self.default_branch, branch, fork, draft)
        pull.move_to(head, pusher=pusher) if head else pull.push(files, pusher=pusher)
        self.pulls.append(pull)
        self.issues[self.name, pull.number] = pull
        return pull

    def stack(self, *layers):
        """Make a stack of these pull requests, the lowest first. Each is based on the one below."""
        for layer in layers:
            layer.stack = list(layers)

    @locked
    def tag(self, name, commit=None, annotated=False, published=None, immutable=False):
        """A tag, by default of the default branch's tip, with a release if `published` gives its time."""
        commit = commit or self.tip(self.default_branch)
        self.repo.git("tag", "-f", *(["-a", "-m", name] if annotated else []), name, commit)
        if published:
            self.releases[name] = published, immutable
        return commit

    @locked
    def open_issue(self, title="A wish", body="", author="author", repo=None, private=False):
        """Here, or in another repository, which `private` describes."""
        if repo and repo != self.name:
            self._others[repo] = private
        issue = Issue(self, repo or self.name, title, body, author)
        self.issues[issue.repo, issue.number] = issue
        return issue

    def repositories(self):
        """Whether each is private."""
        return {hub.name: hub.private for hub in self.hubs.values()} | self._others

    @locked
    def set_status(self, commit, state, context="prjudge", description="", target_url=None, by=BOT):
        fields = {"commit": commit, "state": state, "context": context, "description": description, "by": by}
        self.statuses.append(
            SimpleNamespace(id=self.next_id(), at=self.now(), target_url=target_url, **fields)
        )
        return self.statuses[-1]

    def status(self, commit, context="prjudge"):
        """The newest of that name, or None."""
        matching = (s for s in reversed(self.statuses) if (s.commit, s.context.lower()) == (commit, context))
        return next(matching, None)

    # Watching and disturbing it.

    @property
    def writes(self):
        return [request for request in self.requests if request.write]

    def before(self, when, action, times=1):
        """Call `action()` ahead of a request; what it returns is ignored. `when` is as for `fail`."""
        self._hook(when, times, lambda: [action(), None][1])

    def fail(self, when, fault, times=1):
        """Meet a request with a name from FAULTS, or a Reply. `times=None` means always.

        `when` is a number (0 is the next request), a regular expression to find in "METHOD /path" and a
        GraphQL query's text, or a function of the Request.
        """
        assert fault in FAULTS or isinstance(fault, Reply)
        self._hook(when, times, lambda: fault)

    def _hook(self, when, times, act):
        start, used = len(self.requests), itertools.count()

        def matches(request):
            if isinstance(when, int):
                return request.index >= start + when
            return when(request) if callable(when) else re.search(when, str(request))

        self.hooks.append(
            lambda request: act() if matches(request) and (times is None or next(used) < times) else None
        )

    def route(self, method, path, handler, needs=None):
        """Add or replace a REST route on this stand-in: see `github_rest.route`."""
        self._routes.insert(0, (method, path, needs, handler))

    # Serving.

    def receive(self, request):
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme == "Basic":
            secret = base64.b64decode(secret).decode().partition(":")[2]
        with self.lock:
            request.index, request.token = len(self.requests), self._tokens.get(secret)
            self.requests.append(request)
        # Outside the lock, so that a hook can run a whole rival judgement.
        return next(filter(None, [hook(request) for hook in list(self.hooks)]), None)

    def answer(self, request):
        try:
            if not request.token:
                raise Refusal(401, "Bad credentials")
            if request.git:
                return self._answer_git(request)
            with self.lock:
                if request.path != "/graphql":
                    return self._answer_rest(request)
                asked = request.json
                if not self.knows_stacks and "stack {" in asked["query"]:
                    return Reply(200, {"errors": [NO_STACKS]})
                return Reply(
                    200, execute(Graph(self, request.token).root(), asked["query"], asked["variables"])
                )
        except Refusal as refusal:
            return refusal.reply

    def _admit(self, request, repo, needs):
        hub = self.hubs.get(repo.lower())
        if not hub or not request.token.sees(self, hub.name):
            raise Refusal(404, "Not Found")
        if needs and not request.token.allows(needs):
            raise Refusal(403, "Resource not accessible by integration")
        return hub

    def _answer_git(self, request):
        hub = self._admit(request, request.path[1:].partition(".git/")[0], "contents: read")
        kind = "result" if request.raw else "advertisement"
        headers = {"Content-Type": f"application/x-git-upload-pack-{kind}"}
        return Reply(200, hub.repo.upload_pack(request.raw), headers)

    def _answer_rest(self, request):
        for method, path, needs, handler in (*self._routes, *ROUTES):
            if method == request.method and (match := _pattern(path).fullmatch(request.path)):
                request.route = path
                parts = {name: unquote(value) for name, value in match.groupdict().items()}
                repo = f"{parts.pop('owner')}/{parts.pop('repo')}" if path.startswith(REPO) else self.name
                # A fork's only record here is its activity.
                fork = path.endswith("/activity") and repo.lower() not in self.hubs
                request.repo = repo
                reply = handler(self if fork else self._admit(request, repo, needs), request, **parts)
                return reply if isinstance(reply, Reply) else Reply(200, reply)
        raise Refusal(404, "Not Found")


@pytest.fixture
def github(tmp_path):
    with GitHub(tmp_path / "github.git") as hub:
        yield hub
