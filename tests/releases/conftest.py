import pytest

from prjudge.releases import service
from support.github import github
from support.releases import services

__all__ = ["github", "services"]


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(service, "PATIENCE", service.PATIENCE._replace(timeout=1, sleep=lambda _: None))
