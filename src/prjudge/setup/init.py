"""Write the workflows and a first policy, or bring the workflows up to date."""

import difflib
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from prjudge.errors import GitError, PrjudgeError
from prjudge.git.local import LocalRepository
from prjudge.policy.places import POLICY_PATHS, is_policy_path
from prjudge.policy_tools.draft import Draft
from prjudge.pull.marks import LABEL
from prjudge.setup.first_policy import first_policy
from prjudge.setup.upgrade import with_template, with_values
from prjudge.setup.workflows import GATE, RELAY, earlier_workflows, new_workflows, read_jobs

FIRST_STEPS = """\
What remains:
  1. Store the model's key:  gh secret set ANTHROPIC_API_KEY
  2. Create the label, which the workflow's token may not:  gh label create {label}
  3. Read {policy}, then merge these files into {branch}. Until then, nothing runs.
     A new policy has `lookup: always`, which sends the names of bumped packages to deps.dev and OSV.
  4. In a public repository, let an admin allow pull_request_target: GitHub blocks it by default.
  5. {enforce}
  6. Check it all:  prjudge doctor
docs/setup.md in prjudge's repository has the commands and a complete ruleset."""
UPGRADE_STEPS = """\
What remains:
  1. Read the difference, then merge it into {branch}.
  2. Check the settings, such as the label and the events that an Actions policy allows:  prjudge doctor"""
_ENFORCE = {
    "enforce": "Require the commit status `prjudge`, and not the job, in {branch}'s ruleset.",
    "observe": "When you trust its comments, run this again with `--mode enforce`.",
}


def init(folder: str, action: str, mode: str | None, environ: Mapping[str, str]) -> Iterator[str]:
    """The lines to print. With no `mode`, a workflow keeps its own, and a new one enforces."""
    with LocalRepository(folder, environ) as repository:
        if repository.ask("rev-parse", "--is-inside-work-tree") != "true":
            raise PrjudgeError(f"{folder} has no work tree to write into: run this in a clone")
        branch = _default_branch(repository)
    draft = Draft(folder, None, environ)
    branches = list(dict.fromkeys((branch, *draft.policy.guarded_branches)))
    workflows = new_workflows(action, branches, mode or "enforce")
    ours = _our_workflows(draft.root)
    changed = False
    for usual, template in workflows.items():
        if path := ours.get(usual):
            earlier = earlier_workflows(usual, action, branches, mode or "enforce")
            lines = _upgrade(
                draft.root, path, earlier, template, (action, mode, branches) if usual == GATE else None
            )
            changed = changed or len(lines) > 1
            yield from lines
        else:
            yield _create(draft.root, usual, template, "it is no workflow of prjudge's; delete it to get one")
    policy = draft.name if is_policy_path(draft.name) else POLICY_PATHS[0]
    text = first_policy(draft, draft.files() or [], action)
    yield _create(draft.root, policy, text, "it is yours")

    enforce = _ENFORCE[mode or "enforce"].format(branch=branch)
    if GATE not in ours:
        yield "\n" + FIRST_STEPS.format(label=LABEL, policy=policy, branch=branch, enforce=enforce)
    elif changed:
        yield "\n" + UPGRADE_STEPS.format(branch=branch)
        if mode == "enforce":
            yield f"  3. {enforce}"


def _our_workflows(root: Path) -> dict[str, str]:
    """Where each of the two is, by its usual path. A team may have renamed them."""
    found: dict[str, str] = {}
    jobs, broken = read_jobs(root)
    if unread := {GATE, RELAY}.intersection(broken):
        raise PrjudgeError(f"{min(unread)} does not parse: check it with actionlint, or delete it")
    for job in sorted(jobs, key=lambda job: job.path not in (GATE, RELAY)):
        if job.judging_step and (job.path == GATE or "pull_request_target" in job.events):
            found.setdefault(GATE, job.path)
        elif job.workflow.get("name") == "prjudge relay" or (job.path, job.key) == (RELAY, "relay"):
            found.setdefault(RELAY, job.path)
    return found


def _upgrade(
    root: Path,
    path: str,
    earlier: Sequence[str],
    template: str,
    values: tuple[str, str | None, Sequence[str]] | None,
) -> list[str]:
    saved = (root / path).read_bytes().decode(errors="surrogateescape")
    before = saved.removeprefix("\ufeff")
    upgrade = with_template(before, earlier, template)
    if values:
        upgrade = with_values(upgrade, *values)
    difference = [
        *difflib.unified_diff(before.splitlines(), upgrade.text.splitlines(), path, path, n=1, lineterm="")
    ]
    if difference:
        text = upgrade.text.replace("\n", "\r\n") if "\r\n" in before else upgrade.text
        _write(root, path, saved.removesuffix(before) + text)
    lines = [f"updated {path}", *difference[2:]] if difference else [f"kept    {path}"]
    if upgrade.left:
        lines += [f"You have edited {path} in these places, so make these changes by hand:", *upgrade.left]
    elif not difference:
        lines[0] += " (it is up to date)"
    return lines


def _create(root: Path, path: str, text: str, why_kept: str) -> str:
    if os.path.lexists(root / path):
        return f"kept    {path} ({why_kept})"
    _write(root, path, text)
    return f"wrote   {path}"


def _write(root: Path, path: str, text: str) -> None:
    target = (root / path).resolve()
    if not target.is_relative_to(root):
        raise PrjudgeError(f"{path} lies behind a link that leaves the repository: replace the link")
    # Beside it and then renamed, so that a full disk cannot cost a team its edits.
    unfinished = target.with_name(f"{target.name}.{os.getpid()}.new")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        unfinished.write_bytes(text.encode(errors="surrogateescape"))
        unfinished.replace(target)
    except OSError as error:
        if unfinished.exists():
            unfinished.unlink()
        raise PrjudgeError(f"cannot write {path}: {error.strerror}") from None


def _default_branch(repository: LocalRepository) -> str:
    try:
        ref = repository.default_branch()
    except GitError:
        ref = "HEAD"
    ref = repository.ask("symbolic-ref", "--quiet", ref, ok=(0, 1)) or ref
    return ref.removeprefix("refs/remotes/origin/").removeprefix("refs/heads/").replace("HEAD", "main")
