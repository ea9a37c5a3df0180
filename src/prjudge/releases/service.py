"""What the clients of deps.dev and OSV share: names of versions, and requests that carry no token."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256
from typing import NamedTuple

import requests
from packageurl import PackageURL

from prjudge.forges import ForgeError
from prjudge.forges.http import Api, Patience, RateLimited

MAX_PAGES = 100
PATIENCE = Patience(timeout=15, attempts=3, rate_limit_seconds=60)


class Version(NamedTuple):
    # A package URL's type.
    ecosystem: str
    name: str
    version: str

    def purl(self, pin: str = "") -> str:
        """With `pin`, it names those very bytes."""
        namespace, _, name = self.name.replace(":", "/").rpartition("/")
        qualifiers = {"checksum": f"sha256:{sha256(pin.encode()).hexdigest()}"} if pin else {}
        return PackageURL(self.ecosystem, namespace, name or "-", self.version, qualifiers).to_string()


class Service(Api):
    def __init__(self, name: str, variable: str, default: str, environ: Mapping[str, str]) -> None:
        super().__init__(name, (environ.get(variable) or default).rstrip("/"), "", {}, environ, PATIENCE)
        self.variable = variable

    def rate_limited(self, response: requests.Response) -> RateLimited:
        """These have no quota. They answer 429 for a moment, when they are overloaded."""
        failure = super().rate_limited(response)
        failure.wait = failure.wait or 1
        return failure

    def bad_token(self) -> ForgeError:
        return ForgeError(f"{self.name} refused the request or does not know it: check {self.variable}")

    @contextmanager
    def expecting_its_shape(self) -> Iterator[None]:
        try:
            yield
        except (AttributeError, LookupError, TypeError, ValueError):
            raise ForgeError(
                f"{self.name} sent an answer of the wrong shape: check {self.variable}"
            ) from None


def batches(versions: Sequence[Version], size: int) -> list[Sequence[Version]]:
    return [versions[start : start + size] for start in range(0, len(versions), size)]
