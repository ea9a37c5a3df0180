"""A repository's objects, brought through GitHub's API and checked against their ids.

Only the folders that a change touches are asked for, so the size of a repository costs nothing. What the API
cannot give faithfully or cheaply (thousands of folders, a name that is not UTF-8, many images) comes by one
git fetch, so the result never depends on the way that it came.
"""

import base64
import hashlib
import posixpath
import struct
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from prjudge.change import FOLDER, SUBMODULE
from prjudge.forges.fetch import FetchedObjects, Remote, object_id
from prjudge.forges.github import queries
from prjudge.forges.http import together
from prjudge.git.process import from_path, to_path
from prjudge.git.repository import Entry, ancestors
from prjudge.policy.places import CODEOWNERS_PATHS, POLICY_PATHS, RULE_FOLDERS

# GitHub cuts a blob's text here.
MAX_TEXT_BYTES = 512_000
# A query must finish within GitHub's ten seconds.
BATCH_OBJECTS, BATCH_BYTES = 200, 4_000_000
# Past these, one git fetch is cheaper, and spends none of the rate limit.
MAX_FOLDERS, MAX_BATCHES, MAX_SINGLE_BLOBS = 1400, 4, 2
# More than a file takes in a listing, with its share of the folders.
LISTED_FILE_BYTES = 500
# Nearly every run reads these, so they come along with the first folders asked of a commit.
USUAL_FILES = (*POLICY_PATHS, *CODEOWNERS_PATHS)

Folder = dict[str, Entry]
_PACK_TYPES = {"tree": 2, "blob": 3}


class GitHubObjects(FetchedObjects):
    def __init__(
        self, remote: Remote, get: Callable[..., Any], query: Callable[[str, Mapping[str, object]], Any]
    ):
        super().__init__(remote)
        self._get, self._query = get, query
        # Of every commit that we know anything of, and of every tree whose entries we know.
        self._roots: dict[str, str] = {}
        self._folders: dict[str, Folder] = {}
        self._stored: set[str] = set()
        # By head: the paths that GitHub says it changes, and a base that it was compared with.
        self._hints: dict[str, Sequence[str]] = {}
        self._bases: dict[str, str] = {}

    def expect(self, head: str, paths: Sequence[str], roots: Mapping[str, str]) -> None:
        """A comparison's paths are cut at 300, so they only say which folders to ask for first."""
        self._hints[head] = paths
        self._roots |= roots

    def tree(self, commit: str) -> str:
        with self._lock:
            if commit not in self._trees and self._bases.get(commit) in self._trees:
                self._trees[commit] = self._roots[commit]
            return super().tree(commit)

    def trees(self, base: str, head: str) -> tuple[str, str]:
        with self._lock:
            due = self._unknown_differences(object_id(base), object_id(head))
            if due:
                hinted = {folder for path in self._hints.get(head, ()) for folder in ancestors(path)}
                due |= {(commit, path) for commit in (base, head) for path in self._walk(commit, hinted)[1]}
            asked: set[tuple[str, str]] = set()
            while due:
                if due & asked or not self._ask_for_folders(due, MAX_FOLDERS - len(asked)):
                    return super().trees(base, head)
                asked |= due
                due = self._unknown_differences(base, head)
            new = self._folders.keys() - self._stored
            self._store("tree", {tree: _tree_bytes(self._folders[tree]) for tree in new})
            self._bases[head] = base
            return self._roots[base], self._roots[head]

    def _unknown_differences(self, base: str, head: str) -> set[tuple[str, str]]:
        """The (commit, path) of the topmost folders that differ and whose entries are not known."""
        unknown = set()
        waiting: list[tuple[str, str | None, str | None]] = [
            ("", self._roots.get(base, base), self._roots.get(head, head))
        ]
        while waiting:
            path, *trees = waiting.pop()
            old, new = (self._folders.get(tree) if tree else {} for tree in trees)
            if old is None or new is None:
                unknown |= {(commit, path) for commit, known in ((base, old), (head, new)) if known is None}
                continue
            for name in {name for name, entry in old.items() ^ new.items() if entry.mode == FOLDER}:
                waiting.append((posixpath.join(path, name), _subtree(old, name), _subtree(new, name)))
        return unknown

    def folders(self, commit: str, paths: Iterable[str]) -> dict[str, Folder]:
        wanted = set(paths)
        with self._lock:
            found, unknown = self._walk(object_id(commit), wanted)
            if unknown and commit not in self._trees:
                self._ask_for_folders({(commit, path) for path in unknown}, MAX_FOLDERS)
                found, unknown = self._walk(commit, wanted)
        return super().folders(commit, wanted) if unknown else found

    def listing(self, commit: str, most: int | None = None) -> dict[str, Entry] | None:
        with self._lock:
            if commit not in self._trees and self._bases.get(commit) not in self._trees:
                self.folders(commit, [""])
                reply = self._get(f"/git/trees/{commit}?recursive=1", most and most * LISTED_FILE_BYTES)
                if most and (not reply or sum(entry["type"] != "tree" for entry in reply["tree"]) > most):
                    return None
                self._keep_listing(commit, reply["tree"])
            return super().listing(commit, most)

    def _walk(self, commit: str, paths: Iterable[str]) -> tuple[dict[str, Folder], set[str]]:
        """The folders that are known, and the paths to ask for to settle the others."""
        found, unknown = {}, set[str]()
        for path in paths:
            names = path.split("/") if path else []
            tree = self._roots.get(commit, "")
            for depth in range(len(names) + 1):
                if (folder := self._folders.get(tree)) is None:
                    unknown.update("/".join(names[:end]) for end in range(depth, len(names) + 1))
                    break
                if depth == len(names):
                    found[path] = folder
                elif below := _subtree(folder, names[depth]):
                    tree = below
                else:
                    break
        return found, unknown

    def _ask_for_folders(self, places: set[tuple[str, str]], most: int) -> bool:
        """False if they are too many, or if a path cannot stand in a query."""
        if len(places) > most or not all(path.isprintable() for _, path in places):
            return False
        asked = {f"{commit}:{path}": queries.FOLDER for commit, path in sorted(places)}
        strangers = {commit for commit, _ in places}.difference(self._roots)
        for commit in sorted(strangers):
            asked[commit] = queries.ROOT
            asked |= {f"{commit}:{path}": queries.BLOB for path in USUAL_FILES}
            asked |= {f"{commit}:{path}": queries.FOLDER for path in RULE_FOLDERS}
        answers = self._ask(asked)
        self._roots |= {commit: answers[commit]["tree"]["oid"] for commit in strangers & answers.keys()}
        for answer in answers.values():
            entries = answer.get("entries") or ()
            names = (to_path(base64.b64decode(entry["nameRaw"])) for entry in entries)
            folder = {n: Entry(f"{e['mode']:o}", e["oid"]) for n, e in zip(names, entries, strict=True)}
            if "entries" in answer and _hash("tree", _tree_bytes(folder)) == answer["oid"]:
                self._folders[answer["oid"]] = folder
                self._sizes |= {
                    e["oid"]: e["size"] for e in entries if f"{e['mode']:o}" not in (FOLDER, SUBMODULE)
                }
        self._keep_texts(answers.values())
        return True

    def _keep_listing(self, commit: str, listed: Iterable[Mapping[str, Any]]) -> None:
        """Turn a listing back into git's trees. One that was cut or re-encoded has the wrong ids."""
        by_path: dict[str, Folder] = defaultdict(dict)
        ids = {"": self._roots.get(commit, "")}
        for entry in listed:
            folder, _, name = entry["path"].rpartition("/")
            by_path[folder][name] = Entry(entry["mode"].lstrip("0"), entry["sha"])
            if entry["type"] == "tree":
                ids[entry["path"]] = entry["sha"]
            elif entry["type"] == "blob" and "size" in entry:
                self._sizes[entry["sha"]] = entry["size"]
        contents = {tree: _tree_bytes(by_path[path]) for path, tree in ids.items()}
        if all(_hash("tree", content) == tree for tree, content in contents.items()):
            self._store("tree", contents)
            self._folders |= {tree: by_path[path] for path, tree in ids.items()}
            self._trees[commit] = ids[""]

    def _learn_sizes(self, blobs: list[str]) -> None:
        answers = self._ask(dict.fromkeys(blobs, queries.BLOB_SIZE))
        self._sizes |= {blob: answer["byteSize"] for blob, answer in answers.items()}

    def _bring_blobs(self, blobs: list[str]) -> None:
        small = [blob for blob in blobs if self._sizes[blob] <= MAX_TEXT_BYTES]
        if len(blobs) - len(small) <= MAX_SINGLE_BLOBS and len(list(self._batches(small))) <= MAX_BATCHES:
            self._keep_texts(self._ask(dict.fromkeys(small, queries.BLOB)).values())
        left = [blob for blob in blobs if blob not in self._stored]
        # A reply takes several times its file's size in memory, and a fetch none.
        if len(left) <= MAX_SINGLE_BLOBS and all(self._sizes[blob] <= BATCH_BYTES for blob in left):
            replies = together(lambda blob: self._get(f"/git/blobs/{blob}"), left)
            self._keep_blobs({reply["sha"]: base64.b64decode(reply["content"]) for reply in replies})
        super()._bring_blobs([blob for blob in left if blob not in self._stored])

    def _keep_texts(self, answers: Iterable[Mapping[str, Any]]) -> None:
        texts = (answer for answer in answers if answer.get("text") is not None)
        self._keep_blobs({answer["oid"]: answer["text"].encode(errors="replace") for answer in texts})

    def _keep_blobs(self, contents: Mapping[str, bytes]) -> None:
        """GitHub cuts long text and re-encodes what is not UTF-8. The id tells."""
        self._store("blob", {blob: data for blob, data in contents.items() if _hash("blob", data) == blob})

    def _ask(self, shapes: Mapping[str, str]) -> dict[str, Any]:
        """What GitHub has for each of these expressions, in the shape given."""

        def read(names: Sequence[str]) -> dict[str, Any]:
            variables = {f"o{place}": name for place, name in enumerate(names)}
            found = self._query(queries.objects([shapes[name] for name in names]), variables)
            return {name: found[alias] for alias, name in variables.items() if found[alias]}

        return {name: one for found in together(read, self._batches(shapes)) for name, one in found.items()}

    def _batches(self, names: Iterable[str]) -> Iterator[list[str]]:
        batch: list[str] = []
        weight = 0
        for name in names:
            if len(batch) == BATCH_OBJECTS or weight + self._sizes.get(name, 0) > BATCH_BYTES:
                yield batch
                batch, weight = [], 0
            batch.append(name)
            weight += self._sizes.get(name, 0)
        if batch:
            yield batch

    def _store(self, kind: str, contents: Mapping[str, bytes]) -> None:
        if contents:
            self.run("index-pack", "--stdin", stdin=_pack(kind, list(contents.values())))
            self._stored.update(contents)


def _subtree(folder: Folder, name: str) -> str | None:
    entry = folder.get(name)
    return entry.id if entry and entry.mode == FOLDER else None


def _hash(kind: str, content: bytes) -> str:
    return hashlib.sha1(b"%s %d\0%s" % (kind.encode(), len(content), content)).hexdigest()


def _tree_bytes(folder: Folder) -> bytes:
    # Git sorts a folder as if its name ended in a slash.
    rows = sorted((from_path(f"{name}/" if e.mode == FOLDER else name), e) for name, e in folder.items())
    return b"".join(
        b"%s %s\0%s" % (entry.mode.encode(), name.removesuffix(b"/"), bytes.fromhex(entry.id))
        for name, entry in rows
    )


def _pack(kind: str, contents: Sequence[bytes]) -> bytes:
    """Objects in git's pack format, the one way to hand it thousands of trees at once."""
    pack = bytearray(struct.pack(">4sII", b"PACK", 2, len(contents)))
    for content in contents:
        byte, rest = _PACK_TYPES[kind] << 4 | len(content) & 15, len(content) >> 4
        while rest:
            pack.append(byte | 128)
            byte, rest = rest & 127, rest >> 7
        pack += bytes([byte]) + zlib.compress(content, 0)
    return bytes(pack) + hashlib.sha1(pack).digest()
