"""How a pull request stands now: its verdict, with what was said before and what people say. Only reads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from typing import NamedTuple

from prjudge.clearing import clear
from prjudge.errors import PolicyError, PrjudgeError
from prjudge.forges import Comment, Forge, PullRequest, Review
from prjudge.judge import Examiner, judge, unjudged
from prjudge.model.settings import ModelSettings
from prjudge.policy import Policy
from prjudge.policy.load import POLICY_PATHS, named_policy
from prjudge.policy.owners import CODEOWNERS_PATHS
from prjudge.publish.guard import Moved, confirm_unmoved
from prjudge.publish.ledger import Ledger, Signer, find_ledger
from prjudge.publish.memory import Memory, Remembering
from prjudge.publish.voices import Listener, last_words, override_comments
from prjudge.pull_subject import pull_policy, pull_subject
from prjudge.verdict import UNJUDGED, Verdict


class Rules(NamedTuple):
    policy: Policy
    # Set when the repository's policy is broken. `policy` is then the default, by which people still clear.
    error: PolicyError | None = None

    def guards(self, pull: PullRequest, branch: str) -> bool:
        """Whether pull requests into this branch get the commit status."""
        named = any(fnmatchcase(branch, pattern) for pattern in self.policy.guarded_branches)
        return named or branch == pull.default_branch


class Standing(NamedTuple):
    pull: PullRequest
    verdict: Verdict
    ledger: Ledger
    comments: list[Comment]
    reviews: list[Review]


class Bench:
    """Judges one repository's pull requests, and pays for no change twice."""

    def __init__(self, forge: Forge, settings: ModelSettings, policy_name: str | None = None):
        self.forge, self._settings, self._policy_name = forge, settings, policy_name
        signer = Signer.of(settings.environ.get("PRJUDGE_SIGNING_KEY"), settings.signing_secret())
        self._memory = Memory(forge.repo.lower(), signer, {})
        self._learnt: dict[int, Ledger] = {}
        self.pool = ThreadPoolExecutor(4)

    @property
    def has_key(self) -> bool:
        return self._settings.signing_secret() is not None

    def verdict(self, number: int) -> Verdict:
        pull = self.forge.pull(number)
        rules = self.rules(pull)
        verdict, seen = self.judge(pull, rules, lambda: None)
        return self.hear(pull, rules, verdict, seen).verdict if pull.open else verdict

    def rules(self, pull: PullRequest) -> Rules:
        try:
            return Rules(pull_policy(self.forge, pull, self._policy_name))
        except PolicyError as error:
            return Rules(named_policy("default"), error)

    def judge(
        self, pull: PullRequest, rules: Rules, before_asking: Callable[[], None]
    ) -> tuple[Verdict, Ledger]:
        """Our own verdict, and the ledger that it was reached with. A failure is a verdict too."""
        seen = Ledger()

        def read_ledger() -> Ledger:
            nonlocal seen
            seen = self._stored(self.forge.comments(pull.number))
            return seen

        def choose(policy: Policy) -> Examiner | None:
            examiner = self._settings.examiner(policy)
            return examiner and Remembering(examiner, self._memory, read_ledger, before_asking)

        verdict = UNJUDGED._replace(head=pull.head, language=rules.policy.language)
        try:
            subject = pull_subject(self.forge, pull, rules.policy)
            if rules.error:
                verdict = unjudged(subject)._replace(policy=None)
                raise rules.error
            verdict = judge(subject, choose)
        except PrjudgeError as error:
            verdict = verdict.failed(error.rule, str(error))
        learnt = self._learnt.get(pull.number, Ledger())
        self._learnt[pull.number] = learnt.joined(self._memory.learn(verdict))
        return verdict._replace(pull_request=pull.url), seen

    def hear(self, pull: PullRequest, rules: Rules, verdict: Verdict, seen: Ledger) -> Standing:
        """Raise Moved if the pull request is no longer what was judged; else let people clear it."""
        comments = self.pool.submit(self.forge.comments, pull.number)
        reviews = self.pool.submit(self.forge.reviews, pull.number)
        now = self._unmoved(pull, verdict)
        stored = self._stored(comments.result())
        _confirm_no_rival_stop(verdict, seen, stored)
        ledger = stored.joined(self._learnt[pull.number])
        if not verdict.approved and not pull.draft:
            listener = Listener(self.forge, now, verdict, rules.policy, self._memory.signer, ledger)
            verdict = clear(verdict, listener.voices(reviews.result(), comments.result()), rules.policy)
            unresolved = () if verdict.approved else tuple(sorted(listener.unresolved_teams))
            verdict = verdict.noting("unresolved-teams", unresolved)
            ledger = ledger.joined(Ledger(approvals=listener.noted))
        return Standing(now, verdict, ledger, comments.result(), reviews.result())

    def recheck(self, standing: Standing) -> None:
        """Raise Moved if anything that the verdict rests on has changed since `hear`."""
        pull, verdict = standing.pull, standing.verdict
        by_people = verdict.layer == "reviewer" or not verdict.approved
        reviews = self.pool.submit(self.forge.reviews, pull.number) if by_people else None
        overridden = any(each.kind == "override" for each in verdict.cleared_by)
        comments = (
            self.pool.submit(self.forge.comments, pull.number) if overridden or _rolled(verdict) else None
        )
        self._unmoved(pull, verdict)
        if reviews and last_words(reviews.result()) != last_words(standing.reviews):
            raise Moved(f"the reviews of {pull.url} changed meanwhile")
        if comments:
            _confirm_no_rival_stop(verdict, standing.ledger, self._stored(comments.result()))
        if comments and override_comments(comments.result()) != override_comments(standing.comments):
            raise Moved(f"an override on {pull.url} changed meanwhile")

    def _unmoved(self, pull: PullRequest, verdict: Verdict) -> PullRequest:
        now = confirm_unmoved(self.forge, pull, verdict.base)
        tips_moved = (now.default_tip, now.base_tip) != (pull.default_tip, pull.base_tip)
        if now.draft != pull.draft or (
            tips_moved and self._footing(now, verdict) != self._footing(pull, verdict)
        ):
            raise Moved(f"{pull.url} changed while it was being judged")
        return now

    def _footing(self, pull: PullRequest, verdict: Verdict) -> object:
        """All that the verdict takes from the tips of branches. A busy branch seldom changes any of it."""
        objects = self.forge.objects()
        return (
            objects.entries(pull.default_tip, POLICY_PATHS),
            objects.entries(pull.base_tip, CODEOWNERS_PATHS),
            set(objects.entries(pull.base_tip, verdict.paths)),
        )

    def _stored(self, comments: list[Comment]) -> Ledger:
        found = find_ledger(self.forge, comments)
        return found[1] if found else Ledger()


def _rolled(verdict: Verdict) -> bool:
    """Whether an approval rests on an answer that this process asked for, as a rival run may have too."""
    return (
        verdict.approved
        and not verdict.cleared_by
        and bool(verdict.examination and not verdict.examination.reused)
    )


def _confirm_no_rival_stop(verdict: Verdict, before: Ledger, now: Ledger) -> None:
    change = (verdict.policy.hash if verdict.policy else "", verdict.fingerprint)
    if _rolled(verdict) and now.stop(*change) and not before.stop(*change):
        raise Moved("another run stopped this change meanwhile")


def current_verdict(
    forge: Forge, number: int, settings: ModelSettings, policy_name: str | None = None
) -> Verdict:
    """The verdict on a pull request, with nothing written."""
    return Bench(forge, settings, policy_name).verdict(number)
