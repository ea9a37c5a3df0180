import os

import pytest

from prjudge.model.settings import ModelSettings
from prjudge.review.backlog.tickets import Backlog
from prjudge.review.pull import Mode, review_pull
from support.backlog import BacklogStandIn, url
from support.gitea import gitea
from support.github import github
from support.models import ModelServer
from support.repos import Repo
from support.reviews import BASE, HEAD, SECRET, review_answer

__all__ = ["gitea", "github"]


@pytest.fixture
def space(tmp_path):
    with BacklogStandIn(tmp_path) as stand_in:
        yield stand_in


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """The sample change, on the branch `change`. Tests only read it."""
    repo = Repo(tmp_path_factory.mktemp("shop"))
    repo.commit("change", HEAD, parent=repo.commit("main", BASE), message="Allow two coupons at most")
    return repo


@pytest.fixture
def model():
    with ModelServer(review_answer()) as server:
        yield server


class Scene:
    """A pull request on a private repository, with a model and a Backlog space."""

    def __init__(self, github, model, space):
        self.github, self.model, self.space, self.progress = github, model, space, []
        github.private = True
        github.commit("main", BASE)
        self.pull = github.open_pull(HEAD, title="Limit coupons", body="At most two.")
        self.environ = {"PATH": os.environ["PATH"], **model.env(), **space.environ}

    @property
    def settings(self):
        return ModelSettings(self.environ, depth="quick", progress=self.progress.append)

    @property
    def told(self):
        return "\n".join(request.text for request in self.model.requests)

    def review(self, forge=None, **mode):
        backlog = Backlog(self.environ, self.space.session())
        forge = forge or self.github.forge()
        return review_pull(forge, self.pull.number, self.settings, Mode(**mode), backlog=backlog)

    def while_the_model_thinks(self, *actions):
        steps = [lambda _, action=action: [action(), review_answer()][1] for action in actions]
        self.model.script(*steps, review_answer())

    def link_ticket(self, kind):
        """The model repeats the ticket's secret whenever it is told it."""
        if kind == "backlog":
            self.space.add(1, description=SECRET)
            self.pull.body = url()
        else:
            self.github.open_issue(body=SECRET, repo="acme/plans", private=True)
            self.pull.body = "acme/plans#1"
        self.model.script(
            lambda request: review_answer(summary=[SECRET if SECRET in request.text else "None."])
        )
        return self.github.forge(self.github.token(sees_others=True))


@pytest.fixture
def scene(github, model, space):
    return Scene(github, model, space)
