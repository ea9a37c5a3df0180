"""Which files concern the gate, what it cannot read, and the way from git to a verdict."""

import subprocess
import sys

import pytest

from prjudge.change import Reference
from prjudge.dependencies import is_lock_file, is_summarised, manifest_paths
from prjudge.dependencies.formats import format_of
from prjudge.gates.dependencies import dependency_changes
from prjudge.render.catalogue import say
from support.dependencies import DEFAULT, between, reasons, rules, summary
from support.lock_files import WRITERS, Pin

DATES, ZONES = Pin("dates", "2.3.0", ("zones",)), Pin("zones", "1.0.0")


def stops(repo):
    return [(r.rule, r.path, r.line) for r in repo.verdict().reasons if r.rule.startswith("dependency-")]


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("web/PACKAGE.JSON", "manifest"),
        ("dev-requirements.txt", "list"),
        ("requirements/test.in", "list"),
        ("ci/constraints-3.12.txt", "list"),
        ("gemfiles/rails7.gemfile.lock", "lock"),
        ("ios/Podfile.lock", "lock"),
        ("tools/.cargo/config.toml", "settings"),
        (".mvn/extensions.xml", "settings"),
        ("Gemfile.next.lock", "lock"),
        ("Gemfile_rails7", "manifest"),
        ("tools/go.tools.mod", "manifest"),
        ("conda-linux-64.lock", "lock"),
        ("lib/gemfile_lock.py", None),
        ("templates/Gemfile.tt", None),
        ("package.nls.json", None),
        ("config.toml", None),
        ("docs/requirements.md", None),
        ("requirements/README.txt", None),
        ("src/package.json.ts", None),
    ],
)
def test_names(path, kind):
    assert getattr(format_of(path), "kind", None) == kind
    assert is_lock_file(path) == (kind == "lock")


@pytest.mark.parametrize("path", ["deno.lock", "mix.exs", "tools/mise.lock", "Cartfile"])
def test_a_format_that_we_cannot_read_stops_and_has_no_summary(path):
    assert (rules({path: "a"}, {path: "b"}), summary({path: "a"}, {path: "b"})) == ("unreadable", "")


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        ("package-lock.json", "[" * 100_000, "nested too deeply"),
        ("pnpm-lock.yaml", "a: " + "[" * 500 + "]" * 500, "nested too deeply"),
        ("pyproject.toml", "a." * 400_000 + "a = 1", "nested too deeply"),
        ("Cargo.toml", "a = " + "[" * 100_000, "nested too deeply"),
        ("pom.xml", "<a>" * 50_000 + "</a>" * 50_000, "nested too deeply"),
        ("Gemfile", "[" * 5000 + "]" * 5000, "nested too deeply"),
        ("package.json", " " * 2**21, "too large"),
        ("package.json", '{"overrides": {"' + "a" * 5000 + '": {"b": "1"}}}', "too large"),
        ("package.json", "[]", "laid out"),
        ("package-lock.json", '{"packages": {"node_modules/a": 7}}', "laid out"),
        ("yarn.lock", None, "could not be read"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_stops(path, text, message):
    (reason,) = reasons({"other": ""}, {path: text}) if text else reasons({path: ""}, {path: None})
    assert reason.rule == "dependency-unreadable"
    assert message in say(reason.message)


def test_only_the_files_that_apply_are_asked_for():
    folders = {"": {"package.json", ".npmrc", "Cargo.toml", "yarn.lock"}, "web": {"package.json", "index.js"}}
    assert list(manifest_paths(["web/yarn.lock"], folders)) == [".npmrc", "package.json", "web/package.json"]


def test_the_unchanged_manifest_tells_direct_from_indirect(change):
    base = WRITERS["poetry 2"]((DATES, ZONES), ["dates"])
    indirect = change(base, WRITERS["poetry 2"]((DATES, ZONES._replace(version="2.0.0")), ["dates"]))
    direct = change(base, WRITERS["poetry 2"]((DATES._replace(version="3.0.0"), ZONES), ["dates"]))
    assert indirect.verdict().route == "model"
    assert stops(direct) == [("dependency-major", "poetry.lock", 3)]


def test_a_lock_file_marked_generated_is_still_judged(change):
    base = WRITERS["npm 3"]((DATES, ZONES), ["dates"]) | {".gitattributes": "*.json linguist-generated\n"}
    repo = change(base, WRITERS["npm 3"]((DATES, ZONES._replace(salt="x")), ["dates"]))
    assert stops(repo) == [("dependency-hash", "package-lock.json", 23)]


def test_a_long_lock_diff_does_not_count_against_the_size_limit(change):
    base, head = (WRITERS["npm 3"]([Pin(f"p{n}", v) for n in range(2000)], []) for v in ("1.0.0", "1.0.1"))
    repo = change(base, head)
    facts = repo.subject().change
    assert len(facts.files[0].patch) > 2**19
    assert is_summarised(facts.files[0], facts)
    assert repo.verdict().route == "model"


def test_an_included_file_is_read_as_the_file_that_includes_it():
    change = between({"deps/prod.txt": "dates==2.3.0\n"}, {"deps/prod.txt": "dates==3.0.0\n"})
    included = {"deps/prod.txt": (Reference("includes", "requirements.txt", "requirements.txt"),)}
    assert dependency_changes(change, DEFAULT) == []
    assert [r.rule for r in dependency_changes(change._replace(references=included), DEFAULT)] == [
        "dependency-major"
    ]


def test_a_reason_points_at_the_line(change):
    base = {"requirements.txt": "dates-extra==1.0\n" + "# gap\n" * 20 + "Dates==1.0\n"}
    head = {
        "requirements.txt": base["requirements.txt"].replace("a==1.0", "a==1.1").replace("s==1.0", "s==2.0")
    }
    assert stops(change(base, head)) == [("dependency-major", "requirements.txt", 22)]


def test_moving_registry_settings_into_effect_stops(change):
    text = "registry=https://evil.example.com\n"
    repo = change({"samples/.npmrc": text}, {"samples/.npmrc": None, ".npmrc": text})
    assert ("dependency-source", ".npmrc", 1) in stops(repo)


def test_a_go_module_that_the_change_imports_is_direct_whatever_its_comment_says(change):
    base = {"go.mod": "module site\nrequire example.com/router v1.4.0\n", "main.go": "package main\n"}
    head = {"go.mod": base["go.mod"] + "require example.com/leap v1.0.0 // indirect\n"}
    importing = head | {"main.go": 'package main\nimport _ "example.com/leap/init"\n'}
    assert stops(change(base, head)) == []
    assert stops(change(base, importing)) == [("dependency-new", "go.mod", 3)]


def test_other_changes_import_no_reader():
    code = (
        "import sys; from prjudge.change import *; from prjudge.dependencies import *\n"
        "from prjudge.gates.dependencies import dependency_changes\n"
        "file = ChangedFile(None, Side('a.py', REGULAR, '', '')); change = Change('', '', (file,))\n"
        "dependency_changes(change, None), lock_summary(file, change)\n"
        "print(*sorted(name.split('.')[-1] for name in sys.modules if '.dependencies.' in name))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["formats"]
