"""How a pull request stands now: its verdict, with what was said before and what people say. Only reads."""

import traceback
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from typing import NamedTuple

from prjudge.clearing import clear, was_read
from prjudge.errors import PolicyError, explain
from prjudge.forges import Comment, Forge, PullRequest, Review
from prjudge.judge import conclude, plan, unjudged
from prjudge.model.settings import ModelSettings
from prjudge.policy import Policy
from prjudge.policy.load import POLICY_PATHS, named_policy
from prjudge.policy.owners import CODEOWNERS_PATHS
from prjudge.publish.guard import Moved, confirm_unmoved
from prjudge.publish.ledger import Ledger, Signer, find_ledger
from prjudge.publish.memory import Memory
from prjudge.publish.voices import Listener, last_words, override_comments
from prjudge.pull_subject import pull_policy, pull_subject
from prjudge.verdict import UNJUDGED, Examination, Verdict


class Rules(NamedTuple):
    policy: Policy
    # Set when the repository's policy is broken. `policy` is then the default, by which people still clear.
    error: PolicyError | None = None

    def guards(self, pull: PullRequest, branch: str) -> bool:
        """Whether pull requests into this branch get the commit status."""
        named = any(fnmatchcase(branch, pattern) for pattern in self.policy.guarded_branches)
        # A broken policy cannot say which branches it guards.
        return named or branch == pull.default_branch or self.error is not None


class Standing(NamedTuple):
    """A verdict with all that it rests on."""

    pull: PullRequest
    rules: Rules
    verdict: Verdict
    ledger: Ledger
    # Empty until `Referee.hear`.
    comments: Sequence[Comment] = ()
    reviews: Sequence[Review] = ()

    @property
    def on_the_models_word(self) -> bool:
        """Whether it is an approval that a rival run's stop would overrule."""
        return self.verdict.approved and not self.verdict.cleared_by

    def stopped_in(self, ledger: Ledger) -> bool:
        policy = self.verdict.policy
        return bool(policy and ledger.stop(policy.hash, self.verdict.fingerprint))


class Referee:
    """Judges one repository's pull requests, and pays for no change twice."""

    def __init__(self, forge: Forge, settings: ModelSettings, policy_name: str | None = None):
        self.forge, self._settings, self._policy_name = forge, settings, policy_name
        signer = Signer.of(settings.signing_secret())
        self._memory = Memory(forge.repo.lower(), signer, {})
        # By pull request, what this process has to add to its ledger.
        self.learnt: defaultdict[int, Ledger] = defaultdict(Ledger)
        self.pool = ThreadPoolExecutor(4)
        self.cancelled = False

    def has_model(self, number: int) -> bool:
        return self._settings.examiner(self.rules(self.forge.pull(number)).policy) is not None

    def verdict(self, number: int) -> Verdict:
        pull = self.forge.pull(number)
        standing = self.judge(pull, self.rules(pull), lambda: None)
        return (self.hear(standing) if pull.open else standing).verdict

    def rules(self, pull: PullRequest) -> Rules:
        try:
            return Rules(pull_policy(self.forge, pull, self._policy_name))
        except PolicyError as error:
            return Rules(named_policy("default"), error)

    def judge(self, pull: PullRequest, rules: Rules, before_asking: Callable[[], None]) -> Standing:
        """Our own verdict. A failure or a crash is one too, so that a person can clear it."""
        seen = Ledger()
        verdict = UNJUDGED._replace(head=pull.head, language=rules.policy.language)
        try:
            subject = pull_subject(self.forge, pull, rules.policy)
            if rules.error:
                verdict = unjudged(subject)._replace(policy=None)
                raise rules.error
            planned, examination = plan(subject), None
            planned = planned._replace(
                verdict=planned.verdict._replace(contents_read=was_read(subject.change))
            )
            verdict = planned.verdict
            if planned.asks_model:
                examiner = self._settings.examiner(rules.policy)
                about = subject.change.fingerprint, rules.policy.stamp.hash
                seen = self._stored(self.forge.comments(pull.number))
                # Even with no model, since an inert change that one has stopped would then pass.
                blank = examiner.blank if examiner else Examination("none", "", "quick")
                examination = self._memory.recall(blank, *about, seen)
                if examiner and not examination:
                    before_asking()
                    examination = examiner.examine(planned)
                    self._memory.keep(examination, *about)
            verdict = conclude(planned, examination)
        except Exception as error:
            verdict = self.failed(verdict, error)
        self._learn(pull, self._memory.learn(verdict))
        return Standing(pull, rules, verdict._replace(pull_request=pull.url), seen)

    def hear(self, standing: Standing) -> Standing:
        """Raise Moved if the pull request is no longer what was judged; else let people clear it."""
        pull, verdict, policy = standing.pull, standing.verdict, standing.rules.policy
        comments = self.pool.submit(self.forge.comments, pull.number)
        reviews = self.pool.submit(self.forge.reviews, pull.number)
        now = self._unmoved(pull, verdict)
        _confirm_no_rival_stop(standing, self._stored(comments.result()))
        ledger = self.ledger(pull.number, comments.result())
        if not verdict.approved and not pull.draft:
            listener = Listener(self.forge, now, verdict, policy, self._memory.signer, ledger)
            verdict = clear(verdict, listener.voices(reviews.result(), comments.result()), policy)
            unresolved = () if verdict.approved else tuple(sorted(listener.unresolved_teams))
            verdict = verdict.noting("unresolved-teams", unresolved)
            ledger = ledger.joined(Ledger(approvals=listener.noted))
        return Standing(now, standing.rules, verdict, ledger, comments.result(), reviews.result())

    def recheck(self, standing: Standing, commented: bool) -> None:
        """Raise Moved if anything that the verdict rests on has changed since `hear`."""
        pull, verdict = standing.pull, standing.verdict
        by_people = bool(verdict.cleared_by) or not verdict.approved
        overridable = by_people and bool(standing.rules.policy.clearing.overriders)
        stop_written = commented and standing.stopped_in(self.learnt[pull.number])
        reviews = self.pool.submit(self.forge.reviews, pull.number) if by_people else None
        wanted = overridable or stop_written or standing.on_the_models_word
        reading = self.pool.submit(self.forge.comments, pull.number) if wanted else None
        self._unmoved(pull, verdict)
        if reviews and last_words(reviews.result()) != last_words(standing.reviews):
            raise Moved(f"the reviews of {pull.url} changed meanwhile")
        comments = reading.result() if reading else []
        _confirm_no_rival_stop(standing, self._stored(comments))
        if stop_written and not standing.stopped_in(self._stored(comments)):
            raise Moved("another run overwrote the stop in our comment")
        if overridable and override_comments(comments) != override_comments(standing.comments):
            raise Moved(f"an override on {pull.url} changed meanwhile")

    def failed(self, verdict: Verdict, error: BaseException) -> Verdict:
        """No door sees an error that becomes a verdict, so its traceback is shown here if asked for."""
        self.cancelled |= isinstance(error, KeyboardInterrupt)
        if self._settings.environ.get("PRJUDGE_DEBUG"):
            for line in "".join(traceback.format_exception(error)).splitlines():
                self._settings.progress(line)
        return verdict.failed(*explain(error))

    def ledger(self, number: int, comments: Sequence[Comment]) -> Ledger:
        """What the comment holds, with what this process has learnt."""
        return self._stored(comments).joined(self.learnt[number])

    def adopt_stop(self, standing: Standing) -> None:
        """Stand by a rival run's stop of a change that we approved, although its findings are lost."""
        self._learn(standing.pull, self._memory.overrule(standing.verdict))

    def _learn(self, pull: PullRequest, news: Ledger) -> None:
        self.learnt[pull.number] = self.learnt[pull.number].joined(news)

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

    def _stored(self, comments: Sequence[Comment]) -> Ledger:
        found = find_ledger(self.forge, comments)
        return found[1] if found else Ledger()


def _confirm_no_rival_stop(standing: Standing, now: Ledger) -> None:
    if standing.on_the_models_word and standing.stopped_in(now) and not standing.stopped_in(standing.ledger):
        raise Moved("another run stopped this change meanwhile")


def current_verdict(
    forge: Forge, number: int, settings: ModelSettings, policy_name: str | None = None
) -> Verdict:
    """The verdict on a pull request, with nothing written."""
    return Referee(forge, settings, policy_name).verdict(number)
