"""Files that are known by what they hold or where they lie, whatever they are called."""

import re
from collections.abc import Callable, Mapping

from prjudge.change import Change, Side
from prjudge.filekinds import MARKUP_SUFFIXES, is_test, suffix_of

_YAML_SUFFIXES = {"yaml", "yml", "tpl", "tmpl", "gotmpl", "j2", "jinja", "jinja2", "template"}
# What only a plugin of Gradle, Maven, MSBuild, SwiftPM or Hatch imports.
_BUILD_APIS = {
    "java": r"import (?:static )?(?:org\.gradle\.api|org\.apache\.maven\.plugins?)\.",
    "kt": r"import (?:org\.gradle\.api|org\.apache\.maven\.plugins?)\.",
    "groovy": r"import org\.gradle\.api\.",
    "cs": r"using Microsoft\.Build\.(?:Framework|Utilities)\b",
    "swift": r"import (?:PackagePlugin|SwiftCompilerPlugin)\b",
    "py": r"from hatchling\.[\w.]+\.interface import",
}


def _suffixes(path: str) -> set[str]:
    return set(path.rpartition("/")[2].lower().split(".")[1:])


def _is_kubernetes(side: Side, change: Change) -> bool:
    if side.text and suffix_of(side.path) == "json" and '"apiVersion"' in side.text:
        return all(re.search(rf'"{key}"\s*:\s*"', side.text) for key in ("apiVersion", "kind"))
    # Read by lines, since a template does not parse.
    if not (side.text and _suffixes(side.path) & _YAML_SUFFIXES and "apiVersion" in side.text):
        return False
    documents = re.split(r"(?m)^---(?=\s)", side.text.removeprefix("\ufeff"))
    return any(_has_top_key(text, "apiVersion") and _has_top_key(text, "kind") for text in documents)


def _has_top_key(document: str, key: str) -> bool:
    first = re.search(r"(?m)^( *+)([^\s#].?)", document) if key in document else None
    if not first:
        return False
    name = rf"""["']?{key}["']?[ \t]*:"""
    if first[2].startswith("{") and first[2] not in ("{{", "{%", "{#"):
        return bool(re.search(rf"[{{,\s]{name}", document))
    # A whole document may be indented, and a template's action may precede the key.
    keys = re.finditer(rf"(?m)^( *+)(?:\{{[{{%][^\n}}]*+\}}\}}? *+)?{name}", document)
    return any(found[1] in ("", first[1]) for found in keys)


def _is_in_helm_chart(side: Side, change: Change) -> bool:
    parts = side.path.split("/")
    if suffix_of(side.path) in MARKUP_SUFFIXES and "templates" not in parts:
        return False
    return any(
        "Chart.yaml" in change.folders.get("/".join(parts[:depth]), ())
        # A chart at the root shares its folder with the rest of the repository.
        and (depth > 0 or parts[0] == "templates" or parts[0].startswith("values"))
        for depth in range(len(parts))
    )


def _is_cloudformation(side: Side, change: Change) -> bool:
    if not (side.text and _suffixes(side.path) & {*_YAML_SUFFIXES, "json"} and "Resources" in side.text):
        return False
    return bool(re.search(r"""AWSTemplateFormatVersion["']? *:|Type["']? *: *["']?AWS::""", side.text))


def _is_build_plugin(side: Side, change: Change) -> bool:
    api = _BUILD_APIS.get(suffix_of(side.path))
    return bool(api and re.search(api, side.text or "")) and not is_test(side.path)


# By the name that an area's `contents` uses.
KINDS: Mapping[str, Callable[[Side, Change], bool]] = {
    "kubernetes": _is_kubernetes,
    "helm-chart": _is_in_helm_chart,
    "cloudformation": _is_cloudformation,
    "build-plugin": _is_build_plugin,
    # A glob would also match every folder named workspace.
    "bazel-workspace": lambda side, change: side.path.rpartition("/")[2] == "WORKSPACE",
}
