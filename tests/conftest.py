import itertools

import pytest
from hypothesis import settings

from support.repos import two_commits

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def change(tmp_path):
    """`change(base, head)` builds a repository with that change on the branch `change`."""
    names = itertools.count()
    return lambda base, head: two_commits(tmp_path / f"repo{next(names)}", base, head)
