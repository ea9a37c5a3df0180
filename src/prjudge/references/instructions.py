"""What a coding agent's instructions and settings import, run or name."""

import re
from collections.abc import Iterator

from prjudge.filekinds import is_doc, suffix_of
from prjudge.references.link import Link, joined

_CODE = r"(?ms)^ {0,3}(```|~~~).*?^ {0,3}\1|`[^`\n]*`"
# `@path` for most agents, and `#file:path` or `#[[file:path]]` for Copilot and Kiro.
_IMPORT = r"""(?:(?<![\w@/])@|\#(?:\[\[)?file:)(?:"([^"\n]+)"|((?:\\ |[^\s<>()\[\]`"'|])+))"""
_MENTION = r"(?i)(?<![\w./*%@~-])[\w./*%@~-]{1,300}\.(?:md|markdown|mdx|txt|rst|adoc)\b"
# A key of JSON, YAML or TOML settings, with its one value or its list.
_SETTING = r"""(?x)\b(?:command|args|instructions|read|resources|prompt|\w*[fF]ile(?:Name)?)["']?\s*[:=]
    (\s*\[[^\]]{0,4000}\] | \s*"(?:[^"\\]|\\.)*" | (?:[ \t]*\n\s*-[ \t].*)+ | .*)"""


def reader_for(path: str) -> str:
    """How to read a file that an agent loads."""
    suffix = suffix_of(path)
    if suffix in ("json", "jsonc", "yml", "yaml", "toml"):
        return "settings"
    is_dotfile = path.rpartition("/")[2].rpartition(".")[0] == ""
    return "instructions" if is_doc(path) or suffix == "mdc" or is_dotfile else ""


def read_instructions(link: Link, text: str) -> Iterator[Link]:
    # Agents differ in what a path is relative to.
    folders = {link.folder, link.cwd, ""}
    # In code, an "@" imports nothing.
    for quoted, bare in re.findall(_IMPORT, re.sub(_CODE, " ", text)):
        written = (quoted or bare).replace("\\ ", " ").partition("#")[0].lstrip("/")
        # The sentence may go on with no space, as Japanese does.
        spellings = {written.rstrip(".,;:!?*_"), re.split(r"(?a)(?<=\.md)\W|(?<=\.txt)\W", written)[0]}
        for path in {joined(folder, spelling) for folder in folders for spelling in spellings if spelling}:
            yield link.to("loads", path, "instructions" if reader_for(path) == "instructions" else "")
            # Of a folder, an import gives only the names in it.
            yield link.to("names", path, whole=bool(path))
    for mention in set(re.findall(_MENTION, text)):
        written = mention.lstrip("@/").replace("%20", " ")
        # "*.md" says what kind of file a rule is about, and names none.
        if written.startswith("*"):
            continue
        yield from (link.to("names", joined(folder, written)) for folder in folders)
        if not written.lower().startswith(("readme", ".")):
            yield link.to("names", f"*/{written}")
    for folder in set(re.findall(r"(?<![\w./-])((?:[\w.-]+/){2,})(?![\w.*-])", text)):
        yield from (link.to("names", joined(start, folder), whole=True) for start in folders)


def read_settings(link: Link, text: str) -> Iterator[Link]:
    """Hooks, servers and further instructions. What those in turn use is the project's own code."""
    above = link.path.split("/")[:-1]
    project = "/".join(above[: next((at for at, name in enumerate(above) if name[0] == "."), len(above))])
    for value in re.findall(_SETTING, text):
        # "$CLAUDE_PROJECT_DIR"/hooks/a.sh, and ${workspaceFolder}/a.js.
        for word in re.findall(r"[\w./*-]+", re.sub(r"""\$\{?\w+\}?\\?["']?/|file://""", " ", value)):
            if "." in word.strip(".") or "/" in word:
                for path in {joined(project, word), joined(link.folder, word), joined(word)}:
                    yield link.to("loads", path, "instructions" if is_doc(path) else "")
