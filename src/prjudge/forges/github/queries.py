"""The GraphQL queries. A paged one calls its connection `list`."""

# The cursors show how many nodes a page should have. `totalCount` may count what the token cannot see.
_EXTENT = "pageInfo { hasNextPage endCursor } edges { cursor }"
_ACTOR = "{ __typename login }"
_COMMENT = f"fullDatabaseId url author {_ACTOR} body createdAt lastEditedAt"
_REVIEW = f"fullDatabaseId author {_ACTOR} state commit {{ oid }} submittedAt body"
_SUBMITTED = "states: [APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED]"
# Enterprise Server may lack this field.
STACK = "stack { baseRefName }"
_SUMMARY = f"number url baseRefName headRefOid {STACK}"
_STATUS = (
    f"oid status {{ context(name: $context) {{ state description targetUrl createdAt creator {_ACTOR} }} }}"
)
_NEWEST_MERGED = "states: [MERGED], orderBy: {field: UPDATED_AT, direction: DESC}"
# A workflow's token is refused these where they lead to a team or a private fork. The rest still counts.
OPTIONAL_FIELDS = ("requestedReviewer", "headRepository")


def in_repository(fields: str, variables: str = "", beside: str = "") -> str:
    return f"""query($owner: String!, $name: String! {variables}) {{
      repository(owner: $owner, name: $name) {{ {fields} }} {beside}
    }}"""


def _first(size: int, field: str, nodes: str, arguments: str = "") -> str:
    return f"{field}(first: {size} {arguments}) {{ totalCount {_EXTENT} nodes {{ {nodes} }} }}"


def _list(field: str, nodes: str, arguments: str = "", size: int = 100) -> str:
    return _first(size, f"list: {field}", nodes, f"after: $after {arguments}")


def _of_pull(fields: str) -> str:
    return in_repository(f"pullRequest(number: $number) {{ {fields} }}", "$number: Int!, $after: String")


def _of_either(fields: str) -> str:
    both = f"... on Issue {{ {fields} }} ... on PullRequest {{ {fields} }}"
    return f"issueOrPullRequest(number: $number) {{ {both} }}"


ME = "query { viewer { login } }"

_REPOSITORY = "nameWithOwner isPrivate defaultBranchRef { name target { oid } }"
_PULL = f"""number url title body state isDraft isCrossRepository author {_ACTOR} {STACK}
  {_first(100, "assignees", "login")} {_first(100, "labels", "name")}
  baseRefName baseRefOid baseRef {{ target {{ oid }} }}
  headRefName headRefOid headRepository {{ nameWithOwner }}"""
_TALK = f"{_first(50, 'comments', _COMMENT)} {_first(50, 'reviews', _REVIEW, _SUBMITTED)}"

PULL = in_repository(
    f"{_REPOSITORY} pullRequest(number: $number) {{ {_PULL} }}", "$number: Int!", beside="viewer { login }"
)

MERGEABLE = in_repository("pullRequest(number: $number) { mergeable }", "$number: Int!")

TIP = in_repository("ref(qualifiedName: $ref) { target { oid } }", "$ref: String!")

SNAPSHOTS = in_repository(
    _list(
        "pullRequests",
        f"""{_PULL} {_TALK} repository {{ {_REPOSITORY} }}
        commits(last: 1) {{ nodes {{ commit {{ {_STATUS} }} }} }}""",
        "states: [OPEN]",
        size=20,
    ),
    "$context: String!, $after: String",
)

MERGED_IN_FULL = in_repository(
    _list(
        "pullRequests",
        f"""{_SUMMARY} title mergedAt updatedAt mergeCommit {{ oid }} mergedBy {_ACTOR} {_TALK}
        {_first(30, "reviewThreads", _first(3, "comments", _COMMENT))}
        commits(last: 100) {{ nodes {{ commit {{ oid parents(first: 8) {{ nodes {{ oid }} }} }} }} }}""",
        _NEWEST_MERGED,
        size=20,
    ),
    "$after: String",
)

EARLIER_STATUSES = in_repository(
    f"""pullRequest(number: $number) {{
      headRefOid
      commits(last: 100) {{ {_EXTENT} nodes {{ commit {{ {_STATUS} }} }} }}
      timelineItems(last: 100, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT]) {{
        {_EXTENT} nodes {{ ... on HeadRefForcePushedEvent {{ commit: beforeCommit {{ {_STATUS} }} }} }}
      }}
    }}""",
    "$number: Int!, $context: String!",
)

MERGED_BELOW = in_repository(
    """pullRequest(number: $number) { createdAt }
    pullRequests(headRefName: $old, baseRefName: $new, states: [MERGED], last: 20) {
      nodes { number mergedAt isCrossRepository }
    }""",
    "$number: Int!, $old: String!, $new: String!",
)

REPOSITORIES = f"""query($owner: String!, $after: String) {{
  repositoryOwner(login: $owner) {{
    {_list("repositories", "nameWithOwner", "isFork: false, ownerAffiliations: [OWNER]")}
  }}
}}"""

OPEN_PULLS = in_repository(_list("pullRequests", _SUMMARY, "states: [OPEN]"), "$after: String")

QUEUE = in_repository(
    f"""ref(qualifiedName: $ref) {{ target {{ oid }} }}
    mergeQueue(branch: $branch) {{
      entries(first: 100) {{
        nodes {{ position baseCommit {{ oid }} headCommit {{ oid }} pullRequest {{ {_SUMMARY} }} }}
      }}
    }}""",
    "$branch: String!, $ref: String!",
)

COMMENTS = in_repository(_of_either(_list("comments", _COMMENT)), "$number: Int!, $after: String")

# An internal repository counts as private.
VISIBILITY = in_repository("isPrivate")

ISSUE = in_repository(f"nameWithOwner isPrivate {_of_either('url title body')}", "$number: Int!")

REVIEWS = _of_pull(_list("reviews", _REVIEW, _SUBMITTED))

COMMITS = _of_pull(
    _list(
        "commits",
        f"""commit {{
          oid message committedDate committer {{ user {{ login }} }}
          {_first(20, "parents", "oid")} {_first(50, "authors", "user { login }")}
        }}""",
    )
)

_EVENT = f"createdAt actor {_ACTOR}"
MOVES = _of_pull(
    _list(
        "timelineItems",
        f"""__typename
        ... on BaseRefChangedEvent {{ {_EVENT} old: previousRefName new: currentRefName }}
        ... on AutomaticBaseChangeSucceededEvent {{ {_EVENT} old: oldBase new: newBase }}
        ... on HeadRefForcePushedEvent {{ {_EVENT} }}
        ... on LabeledEvent {{ {_EVENT} label {{ name }} }}
        ... on ReviewRequestedEvent {{
          {_EVENT} requestedReviewer {{ __typename ... on User {{ login }} ... on Team {{ combinedSlug }} }}
        }}""",
        """itemTypes: [
          BASE_REF_CHANGED_EVENT, AUTOMATIC_BASE_CHANGE_SUCCEEDED_EVENT, HEAD_REF_FORCE_PUSHED_EVENT,
          LABELED_EVENT, REVIEW_REQUESTED_EVENT
        ]""",
    )
)

CLOSING_ISSUES = _of_pull(_list("closingIssuesReferences", "number repository { nameWithOwner }"))

THREADS = _of_pull(
    _list(
        "reviewThreads",
        f"id isResolved path line {_first(20, 'comments', _COMMENT)}",
    )
)

THREAD_COMMENTS = f"""query($id: ID!, $after: String) {{
  node(id: $id) {{ ... on PullRequestReviewThread {{ {_list("comments", _COMMENT)} }} }}
}}"""

TEAM_MEMBERS = f"""query($org: String!, $team: String!, $after: String) {{
  organization(login: $org) {{ team(slug: $team) {{ {_list("members", "login")} }} }}
}}"""

BLOB_SIZE = "... on Blob { oid byteSize }"
BLOB = "... on Blob { oid byteSize text }"
FOLDER = "... on Tree { oid entries { nameRaw mode oid size } }"
ROOT = "... on Commit { tree { oid } }"


def objects(shapes: list[str]) -> str:
    """Asks for the object that each variable `o0`, `o1`, ... names, in the shape at its place."""
    return in_repository(
        " ".join(
            f"o{place}: object(expression: $o{place}) {{ {shape} }}" for place, shape in enumerate(shapes)
        ),
        " ".join(f"$o{place}: String!" for place in range(len(shapes))),
    )
