"""Gather what a change was meant to do: its description, linked issues, tickets, discussion and commits."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from prjudge.context.head import may_show
from prjudge.credentials import mask
from prjudge.errors import PrjudgeError
from prjudge.forges import Comment, Forge, ForgeError, Issue, NotFound, PullRequest
from prjudge.policy import Policy
from prjudge.pull.marks import Marker
from prjudge.review import links
from prjudge.review.backlog.space import configured_host
from prjudge.review.backlog.text import ticket_text
from prjudge.review.backlog.tickets import Backlog, Json, shortfalls
from prjudge.review.result import Brief, Source, source_title
from prjudge.review.stored import posts_as_prjudge
from prjudge.subject import Subject
from prjudge.verdict import Note

Gaps = defaultdict[str, list[str]]
Item = TypeVar("Item")
MAX_ISSUES, MAX_TICKETS = 20, 10
# In characters: for the description, issues and tickets together, for the rest together, and for one remark.
REQUIREMENTS_ROOM, REMARKS_ROOM, REMARK_ROOM = 300_000, 60_000, 6_000
# With any of these gaps, some requirements may be missing.
PARTIAL_GAPS = frozenset(
    f"gap-{kind}"
    for kind in ("ticket", "other-space", "issue-comments", "outsider", "public", "too-many", "cut")
)
PUBLIC = "the repository is public, and review.tickets_in_public is not set in its policy"


class _Remark(NamedTuple):
    time: str
    source: Source


def local_brief(subject: Subject, tickets: Sequence[str], backlog: Backlog, last_commit: str) -> Brief:
    """A local change has its commit messages, and the tickets that the user names."""
    span = f"{subject.change.base}..{last_commit}"
    rows = subject.repository.run("log", "-z", "--no-merges", "--format=%h %B", span).decode(errors="replace")
    commits = [row.partition(" ") for row in rows.split("\0")[:-1]]
    kept, gaps = _newest([Source(Note("from-commit", (name,)), text) for name, _, text in commits if text])
    brief = ticket_brief(tickets, backlog)
    return brief._replace(sources=brief.sources + kept, gaps=(Note("gap-local"), *brief.gaps, *gaps))


def ticket_brief(urls: Sequence[str], backlog: Backlog) -> Brief:
    """The user asked for these, so one that cannot be read at all is an error."""
    gaps: Gaps = defaultdict(list)
    sources = _fitted([_ticket(backlog.issue_context(url), gaps) for url in dict.fromkeys(urls)], gaps)
    notes = tuple(Note(kind, tuple(names)) for kind, names in gaps.items())
    return Brief(tuple(sources), (), notes, bool(urls), not gaps.keys().isdisjoint(PARTIAL_GAPS))


def _ticket(context: Json, gaps: Gaps) -> Source:
    key = context["issue"]["key"]
    if missing := shortfalls(context):
        gaps["gap-ticket"].append(f"{key}: {'; '.join(missing)}")
    for name in context["issue"]["attachments"]:
        gaps["gap-attachments"].append(f"{key}: {name}")
    return Source(Note("from-ticket", (key,)), ticket_text(context))


def _fitted(stated: Sequence[Source], gaps: Gaps) -> list[Source]:
    """Short sources are kept whole, and the long ones share what room is left."""
    room, fitted = REQUIREMENTS_ROOM, {}
    for index, source in enumerate(sorted(stated, key=lambda source: len(source.text))):
        share = room // (len(stated) - index)
        fitted[source.name] = text = _shortened(source.text, share)
        room -= len(text)
        if len(source.text) > share:
            gaps["gap-cut"] += source.name.names or [source_title(source.name)]
    return [source._replace(text=fitted[source.name]) for source in stated]


class PullReader:
    """Reads one pull request's sources. What cannot be read becomes a gap, which the review lists.

    `may_show_tickets` is false when the review would reach the public, and then no ticket is even fetched.
    """

    def __init__(
        self, forge: Forge, pull: PullRequest, policy: Policy, backlog: Backlog, may_show_tickets: bool
    ):
        self._forge, self._pull, self._policy, self._backlog = forge, pull, policy, backlog
        self._may_show_tickets = may_show_tickets
        self._gaps: Gaps = defaultdict(list)
        self._refused: defaultdict[str, int] = defaultdict(int)
        self._private = self._issue_lost = False
        # The sidebar can link an issue in a repository whose very name is private. These are no secret.
        self._known_repos = {forge.repo.lower()}
        self._linked: list[Source] = []
        self._issue_remarks: list[_Remark] = []

    @property
    def partial(self) -> bool:
        return self._issue_lost or not PARTIAL_GAPS.isdisjoint({*self._gaps, *self._refused})

    def read_tickets(self) -> str:
        """Read the linked issues and tickets, and give a digest that changes when one of them does."""
        pull, issues = self._pull, self._issues()
        for issue in issues:
            name = self._name(issue.repo, issue.number)
            text = f"{issue.title}\n\n{links.visible(issue.body)}"
            self._linked.append(Source(Note("from-issue", (name,)), text))
            self._issue_remarks += self._comments_on(issue, name)
        bodies = [pull.title, pull.body, *(issue.body for issue in issues)]
        self._linked += self._tickets(bodies)
        addressed = {key for body in bodies for _, key in links.ticket_addresses(body)}
        keys = (key for body in (pull.head_ref, *bodies) for key in links.ticket_keys(body))
        unread = {
            "gap-keys": [key for key in keys if key not in addressed],
            "gap-attachments": [name for body in bodies for name in links.attachments(body)],
        }
        for kind, names in unread.items():
            if names:
                self._gaps[kind] += dict.fromkeys(names)
        return hashlib.sha256(ascii((self._linked, self._issue_remarks)).encode()).hexdigest()

    def brief(self, comments: Sequence[Comment]) -> Brief:
        """After `read_tickets`."""
        forge, pull = self._forge, self._pull
        body = Source(
            Note("from-body"), f"{pull.title}\nby {pull.author.login}\n\n{links.visible(pull.body)}"
        )
        said = sorted([*self._issue_remarks, *self._remarks(comments)], reverse=True)
        remarks, older = _newest([remark.source for remark in said])
        sources = (*_fitted([body, *self._linked], self._gaps), *remarks)
        checks = self._optional("checks", lambda: forge.checks(pull.head))
        [mergeable] = self._optional("mergeable", lambda: [forge.mergeable(pull.number)]) or [None]
        gaps = [Note(kind, tuple(names)) for kind, names in self._gaps.items()]
        # Counted, not named: the sidebar can link an issue whose repository the public cannot see.
        gaps += [Note(kind, (str(count),)) for kind, count in self._refused.items()]
        # Our own status says only that a person is needed, and a review never rests on the verdict.
        results = tuple((mask(check.name), check.result) for check in checks if check.name != "prjudge")
        return Brief(sources, results, (*gaps, *older), self._private, self.partial, mergeable)

    def _comments_on(self, issue: Issue, name: str) -> list[_Remark]:
        try:
            comments = self._forge.issue_comments(issue.repo, issue.number)
        except ForgeError:
            self._gaps["gap-issue-comments"].append(name)
            return []
        return [
            _Remark(
                each.created_at, Source(Note("from-issue-comment", (name,)), f"{each.author.login}: {text}")
            )
            for each in comments
            if (text := links.visible(each.body).strip()) and not self._is_ours(each.author.login, each.body)
        ]

    def _issues(self) -> list[Issue]:
        forge, pull = self._forge, self._pull
        site = forge.web_url
        linked = self._optional("closing", lambda: forge.closing_issues(pull.number))
        written = links.issue_references(f"{pull.title}\n\n{pull.body}", forge.repo, site)
        self._known_repos |= {repo.lower() for repo, _ in written}
        linked += written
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
            name = self._name(repo if repo.lower() in self._known_repos else "…", number)
            self._gaps["gap-ticket" if is_ticket else "gap-issue"].append(name)
            # "#123456" may as well be a colour.
            self._issue_lost |= is_ticket or not isinstance(error, NotFound)
            return None
        self._private |= elsewhere and (is_ticket or issue.private)
        return issue

    def _tickets(self, bodies: Iterable[str]) -> list[Source]:
        addresses = dict.fromkeys(address for body in bodies for address in links.ticket_addresses(body))
        if not addresses:
            return []
        ours, sources = configured_host(self._backlog.environ), []
        if foreign := [key for host, key in addresses if host != ours]:
            self._gaps["gap-other-space"] = foreign
        for key in self._within(MAX_TICKETS, [key for host, key in addresses if host == ours]):
            try:
                if not self._may_fetch_ticket():
                    continue
                context = self._backlog.issue_context(f"https://{ours}/view/{key}")
            except PrjudgeError as error:
                self._gaps["gap-ticket"].append(f"{key}: {error}")
            else:
                self._private = True
                sources.append(_ticket(context, self._gaps))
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
            self._issue_lost |= part == "closing"
        if items is None:
            self._gaps[f"gap-{part}"] = []
        return list(items or ())

    def _is_ours(self, login: str, body: str) -> bool:
        """The token may be a person's own, whose other comments count."""
        return Marker.of(body) is not None and posts_as_prjudge(self._forge, login)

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
