"""Protocol Buffers changes that break clients, on the wire or in JSON."""

from prjudge.change import Change
from prjudge.policy import Policy
from prjudge.verdict import Reason

_EXTENSIONS = (".proto",)


def protobuf_breaks(change: Change, policy: Policy) -> list[Reason]:
    files = [file for file in change.files if any(path.lower().endswith(_EXTENSIONS) for path in file.paths)]
    if not files:
        return []
    from prjudge.gates.schemas import Format, schema_breaks
    from prjudge.syntax.protobuf import Reader, differences, link

    return schema_breaks(files, Format("protobuf-break", _EXTENSIONS, Reader().read, differences, link))
