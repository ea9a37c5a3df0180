"""Where chains of references start: at agents' instructions and at manifests."""

import posixpath
from collections.abc import Iterator, Mapping
from functools import lru_cache

from prjudge.change import SYMLINK
from prjudge.dependencies.formats import format_of
from prjudge.filekinds import is_doc, is_test_data, is_vendored, suffix_of
from prjudge.git.repository import Entry
from prjudge.policy import Policy
from prjudge.policy.paths import matching_glob
from prjudge.references.instructions import reader_for
from prjudge.references.link import Link

_BY_NAME = {
    "package.json": "package",
    **dict.fromkeys(("pnpm-workspace.yaml", ".yarnrc.yml", ".yarnrc", ".npmrc"), "npm-settings"),
    **dict.fromkeys((".pnpmfile.cjs", ".pnpmfile.mjs"), "javascript"),
    "composer.json": "composer",
    "pyproject.toml": "pyproject",
    "setup.cfg": "setup.cfg",
    "setup.py": "setup.py",
    "tox.ini": "requirements",
    "pom.xml": "build-commands",
    "cargo.toml": "cargo",
    **dict.fromkeys(("gemfile", "gems.rb"), "gemfile"),
    **dict.fromkeys(("podfile", "extconf.rb"), "ruby"),
    **dict.fromkeys(("workspace", "workspace.bazel", "module.bazel"), "bazel"),
}
_BY_SUFFIX = {
    "gemfile": "gemfile",
    "gemspec": "gemspec",
    **dict.fromkeys(("gradle", "kts"), "gradle"),
    **dict.fromkeys(
        ("csproj", "fsproj", "vbproj", "props", "targets", "pbxproj", "xcscheme"), "build-commands"
    ),
}
_PROGRAMS = ("javascript", "setup.py", "ruby", "gemspec", "bazel", "gradle")


def is_agents_folder(path: str, policy: Policy) -> bool:
    is_hidden = "/." in f"/{path}"
    name = posixpath.basename(path)
    return is_hidden and (name in (".github", ".vscode") or bool(matching_glob(policy.steering, f"{path}/_")))


@lru_cache(maxsize=2**16)
def may_be_root(path: str) -> bool:
    """For a file far from the change. Cached, since a backtest asks it of every file for every change."""
    return _may_steer(path) or bool(
        _manifest_reader(path) and not is_vendored(path) and not is_test_data(path)
    )


def _may_steer(path: str) -> bool:
    return (
        "/." in f"/{path}" or is_doc(path) or path.endswith((".mdc", "code.json", "code.jsonc", "mcp.json"))
    )


def _manifest_reader(path: str) -> str:
    name, suffix = path.rpartition("/")[2].lower(), suffix_of(path)
    is_list = suffix in ("txt", "in", "pip") and format_of(path)
    if is_list or (suffix in ("yml", "yaml") and name.startswith("environment")):
        return "requirements"
    return _BY_NAME.get(name) or _BY_SUFFIX.get(suffix, "")


def roots(files: Mapping[str, set[Entry]], policy: Policy, scripts_changed: bool) -> Iterator[Link]:
    """Build files are many and large, and refer only to scripts and XML, so they wait until one changes."""
    skills = tuple(path.removesuffix("SKILL.md") for path in files if path.endswith("/SKILL.md"))
    for path, entries in files.items():
        folder, _, name = path.rpartition("/")
        is_link = any(entry.mode == SYMLINK for entry in entries)
        if (is_link or _may_steer(path)) and matching_glob(policy.steering, path):
            yield Link("loads", path, path, folder, reader_for(path), whole=is_link)
        elif is_link and (is_agents_folder(path, policy) or path.startswith(skills)):
            yield Link("loads", path, path, folder, reader_for(path), whole=True)

        reader = _manifest_reader(path)
        if is_link and reader in _PROGRAMS:
            yield Link("runs", path, path, folder, reader)
        elif is_link and format_of(path):
            yield Link("includes", path, path, folder, reader, name)
        elif reader and (scripts_changed or reader != "build-commands"):
            yield Link(None, path, path, folder, reader)
