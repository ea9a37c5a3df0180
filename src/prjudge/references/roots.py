"""Where chains of references start: at agents' instructions and at manifests."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from prjudge.change import SYMLINK
from prjudge.filekinds import is_doc
from prjudge.gates.dependencies.formats import format_of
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
    "cargo.toml": "cargo",
    **dict.fromkeys(("gemfile", "gems.rb"), "gemfile"),
    **dict.fromkeys(("podfile", "extconf.rb"), "ruby"),
    **dict.fromkeys(("workspace", "workspace.bazel", "module.bazel"), "bazel"),
}
_BY_PATTERN = {
    "requirements": r"(?:(?:requirements|constraints|reqs).*\.(?:txt|in|pip)|/environment[^/]*\.ya?ml)$",
    "gemfile": r"\.gemfile$",
    "gradle": r"\.gradle(?:\.kts)?$",
    "build-commands": r"(?:\.(?:[cfv][sb]proj|props|targets|pbxproj)|/pom\.xml)$",
}
_ANY_PATTERN = re.compile("|".join(_BY_PATTERN.values()))
_PROGRAMS = ("javascript", "setup.py", "ruby", "bazel", "gradle")


def is_agents_folder(path: str, policy: Policy) -> bool:
    is_hidden = "/." in f"/{path}"
    name = posixpath.basename(path)
    return is_hidden and (name in (".github", ".vscode") or bool(matching_glob(policy.steering, f"{path}/_")))


def roots(files: Mapping[str, set[Entry]], policy: Policy, scripts_changed: bool) -> Iterator[Link]:
    """Build files are many and large, and call only scripts, so they wait until a script changes."""
    skills = tuple(path.removesuffix("SKILL.md") for path in files if path.endswith("/SKILL.md"))
    for path, entries in files.items():
        lowered = f"/{path.lower()}"
        folder, _, name = path.rpartition("/")
        is_link = any(entry.mode == SYMLINK for entry in entries)
        may_steer = is_link or "/." in lowered or is_doc(path) or lowered.endswith((".mdc", "code.json"))
        if may_steer and matching_glob(policy.steering, path):
            yield Link("loads", path, path, folder, reader_for(path), whole=is_link)
        elif is_link and (is_agents_folder(path, policy) or path.startswith(skills)):
            yield Link("loads", path, path, folder, reader_for(path), whole=True)

        reader = _BY_NAME.get(name.lower(), "")
        if not reader and _ANY_PATTERN.search(lowered):
            reader = next(key for key, pattern in _BY_PATTERN.items() if re.search(pattern, lowered))
        if is_link and reader in _PROGRAMS:
            yield Link("runs", path, path, folder, reader)
        elif is_link and format_of(path):
            yield Link("includes", path, path, folder, reader, name)
        elif reader and (scripts_changed or reader != "build-commands"):
            yield Link(None, path, path, folder, reader)
