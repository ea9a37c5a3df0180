"""Outside judges are a floor: whatever they call a change, we must too."""

import tomllib
from pathlib import Path

import pytest

from prjudge import change, decision
from prjudge.syntax.languages import LANGUAGES
from support import oracles
from support.interpreters import PROGRAMS, against_interpreter

SAMPLES = tomllib.loads(Path(__file__).with_name("samples.toml").read_text())
SAMPLES["python"] = Path(change.__file__).read_text()


@pytest.mark.parametrize("language", LANGUAGES.values(), ids=LANGUAGES)
def test_changing_one_token_is_never_cosmetic(language):
    text = SAMPLES[language.name]
    comment = "# a\n" if language.name in ("python", "ruby") else "// a\n"
    old = text.replace("<?php\n", f"<?php\n{comment}") if language.name == "php" else comment + text
    assert oracles.same_program(language, old, old.replace(comment, comment.replace("a", "b"), 1))
    for edit in oracles.token_edits(language, old, 200, seed=1):
        assert not oracles.same_program(language, old, edit.replace(comment, comment.replace("a", "b"), 1)), (
            edit
        )


def test_nothing_cosmetic_differs_to_python():
    counts, wrong = oracles.against_python(Path(decision.__file__).read_text(), 150, seed=1)
    assert wrong == []
    assert min(counts["same", "inert"], counts["differs", "not inert"]) > 20


def test_nothing_that_graphql_core_calls_breaking_gets_past():
    counts, wrong = oracles.against_graphql_core(200, seed=1)
    assert wrong == []
    assert min(counts["safe", "passed"], counts["breaking", "stopped"]) > 20


def test_nothing_that_buf_calls_breaking_gets_past(tmp_path):
    counts, wrong = oracles.against_buf(150, 1, tmp_path)
    assert wrong == []
    assert min(counts["safe", "passed"], counts["breaking", "stopped"]) > 5


@pytest.mark.parametrize("name", ["python", "frames", "doctest"])
def test_no_inert_edit_behaves_differently(name, tmp_path):
    counts, wrong = against_interpreter(PROGRAMS[name], 8, 1, tmp_path)
    assert wrong == []
    assert min(counts["approved"], counts["refused"]) > 20
