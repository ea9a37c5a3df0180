"""Follow references from agents' instructions and from manifests, to see whether they reach a changed file.

The base, the head and the tip of the base branch are followed as one, a hop at a time, so that a forge is
asked once for each hop.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Protocol

from prjudge.change import FOLDER, SUBMODULE, SYMLINK, Change, Reference
from prjudge.filekinds import is_doc
from prjudge.git.repository import Entry
from prjudge.policy import Policy
from prjudge.references import instructions, manifests, scripts
from prjudge.references.link import Link, is_often_referred_to, joined
from prjudge.references.roots import is_agents_folder, may_be_root, roots

# In a repository with more files, ordinary code is looked for only from the folders that lead to it.
SMALL_REPOSITORY = 5_000
# Links to files that exist. Only a loop of symbolic links, or a script that loads a huge program, has more.
MAX_LINKS = 20_000
# As many symbolic links in a row as Linux follows.
MAX_REDIRECTS = 40

READERS = {
    "instructions": instructions.read_instructions,
    "settings": instructions.read_settings,
    "package": manifests.read_package,
    "npm-script": manifests.read_package_script,
    "npm-settings": manifests.read_npm_settings,
    "patches": manifests.read_patches,
    "composer": manifests.read_composer,
    "requirements": manifests.read_requirements,
    "setup.cfg": manifests.read_setup_cfg,
    "setup.py": manifests.read_setup_py,
    "pyproject": manifests.read_pyproject,
    "cargo": manifests.read_cargo,
    "gemfile": manifests.read_gemfile,
    "gemspec": manifests.read_gemspec,
    "gradle": manifests.read_gradle,
    "bazel": manifests.read_bazel,
    "build-commands": manifests.read_build_commands,
    "script": scripts.read_script,
    "shell": scripts.read_shell,
    "javascript": scripts.read_javascript,
    "python": scripts.read_python,
    "ruby": scripts.read_ruby,
    "php": scripts.read_php,
    "rust": scripts.read_rust,
}


class Objects(Protocol):
    """What is needed of a `Repository`."""

    def listing(self, commit: str, most: int | None = None) -> Mapping[str, Entry] | None: ...
    def folders(self, commit: str, paths: Iterable[str]) -> Mapping[str, Mapping[str, Entry]]: ...
    def blobs_within(self, blobs: Sequence[str], max_bytes: int) -> Mapping[str, bytes]: ...


def with_references(objects: Objects, change: Change, tip: str, policy: Policy) -> Change:
    """The change, with how each of its files is reached."""
    if not change.contents_read or not change.files:
        return change
    search = _Search(objects, change, tip, policy)
    search.follow()
    return change._replace(references=search.references(), unfollowed=tuple(sorted(search.unfollowed)))


@lru_cache(maxsize=1024)
def _links_in(link: Link, text: str) -> frozenset[Link]:
    """Cached, since a backtest meets the same manifests in change after change."""
    return frozenset(READERS[link.reader](link, text))


def _folders_above(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(len(parts))]


class _Search:
    def __init__(self, objects: Objects, change: Change, tip: str, policy: Policy):
        self._objects, self._change, self._policy = objects, change, policy
        self._commits = list(dict.fromkeys((change.head, change.base, tip)))
        # Each version of each path that we have seen, and the paths in each folder that we have opened.
        self._entries: defaultdict[str, set[Entry]] = defaultdict(set)
        self._children: dict[str, set[str]] = {}
        self._texts: dict[str, str] = {}
        self._links: set[Link] = set()
        self.unfollowed: set[str] = set()

    def follow(self) -> None:
        due = set(self._roots())
        pages_changed = any(map(is_doc, self._change.paths))
        followed = redirects = 0
        while due:
            self._links |= due
            due = {link for link in due if link.how != "names"}
            self._open(folder for link in due for folder in self._folders_for(link))
            steps = [(link, path, entry) for link in due for path, entry in self._entries_for(link)]
            followed += len(steps)
            redirects += any(entry.mode == SYMLINK for _, _, entry in steps)
            if followed > MAX_LINKS or redirects > MAX_REDIRECTS:
                self.unfollowed.update(link.source for link, _, _ in steps)
                return
            self._read(entry.id for _, _, entry in steps)
            found = [link for step in steps for link in self._next_links(*step)]
            found += [child for link in due for child in self._inside(link)]
            due = {
                link
                for link in found
                if not f"{link.path}/".startswith(("../", "/"))
                if pages_changed or link.how != "names"
            } - self._links

    def references(self) -> dict[str, tuple[Reference, ...]]:
        """Letter case is ignored, as the file systems of macOS and Windows ignore it."""
        by_target = defaultdict(list)
        for link in self._links:
            by_target[link.path.lower()].append(link)
        globs = [link for link in self._links if link.how == "names" and "*" in link.path]
        references = {}
        for path in self._change.paths:
            lowered = path.lower()
            links = [link for folder in _folders_above(lowered) for link in by_target[folder] if link.whole]
            links += by_target[lowered] + [link for link in globs if fnmatchcase(lowered, link.path.lower())]
            if found := {
                Reference(link.how, link.source, link.detail if link.how == "includes" else "")
                for link in links
                if link.how and link.source != path and (link.how != "names" or is_doc(path))
            }:
                references[path] = tuple(sorted(found))
        return references

    def _roots(self) -> Iterator[Link]:
        change = self._change
        look_everywhere = any(map(is_often_referred_to, change.paths))
        listing = self._objects.listing(change.head, None if look_everywhere else SMALL_REPOSITORY)
        for path, entry in (listing or {}).items():
            if entry.mode == SYMLINK or may_be_root(path):
                self._entries[path].add(entry)
        # The base differs from the head only in the folders that lead to a changed file.
        folders = {folder for path in change.paths for folder in _folders_above(path)}
        while folders:
            self._open(folders)
            inside = (path for folder in folders for path in self._children[folder] if self._is_folder(path))
            folders = {
                path for path in inside if is_agents_folder(path, self._policy)
            } - self._children.keys()
        files = {path: entries for path, entries in self._entries.items() if not self._is_only_folder(path)}
        scripts_changed = any(is_often_referred_to(path) or scripts.is_script(path) for path in change.paths)
        return roots(files, self._policy, scripts_changed)

    def _is_folder(self, path: str) -> bool:
        return any(entry.mode == FOLDER for entry in self._entries.get(path, ()))

    def _is_only_folder(self, path: str) -> bool:
        return all(entry.mode in (FOLDER, SUBMODULE) for entry in self._entries[path])

    def _folders_for(self, link: Link) -> list[str]:
        if link.path == link.source or link.path.startswith("**"):
            return []
        return _folders_above(link.path) + ([link.path] if link.whole and link.how == "loads" else [])

    def _open(self, folders: Iterable[str]) -> None:
        new = set[str]()
        for folder in sorted(set(folders).difference(self._children)):
            # Most guesses at a folder are settled by its parent.
            parent = posixpath.dirname(folder)
            if parent in new or parent not in self._children or self._is_folder(folder):
                new.add(folder)
            self._children[folder] = set()
        for commit in self._commits if new else ():
            for folder, entries in self._objects.folders(commit, new).items():
                prefix = f"{folder}/" if folder else ""
                for name, entry in entries.items():
                    self._entries[prefix + name].add(entry)
                    self._children[folder].add(prefix + name)

    def _entries_for(self, link: Link) -> Iterator[tuple[str, Entry]]:
        """What must be read to go on from here: the file itself, and any symbolic link on the way to it."""
        for path in (*_folders_above(link.path)[1:], link.path):
            for entry in self._entries.get(path, ()):
                is_text = path == link.path and link.reader and entry.mode not in (FOLDER, SUBMODULE)
                if is_text or entry.mode == SYMLINK:
                    yield path, entry

    def _read(self, blobs: Iterable[str]) -> None:
        if due := sorted(set(blobs).difference(self._texts)):
            for blob, content in self._objects.blobs_within(due, self._policy.limits.file_bytes).items():
                # Without its NULs, a path in the UTF-16 that PowerShell saves and pip reads is still found.
                self._texts[blob] = content.replace(b"\0", b"").decode("utf-8-sig", errors="ignore")

    def _next_links(self, link: Link, path: str, entry: Entry) -> Iterable[Link]:
        text = self._texts.get(entry.id)
        if text is None:
            self.unfollowed.add(path)
            return ()
        if entry.mode == SYMLINK:
            return [link._replace(path=joined(posixpath.dirname(path), text + link.path[len(path) :]))]
        return _links_in(link, text)

    def _inside(self, link: Link) -> Iterator[Link]:
        """The files that a glob matches, and what is in a folder of instructions."""
        if "*" in link.path:
            anywhere = link.path.startswith("**")
            for path in list(self._entries if anywhere else self._children.get(link.folder, ())):
                if fnmatchcase(path, link.path) and "*" not in path:
                    yield link._replace(path=path)
        elif link.whole and link.how == "loads":
            for path in self._children.get(link.path, ()):
                may_hold_more = any(entry.mode in (FOLDER, SYMLINK) for entry in self._entries[path])
                yield link.to("loads", path, instructions.reader_for(path), whole=may_hold_more)
