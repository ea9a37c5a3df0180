"""Files that lie in an area only by their names. With `skip_needless_stops` they go on to the model."""

import posixpath
import re

from prjudge.areas import content_kind
from prjudge.change import Change, ChangedFile, Side
from prjudge.filekinds import (
    holds_tests,
    is_in_resource_bundle,
    is_near_tests,
    is_translation,
    name_words,
    suffix_of,
)
from prjudge.policy import Area
from prjudge.policy.paths import matching_glob

_UUID_OR_HASH = (
    r"(?i)(?<![a-z0-9])(?:[0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}|[0-9a-f]{7,})(?![a-z0-9])"
)
# A group that says who sees its pages. One named for a subject, as (auth) or (billing), is about that.
_ROUTER_GROUP = r"(?<![^/.])(?:_{1,2}[a-z]+ed\+?|\([a-z]+ed\))(?=/|\.[^/.]+[./])"
_ROUTER_FOLDERS = {"app", "routes", "pages"}
_PAGE_SUFFIXES = {"jsx", "tsx", "vue", "svelte", "astro", "mdx", "css", "scss"}
_GUARD_WORDS = {"guard", "guards", "middleware", "middlewares"}
# The names under which routers look for the code that runs before every page of a group.
_GROUP_FILE_WORDS = {"layout", "route", "template", "hooks", "loader", "server", "lazy", "require"}
_INFRASTRUCTURE_TOOLS = r"(?i)pulumi|cdk|aspire\.hosting|dagger"
# What a PHP file of messages holds: texts in which nothing is evaluated, comments, and arrays of them.
_PHP_MESSAGES = r"""(?sx) \ufeff?<\?php (?:
    '(?:[^'\\]|\\.)*+' | "(?:[^"\\$]|\\.|\$(?![a-zA-Z_{\x80-\U0010ffff]))*+"
    | /\*.*?\*/ | (?://|\#(?!\[))(?:[^\r\n?]|\?(?!>))*+
    | declare\(strict_types=1\) | return\b | array\s*\( | \$(?:string|lang|messages|_)\[
    | =>? | [\s\d\[\],;.)]
)*+ (?:\?>\s*)?"""


def is_needless(area: Area, file: ChangedFile, change: Change) -> bool:
    return all(_is_spared(area, side, change) for side in file.sides)


def is_held_by_its_folder(area: Area, file: ChangedFile, change: Change) -> bool:
    """Whether the area holds the file only as it would any other there, and not for what the file is."""
    return all(
        area.covers(posixpath.join(posixpath.dirname(side.path), "0"))
        and not content_kind(area, side, change)
        for side in file.sides
    )


def _is_spared(area: Area, side: Side, change: Change) -> bool:
    if content_kind(area, side, change):
        return False
    # A glob that names tests is meant to hold them.
    globs_of_tests = [glob for glob in area.paths + area.folders if is_near_tests(glob)]
    if (
        area.spare_tests
        and holds_tests(side.path, side.text)
        and not matching_glob(globs_of_tests, side.path)
    ):
        return True
    match = area.match(side.path)
    if match is None or match.key == "paths":
        return match is None
    if _holds_only_messages(side, change):
        return True
    path = side.path if _may_leave_its_group(side.path, change) else _without_accidents(side.path)
    if area.name == "infrastructure" and _is_product_code(side, change):
        # A product that works with Kubernetes says nothing there about how it is deployed itself.
        path = re.sub("(?i)kubernetes|k8s|helm", "0", path)
    return match.key == "words" and not area.covers(path)


def _may_leave_its_group(path: str, change: Change) -> bool:
    """A page that moves out of a router's group loses its guard. It may be deleted and added anew."""
    groups = set(re.findall(_ROUTER_GROUP, path))
    if not groups or path not in change.removed_paths:
        return False
    added = (file.path for file in change.files if file.status in ("added", "renamed"))
    return any(
        suffix_of(new) == suffix_of(path) and not groups <= set(re.findall(_ROUTER_GROUP, new))
        for new in added
    )


def _is_product_code(side: Side, change: Change) -> bool:
    """In a compiled language, and no part of a program that declares infrastructure."""
    if suffix_of(side.path) not in ("go", "rs", "java", "kt", "scala", "cs") or side.text is None:
        return False
    beside = (name for up, names in change.folders.items() if side.path.startswith(up) for name in names)
    return not any(re.search(_INFRASTRUCTURE_TOOLS, text) for text in (side.text, *beside))


def _holds_only_messages(side: Side, change: Change) -> bool:
    suffix = suffix_of(side.path)
    # Settings come by country as texts come by language.
    if {"conf", "config"}.intersection(side.path.lower().split("/")):
        return False
    if suffix == "php" and not re.fullmatch(_PHP_MESSAGES, side.text or ""):
        return False
    return is_translation(side.path) or (
        suffix in ("properties", "resx") and _is_in_bundle(side.path, change)
    )


def _is_in_bundle(path: str, change: Change) -> bool:
    folder, _, name = path.rpartition("/")
    # A change cannot make a file a translation by giving it siblings.
    added = {file.path for file in change.files if file.status in ("added", "renamed")}
    beside = [other for other in change.folders.get(folder, ()) if posixpath.join(folder, other) not in added]
    return is_in_resource_bundle(name, beside)


def _without_accidents(path: str) -> str:
    """The path without the UUIDs, hashes and routers' groups in which a word says nothing about the file."""
    path = re.sub(_UUID_OR_HASH, "0", path)
    is_routed = suffix_of(path) in (*_PAGE_SUFFIXES, "js", "ts") and _GUARD_WORDS.isdisjoint(name_words(path))
    for group in reversed(list(re.finditer(_ROUTER_GROUP, path))):
        above, below = path[: group.start()], path[group.end() + 1 :]
        is_page = suffix_of(path) in _PAGE_SUFFIXES or below == "page.js"
        is_own_file = "/" not in below and not (is_page and _GROUP_FILE_WORDS.isdisjoint(name_words(below)))
        if is_routed and _ROUTER_FOLDERS.intersection(above.split("/")) and not is_own_file:
            path = above + "0" + path[group.end() :]
    return path
