"""Read the facts of a change from git objects, whichever source brought them."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence

from prjudge.change import FOLDER, SUBMODULE, Change, ChangedFile, Side
from prjudge.errors import GitError
from prjudge.git.moves import stays_a_move
from prjudge.git.process import from_path, to_path
from prjudge.git.repository import Repository, ancestors
from prjudge.git.sizes import is_binary, too_large_to_read
from prjudge.policy import Limits

_DIFF = ("-r", "-z", "--raw", "--no-abbrev", "--ignore-submodules=none")

# Given the changed paths and `Change.folders`, the unchanged paths that gates need to see.
Companions = Callable[[Sequence[str], Mapping[str, frozenset[str]]], Iterable[str]]


def read_change(
    repository: Repository,
    base: str,
    head: str,
    tip: str,
    limits: Limits,
    companions: Companions,
    only: Callable[[str], bool] | None = None,
    is_hidden: Callable[[ChangedFile], object] = lambda file: False,
) -> Change:
    """`base` is the merge base, and `tip` is where the base branch stands now. `only` picks paths."""
    every = listed_files(repository, base, head)
    listed = [file for file in every if not only or only(file.path)]
    unread = Change(base, head, tuple(listed), contents_read=not listed)
    # A move is two rows here, and pairing them would mean reading them.
    most_moves = min(sum(not file.old for file in listed), sum(not file.new for file in listed))
    if not listed or len(listed) - most_moves >= limits.files:
        return unread

    paths = [file.path for file in listed]
    leading = {folder for path in paths for folder in ancestors(path)}
    folders = {
        folder: frozenset(f"{name}/" if entry.mode == FOLDER else name for name, entry in names.items())
        for folder, names in repository.folders(head, leading).items()
    }
    if too_large_to_read(repository, listed, limits, lambda old, new: stays_a_move(old, new, folders)):
        return unread

    beside = repository.entries(head, set(companions(paths, folders)).difference(paths))
    found = repository.entries(base, [f"{folder}/.gitattributes".lstrip("/") for folder in leading])
    rules = {path: entry.id for path, entry in found.items() if entry.mode.startswith("100")}
    wanted = [side.blob for file in listed for side in file.sides if side.mode != SUBMODULE]
    wanted += [entry.id for entry in beside.values()]
    contents = repository.blobs_within([*rules.values(), *wanted], limits.file_bytes)
    if missing := set(rules.values()).difference(contents):
        raise GitError(f"the base's .gitattributes ({min(missing)[:12]}) cannot be read: fetch it first")
    marks_any = any(b"linguist-generated" in contents[blob] for blob in rules.values())
    generated = generated_paths(repository, rules, paths) if marks_any else set()

    trees = repository.trees(base, head)
    files = _diff(repository, trees, listed, contents, "--find-renames", everything=listed == every)
    recast = set()
    # A hidden file needs a person anyway, and as an addition it would come out of hiding.
    for new, old in (file.paths for file in files if file.status == "renamed" and not is_hidden(file)):
        if (old in generated) != (new in generated) or not stays_a_move(old, new, folders):
            recast |= {old, new}
    if recast:
        halves = [file for file in listed if file.path in recast]
        files = [file for file in files if file.path not in recast]
        files += _diff(repository, trees, halves, contents, "--no-renames", everything=False)
    if len(files) >= limits.files:
        return unread

    old_paths = {file.old.path for file in files if file.old}
    gone = old_paths.difference(repository.entries(tip, old_paths)) if tip != base else set()
    marked = (
        file._replace(
            generated=file.path in generated, gone_from_base=bool(file.old and file.old.path in gone)
        )
        for file in files
    )
    texts = {path: to_text(contents.get(entry.id)) for path, entry in beside.items()}
    return Change(base, head, tuple(sorted(marked, key=lambda file: file.path)), True, folders, texts)


def listed_files(repository: Repository, base: str, head: str) -> list[ChangedFile]:
    """Paths, modes and blob ids alone, with a rename as a deletion and an addition."""
    return _parse_raw(repository.diff((*_DIFF, "--no-renames"), repository.trees(base, head)))[0]


def _diff(
    repository: Repository,
    trees: tuple[str, str],
    listed: list[ChangedFile],
    contents: Mapping[str, bytes],
    renames: str,
    everything: bool,
) -> list[ChangedFile]:
    """Attach patches. Git is kept away from blobs that are missing or too large."""
    unread = {file.path for file in listed if any(side.blob not in contents for side in file.sides)}
    paths = [] if everything else [f":(literal){file.path}" for file in listed]
    paths += [f":(exclude,literal){path}" for path in unread]
    rows, patches = _parse_raw(
        repository.diff((*_DIFF, "--patch", "--unified=3", renames, "-l0"), trees, paths)
    )
    sections = iter((b"\n" + patches).split(b"\ndiff --git ")[1:])
    files = []
    for row in rows:
        file, section = _with_contents(row, contents), next(sections)
        if file.old and file.new and file.old.mode[:3] != file.new.mode[:3]:
            next(sections)  # Git shows a file that becomes a link as a deletion and an addition.
        elif all(side.text is not None for side in file.sides) and (start := section.find(b"\n@@ ")) >= 0:
            # Git may cut the function name in a hunk's header in the middle of a character.
            file = file._replace(
                patch=section[start + 1 :].decode(errors="replace").removesuffix("\n") + "\n"
            )
        files.append(file)
    # A path names or skips all below it, which matters when a folder took a file's place.
    asked = {file.path for file in listed}
    files = [file for file in files if asked.issuperset(file.paths)]
    shown = {path for file in files for path in file.paths}
    return files + [
        _with_contents(file, contents) if file.path in unread else file
        for file in listed
        if file.path not in shown
    ]


def _parse_raw(output: bytes) -> tuple[list[ChangedFile], bytes]:
    """The rows of `diff-tree -z --raw`, and the patch text that follows them."""
    raw, _, patches = output.partition(b"\0\0")
    fields = iter(raw.rstrip(b"\0").split(b"\0") if raw else ())
    files = []
    for header in fields:
        old_mode, new_mode, old_blob, new_blob, status = header[1:].decode().split()
        old_path = to_path(next(fields))
        new_path = to_path(next(fields)) if status[0] == "R" else old_path
        old = None if status == "A" else Side(old_path, old_mode, old_blob)
        files.append(ChangedFile(old, None if status == "D" else Side(new_path, new_mode, new_blob)))
    return files, patches


def _with_contents(file: ChangedFile, contents: Mapping[str, bytes]) -> ChangedFile:
    def filled(side: Side | None) -> Side | None:
        if side is None:
            return None
        text = to_text(contents.get(side.blob))
        return side._replace(text=text, binary=contents.get(side.blob) if text is None else None)

    return file._replace(old=filled(file.old), new=filled(file.new))


def to_text(content: bytes | None) -> str | None:
    try:
        return None if content is None or is_binary(content) else content.decode()
    except UnicodeDecodeError:
        return None


def generated_paths(repository: Repository, rules: Mapping[str, str], paths: Sequence[str]) -> set[str]:
    """The paths that `git check-attr` calls generated, with an index of just the base's attribute files."""
    index = {"GIT_INDEX_FILE": os.path.join(repository.folder, f"attributes-{os.urandom(8).hex()}")}
    listing = from_path("".join(f"100644 {blob}\t{path}\0" for path, blob in rules.items()))
    repository.run("update-index", "-z", "--index-info", stdin=listing, environment=index)
    question = from_path("".join(f"{path}\0" for path in paths))
    ask = ("check-attr", "--cached", "-z", "--stdin", "linguist-generated")
    fields = repository.run(*ask, stdin=question, environment=index).split(b"\0")
    os.remove(index["GIT_INDEX_FILE"])
    answers = zip(fields[::3], fields[2::3], strict=False)
    return {to_path(path) for path, value in answers if value in (b"set", b"true")}
