"""The stand-in's GraphQL: objects are dicts, and a field with arguments or a cost is a function.

Building GitHub's real schema takes seconds, so a small executor runs here. One test replays every query on
the real schema over these same objects, and expects the same answers.
"""

import base64
from functools import cache, partial

import graphql


class Failure(Exception):
    def __init__(self, kind, message):
        super().__init__(message)
        self.kind = kind


parse = cache(partial(graphql.parse, no_location=True))


def execute(root, query, variables):
    errors = []

    def complete(value, selections):
        if value is None or selections is None:
            return value
        if isinstance(value, list):
            return [complete(item, selections) for item in value]
        result = {}
        for node in selections.selections:
            if node.kind == "inline_fragment":
                if node.type_condition.name.value == value["__typename"]:
                    result |= complete(value, node.selection_set)
                continue
            inner = value[node.name.value]
            if callable(inner):
                given = {
                    a.name.value: graphql.value_from_ast_untyped(a.value, variables)
                    for a in node.arguments or ()
                }
                try:
                    inner = inner(None, **given)
                except Failure as failure:
                    errors.append({"type": failure.kind, "message": str(failure), "path": [node.name.value]})
                    inner = None
            result[(node.alias or node.name).value] = complete(inner, node.selection_set)
        return result

    data = complete(root, parse(query).definitions[0].selection_set)
    return {"data": data} | ({"errors": errors} if errors else {})


def connection(
    items, shape=lambda item: item, first=None, after=None, last=None, most=None, hidden=0, **defaults
):
    size = first or last
    assert 0 < size <= 100
    listed = items[:most]
    start = max(len(listed) - last, 0) if last else int(after or 0)
    nodes = [shape(item) for item in listed[start : start + size]]
    edges = [{"cursor": str(start + place + 1)} for place in range(len(nodes))]
    more = {"hasNextPage": start + size < len(listed), "endCursor": edges[-1]["cursor"] if nodes else None}
    return {"totalCount": len(items) + hidden, "pageInfo": more, "edges": edges, "nodes": nodes}


def listing(items, shape=lambda item: item):
    return lambda _, **paging: connection(items, shape, **paging)


def actor(login):
    return login and {
        "__typename": "Bot" if login.endswith("[bot]") else "User",
        "login": login.removesuffix("[bot]"),
    }


def comment_node(comment):
    return {
        "fullDatabaseId": str(comment.id),
        "url": comment.url,
        "author": actor(comment.author),
        "body": comment.body,
        "createdAt": comment.created_at,
        "lastEditedAt": comment.edited_at,
    }


def thread_node(thread):
    return {
        "__typename": "PullRequestReviewThread",
        "id": thread.id,
        "isResolved": thread.resolved,
        "path": thread.path,
        "line": thread.line,
        "comments": listing(thread.comments, comment_node),
    }


def review_node(review):
    return {
        "fullDatabaseId": str(review.id),
        "author": actor(review.author),
        "state": review.state,
        "commit": review.commit and {"oid": review.commit},
        "submittedAt": review.submitted_at,
        "body": review.body,
    }


class Graph:
    """GitHub as one token sees it."""

    def __init__(self, hub, token):
        self.hub, self.token, self.git = hub, token, hub.repo

    def root(self):
        threads = (thread for pull in self.hub.pulls for thread in pull.threads)
        return {
            "viewer": {"login": self.token.login},
            "repository": self.repository,
            "organization": self.organization,
            "repositoryOwner": self.owner,
            "node": lambda _, id: thread_node(next(thread for thread in threads if thread.id == id)),
        }

    def need(self, permission):
        if not self.token.allows(permission):
            raise Failure("FORBIDDEN", "Resource not accessible by integration")

    def owner(self, _, login):
        own = [hub for name, hub in self.hub.hubs.items() if name.startswith(f"{login.lower()}/")]

        def repositories(_, isFork, **paging):
            seen = [hub for hub in own if hub.fork == isFork and self.token.sees(hub, hub.name)]
            return connection(seen, lambda hub: {"nameWithOwner": hub.name}, **paging)

        return {"__typename": "Organization", "repositories": repositories} if own else None

    def organization(self, _, login):
        if not self.token.sees_teams:
            raise Failure("FORBIDDEN", "Resource not accessible by integration")

        def team(_, slug):
            logins = self.hub.teams.get(f"@{login}/{slug}".lower())

            return None if logins is None else {"members": listing(logins, lambda name: {"login": name})}

        return {"team": team}

    def repository(self, _, owner, name, **defaults):
        hub = self.hub
        repo = next((repo for repo in hub.repositories() if repo.lower() == f"{owner}/{name}".lower()), None)
        if not repo or not self.token.sees(hub, repo):
            raise Failure("NOT_FOUND", f"Could not resolve to a Repository with the name '{owner}/{name}'.")

        if hub.hubs.get(repo.lower(), hub) is not hub:
            return Graph(hub.hubs[repo.lower()], self.token).repository(_, owner, name)

        def issue(_, number, pull_only=False):
            found = hub.issues.get((repo, number))
            if not found or (pull_only and found not in hub.pulls):
                raise Failure("NOT_FOUND", f"Could not resolve to a PullRequest with the number of {number}.")
            self.need("pull-requests: read" if found in hub.pulls else "issues: read")
            return self.pull(found) if found in hub.pulls else self.issue(found)

        return {
            "nameWithOwner": repo,
            "isPrivate": hub.repositories()[repo],
            "defaultBranchRef": lambda _: self.ref(_, f"refs/heads/{hub.default_branch}"),
            "ref": self.ref,
            "object": self.object,
            "issueOrPullRequest": issue,
            "pullRequest": partial(issue, pull_only=True),
            "pullRequests": self.pulls,
            "mergeQueue": self.queue,
        }

    def ref(self, _, qualifiedName):
        commit = self.git.resolve(qualifiedName)
        name = qualifiedName.removeprefix("refs/heads/")
        return commit and {"name": name, "target": {"__typename": "Commit", "oid": commit}}

    def object(self, _, expression):
        self.need("contents: read")
        if not (info := self.git.info(expression)):
            return None
        found, kind, size = info
        if kind == "commit":
            return self.commit(found)
        if kind == "tree":
            entries = [
                {
                    "nameRaw": base64.b64encode(name).decode(),
                    "mode": int(mode, 8),
                    "oid": entry,
                    "size": size or 0,
                }
                for mode, name, entry, size in self.git.entries(found)
            ]
            return {"__typename": "Tree", "oid": found, "entries": entries}

        def text(_):
            data = self.git.read(found)[:512_000]
            return None if b"\0" in data[:8000] else data.decode(errors="replace")

        return {"__typename": "Blob", "oid": found, "byteSize": size, "text": text}

    def commit(self, commit):
        def person(address):
            login = address.removesuffix("@example.com")
            return {"user": {"login": login} if login in self.hub.users else None}

        info = self.git.commit_info(commit)
        return {
            "__typename": "Commit",
            "oid": commit,
            "tree": {"oid": info.tree},
            "message": info.message,
            "committedDate": info.date,
            "committer": person(info.committer),
            "authors": listing(info.authors, person),
            "status": lambda _: self.status(commit),
            "parents": listing(info.parents, lambda parent: {"oid": parent}),
        }

    def status(self, commit):
        def context(_, name):
            found = self.hub.status(commit, name.lower())
            return found and {
                "state": found.state.upper(),
                "description": found.description,
                "targetUrl": found.target_url,
                "createdAt": found.at,
                "creator": actor(found.by),
            }

        self.need("statuses: read")
        return {"context": context} if any(each.commit == commit for each in self.hub.statuses) else None

    def said(self, items, shape, **paging):
        seen = [item for item in items if item.author not in self.hub.spammers]
        return connection(seen, shape, hidden=len(items) - len(seen), **paging)

    def event(self, event):
        def reviewer(_):
            if "/" not in event.reviewer:
                return actor(event.reviewer)
            if not self.token.sees_teams:
                raise Failure("FORBIDDEN", "Resource not accessible by integration")
            return {"__typename": "Team", "combinedSlug": event.reviewer.removeprefix("@")}

        return {
            "__typename": event.kind,
            "createdAt": event.at,
            "actor": actor(event.by),
            **dict.fromkeys(("previousRefName", "oldBase"), lambda _: event.old),
            **dict.fromkeys(("currentRefName", "newBase"), lambda _: event.new),
            "beforeCommit": lambda _: self.commit(event.before),
            "label": lambda _: {"name": event.label},
            "requestedReviewer": reviewer,
        }

    def issue(self, issue):
        return {
            "__typename": "Issue",
            "number": issue.number,
            "url": issue.url,
            "title": issue.title,
            "body": issue.body,
            "author": actor(issue.author),
            "repository": lambda _: self.repository(_, *issue.repo.split("/")),
            "createdAt": issue.created_at,
            "comments": lambda _, **paging: self.said(issue.comments, comment_node, **paging),
            "labels": listing(issue.labels, lambda name: {"name": name}),
        }

    def pull(self, pull):
        def commits(_, **paging):
            listed = self.git.between(pull.base_tip, pull.head)
            return connection(listed, lambda commit: {"commit": self.commit(commit)}, most=250, **paging)

        def reviews(_, states, **paging):
            return self.said([r for r in pull.reviews if r.state in states], review_node, **paging)

        def closing_issues(_, **paging):
            seen = [issue for issue in pull.closes if self.token.sees(self.hub, issue.repo)]
            return connection(seen, self.issue, hidden=len(pull.closes) - len(seen), **paging)

        def timeline(_, itemTypes, **paging):
            kinds = {kind.title().replace("_", "") for kind in itemTypes}
            events = [event for event in pull.events if event.kind in kinds]
            return connection(events, self.event, hidden=len(pull.events) - len(events), **paging)

        return self.issue(pull) | {
            "__typename": "PullRequest",
            "state": pull.state,
            "mergeable": pull.mergeable,
            "isDraft": pull.draft,
            "isCrossRepository": pull.fork,
            "assignees": listing(pull.assignees, lambda login: {"login": login}),
            "baseRefName": pull.base,
            "baseRefOid": pull.recorded_base,
            "baseRef": lambda _: self.ref(_, f"refs/heads/{pull.base}"),
            "headRefName": pull.branch,
            "headRefOid": pull.head,
            "headRepository": pull.source and {"nameWithOwner": pull.source},
            "stack": pull.stack_base and {"baseRefName": pull.stack_base},
            "mergedAt": pull.merged_at,
            "mergedBy": actor(pull.merged_by),
            "mergeCommit": pull.merge_commit and {"oid": pull.merge_commit},
            "updatedAt": pull.updated_at,
            "commits": commits,
            "reviews": reviews,
            "timelineItems": timeline,
            "reviewThreads": listing(pull.threads, thread_node),
            "closingIssuesReferences": closing_issues,
        }

    def pulls(self, _, states, orderBy=None, headRefName=None, baseRefName=None, **paging):
        self.need("pull-requests: read")
        pulls = [pull for pull in self.hub.pulls if pull.state in states]
        if headRefName:
            pulls = [pull for pull in pulls if (pull.branch, pull.base) == (headRefName, baseRefName)]
        if orderBy:
            pulls.sort(key=lambda pull: pull.updated_at, reverse=True)
        return connection(pulls, self.pull, **paging)

    def queue(self, _, branch):
        entries = [
            {"position": place, "baseCommit": {"oid": e.base}, "headCommit": {"oid": e.commit}}
            | {"pullRequest": self.pull(e.pull)}
            for place, e in enumerate((e for e in self.hub.queue if e.branch == branch), 1)
        ]
        return {"entries": listing(entries)} if entries else None
