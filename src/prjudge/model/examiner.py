"""Ask the model about a change: a first look, a close look, or one after the other."""

import contextlib
import hashlib
import json
from collections.abc import Callable, Sequence

from prjudge.context.toolbox import Toolbox
from prjudge.errors import PrjudgeError
from prjudge.judge import Look, Plan
from prjudge.model.asking import Answer, Model
from prjudge.model.earlier import earlier_block
from prjudge.model.material import question_about
from prjudge.model.prompts import areas_by_meaning, findings_schema, judge_instructions
from prjudge.model.provider import CutShort, OverBudget, Question, TimedOut
from prjudge.policy import Policy
from prjudge.record import findings_from_json
from prjudge.verdict import Depth, Examination, Message, Reason, Run

# Thinking counts as output, so more effort needs more room than a question has by default.
_OUTPUT_TOKENS = {"high": 32_000, "xhigh": 64_000, "max": 64_000}


class Examiner:
    def __init__(
        self,
        model: Model,
        policy: Policy,
        depth: Depth,
        on_ask: Callable[[Look], None],
        on_run: Callable[[Run, bool], None],
    ):
        self.model = model
        self._depth, self._on_ask, self._on_run = depth, on_ask, on_run
        self._instructions, self._schema = judge_instructions(policy), findings_schema()
        names = list(areas_by_meaning(policy))
        # A name as it was given wins over one that differs from it only in case.
        self._areas = {name.casefold(): name for name in names} | {name: name for name in names}

    @property
    def blank(self) -> Examination:
        """Who would answer (model, prompt and depth), with no runs yet."""
        choice, rules = self.model.choice, self.model.rules
        server = None if choice.row.fixed_names else choice.variable(choice.row.address or "")
        asked = (self._instructions, self._schema, rules.context_characters, rules.hidden_paths)
        of_whom = (choice.provider, choice.effort, choice.command, server)
        digest = hashlib.sha256(json.dumps((asked, of_whom)).encode()).hexdigest()
        return Examination(self.model.name, digest, self._depth)

    def examine(self, plan: Plan, paid: Sequence[Run] = ()) -> Examination:
        """Ask for the runs that `paid` lacks. A run that fails is a Run with its error, not an exception."""
        runs, budget = list(paid), self.model.budget()
        while look := plan.next_look(self._depth, runs):
            if runs and runs[-1].depth != look.depth:
                self.model.progress("the first look did not settle it, so a close look follows")
            try:
                question = self._about(plan, look.depth)
            except PrjudgeError as error:
                if not runs:
                    raise
                failure = Reason(error.rule, None, Message("quoted", text=str(error)))
                return self.blank._replace(runs=tuple(runs), failure=failure)
            self._on_ask(look)
            with contextlib.closing(self.model.answers(question, look.runs, budget)) as answers:
                for answer in answers:
                    runs.append(self._to_run(answer, look.depth))
                    self._on_run(runs[-1], isinstance(answer.error, OverBudget | CutShort))
        return self.blank._replace(runs=tuple(runs))

    def question(self, material: str, new_toolbox: Callable[[], Toolbox] | None) -> Question:
        question = Question(self._instructions, material, self._schema, new_toolbox)
        room = _OUTPUT_TOKENS.get(self.model.choice.effort or "", question.max_output_tokens)
        return question._replace(max_output_tokens=room, newer_keys=("areas", "earlier"))

    def _about(self, plan: Plan, depth: Depth) -> Question:
        about, _ = question_about(plan.subject, depth, self._instructions, self._schema)
        earlier = earlier_block({"id": each.id} | each.risk._asdict() for each in plan.history.open)
        return self.question(about.material + earlier, about.new_toolbox)

    def _to_run(self, answer: Answer, depth: Depth) -> Run:
        if answer.error:
            late = isinstance(answer.error, TimedOut)
            advice = ": run it again, or raise model.deadline_seconds" if late else ""
            return Run(None, f"{answer.error}{advice}", answer.usage, answer.seconds, depth)
        findings = findings_from_json(answer.data)
        # Models write 0 or "" for "the whole change", and the schema lets 3.0 pass as a whole number.
        risks = tuple(
            risk._replace(
                path=risk.path or None, line=int(risk.line) if risk.line and risk.line > 0 else None
            )
            for risk in findings.risks
        )
        # The policy's own spelling brings the area's reviewers. A name that it lacks still stops the change.
        areas = tuple(
            area._replace(name=self._area_named(area.name), path=area.path or None) for area in findings.areas
        )
        return Run(findings._replace(risks=risks, areas=areas), None, answer.usage, answer.seconds, depth)

    def _area_named(self, name: str) -> str:
        bare = name.strip("` ")
        return self._areas.get(bare) or self._areas.get(bare.casefold(), name)
