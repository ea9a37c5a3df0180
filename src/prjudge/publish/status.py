"""The commit status, which is the required check."""

import contextlib
from collections.abc import Sequence

from prjudge.forges import Forge, ForgeError, Status
from prjudge.publish.guard import confirmed
from prjudge.pull.confirm import Moved
from prjudge.pull.history import Tag
from prjudge.pull.marks import CONTEXT
from prjudge.render import escape
from prjudge.render.catalogue import words
from prjudge.render.wording import headline
from prjudge.verdict import Verdict

# GitHub takes 140 characters.
_ROOM, _ROOM_FOR_TAGS = 140, 115


def status_for(verdict: Verdict, url: str | None, tags: Sequence[Tag] = ()) -> Status:
    return Status(("success", "pending", "error")[verdict.exit_code], _tagged(headline(verdict), tags), url)


def _tagged(text: str, tags: Sequence[Tag]) -> str:
    ending = ""
    for tag in tags:
        if len(f"{ending} {tag}") <= _ROOM_FOR_TAGS:
            ending += f" {tag}"
    return escape.line(text)[: _ROOM - len(ending)] + ending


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
        newest = self._forge.status(self.commit, CONTEXT)
        self.learn([newest] if newest else [])
        return self.seen

    def learn(self, history: Sequence[Status]) -> None:
        self.seen, self.known = Status(*history[-1][:3]) if history else None, True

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
            self._send(Status("pending", _tagged(words("judging", language), self._carried()), seen.url))

    def _carried(self) -> list[Tag]:
        """Of an earlier head only the newest status is read, so each one repeats what history has to show."""
        tags = Tag.all_in(self.seen.description) if self.seen else []
        return [tag._replace(record="") for tag in tags]

    def show_failure(self, verdict: Verdict, tags: Sequence[Tag] = ()) -> None:
        """Raises only if a green may still stand."""
        with contextlib.suppress(ForgeError):
            self.read()
        try:
            self._send(status_for(verdict, verdict.pull_request, tags or self._carried()))
        except ForgeError:
            if self.read() and self.green:
                raise
