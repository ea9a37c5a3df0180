"""The one small interface behind which every model sits."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from prjudge.context.toolbox import Toolbox
from prjudge.errors import PrjudgeError


class ModelError(PrjudgeError):
    """A failed, refused, cut, late, over-budget or invalid answer."""

    rule = "model-failed"


class NeedsSignIn(ModelError):
    """The message says how to sign in."""


class Rejected(ModelError):
    """The provider would not take the request as it is."""


class TimedOut(ModelError):
    """The deadline passed."""


class BrokenStream(ModelError):
    """The reply broke off, or was not in the provider's format."""


class EmptyAnswer(ModelError):
    """The model finished without saying anything."""


class WrongShape(ModelError):
    """The answer is JSON, but does not meet the question's schema."""


class CutShort(ModelError):
    """The answer reached its output limit, which a low spending cap lowers."""


class OverBudget(ModelError):
    """The next request could pass the spending cap, so it was not sent."""


class Question(NamedTuple):
    # The same for every change under one policy, so that it can be cached.
    instructions: str
    # The change and its context, already fenced and masked.
    material: str
    # The JSON Schema that the answer must meet.
    schema: Mapping[str, Any]
    new_toolbox: Callable[[], Toolbox] | None = None
    max_output_tokens: int = 16_000
    # Required keys that the answer of an earlier release lacked.
    newer_keys: tuple[str, ...] = ()


class Provider(NamedTuple):
    """A row of the table in providers/. Each default is the safe value."""

    # Its module in providers/, which has `answer(choice, question, meter) -> str`.
    module: str
    # Any one of these environment variables sets the provider up. With none listed, choosing it does.
    set_up_by: tuple[str, ...] = ()
    # Variables that hold a secret, the main one first.
    secrets: tuple[str, ...] = ()
    address: str | None = None
    # The package that it imports, which the Action compiles ahead.
    sdk: str | None = None
    # The extra of our package that installs its SDK.
    extra: str | None = None
    # Its name in progress messages, if not the model's.
    title: str | None = None
    # What it calls the model when the policy names a Claude model.
    claude_as: str = "{}"
    # Claude models that it calls something else.
    odd_names: Mapping[str, str] = MappingProxyType({})
    counts_tokens: bool = False
    # A user's own program may know only the judge's answer, and only that of an earlier release.
    may_omit_keys: bool = False
    # Whether a model's name means the same at any address, so that stored findings outlive a new address.
    fixed_names: bool = False
    # The least length at which its main secret may sign. Leave it out if another program is given the secret.
    signs_from: int | None = None


class Choice(NamedTuple):
    """Who answers."""

    provider: str
    row: Provider
    name: str
    effort: str | None
    environ: Mapping[str, str]
    command: str = ""

    def variable(self, *names: str) -> str | None:
        """The first of these environment variables that is not blank."""
        return next((value for name in names if (value := self.environ.get(name, "").strip())), None)
