"""Measure how much of what a later fix had to edit is in the context of the change that it fixed.

Each line of PAIRS is {"repo", "base", "head", "needed": [{"path", "start", "end"}]}, with lines as of `head`.
mine_pairs.py finds such pairs in a clone. "Files" is the share of the needed files among the first 20
untouched files shown, as a mean over pairs. "Ranges" is the share of the needed ranges that overlap a
snippet. docs/context.md has the figures.

The first set was model-selected from commit messages in Saleor, Woodpecker, Outline, Mastodon, Authelia,
Wagtail, Tailscale, Anki and Caddy. The second was mined from BookStack, Jellyfin, Tusky, Helix, NetBox and
NewPipe. The ranking's weights were fitted to both, and to 299 more pairs mined from the first's repositories.
The third was mined with `--most 18` from Koel, Halo, Documenso, Trivy, PDM, Swiftfin and Syft, and played no
part. All include incidental edits.
"""

import argparse
import json
import os
import time
from collections import defaultdict
from statistics import mean, median
from typing import NamedTuple

from prjudge.context.retrieve import gather
from prjudge.errors import PrjudgeError
from prjudge.git.local import LocalRepository
from prjudge.subject import local_subject

FIRST_FILES = 20


class Result(NamedTuple):
    files: float
    # Whether each needed range overlaps a snippet.
    ranges: list[bool]
    characters: int
    seconds: float


def measure(pair, clone):
    start = time.perf_counter()
    with LocalRepository(clone, os.environ) as repository:
        subject = local_subject(repository, pair["base"], pair["head"], "default")
        try:
            snippets = gather(subject)
        except PrjudgeError as error:
            print(f"{pair['head']} counts as a miss: {error}")
            snippets = []
    untouched = dict.fromkeys(each.path for each in snippets if each.path not in subject.change.paths)
    needed = {each["path"] for each in pair["needed"]}
    return Result(
        len(needed.intersection(list(untouched)[:FIRST_FILES])) / len(needed),
        [
            any(
                s.path == each["path"] and s.start <= each["end"] and each["start"] <= s.end for s in snippets
            )
            for each in pair["needed"]
        ],
        sum(len(each.text) for each in snippets),
        time.perf_counter() - start,
    )


def row(name, results):
    cells = (
        name,
        len(results),
        f"{mean(each.files for each in results):.0%}",
        f"{mean(mean(each.ranges) for each in results):.0%}",
        f"{mean(found for each in results for found in each.ranges):.0%}",
        f"{median(each.characters for each in results):,.0f}",
        f"{median(each.seconds for each in results):.2f} / {max(each.seconds for each in results):.2f}",
    )
    return f"| {' | '.join(map(str, cells))} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pairs", metavar="PAIRS")
    parser.add_argument("clones", metavar="CLONES", help="where each clone is, such as clones/{owner}/{name}")
    options = parser.parse_args()
    by_repository = defaultdict(list)
    with open(options.pairs, encoding="utf-8-sig") as lines:
        for pair in map(json.loads, filter(str.strip, lines)):
            owner, name = pair["repo"].split("/")
            by_repository[pair["repo"]].append(measure(pair, options.clones.format(owner=owner, name=name)))
    print("| Repository | Pairs | Files | Ranges by pair | Ranges pooled | Characters | Median / most s |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, results in by_repository.items():
        print(row(name, results))
    print(row("All", [result for results in by_repository.values() for result in results]))


if __name__ == "__main__":
    main()
