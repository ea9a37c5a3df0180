"""The commit status, which is the required check."""

import hashlib

from prjudge.forges import Forge, ForgeError, Status
from prjudge.publish.guard import confirmed
from prjudge.pull.confirm import Moved
from prjudge.pull.ledger import stop_key
from prjudge.pull.marks import CONTEXT
from prjudge.render import escape
from prjudge.render.catalogue import words
from prjudge.render.wording import headline
from prjudge.verdict import Verdict


def status_for(verdict: Verdict, url: str | None, tag: str = "") -> Status:
    text = escape.line(headline(verdict))[: 140 - len(tag)]
    return Status(("success", "pending", "error")[verdict.exit_code], text + tag, url)


def stop_tag(verdict: Verdict) -> str:
    """Ends the description of a change that a model stopped."""
    return f" [{hashlib.sha256(stop_key(verdict).encode()).hexdigest()[:12]}]"


class CommitStatus:
    """The status `prjudge` on one commit, as last seen."""

    def __init__(self, forge: Forge, commit: str):
        self._forge, self.commit = forge, commit
        self.seen: Status | None = None
        # False until it has been read, and while a write is in doubt.
        self.known = False

    @property
    def green(self) -> bool:
        return self.seen is not None and self.seen.state == "success"

    def is_about(self, pull_url: str | None) -> bool:
        """Whether it links to this pull request, and so not to another on the same commit."""
        return self.seen is not None and (self.seen.url or "").partition("#")[0] == pull_url

    def read(self) -> Status | None:
        found = self._forge.status(self.commit, CONTEXT)
        self.seen, self.known = found and Status(*found[:3]), True
        return self.seen

    def write(self, status: Status) -> None:
        if (self.seen if self.known else self.read()) != status:
            self._send(status)

    def _send(self, status: Status) -> None:
        self.known = False
        confirmed(lambda: self._forge.set_status(self.commit, CONTEXT, status), lambda: self.read() == status)
        self.seen, self.known = status, True

    def read_back(self) -> None:
        written = self.seen
        if (now := self.read()) is None or written is None or now.state != written.state:
            raise Moved(f"the status of {self.commit[:12]} did not read back as it was written")

    def withdraw(self, language: str = "en") -> None:
        """Turn a success into pending."""
        if (seen := self.seen if self.known else self.read()) and self.green:
            self._send(Status("pending", words("judging", language), seen.url))

    def show_failure(self, verdict: Verdict) -> None:
        """Raises only if a green may still stand."""
        try:
            self._send(status_for(verdict, verdict.pull_request))
        except ForgeError:
            if self.read() and self.green:
                raise
