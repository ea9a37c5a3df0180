"""A verdict as Markdown: the comment, the step summary and `--format markdown`."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import quote

from prjudge import __version__
from prjudge.credentials import mask
from prjudge.render import escape
from prjudge.render.wording import (
    approval,
    bump_facts,
    by_rule,
    moment,
    named_answers,
    next_steps,
    outcome,
    place,
    sentence,
    waiting_findings,
)
from prjudge.verdict import Bar, Reason, Usage, Verdict

# Past this many items a list is folded, unless it holds findings.
OPEN_ITEMS = 5
# (items in a list, characters in an item, links), tried in turn until the comment fits.
_SIZES = (
    (100, 8000, True),
    (20, 8000, True),
    (20, 1500, False),
    (20, 600, False),
    (5, 300, False),
    (1, 120, False),
)


def to_markdown(verdict: Verdict, room: int = 60_000, observing: bool = False) -> str:
    pages = (_Page(verdict, *size).render(observing) for size in _SIZES)
    return next((page for page in pages if len(page) <= room), _Page(verdict, 0, 0, False).title()[:room])


class _Page:
    def __init__(self, verdict: Verdict, items: int, characters: int, links: bool):
        self._verdict, self._language = verdict, verdict.language
        self._items, self._characters = items, characters
        # The commit at which each path can be opened. A model may name a file that does not exist.
        self._commits = dict.fromkeys(verdict.paths if links else (), verdict.head)
        self._commits |= dict.fromkeys(verdict.removed_paths if links else (), verdict.base)

    def title(self) -> str:
        verdict, (kind, names) = self._verdict, outcome(self._verdict)
        how = self._sentence(self._say(kind, *map(self._code, names)))
        if verdict.layer in ("model", "decision") and verdict.runs and (depth := verdict.runs[-1].depth):
            how += self._say(f"settled {depth}")
        return f"### prjudge: `{verdict.word}`\n\n{how}"

    def render(self, observing: bool) -> str:
        verdict, blocks = self._verdict, [self.title()]
        if observing:
            blocks.append(f"_{self._say('observing')}_")
        elif verdict.waits_until and not verdict.approved:
            blocks.append(self._say("approved after", moment(verdict.waits_until)))
        for each in verdict.cleared_by:
            if each.reason:
                blocks.append(f"{self._say('override reason')}: {self._prose(each.reason)}")
        groups = by_rule(verdict.reasons, self._language)
        reasons = [block for rule, messages in groups.items() for block in self._rule(rule, messages)]
        blocks += _folded(self._say("was stopped"), reasons) if verdict.approved else reasons
        blocks += self._waiting_findings()
        blocks += self._fixed()
        blocks += self._bumps()
        if not verdict.approved:
            blocks += self._next(observing)
        blocks += [self._say(note.kind, *self._names(note.names)) for note in dict.fromkeys(verdict.notes)]
        return "\n\n".join((*blocks, *_folded(self._say("details"), list(self._details()))))

    def _rule(self, rule: str, messages: Mapping[str, list[Reason]]) -> Iterator[str]:
        yield f"**{self._say(rule)}** (`{rule}`)"
        brief = whole = self._reasons(messages, self._items)
        if rule != "model-risk":
            brief = self._reasons(messages, min(OPEN_ITEMS, self._items))
        yield brief
        if whole != brief:
            yield from _folded(self._say("all"), [whole])

    def _reasons(self, messages: Mapping[str, list[Reason]], most: int) -> str:
        items = []
        for text, reasons in list(messages.items())[:most]:
            places = [self._place(each.path, each.line, each.finding) for each in reasons[:most]]
            # A program's own error is not translated, so it is shown as the quotation that it is.
            is_foreign = self._language != "en" and reasons[0].message.id == "quoted"
            body = self._code(text) if is_foreign else self._paragraphs(text)
            items.append(_item(self._counted(places, len(reasons)), body))
        return self._list(items, len(messages))

    def _waiting_findings(self) -> list[str]:
        waiting = waiting_findings(self._verdict)
        items = [
            _item([self._place(each.risk.path, each.risk.line, each.id)], self._paragraphs(each.risk.message))
            for each in waiting[: self._items]
        ]
        return [f"**{self._say('open findings')}**", self._list(items, len(waiting))] if waiting else []

    def _fixed(self) -> list[str]:
        fixed = [each for each in self._verdict.findings if each.fixed]
        items = [
            _item(
                [self._place(each.risk.path, None, each.id)],
                f"~~{self._opening(each.risk.message, 160)}~~ {self._opening(each.evidence, 400)}".rstrip(),
            )
            for each in fixed[: self._items]
        ]
        return [f"**{self._say('fixed findings')}**", self._list(items, len(fixed))] if fixed else []

    def _bumps(self) -> list[str]:
        bumps = self._verdict.bumps
        items = [
            _item(
                [f"{self._code(each.name)} {self._code(each.old)} → {self._code(each.new)}"],
                bump_facts(each, self._language, self._names),
            )
            for each in bumps[: self._items]
        ]
        if len(bumps) > OPEN_ITEMS:
            return _folded(f"{self._say('bumps')} ({len(bumps)})", [self._list(items, len(bumps))])
        return [f"**{self._say('bumps')}**", self._list(items, len(bumps))] if bumps else []

    def _next(self, observing: bool) -> list[str]:
        verdict = self._verdict
        needed = [approval(each, self._language, self._names) for each in verdict.approvers[: self._items]]
        if observing:
            needed = []
        # The list of approvers says the same, and says whom to ask.
        said = self._say("ask for a review") if needed else None
        steps = [
            self._sentence(step) for step in next_steps(verdict, self._language).values() if step != said
        ]
        if verdict.attempts and 1 < verdict.attempts[0] < verdict.attempts[1]:
            steps.append(self._say("attempts used", *verdict.attempts))
        if len(needed) == 1 == len(verdict.approvers):
            steps.append(self._say("clears with", needed[0]))
        elif needed:
            each = self._list([f"- {one}" for one in needed], len(verdict.approvers))
            steps.append(f"{self._say('clears with all')}\n{textwrap.indent(each, '  ')}")
        return [f"**{self._say('next')}**", "\n".join(f"- {step}" for step in steps)] if steps else []

    def _details(self) -> Iterator[str]:
        answers = list(named_answers(self._verdict, self._language))
        for name, each in answers[: self._items]:
            numbers = self._say("numbers", each.confidence, each.defect_probability)
            yield f"**{name.capitalize()}** ({numbers}): {self._prose(each.summary)}"
        risks = (risk for _, each in answers for risk in each.risks if risk.severity == "suggestion")
        if suggestions := list(dict.fromkeys(risks)):
            yield f"**{self._say('suggestions')}**"
            items = [
                _item([self._place(risk.path, risk.line)], self._paragraphs(risk.message))
                for risk in suggestions[: self._items]
            ]
            yield self._list(items, len(suggestions))
        yield f"**prjudge {__version__}**"
        yield "\n".join(f"- {self._say(key)}: {fact}" for key, fact in self._facts())

    def _facts(self) -> Iterator[tuple[str, str]]:
        verdict = self._verdict
        if verdict.head:
            yield "change", f"`{verdict.base or '?':.12}` … `{verdict.head}`"
        for policy in filter(None, (verdict.policy, verdict.policy and verdict.policy.shared)):
            yield "policy", f"{self._code(policy.source)} (`{policy.hash:.12}`)"
        if verdict.bar:
            yield "needs", self._say("comma").join(self._needs(verdict.bar))
        if verdict.examination and verdict.runs:
            usage, facts = (
                Usage.total(run.usage for run in verdict.runs),
                [self._code(verdict.examination.model)],
            )
            if usage.input_tokens:
                facts.append(self._say("tokens", f"{usage.input_tokens:,}", f"{usage.output_tokens:,}"))
            if usage.cost_usd:
                facts.append(f"{usage.cost_usd:.4f} USD")
            yield "model name", self._say("comma").join(facts)

    def _needs(self, bar: Bar) -> Iterator[str]:
        yield self._say("confidence", bar.confidence)
        if bar.defect_probability is not None:
            yield self._say("probability", bar.defect_probability)
        if bar.business_logic_must_stay:
            yield self._say("same logic")

    def _place(self, path: str | None, line: int | None, finding: str | None = None) -> str:
        text = self._code(place(path, line)) if path else ""
        template, commit = self._verdict.file_url, self._commits.get(path or "")
        if path and template and commit and mask(path) == path:
            address = template.format(commit=commit, path=quote(path, errors="surrogateescape"))
            text = f"[{text}]({address}#L{line})" if line else f"[{text}]({address})"
        return f"**{self._prose(finding)}** {text}".rstrip() if finding else text

    def _list(self, items: list[str], total: int) -> str:
        if total > len(items):
            items = [*items, f"- {self._say('more', total - len(items))}"]
        return "\n".join(items)

    def _names(self, names: Sequence[str]) -> list[str]:
        return self._counted([self._code(name) for name in names[: self._items]], len(names))

    def _counted(self, shown: list[str], total: int) -> list[str]:
        return [*shown, self._say("more", total - len(shown))] if total > len(shown) else shown

    def _code(self, text: str) -> str:
        return escape.code(escape.shorten(text, self._characters))

    def _prose(self, text: str, most: int = 1500) -> str:
        return escape.prose(escape.shorten(text, min(most, self._characters)))

    def _opening(self, text: str, most: int) -> str:
        """Its words, without its blocks of code."""
        return self._prose(re.sub(escape.CODE_BLOCK, "…", mask(text)), most)

    def _paragraphs(self, text: str) -> str:
        return escape.paragraphs(escape.shorten(text, self._characters))

    def _sentence(self, text: str) -> str:
        # Only English has capitals: a Japanese sentence may begin with a name.
        start = text[0].upper() if self._language == "en" else text[0]
        return f"{start}{text[1:]}{self._say('full stop')}"

    def _say(self, key: str, *names: object) -> str:
        return sentence(self._language, key, *names)


def _item(places: Sequence[str], body: str) -> str:
    """One item of a list. Whatever follows its first line is indented, to stay inside it."""
    where = ", ".join(filter(None, places))
    first, _, rest = (f"{where} — {body}" if where else body.lstrip()).partition("\n")
    return f"- {first}\n{textwrap.indent(rest, '  ')}" if rest else f"- {first}"


def _folded(summary: str, blocks: list[str]) -> list[str]:
    return [f"<details><summary>{summary}</summary>", *blocks, "</details>"] if blocks else []
