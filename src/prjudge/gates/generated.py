"""Generated files that change with nothing to explain them."""

from prjudge.areas import touched
from prjudge.change import Change, ChangedFile
from prjudge.dependencies import is_lock_file, is_summarised
from prjudge.policy import Policy
from prjudge.syntax.inert import is_inert_file
from prjudge.verdict import Message, Reason


def generated_only(change: Change, policy: Policy) -> list[Reason]:
    output = {file.path for file in change.files if file.generated}
    others = (file for file in change.files if file.path not in output)
    if not output or not all(needs_no_model(file, change, policy) for file in others):
        return []
    if policy.skip_needless_stops:
        # A lock file's source is the registry, and the dependency rules account for all of its edit.
        output -= {
            file.path for file in change.files if is_lock_file(file.path) and is_summarised(file, change)
        }
    message = Message("generated-alone")
    return [Reason("generated-only", path, message) for path in sorted(output)]


def needs_no_model(file: ChangedFile, change: Change, policy: Policy) -> bool:
    """Generated files, protected or critical areas, and files that others refer to are never inert."""
    if file.generated or file.path in change.references:
        return False
    if any(touched(policy.protected + policy.critical, file, change)):
        return False
    return is_inert_file(file, change)
