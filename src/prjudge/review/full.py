"""The full review of one change: its sources and diff in, a checked review out."""

import hashlib
import json

from prjudge.model.asking import Model
from prjudge.model.material import fence
from prjudge.model.settings import ModelSettings
from prjudge.review import schemas
from prjudge.review.asking import ask, check_reviewable, instructions, required_model
from prjudge.review.check import assess
from prjudge.review.markdown import to_markdown
from prjudge.review.result import Brief, Review, ReviewOutcome, Scope, source_title
from prjudge.review.sources import local_brief
from prjudge.review.writer import plain
from prjudge.subject import Subject


def review_local(
    subject: Subject, refs: tuple[str, str], settings: ModelSettings, language: str | None = None
) -> ReviewOutcome:
    check_reviewable(subject)
    model = required_model(settings, subject.policy)
    review = make_review(model, subject, local_brief(subject), refs, language)
    change, message = subject.change, "a local change is only printed"
    return ReviewOutcome("preview", message, None, review, to_markdown(review), change.base, change.head)


def make_review(
    model: Model,
    subject: Subject,
    brief: Brief,
    refs: tuple[str, str],
    language: str | None,
    pull_request: str | None = None,
) -> Review:
    """`refs` are the names of the base and the head."""
    change, language = subject.change, language or subject.policy.language
    told = instructions("review", language, subject.policy)
    sources = {f"S{number}": source for number, source in enumerate(brief.sources, 1)}
    blocks = [
        fence(f"source {key}", f"[{source_title(name)}]\n{text}") for key, (name, text) in sources.items()
    ]
    if brief.checks:
        blocks.append(fence("ci", "\n".join(f"{name}: {result}" for name, result in brief.checks)))
    if brief.gaps:
        blocks.append(fence("not read", "\n".join(map(plain, brief.gaps))))
    reply = ask(model, subject, told, schemas.REVIEW, "".join(f"{block}\n" for block in blocks))
    scope = Scope(
        pull_request=pull_request,
        base_ref=refs[0],
        base=change.base,
        head_ref=refs[1],
        head=change.head,
        lines=change.lines_changed,
        files=reply.files,
        deleted=frozenset(file.path for file in change.files if not file.new),
        context=reply.context,
        sources=tuple(source.name for source in brief.sources),
        checks=brief.checks,
        gaps=brief.gaps + reply.gaps,
    )
    assessment = assess(reply.answer, subject, {name: source.name for name, source in sources.items()})
    prompt_hash = hashlib.sha256(json.dumps((told, schemas.REVIEW)).encode()).hexdigest()
    return Review(assessment, scope, language, model.name, model.rules.depth, prompt_hash, reply.usage)
