"""Ask the model about a change: what a full review and a short one have in common."""

from collections.abc import Mapping
from importlib.resources import files
from string import Template
from typing import Any, NamedTuple

from prjudge.credentials import mask
from prjudge.errors import PrjudgeError
from prjudge.gates.extent import too_large
from prjudge.gates.steering import why_hidden
from prjudge.model.asking import Model
from prjudge.model.material import Material, fence, question_about
from prjudge.model.prompts import LANGUAGES, material_guide
from prjudge.model.provider import NeedsSignIn, WrongShape
from prjudge.model.settings import ModelSettings
from prjudge.policy import Policy
from prjudge.render.catalogue import say
from prjudge.review.result import Brief, Source, source_title
from prjudge.review.writer import plain
from prjudge.subject import Subject
from prjudge.verdict import Note, Usage

# Thinking counts against this too, and a review is far longer than a verdict's findings.
MAX_OUTPUT_TOKENS = 32_000


class Unreviewable(PrjudgeError):
    """The change is empty or too large, which only its author can mend."""


class Reply(NamedTuple):
    answer: Mapping[str, Any]
    usage: Usage
    # The changed files whose lines the model saw, and the other places that it was given.
    files: tuple[str, ...]
    context: tuple[str, ...]
    gaps: tuple[Note, ...]


def required_model(settings: ModelSettings, policy: Policy) -> Model:
    if model := settings.model(policy):
        return model
    raise NeedsSignIn(f"a review needs a model: {settings.how_to_set_up(policy)}")


def check_reviewable(subject: Subject) -> None:
    change = subject.change
    if not change.files:
        fix = (
            "commit your edits, or pass --uncommitted"
            if change.uncommitted
            else "check the base and the head"
        )
        raise Unreviewable(f"{change.base[:12]}...{change.head[:12]} has no changes to review: {fix}")
    if reasons := too_large(change, subject.policy):
        raise Unreviewable(
            f"too large to review ({say(reasons[0].message)}): split it, or raise the policy's limits"
        )
    if all(why_hidden(file, subject.policy) for file in change.files):
        raise Unreviewable("every changed file is kept from the model, so a person must read the change")


def prompt(name: str) -> str:
    return (files(__package__) / "prompts" / f"{name}.md").read_text(encoding="utf-8").strip()


def instructions(name: str, language: str, policy: Policy, task: str = "") -> str:
    words = {"material": material_guide(), "language": LANGUAGES[language], "task": task}
    rules = mask(policy.model.house_rules.strip())
    parts = (name, "house-rules") if rules else (name,)
    return "\n\n".join(Template(prompt(part)).substitute(words, rules=rules) for part in parts)


def numbered_sources(brief: Brief) -> dict[str, Source]:
    return {f"S{number}": source for number, source in enumerate(brief.sources, 1)}


def brief_text(brief: Brief) -> str:
    sources = numbered_sources(brief).items()
    blocks = [fence(f"source {name}", f"[{source_title(each.name)}]\n{each.text}") for name, each in sources]
    if brief.checks:
        blocks.append(fence("ci", "\n".join(f"{name}: {result}" for name, result in brief.checks)))
    if brief.gaps:
        blocks.append(fence("not read", "\n".join(map(plain, brief.gaps))))
    return "".join(f"{block}\n" for block in blocks)


def ask(
    model: Model,
    subject: Subject,
    instructions: str,
    schema: Mapping[str, Any],
    preface: str = "",
    deadline_seconds: float | None = None,
    newer_keys: tuple[str, ...] = (),
) -> Reply:
    """`preface` is fenced material that goes ahead of the change."""
    question, material = question_about(subject, model.rules.depth, instructions, schema)
    question = question._replace(
        material=preface + question.material, max_output_tokens=MAX_OUTPUT_TOKENS, newer_keys=newer_keys
    )
    try:
        answer = model.ask(question, deadline_seconds)
    except WrongShape as error:
        if not model.choice.row.may_omit_keys:
            raise
        raise WrongShape(f"{error}: a review's schema is in its prompt, and is not that of `judge`") from None
    unseen = {*material.hidden, *material.unread}
    seen = tuple(file.path for file in subject.change.files if file.path not in unseen)
    context = tuple(f"{snippet.path}:{snippet.start}-{snippet.end}" for snippet in material.snippets)
    return Reply(answer.data, answer.usage, seen, context, _gaps(subject, material, model))


def _gaps(subject: Subject, material: Material, model: Model) -> tuple[Note, ...]:
    gaps = [Note("gap-quick")] if model.rules.depth == "quick" else []
    if subject.change.uncommitted:
        gaps.append(Note("gap-uncommitted"))
    if material.hidden:
        gaps.append(Note("gap-hidden", (str(len(material.hidden)),)))
    if material.unread:
        gaps.append(Note("gap-not-text", material.unread))
    return tuple(gaps)
