"""A repository's policy, over a shared one if there is one, over the bundled defaults."""

import re
from typing import Any, NamedTuple

from prjudge.errors import PolicyError, PrjudgeError
from prjudge.policy import ReadShared
from prjudge.policy.bundled import BUNDLED, bundled, laid_over
from prjudge.policy.document import Document, Place, entry_at
from prjudge.policy.floor import Floor
from prjudge.policy.validate import check, well_formed


class SharedPolicyUnread(PrjudgeError):
    """It may well be there at the next try, so no person may clear a change as if the policy were broken.

    A reader raises PolicyError to say that the file is not there for this token.
    """

    rule = PolicyError.rule


class Layer(NamedTuple):
    document: Document
    commit: str | None
    # With everything below it.
    rules: dict[str, Any]


def layers(
    own: Document, commit: str | None, shared: Document | None, read: ReadShared | None
) -> list[Layer]:
    """The repository's layer, then the shared one. `shared` stands in for what `extends` names."""
    data, shared_commit = well_formed(own), None
    if shared is None and data.get("extends", "default") not in BUNDLED:
        shared, shared_commit = _fetched(own, read)
    if shared is None:
        return [Layer(own, commit, _over_bundled(own, data))]

    shared_data = well_formed(shared)
    if shared_data.get("extends", "default") not in BUNDLED:
        raise shared.invalid([(("extends",), "a shared policy can extend only default or strict")])
    floor = Floor(shared, _over_bundled(shared, shared_data))
    below = floor.below(data)
    faults: list[tuple[Place, str]] = list(floor.faults(data))
    if data.get("unlocked"):
        faults.append((("unlocked",), "only the shared policy can unlock a key"))
    if faults:
        raise own.invalid(faults)
    check(own, below)
    rules = laid_over(below, data)
    rules["model"] = rules["model"] | {"house_rules": floor.house_rules(rules["model"]["house_rules"])}
    return [Layer(own, commit, rules), Layer(shared, shared_commit, dict(floor.rules))]


def _over_bundled(document: Document, data: dict[str, Any]) -> dict[str, Any]:
    below = bundled(data.get("extends", "default"))
    check(document, below)
    return laid_over(below, data)


def _fetched(own: Document, read: ReadShared | None) -> tuple[Document, str]:
    name = entry_at(own.data, ("extends",))
    repo, path, ref = re.findall("([^/]+/[^/]+)/([^@]+)@(.+)", name)[0]
    try:
        if read is None:
            raise PolicyError("no forge is at hand")
        content, commit = read(repo, path, ref)
    except PrjudgeError as error:
        fix = "give the token access to it, or pass a copy with --extends FILE"
        fault = own.invalid([(("extends",), f"the shared policy {name} cannot be read ({error}): {fix}")])
        raise (fault if isinstance(error, PolicyError) else SharedPolicyUnread(str(fault))) from None
    return Document(content, name), commit
