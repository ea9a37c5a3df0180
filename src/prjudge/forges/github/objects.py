"""A repository's objects, brought through GitHub's API and checked against their ids.

What the API cannot give faithfully or cheaply (a truncated listing, a name that is not UTF-8, many images)
comes by one git fetch, so the result never depends on the way that it came.
"""

import base64
import hashlib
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
from prjudge.git.repository import Entry
from prjudge.policy import POLICY_PATHS
from prjudge.policy.owners import CODEOWNERS_PATHS

# GitHub cuts a blob's text here.
MAX_TEXT_BYTES = 512_000
# A query must finish within GitHub's ten seconds.
BATCH_OBJECTS, BATCH_BYTES = 200, 4_000_000
# Past these, one git fetch is cheaper, and spends none of the rate limit.
MAX_BATCHES, MAX_SINGLE_BLOBS = 4, 2
# Past this, one listing of the whole commit is.
MAX_SINGLE_FOLDERS = 50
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
        self._too_large_to_list = False

    def folders(self, commit: str, paths: Iterable[str]) -> dict[str, Folder]:
        """Without listing the whole commit, where that has not been done anyway."""
        wanted = set(paths)
        with self._lock:
            found, unknown = self._walk(object_id(commit), wanted)
            few = 0 < len(unknown) <= MAX_SINGLE_FOLDERS and all(path.isprintable() for path in unknown)
            if few and commit not in self._trees:
                self._ask_for_folders(commit, unknown)
                found, unknown = self._walk(commit, wanted)
        return super().folders(commit, wanted) if unknown else found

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
                elif (entry := folder.get(names[depth])) and entry.mode == FOLDER:
                    tree = entry.id
                else:
                    break
        return found, unknown

    def _ask_for_folders(self, commit: str, paths: set[str]) -> None:
        asked = {}
        if commit not in self._roots:
            paths = paths | {path.rpartition("/")[0] for path in USUAL_FILES}
            asked = {commit: queries.ROOT} | {f"{commit}:{path}": queries.BLOB for path in USUAL_FILES}
        asked |= {f"{commit}:{path}": queries.FOLDER for path in sorted(paths)}
        answers = self._ask(asked)
        if root := answers.get(commit):
            self._roots[commit] = root["tree"]["oid"]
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

    def _bring_trees(self, commits: list[str]) -> None:
        if self._too_large_to_list:
            super()._bring_trees(commits)
            return
        listings = together(lambda commit: self._get(f"/git/trees/{commit}", recursive=1), commits)
        unfaithful = [
            c for c, listing in zip(commits, listings, strict=True) if not self._rebuild(c, listing)
        ]
        if unfaithful:
            super()._bring_trees(unfaithful)

    def _rebuild(self, commit: str, listing: Mapping[str, Any]) -> bool:
        """Turn a listing back into git's trees, if they then have the ids that they should."""
        by_path: dict[str, Folder] = defaultdict(dict)
        ids = {"": self._roots.get(commit) or listing["sha"]}
        for entry in listing["tree"]:
            folder, _, name = entry["path"].rpartition("/")
            by_path[folder][name] = Entry(entry["mode"].lstrip("0"), entry["sha"])
            if entry["type"] == "tree":
                ids[entry["path"]] = entry["sha"]
            elif entry["type"] == "blob" and "size" in entry:
                self._sizes[entry["sha"]] = entry["size"]
        if listing["truncated"]:
            self._too_large_to_list = True
            return False
        if ids[""] == commit:
            # Asked for a commit, GitHub echoes the commit's id in place of its tree's.
            ids[""] = self._ask({commit: queries.ROOT}).get(commit, {}).get("tree", {}).get("oid", "")
        new = {tree: by_path[path] for path, tree in ids.items() if tree not in self._stored}
        contents = {tree: _tree_bytes(folder) for tree, folder in new.items()}
        if any(_hash("tree", content) != tree for tree, content in contents.items()):
            return False
        self._store("tree", contents)
        self._folders |= new
        self._trees[commit] = self._roots[commit] = ids[""]
        return True

    def note_root(self, commit: str, tree: str) -> None:
        self._roots[commit] = tree

    def _learn_sizes(self, blobs: list[str]) -> None:
        answers = self._ask(dict.fromkeys(blobs, queries.BLOB_SIZE))
        self._sizes |= {blob: answer["byteSize"] for blob, answer in answers.items()}

    def _bring_blobs(self, blobs: list[str]) -> None:
        small = [blob for blob in blobs if self._sizes[blob] <= MAX_TEXT_BYTES]
        if len(blobs) - len(small) <= MAX_SINGLE_BLOBS and len(list(self._batches(small))) <= MAX_BATCHES:
            self._keep_texts(self._ask(dict.fromkeys(small, queries.BLOB)).values())
        left = [blob for blob in blobs if blob not in self._stored]
        if len(left) <= MAX_SINGLE_BLOBS:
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


def _hash(kind: str, content: bytes) -> str:
    return hashlib.sha1(b"%s %d\0%s" % (kind.encode(), len(content), content)).hexdigest()


def _tree_bytes(folder: Folder) -> bytes:
    # Git sorts a folder as if its name ended in a slash.
    rows = sorted((from_path(name) + b"/" * (entry.mode == FOLDER), entry) for name, entry in folder.items())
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
