"""Files that are known by what they hold or where they lie, whatever they are called."""

import re
from collections.abc import Callable, Mapping
from types import MappingProxyType

from prjudge.change import Change, Side

_YAML_SUFFIXES = {"yaml", "yml", "tpl", "tmpl", "gotmpl", "j2", "jinja", "jinja2", "template"}
_TRANSLATION_FORMATS = (".po", ".pot", ".xlf", ".xliff", ".arb", ".strings", ".stringsdict", ".xcstrings")
_TRANSLATION_FOLDERS = {"locale", "locales", "_locales", "i18n", "l10n", "translations", "lang"}


def is_translation(path: str) -> bool:
    """A catalogue of messages: a format made for them, or data for one language in a folder of them."""
    lowered = path.lower()
    if lowered.endswith(_TRANSLATION_FORMATS):
        return True
    stem, _, suffix = lowered.rpartition(".")
    parts = stem.split("/")
    start = next((at for at, part in enumerate(parts) if part in _TRANSLATION_FOLDERS), len(parts))
    return suffix in ("json", "yml", "yaml", "properties") and any(
        re.fullmatch(r"[a-z]{2}|[a-z]{2,3}[-_][a-z0-9]{2,4}", name)
        for part in parts[start + 1 :]
        for name in part.split(".")
    )


def _suffixes(path: str) -> set[str]:
    return set(path.rpartition("/")[2].lower().split(".")[1:])


def _is_kubernetes(side: Side, change: Change) -> bool:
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


# By the name that an area's `contents` uses: what a reader calls it, and the test.
KINDS: Mapping[str, tuple[str, Callable[[Side, Change], bool]]] = MappingProxyType(
    {
        "kubernetes": ("a Kubernetes manifest", _is_kubernetes),
        "helm-chart": ("part of a Helm chart", _is_in_helm_chart),
        "cloudformation": ("a CloudFormation template", _is_cloudformation),
    }
)
