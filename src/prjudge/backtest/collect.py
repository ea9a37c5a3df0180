"""Gather the records of merged pull requests from the forge, and their outcomes from clones."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from prjudge.backtest.audit import audited, verdict_comments
from prjudge.backtest.mainline import Mainline, first_parents
from prjudge.backtest.outcomes import outcomes
from prjudge.backtest.pool import cores
from prjudge.backtest.progress import Progress
from prjudge.backtest.store import Store
from prjudge.forges import Forge, MergedPull
from prjudge.git.local import LocalRepository
from prjudge.jsonl import Json
from prjudge.pull.ledger import Signer
from prjudge.pull.marks import CONTEXT
from prjudge.render.stderr import tell
from prjudge.report.document import counted


def open_store(path: str) -> Store:
    # Two pull requests can have the same base and head.
    return Store(path, {"collected": True}, key=lambda record: (record["pull_request"], ""))


def collect(forge: Forge, store: Store, last: int, logins: Collection[str], signer: Signer) -> None:
    """Add those of the last merged pull requests that the store lacks."""
    # Whoever collects seldom holds the token that the workflow posted with.
    ours = {login.lower() for login in logins or (forge.actions_login, forge.me())}
    home = f"{forge.web_url}/{forge.repo}/".lower()
    known = [
        record
        for record in store.records.values()
        if record["pull_request"].lower().startswith(home) and _is_final(record, signer, bool(logins))
    ]
    pulls = list(_lacking(forge, known, last))
    progress, others = Progress(forge.repo), Counter[str]()
    for done, pull in enumerate(reversed(pulls), 1):
        record = audited(forge.repo, pull, forge.statuses(pull.head, CONTEXT), ours, signer)
        earlier = store.records.get((pull.url, ""))
        if earlier and "no-verdict" in record["audit"]["flags"] and "audit" not in earlier:
            # The comment has gone since an earlier release read it.
            record = earlier | {"audit": record["audit"]}
        store.add(record)
        if "no-verdict" in record["audit"]["flags"]:
            others.update({comment.author.login.lower() for comment in verdict_comments(pull)} - ours)
        progress(done, len(pulls))
    for login, count in others.most_common(1):
        tell(f"{counted(count, 'verdict')} by {login} did not count: if prjudge posts as that, add --login")


def _is_final(record: Json, signer: Signer, named_logins: bool) -> bool:
    """Reading it again would add nothing. A key or a login that was not given before may."""
    audit = record.get("audit")
    if not audit or (signer.key and audit["signature"] == "unchecked"):
        return False
    return not (named_logins and {"no-verdict", "foreign-green"}.intersection(audit["flags"]))


def _lacking(forge: Forge, known: Sequence[Json], last: int) -> Iterator[MergedPull]:
    """Newest first. Those that are known count towards `last` too."""
    dates = sorted(record["date"] for record in known)
    numbers = {int(record["pull_request"].rpartition("/")[2]) for record in known}
    for count, pull in enumerate(forge.merged_in_full(numbers), 1):
        place = count + len(dates) - bisect_right(dates, pull.merged_at)
        if place <= last:
            yield pull
        if place >= last:
            return


def add_outcomes(store: Store, clone: LocalRepository) -> set[str]:
    """Label each record whose merge is in the clone's default branch. Returns their repositories."""
    steps = first_parents(clone, clone.commits(clone.default_branch())[0])
    places = {step.id: place for place, step in enumerate(steps) if place}
    found = [
        record for record in store.records.values() if record.get("audit", {}).get("merge_commit") in places
    ]
    if not found:
        return set()
    first = min(places[record["audit"]["merge_commit"]] - record["audit"]["commits"] for record in found)
    mainline = Mainline(clone, steps[max(first - 1, 0) :])
    merges = {record["audit"]["merge_commit"] for record in found}
    landed = [
        mainline.merged_as(each["audit"]["merge_commit"], each["audit"]["commits"], merges) for each in found
    ]
    labels, unread = outcomes(clone, mainline, landed, cores(), Progress("labels, from fixes"))
    for record, outcome in zip(found, labels, strict=True):
        record.update(outcome.to_json())
    if unread:
        tell(f"{counted(unread, 'fix')} could not be read and gave no label: a full clone has all files")
    return {record["repository"] for record in found}
