"""Publish verdicts in process, with a model that answers as a test tells it to."""

from prjudge.publish.events import Event, respond
from prjudge.publish.publication import Mode
from prjudge.publish.publisher import publish
from prjudge.pull.session import Session
from prjudge.verdict import Earlier, Examination, Findings, Risk, Run, Usage

CLEAN = Findings("Raises a limit.", False, "", 0.95, 0.03, ())
RISKY = CLEAN._replace(risks=(Risk("correctness", "warning", "app.py", 1, "The limit may be zero."),))
BASE = {"app.py": "limit = 1\n", "auth/login.py": "".join(f"step{n} = {n}\n" for n in range(12))}
ORDINARY = {"app.py": "limit = 2\n"}
COMMENT_ONLY = {"app.py": "# The most that we take.\nlimit = 1\n"}
PROTECTED = {"auth/login.py": BASE["auth/login.py"].replace("step0 = 0", "step0 = 100")}
POLICY = ".github/prjudge.yml"


class Model:
    """Both ModelSettings and its examiner. `answer` is Findings, None for a failure, or a function."""

    blank = Examination("scripted", "prompt", "quick")

    def __init__(self, answer=CLEAN, key="model-key"):
        self.answer, self.key, self.calls, self.environ = answer, key, 0, {}

    def signing_secret(self):
        return self.key

    def examiner(self, policy):
        return self

    def examine(self, plan):
        self.calls, self.plan, runs = self.calls + 1, plan, []
        while look := plan.next_look(self.blank.depth, runs):
            for _ in range(look.runs):
                answer = self.answer(plan.subject) if callable(self.answer) else self.answer
                error = None if answer else "the model is down"
                runs.append(Run(answer, error, Usage(900, 90, 0.01), depth=look.depth))
        return self.blank._replace(runs=tuple(runs))


def fixing(*ids):
    """A clean answer that calls these findings fixed."""
    return CLEAN._replace(earlier=tuple(Earlier(id, True, "It is checked now.") for id in ids))


def send(hub, event, model, token=None, now=None, **mode):
    """Answer an event as a new process would."""
    session = Session(hub.forge(token), model)
    if now:
        session.now = lambda: now
    return list(respond(session, Event(*event), Mode(**mode)))


def run(hub, pull, model, forge=None, hint=None, **mode):
    """One judgement as a new process would make it."""
    return publish(Session(forge or hub.forge(), model), pull.number, Mode(**mode), hint)


def rules(verdict):
    return [reason.rule for reason in verdict.reasons]


def notes(verdict):
    return [note.kind for note in verdict.notes]


def ours(pull):
    return [comment for comment in pull.comments if comment.author == "github-actions[bot]"]
