"""The reviews that stand on a pull request. Each comment holds its JSON in a hidden line."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from jsonschema import Draft202012Validator

from prjudge.forges import Comment, Forge
from prjudge.pull.ledger import pack, unpack
from prjudge.pull.marks import Marker
from prjudge.render import escape
from prjudge.review.record import review_fields
from prjudge.review.result import (
    DETAILS,
    PERSPECTIVES,
    SEVERITIES,
    EarlierFinding,
    Place,
    Review,
    ReviewFinding,
)
from prjudge.review.schemas import STORED_FINDING
from prjudge.review.writer import Writer

Json = dict[str, Any]
# In characters: for the hidden line, and kept free for the notice that supersedes the comment.
MAX_HIDDEN, SUPERSEDED_ROOM = 20_000, 500
_HIDDEN = r"<!-- prjudge review v1 ([\w+/=]+) -->\r?\n"
_SUPERSEDED = "<!-- prjudge superseded -->"
_ESSENTIALS = ("id", "label", "severity", "perspective", "path", "line", "located", "found_at", "status")


class PostedReview(NamedTuple):
    comment: Comment
    marker: Marker
    # Neither is in a comment of 0.1.0, and the record is not in a very long one.
    tickets: str | None
    record: Json | None
    findings: tuple[EarlierFinding, ...]

    @property
    def markdown(self) -> str:
        return escape.block(re.sub(_HIDDEN, "", self._text, count=1)).strip() + "\n"

    @property
    def was_partial(self) -> bool:
        return bool(self.record and self.record.get("partial"))

    def is_current(self, marker: Marker, tickets: str | None) -> bool:
        """Whether it reviews this change against these tickets, as far as both digests are known."""
        changed = tickets and self.tickets and tickets != self.tickets
        return self.marker == marker and not changed and not self._text.startswith(_SUPERSEDED)

    def superseded_by(self, url: str, language: str) -> str | None:
        """The comment's text, folded under a link to the newer review. None if it already is."""
        if self._text.startswith(_SUPERSEDED):
            return None
        say = Writer(language)
        fold = f"<details><summary>{say('old-review')}</summary>\n\n{self._text}\n\n</details>"
        return f"{_SUPERSEDED}\n{say('superseded-by', url)}\n\n{fold}"

    @property
    def _text(self) -> str:
        return self.comment.body.partition("\n")[2]


def hidden_line(review: Review, tickets: str) -> str:
    """A very long review keeps only what the next one needs, and then only its newest findings."""
    record = review_fields(review)
    packed = pack(escape.masked({"tickets": tickets, "record": record}))
    findings = [
        {name: each[name] for name in _ESSENTIALS if name in each}
        | {"title": escape.shorten(each["title"], 100)}
        for each in _all_findings(record)
    ]
    while len(packed) > MAX_HIDDEN:
        packed = pack(escape.masked({"tickets": tickets, "findings": findings}))
        findings = findings[len(findings) // 4 + 1 :]
    return f"<!-- prjudge review v1 {packed} -->"


def posted_reviews(forge: Forge, comments: Iterable[Comment]) -> list[PostedReview]:
    """Oldest first."""
    marked = ((comment, Marker.of(comment.body)) for comment in comments)
    return [
        _read(comment, marker)
        for comment, marker in marked
        if marker and marker.kind == "review" and posts_as_prjudge(forge, comment.author.login)
    ]


def posts_as_prjudge(forge: Forge, login: str) -> bool:
    """A person or an agent often reviews, under their own login, what the workflow has reviewed before."""
    return login.lower() in (forge.me().lower(), forge.actions_login)


def _read(comment: Comment, marker: Marker) -> PostedReview:
    try:
        stored = unpack("".join(re.findall(_HIDDEN, comment.body)[:1]))
        tickets, record = str(stored["tickets"]), stored.get("record")
        found = _all_findings(record) if record is not None else list(stored["findings"])
    except (ValueError, TypeError, KeyError, AttributeError):
        tickets, record, found = None, None, list(_findings_in_markdown(comment.body))
    valid = filter(Draft202012Validator(STORED_FINDING).is_valid, found)
    return PostedReview(
        comment, marker, tickets, record, tuple(_earlier(each, marker.head) for each in valid)
    )


def _all_findings(record: Json) -> list[Json]:
    by_id = {each["id"]: each for each in (*record["findings"], *record["earlier"])}
    return sorted(by_id.values(), key=lambda each: (len(each["id"]), each["id"]))


def _earlier(stored: Json, head: str) -> EarlierFinding:
    finding = ReviewFinding(
        id=stored["id"],
        title=stored["title"],
        label=stored["label"],
        severity=stored["severity"],
        perspective=stored["perspective"],
        # Requirements are numbered anew in each review.
        requirement=None,
        place=Place(stored["path"], stored.get("line")) if stored.get("path") else None,
        located=bool(stored.get("located")),
        found_at=stored.get("found_at") or head,
        **{name: stored.get(name, "") for name in DETAILS},
    )
    return EarlierFinding(finding, stored.get("status", "open"), stored.get("reason", ""))


def _findings_in_markdown(body: str) -> Iterator[Json]:
    """For a comment with no hidden line, as 0.1.0 wrote them: the list in section 1, with the details."""
    keys = (*PERSPECTIVES, *SEVERITIES, *DETAILS, "confirm", "place")
    key_of = {Writer(language)(key): key for language in ("en", "ja") for key in keys}
    details = dict(re.findall(r"(?ms)^#### (F-\d+)(.*?)(?=^###|\Z)", body))
    label = ""
    for line in body.splitlines():
        if heading := re.match(r"- \**[\[【](\w+)[\]】]", line):
            label = heading[1]
        elif item := re.match(r"  - (F-\d+) / (.+?)(?:: |：)(.*)", line):
            text = details.get(item[1], "")
            rows = re.findall(r"(?m)^- \*\*(.+?)\*\*(?:: |：)(.*)", text)
            fields = {key_of[name]: _unescaped(value) for name, value in rows if name in key_of}
            severity = re.search(r"blocking[)）](?:: |：)(\w+)", text)
            place = re.search(r"`(.+?)(?::(\d{1,9}))?`(.?)", fields.get("place", ""))
            yield {
                "fix": fields.get("confirm", ""),
                **fields,
                "id": item[1],
                "title": _unescaped(item[3]),
                "label": label,
                "perspective": key_of.get(item[2]),
                "severity": key_of.get(severity[1]) if severity else "low",
                "path": place and place[1],
                "line": int(place[2]) if place and place[2] else None,
                "located": bool(place and place[3] in ("", "]")),
            }


def _unescaped(markdown: str) -> str:
    return html.unescape(re.sub(r"(`[^`]*`)|\\(\W|_)", r"\1\2", markdown)).strip()
