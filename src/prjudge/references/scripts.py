"""What a command line or a script goes on to run. Nothing is parsed whole, so a doubt counts as a call."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from prjudge.filekinds import suffix_of
from prjudge.references.link import Link, is_in_scripts, joined

_JAVASCRIPT = ("js", "cjs", "mjs", "ts", "cts", "mts", "jsx", "tsx")
_SHELL = ("sh", "bash", "zsh", "ps1", "bat", "cmd", "mk")
_LANGUAGES = {
    **dict.fromkeys(_JAVASCRIPT, "javascript"),
    **dict.fromkeys(_SHELL, "shell"),
    "py": "python",
    "rb": "ruby",
    "php": "php",
    "rs": "rust",
    "pl": "shell",
    "go": "",
    "swift": "",
}
_INTERPRETERS = {
    **dict.fromkeys(("node", "nodejs", "tsx", "ts-node", "bun", "deno", "zx", "babel-node"), "javascript"),
    **dict.fromkeys(("sh", "bash", "zsh", "dash", "source", "pwsh", "powershell", "perl"), "shell"),
    "python": "python",
    "ruby": "ruby",
    "php": "php",
}
_PACKAGE_MANAGERS = {"npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all", "turbo", "lerna", "nx"}
_TOOLS = _PACKAGE_MANAGERS | {"patch-package", "patch", "apply", "make"}
_MOST_ARGUMENTS, _MOST_NESTED, _LONGEST_PATH = 40, 5, 1000
_IN_OTHER_PACKAGES = r"turbo|lerna|nx|workspaces?|-(?:r|w|ws|F|-recursive|-filter|-workspaces?)(?:=.*)?"
# These only look at the files that they are given.
_HARMLESS = {"echo", "printf", "cp", "mv", "rm", "rimraf", "test", "[", "[[", "chmod", "eslint", "prettier"}
_KEYWORDS = {
    "if",
    "then",
    "else",
    "elif",
    "do",
    "while",
    "!",
    "{",
    "exec",
    "sudo",
    "env",
    "cross-env",
    "call",
}
_STRING = r""""((?:[^"\\\n]|\\.){0,2000})"|'((?:[^'\\\n]|\\.){0,2000})'|`([^`]{0,2000})`"""
_WORD = r"""(?:"(?:[^"\\]|\\.){0,4000}"|'[^']{0,4000}'|[^\s;&|()`"'])+|[;&|()`\n]"""
_STARTS_A_PROGRAM = r"(?i)\b(?:exec|spawn|fork|system|popen|subprocess|passthru|command::new|run_path)|\$`"


def strings(text: str) -> list[str]:
    return ["".join(groups) for groups in re.findall(_STRING, text)]


def is_script(path: str) -> bool:
    """What a build file may call or import."""
    suffix = suffix_of(path)
    is_build_file = suffix in ("xml", "proj", "include", "inc", "config", "settings")
    return is_build_file or _LANGUAGES.get(suffix) in ("shell", "python", "ruby", "javascript")


def run(link: Link, path: str, language: str = "script") -> Iterator[Link]:
    """A file that runs. JavaScript may leave its suffix out, or name the file that it compiles to."""
    yield link.to("runs", path, _LANGUAGES.get(suffix_of(path), language))
    if language == "javascript":
        stem = re.sub(r"\.[cm]?js$", "", path)
        for suffix in _JAVASCRIPT:
            yield link.to("runs", f"{stem}.{suffix}", language)
            if stem == path:
                yield link.to("runs", joined(path, f"index.{suffix}"), language)


def read_script(link: Link, text: str) -> Iterator[Link]:
    """A file with no telling suffix: its first line says what it is."""
    first = re.findall(r"[a-z-]+", text.partition("\n")[0]) if text.startswith(("#!", "<?")) else []
    language = next((_INTERPRETERS[word] for word in first if word in _INTERPRETERS), "shell")
    yield link._replace(reader=language)


def read_shell(link: Link, text: str) -> Iterator[Link]:
    text = re.sub(r"(?m)^[ \t]*#.*|\\\n", " ", text)
    # What `$(...)` prints is unknown, like a variable, and it is a command of its own.
    for _ in range(_MOST_NESTED):
        inner = re.findall(r"\$\(([^()]*)\)", text)
        text = "\n".join([re.sub(r"\$\([^()]*\)", "$_", text), *inner])
    folders, words = [link.cwd], list[str]()
    for word in [*re.findall(_WORD, text), "\n"]:
        if word not in tuple(";&|()`\n"):
            words.append(word)
            continue
        words = [re.sub(r"""(?<!\\)["']""", "", word) if " " not in word else word for word in words]
        while words and words[0] in _KEYWORDS:
            del words[0]
        for flag, folder in pairwise(words):
            if (
                flag in ("cd", "pushd", "--prefix", "--cwd", "--dir", "-C")
                and len(folders[-1]) < _LONGEST_PATH
            ):
                folders = list(dict.fromkeys([link.cwd, *folders[-3:], *_places(link, folders[-2:], folder)]))
        if words and words[0] not in _HARMLESS:
            yield from _command(link, folders, words)
        words = []


def _places(link: Link, folders: Sequence[str], word: str) -> list[str]:
    """Where a word may point. A variable in front usually holds the script's folder or the root."""
    *variables, rest = re.split(r"(?:\$\{[^}]*\}|\$\w+|%~?\w+%?)[/\\]", word)
    rest = re.sub(r"\$\{[^}]*\}|\$\w+", "*", rest)
    starts = [*folders, link.folder, ""] if variables else folders
    return [joined(start, rest) for start in starts]


def _command(link: Link, folders: Sequence[str], words: Sequence[str]) -> Iterator[Link]:
    is_program, language, before = True, "", ""
    for at, written in enumerate(words):
        name, word = re.sub(r"[\d.]*(?:\.exe)?$", "", posixpath.basename(written)), written.rpartition("=")[2]
        if before in ("-e", "-c", "-p", "--eval") and language:
            yield from _inline(link._replace(path=joined(folders[-1], "-")), language, written)
        elif " " in written:
            if len(inner := written.strip("\"'").replace('\\"', '"')) < len(written):
                yield from read_shell(link, inner)
                yield from (found for path in _places(link, folders, inner) for found in run(link, path))
        elif before == "-m" and language == "python":
            yield from _python_module(link, folders, word, ["__main__"])
        elif name in _INTERPRETERS or (written == "." and at == 0):
            language = _INTERPRETERS.get(name, "shell")
        elif word.startswith("$") and "/" not in word:
            yield from _unknown_file(link) if language else ()
        elif not word.startswith("-") and word != "run":
            # A compiler's input, such as src/index.ts, does not run.
            may_run = suffix_of(word) in _LANGUAGES and not re.search(
                r"(?:^|/)(?:src|lib|tests?)/|\*\*", word
            )
            if language or may_run or (is_program and "/" in word and word == written):
                for path in _places(link, folders, word):
                    yield from run(link._replace(cwd=folders[-1]), path, language or "script")
            # What follows a flag may be only its value, and the script may be still to come.
            language = language if before.startswith("-") or word != written else ""
        if name in _TOOLS:
            yield from _tool(link, folders, name, words[at + 1 : at + _MOST_ARGUMENTS])
        is_program, before = is_program and "=" in written, written


def _tool(link: Link, folders: Sequence[str], name: str, arguments: Sequence[str]) -> Iterator[Link]:
    """Tools that find by themselves what to run."""
    for folder in folders:
        if name == "patch-package":
            given = re.search(r"--patch-dir[= ](\S+)", " ".join(arguments))
            yield link.to("runs", joined(folder, given[1] if given else "patches"), whole=True)
        elif name in ("patch", "apply"):
            patches = (word.lstrip("<") for word in arguments if suffix_of(word) in ("patch", "diff"))
            yield from (link.to("runs", path) for word in patches for path in _places(link, [folder], word))
        elif name == "make":
            yield from (link.to("runs", joined(folder, file), "shell") for file in ("Makefile", "makefile"))
        else:
            anywhere = any(re.fullmatch(_IN_OTHER_PACKAGES, word) for word in (name, *arguments))
            manifest = "**/package.json" if anywhere else joined(folder, "package.json")
            tasks = (word for word in arguments if re.fullmatch(r"\w[\w:.*-]*", word) and word != "run")
            yield from (link.to(None, manifest, "npm-script", task) for task in tasks)


def _inline(link: Link, language: str, quoted: str) -> Iterator[Link]:
    readers = {"javascript": read_javascript, "python": read_python, "ruby": read_ruby, "php": read_php}
    code = quoted[1:-1] if quoted[:1] in ("'", '"') else quoted
    # Quotes are gone from a word that has no space, so put them back around a call's argument.
    code = re.sub(r"\((\.[^()\"']*)\)", r'("\1")', code.replace('\\"', '"'))
    return readers.get(language, read_shell)(link, code)


def _unknown_file(link: Link) -> Iterator[Link]:
    """A script runs a file whose name it works out, so its neighbours count, in a folder of scripts."""
    if is_in_scripts(link.path):
        yield link.to("runs", link.folder, whole=True)


def _programs(link: Link, text: str) -> Iterator[Link]:
    """The commands that a script in any language starts."""
    for call in re.finditer(_STARTS_A_PROGRAM, text):
        lines = text[call.start() : call.start() + 400].split("\n")
        statement = lines[0] if lines[0].count("(") <= lines[0].count(")") else " ".join(lines[:4])
        command = " ".join(strings(statement))
        yield from read_shell(link, command)
        yield from read_shell(link._replace(cwd=link.folder), command.replace(" /", " "))


def read_javascript(link: Link, text: str) -> Iterator[Link]:
    text = re.sub(r"(?m)^[ \t]*(?://|\*|import type ).*", "", text)
    for target in re.findall(r"""\b(?:from|import|require)\s*\(?\s*["'`](\.[^"'`\n$]*)["'`]""", text):
        # Data such as package.json is read, and does not run.
        if suffix_of(target) != "json":
            yield from run(link, joined(link.folder, target), "javascript")
    for argument in re.findall(r"""\b(?:import|require)\((?!\s*["'][^"']*["']\s*\))(.{1,300})""", text):
        parts = [part.strip("/") for part in strings(argument.partition(";")[0])]
        if parts and "$" not in argument and re.match(r"[\w.]+\(__dirname[^+]*[\"']\)|__dirname", argument):
            if suffix_of(parts[-1]) != "json":
                yield from run(link, joined(link.folder, *parts), "javascript")
        elif ".json" not in argument:
            yield from _unknown_file(link)
    yield from _programs(link, text)


def read_python(link: Link, text: str) -> Iterator[Link]:
    added = [joined(*parts) for line in re.findall(r"sys\.path\.\w+\(.*", text) if (parts := strings(line))]
    folders = [link.folder, link.cwd, *(joined(link.folder, folder) for folder in added)]
    statement = r"(?m)(?:^|;)[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*\)|[\w., ]+)"
    for module, imported in re.findall(statement, text):
        names = re.findall(r"(?<!as )\b(?!as\b)[\w.]+", imported)
        for name in [module] if module else names:
            # A build that only asks its own package for its version would make all of that a build script.
            asks_version = all(re.search(r"(?i)version|^__\w+__$", each) for each in names)
            if not (asks_version if module else f"{name}.__version__" in text):
                yield from _python_module(link, folders, name, names if module else [])
    if re.search(r"\b(?:import_module|__import__|spec_from_file_location)\(", text):
        yield from _unknown_file(link)
    yield from _programs(link, re.sub(r"(?im)^.*(?:version|__about__).*", "", text))


def _python_module(link: Link, folders: Sequence[str], module: str, names: Sequence[str]) -> Iterator[Link]:
    parts = module.lstrip(".").split(".")
    if dots := len(module) - len(module.lstrip(".")):
        folders = [joined(link.folder, *[".."] * (dots - 1))]
    for folder in set(folders):
        packages = [joined(folder, *parts[:end]) for end in range(1, len(parts) + 1)]
        for path in (*packages, *(joined(packages[-1], name) for name in names)):
            yield from run(link, f"{path}.py")
            yield from run(link, joined(path, "__init__.py"))


def read_ruby(link: Link, text: str) -> Iterator[Link]:
    for line in re.findall(
        r"(?m)^[^#\n]*?\b(?:require_relative|require|load|instance_eval|eval)\b(.*)", text
    ):
        for target in strings(line):
            path = re.sub(r"#\{.*?\}/", "", target)
            path = path if suffix_of(path) else f"{path}.rb"
            if "version" not in path.lower():
                # `File.expand_path("../a", __FILE__)` starts from the file, not from its folder.
                yield from run(link, joined(link.path if "__FILE__)" in line else link.folder, path), "ruby")
                yield from run(link, joined(link.folder, path), "ruby")
    yield from _programs(link, text)


def read_php(link: Link, text: str) -> Iterator[Link]:
    for argument in re.findall(r"\b(?:require|include)(?:_once)?\b([^;\n]*)", text):
        path = "".join(strings(argument)).lstrip("/")
        above = [".."] if "dirname(__DIR__" in argument else []
        if path:
            yield from run(link, joined(link.folder, *above, path), "php")
    yield from _programs(link, text)


def read_rust(link: Link, text: str) -> Iterator[Link]:
    for name in re.findall(r"\bmod\s+(\w+)\s*;", text):
        for folder in (link.folder, link.path.removesuffix(".rs")):
            yield from run(link, joined(folder, f"{name}.rs"))
            yield from run(link, joined(folder, name, "mod.rs"))
    for path in re.findall(r'(?:#\[path\s*=|\binclude!\()\s*"([^"]+)"', text):
        yield from run(link, joined(link.folder, path), "rust")
    yield from _programs(link, text)
