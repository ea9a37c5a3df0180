"""The same change gets the same answer: reuse signed findings, and let no stop be rolled again."""

from typing import NamedTuple

from prjudge import __version__
from prjudge.publish.ledger import Ledger, Signer
from prjudge.record import run_from_json, run_to_json
from prjudge.render.catalogue import say
from prjudge.render.escape import masked, shorten
from prjudge.render.wording import place
from prjudge.verdict import Examination, Reason, Verdict

# A failure is no opinion on the change, so it does not stick.
_STICKY = frozenset(
    {"model-risk", "low-confidence", "defect-probability", "business-logic", "protected-meaning"}
)


class Memory(NamedTuple):
    repo: str
    signer: Signer
    # What this process has paid for, so that starting again costs nothing even without a key.
    paid: dict[tuple[object, ...], Examination]

    def recall(self, blank: Examination, fingerprint: str, policy: str, ledger: Ledger) -> Examination | None:
        """What was said of this change before, or None if the model may be asked."""
        about = self._about(blank, fingerprint, policy)
        stopped, own = ledger.stop(policy, fingerprint), self.paid.get(about)
        stored = self.signer.find(about, ledger.findings)
        if own and not stopped:
            return own
        # Racing runs may each have stored an answer. Any one's concern counts.
        runs = tuple(run_from_json(run) for each in stored for run in each["runs"])
        if runs and (not stopped or any(each["stopped"] for each in stored)):
            return blank._replace(runs=runs, left_out=tuple(stored[-1]["left_out"]), reused=True)
        return _refused(blank, stopped.partition(" ")[2]) if stopped else None

    def learn(self, verdict: Verdict) -> Ledger:
        """What to add to the ledger after this verdict."""
        examination = verdict.examination
        if not (examination and verdict.policy and verdict.fingerprint) or examination.reused:
            return Ledger()
        sticky = [reason for reason in verdict.reasons if reason.rule in _STICKY]
        if not (sticky or verdict.approved):
            return Ledger()
        why = "; ".join(
            f"{place(reason.path, reason.line)} {say(reason.message)}".strip() for reason in sticky
        )
        stops = (f"{verdict.policy.hash}:{verdict.fingerprint} {shorten(why, 240)}",) if sticky else ()
        runs = [run_to_json(run) for run in examination.runs if run.findings]
        payload = {"runs": runs, "left_out": examination.left_out, "stopped": bool(sticky)}
        about = self._about(examination, verdict.fingerprint, verdict.policy.hash)
        return Ledger(stops=stops, findings=self.signer.sign(about, masked(payload)))

    def overrule(self, verdict: Verdict) -> Ledger:
        """Take a change that we approved as stopped. Returns what to add to the ledger."""
        asked, policy, fingerprint = verdict.examination, verdict.policy, verdict.fingerprint
        if not (asked and policy and fingerprint):
            return Ledger()
        why = "another run found a concern at the same moment"
        self.keep(_refused(asked._replace(runs=()), why), fingerprint, policy.hash)
        return Ledger(stops=(f"{policy.hash}:{fingerprint} {why}",))

    def keep(self, examination: Examination, fingerprint: str, policy: str) -> None:
        self.paid[self._about(examination, fingerprint, policy)] = examination

    def _about(self, asked: Examination, fingerprint: str, policy: str) -> tuple[object, ...]:
        return (
            "findings",
            self.repo,
            fingerprint,
            policy,
            asked.model,
            asked.prompt_hash,
            asked.depth,
            __version__,
        )


def _refused(blank: Examination, why: str) -> Examination:
    message = f"a model stopped this very change, so it is not asked again: {why}"
    return blank._replace(refusal=Reason("stopped-before", None, message))
