"""The machine gates. Each takes (change, policy) and returns its objections; none does any I/O."""

from collections.abc import Iterable, Mapping, Sequence

from prjudge.change import Change
from prjudge.gates.people import people
from prjudge.gates.protected import protected_areas
from prjudge.policy import Policy
from prjudge.verdict import Reason

GATES = (people, protected_areas)


def stops(change: Change, policy: Policy) -> list[Reason]:
    """Every reason why this change needs a person. None means no objection, not approval."""
    return [reason for gate in GATES for reason in gate(change, policy)]


def is_inert(change: Change, policy: Policy) -> bool:
    """Whether a change that nothing stops can be approved without a model."""
    return False


def lines_to_read(change: Change) -> int:
    """The size of the change as the model meets it."""
    return change.lines_changed


def companion_paths(changed: Sequence[str], folders: Mapping[str, frozenset[str]]) -> Iterable[str]:
    """Unchanged files that a gate needs in `Change.companions`. Each lies in one of `folders`."""
    return ()
