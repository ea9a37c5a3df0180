"""Compiling a package ahead of its import."""

import importlib.util
import os
import time

import pytest

from prjudge.startup import compiling_ahead


@pytest.fixture
def package(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "fresh").mkdir()
    (tmp_path / "fresh/__init__.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\n")
    return tmp_path / "fresh"


def test_a_fresh_package_is_compiled_and_not_run(package):
    bytecode, deadline = importlib.util.cache_from_source(package / "__init__.py"), time.monotonic() + 120
    with compiling_ahead("fresh"):
        while not os.path.exists(bytecode) and time.monotonic() < deadline:
            time.sleep(0.01)
    assert (os.path.exists(bytecode), (package.parent / "ran").exists()) == (True, False)


@pytest.mark.parametrize("name", ["fresh", "not_installed"])
def test_the_steps_own_result_passes_through(package, name):
    with pytest.raises(SystemExit, match="1"), compiling_ahead(name):
        raise SystemExit(1)
