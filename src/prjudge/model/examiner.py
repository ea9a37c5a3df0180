"""The model gate: one question about a change, asked once or three times."""

import contextlib
import hashlib
import json
from collections.abc import Callable, Sequence
from typing import Any

from prjudge.judge import Look, Plan
from prjudge.model.asking import Answer, Model
from prjudge.model.material import question_about
from prjudge.model.prompts import judge_instructions, read_data
from prjudge.model.provider import CutShort, OverBudget, TimedOut
from prjudge.policy import Policy
from prjudge.record import findings_from_json
from prjudge.subject import Subject
from prjudge.verdict import Examination, Run

# Thinking counts as output, so more effort needs more room than a question has by default.
_OUTPUT_TOKENS = {"high": 32_000, "xhigh": 64_000, "max": 64_000}


class Examiner:
    def __init__(
        self,
        model: Model,
        policy: Policy,
        on_ask: Callable[[Look], None],
        on_run: Callable[[Run, bool], None],
    ):
        self.model = model
        self._on_ask, self._on_run = on_ask, on_run
        self._instructions = judge_instructions(policy.language, model.rules.house_rules)
        self._schema: dict[str, Any] = json.loads(read_data("findings.schema.json"))

    @property
    def blank(self) -> Examination:
        """Who would answer (model, prompt and depth), with no runs yet."""
        choice, rules = self.model.choice, self.model.rules
        server = None if choice.row.fixed_names else choice.variable(choice.row.address or "")
        asked = (self._instructions, self._schema, rules.context_characters, rules.hidden_paths)
        of_whom = (choice.provider, choice.effort, choice.command, server)
        digest = hashlib.sha256(json.dumps((asked, of_whom)).encode()).hexdigest()
        return Examination(self.model.name, digest, rules.depth)

    def examine(self, plan: Plan, paid: Sequence[Run] = ()) -> Examination:
        """Ask for the runs that `paid` lacks. A run that fails is a Run with its error, not an exception."""
        examination = self.blank._replace(runs=tuple(paid))
        while look := plan.next_look(examination.depth, examination.runs):
            examination = self._ask(plan.subject, look, examination)
        return examination

    def _ask(self, subject: Subject, look: Look, so_far: Examination) -> Examination:
        question, _ = question_about(subject, look.depth, self._instructions, self._schema)
        if room := _OUTPUT_TOKENS.get(self.model.choice.effort or ""):
            question = question._replace(max_output_tokens=room)
        self._on_ask(look)
        runs = list(so_far.runs)
        with contextlib.closing(self.model.answers(question, look.runs)) as answers:
            for answer in answers:
                runs.append(_to_run(answer))
                self._on_run(runs[-1], isinstance(answer.error, OverBudget | CutShort))
        return so_far._replace(runs=tuple(runs))


def _to_run(answer: Answer) -> Run:
    if answer.error:
        advice = (
            ": run it again, or raise model.deadline_seconds" if isinstance(answer.error, TimedOut) else ""
        )
        return Run(None, f"{answer.error}{advice}", answer.usage, answer.seconds)
    findings = findings_from_json(answer.data)
    # Models write 0 or "" for "the whole change", and the schema lets 3.0 pass as a whole number.
    risks = tuple(
        risk._replace(path=risk.path or None, line=int(risk.line) if risk.line and risk.line > 0 else None)
        for risk in findings.risks
    )
    return Run(findings._replace(risks=risks), None, answer.usage, answer.seconds)
