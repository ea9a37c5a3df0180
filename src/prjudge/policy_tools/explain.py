"""Where an ordinary edit to a file would go, and which lines of the policy send it there."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from prjudge.areas import touched
from prjudge.areas.guards import may_hold_guards
from prjudge.change import Change
from prjudge.credentials import is_credential_file
from prjudge.dependencies.formats import format_of
from prjudge.filekinds import is_prose_doc
from prjudge.gates.opaque import special_modes, unreadable_files
from prjudge.gates.protected import objection, stopping_touches
from prjudge.gates.steering import fixed_role, loaders, referenced_files, steering_files, why_hidden
from prjudge.policy.codeowners import CodeOwners
from prjudge.policy.paths import matching_glob
from prjudge.policy_tools.draft import Draft
from prjudge.render.catalogue import say
from prjudge.verdict import Route

_LOOKUPS = {
    "public": "ages and advisories are looked up at deps.dev and osv.dev if the repository is public",
    "always": "ages and advisories are looked up at deps.dev and osv.dev",
    "never": "nothing is looked up: the wait counts from when a pull request brings a version in",
}


class Cause(NamedTuple):
    # A rule's id, or one of critical, spared, excluded, asset, reviewers, owners, note.
    rule: str
    message: str
    # FILE:LINE, or None for what no policy decides.
    origin: str | None = None
    area: str | None = None


class Explanation(NamedTuple):
    path: str
    route: Route
    causes: list[Cause]


def explain(draft: Draft, paths: Sequence[str]) -> Iterator[Explanation]:
    owners_file, owners = draft.owners or ("", CodeOwners(b""))
    rules = owners.rules_for(paths)
    for path, change in zip(paths, draft.touching(paths), strict=True):
        stops = list(_stops(draft, change))
        notes = [] if stops else list(_on_the_way_to_the_model(draft, change))
        if stops and all(cause.area for cause in stops):
            notes.append(
                Cause("note", "an edit to comments or layout alone goes to the model, if the file parses")
            )
            if format_of(path):
                notes.append(
                    Cause("note", "so may an edit to nothing but versions, if the dependency rules pass it")
                )
        if rule := rules.get(path):
            notes.append(Cause("owners", " ".join(rule.owners) or "nobody", f"{owners_file}:{rule.line}"))
        yield Explanation(path, "human" if stops else "model", stops + notes)


def _stops(draft: Draft, change: Change) -> Iterator[Cause]:
    policy, file = draft.policy, change.files[0]

    def origin(globs: tuple[str, ...], paths: Sequence[str], *place: str) -> str | None:
        glob = next(filter(None, (matching_glob(globs, path) for path in paths)), None)
        return glob and draft.origin(place, glob)

    sources = [reference.source for reference in change.references.get(file.path, ())]
    steerers = [file.path, *loaders(file.path, change), *sources]
    for reason in steering_files(change, policy):
        if fixed_role(file.sides[0], policy):
            yield Cause(reason.rule, f"{say(reason.message)}, and no policy can unprotect it")
        else:
            yield Cause(reason.rule, say(reason.message), origin(policy.steering, steerers, "steering"))
    if hidden := why_hidden(file, policy):
        place = origin(policy.model.hidden_paths, [file.path], "model", "hidden_paths")
        yield Cause(hidden.rule, say(hidden.message), place)
    for touch in stopping_touches(file, change, policy):
        area, _, match = touch
        who = f"; only {', '.join(area.reviewers)} may clear it" if area.reviewers else ""
        place = draft.origin(("protected", area.name, match.key), match.item)
        yield Cause("protected-path", say(objection(touch).message) + who, place, area.name)
        # A shared policy often gives reviewers to an area that another file defines.
        named_at = area.reviewers and draft.origin(("protected", area.name, "reviewers"), area.reviewers[0])
        if named_at and place and named_at.rpartition(":")[0] != place.rpartition(":")[0]:
            yield Cause("reviewers", ", ".join(area.reviewers), named_at, area.name)
    for gate in (referenced_files, special_modes, unreadable_files):
        yield from (Cause(reason.rule, say(reason.message)) for reason in gate(change, policy))
    if (found := format_of(file.path)) and not found.reader:
        yield Cause("dependency-unreadable", "it lists dependencies in a format that prjudge cannot read")


def _on_the_way_to_the_model(draft: Draft, change: Change) -> Iterator[Cause]:
    policy, file = draft.policy, change.files[0]
    critical = list(touched(policy.critical, file, change))
    for touch in critical:
        area, _, match = touch
        message = f"{area.name}: three runs and a higher bar, and nothing is inert ({say(touch.why)})"
        yield Cause(
            "critical", message, draft.origin(("critical", area.name, match.key), match.item), area.name
        )
    for area, _, _ in touched(policy.protected, file, change):
        message = f"{area.name} spares it, as a test, a translation or a word that matches by accident"
        yield Cause("spared", message, draft.origin(("skip_needless_stops",)))
    for area in policy.protected:
        glob = matching_glob(area.exclude, file.path)
        if glob and any(touched([area._replace(exclude=())], file, change)):
            place = draft.origin(("protected", area.name, "exclude"), glob)
            yield Cause("excluded", f"the area {area.name} leaves out {glob}", place)
    if glob := matching_glob(policy.assets, file.path):
        yield Cause("asset", "an image or font here goes on to the model", draft.origin(("assets",), glob))
    for area in policy.protected:
        held = [text for text in area.removed_lines if text in (file.sides[0].text or "")]
        if held and may_hold_guards(area, file.path):
            place = draft.origin(("protected", area.name, "removed_lines"), held[0])
            yield Cause(
                "note", f'{area.name}: removing or altering a line with "{held[0]}" needs a person', place
            )
    if is_credential_file(file.path):
        yield Cause("note", "it goes to a person once it holds a secret")
    if format_of(file.path):
        yield from _about_dependencies(draft)
    elif file.path.lower().endswith((".graphql", ".graphqls", ".gql", ".gqls", ".proto")):
        yield Cause("note", "a change that breaks clients needs a person")
    elif not critical and file.path not in change.references and _is_prose(file.path, change):
        yield Cause("note", "an edit to prose alone is inert")


def _about_dependencies(draft: Draft) -> Iterator[Cause]:
    days, lookup, trusted = draft.policy.dependencies
    yield Cause("note", "a new dependency, a major bump or a new source needs a person")
    wait = f"a bump waits until its releases are {days:g} days old" if days else "a bump does not wait"
    yield Cause("note", wait, draft.origin(("dependencies", "min_age_days")))
    yield Cause("note", _LOOKUPS[lookup], draft.origin(("dependencies", "lookup")))
    for pattern in trusted:
        message = f"{pattern} is trusted: it needs no wait, and may be new, major or a pre-release"
        yield Cause("note", message, draft.origin(("dependencies", "trusted"), pattern))


def _is_prose(path: str, change: Change) -> bool:
    return path.lower().endswith((".md", ".markdown")) and is_prose_doc(path, change.folders)
