"""From an address to its forge. Only the environment says where the forges are, and so where tokens go."""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

from prjudge.errors import PrjudgeError
from prjudge.forges import Forge, is_repo_name
from prjudge.forges.http import CA_VARIABLES, Patience, ca_bundle

GITHUB_COM = "https://github.com"
PATIENCE = Patience()
_PORTS = {"http": 80, "https": 443}


class _Place(NamedTuple):
    kind: str
    web_url: str
    # The parts of the path below the forge's own.
    parts: list[str]


def connect_pull(url: str, environ: Mapping[str, str], patience: Patience = PATIENCE) -> tuple[Forge, int]:
    """The forge and number of a pull request, by the address of any of its pages."""
    place = _locate(url, environ, "for a local change, use --repo, --base and --head")
    match = re.fullmatch(
        r"([^/]+/[^/]+)/pulls?/([1-9][0-9]{0,8})(\.diff|\.patch|/.*)?", "/".join(place.parts)
    )
    if not match or not is_repo_name(match[1]):
        example = f"{place.web_url}/OWNER/REPO/{'pull' if place.kind == 'github' else 'pulls'}/NUMBER"
        raise PrjudgeError(f"{_shown(url)} is not a pull request: its address looks like {example}")
    return _connect(place, match[1], environ, patience), int(match[2])


def connect_repo(url_or_remote: str, environ: Mapping[str, str], patience: Patience = PATIENCE) -> Forge:
    """The forge of a repository, by the address of any of its pages or by a git remote."""
    place = _locate(url_or_remote, environ, f"give one such as {GITHUB_COM}/OWNER/REPO")
    repo = "/".join(place.parts[:2]).removesuffix(".git")
    if not is_repo_name(repo):
        example = f"{place.web_url}/OWNER/REPO"
        raise PrjudgeError(f"{_shown(url_or_remote)} is not a repository: its address looks like {example}")
    return _connect(place, repo, environ, patience)


def _connect(place: _Place, repo: str, environ: Mapping[str, str], patience: Patience) -> Forge:
    variable = f"{place.kind.upper()}_TOKEN"
    token = environ.get(variable, "").strip()
    if not re.fullmatch("[!-~]*", token):
        raise PrjudgeError(f"{variable} holds a space or a character that no token has: paste it again")
    if (bundle := ca_bundle(environ)) and not os.path.exists(bundle):
        name = next(filter(environ.get, CA_VARIABLES))
        raise PrjudgeError(f"{name} names {bundle}, which does not exist: correct or unset it")
    if place.kind == "gitea":
        from prjudge.forges.gitea import Gitea

        return Gitea(place.web_url, repo, token, environ, patience)
    if not token:
        raise PrjudgeError(
            "GitHub needs a token, even for a public repository: set GITHUB_TOKEN, as with "
            "`export GITHUB_TOKEN=$(gh auth token)`"
        )
    from prjudge.forges.github import GitHub

    return GitHub(*github_addresses(environ), repo, token, environ, patience)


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
    address = _split(value)
    if value and (not address or address.scheme not in _PORTS or address.username or address.query):
        raise PrjudgeError(f"{name} must be a plain address such as https://git.example.com")
    return value


def _locate(url: str, environ: Mapping[str, str], fix: str) -> _Place:
    text = url.strip().strip("<>")
    if "://" not in text:
        remote = re.fullmatch(r"([^/@]+@[^/:]+):(.*)|([^/:]+):(?![0-9]+/)(.*)", text)
        text = "ssh://" + "/".join(filter(None, remote.groups())) if remote else f"//{text}"
    address = _split(text)
    if not address or not re.search(r"\w\.\w|:|^localhost$", address.netloc + ":" * bool(address.scheme)):
        raise PrjudgeError(f"{_shown(url)} is not a web address: {fix}")
    forges = {
        "gitea": _setting(environ, "GITEA_URL").removesuffix("/api/v1"),
        "github": github_addresses(environ)[0],
    }
    parts = [part for part in address.path.split("/") if part]
    for kind, web_url in forges.items():
        home = urlsplit(web_url)
        below = [part for part in home.path.split("/") if part]
        if not web_url or not _same_host(address, home):
            continue
        if "ssh" in address.scheme:
            return _Place(kind, web_url, parts)
        if parts[: len(below)] == below:
            return _Place(kind, web_url, parts[len(below) :])
    known = " or ".join(filter(None, forges.values()))
    raise PrjudgeError(
        f"{_shown(url)} is not on {known}: set GITHUB_API_URL for GitHub Enterprise, or GITEA_URL for Gitea"
    )


def _same_host(address: SplitResult, home: SplitResult) -> bool:
    """Requests go to the configured address whatever was typed, so its scheme need not match."""
    if address.hostname not in (home.hostname, f"www.{home.hostname}", f"ssh.{home.hostname}"):
        return False
    usual = {None, *_PORTS.values()}
    return "ssh" in address.scheme or address.port == home.port or {address.port, home.port} <= usual


def _split(url: str) -> SplitResult | None:
    try:
        address = urlsplit(url)
        return address if address.hostname and address.port != 0 else None
    except ValueError:
        return None


def _shown(url: str) -> str:
    """A remote may hold a password, and a query a token."""
    return repr(re.sub(r"(^|//)[^/]*@", r"\1", url.strip()).partition("?")[0][:200])
