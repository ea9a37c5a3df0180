"""What one process knows while it judges a repository's pull requests."""

import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from functools import partial
from typing import NamedTuple

from prjudge.errors import PolicyError, explain
from prjudge.forges import Comment, Forge, PullRequest, PullSummary
from prjudge.model.settings import ModelSettings
from prjudge.policy import Policy
from prjudge.policy.load import named_policy
from prjudge.pull.history import Entry
from prjudge.pull.ledger import Ledger, Signer, stored_ledger
from prjudge.pull.subject import pull_policy, read_shared, target
from prjudge.verdict import Examination, Verdict


class Rules(NamedTuple):
    policy: Policy
    # Set when the repository's policy is broken. `policy` is then the default, by which people still clear.
    error: PolicyError | None = None
    # The shared policy that the caller gave is the one that cannot be loaded.
    shared_is_broken: bool = False

    def guards(self, pull: PullRequest, other: PullSummary | None = None) -> bool:
        """Whether this pull request, or another of its repository, gets the commit status."""
        branch = target(other or pull)
        named = any(fnmatchcase(branch, pattern) for pattern in self.policy.guarded_branches)
        # A broken policy cannot say which branches it guards.
        return named or branch == pull.default_branch or self.error is not None


class Session:
    def __init__(
        self,
        forge: Forge,
        settings: ModelSettings,
        policy_name: str | None = None,
        extends: str | None = None,
    ):
        self.forge, self.settings, self.policy_name, self.extends = forge, settings, policy_name, extends
        self.signer = Signer.of(settings.signing_secret())
        self.now: Callable[[], float] = time.time
        # By pull request: what its comment held, with what is still to be written there.
        self.ledgers: defaultdict[int, Ledger] = defaultdict(Ledger)
        # By pull request, the logins under which prjudge has set its statuses. A team may change tokens.
        self.publishers: dict[int, set[str]] = {}
        # A run that writes nothing may take their word for it, as a person's own run does the workflow's.
        self.only_reads = False
        # The entries of histories that this process made, which need no status to vouch for them.
        self.noted: set[str] = set()
        # By question, so that starting again costs nothing even with no key to sign with.
        self.answers: dict[object, Examination] = {}
        self.pool = ThreadPoolExecutor(4)
        self.cancelled = False
        # By the default branch's tip, the newest last.
        self.known_rules: dict[str, Rules] = {}

    def rules(self, pull: PullRequest) -> Rules:
        if pull.default_tip not in self.known_rules:
            self.known_rules[pull.default_tip] = self._read_rules(pull)
        return self.known_rules[pull.default_tip]

    def _read_rules(self, pull: PullRequest) -> Rules:
        try:
            return Rules(pull_policy(self.forge, pull, self.policy_name, self.extends))
        except PolicyError as error:
            try:
                return Rules(named_policy("default", self.extends, partial(read_shared, self.forge)), error)
            except PolicyError:
                return Rules(named_policy("default"), error, shared_is_broken=True)

    def note(self, number: int, entry: Entry) -> Ledger:
        """Add to the history, unless the entry is empty."""
        if entry == Entry():
            return self.ledgers[number]
        self.noted.add(text := str(entry._replace(place=len(self.ledgers[number].history))))
        return self.add_to_ledger(number, Ledger(history=(text,)))

    def stored(self, number: int, comments: Iterable[Comment]) -> Ledger:
        return stored_ledger(self.forge, comments, self.publishers.get(number, ()))

    def read_ledger(self, number: int, comments: Iterable[Comment]) -> Ledger:
        self.ledgers[number] = self.stored(number, comments).joined(self.ledgers[number])
        return self.ledgers[number]

    def add_to_ledger(self, number: int, news: Ledger) -> Ledger:
        self.ledgers[number] = self.ledgers[number].joined(news)
        return self.ledgers[number]

    def failed(self, verdict: Verdict, error: BaseException) -> Verdict:
        """No door sees an error that becomes a verdict, so its traceback is shown here if asked for."""
        self.cancelled |= isinstance(error, KeyboardInterrupt)
        if self.settings.environ.get("PRJUDGE_DEBUG"):
            for line in "".join(traceback.format_exception(error)).splitlines():
                self.settings.progress(line)
        return verdict.failed(*explain(error))
