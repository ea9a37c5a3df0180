import pytest

from prjudge.model.settings import ModelSettings
from prjudge.pipeline import judge
from support.models import ModelServer
from support.repos import two_commits


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """A small change that reaches the model, with a caller outside the diff."""
    base = {
        "app.py": "def mean(values):\n    return sum(values) / max(len(values), 1)\n",
        "report.py": "from app import mean\n\n\ndef report(rows):\n    return mean(rows)\n",
        "notes/far.py": "FAR_AWAY = 'only a tool finds this'\n",
    }
    head = {"app.py": "def mean(values):\n    return sum(values) / len(values)\n"}
    return two_commits(tmp_path_factory.mktemp("sample"), base, head)


@pytest.fixture
def server():
    with ModelServer() as model:
        yield model


@pytest.fixture
def ask(sample, server):
    """`ask(provider, *script)` judges the sample. Keywords go to the policy's `model` section."""

    def ask(provider, *script, runs=1, env=None, repo=sample, **rules):
        server.script(*script)
        subject = repo.subject("thresholds: {three_runs_over_lines: 1}" if runs == 3 else "")
        model = subject.policy.model._replace(**{"depth": "quick"} | rules)
        subject = subject._replace(policy=subject.policy._replace(model=model))
        settings = ModelSettings(server.env(provider) | (env or {}), provider=provider)
        return judge(subject, settings)

    return ask
