"""What one process knows while it judges a repository's pull requests."""

import traceback
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from typing import NamedTuple

from prjudge.errors import PolicyError, explain
from prjudge.forges import Comment, Forge, PullRequest
from prjudge.model.settings import ModelSettings
from prjudge.policy import Policy
from prjudge.policy.load import named_policy
from prjudge.pull.ledger import Ledger, Signer, stored_ledger
from prjudge.pull.subject import pull_policy
from prjudge.verdict import Examination, Verdict


class Rules(NamedTuple):
    policy: Policy
    # Set when the repository's policy is broken. `policy` is then the default, by which people still clear.
    error: PolicyError | None = None

    def guards(self, pull: PullRequest, branch: str) -> bool:
        """Whether pull requests into this branch get the commit status."""
        named = any(fnmatchcase(branch, pattern) for pattern in self.policy.guarded_branches)
        # A broken policy cannot say which branches it guards.
        return named or branch == pull.default_branch or self.error is not None


class Session:
    def __init__(self, forge: Forge, settings: ModelSettings, policy_name: str | None = None):
        self.forge, self.settings, self.policy_name = forge, settings, policy_name
        self.signer = Signer.of(settings.signing_secret())
        # By pull request: what its comment held, with what is still to be written there.
        self.ledgers: defaultdict[int, Ledger] = defaultdict(Ledger)
        # By question, so that starting again costs nothing even with no key to sign with.
        self.answers: dict[object, Examination] = {}
        self.pool = ThreadPoolExecutor(4)
        self.cancelled = False

    def rules(self, pull: PullRequest) -> Rules:
        try:
            return Rules(pull_policy(self.forge, pull, self.policy_name))
        except PolicyError as error:
            return Rules(named_policy("default"), error)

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
