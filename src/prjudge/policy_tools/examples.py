"""Run the examples that a team keeps in its policy."""

from collections.abc import Iterator, Mapping
from typing import Any

from prjudge import gates
from prjudge.areas import touched
from prjudge.git.repository import Repository
from prjudge.policy import Policy
from prjudge.policy_tools.draft import Draft
from prjudge.policy_tools.explain import Cause, Explanation, explain
from prjudge.render.catalogue import say
from prjudge.subject import subject_between
from prjudge.verdict import Route


def run_examples(draft: Draft, environ: Mapping[str, str]) -> Iterator[str | None]:
    """For each file of each example, how it fails, or None if it holds."""
    for at, example in enumerate(draft.policy.examples):
        paths = example.get("paths") or [example["path"]]
        has_text = "before" in example or "after" in example
        for found in [_judged(example, draft.policy, environ)] if has_text else explain(draft, paths):
            name = f"{example['name']} ({found.path})" if "name" in example else found.path
            failure = _failure(example, found)
            yield failure and f"{draft.name}:{draft.document.lines['examples', at]}: {name}: {failure}"


def _failure(example: Mapping[str, Any], found: Explanation) -> str | None:
    causes = [cause for cause in found.causes if cause.rule not in ("note", "owners")]
    if found.route != example["expect"]:
        said = "; ".join(f"{cause.rule}: {cause.message}" for cause in causes)
        return f"expected {example['expect']}, got {found.route}" + (f" ({said})" if said else "")
    for key in ("rule", "area"):
        names = dict.fromkeys(getattr(cause, key) for cause in causes)
        if key in example and example[key] not in names:
            return f"expected the {key} {example[key]}, got {', '.join(filter(None, names)) or 'none'}"
    return None


def _judged(example: Mapping[str, Any], policy: Policy, environ: Mapping[str, str]) -> Explanation:
    """The example as two commits of one file, through the same reader and gates as a pull request."""
    with Repository(environ) as repository:
        base, head = (_commit(repository, example["path"], example.get(key)) for key in ("before", "after"))
        change = subject_between(repository, base, head, base, policy).change
    causes = [Cause(stop.rule, say(stop.message), area=stop.area) for stop in gates.stops(change, policy)]
    route: Route = "human" if causes else "inert" if gates.is_inert(change, policy) else "model"
    critical = [touch.area.name for file in change.files for touch in touched(policy.critical, file, change)]
    return Explanation(example["path"], route, causes + [Cause("critical", n, area=n) for n in critical])


def _commit(repository: Repository, path: str, text: str | None) -> str:
    stream = b"commit refs/heads/example\nmark :1\ncommitter <> 0 +0000\ndata 0\ndeleteall\n"
    if text is not None:
        quoted = b"".join(b"\\%03o" % byte for byte in path.encode())
        stream += b'M 100644 inline "%s"\ndata %d\n%s\n' % (quoted, len(text.encode()), text.encode())
    commit = repository.run("fast-import", "--quiet", "--force", stdin=stream + b"\nget-mark :1\n")
    return commit.decode().strip()
