import pytest

from prjudge.errors import PrjudgeError
from prjudge.forges.addresses import github_addresses
from prjudge.forges.connect import connect_pull, connect_repo

TOKENS = {"GITHUB_TOKEN": "for-github", "GITEA_TOKEN": "for-gitea"}
GITEA = TOKENS | {"GITEA_URL": "https://git.example.com:3000/code/"}
ENTERPRISE = TOKENS | {"GITHUB_API_URL": "https://hub.example.com/api/v3"}


@pytest.mark.parametrize(
    ("url", "environ", "api"),
    [
        ("https://github.com/acme/app/pull/12", TOKENS, "https://api.github.com"),
        (" <https://GitHub.com/acme/app/pull/12/files?w=1#diff-1>\n", TOKENS, "https://api.github.com"),
        ("http://www.github.com/acme/app/pull/12/", GITEA, "https://api.github.com"),
        ("github.com/acme/app/pull/12.diff", TOKENS, "https://api.github.com"),
        ("https://hub.example.com:443/acme/app/pull/12", ENTERPRISE, "https://hub.example.com/api/v3"),
        (
            "https://git.example.com:3000/code/acme/app/pulls/12/files",
            GITEA,
            "https://git.example.com:3000/code/api/v1",
        ),
        ("git.example.com:3000/code/acme/app/pulls/12", GITEA, "https://git.example.com:3000/code/api/v1"),
    ],
)
def test_addresses_as_people_paste_them(url, environ, api):
    forge, number = connect_pull(url, environ)
    assert (forge.repo, number, forge.api.url) == ("acme/app", 12, api)


@pytest.mark.parametrize(
    ("remote", "kind"),
    [
        ("https://github.com/acme/app", "github"),
        ("https://github.com/acme/app/tree/main/src", "github"),
        ("https://someone:secret@github.com/acme/app.git/", "github"),
        ("git@github.com:acme/app.git", "github"),
        ("github.com:acme/app", "github"),
        ("ssh://git@ssh.github.com:443/acme/app.git", "github"),
        ("https://git.example.com:3000/code/acme/app.git", "gitea"),
        ("ssh://git@git.example.com:2222/acme/app.git", "gitea"),
    ],
)
def test_remotes(remote, kind):
    forge = connect_repo(remote, GITEA)
    assert (forge.repo, forge.kind) == ("acme/app", kind)


def test_an_owner_may_have_the_name_of_giteas_path():
    assert connect_repo("git@git.example.com:code/app.git", GITEA).repo == "code/app"


@pytest.mark.parametrize(
    ("url", "environ", "complaint"),
    [
        ("https://example.com/acme/app/pull/1", TOKENS, "is not on https://github.com: set GITHUB_API_URL"),
        ("https://github.com.example.com/acme/app/pull/1", TOKENS, "is not on"),
        ("https://github.com:secret@example.com/acme/app/pull/1?token=secret", TOKENS, "is not on"),
        ("https://github.com/acme/app/pull/1", ENTERPRISE, "is not on https://hub.example.com"),
        ("https://git.example.com:3001/code/acme/app/pulls/1", GITEA, "is not on"),
        ("https://git.example.com:3000/other/acme/app/pulls/1", GITEA, "is not on"),
        (
            "https://github.com/acme/app/issues/1",
            TOKENS,
            "looks like https://github.com/OWNER/REPO/pull/NUMBER",
        ),
        ("https://github.com/acme/../pull/1", TOKENS, "not a pull request"),
        ("https://github.com/acme/app/pull/0", TOKENS, "not a pull request"),
        ("https://github.com/acme/app/pull/12x", TOKENS, "not a pull request"),
        ("https://github.com:port/acme/app/pull/1", TOKENS, "not a web address"),
        ("12", TOKENS, "not a web address"),
        ("main...feature", TOKENS, "not a web address"),
        ("../app", TOKENS, "not a web address"),
        ("https://github.com/acme/app/pull/1", {"GITEA_TOKEN": "secret"}, "set GITHUB_TOKEN"),
        ("https://github.com/acme/app/pull/1", {"GITHUB_TOKEN": "secret\nsecret"}, "paste it again"),
        ("https://github.com/acme/app/pull/1", TOKENS | {"GITEA_URL": "example.com"}, "GITEA_URL must be"),
        ("https://github.com/acme/app/pull/1", TOKENS | {"SSL_CERT_FILE": "/absent"}, "SSL_CERT_FILE names"),
    ],
)
def test_refusals(url, environ, complaint):
    with pytest.raises(PrjudgeError, match=complaint) as caught:
        connect_pull(url, environ)
    assert "secret" not in str(caught.value)


COM = ("https://github.com", "https://api.github.com", "https://api.github.com/graphql")
OWN = ("https://example.com", "https://example.com/api/v3", "https://example.com/api/graphql")
HOSTED = ("https://acme.ghe.com", "https://api.acme.ghe.com", "https://api.acme.ghe.com/graphql")
LOOPBACK = ("http://127.0.0.1:81", "http://127.0.0.1:81", "http://127.0.0.1:81/graphql")


@pytest.mark.parametrize(
    ("addresses", "given"), [*((a, n) for a in (COM, OWN, HOSTED) for n in range(3)), (LOOPBACK, 1)]
)
def test_any_one_address_leads_to_the_others(addresses, given):
    name = ("GITHUB_SERVER_URL", "GITHUB_API_URL", "GITHUB_GRAPHQL_URL")[given]
    assert github_addresses({name: f"{addresses[given]}/"}) == addresses
