"""Review a pull request, and post the review only when that is allowed."""

from collections.abc import Mapping
from typing import NamedTuple

from prjudge.errors import PrjudgeError
from prjudge.forges import Forbidden, Forge, PullRequest
from prjudge.model.settings import ModelSettings
from prjudge.policy import Policy
from prjudge.pull.confirm import Closed, Moved, confirm_unmoved
from prjudge.pull.marks import Marker
from prjudge.pull.subject import pull_policy, pull_subject
from prjudge.review.asking import check_reviewable, required_model
from prjudge.review.backlog.tickets import Backlog
from prjudge.review.full import make_review
from prjudge.review.markdown import to_markdown
from prjudge.review.posting import MESSAGES, post_review
from prjudge.review.result import Brief, ReviewOutcome
from prjudge.review.sources import PARTIAL_GAPS, PUBLIC, PullReader
from prjudge.review.stored import posted_reviews
from prjudge.review.writer import plain

# Each start pays for the model again.
MAX_STARTS = 3


class Mode(NamedTuple):
    """Settled before anything is read."""

    preview: bool = False
    post_partial: bool = False
    # None leaves these to the policy.
    inline: bool | None = None
    language: str | None = None
    # What is returned goes to the repository's CI log, so whoever can see the repository can read it.
    logged: bool = False
    # Review again though this change has its review.
    refresh: bool = False
    # A file with the shared policy, for a policy that is still to be loaded.
    extends: str | None = None


def in_ci(environ: Mapping[str, str]) -> bool:
    return any(environ.get(name, "").lower() not in ("", "0", "false") for name in ("CI", "GITHUB_ACTIONS"))


def add_review(
    forge: Forge, number: int, settings: ModelSettings, policy: Policy | str | None = None
) -> ReviewOutcome:
    """For the Action. A failure is an outcome too, and all of it is fit for the repository's log."""
    try:
        return review_pull(forge, number, settings, Mode(logged=True), policy)
    except PrjudgeError as error:
        return ReviewOutcome("failed", f"no review: {error}")


def review_pull(
    forge: Forge,
    number: int,
    settings: ModelSettings,
    mode: Mode,
    policy: Policy | str | None = None,
    backlog: Backlog | None = None,
) -> ReviewOutcome:
    backlog = backlog or Backlog(settings.environ)
    for _ in range(MAX_STARTS):
        try:
            return _review_once(forge, forge.pull(number), settings, mode, policy, backlog)
        except Moved:
            settings.progress("the pull request changed meanwhile, so that review is dropped")
    return ReviewOutcome("moved", f"not posted: the pull request changed during each of {MAX_STARTS} reviews")


def _review_once(
    forge: Forge,
    pull: PullRequest,
    settings: ModelSettings,
    mode: Mode,
    policy: Policy | str | None,
    backlog: Backlog,
) -> ReviewOutcome:
    if not pull.open and not mode.preview:
        return ReviewOutcome(
            "closed", "not reviewed: the pull request is closed; a preview would still print one"
        )
    marker = Marker("review", forge.repo, pull.number, forge.merge_base(pull.base_tip, pull.head), pull.head)
    comments = forge.comments(pull.number)
    outcome = ReviewOutcome("preview", "a preview posts nothing", base=marker.base, head=marker.head)
    posted = posted_reviews(forge, comments)
    policy = policy if isinstance(policy, Policy) else pull_policy(forge, pull, policy, mode.extends)
    settings.progress("reading the change and its requirements")
    may_show = pull.private or policy.review.tickets_in_public or not mode.logged
    reader = PullReader(forge, pull, policy, backlog, may_show)
    tickets, last = reader.read_tickets(), posted[-1] if posted else None
    # A ticket that cannot be read today is not known to have changed, unless it never could be read whole.
    comparable = not reader.partial or (mode.post_partial and last and last.was_partial)
    if (
        last
        and last.is_current(marker, tickets if comparable else None)
        and not (mode.preview or mode.refresh)
    ):
        outcome = outcome._replace(status="exists", message=MESSAGES["exists"], url=last.comment.url)
        return outcome._replace(markdown=last.markdown, stored=last.record)

    model = required_model(settings, policy)
    subject = pull_subject(forge, pull, policy)
    check_reviewable(subject)
    brief = reader.brief(comments)
    if any(gap.kind == "gap-public" for gap in brief.gaps) and not (mode.preview or mode.post_partial):
        return outcome._replace(status="private", message=f"not reviewed: it links a ticket, but {PUBLIC}")

    refs, earlier = (pull.base_ref, pull.head_ref), last.findings if last else ()
    review = make_review(model, subject, brief, refs, mode.language, pull.url, earlier)
    shown = outcome._replace(review=review, markdown=to_markdown(review))
    if mode.preview:
        return shown
    settings.progress("checking that the review may be posted")
    try:
        now = confirm_unmoved(forge, pull, marker.base)
    except Closed:
        return shown._replace(status="closed", message="not posted: the pull request was closed meanwhile")
    if brief.private and not (now.private or policy.review.tickets_in_public):
        refused = outcome if mode.logged else shown
        return refused._replace(status="private", message=f"not posted: it used a ticket, but {PUBLIC}")
    if brief.partial and not mode.post_partial:
        return shown._replace(status="partial", message=_why_partial(brief))
    inline = policy.review.inline if mode.inline is None else mode.inline
    try:
        status, message, url = post_review(
            forge, pull, marker, review, tickets, posted, subject.change if inline else None
        )
    except Forbidden as error:
        return shown._replace(status="forbidden", message=f"not posted: {error}")
    return shown._replace(status=status, message=message, url=url)


def _why_partial(brief: Brief) -> str:
    kinds = PARTIAL_GAPS | {"gap-issue", "gap-closing"}
    gaps = "; ".join(plain(gap) for gap in brief.gaps if gap.kind in kinds)
    return f"not posted, since its requirements were not all read (--post-partial posts it anyway). {gaps}"
