"""What our comment remembers between runs.

Anyone with write access can edit the comment. So whatever could lead to an approval is signed, and the
rest can only stop a change or be counted in a report.
"""

import base64
import hmac
import json
import re
import zlib
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from prjudge.forges import Comment, Forge
from prjudge.pull.marks import VERDICT, own_posts
from prjudge.verdict import Verdict

MAX_STOPS = 20
MAX_FINDINGS = 5
MAX_APPROVALS = 20
MAX_CHARACTERS = 24_000
_PATTERN = r"<!-- prjudge ledger v1 ([A-Za-z0-9+/=]+) -->\s*\Z"


class Ledger(NamedTuple):
    """Each tuple has its newest entry last."""

    # The last verdict in brief. Never trusted.
    record: Mapping[str, Any] | None = None
    # "POLICY_HASH:FINGERPRINT WHY" for the changes that a model stopped.
    stops: tuple[str, ...] = ()
    # Signed runs of the model.
    findings: tuple[str, ...] = ()
    # Signed notes of which change each approving review was given for.
    approvals: tuple[str, ...] = ()

    def joined(self, newer: "Ledger") -> "Ledger":
        def last(count: int, old: tuple[str, ...], new: tuple[str, ...]) -> tuple[str, ...]:
            replaced = _by_key(new)
            return (
                *(entry for key, entry in _by_key(old).items() if key not in replaced),
                *replaced.values(),
            )[-count:]

        return Ledger(
            newer.record or self.record,
            last(MAX_STOPS, self.stops, newer.stops),
            last(MAX_FINDINGS, self.findings, newer.findings),
            last(MAX_APPROVALS, self.approvals, newer.approvals),
        )

    def stop(self, verdict: Verdict) -> str | None:
        """The entry for this change, if a model stopped it under this policy."""
        return _by_key(self.stops).get(stop_key(verdict))

    def __str__(self) -> str:
        """The comment's hidden last line. Old findings give way first; the stops always stay."""
        packed = pack(self._asdict())
        if len(packed) > MAX_CHARACTERS and self.findings:
            return str(self._replace(findings=self.findings[1:]))
        if len(packed) > MAX_CHARACTERS and self.record:
            return str(self._replace(record=None))
        return f"<!-- prjudge ledger v1 {packed} -->"

    @staticmethod
    def of(body: str) -> "Ledger":
        """An empty one if the line is gone or spoilt, as if the comment had been deleted."""
        found = re.search(_PATTERN, body)
        try:
            stored = unpack(found[1] if found else "")
            lists = (tuple(map(str, stored[name])) for name in Ledger._fields[1:])
            return Ledger(stored["record"] and dict(stored["record"]), *lists)
        except (ValueError, TypeError, KeyError):
            return Ledger()


def pack(value: object) -> str:
    return base64.b64encode(zlib.compress(json.dumps(value).encode())).decode()


def unpack(text: str) -> Any:
    """Raises ValueError if it is spoilt."""
    try:
        return json.loads(zlib.decompressobj().decompress(base64.b64decode(text), 2**21))
    except (RecursionError, zlib.error) as error:
        raise ValueError(error) from None


def _by_key(entries: Iterable[str]) -> dict[str, str]:
    return {entry.partition(" ")[0]: entry for entry in entries}


def stop_key(verdict: Verdict) -> str:
    return f"{verdict.policy and verdict.policy.hash}:{verdict.fingerprint}"


def stored_ledger(forge: Forge, comments: Iterable[Comment]) -> Ledger:
    """What our one comment on a pull request holds, with that of any twin from a race."""
    ledger = Ledger()
    for comment in reversed(own_posts(forge, comments, VERDICT)):
        ledger = ledger.joined(Ledger.of(comment.body))
    return ledger


class Signer(NamedTuple):
    """Without a key it signs nothing and believes nothing."""

    key: bytes | None

    @staticmethod
    def of(secret: str | None) -> "Signer":
        # Not 0.1.0's key, which a model command could derive.
        return Signer(hmac.digest(secret.encode(), b"prjudge ledger 2", "sha256") if secret else None)

    def sign(self, about: Iterable[object], payload: object) -> tuple[str, ...]:
        """The ledger entries to add: one, or none without a key."""
        text = json.dumps(payload)
        return (f"{self._code(about, text)} {text}",) if self.key else ()

    def find(self, about: Iterable[object], entries: Iterable[str]) -> list[Any]:
        """The payloads that we signed about exactly this."""
        parts = (entry.partition(" ") for entry in entries if self.key and entry.isascii())
        about = list(about)
        return [
            json.loads(text) for code, _, text in parts if hmac.compare_digest(code, self._code(about, text))
        ]

    def _code(self, about: Iterable[object], text: str) -> str:
        return hmac.digest(self.key or b"", json.dumps([*about, text]).encode(), "sha256").hex()
