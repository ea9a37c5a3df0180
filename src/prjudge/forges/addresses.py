"""Where the forges are. Only the environment says so, and so where tokens go."""

import re
from collections.abc import Mapping
from urllib.parse import SplitResult, urlsplit

from prjudge.errors import PrjudgeError

GITHUB_COM = "https://github.com"
_PORTS = {"http": 80, "https": 443}


def gitea_address(environ: Mapping[str, str]) -> str:
    return _setting(environ, "GITEA_URL").removesuffix("/api/v1")


def github_addresses(environ: Mapping[str, str]) -> tuple[str, str, str]:
    """Of the web, REST and GraphQL. Any one that is set leads to the others, never to another GitHub."""
    web, api, graphql = (_setting(environ, f"GITHUB_{name}_URL") for name in ("SERVER", "API", "GRAPHQL"))
    if not api and graphql and not web:
        api = re.sub("/api/graphql$", "/api/v3", graphql).removesuffix("/graphql")
    if not api:
        web = web or GITHUB_COM
        hosted = web == GITHUB_COM or web.endswith(".ghe.com")
        api = web.replace("://", "://api.", 1) if hosted else f"{web}/api/v3"
    own_server = api.endswith("/api/v3")
    web = web or (api.removesuffix("/api/v3") if own_server else api.replace("://api.", "://", 1))
    return web, api, graphql or f"{api.removesuffix('/v3') if own_server else api}/graphql"


def _setting(environ: Mapping[str, str], name: str) -> str:
    value = environ.get(name, "").strip().rstrip("/")
    address = split_address(value)
    if value and (not address or address.scheme not in _PORTS or address.username or address.query):
        raise PrjudgeError(f"{name} must be a plain address such as https://git.example.com")
    return value


def same_host(address: SplitResult, home: SplitResult) -> bool:
    """Requests go to the configured address whatever was typed, so its scheme need not match."""
    if address.hostname not in (home.hostname, f"www.{home.hostname}", f"ssh.{home.hostname}"):
        return False
    usual = {None, *_PORTS.values()}
    return "ssh" in address.scheme or address.port == home.port or {address.port, home.port} <= usual


def split_address(url: str) -> SplitResult | None:
    try:
        address = urlsplit(url)
        return address if address.hostname and address.port != 0 else None
    except ValueError:
        return None
