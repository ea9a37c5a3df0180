"""From an address to its forge."""

import os
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from prjudge.errors import PrjudgeError
from prjudge.forges import Forge, is_repo_name
from prjudge.forges.addresses import GITHUB_COM, gitea_address, github_addresses, same_host, split_address
from prjudge.forges.gitea import Gitea
from prjudge.forges.github import GitHub
from prjudge.forges.http import CA_VARIABLES, Patience, ca_bundle

PATIENCE = Patience()


class Kind(NamedTuple):
    # Called with the front page, the repository, the token, the environment and the patience.
    forge: Callable[[str, str, str, Mapping[str, str], Patience], Forge]
    # Its front page by the environment, or "" if none is set up.
    web_url: Callable[[Mapping[str, str]], str]
    token_variable: str
    pull_page: str


KINDS = (
    Kind(Gitea, gitea_address, "GITEA_TOKEN", "pulls"),
    Kind(GitHub, lambda environ: github_addresses(environ)[0], "GITHUB_TOKEN", "pull"),
)


class _Place(NamedTuple):
    kind: Kind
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
        example = f"{place.web_url}/OWNER/REPO/{place.kind.pull_page}/NUMBER"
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


def connect_repos(url: str, environ: Mapping[str, str], patience: Patience = PATIENCE) -> list[Forge]:
    """One repository by its address, or all of a user's or an organization's by theirs."""
    place = _locate(url, environ, f"give one such as {GITHUB_COM}/OWNER or {GITHUB_COM}/OWNER/REPO")
    parts = place.parts[1:2] if place.parts[:1] == ["orgs"] else place.parts
    if len(parts) != 1 or not is_repo_name(any_repo := f"{parts[0]}/any"):
        return [connect_repo(url, environ, patience)]
    names = _connect(place, any_repo, environ, patience).repositories(parts[0])
    return [_connect(place, name, environ, patience) for name in sorted(names, key=str.lower)]


def _connect(place: _Place, repo: str, environ: Mapping[str, str], patience: Patience) -> Forge:
    variable = place.kind.token_variable
    token = environ.get(variable, "").strip()
    if not re.fullmatch("[!-~]*", token):
        raise PrjudgeError(f"{variable} holds a space or a character that no token has: paste it again")
    if (bundle := ca_bundle(environ)) and not os.path.exists(bundle):
        name = next(filter(environ.get, CA_VARIABLES))
        raise PrjudgeError(f"{name} names {bundle}, which does not exist: correct or unset it")
    return place.kind.forge(place.web_url, repo, token, environ, patience)


def _locate(url: str, environ: Mapping[str, str], fix: str) -> _Place:
    text = url.strip().strip("<>")
    if "://" not in text:
        remote = re.fullmatch(r"([^/@]+@[^/:]+):(.*)|([^/:]+):(?![0-9]+/)(.*)", text)
        text = "ssh://" + "/".join(filter(None, remote.groups())) if remote else f"//{text}"
    address = split_address(text)
    if not address or not (address.scheme or re.search(r"\w\.\w|:|^localhost$", address.netloc)):
        raise PrjudgeError(f"{_shown(url)} is not a web address: {fix}")
    forges = {kind: kind.web_url(environ) for kind in KINDS}
    parts = [part for part in address.path.split("/") if part]
    for kind, web_url in forges.items():
        home = urlsplit(web_url)
        below = [part for part in home.path.split("/") if part]
        if not web_url or not same_host(address, home):
            continue
        if "ssh" in address.scheme:
            return _Place(kind, web_url, parts)
        if parts[: len(below)] == below:
            return _Place(kind, web_url, parts[len(below) :])
    known = " or ".join(filter(None, forges.values()))
    raise PrjudgeError(
        f"{_shown(url)} is not on {known}: set GITHUB_API_URL for GitHub Enterprise, or GITEA_URL for Gitea"
    )


def _shown(url: str) -> str:
    """A remote may hold a password, and a query a token."""
    return repr(re.sub(r"(^|//)[^/]*@", r"\1", url.strip()).partition("?")[0][:200])
