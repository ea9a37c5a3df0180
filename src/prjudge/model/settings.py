"""What a door knows about the model, and the way from there to a provider."""

import hashlib
from collections.abc import Callable, Mapping
from typing import NamedTuple

from prjudge.change import Change
from prjudge.errors import PrjudgeError
from prjudge.judge import Look
from prjudge.model.asking import Model
from prjudge.model.estimate import estimate
from prjudge.model.examiner import Examiner
from prjudge.model.provider import Choice
from prjudge.model.providers import COMMAND, PROVIDERS
from prjudge.policy import Policy
from prjudge.verdict import Depth, Run, Usage


class ModelSettings(NamedTuple):
    """Keys and addresses come from `environ`. The other fields override the policy's choice."""

    environ: Mapping[str, str]
    disabled: bool = False
    command: str | None = None
    provider: str | None = None
    name: str | None = None
    depth: Depth | None = None
    progress: Callable[[str], None] = lambda message: None
    # This can only lower the policy's cap.
    max_cost_usd: float | None = None
    # Told of each look as its requests go out, which is when spending begins.
    on_ask: Callable[[Look], None] = lambda look: None
    # Told of each run as it ends, and whether it failed in a way that a higher cap could have prevented.
    on_run: Callable[[Run, bool], None] = lambda run, capped: None

    def model(self, policy: Policy) -> Model | None:
        """The way to ask any question. None if no model is set up."""
        choice = self._choice(policy)
        if choice is None:
            return None
        # Only a judgement takes two looks. Any other question gets the close one.
        rules = policy.model._replace(depth="quick" if self._depth(policy) == "quick" else "thorough")
        if self.max_cost_usd is not None:
            rules = rules._replace(max_cost_usd=min(rules.max_cost_usd, self.max_cost_usd))
        return Model(choice, rules, self.progress)

    def examiner(self, policy: Policy) -> Examiner | None:
        """None if no model is set up."""
        model = self.model(policy)
        return Examiner(model, policy, self._depth(policy), self.on_ask, self.on_run) if model else None

    def estimate(self, change: Change, policy: Policy, runs: int) -> Usage:
        """What judging this change would probably spend. It needs no key, and reads nothing more."""
        return estimate(change, policy, self.name or policy.model.name, self._depth(policy), runs)

    def how_to_set_up(self, policy: Policy) -> str:
        """What to do when `model` gives None, as a clause."""
        variables = PROVIDERS[self.provider or policy.model.provider].set_up_by
        return f"set {' or '.join((*variables, 'PRJUDGE_MODEL_COMMAND'))}"

    def signing_secret(self) -> str | None:
        """PRJUDGE_SIGNING_KEY, else a model's key. Never one that a program which reads changes is given."""
        command = self.command or self._variable("PRJUDGE_MODEL_COMMAND")
        keys, unsafe = [self._variable("PRJUDGE_SIGNING_KEY")], [command]
        for row in PROVIDERS.values():
            if row.signs_from is None:
                unsafe += map(self._variable, row.secrets)
            # A command inherits every model key.
            elif not command and len(key := self._variable(row.secrets[0])) >= row.signs_from:
                keys.append(key)
        return next((key for key in keys if key and not any(key in each for each in unsafe)), None)

    def _depth(self, policy: Policy) -> Depth:
        return self.depth or policy.model.depth

    def _variable(self, name: str) -> str:
        return self.environ.get(name, "").strip()

    def _choice(self, policy: Policy) -> Choice | None:
        if self.disabled:
            return None
        command = self.command
        if command is None and not self.provider:
            command = self._variable("PRJUDGE_MODEL_COMMAND") or None
        if command is not None:
            # A command line may hold a key, so records name it by a hash.
            name = self.name or f"command-{hashlib.sha256(ascii(command).encode()).hexdigest()[:8]}"
            return Choice("command", COMMAND, name, None, self.environ, command)
        provider, name = self.provider or policy.model.provider, self.name or policy.model.name
        if provider not in PROVIDERS:
            raise PrjudgeError(f"there is no provider {provider}: choose one of {', '.join(PROVIDERS)}")
        row = PROVIDERS[provider]
        if name.startswith("claude-"):
            name = row.claude_as.format(row.odd_names.get(name, name))
        choice = Choice(provider, row, name, policy.model.effort, self.environ)
        return choice if not row.set_up_by or choice.variable(*row.set_up_by) else None
