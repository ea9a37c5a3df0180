"""The machine gates. Each takes (change, policy) and returns its objections; none does any I/O."""

from collections.abc import Mapping, Sequence

from prjudge.change import Change
from prjudge.dependencies import manifest_paths
from prjudge.gates.dependencies import dependency_changes
from prjudge.gates.extent import empty_change, lines_to_read, moved_on_base, too_large
from prjudge.gates.generated import generated_only, needs_no_model
from prjudge.gates.invisible import invisible_characters
from prjudge.gates.leaks import added_credentials
from prjudge.gates.opaque import special_modes, unreadable_files
from prjudge.gates.people import people
from prjudge.gates.protected import protected_areas
from prjudge.gates.schemas import schema_breaks
from prjudge.gates.steering import hidden_paths, referenced_files, steering_files
from prjudge.policy import Policy
from prjudge.verdict import Reason

__all__ = ["companion_paths", "is_inert", "lines_to_read", "stops"]

# These can work from paths and modes alone, which is all that is known of a change past the file limit.
PATH_GATES = (
    people,
    empty_change,
    too_large,
    steering_files,
    hidden_paths,
    protected_areas,
    special_modes,
    moved_on_base,
)
CONTENT_GATES = (
    added_credentials,
    invisible_characters,
    unreadable_files,
    schema_breaks,
    dependency_changes,
    referenced_files,
    generated_only,
)
# A reason of the first rule adds nothing when one of the others stands for the same file.
_UNSEEN = ("unreadable-file", "lfs-pointer", "symlink", "submodule")
_SAID_BY = {
    "protected-path": ("steering-file",),
    "schema-unreadable": _UNSEEN,
    "dependency-unreadable": _UNSEEN,
}


def companion_paths(changed: Sequence[str], folders: Mapping[str, frozenset[str]]) -> list[str]:
    """The unchanged files that the gates need to see."""
    return list(manifest_paths(changed, folders))


def stops(change: Change, policy: Policy) -> list[Reason]:
    """Every reason why this change needs a person. None means no objection, not approval."""
    gates = PATH_GATES + CONTENT_GATES if change.contents_read else PATH_GATES
    reasons = dict.fromkeys(reason for gate in gates for reason in gate(change, policy))
    said = {(reason.rule, reason.path) for reason in reasons}
    # An area with its own reviewers decides who may clear the stop, so its reason always stays.
    reviewed = {area.name for area in policy.protected if area.reviewers}
    return [
        reason
        for reason in reasons
        if reason.area in reviewed
        or not any((rule, reason.path) in said for rule in _SAID_BY.get(reason.rule, ()))
    ]


def is_inert(change: Change, policy: Policy) -> bool:
    """Whether a change that nothing stops can be approved without a model."""
    readable = change.contents_read and bool(change.files)
    return readable and all(needs_no_model(file, change, policy) for file in change.files)
