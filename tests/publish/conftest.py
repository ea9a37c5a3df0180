import pytest

from support.gate import BASE, Model
from support.github import github  # noqa: F401
from support.releases import services  # noqa: F401


@pytest.fixture
def hub(github):  # noqa: F811
    github.users |= {"second": "write", "expert": "write"}
    github.commit("main", BASE)
    return github


@pytest.fixture
def model():
    return Model()
