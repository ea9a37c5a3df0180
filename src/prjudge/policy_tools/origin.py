"""For a local repository, a shared policy comes from the forge that its `origin` is on."""

from collections.abc import Mapping

from prjudge.errors import PrjudgeError
from prjudge.git.local import LocalRepository
from prjudge.policy import ReadShared


def shared_reader(folder: str, environ: Mapping[str, str]) -> ReadShared:
    def read(repo: str, path: str, ref: str) -> tuple[bytes, str]:
        # Most local runs need no forge, and its HTTP client is slow to import.
        from prjudge.forges.connect import connect_repo

        with LocalRepository(folder, environ) as repository:
            remote = repository.ask("config", "--get", "remote.origin.url", ok=(0, 1)).strip()
        if not remote:
            raise PrjudgeError("this repository has no origin to say which forge it is on")
        return connect_repo(remote, environ).read_file(repo, path, ref)

    return read
