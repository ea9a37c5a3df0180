"""One service's HTTP API: a token that stays on its host, bounded retries, and lists that are whole."""

import itertools
import json
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple, TypeVar
from urllib.parse import parse_qs, urljoin, urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import ConnectTimeoutError, ProxyError

from prjudge import __version__
from prjudge.forges import Forbidden, ForgeError, NotFound, Rejected, WriteUnknown

Item = TypeVar("Item")
Result = TypeVar("Result")

# Far below the 100 concurrent requests at which GitHub's secondary limit sets in.
CONNECTIONS = 6
MAX_REDIRECTS = 3
MAX_PAGES = 1000
CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE")


class Patience(NamedTuple):
    """How long a forge is waited for."""

    # Of silence on one connection.
    timeout: float = 30
    attempts: int = 4
    # Spent waiting out rate limits, over the forge's whole life.
    rate_limit_seconds: float = 200
    sleep: Callable[[float], None] = time.sleep
    # Told the seconds before each wait for a rate limit.
    on_wait: Callable[[float], None] = lambda seconds: None


class Transient(ForgeError):
    """A failure that another try may not meet."""

    def __init__(self, cause: str, wait: float | None = None):
        super().__init__(cause)
        self.wait = wait


class RateLimited(Transient):
    """The forge refused the request, so even a write may be sent again."""


class _TooLong(Exception):
    pass


class Api:
    def __init__(
        self,
        name: str,
        url: str,
        token: str,
        headers: Mapping[str, str],
        environ: Mapping[str, str],
        patience: Patience,
        page_size: Mapping[str, int] | None = None,
    ):
        """Without a token, requests are anonymous. `page_size` is the parameter that asks for full pages."""
        self.name, self.url, self.patience = name, url, patience
        self._page_size = page_size or {}
        self.token_variable = f"{name.upper()}_TOKEN"
        self._token, self._environ = token, environ
        self._headers = {
            "User-Agent": f"prjudge/{__version__}",
            "Accept-Encoding": "gzip",
            **headers,
            **({"Authorization": f"Bearer {token}"} if token else {}),
        }
        # A bare adapter, since a Session would add cookies, .netrc and redirects of its own.
        self._adapter = HTTPAdapter(pool_maxsize=2 * CONNECTIONS)
        self._waited, self._lock = 0.0, threading.Lock()

    def request(
        self,
        method: str,
        path: str,
        body: object = None,
        params: Mapping[str, object] | None = None,
        needs: str = "",
    ) -> Any:
        """The JSON reply to `path`, which starts with a slash. `needs` names the permission, for errors."""
        write = method != "GET"
        return self.retry(lambda: self.send(method, self.url + path, body, params, needs, write)[0])

    def get(self, path: str, needs: str = "", **params: object) -> Any:
        return self.request("GET", path, params=params, needs=needs)

    def query(self, path: str, body: object) -> Any:
        """A POST that only reads, and so may be sent again."""
        return self.retry(lambda: self.send("POST", self.url + path, body)[0])

    def follow(self, path: str, needs: str, **params: object) -> Iterator[Any]:
        """The items of a list that is paged by cursor, read as far as the caller goes."""
        query = {**self._page_size, **params}
        for _ in range(MAX_PAGES):
            items, response = self.retry(partial(self.send, "GET", self.url + path, None, query, needs))
            yield from items
            if "next" not in response.links:
                return
            # Only the cursor is taken, so that a Link header can send the token nowhere.
            query["after"] = parse_qs(urlsplit(response.links["next"]["url"]).query).get("after")
        raise ForgeError(f"{self.name} sent an endless list for {path}")

    def get_within(self, path: str, most_bytes: int | None, needs: str) -> Any:
        """None for a longer reply, the rest of which is not downloaded."""
        try:
            return self.retry(
                lambda: self.send("GET", self.url + path, needs=needs, most_bytes=most_bytes)[0]
            )
        except _TooLong:
            return None

    def stream(self, path: str, needs: str = "", **params: object) -> Iterator[Any]:
        """The items of a paged list, read as far as the caller goes."""
        for items, _ in self._pages(path, needs, None, params, self.retry):
            yield from items

    def list(self, path: str, needs: str = "", key: str | None = None, **params: object) -> list[Any]:
        """Every item of a paged list. `key` names the list within a reply that is an object."""

        def read() -> list[Any]:
            pages = [*self._pages(path, needs, key, params, lambda attempt: attempt())]
            items = [item for page, _ in pages for item in page]
            # An item that comes or goes meanwhile shifts the pages, and another can slip between them.
            distinct = {item.get("id", place) for place, item in enumerate(items)}
            if len(distinct) != len(items) or any(total not in (None, len(items)) for _, total in pages):
                raise Transient(f"{self.name} sent an incomplete list for {path}")
            return items

        return self.retry(read)

    def _pages(
        self, path: str, needs: str, key: str | None, params: Mapping[str, object], run: Callable[..., Any]
    ) -> Iterator[tuple[Any, int | None]]:
        """Each page's items, and the total that it states. `run` makes the attempt at a page."""
        seen = size = 0

        def read(number: int) -> tuple[Any, int | None, bool]:
            # By number, so that a Link header can send the token nowhere.
            query = {**self._page_size, "page": number, **params}
            reply, response = self.send("GET", self.url + path, None, query, needs)
            items = (reply[key] if key else reply) or []
            stated = response.headers.get("X-Total-Count", reply.get("total_count") if key else None)
            total = None if stated is None else int(stated)
            more = "next" in response.links or seen + len(items) < (total or 0)
            if more and (len(items) < max(size, 1) or number == MAX_PAGES):
                raise Transient(f"{self.name} sent an incomplete list for {path}")
            return items, total, more

        for number in itertools.count(1):
            items, total, more = run(partial(read, number))
            yield items, total
            if not more:
                return
            seen, size = seen + len(items), size or len(items)

    def retry(self, attempt: Callable[[], Result]) -> Result:
        for number in range(self.patience.attempts):
            try:
                return attempt()
            except Transient as failure:
                cause = str(failure)
                if number + 1 < self.patience.attempts:
                    self.patience.sleep(self._pause(failure, number))
        raise ForgeError(f"{cause} ({self.patience.attempts} tries): try again later")

    def _pause(self, failure: Transient, number: int) -> float:
        if failure.wait is None and not isinstance(failure, RateLimited):
            return float(0.5 * 2**number)
        seconds = float(60 * 2**number) if failure.wait is None else failure.wait
        with self._lock:
            if self._waited + seconds > self.patience.rate_limit_seconds:
                raise ForgeError(f"{failure}: try again in {seconds // 60 + 1:.0f} min")
            self._waited += seconds
        self.patience.on_wait(seconds)
        return seconds

    def send(
        self,
        method: str,
        url: str,
        body: object = None,
        params: Mapping[str, Any] | None = None,
        needs: str = "",
        write: bool = False,
        most_bytes: int | None = None,
    ) -> tuple[Any, requests.Response]:
        """One try, for `retry` to repeat. `url` must be an address that the user configured."""
        what = f"{method} {url.removeprefix(self.url)}"
        unsure = WriteUnknown if write else Transient
        try:
            response = self._follow(method, url, body, params)
            content = _read(response, most_bytes)
            if response.ok and not write and "text/html" in response.headers.get("Content-Type", ""):
                raise ForgeError(f"{self.url} serves web pages, not {self.name}'s API: correct the address")
            if response.status_code < 300:
                return (None if response.status_code == 204 else json.loads(content)), response
        except requests.exceptions.SSLError as error:
            if "CERTIFICATE_VERIFY_FAILED" not in str(error):
                raise unsure(f"the TLS connection to {self.name} failed on {what}") from None
            fix = "set REQUESTS_CA_BUNDLE to your certificate authority's file"
            raise ForgeError(f"the certificate of {urlsplit(url).netloc} is not trusted: {fix}") from None
        except (requests.RequestException, ValueError) as error:
            reason = getattr(error.args[0] if error.args else None, "reason", None)
            if isinstance(reason, ConnectTimeoutError | ProxyError):
                way = " through the proxy" if isinstance(reason, ProxyError) else ""
                # A proxy may also fail after it has passed the request on.
                failure = unsure if way else Transient
                raise failure(f"{self.name} cannot be reached at {urlsplit(url).netloc}{way}") from None
            fault = "no answer in time" if isinstance(error, requests.Timeout) else "a broken answer"
            raise unsure(f"{self.name} gave {fault} to {what}") from None
        raise self._failure(response, content, what, needs, write)

    def _follow(
        self, method: str, url: str, body: object, params: Mapping[str, Any] | None
    ) -> requests.Response:
        """A renamed repository redirects. Any other redirect is refused, since the token would go along."""
        for _ in range(MAX_REDIRECTS + 1):
            response = self._adapter.send(
                requests.Request(method, url, self._headers, params=params, json=body).prepare(),
                timeout=self.patience.timeout,
                verify=ca_bundle(self._environ) or True,
                proxies={"all": proxy} if (proxy := proxy_for(url, self._environ)) else {},
            )
            if not response.is_redirect:
                return response
            response.close()
            target = urljoin(url, response.headers["Location"])
            if urlsplit(target)[:2] != urlsplit(url)[:2] or response.status_code == 303:
                break
            url, params = target, None
        place = "://".join(urlsplit(target)[:2])
        raise ForgeError(f"{self.name} redirects to {place}: configure the address that serves its API")

    def _failure(
        self, response: requests.Response, content: bytes, what: str, needs: str, write: bool
    ) -> ForgeError:
        status, said = (
            response.status_code,
            self.clean(_complaint(content) or response.reason or "no reason given"),
        )
        if status == 429 or (status == 403 and ("rate limit" in said.lower() or _wait(response) is not None)):
            return self.rate_limited(response)
        if status >= 500 or status == 408:
            cause = f"{self.name} answered {status} to {what}"
            return WriteUnknown(cause) if write else Transient(cause, _wait(response))
        if status == 401 or (status in (403, 404) and not self._token):
            return self.bad_token() if status == 401 else NotFound(str(self.bad_token()))
        if status == 403:
            return self.forbidden(what, said, needs)
        if status in (404, 410):
            missing = self.not_found(what.partition(" ")[2], needs)
            missing.said = said
            return missing
        return Rejected(f"{self.name} rejected {what} ({status}): {said}")

    def rate_limited(self, response: requests.Response) -> RateLimited:
        return RateLimited(f"{self.name}'s rate limit is used up", _wait(response))

    def bad_token(self) -> ForgeError:
        if not self._token:
            return ForgeError(
                f"{self.name} shows this to no one who is not signed in: set {self.token_variable}"
            )
        return ForgeError(
            f"{self.name} refused {self.token_variable}: it is wrong or has expired, so renew it"
        )

    def forbidden(self, what: str, said: str, needs: str) -> Forbidden:
        fix = f"give {self.token_variable} the permission `{needs}`" if needs else "check the token's access"
        return Forbidden(f"{self.name} refused {what} ({said}): {fix}")

    def not_found(self, what: str, needs: str) -> NotFound:
        access = f"has `{needs}` there" if needs else "can see it"
        return NotFound(
            f"{self.name} cannot find {what}: check the address, and that {self.token_variable} {access}"
        )

    def clean(self, text: str) -> str:
        """A server's words as one short line, without the token that some servers echo."""
        return " ".join((text.replace(self._token, "***") if self._token else text).split())[:300]


def together(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Independent reads, overlapped in time."""
    waiting = list(items)
    if len(waiting) < 2:
        return [work(item) for item in waiting]
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        return list(pool.map(work, waiting))


def ca_bundle(environ: Mapping[str, str]) -> str | None:
    return next(filter(None, map(environ.get, CA_VARIABLES)), None)


def proxy_for(url: str, environ: Mapping[str, str]) -> str | None:
    def setting(name: str) -> str | None:
        return environ.get(f"{name}_proxy") or environ.get(f"{name.upper()}_PROXY")

    proxy = setting(urlsplit(url).scheme) or setting("all")
    return None if not proxy or requests.utils.should_bypass_proxies(url, setting("no")) else proxy


def _wait(response: requests.Response) -> float | None:
    """The seconds that the forge asks for, if it does."""
    after, reset = (response.headers.get(name, "") for name in ("Retry-After", "X-RateLimit-Reset"))
    if after.isdecimal():
        return int(after)
    if response.headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
        return max(0, int(reset) - time.time()) + 1
    return None


def _read(response: requests.Response, most_bytes: int | None) -> bytes:
    content = bytearray()
    with response:
        for chunk in response.iter_content(2**16):
            content += chunk
            if most_bytes and len(content) > most_bytes:
                raise _TooLong
    return bytes(content)


def _complaint(content: bytes) -> str:
    try:
        reply = json.loads(content)
        details = [
            e.get("message") or e.get("code") if isinstance(e, dict) else e for e in reply.get("errors") or ()
        ]
        return ": ".join(map(str, filter(None, [reply.get("message"), *details])))
    except (ValueError, AttributeError):
        return ""
