"""Write the workflows and a first policy, overwriting nothing."""

import os
from collections.abc import Iterator, Mapping

from prjudge.errors import GitError, PrjudgeError
from prjudge.git.local import LocalRepository
from prjudge.policy.places import POLICY_PATHS, is_policy_path
from prjudge.policy_tools.draft import Draft
from prjudge.setup.first_policy import first_policy
from prjudge.setup.workflows import new_workflows

REMAINING_STEPS = """\
What remains:
  1. Store the model's key:  gh secret set ANTHROPIC_API_KEY
  2. Read {policy}, then merge these files into {branch}. Until then, nothing runs.
  3. In a public repository, let an admin allow pull_request_target: GitHub blocks it by default.
  4. {enforce}
  5. Check it all:  prjudge doctor
docs/setup.md in prjudge's repository has the commands and a complete ruleset."""
_ENFORCE = {
    "enforce": "Require the commit status `prjudge`, and not the job, in {branch}'s ruleset.",
    "observe": "When you trust its comments, set `mode: enforce` and require the commit status `prjudge`.",
}


def init(folder: str, action: str, mode: str, environ: Mapping[str, str]) -> Iterator[str]:
    """The lines to print."""
    with LocalRepository(folder, environ) as repository:
        if repository.ask("rev-parse", "--is-inside-work-tree") != "true":
            raise PrjudgeError(f"{folder} has no work tree to write into: run this in a clone")
        branch = _default_branch(repository)
    draft = Draft(folder, None, environ)
    files = new_workflows(action, list(dict.fromkeys((branch, *draft.policy.guarded_branches))), mode)
    policy = draft.name if is_policy_path(draft.name) else POLICY_PATHS[0]
    files[policy] = first_policy(draft, draft.files() or [], action)
    for path, text in files.items():
        target = draft.root / path
        if not target.parent.resolve().is_relative_to(draft.root):
            raise PrjudgeError(
                f"{os.path.dirname(path)} is a link that leaves the repository: make it a folder"
            )
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            if os.path.lexists(target):
                yield f"kept   {path} (it exists; delete it to have it written anew)"
                continue
            with open(target, "x", encoding="utf-8", newline="\n") as file:
                file.write(text)
        except OSError as error:
            raise PrjudgeError(f"cannot write {path}: {error.strerror}") from None
        yield f"wrote  {path}"
    yield ""
    yield REMAINING_STEPS.format(policy=policy, branch=branch, enforce=_ENFORCE[mode].format(branch=branch))


def _default_branch(repository: LocalRepository) -> str:
    try:
        ref = repository.default_branch()
    except GitError:
        ref = "HEAD"
    ref = repository.ask("symbolic-ref", "--quiet", ref, ok=(0, 1)) or ref
    return ref.removeprefix("refs/remotes/origin/").removeprefix("refs/heads/").replace("HEAD", "main")
