"""What a door knows about the model, and the way from there to a provider."""

import hashlib
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from prjudge.change import Change
from prjudge.errors import PrjudgeError
from prjudge.policy import Policy
from prjudge.verdict import Depth, Run, Usage

if TYPE_CHECKING:
    from prjudge.judge import Look
    from prjudge.model.asking import Model
    from prjudge.model.examiner import ModelExaminer
    from prjudge.model.provider import Choice

# Long-lived keys only, since a session's token would sign what no later run can check. Each has a least
# length: local servers take any word as their key, their guides suggest one, and anyone could sign with it.
_MODEL_KEYS = {
    "ANTHROPIC_API_KEY": 8,
    "AWS_BEARER_TOKEN_BEDROCK": 8,
    "OPENAI_API_KEY": 24,
}
# Gemini CLI is given these, and a policy may choose it at any time.
_GIVEN_TO_GEMINI = ("GEMINI_API_KEY", "GOOGLE_API_KEY")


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
    on_ask: "Callable[[Look], None]" = lambda look: None
    # Told of each run of a judgement as it ends, in the thread that asked, and whether it failed in a way
    # that a higher cap could have prevented.
    on_run: Callable[[Run, bool], None] = lambda run, capped: None

    def model(self, policy: Policy) -> "Model | None":
        """The way to ask any question. None if no model is set up."""
        choice = self._choice(policy)
        if choice is None:
            return None
        from prjudge.model.asking import Model

        rules = policy.model._replace(depth=self.depth or policy.model.depth)
        if self.max_cost_usd is not None:
            rules = rules._replace(max_cost_usd=min(rules.max_cost_usd, self.max_cost_usd))
        return Model(choice, rules, self.progress)

    def examiner(self, policy: Policy) -> "ModelExaminer | None":
        """None if no model is set up."""
        model = self.model(policy)
        if model is None:
            return None
        from prjudge.model.examiner import ModelExaminer

        return ModelExaminer(model, policy.language, self.on_ask, self.on_run)

    def estimate(self, change: Change, policy: Policy, runs: int) -> Usage:
        """What judging this change would probably spend. It needs no key, and reads nothing more."""
        from prjudge.model.estimate import estimate

        return estimate(
            change, policy, self.name or policy.model.name, self.depth or policy.model.depth, runs
        )

    def how_to_set_up(self, policy: Policy) -> str:
        """What to do when `model` gives None, as a clause."""
        from prjudge.model.providers import PROVIDERS

        variables = PROVIDERS[self.provider or policy.model.provider].set_up_by
        return f"set {' or '.join((*variables, 'PRJUDGE_MODEL_COMMAND'))}"

    def signing_secret(self) -> str | None:
        """PRJUDGE_SIGNING_KEY, else a model's key. Never one that a program which reads changes is given."""
        command = self.command or self.environ.get("PRJUDGE_MODEL_COMMAND", "").strip()
        given = " ".join((command, *(self.environ.get(name, "") for name in _GIVEN_TO_GEMINI)))
        # A command inherits every model key.
        least_lengths = {"PRJUDGE_SIGNING_KEY": 1} | ({} if command else _MODEL_KEYS)
        for name, least in least_lengths.items():
            key = self.environ.get(name, "").strip()
            if len(key) >= least and key not in given:
                return key
        return None

    def warm_up(self, policy: Policy) -> None:
        """Start to import the provider's SDK, so that it overlaps with waits for git or the network."""
        if model := self.model(policy):
            model.warm_up()

    def _choice(self, policy: Policy) -> "Choice | None":
        if self.disabled:
            return None
        command = self.command
        if command is None and not self.provider:
            command = self.environ.get("PRJUDGE_MODEL_COMMAND", "").strip() or None

        from prjudge.model.provider import Choice
        from prjudge.model.providers import PROVIDERS

        if command is not None:
            # A command line may hold a key, so records name it by a hash.
            name = self.name or f"command-{hashlib.sha256(ascii(command).encode()).hexdigest()[:8]}"
            return Choice("command", name, None, self.environ, command)
        provider = self.provider or policy.model.provider
        if provider == "command" or provider not in PROVIDERS:
            known = ", ".join(name for name in PROVIDERS if name != "command")
            raise PrjudgeError(f"there is no provider {provider}: choose one of {known}")
        name = _model_id(provider, self.name or policy.model.name)
        choice = Choice(provider, name, policy.model.effort, self.environ)
        needed = PROVIDERS[provider].set_up_by
        return choice if not needed or choice.variable(*needed) else None


def _model_id(provider: str, name: str) -> str:
    """Lets a team change the provider and keep the default name."""
    if name.startswith("claude-"):
        return {"bedrock": f"global.anthropic.{name}", "gemini-cli": "pro"}.get(provider, name)
    return name
