"""What one of the doctor's checks found."""

from typing import Literal, NamedTuple


class CheckResult(NamedTuple):
    # "unknown" is what could not be checked. Like a fault, it makes the doctor exit 1.
    level: Literal["ok", "note", "unknown", "fault"]
    topic: str
    message: str
    fix: str = ""


def fault(topic: str, message: str, fix: str) -> CheckResult:
    return CheckResult("fault", topic, message, fix)


def check(passed: object, topic: str, good: str, bad: str, fix: str) -> CheckResult:
    return CheckResult("ok", topic, good) if passed else fault(topic, bad, fix)


def before_enforcing(result: CheckResult) -> CheckResult:
    """What would be a fault under `mode: enforce` is a note while prjudge only observes."""
    return result._replace(level="note", message=f"before you enforce: {result.message}")
