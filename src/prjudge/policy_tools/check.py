"""What a valid policy may still get wrong in this repository."""

from collections.abc import Iterator

from prjudge.decision import out_of_reach, set_bar
from prjudge.policy.document import dotted
from prjudge.policy.paths import matching_glob
from prjudge.policy.validate import globs_in
from prjudge.policy_tools.draft import Draft


def warnings(draft: Draft) -> Iterator[str]:
    yield from _idle_globs(draft)
    if draft.owners:
        path, owners = draft.owners
        if owners.readable:
            yield from (f"{path}:{line}: GitHub skips this line: {fault}" for line, fault in owners.skipped)
        else:
            yield f"{path}: no author counts as an owner until this is UTF-8 text of under 3 MB"
        if out_of_reach(set_bar((), 0, False, draft.policy)):
            yield f"{draft.name}: confidence plus non_owner_extra is over 1, so only owners can be approved"


def _idle_globs(draft: Draft) -> Iterator[str]:
    globs = list(globs_in(draft.document.data or {}))
    files = draft.files() if globs else None
    if not files:
        return
    folders = {path[: path.rfind("/") + 1] for path in files} - {""}
    for place, glob in globs:
        candidates = folders if place[-2] == "folders" else files
        if not any(matching_glob((glob,), path) for path in candidates):
            deeper = f"**/{glob.removeprefix('./').lstrip('/')}"
            fits = any(matching_glob((deeper,), path) for path in candidates)
            hint = f", but {deeper} does" if fits else ""
            line = draft.document.problem(place, "").line
            yield f"{draft.name}:{line}: {glob} in {dotted(place)} matches no file in the repository{hint}"
