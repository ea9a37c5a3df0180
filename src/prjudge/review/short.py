"""A short review of a local change, in four sections, for a coding agent to act on."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from prjudge.model.settings import ModelSettings
from prjudge.review.asking import (
    Reply,
    ask,
    brief_text,
    check_reviewable,
    instructions,
    prompt,
    required_model,
)
from prjudge.review.places import existing, to_place
from prjudge.review.result import Brief, Place
from prjudge.review.schemas import SECTIONS, SHORT_REVIEW
from prjudge.review.writer import Writer
from prjudge.subject import Subject

ReviewType = Literal["code", "spec"]
DEADLINE_SECONDS = 180


class ShortReview(NamedTuple):
    subject: Subject
    reply: Reply
    real: set[Place]
    language: str

    @property
    def summary(self) -> str:
        return Writer(self.language).prose(self.reply.answer["summary"])

    def text(self, room: int | None = None) -> str:
        """In at most `room` characters, if given, from which the least severe findings are folded away."""
        ranked = sorted(
            self.reply.answer["findings"], key=lambda found: list(SECTIONS).index(found["section"])
        )
        kept, text = len(ranked), "\n".join(self._lines(ranked, len(ranked), None))
        while room is not None and len(text) > room and kept:
            text = "\n".join(self._lines(ranked, kept, 600))
            kept = kept * 3 // 4
        return text

    def _lines(
        self, findings: Sequence[Mapping[str, Any]], kept: int, characters: int | None
    ) -> Iterator[str]:
        say = Writer(self.language, characters, names=20)
        for section, severity in SECTIONS.items():
            if own := [found for found in findings[:kept] if found["section"] == section]:
                yield from (f"## {say(f'section-{section}')}{say('aside', say(severity))}", "")
                yield from (self._item(found, say) for found in own)
                yield ""
        notes = [] if findings else [say("no-findings")]
        if kept < len(findings):
            notes.append(say("folded-findings", len(findings) - kept))
        notes += [say.note(gap) for gap in self.reply.gaps]
        yield "\n\n".join(notes)

    def _item(self, found: Mapping[str, Any], say: Writer) -> str:
        where = ""
        if place := found["place"] and to_place(found["place"]):
            doubt = "" if place in self.real else say("aside", say("not-found"))
            where = say.code(str(place)) + doubt + say("colon")
        fix = f"\n  - {say.field('fix', say.paragraphs(found['fix'], 4))}" if found["fix"].strip() else ""
        return f"- {where}{say.paragraphs(found['problem'])}{fix}"


def review_briefly(
    subject: Subject, settings: ModelSettings, review_type: ReviewType, brief: Brief, language: str
) -> ShortReview:
    check_reviewable(subject)
    policy = subject.policy
    told = instructions("short", language, policy, prompt(f"short-{review_type}"))
    deadline = min(DEADLINE_SECONDS, policy.model.deadline_seconds)
    reply = ask(required_model(settings, policy), subject, told, SHORT_REVIEW, brief_text(brief), deadline)
    reply = reply._replace(gaps=brief.gaps + reply.gaps)
    cited = (to_place(found["place"]) for found in reply.answer["findings"] if found["place"])
    return ShortReview(subject, reply, existing(cited, subject), language)
