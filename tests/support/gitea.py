"""A real Gitea on loopback, started once for each test process.

    def test_it(gitea):                            # from support.gitea import gitea
        gitea.commit("main", {"a.py": "a = 1\\n"})
        pull = gitea.open_pull({"a.py": "a = 2\\n"})
        prjudge("judge", pull.url, "--publish", env=gitea.env())

`gitea` is a fresh repository, with the GitHub stand-in's words where they apply.
"""

import atexit
import getpass
import itertools
import os
import socket
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests

from prjudge.forges.connect import connect_repo
from support.github import QUICK
from support.github_git import Store
from support.tools import tool

BOT = "judge"
ROLES = {BOT: "admin", "author": "write", "writer": "write", "reader": "read", "outsider": None}
_PASSWORD = os.urandom(12).hex()
_CONFIG = """
RUN_USER = {user}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
REPO_INDEXER_ENABLED = false
[actions]
ENABLED = false
[time]
DEFAULT_UI_LOCATION = Asia/Tokyo
[log]
LEVEL = warn
[cron.update_checker]
ENABLED = false
"""


def eventually(check, what, seconds=60):
    """Gitea acts on a push in the background."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.05)
    return result


class Server:
    """`admin` runs the site and owns the organization `acme`."""

    def __init__(self):
        self._scratch = tempfile.TemporaryDirectory(prefix="gitea-", ignore_cleanup_errors=True)
        folder = Path(self._scratch.name)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url, self.names, self._tokens = f"http://127.0.0.1:{port}", itertools.count(1), {}
        self._session = requests.Session()
        self._session.trust_env = False
        user = getpass.getuser()
        (folder / "app.ini").write_text(_CONFIG.format(user=user, port=port, folder=folder))
        program = [tool("gitea"), "-w", folder, "-c", folder / "app.ini"]
        # The git beside Gitea is new enough for SHA-256 repositories.
        path = f"{Path(program[0]).parent}:{os.environ['PATH']}"
        options = {"env": {"PATH": path, "HOME": folder, "USER": user}, "cwd": folder}
        admin = ["--username=admin", f"--password={_PASSWORD}", "--email=admin@example.com", "--admin"]
        for command in (["migrate"], ["admin", "user", "create", *admin, "--must-change-password=false"]):
            done = subprocess.run([*program, *command], capture_output=True, text=True, **options)
            assert done.returncode == 0, done.stdout + done.stderr
        self.log = folder / "web.log"
        with self.log.open("w") as log:
            self._process = subprocess.Popen([*program, "web"], stdout=log, stderr=log, **options)
        atexit.register(self.stop)
        eventually(self._is_up, "Gitea to start")
        self.api("POST", "/orgs", {"username": "acme"})
        for login in ROLES:
            self.add_user(login)

    def _is_up(self):
        assert self._process.poll() is None, self.log.read_text()
        try:
            return self._session.get(f"{self.url}/api/healthz").ok
        except requests.ConnectionError:
            return False

    def stop(self):
        self._process.kill()
        self._process.wait()
        self._scratch.cleanup()

    def add_user(self, login):
        account = {"username": login, "email": f"{login}@example.com", "password": _PASSWORD}
        self.api("POST", "/admin/users", account | {"must_change_password": False})

    def token(self, login=BOT, scopes=("all",)):
        if (login, scopes) not in self._tokens:
            wish = {"name": f"token{next(self.names)}", "scopes": scopes}
            made = self._session.post(
                f"{self.url}/api/v1/users/{login}/tokens", json=wish, auth=(login, _PASSWORD)
            )
            self._tokens[login, scopes] = made.json()["sha1"]
        return self._tokens[login, scopes]

    def send(self, method, path, body=None, by="admin"):
        headers = {"Authorization": f"token {self.token(by)}"}
        return self._session.request(method, f"{self.url}/api/v1{path}", json=body, headers=headers)

    def api(self, method, path, body=None, by="admin"):
        reply = self.send(method, path, body, by)
        assert reply.ok, f"{method} {path}: {reply.status_code} {reply.text}"
        return reply.json() if reply.content else None


server = cache(Server)


class Issue:
    def __init__(self, project, made):
        self.project, self.number, self.url = project, made["number"], made["html_url"]

    def _api(self, method, path="", body=None, by="admin"):
        return self.project.api(method, f"/issues/{self.number}{path}", body, by)

    def _comment(self, made):
        path = f"/issues/comments/{made['id']}"
        return SimpleNamespace(
            id=made["id"],
            author=made["user"]["login"],
            body=made["body"],
            edit=lambda body, by="admin": self.project.api("PATCH", path, {"body": body}, by),
            delete=lambda by="admin": self.project.api("DELETE", path, by=by),
        )

    @property
    def comments(self):
        return [self._comment(made) for made in self._api("GET", "/comments")]

    @property
    def labels(self):
        return [label["name"] for label in self._api("GET", "/labels")]

    def comment(self, author, body):
        return self._comment(self._api("POST", "/comments", {"body": body}, author))

    def _label_id(self, name):
        known = [label for label in self.project.api("GET", "/labels") if label["name"] == name]
        return (known or [self.project.api("POST", "/labels", {"name": name, "color": "ededed"})])[0]["id"]

    def label(self, name, by="writer"):
        self._api("POST", "/labels", {"labels": [self._label_id(name)]}, by)

    def unlabel(self, name, by="writer"):
        self._api("DELETE", f"/labels/{self._label_id(name)}", by=by)

    def close(self):
        self._api("PATCH", body={"state": "closed"})

    def reopen(self):
        self._api("PATCH", body={"state": "open"})


class Pull(Issue):
    def __init__(self, project, made, source):
        super().__init__(project, made)
        self.author, self.source = made["user"]["login"], source
        self.base, self.branch, self.head = made["base"]["ref"], made["head"]["ref"], made["head"]["sha"]

    def _pull_api(self, method, path="", body=None, by="admin"):
        return self.project.api(method, f"/pulls/{self.number}{path}", body, by)

    @property
    def status(self):
        """The state of the newest `prjudge` status on the head, or None."""
        statuses = self.project.api("GET", f"/commits/{self.head}/status")["statuses"] or ()
        return next((status["status"] for status in statuses if status["context"] == "prjudge"), None)

    @property
    def requested(self):
        return [user["login"] for user in self._pull_api("GET")["requested_reviewers"] or ()]

    def _last_push(self):
        return max((e["id"] for e in self._api("GET", "/timeline") if e["type"] == "pull_push"), default=0)

    def move_to(self, commit, author=None):
        """Push any commit as the head, and wait until Gitea has noticed."""
        before, self.head = self._last_push(), commit
        self.project.repo.set_ref(f"refs/heads/{self.branch}", commit)
        self.project.push(commit, self.branch, author or self.author, self.source)
        eventually(lambda: self._last_push() > before, "the push to reach the pull request")
        return commit

    def _commit(self, files, parent, author, message, pusher):
        author = author or self.author
        commit = self.project.repo.commit("scratch", files, parent, message, author)
        return self.move_to(commit, pusher or author)

    def push(self, files, author=None, message="Change", pusher=None):
        """With a `pusher`, `author` need have no account."""
        return self._commit(files, self.head, author, message, pusher)

    def force_push(self, files, author=None, message="Change again", pusher=None):
        """Replace the whole change by one commit of these files on the base's tip."""
        return self._commit(files, self.project.tip(self.base), author, message, pusher)

    def rebase(self, author=None):
        """Force-push the same change as one commit on the base's tip."""
        tip = self.project.tip(self.base)
        return self.move_to(
            self.project.repo.merged(tip, self.head, [tip], author or self.author, "Rebased"), author
        )

    def update_branch(self, author=None):
        parents = [self.head, self.project.tip(self.base)]
        return self.move_to(
            self.project.repo.merged(*parents, parents, author or self.author, "Merge"), author
        )

    def retarget(self, base):
        self.base = base
        self._pull_api("PATCH", body={"base": base})

    def review(self, author, state="APPROVED", commit=None, body="A review", comments=()):
        """Gitea refuses the opener's own approval."""
        event = {"CHANGES_REQUESTED": "REQUEST_CHANGES", "COMMENTED": "COMMENT"}.get(
            state.upper(), state.upper()
        )
        wish = {"event": event, "body": body, "commit_id": commit or self.head, "comments": comments}
        made = self._pull_api("POST", "/reviews", wish, author)
        path = f"/reviews/{made['id']}/dismissals"
        return SimpleNamespace(id=made["id"], dismiss=lambda: self._pull_api("POST", path, {"message": "No"}))

    def approve(self, author="writer"):
        return self.review(author)

    def thread(self, path, line, *comments):
        for author, body in comments:
            self.review(author, "COMMENTED", comments=[{"path": path, "new_position": line, "body": body}])

    def merge(self, by="writer", delete_branch=False):
        """Whether Gitea let it merge. Deleting the branch retargets those that are based on it."""
        wish = {"Do": "merge", "delete_branch_after_merge": delete_branch}

        def settled():
            reply = self.project.send("POST", f"/pulls/{self.number}/merge", wish, by)
            return None if "try again later" in reply.text else [reply]

        [reply] = eventually(settled, "Gitea to check the pull request")
        assert reply.status_code in (200, 405), reply.text
        if reply.ok:
            self.project.repo.git("fetch", "-q", self.project.remote(), f"+{self.base}:{self.base}")
        return reply.ok


class Project:
    """One repository of `acme`, with the collaborators in ROLES. `repo` is a local copy of its commits."""

    def __init__(self, folder, private=False):
        self.server = server()
        self.url, self.token = self.server.url, self.server.token
        wish = {"name": f"app{next(self.server.names)}", "private": private, "default_branch": "main"}
        made = self.server.api("POST", "/orgs/acme/repos", wish)
        self.name, self.repo_url = made["full_name"], made["html_url"]
        self.repo = Store(folder)
        for login, role in ROLES.items():
            if role:
                self.api("PUT", f"/collaborators/{login}", {"permission": role})

    def add_repository(self, name, private=False):
        """Another repository of `acme`. The server is shared, so it gets a fresh name: use its `name`."""
        return Project(f"{self.repo.path}-{next(self.server.names)}", private)

    def send(self, method, path, body=None, by="admin"):
        return self.server.send(method, f"/repos/{self.name}{path}", body, by)

    def api(self, method, path, body=None, by="admin"):
        return self.server.api(method, f"/repos/{self.name}{path}", body, by)

    def env(self, token=None):
        return {"GITEA_URL": self.url, "GITEA_TOKEN": token or self.token()}

    def forge(self, token=None, patience=QUICK):
        return connect_repo(self.repo_url, {"PATH": os.environ["PATH"], **self.env(token)}, patience)

    def remote(self, by="admin", repo=None):
        return f"{self.url.replace('//', f'//{by}:{self.token(by)}@')}/{repo or self.name}.git"

    def push(self, commit, branch, by="admin", repo=None):
        self.repo.git("push", "-q", "--force", self.remote(by, repo), f"{commit}:refs/heads/{branch}")

    def tip(self, branch="main"):
        return self.repo.resolve(f"refs/heads/{branch}")

    def commit(self, branch, files, author="admin", **options):
        """As `Repo.commit`, and pushed by `admin`."""
        commit = self.repo.commit(branch, files, author=author, **options)
        self.push(commit, branch)
        return commit

    def branch(self, name, commit=None):
        self.repo.set_ref(f"refs/heads/{name}", commit or self.tip())
        self.push(self.tip(name), name)

    def protect(self, branch="main", contexts=("prjudge",), approvals=0):
        """Require these statuses for a merge. `admin` may still push."""
        rule = {"rule_name": branch, "enable_status_check": True, "status_check_contexts": contexts}
        pushing = {"enable_push": True, "enable_push_whitelist": True, "push_whitelist_usernames": ["admin"]}
        self.api("POST", "/branch_protections", rule | pushing | {"required_approvals": approvals})

    def set_status(self, commit, state, context="prjudge", description=""):
        self.api(
            "POST", f"/statuses/{commit}", {"state": state, "context": context, "description": description}
        )

    def open_issue(self, title="A wish", body="", author="author"):
        return Issue(self, self.api("POST", "/issues", {"title": title, "body": body}, author))

    def open_pull(
        self, files=None, *, head=None, author="author", base="main", fork=False, draft=False,
        title="A change", body="", pusher=None,
    ):  # fmt: skip
        """One commit of `files` on the base's tip, or else the commit `head`."""
        if not self.tip():
            self.commit("main", {"README.md": "A project.\n"})
        head = head or self.repo.commit("scratch", files, self.tip(base), author=author)
        branch = f"change-{next(self.server.names)}"
        eventually(lambda: not self.api("GET", "")["empty"], "the first push")
        source = self.api("POST", "/forks", {}, author)["full_name"] if fork else self.name
        self.push(head, branch, pusher or author, source)
        self.repo.set_ref(f"refs/heads/{branch}", head)
        wish = {"base": base, "head": f"{author}:{branch}" if fork else branch, "body": body}
        made = self.api("POST", "/pulls", wish | {"title": "WIP: " * draft + title}, author)
        return Pull(self, made, source)


@pytest.fixture
def gitea(tmp_path):
    project = Project(tmp_path / "gitea.git")
    yield project
    project.repo.close()
