"""What our comment remembers between runs, in its hidden last line.

Anyone with write access can edit the comment. So whatever could lead to an approval is signed, or is vouched
for by a status (see history.py).
"""

import base64
import contextlib
import hmac
import json
import re
import zlib
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from prjudge.forges import Comment, Forge
from prjudge.pull.history import ANY_POLICY, Entry, Stop
from prjudge.pull.marks import VERDICT, Marker
from prjudge.record import findings_from_json
from prjudge.verdict import Finding, Risk

MAX_ANSWERS = 5
MAX_APPROVALS = 20
MAX_CHARACTERS = 32_000
_PATTERN = r"<!-- prjudge ledger v1 ([A-Za-z0-9+/=]+) -->\s*\Z"
# What reading an edited comment's data may raise.
SPOILT = (ValueError, TypeError, KeyError, IndexError, AttributeError, RecursionError)


class Ledger(NamedTuple):
    """Each tuple has its newest entry last."""

    # The published record: see published.py.
    record: Mapping[str, Any] | None = None
    # Each is a history.Entry.
    history: tuple[str, ...] = ()
    # The model's answers, signed if there is a key.
    findings: tuple[str, ...] = ()
    # Signed notes of which change each approving review was given for.
    approvals: tuple[str, ...] = ()
    # "KEY_ID SIGNATURE" of the record.
    signature: str = ""

    def joined(self, newer: "Ledger") -> "Ledger":
        def last(count: int, old: tuple[str, ...], new: tuple[str, ...]) -> tuple[str, ...]:
            return (*(entry for entry in old if entry not in new), *new)[-count:]

        return Ledger(
            newer.record or self.record,
            tuple(dict.fromkeys((*self.history, *newer.history))),
            last(MAX_ANSWERS, self.findings, newer.findings),
            last(MAX_APPROVALS, self.approvals, newer.approvals),
        )

    def __str__(self) -> str:
        return f"<!-- prjudge ledger v1 {pack(self._asdict())} -->"

    @staticmethod
    def of(body: str) -> "Ledger":
        """An empty one if the line is gone or spoilt, as if the comment had been deleted."""
        found = re.search(_PATTERN, body)
        try:
            stored = unpack(found[1] if found else "")
            if "history" not in stored:
                stored["history"] = _history_of_first_release(stored)
            history, findings, approvals = (tuple(map(str, stored[name])) for name in Ledger._fields[1:4])
            record = stored["record"] and dict(stored["record"])
            return Ledger(record, history, findings, approvals, str(stored.get("signature", "")))
        except SPOILT:
            return Ledger()


def pack(value: object) -> str:
    return base64.b64encode(zlib.compress(json.dumps(value).encode())).decode()


def unpack(text: str) -> Any:
    """Raises ValueError if it is spoilt."""
    try:
        return json.loads(zlib.decompressobj().decompress(base64.b64decode(text), 2**21))
    except (RecursionError, zlib.error) as error:
        raise ValueError(error) from None


def _history_of_first_release(stored: Mapping[str, Any]) -> list[Entry]:
    """0.1.0 kept stops as "POLICY:FINGERPRINT WHY". The upgrade changes every policy's hash, so they hold
    under any. The last one's warnings are open, unless a model approved a later version."""
    record, entries = stored["record"] or {}, []
    for place, text in enumerate(stored["stops"]):
        key, _, why = text.partition(" ")
        entries.append(Entry(place, Stop(ANY_POLICY, key.partition(":")[2], why=why)))
    if (
        not entries
        or not (stop := entries[-1].stop)
        or (record.get("verdict") == "approve" and not record.get("cleared_by"))
    ):
        return entries
    warning = r"(?:^|; )(?:(\S+?)(?::(\d+))? )?(\w+), ([\w-]+): (.*?)(?=; (?:\S+ )?\w+, [\w-]+: |$)"
    found = re.findall(warning, stop.why[:300], re.DOTALL)
    risks = [
        Risk(kind, level, path or None, int(line) if line else None, text)
        for path, line, level, kind, text in found
    ]
    with contextlib.suppress(*SPOILT):
        # Only with a key did it keep them whole.
        answer = [
            each for text in stored["findings"] if (each := json.loads(text.partition(" ")[2]))["stopped"]
        ][-1]
        whole = [risk for run in answer["runs"] for risk in findings_from_json(run).risks]
        risks = [risk for risk in dict.fromkeys(whole) if risk.severity != "suggestion"] or risks
    if record.get("route") == "model" and record.get("model"):
        stop = stop._replace(base=record["base"], head=record["head"])
    opened = tuple(Finding(f"F{number}", risk) for number, risk in enumerate(risks, 1))
    return [*entries[:-1], entries[-1]._replace(stop=stop, opened=opened)]


def stored_ledger(forge: Forge, comments: Iterable[Comment], others: Collection[str] = ()) -> Ledger:
    """What our comment on a pull request holds, with any twin's from a race, and these other logins'."""
    ledger, logins = Ledger(), {forge.me().lower(), *others}
    for comment in comments:
        marker = Marker.of(comment.body)
        if not marker or marker.kind != VERDICT or comment.author.login.lower() not in logins:
            continue
        twin = Ledger.of(comment.body)
        ledger = ledger.joined(twin._replace(record=ledger.record or twin.record))
    return ledger


class Signer(NamedTuple):
    """Without a key it signs nothing and believes nothing."""

    key: bytes | None

    @staticmethod
    def of(secret: str | None) -> "Signer":
        # Not 0.1.0's key, which a model command could derive.
        return Signer(hmac.digest(secret.encode(), b"prjudge ledger 2", "sha256") if secret else None)

    @property
    def key_id(self) -> str:
        return self.code(["key"], "")[:8]

    def sign(self, about: Iterable[object], payload: object) -> tuple[str, ...]:
        """The ledger entries to add: one, or none without a key."""
        text = json.dumps(payload)
        return (f"{self.code(about, text)} {text}",) if self.key else ()

    def find(self, about: Iterable[object], entries: Iterable[str]) -> list[Any]:
        """The payloads that we signed about exactly this."""
        parts = (entry.partition(" ") for entry in entries if self.key and entry.isascii())
        about = list(about)
        return [
            json.loads(text) for code, _, text in parts if hmac.compare_digest(code, self.code(about, text))
        ]

    def code(self, about: Iterable[object], text: str) -> str:
        return hmac.digest(self.key or b"", json.dumps([*about, text]).encode(), "sha256").hex()
