"""GraphQL schema changes that break clients."""

from prjudge.change import Change
from prjudge.policy import Policy
from prjudge.verdict import Reason

_EXTENSIONS = (".graphql", ".graphqls", ".gql", ".gqls")


def graphql_breaks(change: Change, policy: Policy) -> list[Reason]:
    files = [file for file in change.files if any(path.lower().endswith(_EXTENSIONS) for path in file.paths)]
    if not files:
        return []
    from prjudge.gates.schemas import Format, schema_breaks
    from prjudge.syntax.graphql import Reader, differences

    return schema_breaks(files, Format("graphql-break", _EXTENSIONS, Reader().read, differences))
