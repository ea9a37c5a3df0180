"""What a model is shown of a change: fenced as data, with credentials masked and hidden paths left out."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from prjudge.change import SUBMODULE, SYMLINK, Change, ChangedFile, Side
from prjudge.credentials import mask
from prjudge.dependencies import lock_summary
from prjudge.dependencies.formats import format_in
from prjudge.gates.steering import why_hidden
from prjudge.model.facts import facts
from prjudge.model.provider import Question
from prjudge.policy import Policy
from prjudge.render import escape
from prjudge.subject import Subject
from prjudge.verdict import Depth

if TYPE_CHECKING:
    from prjudge.context.retrieve import Snippet


class Material(NamedTuple):
    text: str
    # Changed files that hold credentials or that the policy hides. The model is told only their number.
    hidden: tuple[str, ...] = ()
    # Changed files that are named without their content: binaries, submodules and what was not read.
    unread: tuple[str, ...] = ()
    snippets: "tuple[Snippet, ...]" = ()


def question_about(
    subject: Subject, depth: Depth, instructions: str, schema: Mapping[str, Any]
) -> tuple[Question, Material]:
    """`thorough` adds context and tools, and raises if they cannot be had."""
    if depth == "quick":
        material = build_material(subject.change, subject.policy)
        return Question(instructions, material.text, schema), material

    # These bring the parsers, which a quick run does without.
    from prjudge.context.retrieve import gather
    from prjudge.context.tools import GitToolbox

    material = build_material(subject.change, subject.policy, gather(subject))
    return Question(instructions, material.text, schema, lambda: GitToolbox(subject)), material


def build_material(change: Change, policy: Policy, snippets: "Sequence[Snippet]" = ()) -> Material:
    """The diff is never cut: the size gate stops what would not fit. Generated files come last."""
    hidden = {file.path for file in change.files if why_hidden(file, policy)}
    shown = tuple(file for file in change.files if file.path not in hidden)
    written, generated = [], []
    for file in shown:
        summary = lock_summary(file, change) if _readable(file) else None
        if summary is not None:
            lines = "".join(f"  {_one_line(line)}\n" for line in summary.split("\n"))
            written.append(f"{_heading(file, 'lock file, summarised')}\n{lines}")
        elif file.generated:
            generated.append(_file_diff(file))
        else:
            written.append(_file_diff(file))

    known = [escape.line(fact) for fact in facts(change._replace(files=shown))]
    if checked := [file.path for file in shown if format_in(change, file.path)]:
        known.append(_one_line(f"a program checked the packages and sources in: {', '.join(checked)}"))
    if hidden:
        known.append(f"changed files that the team keeps from you, and that are not shown: {len(hidden)}")
    blocks = {
        "facts": [f"- {fact}\n" for fact in known],
        "diff": written,
        "context": [_excerpts(*each) for each in groupby(snippets, lambda snippet: snippet.path)],
        "generated": generated,
    }
    return Material(
        "\n".join(_enclose(name, "".join(parts)) for name, parts in blocks.items() if parts),
        tuple(sorted(hidden)),
        tuple(file.path for file in shown if not _readable(file)),
        tuple(snippets),
    )


def fence(name: str, text: str) -> str:
    """Untrusted text as a masked block, which nothing in it can close."""
    return _enclose(escape.line(name), mask(text))


def _enclose(name: str, text: str) -> str:
    # A path that is not UTF-8 leaves lone surrogates, which no request can carry.
    text = text.encode(errors="backslashreplace").decode()
    # The tag depends on the text alone, so the same change always makes the same prompt.
    text = text.removesuffix("\n")
    digest = hashlib.sha256(text.encode())
    while (tag := digest.hexdigest()[:10]) in text:
        digest.update(b"again")
    return f"<<<{tag} {name}\n{text}\n{tag}>>>\n"


def _readable(file: ChangedFile) -> bool:
    return all(side.text is not None for side in file.sides)


def _excerpts(path: str, snippets: "Iterable[Snippet]") -> str:
    """A file's path is said once, and a reason only when it changes: headings cost tokens too."""
    parts, said = [escape.line(f"=== {path}")], None
    for snippet in snippets:
        why = "" if snippet.why == said else f" {snippet.why}"
        parts += [escape.line(f"@@ {snippet.start}-{snippet.end}{why}"), snippet.text.rstrip()]
        said = snippet.why
    return "\n".join(parts) + "\n"


def _heading(file: ChangedFile, *remarks: str) -> str:
    notes = [f"renamed from {file.paths[1]}" if file.status == "renamed" else file.status]
    if file.old and file.new and file.old.mode != file.new.mode:
        notes.append(f"mode {file.old.mode} to {file.new.mode}")
    elif kind := {SYMLINK: "symbolic link", SUBMODULE: "submodule", "100755": "executable"}.get(
        file.sides[-1].mode
    ):
        notes.append(kind)
    return _one_line(f"=== {file.path} ({', '.join((*notes, *remarks))})")


def _one_line(text: str) -> str:
    return _spell_breaks(mask(text, samples=False)).replace("\n", "\\n")


def _spell_breaks(text: str) -> str:
    """Spell out what else could pass for the end of a line, so that no line can pose as a heading."""
    breaks = "\r(?!\n)|[\x0b\x0c\x1c-\x1e\x85\u2028\u2029]"
    return re.sub(breaks, lambda found: f"⟨U+{ord(found[0]):04X}⟩", text)


def _file_diff(file: ChangedFile) -> str:
    if not _readable(file):
        binaries = [
            f"{len(side.binary):,} bytes as {side.blob[:12]}"
            for side in file.sides
            if side.binary is not None
        ]
        remark = f"not text: {', then '.join(binaries)}" if binaries else "content not read"
        return f"{_heading(file, remark)}\n"
    if not file.patch:
        same = len({side.text for side in file.sides}) == 1
        remark = "content not shown" if not same else "same content" if file.old and file.new else "empty"
        return f"{_heading(file, remark)}\n"
    body = "".join(f"{line}\n" for line in _numbered(file))
    return f"{_heading(file)}\n{_spell_breaks(body)}"


def _numbered(file: ChangedFile) -> Iterator[str]:
    """The patch, with each line taken from the masked file: a hunk alone may show the middle of a key."""
    old_text = _masked_text(file.old)
    old_lines, new_lines = old_text.split("\n"), _masked_text(file.new).split("\n")
    old = new = 0
    for line in file.patch.removesuffix("\n").split("\n"):
        if header := line.startswith("@") and re.match(r"@@ -(\d+)\S* \+(\d+)\S* @@ ?(.*)", line):
            old, new, enclosing = int(header[1]), int(header[2]), header[3]
            # Git's guess at the enclosing definition is the start of a line, which may hold a credential.
            yield f"@@ {enclosing if enclosing in old_text else ''}".rstrip()
        elif line.startswith("\\"):
            yield line
        elif line.startswith("-"):
            yield f"-{old_lines[old - 1]}"
            old += 1
        elif line.startswith("+"):
            yield f"{new} +{new_lines[new - 1]}"
            new += 1
        else:
            # An unchanged line may be recognisable as part of a key on one side only.
            kept = new_lines[new - 1] if old_lines[old - 1] == line[1:] else old_lines[old - 1]
            yield f"{new}  {kept}"
            old, new = old + 1, new + 1


def _masked_text(side: Side | None) -> str:
    return mask(side.text, samples=False) if side and side.text else ""
