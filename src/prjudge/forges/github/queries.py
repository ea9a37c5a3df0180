"""The GraphQL queries. A paged one calls its connection `list`."""

PAGE_SIZE = 100
_PAGE = f"first: {PAGE_SIZE}, after: $after"
_MORE = "pageInfo { hasNextPage endCursor }"
_AUTHOR = "author { __typename login }"
_COMMENT = f"fullDatabaseId url {_AUTHOR} body createdAt lastEditedAt"
_SUMMARY = "number url baseRefName headRefOid mergedAt updatedAt"


def in_repository(fields: str, variables: str = "", beside: str = "") -> str:
    return f"""query($owner: String!, $name: String! {variables}) {{
      repository(owner: $owner, name: $name) {{ {fields} }} {beside}
    }}"""


def _list(field: str, nodes: str, arguments: str = "", count: str = "totalCount") -> str:
    return f"list: {field}({_PAGE} {arguments}) {{ {count} {_MORE} nodes {{ {nodes} }} }}"


def _of_pull(fields: str) -> str:
    return in_repository(f"pullRequest(number: $number) {{ {fields} }}", "$number: Int!, $after: String")


def _of_either(fields: str) -> str:
    both = f"... on Issue {{ {fields} }} ... on PullRequest {{ {fields} }}"
    return f"issueOrPullRequest(number: $number) {{ {both} }}"


ME = "query { viewer { login } }"

PULL = in_repository(
    f"""nameWithOwner isPrivate defaultBranchRef {{ name target {{ oid }} }}
    pullRequest(number: $number) {{
      url title body state isDraft isCrossRepository {_AUTHOR}
      assignees(first: 100) {{ totalCount nodes {{ login }} }}
      labels(first: 100) {{ totalCount nodes {{ name }} }}
      baseRefName baseRefOid baseRef {{ target {{ oid }} }} headRefName headRefOid
    }}""",
    "$number: Int!",
    beside="viewer { login }",
)

OPEN_PULLS = in_repository(_list("pullRequests", _SUMMARY, "states: [OPEN]"), "$after: String")

MERGED_PULLS = in_repository(
    _list("pullRequests", _SUMMARY, "states: [MERGED], orderBy: {field: UPDATED_AT, direction: DESC}"),
    "$after: String",
)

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

REVIEWS = _of_pull(
    _list(
        "reviews",
        f"fullDatabaseId {_AUTHOR} state commit {{ oid }} submittedAt body",
        "states: [APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED]",
    )
)

COMMITS = _of_pull(
    _list(
        "commits",
        """commit {
          oid message committedDate committer { user { login } }
          parents(first: 20) { totalCount nodes { oid } }
          authors(first: 50) { totalCount nodes { user { login } } }
        }""",
    )
)

MOVES = _of_pull(
    _list(
        "timelineItems",
        """__typename
        ... on BaseRefChangedEvent { createdAt }
        ... on AutomaticBaseChangeSucceededEvent { createdAt }
        ... on HeadRefForcePushedEvent { createdAt }""",
        """itemTypes: [
          BASE_REF_CHANGED_EVENT, AUTOMATIC_BASE_CHANGE_SUCCEEDED_EVENT, HEAD_REF_FORCE_PUSHED_EVENT
        ]""",
        # Here totalCount counts events of every type.
        count="pageCount",
    )
)

CLOSING_ISSUES = _of_pull(_list("closingIssuesReferences", "number repository { nameWithOwner }"))

THREADS = _of_pull(
    _list(
        "reviewThreads",
        f"id isResolved path line comments(first: 20) {{ totalCount nodes {{ {_COMMENT} }} }}",
    )
)

THREAD_COMMENTS = f"""query($id: ID!, $after: String) {{
  node(id: $id) {{ ... on PullRequestReviewThread {{ {_list("comments", _COMMENT)} }} }}
}}"""

TEAM_MEMBERS = f"""query($org: String!, $team: String!, $login: String!, $after: String) {{
  organization(login: $org) {{ team(slug: $team) {{ {_list("members", "login", "query: $login")} }} }}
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
