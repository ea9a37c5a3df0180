"""The stand-in's REST routes, by their paths in GitHub's OpenAPI description."""

import base64
from functools import lru_cache

from support.github_server import Refusal, Reply

ROUTES = []
REPO = "/repos/{owner}/{repo}"
_USER_LINKS = """
avatar events followers following gists html organizations received_events repos starred subscriptions
"""
_REPOSITORY_LINKS = """
archive assignees blobs branches collaborators comments commits compare contents contributors deployments
downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels
languages merges milestones notifications pulls releases stargazers statuses subscribers subscription tags
teams trees
"""


def route(method, path, needs=None):
    """Adds `handler(hub, request, **parts of the path)` to every stand-in.

    `needs` is a permission, such as "statuses: write".
    """

    def register(handler):
        ROUTES.append((method, path, needs, handler))
        return handler

    return register


def found(thing):
    if thing is None:
        raise Refusal(404, "Not Found")
    return thing


def invalid(message):
    return Refusal(
        422, "Validation Failed", errors=[{"resource": "Thing", "code": "custom", "message": message}]
    )


def paged(hub, request, items):
    """One page, and its Link header."""
    size, page = min(int(request.query.get("per_page", 30)), 100), int(request.query.get("page", 1))
    link = f'<{hub.api_url}{request.path}?per_page={size}&page={page + 1}>; rel="next"'
    return items[(page - 1) * size : page * size], {"Link": link} if page * size < len(items) else {}


def identity(hub, number):
    return {"id": number, "node_id": f"node{number}", "url": f"{hub.api_url}/things/{number}"}


def user_json(hub, login):
    links = {f"{name}_url": f"{hub.url}/{name}" for name in _USER_LINKS.split()}
    kind = "Bot" if login.endswith("[bot]") else "User"
    return login and identity(hub, 1) | links | {
        "login": login,
        "type": kind,
        "site_admin": False,
        "gravatar_id": "",
    }


def repository_json(hub):
    owner, name = hub.name.split("/")
    return (
        identity(hub, 1)
        | {f"{link}_url": f"{hub.api_url}/{link}" for link in _REPOSITORY_LINKS.split()}
        | {"name": name, "full_name": hub.name, "owner": user_json(hub, owner), "private": hub.private}
        | {"html_url": hub.repo_url, "description": None, "fork": False}
    )


def commit_json(hub, commit):
    info, link = hub.repo.commit_info(commit), f"{hub.repo_url}/commit/{commit}"
    inner = {"author": None, "committer": None, "message": info.message, "comment_count": 0, "url": link}
    return {
        "sha": commit,
        "node_id": commit,
        **dict.fromkeys(("url", "html_url", "comments_url"), link),
        "commit": inner | {"tree": {"sha": info.tree, "url": link}},
        "author": None,
        "committer": None,
        "parents": [{"sha": parent, "url": link} for parent in info.parents],
    }


@route("GET", REPO + "/compare/{basehead}", "contents: read")
def compare(hub, request, basehead):
    base, head = (found(hub.repo.resolve(name)) for name in basehead.split("..."))
    merge_base = hub.repo.merge_base(base, head)
    if not merge_base:
        raise Refusal(404, f"No common ancestor between {base} and {head}.")
    ahead = hub.repo.between(base, head)
    behind = [] if merge_base == base else hub.repo.between(head, base)
    status = "diverged" if ahead and behind else "ahead" if ahead else "behind" if behind else "identical"
    return {
        **dict.fromkeys(("url", "html_url", "permalink_url", "diff_url", "patch_url"), hub.repo_url),
        "base_commit": commit_json(hub, base),
        "merge_base_commit": commit_json(hub, merge_base),
        "status": status,
        "ahead_by": len(ahead),
        "behind_by": len(behind),
        "total_commits": len(ahead),
        "commits": [commit_json(hub, commit) for commit in paged(hub, request, ahead)[0]],
        "files": [
            dict.fromkeys(("blob_url", "raw_url", "contents_url"), hub.repo_url)
            | dict.fromkeys(("additions", "deletions", "changes"), 0)
            | {"sha": head, "filename": path, "status": "modified"}
            for path in hub.repo.changed(merge_base, head)[:300]
        ],
    }


@route("GET", REPO + "/git/trees/{tree_sha}", "contents: read")
def tree(hub, request, tree_sha):
    root = found(hub.repo.resolve(f"{tree_sha}^{{tree}}"))
    entries, truncated = _tree_entries(hub.repo, root, "recursive" in request.query, hub.max_tree_entries)
    # Given a commit, GitHub answers with the commit's id and not its tree's.
    return {"sha": tree_sha, "tree": [*entries], "truncated": truncated}


@lru_cache(maxsize=4)
def _tree_entries(repo, root, recursive, most):
    rows = repo.walk(root) if recursive else repo.entries(root)
    entries, room, truncated = [], 7_000_000, False
    for mode, path, entry, size in rows:
        room -= len(path) + 120
        if truncated := room < 0 or len(entries) == most:
            break
        kind = {"040000": "tree", "160000": "commit"}.get(mode, "blob")
        row = {"path": path.decode(errors="replace"), "mode": mode, "type": kind, "sha": entry}
        entries.append(row if size is None else row | {"size": size})
    return entries, truncated


@route("GET", REPO + "/git/blobs/{file_sha}", "contents: read")
def blob(hub, request, file_sha):
    size = found(hub.repo.info(file_sha))[2]
    content = base64.encodebytes(hub.repo.read(file_sha)).decode()
    return {
        "sha": file_sha,
        "node_id": "",
        "url": hub.url,
        "size": size,
        "encoding": "base64",
        "content": content,
    }


def comment_json(hub, comment):
    return identity(hub, comment.id) | {
        "html_url": comment.url,
        "issue_url": comment.issue.url,
        "user": user_json(hub, comment.author),
        "body": comment.body,
        "created_at": comment.created_at,
        "updated_at": comment.edited_at or comment.created_at,
        "author_association": "NONE",
    }


def _comment(hub, comment_id):
    comments = (comment for issue in hub.issues.values() for comment in issue.comments)
    return found(next((comment for comment in comments if comment.id == int(comment_id)), None))


def _issue(hub, number):
    return found(hub.issues.get((hub.name, int(number))))


def _body(request):
    if len(body := request.json["body"]) > 65_536:
        raise invalid("Body is too long (maximum is 65536 characters)")
    return body


@route("POST", REPO + "/issues/{issue_number}/comments", "pull-requests: write")
def create_comment(hub, request, issue_number):
    return Reply(
        201, comment_json(hub, _issue(hub, issue_number).comment(request.token.login, _body(request)))
    )


@route("GET", REPO + "/issues/comments/{comment_id}", "pull-requests: read")
def get_comment(hub, request, comment_id):
    return comment_json(hub, _comment(hub, comment_id))


@route("PATCH", REPO + "/issues/comments/{comment_id}", "pull-requests: write")
def update_comment(hub, request, comment_id):
    return comment_json(hub, _comment(hub, comment_id).edit(_body(request)))


@route("DELETE", REPO + "/issues/comments/{comment_id}", "pull-requests: write")
def delete_comment(hub, request, comment_id):
    _comment(hub, comment_id).delete()
    return Reply(204)


def status_json(hub, status):
    fields = {name: getattr(status, name) for name in ("state", "context", "description", "target_url")}
    times = dict.fromkeys(("created_at", "updated_at"), status.at)
    return identity(hub, status.id) | fields | times | {"avatar_url": None}


@route("POST", REPO + "/statuses/{sha}", "statuses: write")
def create_status(hub, request, sha):
    given = request.json
    description = given.get("description") or ""
    if not hub.repo.info(sha):
        raise Refusal(422, f"No commit found for SHA: {sha}")
    if len(description) > 140 or max(description, default="") > "\uffff":
        raise invalid("description is too long, or has 4-byte Unicode")
    status = hub.set_status(
        sha, given["state"], given["context"], description, given.get("target_url"), request.token.login
    )
    return Reply(201, status_json(hub, status) | {"creator": user_json(hub, status.by)})


@route("GET", REPO + "/commits/{ref}/status", "statuses: read")
def combined_status(hub, request, ref):
    commit = found(hub.repo.resolve(ref))
    newest = list(
        {status.context.lower(): status for status in hub.statuses if status.commit == commit}.values()
    )
    page, link = paged(hub, request, newest)
    states = {status.state for status in newest}
    body = {
        "state": "failure"
        if states & {"failure", "error"}
        else "success"
        if states == {"success"}
        else "pending",
        "statuses": [status_json(hub, status) for status in page],
        "total_count": len(newest),
        "sha": commit,
        "repository": repository_json(hub),
        **dict.fromkeys(("url", "commit_url"), hub.repo_url),
    }
    return Reply(200, body, link)


@route("GET", REPO + "/commits/{ref}/statuses", "statuses: read")
def status_history(hub, request, ref):
    commit = found(hub.repo.resolve(ref))
    page, link = paged(hub, request, [status for status in reversed(hub.statuses) if status.commit == commit])
    return Reply(200, [status_json(hub, each) | {"creator": user_json(hub, each.by)} for each in page], link)


@route("GET", REPO + "/commits/{ref}/check-runs", "checks: read")
def check_runs(hub, request, ref):
    runs = [
        identity(hub, number)
        | dict.fromkeys(("external_id", "html_url", "details_url", "started_at", "completed_at", "app"))
        | {"name": name, "head_sha": ref, "conclusion": conclusion, "check_suite": None, "pull_requests": []}
        | {"status": "completed" if conclusion else "in_progress"}
        | {
            "output": dict.fromkeys(("title", "summary", "text"))
            | {"annotations_count": 0, "annotations_url": hub.url}
        }
        for number, (name, conclusion) in enumerate(hub.check_runs.get(ref, {}).items())
    ]
    page, link = paged(hub, request, runs)
    return Reply(200, {"total_count": len(runs), "check_runs": page}, link)


def label_json(hub, name):
    look = {
        "color": "ededed",
        "description": None,
        "default": False,
        "archived_at": None,
        "archived_by": None,
    }
    return identity(hub, hub.labels.index(name)) | look | {"name": name}


def _may_create_labels(request):
    if not request.token.allows("issues: write"):
        raise Refusal(403, "You do not have permission to create labels on this repository.")


def _label_named(names, name):
    return next((known for known in names if known.lower() == name.lower()), None)


@route("POST", REPO + "/labels", "pull-requests: write")
def create_label(hub, request):
    _may_create_labels(request)
    if _label_named(hub.labels, name := request.json["name"]):
        raise invalid("already_exists")
    hub.labels.append(name)
    return Reply(201, label_json(hub, name))


@route("POST", REPO + "/issues/{issue_number}/labels", "pull-requests: write")
def add_labels(hub, request, issue_number):
    issue = _issue(hub, issue_number)
    for name in request.json["labels"]:
        known = _label_named(hub.labels, name)
        if not known:
            _may_create_labels(request)
        if known or hub.creates_labels:
            issue.label(known or name, request.token.login)
    return _labels_of(hub, issue)


@route("DELETE", REPO + "/issues/{issue_number}/labels/{name}", "pull-requests: write")
def remove_label(hub, request, issue_number, name):
    issue = _issue(hub, issue_number)
    issue.unlabel(found(_label_named(issue.labels, name)), request.token.login)
    return _labels_of(hub, issue)


def _labels_of(hub, issue):
    hub.labels += [name for name in issue.labels if name not in hub.labels]
    return [label_json(hub, name) for name in issue.labels]


def review_json(hub, pull, review):
    return {
        "id": review.id,
        "node_id": f"node{review.id}",
        "user": user_json(hub, review.author),
        "body": review.body,
        "state": review.state,
        "commit_id": review.commit,
        "submitted_at": review.submitted_at,
        "html_url": pull.url,
        "pull_request_url": pull.url,
        "author_association": "NONE",
        "_links": {"html": {"href": pull.url}, "pull_request": {"href": pull.url}},
    }


@route("POST", REPO + "/pulls/{pull_number}/reviews", "pull-requests: write")
def create_review(hub, request, pull_number):
    pull, given, login = _issue(hub, pull_number), request.json, request.token.login
    states = {"APPROVE": "APPROVED", "COMMENT": "COMMENTED", "REQUEST_CHANGES": "CHANGES_REQUESTED"}
    state = states.get(given.get("event"), "PENDING")
    if state == "APPROVED" and login == pull.author:
        raise Refusal(422, "Unprocessable Entity", errors=["Can not approve your own pull request"])
    if state == "APPROVED" and login == "github-actions[bot]" and not hub.actions_may_approve:
        raise Refusal(
            422, "Unprocessable Entity", errors=["GitHub Actions is not permitted to approve pull requests."]
        )
    review = pull.review(login, state, given.get("commit_id"), _body(request))
    review.inline = given.get("comments", [])
    for comment in review.inline:
        pull.thread(comment["path"], comment["line"], (login, comment["body"]))
    return review_json(hub, pull, review)


@route("PUT", REPO + "/pulls/{pull_number}/reviews/{review_id}/dismissals", "pull-requests: write")
def dismiss_review(hub, request, pull_number, review_id):
    pull = _issue(hub, pull_number)
    review = found(next((review for review in pull.reviews if review.id == int(review_id)), None))
    if review.state not in ("APPROVED", "CHANGES_REQUESTED"):
        raise Refusal(422, "Validation Failed", errors=[f"Can not dismiss a {review.state.lower()} review"])
    review.dismiss()
    return review_json(hub, pull, review)


@route("GET", REPO + "/collaborators/{username}/permission")
def permission(hub, request, username):
    role = found(next((role for login, role in hub.users.items() if login.lower() == username.lower()), None))
    return {
        "permission": {"maintain": "write", "triage": "read"}.get(role, role),
        "role_name": role,
        "user": None,
    }


@route("POST", REPO + "/pulls/{pull_number}/requested_reviewers", "pull-requests: write")
def request_reviewers(hub, request, pull_number):
    pull, owner = _issue(hub, pull_number), hub.name.partition("/")[0]
    users, teams = (request.json.get(key, []) for key in ("reviewers", "team_reviewers"))
    if pull.author in users:
        raise Refusal(422, "Review cannot be requested from pull request author.")
    if any(hub.users.get(login, "none") == "none" for login in users):
        raise Refusal(422, "Reviews may only be requested from collaborators.")
    if teams and not request.token.sees_teams:
        raise invalid("Could not resolve to a node with the global id of the team.")
    for name in (*users, *(f"@{owner}/{team}" for team in teams)):
        pull.request_review(name, request.token.login)
    # GitHub answers with the whole pull request, which nothing reads.
    return Reply(201, b"{}")


def by_cursor(hub, request, items):
    size, start = min(int(request.query.get("per_page", 30)), 100), int(request.query.get("after", 0))
    link = {"Link": f'<{hub.api_url}{request.path}?after={start + size}>; rel="next"'}
    return Reply(200, items[start : start + size], link if start + size < len(items) else {})


@route("GET", REPO + "/activity", "contents: read")
def activity(hub, request):
    ref = request.query["ref"]
    pulls = [pull for pull in hub.pulls if (pull.source, f"refs/heads/{pull.branch}") == (request.repo, ref)]
    entries = [
        {
            "id": place,
            "node_id": f"node{place}",
            "ref": ref,
            "before": push.before or "0" * 40,
            "after": push.after,
        }
        | {"timestamp": push.at, "activity_type": push.kind, "actor": user_json(hub, push.by)}
        for place, push in enumerate(push for pull in pulls for push in pull.activity)
    ]
    return by_cursor(hub, request, entries[::-1])


@route("GET", REPO + "/commits", "contents: read")
def newest_commit(hub, request):
    assert request.query["per_page"] == "1"
    return [commit_json(hub, found(hub.repo.resolve(f"{request.query['sha']}^{{commit}}")))]


def _git_object(hub, name):
    target, kind, _ = found(hub.repo.info(name))
    return {"type": kind, "sha": target, "url": hub.url}


@route("GET", REPO + "/git/ref/{ref}", "contents: read")
def git_ref(hub, request, ref):
    return {"ref": f"refs/{ref}", "node_id": ref, "url": hub.url, "object": _git_object(hub, f"refs/{ref}")}


@route("GET", REPO + "/git/tags/{tag_sha}", "contents: read")
def annotated_tag(hub, request, tag_sha):
    target = _git_object(hub, hub.repo.read(tag_sha).split()[1].decode())
    tagger = {"name": "Sample", "email": "sample@example.com", "date": hub.now()}
    return dict.fromkeys(("node_id", "sha", "tag", "message"), tag_sha) | {
        "url": hub.url,
        "tagger": tagger,
        "object": target,
    }


@route("GET", REPO + "/releases/tags/{tag}", "contents: read")
def release(hub, request, tag):
    published, immutable = found(hub.releases.get(tag))
    return (
        identity(hub, 1)
        | dict.fromkeys(("html_url", "assets_url", "upload_url", "tarball_url", "zipball_url"), hub.url)
        | {"tag_name": tag, "name": tag, "target_commitish": hub.default_branch, "assets": []}
        | {"draft": False, "prerelease": False, "author": user_json(hub, "admin"), "immutable": immutable}
        | {"created_at": "2020-01-01T00:00:00Z", "published_at": published}
    )


@route("GET", "/advisories")
def advisories(hub, request):
    assert request.query["ecosystem"] == "actions"
    unknown = """cve_id repository_advisory_url description source_code_location identifiers references
        github_reviewed_at nvd_published_at withdrawn_at vulnerabilities cvss cwes credits"""
    entries = [
        dict.fromkeys(unknown.split())
        | dict.fromkeys(("published_at", "updated_at"), hub.now())
        | {
            "ghsa_id": name,
            "type": kind,
            "url": hub.url,
            "html_url": hub.url,
            "summary": name,
            "severity": "high",
        }
        for name, kind, affects in hub.advisories
        if (kind, affects) == (request.query.get("type", "reviewed"), request.query["affects"])
    ]
    return by_cursor(hub, request, entries)
