"""What one process knows while it judges a repository's pull requests."""

import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from typing import NamedTuple

from prjudge.errors import PolicyError, explain
from prjudge.forges import Comment, Forge, PullRequest, PullSummary
from prjudge.model.settings import ModelSettings
from prjudge.policy import Policy
from prjudge.policy.load import named_policy
from prjudge.pull.history import Entry
from prjudge.pull.ledger import Ledger, Signer, stored_ledger
from prjudge.pull.subject import pull_policy, target
from prjudge.verdict import Examination, Verdict


class Rules(NamedTuple):
    policy: Policy
    # Set when the repository's policy is broken. `policy` is then the default, by which people still clear.
    error: PolicyError | None = None
    # A file of the caller's holds a shared policy.
    extended: bool = False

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
        # The entries of histories that this process made, which need no status to vouch for them.
        self.noted: set[str] = set()
        # By question, so that starting again costs nothing even with no key to sign with.
        self.answers: dict[object, Examination] = {}
        self.pool = ThreadPoolExecutor(4)
        self.cancelled = False
        self._rules: dict[str, Rules] = {}

    def rules(self, pull: PullRequest) -> Rules:
        if pull.default_tip not in self._rules:
            try:
                rules = Rules(pull_policy(self.forge, pull, self.policy_name))
            except PolicyError as error:
                rules = Rules(named_policy("default"), error, bool(self.extends))
            self._rules[pull.default_tip] = rules
        return self._rules[pull.default_tip]

    def note(self, number: int, entry: Entry) -> Ledger:
        """Add to the history, unless the entry is empty."""
        if entry == Entry():
            return self.ledgers[number]
        self.noted.add(text := str(entry._replace(place=len(self.ledgers[number].history))))
        return self.add_to_ledger(number, Ledger(history=(text,)))

    def read_ledger(self, number: int, comments: Iterable[Comment]) -> Ledger:
        self.ledgers[number] = stored_ledger(self.forge, comments).joined(self.ledgers[number])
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
