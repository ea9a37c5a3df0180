import pytest

from support.backlog import BacklogStandIn
from support.gitea import gitea  # noqa: F401
from support.github import github  # noqa: F401
from support.models import ModelServer
from support.repos import Repo
from support.reviews import BASE, HEAD, review_answer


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
