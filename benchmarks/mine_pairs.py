"""Find changes whose later fix had to edit files that they did not touch, as input for context_recall.py.

A pair comes from a fix on the first-parent line that has at most 40 lines in two to four source files, and
whose replaced lines from the last 90 days `git blame` gives to one change. `needed` is what the fix edited in
the files that this change left alone. Some of those edits are incidental.
"""

import argparse
import json
import re
import subprocess

from prjudge.filekinds import kind_of
from prjudge.syntax.languages import language_of

MAX_LINES, RECENT_SECONDS, MAX_FILES_IN_CHANGE = 40, 90 * 86_400, 60


def git(clone, *arguments):
    return subprocess.run(["git", "-C", clone, *arguments], capture_output=True).stdout.decode(
        errors="replace"
    )


def is_source(path):
    return kind_of(path) == "source" and language_of(path)


def replaced(clone, old, new, path):
    """The (first line, count) on the old side of each hunk, and the count on its new side."""
    hunks = re.findall(r"(?m)^@@ -(\d+),?(\d*) \+\d+,?(\d*)", git(clone, "diff", "-U0", old, new, "--", path))
    return [(int(start), int(count or 1), int(added or 1)) for start, count, added in hunks]


def pair_for(clone, fix, time):
    paths = git(clone, "diff", "--name-only", "--no-renames", "--diff-filter=M", f"{fix}^", fix).splitlines()
    paths = list(filter(is_source, paths))
    hunks = {path: replaced(clone, f"{fix}^", fix, path) for path in paths} if 2 <= len(paths) <= 4 else {}
    if sum(count + added for found in hunks.values() for _, count, added in found) > MAX_LINES:
        return None
    changes = set()
    for path, found in hunks.items():
        if ranges := [f"-L{start},+{count}" for start, count, _ in found if count]:
            since = f"--since={time - RECENT_SECONDS}"
            blamed = git(clone, "blame", "--first-parent", "-ls", since, *ranges, f"{fix}^", "--", path)
            changes.update(re.findall(r"(?m)^[0-9a-f]{40}", blamed))
    if len(changes) != 1:
        return None
    [head] = changes
    touched = git(clone, "diff", "--name-only", "--no-renames", f"{head}^", head).splitlines()
    needed = []
    for path in sorted(set(paths).difference(touched)):
        since = replaced(clone, head, f"{fix}^", path)
        for line, count, _ in hunks[path] if git(clone, "ls-tree", head, "--", path) else ():
            # Back to the line's number as of the change.
            start = line
            for old_start, removed, added in since:
                if old_start <= start - added:
                    start -= added - removed
            needed.append({"path": path, "start": max(1, start), "end": max(1, start + max(1, count) - 1)})
    if not needed or len(touched) > MAX_FILES_IN_CHANGE:
        return None
    return {"base": git(clone, "rev-parse", f"{head}^").strip(), "head": head, "fix": fix, "needed": needed}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", metavar="OWNER/NAME")
    parser.add_argument("clone", metavar="CLONE")
    parser.add_argument("--most", type=int, default=24, help="stop after so many pairs, the newest first")
    options = parser.parse_args()
    heads = set()
    for row in git(
        options.clone, "log", "--first-parent", "-i", "--grep=fix", "--format=%H %ct"
    ).splitlines():
        fix, time = row.split()
        if (pair := pair_for(options.clone, fix, int(time))) and pair["head"] not in heads:
            heads.add(pair["head"])
            print(json.dumps({"repo": options.repo, **pair}), flush=True)
        if len(heads) == options.most:
            break


if __name__ == "__main__":
    main()
