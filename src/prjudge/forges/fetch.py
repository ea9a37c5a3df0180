"""Git objects fetched from a forge over HTTP. Nothing is checked out, and nothing fetched is run."""

import base64
import math
import os
import re
import threading
from collections.abc import Iterable, Mapping

from prjudge.errors import GitError
from prjudge.forges import ForgeError, NotFound
from prjudge.forges.http import Api, Transient, ca_bundle, proxy_for
from prjudge.git.repository import Repository

FETCH_SECONDS = 600
FORK_LAG_SECONDS = 5
_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def object_id(name: str) -> str:
    """Ids go into addresses and git's input, and some come from comments and events."""
    if not _OBJECT_ID.fullmatch(name):
        raise ForgeError(f"{name[:70]!r} is not a full commit id")
    return name


class Remote:
    """Where a repository is fetched from."""

    def __init__(self, api: Api, url: str, token: str, needs: str, environ: Mapping[str, str]):
        self.api, self.url, self.environ, self._needs = api, url, environ, needs
        self.hash_name = "sha1"
        self._basic = base64.b64encode(f"x-access-token:{token}".encode()).decode() if token else None

    def fetch(self, into: Repository, wanted: Iterable[str], *options: str) -> None:
        settings = {
            "remote.forge.url": self.url,
            "protocol.version": "2",
            "fetch.unpackLimit": "1",
            # Git sends an extra header wherever it is redirected to.
            "http.followRedirects": "false",
            "http.lowSpeedLimit": "1",
            "http.lowSpeedTime": str(math.ceil(self.api.patience.timeout * 4)),
            "http.proxy": proxy_for(self.url, self.environ),
            "http.sslCAInfo": self.environ.get("GIT_SSL_CAINFO") or ca_bundle(self.environ),
            "http.extraHeader": self._basic and f"Authorization: Basic {self._basic}",
        }
        # In the environment, since any user of the machine can read a command line.
        given = [(key, value) for key, value in settings.items() if value]
        environment = {"GIT_ALLOW_PROTOCOL": "http:https", "GIT_CONFIG_COUNT": str(len(given))}
        for number, (key, value) in enumerate(given):
            environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        command = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--stdin")
        names = "".join(f"{name}\n" for name in wanted).encode()

        def attempt() -> None:
            try:
                into.run(
                    *command, *options, "forge", stdin=names, timeout=FETCH_SECONDS, environment=environment
                )
            except GitError as error:
                raise self._failure(self.api.clean(str(error).removeprefix("git failed: "))) from None

        self.api.retry(attempt)

    def _failure(self, said: str) -> Exception:
        what = f"git fetch of {self.url}"
        if re.search(
            "could not read Username|Authentication failed|Unauthorized|not granted|error: 40[13]", said
        ):
            return self.api.forbidden(what, "access denied", self._needs)
        if re.search("not our ref|not found|unadvertised object", said):
            return self.api.not_found(f"the objects asked of {self.url}", "")
        if re.search("not on PATH|did not finish|error: 30[0-9]|certificate", said):
            return GitError(f"{what} failed: {said}")
        return Transient(f"{what} failed ({said})")


class History:
    """Commits without their trees, for questions of ancestry."""

    def __init__(self, remote: Remote):
        self._remote, self._lock = remote, threading.Lock()
        self._repository = Repository(remote.environ, hash_name=remote.hash_name)
        self._fetched: set[str] = set()

    def ask(self, commits: Iterable[str], *command: str) -> list[str]:
        """The words that a git command prints, once these commits and all before them are here."""
        with self._lock:
            if new := sorted(set(commits) - self._fetched):
                # A ref for each lets the next fetch skip what is here.
                refs = [f"{object_id(commit)}:refs/known/{commit}" for commit in new]
                try:
                    self._remote.fetch(self._repository, refs, "--filter=tree:0")
                except NotFound:
                    # A push to a fork takes a moment to reach the base repository.
                    self._remote.api.patience.sleep(FORK_LAG_SECONDS)
                    self._remote.fetch(self._repository, refs, "--filter=tree:0")
                self._fetched.update(new)
        return self._repository.run(*command, ok=(0, 1)).decode().split()


class FetchedObjects(Repository):
    """A store that starts empty. Subclasses learn sizes, and may have cheaper ways to the rest."""

    def __init__(self, remote: Remote):
        super().__init__(remote.environ, hash_name=remote.hash_name)
        self._remote = remote
        self._lock = threading.RLock()
        # The root tree of each commit whose trees are all here.
        self._trees: dict[str, str] = {}
        self._complete: set[str] = set()
        self._sizes: dict[str, int] = {}

    def tree(self, commit: str) -> str:
        self._bring_trees(commit)
        return self._trees[commit]

    def trees(self, base: str, head: str) -> tuple[str, str]:
        self._bring_trees(base, head)
        return self._trees[base], self._trees[head]

    def complete(self, merge_base: str) -> None:
        with self._lock:
            if object_id(merge_base) not in self._complete:
                self._fetch_commits([merge_base])
                self._complete.add(merge_base)

    def sizes(self, blobs: Iterable[str]) -> dict[str, int]:
        wanted = set(blobs)
        with self._lock:
            if unknown := wanted.difference(self._sizes):
                self._sizes |= super().sizes(unknown)
            if unknown := wanted.difference(self._sizes):
                self._learn_sizes(sorted(map(object_id, unknown)))
            return {blob: self._sizes[blob] for blob in wanted if blob in self._sizes}

    def blobs(self, blobs: Iterable[str]) -> dict[str, bytes]:
        wanted = list(blobs)
        with self._lock:
            found = super().blobs(wanted)
            due = sorted(self.sizes(set(wanted).difference(found)))
            if due:
                self._bring_blobs(due)
                found |= super().blobs(due)
            # Left out, a policy would seem broken and a file merely unreadable.
            if lost := set(due).difference(found):
                raise ForgeError(f"{self._remote.api.name} did not send the file {min(lost)[:12]}: try again")
        return found

    def _learn_sizes(self, blobs: list[str]) -> None:
        raise NotImplementedError

    def _bring_trees(self, *commits: str) -> None:
        with self._lock:
            if due := sorted(set(map(object_id, commits)).difference(self._trees)):
                self._fetch_commits(due, "--filter=blob:none")

    def _bring_blobs(self, blobs: list[str]) -> None:
        if blobs:
            self._fetch(blobs, "--filter=blob:none")

    def _fetch_commits(self, commits: list[str], *options: str) -> None:
        self._fetch(commits, "--depth=1", *options)
        roots = self.run("rev-parse", *(f"{commit}^{{tree}}" for commit in commits)).decode().split()
        self._trees |= zip(commits, roots, strict=True)

    def _fetch(self, wanted: list[str], *options: str) -> None:
        """Through an empty repository, so that this one never claims an object or fetches one unasked."""
        with Repository(self._remote.environ, hash_name=self._remote.hash_name) as landing:
            self._remote.fetch(landing, wanted, *options)
            source, target = (os.path.join(store.folder, "objects", "pack") for store in (landing, self))
            os.makedirs(target, exist_ok=True)
            # Git takes a pack to be there once it has an index.
            for ending in (".pack", ".idx"):
                for name in os.listdir(source):
                    if name.endswith(ending):
                        os.replace(os.path.join(source, name), os.path.join(target, name))
