"""The full review of one change: its sources and diff in, a checked review out."""

import hashlib
import json
from collections.abc import Sequence

from prjudge.model.asking import Model
from prjudge.model.earlier import earlier_block, earlier_guide
from prjudge.model.settings import ModelSettings
from prjudge.review import schemas
from prjudge.review.asking import (
    ask,
    brief_text,
    check_reviewable,
    instructions,
    numbered_sources,
    prompt,
    required_model,
)
from prjudge.review.backlog.tickets import Backlog
from prjudge.review.check import assess
from prjudge.review.markdown import to_markdown
from prjudge.review.result import Brief, EarlierFinding, Review, ReviewOutcome, Scope
from prjudge.review.sources import local_brief
from prjudge.subject import Subject


def review_local(
    subject: Subject,
    refs: tuple[str, str],
    settings: ModelSettings,
    language: str | None = None,
    tickets: Sequence[str] = (),
    last_commit: str | None = None,
) -> ReviewOutcome:
    """`last_commit` is for a change that ends at the work tree, whose head is a commit of our own making."""
    check_reviewable(subject)
    model = required_model(settings, subject.policy)
    brief = local_brief(subject, tickets, Backlog(settings.environ), last_commit or subject.change.head)
    review = make_review(model, subject, brief, refs, language)
    if last_commit not in (None, subject.change.head):
        review = review._replace(scope=review.scope._replace(last_commit=last_commit))
    change, message = subject.change, "a local change is only printed"
    return ReviewOutcome("preview", message, None, review, to_markdown(review), change.base, change.head)


def make_review(
    model: Model,
    subject: Subject,
    brief: Brief,
    refs: tuple[str, str],
    language: str | None,
    pull_request: str | None = None,
    earlier: Sequence[EarlierFinding] = (),
) -> Review:
    """`refs` are the names of the base and the head."""
    change, language = subject.change, language or subject.policy.language
    told = instructions("review", language, subject.policy)
    preface, schema = brief_text(brief), schemas.REVIEW
    if unfixed := [_for_the_model(each) for each in earlier if each.status != "fixed"]:
        told += f"\n\n{prompt('earlier')}\n\n{earlier_guide()}"
        preface, schema = f"{preface}{earlier_block(unfixed)}\n", schemas.LATER_REVIEW
    reply = ask(model, subject, told, schema, preface, newer_keys=tuple(schemas.FOLLOW_UP))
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
        partial=brief.partial,
        mergeable=brief.mergeable,
    )
    sources = {name: source.name for name, source in numbered_sources(brief).items()}
    assessment = assess(reply.answer, subject, sources, earlier)
    prompt_hash = hashlib.sha256(json.dumps((told, schema)).encode()).hexdigest()
    return Review(assessment, scope, language, model.name, model.rules.depth, prompt_hash, reply.usage)


def _for_the_model(each: EarlierFinding) -> dict[str, object]:
    finding = each.finding
    told = {name: getattr(finding, name) for name in ("id", "title", "trigger", "actual", "expected")}
    return told | {"place": finding.place and str(finding.place), "status": each.status}
