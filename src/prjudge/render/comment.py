"""A verdict as Markdown: the comment, the step summary and `--format markdown`."""

from collections.abc import Iterator, Mapping, Sequence

from prjudge import __version__
from prjudge.render import escape
from prjudge.render.wording import by_rule, outcome, place, sentence
from prjudge.verdict import Bar, Usage, Verdict

OPEN_PER_RULE = 5
# (items in a list, characters in an item), tried in turn until the comment fits.
_SIZES = ((100, 1500), (20, 600), (5, 300), (1, 120))


def to_markdown(verdict: Verdict, room: int = 60_000, observing: bool = False) -> str:
    pages = (_Page(verdict, items, characters).render(observing) for items, characters in _SIZES)
    return next((page for page in pages if len(page) <= room), _Page(verdict, 0, 0).title()[:room])


class _Page:
    def __init__(self, verdict: Verdict, items: int, characters: int):
        self._verdict, self._items, self._characters = verdict, items, characters

    def title(self) -> str:
        verdict, (kind, names) = self._verdict, outcome(self._verdict)
        how = self._say(kind, *map(self._code, names))
        return f"### prjudge: `{verdict.word}`\n\n{how[0].upper()}{how[1:]}{self._stop}"

    def render(self, observing: bool) -> str:
        verdict = self._verdict
        blocks = [self.title()]
        if observing:
            blocks.append(f"_{self._say('observing')}_")
        blocks += [
            f"{self._say('override reason')}: {self._prose(each.reason)}"
            for each in verdict.cleared_by
            if each.reason
        ]
        reasons = [
            block
            for item in by_rule(verdict.reasons, verdict.language).items()
            for block in self._rule(*item)
        ]
        blocks += _folded(self._say("was stopped"), reasons) if verdict.approved else reasons
        blocks += [
            self._say(note.kind, *self._some(note.names, self._items))
            for note in dict.fromkeys(verdict.notes)
        ]
        beyond_review = {"draft", "shared-head", "merge-queue"} & {reason.rule for reason in verdict.reasons}
        if verdict.pull_request and not (verdict.approved or observing or beyond_review):
            blocks.append(self._say("clearing"))
        return "\n\n".join((*blocks, *_folded(self._say("details"), list(self._details()))))

    def _rule(self, rule: str, messages: Mapping[str, list[str]]) -> Iterator[str]:
        title, next_step = self._say(rule), self._say(f"{rule} next")
        yield f"**{title}** (`{rule}`)"
        said = list(messages.items())
        brief, whole = (self._list(said, min(most, self._items)) for most in (OPEN_PER_RULE, self._items))
        yield brief
        if whole != brief:
            yield from _folded(self._say("all"), [whole])
        if not self._verdict.approved:
            yield f"{self._say('next')}: {next_step}{self._stop}"

    def _details(self) -> Iterator[str]:
        verdict = self._verdict
        answers = [run.findings for run in verdict.runs if run.findings]
        for number, each in enumerate(answers[: self._items], 1):
            numbers = self._say("numbers", each.confidence, each.defect_probability)
            yield f"**{self._say('run', number)}** ({numbers}): {self._prose(each.summary)}"
        suggestions = dict.fromkeys(
            (risk.message, (place(risk.path, risk.line),) * bool(risk.path))
            for each in answers
            for risk in each.risks
            if risk.severity == "suggestion"
        )
        if suggestions:
            yield f"**{self._say('suggestions')}**"
            yield self._list(list(suggestions), self._items)
        yield f"**prjudge {__version__}**"
        yield "\n".join(f"- {self._say(key)}: {fact}" for key, fact in self._facts())

    def _facts(self) -> Iterator[tuple[str, str]]:
        verdict = self._verdict
        if verdict.head:
            yield "change", f"`{verdict.base or '?':.12}` … `{verdict.head}`"
        if verdict.policy:
            yield "policy", f"{self._code(verdict.policy.source)} (`{verdict.policy.hash:.12}`)"
        if verdict.bar:
            yield "needs", ", ".join(self._needs(verdict.bar))
        if verdict.examination and verdict.runs:
            usage = Usage.total(run.usage for run in verdict.runs)
            tokens = self._say("tokens", f"{usage.input_tokens:,}", f"{usage.output_tokens:,}")
            cost = f"{usage.cost_usd:.4f} USD" if usage.cost_usd else ""
            model = (self._code(verdict.examination.model), verdict.examination.depth)
            yield "model name", ", ".join(filter(None, (*model, tokens if usage.input_tokens else "", cost)))

    def _needs(self, bar: Bar) -> Iterator[str]:
        yield self._say("confidence", bar.confidence)
        if bar.defect_probability is not None:
            yield self._say("probability", bar.defect_probability)
        if bar.business_logic_must_stay:
            yield self._say("same logic")

    def _list(self, said: Sequence[tuple[str, Sequence[str]]], most: int) -> str:
        lines = [
            f"- {', '.join(self._some(places, most))}{' — ' * bool(places)}{self._prose(message)}"
            for message, places in said[:most]
        ]
        more = [f"- {self._say('more', len(said) - most)}"] * (len(said) > most)
        return "\n".join(lines + more)

    def _some(self, names: Sequence[str], most: int) -> list[str]:
        more = [self._say("more", len(names) - most)] * (len(names) > most)
        return [*map(self._code, names[:most]), *more]

    def _code(self, text: str) -> str:
        return escape.code(escape.shorten(text, self._characters))

    def _prose(self, text: str) -> str:
        return escape.prose(escape.shorten(text, self._characters))

    def _say(self, key: str, *names: object) -> str:
        return sentence(self._verdict.language, key, *names)

    @property
    def _stop(self) -> str:
        return self._say("full stop")


def _folded(summary: str, blocks: list[str]) -> list[str]:
    return [f"<details><summary>{summary}</summary>", *blocks, "</details>"] if blocks else []
