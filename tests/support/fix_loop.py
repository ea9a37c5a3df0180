"""The way from a stop to green, and each way round it, for a real forge and a real runner to go through."""

from support.gate import ORDINARY
from support.models import answer, risk


class FixLoop:
    """The policy must allow three attempts, and the model must answer as SCRIPT does."""

    STOP, STANDS = (
        answer(risks=[risk()]),
        answer(earlier=[{"id": "F1", "fixed": False, "evidence": "As before."}]),
    )
    FIXED = answer(earlier=[{"id": "F1", "fixed": True, "evidence": "It is checked."}])
    SCRIPT = (STOP, STANDS, FIXED, STOP, STOP, STOP, FIXED)

    def __init__(self, forge):
        self.forge = forge

    def go_through(self, judged):
        """`judged(pull)` publishes a verdict, and gives its record and the model's calls so far."""

        def after(pull, text=None):
            if text:
                pull.push({"app.py": text})
            record, calls = judged(pull)
            return pull.status, record["reasons"][-1]["rule"] if record["reasons"] else None, calls

        pull = self.forge.open_pull(ORDINARY)
        assert after(pull) == ("pending", "model-risk", 1)
        assert after(pull, "limit = 2 \n") == ("pending", "model-risk", 1)
        assert after(pull, "limit = 3\n") == ("pending", "model-risk", 2)
        assert (after(pull, "limit = 4\n"), pull.labels) == (("success", None, 3), [])
        assert after(pull, "limit = 5\n") == ("pending", "model-risk", 4)
        assert after(pull, "limit = 6\n") == ("pending", "too-many-attempts", 4)

        deleted = self.forge.open_pull({"app.py": "limit = 7\n"})
        assert after(deleted) == ("pending", "model-risk", 5)
        deleted.comments[0].delete()
        assert after(deleted, "limit = 8\n") == ("pending", "stopped-before", 5)

        edited = self.forge.open_pull({"app.py": "limit = 9\n"})
        assert after(edited) == ("pending", "model-risk", 6)
        edited.comments[0].edit(edited.comments[0].body.rpartition("\n")[0])
        assert after(edited) == ("pending", "stopped-before", 6)

        edited.close()
        assert after(self.forge.open_pull(head=edited.head)) == ("pending", "stopped-before", 6)
