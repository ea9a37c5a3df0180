"""What the MCP tool `run_review` does: narrow a local change, review it, and comment on a Gitea issue."""

import hashlib
import posixpath
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from prjudge.context.head import read_part
from prjudge.errors import PrjudgeError
from prjudge.forges.connect import connect_repo
from prjudge.git.local import LocalRepository
from prjudge.model.provider import NeedsSignIn
from prjudge.model.settings import ModelSettings
from prjudge.policy import ReadShared
from prjudge.publish.guard import post_once, room
from prjudge.pull.marks import Marker
from prjudge.review.asking import Unreviewable
from prjudge.review.backlog.tickets import Backlog
from prjudge.review.short import ReviewType, ShortReview, review_briefly
from prjudge.review.sources import PUBLIC, ticket_brief
from prjudge.subject import Subject, local_subject


class Request(NamedTuple):
    project_root: str
    base_ref: str
    head_ref: str | None
    diff_paths: Sequence[str]
    issue_id: int | None
    review_type: ReviewType
    ticket: str | None = None
    language: str | None = None
    uncommitted: bool = False


def run_review(
    request: Request,
    settings: ModelSettings,
    policy_name: str | None = None,
    extends: str | None = None,
    read_shared: ReadShared | None = None,
) -> dict[str, Any]:
    """The status is ok, need_input for what the user can mend, or failed."""
    if not request.project_root.strip():
        return {"status": "need_input", "summary": "project_root is empty: give the repository's folder"}
    try:
        with LocalRepository(request.project_root, settings.environ) as repository:
            return _run(request, repository, settings, policy_name, extends, read_shared)
    except (Unreviewable, NeedsSignIn) as error:
        return {"status": "need_input", "summary": str(error)}
    except PrjudgeError as error:
        return {"status": "failed", "summary": str(error)}


def _run(
    request: Request,
    repository: LocalRepository,
    settings: ModelSettings,
    policy_name: str | None,
    extends: str | None,
    read_shared: ReadShared | None,
) -> dict[str, Any]:
    if not request.base_ref.strip():
        raise Unreviewable("base_ref is empty: name the branch that the change began from, such as main")
    settings.progress("reading the change")
    subject = local_subject(
        repository,
        request.base_ref,
        request.head_ref,
        policy_name,
        uncommitted=request.uncommitted,
        extends=extends,
        read_shared=read_shared,
    )
    if request.diff_paths:
        subject = _narrowed(subject, repository, request.diff_paths)
    brief = ticket_brief([request.ticket] if request.ticket else [], Backlog(settings.environ))
    language = request.language or subject.policy.language
    review = review_briefly(subject, settings, request.review_type, brief, language)
    summary, posted = review.summary, False
    if request.issue_id is not None:
        settings.progress(f"posting to issue {request.issue_id}")
        variant = (settings.depth, request.review_type, *filter(None, (request.ticket, request.language)))
        posted, news = _post_to_issue(
            review, repository, request.issue_id, settings.environ, variant, brief.private
        )
        summary += f"\n{news}"
    evidence = {
        "review_text": review.text(),
        "depth": settings.depth,
        "base_ref": request.base_ref,
        "head_ref": request.head_ref or "HEAD",
        "diff_lines": subject.change.lines_changed,
        "issue_comment_posted": posted,
        "issue_id": request.issue_id,
    }
    return {"status": "ok", "summary": summary, "evidence": evidence}


def _narrowed(subject: Subject, repository: LocalRepository, paths: Sequence[str]) -> Subject:
    """Only the files at or under these paths, which start from the repository's folder as git's do."""
    top = repository.ask("rev-parse", "--show-toplevel", ok=(0, 128))
    prefix = repository.ask("rev-parse", "--show-prefix")
    wanted = [
        posixpath.relpath(path, top) if top and posixpath.isabs(path) else posixpath.normpath(prefix + path)
        for path in paths
    ]
    if any(path.startswith(("../", "/")) or path == ".." for path in wanted):
        raise PrjudgeError("diff_paths names a path outside the repository: give paths from project_root")
    change = subject.change

    def is_wanted(path: str) -> bool:
        return any(
            each in (".", path) or path.startswith(f"{each}/") or fnmatchcase(path, each) for each in wanted
        )

    count = len(change.files)
    if not change.contents_read:
        change = read_part(subject, is_wanted)
    files = tuple(file for file in change.files if any(map(is_wanted, file.paths)))
    if count and not files:
        raise Unreviewable(f"diff_paths matches none of the {count} changed files: widen or drop it")
    return subject._replace(change=change._replace(files=files))


def _post_to_issue(
    review: ShortReview,
    repository: LocalRepository,
    number: int,
    environ: Mapping[str, str],
    variant: object,
    private: bool,
) -> tuple[bool, str]:
    """Whether the issue now has the review, and a clause on it. Each `variant` of a change posts once."""
    change = review.subject.change
    kind = f"run-review-{hashlib.sha256(ascii((variant, change.fingerprint)).encode()).hexdigest()[:12]}"
    heading = f"`{change.base[:12]}...{change.head[:12]}` {review.summary[:2000]}\n\n"
    try:
        if not (origin := repository.ask("config", "--get", "remote.origin.url", ok=(0, 1))):
            raise PrjudgeError("the repository has no `origin` remote")
        forge = connect_repo(origin, environ)
        if not forge.takes_local_reviews:
            raise PrjudgeError("`origin` is not on the Gitea that GITEA_URL names")
        # Gitea answers 500 to a comment on a missing issue, which would read as "unknown".
        issue = forge.issue(forge.repo, number)
        if private and not (issue.private or review.subject.policy.review.tickets_in_public):
            raise PrjudgeError(f"it used a ticket, but {PUBLIC}")
        marker = Marker(kind, forge.repo, number, change.base, change.head)
        posted = post_once(forge, marker, heading + review.text(room(forge, marker) - len(heading)))
    except PrjudgeError as error:
        return False, f"Not posted to issue {number}: {error}"
    if not posted.comment:
        return False, f"It is unknown whether issue {number} got the review: Gitea did not confirm the write"
    done = (
        "Posted" if posted.outcome == "posted" else "An earlier review of the same change is already posted"
    )
    return True, f"{done}: {posted.comment.url}"
