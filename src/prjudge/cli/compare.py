"""Set two files side by side: the records of two models, prompts or policies, or two runs of
`review --format json` on the same changes."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping

from prjudge import jsonl
from prjudge.errors import PrjudgeError
from prjudge.report.compare import compare_records
from prjudge.report.compare_reviews import StoredReview, compare_reviews, to_review
from prjudge.report.document import to_text
from prjudge.report.entries import Entry, to_entry


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("first", metavar="A", help="a file with one record or one review a line")
    parser.add_argument("second", metavar="B", help="another, on the same changes")


def run(options: Namespace, environ: Mapping[str, str]) -> int:
    names = options.first, options.second
    files = [list(jsonl.read(name, _item)) for name in names]
    if empty := [name for name, found in zip(names, files, strict=True) if not found]:
        raise PrjudgeError(f"{empty[0]} is empty: give the output of a backtest or of a review")
    records = [[item for item in found if isinstance(item, Entry)] for found in files]
    reviews = [[item for item in found if isinstance(item, StoredReview)] for found in files]
    if any(records) and any(reviews):
        raise PrjudgeError("these files mix verdicts and reviews: compare like with like")
    print(to_text(compare_reviews(names, *reviews) if any(reviews) else compare_records(names, *records)))
    return 0


def _item(record: jsonl.Json) -> Entry | StoredReview:
    return to_review(record) if record.get("kind") == "review" else to_entry(record)
