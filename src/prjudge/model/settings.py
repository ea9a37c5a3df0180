"""What a door knows about the model, and the way from there to a provider."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from prjudge.policy import Policy
from prjudge.verdict import Depth

if TYPE_CHECKING:
    from prjudge.judge import Examiner


class ModelSettings(NamedTuple):
    """Keys and addresses come from `environ`. The other fields override the policy's choice."""

    environ: Mapping[str, str]
    disabled: bool = False
    command: str | None = None
    provider: str | None = None
    name: str | None = None
    depth: Depth | None = None
    progress: Callable[[str], None] = lambda message: None

    def examiner(self, policy: Policy) -> "Examiner | None":
        """None if no model is set up."""
        return None
