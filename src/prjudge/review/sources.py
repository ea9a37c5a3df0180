"""Gather what a change was meant to do: its description, linked issues, tickets, discussion and commits."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from prjudge.context.head import may_show
from prjudge.credentials import mask
from prjudge.errors import PrjudgeError
from prjudge.forges import Comment, Forge, ForgeError, Issue, NotFound, PullRequest
from prjudge.pull.marks import Marker
from prjudge.review import links
from prjudge.review.backlog.space import configured_host
from prjudge.review.backlog.text import ticket_text
from prjudge.review.backlog.tickets import Backlog, shortfalls
from prjudge.review.result import Brief, Source
from prjudge.subject import Subject
from prjudge.verdict import Note

Item = TypeVar("Item")
MAX_ISSUES, MAX_TICKETS = 20, 10
# In characters: for the description, issues and tickets together, for the rest together, and for one remark.
REQUIREMENTS_ROOM, REMARKS_ROOM, REMARK_ROOM = 300_000, 60_000, 6_000


class _Remark(NamedTuple):
    time: str
    source: Source


def local_brief(subject: Subject) -> Brief:
    """All that a local change says of itself is in its commit messages."""
    span = f"{subject.change.base}..{subject.change.head}"
    rows = subject.repository.run("log", "-z", "--no-merges", "--format=%h %B", span).decode(errors="replace")
    commits = [row.partition(" ") for row in rows.split("\0")[:-1]]
    kept, gaps = _newest([Source(Note("from-commit", (name,)), text) for name, _, text in commits])
    return Brief(kept, gaps=(Note("gap-local"), *gaps))


class PullReader:
    """Reads one pull request's sources. What cannot be read becomes a gap, which the review lists.

    `may_show_tickets` is false when the review would reach the public, and then no ticket is even fetched.
    """

    def __init__(
        self, forge: Forge, pull: PullRequest, subject: Subject, backlog: Backlog, may_show_tickets: bool
    ):
        self._forge, self._pull, self._policy, self._backlog = forge, pull, subject.policy, backlog
        self._may_show_tickets = may_show_tickets
        self._gaps: defaultdict[str, list[str]] = defaultdict(list)
        self._refused: defaultdict[str, int] = defaultdict(int)
        self._private = self._partial = False

    def brief(self, comments: Sequence[Comment]) -> Brief:
        pull = self._pull
        issues, body = self._issues(), links.visible(pull.body)
        stated = [Source(Note("from-body"), f"{pull.title}\nby {pull.author.login}\n\n{body}")]
        for issue in issues:
            name = Note("from-issue", (self._name(issue.repo, issue.number),))
            stated.append(Source(name, f"{issue.title}\n\n{links.visible(issue.body)}"))
        stated += self._tickets([pull.title, body, *(issue.body for issue in issues)])
        remarks, older = _newest([remark.source for remark in sorted(self._remarks(comments), reverse=True)])
        sources = (*self._fitted(stated), *remarks)
        checks = self._optional("checks", lambda: self._forge.checks(pull.head))
        gaps = [Note(kind, tuple(names)) for kind, names in self._gaps.items()]
        # Counted, not named: the sidebar can link an issue whose repository the public cannot see.
        gaps += [Note(kind, (str(count),)) for kind, count in self._refused.items()]
        # Our own status says only that a person is needed, and a review never rests on the verdict.
        results = tuple((mask(check.name), check.result) for check in checks if check.name != "prjudge")
        partial = self._partial or bool(self._refused)
        return Brief(sources, results, (*gaps, *older), self._private, partial)

    def _issues(self) -> list[Issue]:
        forge, pull = self._forge, self._pull
        site = forge.web_url
        linked = self._optional("closing", lambda: forge.closing_issues(pull.number))
        linked += links.issue_references(f"{pull.title}\n\n{pull.body}", forge.repo, site)
        distinct = {(repo.lower(), number): (repo, number) for repo, number in linked}
        distinct.pop((forge.repo.lower(), pull.number), None)
        found = (self._issue(*place) for place in self._within(MAX_ISSUES, list(distinct.values())))
        return [issue for issue in found if issue]

    def _issue(self, repo: str, number: int) -> Issue | None:
        elsewhere, is_ticket = repo.lower() != self._forge.repo.lower(), False
        try:
            is_ticket = elsewhere and not self._forge.is_public(repo)
            if is_ticket and not self._may_fetch_ticket():
                return None
            issue = self._forge.issue(repo, number)
        except ForgeError as error:
            self._gaps["gap-ticket" if is_ticket else "gap-issue"].append(self._name(repo, number))
            # "#123456" may as well be a colour.
            self._partial |= is_ticket or not isinstance(error, NotFound)
            return None
        self._private |= elsewhere and (is_ticket or issue.private)
        return issue

    def _tickets(self, bodies: Iterable[str]) -> list[Source]:
        addresses = dict.fromkeys(address for body in bodies for address in links.ticket_addresses(body))
        if not addresses:
            return []
        ours, sources = configured_host(self._backlog.environ), []
        if foreign := [key for host, key in addresses if host != ours]:
            self._partial = True
            self._gaps["gap-other-space"] = foreign
        for key in self._within(MAX_TICKETS, [key for host, key in addresses if host == ours]):
            try:
                if not self._may_fetch_ticket():
                    continue
                context = self._backlog.issue_context(f"https://{ours}/view/{key}")
            except PrjudgeError as error:
                missing = [str(error)]
            else:
                self._private, missing = True, shortfalls(context)
                sources.append(Source(Note("from-ticket", (key,)), ticket_text(context)))
            if missing:
                self._partial = True
                self._gaps["gap-ticket"].append(f"{key}: {'; '.join(missing)}")
        return sources

    def _may_fetch_ticket(self) -> bool:
        if not self._forge.can_write(self._pull.author.login):
            self._refused["gap-outsider"] += 1
        elif not self._may_show_tickets:
            self._refused["gap-public"] += 1
        else:
            return True
        return False

    def _within(self, limit: int, linked: list[Item]) -> list[Item]:
        if len(linked) > limit:
            self._refused["gap-too-many"] += len(linked) - limit
        return linked[:limit]

    def _fitted(self, stated: Sequence[Source]) -> list[Source]:
        """Short sources are kept whole, and the long ones share what room is left."""
        room, fitted = REQUIREMENTS_ROOM, {}
        for index, source in enumerate(sorted(stated, key=lambda source: len(source.text))):
            share = room // (len(stated) - index)
            fitted[source.name] = text = _shortened(source.text, share)
            room -= len(text)
            if len(source.text) > share:
                self._partial = True
                self._gaps["gap-cut"] += source.name.names or [f"#{self._pull.number}"]
        return [source._replace(text=fitted[source.name]) for source in stated]

    def _remarks(self, comments: Sequence[Comment]) -> list[_Remark]:
        forge, number = self._forge, self._pull.number
        said = [("from-comment", each.author, each.created_at, each.body) for each in comments]
        reviews = self._optional("reviews", lambda: forge.reviews(number))
        said += [("from-review", each.author, each.submitted_at, each.body) for each in reviews]
        remarks = [
            _Remark(time, Source(Note(kind, (author.login,)), f"{time}\n{links.visible(body)}"))
            for kind, author, time, body in said
            if links.visible(body).strip() and not self._is_ours(author.login, body)
        ]
        for thread in self._optional("threads", lambda: forge.threads(number)):
            replies = [each for each in thread.comments if not self._is_ours(each.author.login, each.body)]
            if replies and may_show(thread.path, self._policy):
                place = thread.path if thread.line is None else f"{thread.path}:{thread.line}"
                text = "\n\n".join(f"{each.author.login}: {links.visible(each.body)}" for each in replies)
                # Unresolved threads are the last to give way, so they sort as the newest.
                remarks.append(
                    _Remark(f"~{replies[-1].created_at}", Source(Note("from-thread", (place,)), text))
                )
        return remarks + [
            _Remark(commit.committed_at, Source(Note("from-commit", (commit.id[:7],)), commit.message))
            for commit in self._optional("commits", lambda: forge.commits(number))
            if len(commit.parents) < 2
        ]

    def _optional(self, part: str, read: Callable[[], Sequence[Item] | None]) -> list[Item]:
        try:
            items = read()
        except ForgeError:
            items = None
            # Of these parts, only the linked issues state requirements.
            self._partial |= part == "closing"
        if items is None:
            self._gaps[f"gap-{part}"] = []
        return list(items or ())

    def _is_ours(self, login: str, body: str) -> bool:
        """The token may be a person's own, whose other comments count."""
        return Marker.of(body) is not None and login.lower() == self._forge.me().lower()

    def _name(self, repo: str, number: int) -> str:
        return f"#{number}" if repo.lower() == self._forge.repo.lower() else f"{repo}#{number}"


def _newest(remarks: Sequence[Source]) -> tuple[tuple[Source, ...], tuple[Note, ...]]:
    """Of remarks given newest first, those that fit, oldest first, and the gaps that this leaves."""
    room, kept, cut = REMARKS_ROOM, [], 0
    for remark in remarks:
        text = _shortened(remark.text, REMARK_ROOM)
        # Each also costs its fence and its name.
        if (room := room - len(text) - 80) < 0:
            break
        kept.append(remark._replace(text=text))
        cut += len(remark.text) > REMARK_ROOM
    counts = {"gap-older": len(remarks) - len(kept), "gap-cut-remarks": cut}
    return tuple(reversed(kept)), tuple(Note(kind, (str(count),)) for kind, count in counts.items() if count)


def _shortened(text: str, room: int) -> str:
    """The start says what is wanted and the end what was last decided, so the middle gives way."""
    if len(text) <= room:
        return text
    # First, since half a credential would not be recognised.
    text = mask(text)
    return f"{text[: room // 2]}\n[the middle of this source is left out]\n{text[-(room // 2) :]}"
