"""Run the examples that a team keeps in its policy."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from prjudge import gates
from prjudge.areas import touched
from prjudge.git.reader import read_change
from prjudge.git.repository import Repository
from prjudge.policy import Policy
from prjudge.policy_tools.draft import Draft
from prjudge.policy_tools.explain import Cause, explain
from prjudge.render.catalogue import say


class ExampleResult(NamedTuple):
    # FILE:LINE of the example.
    origin: str
    name: str
    # None when the example holds.
    failure: str | None


def run_examples(draft: Draft, environ: Mapping[str, str]) -> Iterator[ExampleResult]:
    for at, example in enumerate(draft.policy.examples):
        origin = f"{draft.name}:{draft.document.lines['examples', at]}"
        for path in example.get("paths") or [example["path"]]:
            if "before" in example or "after" in example:
                route, causes = _judged(example, draft.policy, environ)
            else:
                _, route, causes = next(explain(draft, [path]))
            name = f"{example['name']} ({path})" if "name" in example else path
            yield ExampleResult(origin, name, _failure(example, route, causes))


def _failure(example: Mapping[str, Any], route: str, causes: list[Cause]) -> str | None:
    said = "; ".join(
        f"{cause.rule}: {cause.message}" for cause in causes if cause.rule not in ("note", "owners")
    )
    if route != example["expect"]:
        return f"expected {example['expect']}, got {route}" + (f" ({said})" if said else "")
    for key in ("rule", "area"):
        found = dict.fromkeys(getattr(cause, key) for cause in causes if cause.rule not in ("note", "owners"))
        if key in example and example[key] not in found:
            return f"expected the {key} {example[key]}, got {', '.join(filter(None, found)) or 'none'}"
    return None


def _judged(
    example: Mapping[str, Any], policy: Policy, environ: Mapping[str, str]
) -> tuple[str, list[Cause]]:
    """The example as two commits of one file, through the same reader and gates as a pull request."""
    with Repository(environ) as repository:
        base, head = (_commit(repository, example["path"], example.get(key)) for key in ("before", "after"))
        change = read_change(repository, base, head, base, policy.limits, gates.companion_paths)
    causes = [Cause(stop.rule, say(stop.message), area=stop.area) for stop in gates.stops(change, policy)]
    route = "human" if causes else "inert" if gates.is_inert(change, policy) else "model"
    for file in change.files:
        causes += [
            Cause("critical", area.name, area=area.name)
            for area, _, _ in touched(policy.critical, file, change)
        ]
    return route, causes


def _commit(repository: Repository, path: str, text: str | None) -> str:
    stream = b"commit refs/heads/example\nmark :1\ncommitter <> 0 +0000\ndata 0\ndeleteall\n"
    if text is not None:
        quoted = b"".join(b"\\%03o" % byte for byte in path.encode())
        stream += b'M 100644 inline "%s"\ndata %d\n%s\n' % (quoted, len(text.encode()), text.encode())
    return (
        repository.run("fast-import", "--quiet", "--force", stdin=stream + b"\nget-mark :1\n")
        .decode()
        .strip()
    )
