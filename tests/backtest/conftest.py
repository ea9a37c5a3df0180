import contextlib
import json

import pytest

from support.cli import prjudge
from support.repos import Repo


@pytest.fixture
def repo(tmp_path):
    """Six changes: four for the model, one to a protected area, and one to a comment."""
    repo = Repo(tmp_path / "shop")
    repo.commit("main", {"app.py": "limit = 0\n", "auth/login.py": "tries = 3\n"})
    repo.commit("main", {"app.py": "limit = 1\n"}, message="Raise the limit")
    repo.commit("main", {"auth/login.py": "tries = 5\n"}, message="Allow more tries")
    repo.commit("main", {"app.py": "# The most that we take.\nlimit = 1\n"}, message="Explain the limit")
    for name in ("cart", "stock", "search"):
        repo.commit("main", {f"shop/{name}.py": f"{name}_size = 1\n"}, message=f"Add {name}")
    return repo


@pytest.fixture
def backtest(repo, tmp_path):
    """Run one, and put what it wrote in `.records`."""

    def run(*arguments, out="out.jsonl", env=None, code=0):
        path = tmp_path / out
        done = prjudge("backtest", "--repo", repo.path, "--out", path, *arguments, env=env)
        assert done.returncode == code, done.stderr
        # A refused call leaves no file, or someone else's.
        with contextlib.suppress(FileNotFoundError, ValueError):
            done.records = [json.loads(line) for line in path.read_text().splitlines()]
        return done

    return run
