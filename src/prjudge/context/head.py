"""The files of a change's head, as far as a model may see them. Retrieval and the tools read through here."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from prjudge import credentials
from prjudge.change import EXECUTABLE, REGULAR, Change
from prjudge.errors import PrjudgeError
from prjudge.gates import companion_paths
from prjudge.gates.steering import why_hidden
from prjudge.git.process import to_path
from prjudge.git.reader import generated_paths, read_change
from prjudge.policy import Policy
from prjudge.subject import Subject

MAX_FILE_BYTES = 2**20
_BATCH_BYTES = 4 * 2**20
# A partial clone may lack a few blobs. Past this share, what is left is not the repository.
_MOST_MISSING, _FEW = 0.1, 3


class ContextError(PrjudgeError):
    rule = "context-failed"


@contextmanager
def _as_context_error() -> Iterator[None]:
    try:
        yield
    except PrjudgeError as error:
        raise ContextError(f"the code outside the diff cannot be read: {error}") from error


class Blob(NamedTuple):
    id: str
    size: int


def may_show(path: str, policy: Policy) -> bool:
    return not credentials.is_credential_file(path) and not policy.model.hides(path)


def read_part(subject: Subject, is_wanted: Callable[[str], bool]) -> Change:
    """Of a change too large to read, these paths. Hidden ones too, so that a move out of one is seen."""
    change, policy = subject.change, subject.policy
    return read_change(
        subject.repository,
        *(change.base, change.head, change.base),
        policy.limits,
        companion_paths,
        only=lambda path: is_wanted(path) or not may_show(path, policy),
        is_hidden=lambda file: why_hidden(file, policy),
    )


def shown_text(text: str) -> str:
    """Masked whole, since a window into a private key would not be recognised as one."""
    return credentials.mask(text.removeprefix("\ufeff").replace("\r\n", "\n"))


def lines_of(text: str) -> list[str]:
    """Split as git does, which knows no line break but "\\n"."""
    return text.removesuffix("\n").split("\n") if text else []


class Head:
    """Making one brings the repository's objects, which on a forge is a fetch."""

    def __init__(self, subject: Subject):
        self._repository, change = subject.repository, subject.change
        with _as_context_error():
            self._repository.complete(change.base)
            listing = self._repository.run("ls-tree", "-r", "-l", "-z", self._repository.tree(change.head))
        # A rename does not bring a file out of hiding.
        moved = {
            file.path for file in change.files if file.old and not may_show(file.old.path, subject.policy)
        }
        self.files: dict[str, Blob] = {}
        missing = 0
        for row in listing.split(b"\0")[:-1]:
            details, _, path = to_path(row).partition("\t")
            mode, _, blob, size = details.split()
            if mode not in (REGULAR, EXECUTABLE) or path in moved or not may_show(path, subject.policy):
                continue
            if size.isdigit():
                self.files[path] = Blob(blob, int(size))
            else:
                missing += 1
        if missing > max(_FEW, _MOST_MISSING * (missing + len(self.files))):
            raise ContextError(
                f"this clone lacks {missing} files of {change.head[:12]}, so the code outside the diff "
                "cannot be read: check that commit out once, or clone without --filter"
            )

    def generated(self) -> set[str]:
        """The files that the repository's attributes call generated."""
        rules = dict(self.unmasked(path for path in self.files if f"/{path}".endswith("/.gitattributes")))
        if not any(b"linguist-generated" in content for content in rules.values()):
            return set()
        with _as_context_error():
            return generated_paths(
                self._repository, {path: self.files[path].id for path in rules}, [*self.files]
            )

    def text(self, path: str) -> str | None:
        """None unless it is a text file that may be shown."""
        return next((text for _, text in self.texts([path])), None)

    def texts(self, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
        for path, content in self.unmasked(paths):
            yield path, shown_text(content.decode(errors="replace"))

    def unmasked(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Each text file, in order and a few at a time. Only for choosing files: show their `shown_text`."""
        batch, size = [], 0
        for path in paths:
            if (blob := self.files.get(path)) and blob.size <= MAX_FILE_BYTES:
                batch.append(path)
                size += blob.size
            if size >= _BATCH_BYTES:
                yield from self._read(batch)
                batch, size = [], 0
        yield from self._read(batch)

    def _read(self, paths: list[str]) -> Iterator[tuple[str, bytes]]:
        with _as_context_error():
            contents = self._repository.blobs(self.files[path].id for path in paths) if paths else {}
        for path in paths:
            content = contents.get(self.files[path].id)
            if content is None:
                raise ContextError(f"git lists {path} but cannot read it: run `git fsck`")
            if b"\0" not in content:
                yield path, content

    def within(self, paths: Iterable[str], max_bytes: int) -> list[str]:
        """Those that can be read in so many bytes, the first ones first."""
        fitting = []
        for path in paths:
            if (size := self.files[path].size) <= min(MAX_FILE_BYTES, max_bytes):
                max_bytes -= size
                fitting.append(path)
        return fitting
