"""The one expected failure: a line that names the cause and the fix."""


class PrjudgeError(Exception):
    """Doors print it without a traceback and exit 2. `rule` is its id in a record."""

    rule = "bad-call"


class PolicyError(PrjudgeError):
    rule = "bad-policy"


class GitError(PrjudgeError):
    rule = "unreadable-change"


def explain(error: BaseException) -> tuple[str, str]:
    """The rule and the line for any failure, expected or not."""
    if isinstance(error, PrjudgeError):
        return error.rule, str(error)
    if isinstance(error, KeyboardInterrupt):
        return "crash", "interrupted"
    fault = f"{type(error).__name__}: {error}"
    return "crash", f"a fault in prjudge ({fault}): please report it, with the output of PRJUDGE_DEBUG=1"
