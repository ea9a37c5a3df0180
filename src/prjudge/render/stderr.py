"""Progress and failures go to standard error, a line each, so that standard output stays the result."""

import sys

from prjudge.render import escape


def tell(message: str) -> None:
    print(escape.line(message), file=sys.stderr, flush=True)
