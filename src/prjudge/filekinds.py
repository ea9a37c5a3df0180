"""What a path is, going by names alone, and the words of a name.

`is_test` and `is_translation` spare a file from a gate, so they list what is allowed. `is_near_tests` and
`is_test_data` only make us more careful, so they guess.
"""

import re
from collections.abc import Collection, Mapping
from typing import Literal

Kind = Literal["vendored", "test data", "test", "translation", "doc", "source"]


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


MARKUP_SUFFIXES = _names("md markdown mdx rst adoc asciidoc")
_DOC_FOLDERS = _names("doc docs documentation wiki handbook manual")
_SOURCE_SUFFIXES = _names("""
    py pyi js mjs cjs jsx ts mts cts tsx go java kt kts swift rb rake gemspec rs c cc cpp cxx h hh hpp hxx cs
    php sh bash ps1 pl lua r jl ipynb vue svelte astro dart scala groovy clj ex exs erl hs ml fs vb m mm zig
""")
_SOURCE_FOLDERS = _names("src lib app pkg internal cmd resources assets static views test tests")
_INPUT_WORDS = _names("prompt prompts template templates tmpl tpl instructions skill")
_INPUT_FOLDERS = _INPUT_WORDS | _names("agents skills personas emails locales")
_AGENTS_PAGES = _names("agents agent claude gemini")
_COMMUNITY_PAGES = _names("readme contributing code_of_conduct security support governance")

_VENDORED_FOLDERS = _names("""
    vendor vendored node_modules bower_components third_party thirdparty third-party 3rdparty carthage .yarn
""")
_TEST_DATA_WORDS = _names("testdata fixture fixtures snapshot snapshots golden cassettes")
_TEST_WORDS = _names("test tests spec specs e2e cy cypress mocks stories conftest")

# Names by which a test runner finds its files.
_TEST_NAME = r"""
    .+_test\.(?:go|dart|exs|cc|cpp) | .+_unittest\.(?:cc|cpp)
    | test_.+\.py | \D.*_test\.py | tests\.(?:py|rs) | conftest\.py
    | .+\.(?:test|spec|cy|e2e|e2e-spec|test-d)\.(?:[cm]?[jt]s|[jt]sx)(?:\.snap)?
"""
# Folders that a build leaves out of the product: Jest's, Go's, Maven's and Gradle's, .NET's and Xcode's.
_TEST_TREE = r"""(?:^|/)(?:
    __(?:tests?|mocks|snapshots|fixtures)__/ | testdata/ | tests?/(?:cassettes|fixtures|snapshots)/
    | src/(?:test(?:Fixtures)?|[a-z][A-Za-z]*Test)/(?:java|kotlin|scala|groovy|resources)/
    | [^/]+\.(?:Unit|Integration|Functional|UI)?Tests?/.*\.(?:cs|fs|vb)$
    | [^/]+Tests/(?:.*/)?[^/]+(?:Tests?|Spec)\.(?:swift|mm?|cs)$
)"""
_PYTHON_TESTS = r"\bdef test|\b(?:pytest|unittest)\b|TestCase\b|\bclass Test"
_TEST_FOLDERS = _names("test tests Test Tests e2e cypress")
# Below one of these, a folder named "test" is a route, a package or an environment.
_SHIPPED_FOLDERS = _names("""
    app api functions pages routes controllers views public static main internal pkg cmd
    config configs env environments
""")
# A runner of migrations loads whatever lies in its folder.
_MIGRATION_FOLDERS = _names("migration migrations migrate versions changelog")

_CATALOGUE_SUFFIXES = _names("po pot xlf xliff arb strings stringsdict xcstrings")
_TRANSLATION_FOLDERS = _names("locale locales _locales i18n l10n translations lang")
_MORE_TRANSLATION_FOLDERS = _TRANSLATION_FOLDERS | _names("""
    translation langs language languages localization messages strings
""")
_DEPLOYMENT_NAMES = _names("""
    deploy deployment deployments infra infrastructure ansible terraform k8s kubernetes helm docker
    docker-compose compose pulumi kustomization helmfile action
""")
# ISO 639-1, its withdrawn codes that Java and Android still use, and common languages that it lacks.
_LANGUAGES = _names("""
    af am an ar as az ba be bg bn bo br bs ca ce co cs cv cy da de dv dz el en eo es et eu fa ff fi fj fo fr
    fy ga gd gl gn gu ha he hi hr ht hu hy ia id ie ig in io is it iw ja ji jv ka kk km kn ko ks ku kw ky la
    lb lg ln lo lt lv mg mi mk ml mn mr ms mt my nb ne nl nn no ny oc om or pa pl ps pt qu rm ro ru rw sa sc
    sd se si sk sl sm sn so sq sr ss st su sv sw ta te tg th ti tk tl tn tr tt ug uk ur uz vi wo xh yi yo zh
    zu ast ckb fil gsw kab nan sco szl yue zgh
""")
_VARIANT = r"(?:[-_@](?:r?[a-z]{2}|\d{3}|han[st]|latn|latin|cyrl|arab|formal|informal))*"


def name_words(name: str) -> list[str]:
    """The words of a name in any naming style, in small letters: `getHTTPUrl2` has get, http, url and 2."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+", name)]


def suffix_of(path: str) -> str:
    """What follows the last dot of the file's name, in small letters. Empty if there is no dot."""
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if dot else ""


def kind_of(path: str) -> Kind:
    """A file that is moved to another kind of path becomes something else, though its bytes stay."""
    if is_vendored(path):
        return "vendored"
    if is_test_data(path):
        return "test data"
    if is_test(path) or is_near_tests(path):
        return "test"
    if is_translation(path):
        return "translation"
    return "doc" if is_doc(path) or is_in_docs(path) else "source"


def is_vendored(path: str) -> bool:
    return not _VENDORED_FOLDERS.isdisjoint(path.lower().split("/")[:-1]) or "/Pods/" in f"/{path}"


def is_doc(path: str) -> bool:
    """Prose by its suffix. A program may still read it, as pip does requirements.txt."""
    return suffix_of(path) in (*MARKUP_SUFFIXES, "txt")


def is_in_docs(path: str) -> bool:
    return not _DOC_FOLDERS.isdisjoint(path.lower().split("/")[:-1])


def is_prose_doc(path: str, folders: Mapping[str, Collection[str]]) -> bool:
    """Markup written for people, which no program is likely to read. `folders` gives the names in each."""
    *above, name = path.split("/")
    stem, lowered = name.lower().partition(".")[0], path.lower().split("/")[:-1]
    if suffix_of(path) not in MARKUP_SUFFIXES or stem in _AGENTS_PAGES or is_test_data(path):
        return False
    if _INPUT_WORDS.intersection(name_words(name)) or _INPUT_FOLDERS.intersection(
        name_words("/".join(above))
    ):
        return False
    if any("i18n" in folder for folder in lowered):
        return False
    if any(folder.startswith(".") for folder in above):
        return lowered == [".github"] and stem in _COMMUNITY_PAGES
    if stem == "readme":
        return True
    # A folder of texts inside a program is the program's, unless it says that it is documentation.
    docs = next((depth for depth, folder in enumerate(lowered) if folder in _DOC_FOLDERS), None)
    depths = [len(above), *range(1, len(above))] if docs is None else [len(above)]
    beside = (name for depth in depths for name in folders.get("/".join(above[:depth]), ()))
    return _SOURCE_FOLDERS.isdisjoint(lowered[:docs]) and not any(map(_is_program, beside))


def _is_program(name: str) -> bool:
    is_settings = name.startswith(".") or ".config." in name or name == "conf.py"
    return suffix_of(name) in _SOURCE_SUFFIXES and not is_settings


def is_test_data(path: str) -> bool:
    """In a folder of fixtures, snapshots or recordings, where even code is another program's input."""
    return not _TEST_DATA_WORDS.isdisjoint(name_words(path.rpartition("/")[0]))


def is_near_tests(path: str) -> bool:
    """Named like a test or like something that tests use. Good for a hint, never for an exemption."""
    return not _TEST_WORDS.isdisjoint([*name_words(path), *re.split(r"[/._-]", path)]) or bool(
        re.search(r"[a-z0-9]IT\.", path)
    )


def is_test(path: str) -> bool:
    """A test, or a file that only tests use, by its ecosystem's own convention."""
    *folders, name = path.split("/")
    in_tree = bool(re.search(_TEST_TREE, path, re.VERBOSE)) or _is_in_test_folder(folders, name)
    named = bool(re.fullmatch(_TEST_NAME, name, re.VERBOSE))
    if _MIGRATION_FOLDERS.isdisjoint(folder.lower() for folder in folders):
        return in_tree or named
    if name.endswith(".py") or (name[:1].isdigit() and not name.endswith((".go", ".rb"))):
        return in_tree and named
    return named or (in_tree and bool(re.search(r"(?:Tests?|_test|_spec)\.\w+$", name)))


def holds_tests(path: str, text: str | None) -> bool:
    """Among Python's source, ab_test.py and test_mode.py may be the product's, so the text must agree."""
    folder, _, name = path.rpartition("/")
    if name.endswith(".py") and name != "conftest.py" and text and not is_near_tests(folder):
        return is_test(path) and bool(re.search(_PYTHON_TESTS, text))
    return is_test(path)


def _is_in_test_folder(folders: list[str], name: str) -> bool:
    if name.endswith(("Test.php", "_test.rb", "_spec.rb")):
        return not {"test", "tests", "spec"}.isdisjoint(folder.lower() for folder in folders)
    for depth, folder in enumerate(folders):
        # Inside the source, these are as often a product's test mode, and its end-to-end encryption.
        if folder in ("test", "e2e") and {"src", "lib"}.intersection(folders[:depth]):
            break
        # Outside Ruby, spec/ often holds specifications.
        if folder in _TEST_FOLDERS or (folder == "spec" and name.endswith(".rb")):
            return True
        if folder.lower() in _SHIPPED_FOLDERS:
            break
    return False


def is_catalogue(path: str) -> bool:
    """A format made for messages, or one language's JSON, YAML or properties in a folder of translations."""
    suffix = suffix_of(path)
    is_data = suffix in ("json", "yml", "yaml", "properties")
    return suffix in _CATALOGUE_SUFFIXES or (is_data and _has_language_below(path, _TRANSLATION_FOLDERS))


def is_translation(path: str) -> bool:
    """A catalogue, or one language's file in another usual layout. A PHP one may still hold any code."""
    if is_catalogue(path):
        return True
    is_data = suffix_of(path) in ("json", "yml", "yaml", "properties", "php", "ini", "toml", "ftl", "resw")
    if is_data and _has_language_below(path, _MORE_TRANSLATION_FOLDERS):
        return True
    # Android's, .NET's and Java's.
    layouts = r"""
        /values-(?:b\+)?([^/]+)/(?:\w+_)?(?:strings|plurals)\w*\.xml$ | \.([^/.]+)\.resx$
        | /\w*?(?:messages|labels|strings|bundle)_([^/.]+)\.properties$
        | /(?:i18n|l10n|locales?)/[a-z]+_([^/.]+)\.properties$
    """
    found = re.search(layouts, path.lower(), re.VERBOSE)
    return bool(found and _is_language("".join(found.groups("")).replace("+", "-")))


def is_in_resource_bundle(name: str, beside: Collection[str]) -> bool:
    """One of Java's or .NET's files of texts that come in several languages, or their original."""
    stem, _, suffix = name.rpartition(".")
    base = _split_language(stem)[0]
    stems = (
        other.rpartition(".")[0] for other in beside if other.startswith(base) and suffix_of(other) == suffix
    )
    return len({tag for start, tag in map(_split_language, stems) if start == base and tag}) > 1


def _split_language(stem: str) -> tuple[str, str]:
    for mark in re.finditer("[._]", stem):
        if _is_language(tag := stem[mark.end() :].lower()):
            return stem[: mark.start()], tag
    return stem, ""


def _has_language_below(path: str, folders: frozenset[str]) -> bool:
    parts = path.lower().rpartition(".")[0].split("/")
    start = next((at for at, part in enumerate(parts) if part in folders), len(parts))
    # To a tool that deploys, "eu" and "uk" are regions.
    names = [*parts[:start], parts[-1].partition(".")[0]]
    if any(name in _DEPLOYMENT_NAMES for name in names) or any(up.startswith(".") for up in parts[:start]):
        return False
    return any(_is_language(name) for part in parts[start + 1 :] for name in part.split("."))


def _is_language(tag: str) -> bool:
    found = re.fullmatch(rf"([a-z]{{2,3}}){_VARIANT}", tag)
    return bool(found and found[1] in _LANGUAGES)
