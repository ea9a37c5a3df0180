"""The languages that we parse, and a parse that always ends soon."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import tree_sitter

MAX_SOURCE_BYTES = 2 * 1024 * 1024
_CHUNK_BYTES = 1024


class Language(NamedTuple):
    name: str
    extensions: tuple[str, ...]
    # The grammar's package, and the function in it that returns the grammar.
    module: str
    function: str = "language"


LANGUAGES = {
    language.name: language
    for language in (
        Language("python", (".py", ".pyi"), "tree_sitter_python"),
        Language("javascript", (".js", ".mjs", ".cjs", ".jsx"), "tree_sitter_javascript"),
        Language("typescript", (".ts", ".mts", ".cts"), "tree_sitter_typescript", "language_typescript"),
        Language("tsx", (".tsx",), "tree_sitter_typescript", "language_tsx"),
        Language("go", (".go",), "tree_sitter_go"),
        Language("java", (".java",), "tree_sitter_java"),
        Language("kotlin", (".kt", ".kts"), "tree_sitter_kotlin"),
        Language("swift", (".swift",), "tree_sitter_swift"),
        Language("ruby", (".rb", ".rake", ".gemspec"), "tree_sitter_ruby"),
        Language("rust", (".rs",), "tree_sitter_rust"),
        Language("c", (".c",), "tree_sitter_c"),
        Language("cpp", (".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx"), "tree_sitter_cpp"),
        Language("csharp", (".cs",), "tree_sitter_c_sharp"),
        Language("php", (".php",), "tree_sitter_php", "language_php"),
    )
}
_BY_EXTENSION = {extension: language for language in LANGUAGES.values() for extension in language.extensions}


def language_of(path: str) -> Language | None:
    return _BY_EXTENSION.get(path[path.rfind(".") :])


@cache
def grammar(language: Language) -> "tree_sitter.Language":
    import tree_sitter

    return tree_sitter.Language(getattr(import_module(language.module), language.function)())


def parse(language: Language, source: bytes) -> "tree_sitter.Tree | None":
    """The tree, errors and all, or None for source that is too large or too much work. Thread-safe.

    Work is counted, not timed, so that the same text gets the same answer on any machine.
    """
    if len(source) > MAX_SOURCE_BYTES:
        return None
    import tree_sitter

    # Some text makes a lexer read the rest of the file again at every token, and some makes the parser fork.
    reads_left = 8192 + 16 * len(source) // _CHUNK_BYTES
    steps_left = 1000 + len(source) // 16
    parsing = True

    def read(offset: int, _: object) -> bytes:
        nonlocal reads_left
        reads_left -= 1
        # `Node.text` reads through here too, after the parse.
        return b"" if parsing and reads_left < 0 else source[offset : offset + _CHUNK_BYTES]

    def spent(*_: object) -> bool:
        nonlocal steps_left
        steps_left -= 1
        return steps_left < 0 or reads_left < 0

    try:
        tree = tree_sitter.Parser(grammar(language)).parse(read, progress_callback=spent)
    except ValueError:
        return None
    parsing = False
    return tree if reads_left >= 0 else None
