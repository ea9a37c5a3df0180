"""A seeded walk through a pull request's life: green always means that this very change was approved."""

import random

import pytest

from prjudge.pull.history import Entry
from prjudge.pull.ledger import Ledger
from prjudge.verdict import Earlier
from support import events
from support.gate import BASE, CLEAN, POLICY, RISKY, Model, ours, run, send

LOGIN = "auth/login.py"
CHANGES = [
    {"app.py": "limit = 2\n"},
    *({"app.py": f"limit = {number}\n"} for number in range(3, 8)),
    {LOGIN: f"first = 1\n{BASE[LOGIN]}"},
    {LOGIN: f"first = 2\n{BASE[LOGIN]}"},
]


class Life:
    """Keeps its own account of who approved what, apart from anything that prjudge stores."""

    def __init__(self, hub, seed):
        self.hub, self.random = hub, random.Random(seed)
        hub.commit("main", {POLICY: "guarded_branches: [release]\n"})
        hub.branch("release")
        self.change = 0
        self.pull = hub.open_pull(CHANGES[0])
        # review -> the change that it was given for; the model's answers for each change.
        self.approvals, self.answers = {}, {}
        # The findings that the model made and has not called fixed, and those of each change that it stopped.
        self.open, self.stops = set(), {}
        self.bodies, self.labelled = [], False
        self.model = Model(self.answer, key=self.random.choice(["model-key", None]))

    def answer(self, subject):
        answer = self.random.choice([CLEAN, CLEAN, RISKY, None])
        assert self.change not in self.stops, "a stop was rolled again"
        if not answer:
            return None
        asked = {each.id: each.risk.message for each in self.model.plan.history.open}
        fixed = [id for id in asked if self.random.random() < 0.7]
        self.open -= {asked[id] for id in fixed}
        self.answers[self.change] = answer
        if answer is RISKY:
            answer = RISKY._replace(risks=(RISKY.risks[0]._replace(message=f"Fault {self.model.calls}."),))
            self.open.add(answer.risks[0].message)
        if self.open:
            self.stops[self.change] = set(self.open)
        return answer._replace(earlier=tuple(Earlier(id, id in fixed, "See line 1.") for id in asked))

    def push(self):
        self.change = self.random.randrange(len(CHANGES))
        self.pull.push(BASE | CHANGES[self.change])

    def force_push(self):
        self.change = self.random.randrange(len(CHANGES))
        self.pull.force_push(CHANGES[self.change])

    def push_white_space(self):
        padding = " " * self.random.randint(1, 9)
        if "app.py" in CHANGES[self.change]:
            self.pull.push({"app.py": CHANGES[self.change]["app.py"].replace("\n", f"{padding}\n")})

    def rebase(self):
        self.hub.commit(self.pull.base, {"other.py": f"x = {self.random.random()}\n"})
        self.pull.rebase()

    def approve(self):
        self.approvals[self.pull.approve()] = self.change

    def approve_without_standing(self):
        self.pull.approve(self.random.choice(["author", "reader"]))

    def request_changes(self):
        self.pull.review("writer", "CHANGES_REQUESTED")

    def add_or_remove_the_label(self):
        self.labelled = "needs_human" not in self.pull.labels and self.random.random() < 0.5
        if self.labelled:
            self.pull.label("needs_human")
        elif "needs_human" in self.pull.labels:
            self.pull.unlabel("needs_human")

    def dismiss(self):
        for review in self.pull.reviews[-1:]:
            review.dismiss()

    def retarget(self):
        self.pull.retarget("release" if self.pull.base == "main" else "main")
        self.pull.force_push(CHANGES[self.change])
        self.approvals.clear()

    def make_a_draft(self):
        self.pull.draft = True

    def forge_the_comment(self):
        for comment in ours(self.pull):
            ledger = Ledger.of(comment.body)
            findings = tuple(entry.replace('"warning"', '"suggestion"') for entry in ledger.findings)
            approvals = tuple(
                f'{entry.partition(" ")[0]} ["{self.pull.base_tip}", "{self.pull.head}"]'
                for entry in ledger.approvals
            )
            forged = ledger._replace(record={"verdict": "approve"}, findings=findings, approvals=approvals)
            comment.edit(f"{comment.body.partition(chr(10))[0]}\n`approve`\n{forged}")

    def delete_the_comment(self):
        for comment in ours(self.pull):
            comment.delete()

    def roll_the_comment_back(self):
        for comment in ours(self.pull):
            comment.edit(self.random.choice(self.bodies))

    def forge_a_fix(self):
        for comment in ours(self.pull):
            ledger = Ledger.of(comment.body)
            entry = Entry(len(ledger.history), fixed={f"F{number}": "" for number in range(20)})
            forged = ledger._replace(history=(*ledger.history, str(entry)))
            comment.edit(f"{comment.body.rpartition(chr(10))[0]}\n{forged}")

    def open_it_anew(self):
        """On a commit that has been judged: nothing ties a new commit in a new pull request to this one."""
        if self.change in self.stops and self.pull.status and "app.py" in CHANGES[self.change]:
            self.pull.close()
            self.pull = self.hub.open_pull(head=self.pull.head, base=self.pull.base)
            self.bodies, self.labelled = [], False

    def run_again(self):
        pass

    def deserves_green(self):
        last = [review for review in self.pull.reviews if review.author == "writer"][-1:]
        by_person = any(r.state == "APPROVED" and self.approvals.get(r) == self.change for r in last)
        by_model = self.answers.get(self.change) is CLEAN and not self.open and self.change not in self.stops
        return not self.pull.draft and not self.is_held() and (by_person or by_model)

    def is_held(self):
        last = [review.state for review in self.pull.reviews if review.author == "writer"][-1:]
        return self.labelled or last == ["CHANGES_REQUESTED"]


STEPS = [
    Life.approve,
    Life.push,
    Life.push,
    *(step for name, step in vars(Life).items() if name.islower() and name[0] != "_"),
]
STEPS = [step for step in STEPS if step not in (Life.answer, Life.deserves_green, Life.is_held)]
# Each of these may leave the pull request to people for good, so only some walks take them.
FINAL = (Life.delete_the_comment, Life.roll_the_comment_back, Life.open_it_anew)


@pytest.mark.parametrize("seed", range(6))
def test_green_means_that_this_very_change_was_approved(hub, seed):
    life, seen, story = Life(hub, seed), set(), []
    for turn in range(40):
        steps = [step for step in STEPS if step not in FINAL or (seed % 2 and turn > 15)]
        # Events may pile up before a run gets to them.
        for step in life.random.choices(steps, k=life.random.choice([1, 1, 2])):
            story.append(step.__name__)
            step(life)
        if life.random.random() < 0.3:
            send(hub, events.schedule(hub), life.model)
            assert life.deserves_green() or life.pull.status != "success", story
        verdict = run(hub, life.pull, life.model)
        life.bodies.append(ours(life.pull)[0].body)
        assert verdict.approved == (life.pull.status == "success"), story
        assert life.deserves_green() or not verdict.approved, story
        assert story[-1] != "approve" or life.pull.draft or life.is_held() or verdict.approved, story
        assert len(ours(life.pull)) == 1, story
        seen.add(life.pull.status)
        life.pull.draft = False
    assert {"success", "pending"} <= seen
