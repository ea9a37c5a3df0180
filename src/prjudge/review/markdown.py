"""A review as Markdown: five sections, folded as far as a forge's limit demands."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from prjudge.errors import PrjudgeError
from prjudge.review.result import (
    BLOCKING,
    EARLIER_STATUSES,
    LABELS,
    SEVERITIES,
    STATUSES,
    Place,
    Requirement,
    Review,
    ReviewFinding,
)
from prjudge.review.writer import Writer

# The address of a commit's file, at a line.
Link = Callable[[str, str, int | None], str]
_RESULTS = ("problem", "needs_confirmation", "ok", "not_applicable")
_MERGEABLE = {True: "no-conflicts", False: "conflicts", None: "conflicts-unknown"}
# Sources of these kinds are counted rather than named.
_COUNTED = ("from-comment", "from-issue-comment", "from-review", "from-thread", "from-commit")


class Fold(NamedTuple):
    """How much is kept. None keeps all."""

    # Of each text.
    characters: int | None = None
    # Findings with their details, the most severe first.
    details: int | None = None
    # Findings with their titles, and rows of requirements.
    rows: int | None = None
    # Of each list of files, places or ids.
    names: int | None = None


_FOLDS = (
    Fold(names=20),
    Fold(600, names=20),
    Fold(300, names=10),
    Fold(300, 50, names=10),
    Fold(300, 25, names=10),
    Fold(200, 15, 100, 5),
    Fold(120, 10, 40, 3),
    Fold(80, 3, 15, 2),
    Fold(30, 1, 3, 1),
)


def to_markdown(review: Review) -> str:
    """The whole review, for a terminal or an agent."""
    return _Page(review, Fold(), None).text()


def to_comment(review: Review, room: int, link: Link | None = None) -> str:
    """At most `room` characters. Links go first, then the ends of long texts, then the lesser findings."""
    for fold, linker in ((_FOLDS[0], link), *((fold, None) for fold in _FOLDS)):
        if len(text := _Page(review, fold, linker).text()) <= room:
            return text
    raise PrjudgeError(f"the review does not fit into {room} characters: read it with --preview")


def to_inline(review: Review, finding: ReviewFinding) -> str:
    """One finding, for a comment on its own line."""
    return "\n".join(_Page(review, _FOLDS[1], None).finding(finding, placed=True))


class _Page:
    def __init__(self, review: Review, fold: Fold, link: Link | None):
        self.review, self.scope, self.assessment = review, review.scope, review.assessment
        self.fold, self.link = fold, link
        self.ranked = sorted(self.assessment.findings, key=lambda each: SEVERITIES.index(each.severity))
        self.say = Writer(review.language, fold.characters, fold.names)

    def text(self) -> str:
        sections = {
            "result": self.result,
            "details": self.details,
            "requirements": self.requirements,
            "scope": self.scope_and_gaps,
            "summary": self.summary,
        }
        body = [
            line
            for number, (title, lines) in enumerate(sections.items(), 1)
            for line in (f"### {number}. {self.say(title)}", "", *lines(), "")
        ]
        # Last, since only now is it known whether a text was cut.
        return "\n".join(
            (f"## {self.say('title')}", "", self.say("advice"), "", *self.banner(), *self.folded(), *body)
        )

    def banner(self) -> Iterator[str]:
        if self.scope.partial:
            yield from (f"> ⚠️ {self.say('partial-banner')}", "")

    def tallies(self) -> Iterator[str]:
        """What a reader wants first: whether it does what was asked, and what stands in the way."""
        say, assessment = self.say, self.assessment
        met = Counter(row.status for row in assessment.requirements)
        blocking = [finding.id for finding in assessment.findings if finding.blocking]
        earlier = Counter(each.status for each in assessment.earlier)
        facts = {
            "requirements-tally": self.tally(met, STATUSES) or say("none-stated"),
            "blocking-tally": blocking and say("count", len(blocking)) + say("aside", say.join(blocking)),
        }
        if earlier:
            facts["earlier"] = self.tally(earlier, EARLIER_STATUSES)
        if self.scope.pull_request:
            facts["merging"] = say(_MERGEABLE[self.scope.mergeable], say.code(self.scope.base_ref))
        # Two spaces end a line within a paragraph.
        yield "  \n".join(say.field(name, text or say("none")) for name, text in facts.items())

    def tally(self, counts: Counter[str], order: Sequence[str]) -> str:
        parts = [self.say("tally", what=self.say(key), count=counts[key]) for key in order if counts[key]]
        return Writer(self.review.language).join(parts) if parts else ""

    def earlier(self) -> Iterator[str]:
        say = self.say
        rows = sorted(self.assessment.earlier, key=lambda each: EARLIER_STATUSES.index(each.status))
        yield from self.table_head("earlier", "status", "evidence")
        for finding, status, reason, source in rows[: self.fold.rows]:
            state = say(status) + (say("aside", say.note(source, in_table=True)) if source else "")
            title = finding.id + say("colon") + say.prose(finding.title, in_table=True)
            yield _row(title, state, say.prose(reason, in_table=True) or "–")
        yield ""

    def result(self) -> Iterator[str]:
        say, listed = self.say, set(self.ranked[: self.fold.rows])
        yield from (*self.tallies(), "")
        for label in LABELS:
            findings = self.assessment.labelled(label)
            count = f"{self.label(label)}{say('colon')}{say('count', len(findings))}"
            yield f"- **{count}**" if findings else f"- {count}"
            for finding in filter(listed.__contains__, findings):
                yield f"  - {finding.id} / {say(finding.perspective)}{say('colon')}{say.prose(finding.title)}"
        yield ""
        if self.assessment.earlier:
            yield from self.earlier()
        results = Counter(view.result for view in self.assessment.perspectives)
        summary = say("perspectives", self.tally(results, _RESULTS).replace("**", ""))
        yield from (f"<details><summary>{summary}</summary>", "")
        yield from self.table_head("perspective", "outcome", "findings", "evidence")
        for number, view in enumerate(self.assessment.perspectives, 1):
            evidence = say.prose(view.evidence, in_table=True)
            yield _row(f"{number}. {say(view.name)}", say(view.result), self.ids(view.findings), evidence)
        yield from ("", "</details>")

    def details(self) -> Iterator[str]:
        for index, finding in enumerate(
            sorted(self.ranked[: self.fold.details], key=lambda each: each.number)
        ):
            if index:
                yield ""
            yield from self.finding(finding)
        if not self.assessment.findings:
            yield self.say("none").capitalize()

    def finding(self, finding: ReviewFinding, placed: bool = False) -> Iterator[str]:
        say = self.say
        yield f"#### {finding.id}{say('colon')}{say.prose(finding.title)}"
        yield ""
        yield f"{self.label(finding.label)}{say('colon')}{say(finding.severity)}"
        yield ""
        yield f"- {say.field('perspective', say(finding.perspective))}"
        yield f"- {say.field('requirement', finding.requirement or say('none'))}"
        if finding.found_at:
            yield f"- {say.field('status', say('open-since', say.code(finding.found_at[:7])))}"
        if finding.place and not finding.located:
            yield f"- {say.field('place', say.code(str(finding.place)) + say('aside', say('not-found')))}"
        elif finding.place and not placed:
            yield f"- {say.field('place', self.place(finding.place, finding.found_at))}"
        texts = {
            name: getattr(finding, name) for name in ("trigger", "actual", "expected", "impact", "evidence")
        }
        texts["confirm" if finding.label == "question" else "fix"] = finding.fix
        yield from (f"- {say.field(name, say.paragraphs(text))}" for name, text in texts.items() if text)

    def requirements(self) -> Iterator[str]:
        if not self.assessment.requirements:
            yield self.say("no-requirements")
            return
        yield from self.table_head("requirement", "status", "code-and-tests", "findings")
        yield from map(self.requirement, self.kept_requirements())

    def kept_requirements(self) -> list[Requirement]:
        """Those that are met are the first to be folded away."""
        rows = self.assessment.requirements
        kept = set(
            sorted(rows, key=lambda row: row.status in ("implemented", "out_of_scope"))[: self.fold.rows]
        )
        return [row for row in rows if row in kept]

    def requirement(self, row: Requirement) -> str:
        say = self.say
        origins = say.join([say.note(source, in_table=True) for source in row.sources])
        what = (
            f"**{row.id}**<br>{say.prose(row.text, in_table=True)}<br>{say('source')}{say('colon')}{origins}"
        )
        goes_unsaid = row.state == "active" or (row.state, row.status) == (
            "unconfirmed",
            "needs_confirmation",
        )
        status = say(row.status) + ("" if goes_unsaid else say("aside", say(row.state)))
        evidence = [
            say(name) + say("colon") + say.join([self.place(place, in_table=True) for place in places])
            for name, places in (("code", row.code), ("test", row.tests))
            if places or row.status != "out_of_scope"
        ]
        if row.note:
            evidence.append(say.prose(row.note, in_table=True))
        return _row(what, status, "<br>".join(evidence), self.ids(row.findings))

    def scope_and_gaps(self) -> Iterator[str]:
        say, scope, assessment = self.say, self.scope, self.assessment
        counts = Counter(source.kind for source in scope.sources)
        sources = [say.note(source) for source in scope.sources if source.kind not in _COUNTED]
        sources += [say(f"all-{kind}", counts[kind]) for kind in _COUNTED if counts[kind]]
        checks = [say.code(name) + say("aside", say.prose(result)) for name, result in scope.checks]
        facts = {
            "pull-request": say.code(scope.pull_request) if scope.pull_request else say("local"),
            "base": f"{say.code(scope.base_ref)} `{scope.base}`",
            "head": f"{say.code(scope.head_ref)} `{scope.last_commit or scope.head}`"
            + (say("aside", say("with-uncommitted")) if scope.last_commit else ""),
            "sources": say.join(sources),
            "files": say.join([say.code(path) for path in scope.files]),
            "context": say.join([say.code(path) for path in scope.context]),
            "ci": say.join(checks) if checks else say("no-ci"),
            "test": say("not-run"),
            "model": say.code(self.review.model) + say("aside", self.review.depth),
        }
        yield from (f"- {say.field(name, text)}" for name, text in facts.items())
        doubts = say.some([say.prose(text) for text in assessment.unverified])
        lists = {
            "gaps": [*map(say.note, scope.gaps), *doubts],
            "corrections": list(map(say.note, assessment.corrections)),
        }
        for name, items in lists.items():
            if items:
                yield f"- **{say(name)}**"
                yield from (f"  - {item}" for item in items)
        if assessment.remaining_risk:
            yield f"- {say.field('remaining-risk', say.prose(assessment.remaining_risk))}"

    def summary(self) -> Iterator[str]:
        yield from (f"- {self.say.prose(point)}" for point in self.assessment.summary)
        if len(self.assessment.summary) == 1:
            yield f"- {self.say('size', files=len(self.scope.files), lines=self.scope.lines)}"

    def folded(self) -> Iterator[str]:
        say, findings = self.say, self.ranked
        parts = [say("folded-texts", self.fold.characters)] if say.has_cut else []
        for key, kept in (("folded-details", self.fold.details), ("folded-titles", self.fold.rows)):
            if kept is not None and (rest := findings[kept:]):
                parts.append(say(key, say.join([each.id for each in rest])))
        shown = set(self.kept_requirements())
        if rows := [row.id for row in self.assessment.requirements if row not in shown]:
            parts.append(say("folded-rows", say.join(rows)))
        if parts:
            yield f"> **{say('folded')}**"
            yield from (f"> - {part}" for part in parts)
            yield from (">", f"> {say('folded-whole')}", "")

    def label(self, label: str) -> str:
        return self.say("label", label=label, blocking="blocking" if label in BLOCKING else "non-blocking")

    def ids(self, ids: Sequence[str]) -> str:
        return self.say.join(ids) if ids else "–"

    def place(self, place: Place, commit: str | None = None, in_table: bool = False) -> str:
        text = self.say.code(str(place), in_table)
        commit = commit or (self.scope.base if place.path in self.scope.deleted else self.scope.head)
        return f"[{text}]({self.link(commit, *place)})" if self.link else text

    def table_head(self, *columns: str) -> Iterator[str]:
        yield _row(*map(self.say, columns))
        yield "|---" * len(columns) + "|"


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"
