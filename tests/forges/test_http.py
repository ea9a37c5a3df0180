"""Retries, limits and where the token goes."""

import os
import socket
import subprocess
import time

import pytest

from prjudge.forges import Forbidden, ForgeError, Rejected, Status, WriteUnknown
from prjudge.forges.connect import connect_repo
from prjudge.pull.subject import pull_subject
from support.github import QUICK, GitHub
from support.github_server import FAULTS, Reply


@pytest.fixture
def pull(github):
    return github.open_pull({"a.py": "a = 1\n"})


def patient_for(fault):
    return QUICK._replace(timeout=0.5) if "hang" in fault else QUICK


def environment(github, **more):
    return {"PATH": os.environ["PATH"], **github.env(), **more}


@pytest.mark.parametrize("fault", [fault for fault in FAULTS if not fault.endswith("-after")])
def test_a_read_outlasts_one_fault_and_reports_a_lasting_one(github, pull, fault):
    github.set_status(pull.head, "success")
    pull.comment("reader", "Hello")
    forge = github.forge(patience=patient_for(fault)._replace(attempts=2))
    for read in (lambda: forge.status(pull.head, "prjudge"), lambda: forge.comments(1)):
        github.hooks.clear()
        expected = read()
        github.fail(0, fault)
        assert read() == expected
        github.fail(0, fault, times=None)
        with pytest.raises(ForgeError, match=r"\(2 tries\): try again later"):
            read()


@pytest.mark.parametrize("fault", [fault for fault in FAULTS if fault not in ("429", "short")])
def test_a_write_is_never_sent_again_blindly(github, pull, fault):
    github.fail(0, fault)
    with pytest.raises(WriteUnknown):
        github.forge(patience=patient_for(fault)).create_comment(1, "Hello")
    assert len(github.requests) == 1


LIMITED = {"message": "API rate limit exceeded"}


@pytest.mark.parametrize(
    ("reply", "waits"),
    [
        pytest.param(Reply(429, LIMITED, {"Retry-After": 7}), [7, 7], id="retry-after"),
        pytest.param(Reply(403, {"message": "Slow down"}, {"Retry-After": 7}), [7, 7], id="403"),
        pytest.param(Reply(403, LIMITED), [60, 120], id="no hint"),
    ],
)
def test_a_write_that_was_refused_is_sent_again(github, pull, reply, waits):
    slept = []
    github.fail(0, reply, times=2)
    github.forge(patience=QUICK._replace(sleep=slept.append)).create_comment(1, "Hello")
    assert (slept, len(pull.comments)) == (waits, 1)


@pytest.mark.parametrize(("status", "body"), [(403, LIMITED), (200, {"errors": [{"type": "RATE_LIMITED"}]})])
def test_waiting_for_the_reset_is_bounded_over_all_requests(github, status, body):
    slept = []
    forge = github.forge(patience=QUICK._replace(sleep=slept.append))
    spent = Reply(status, body, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 150})
    github.fail(0, spent)
    assert forge.open_pulls() == []
    github.fail(0, spent)
    with pytest.raises(ForgeError, match="rate limit is used up: try again in 3 min"):
        forge.open_pulls()
    assert slept == [pytest.approx(145, abs=7)]


def test_server_faults_back_off(github):
    slept = []
    github.fail(0, Reply(502, b"<html>"), times=None)
    with pytest.raises(ForgeError, match="answered 502"):
        github.forge(patience=QUICK._replace(sleep=slept.append)).me()
    assert slept == [0.5, 1, 2]


def test_a_write_that_never_left_is_not_unknown():
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unserved.getsockname()[1]}"
        forge = connect_repo(f"{url}/acme/app", {"GITHUB_API_URL": url, "GITHUB_TOKEN": "x"}, QUICK)
        with pytest.raises(ForgeError, match=r"cannot be reached at 127\.0\.0\.1") as caught:
            forge.create_comment(1, "Hello")
    assert not isinstance(caught.value, WriteUnknown)


@pytest.mark.parametrize(
    ("reply", "error", "words"),
    [
        (
            {"data": {"viewer": {"login": "x"}}, "errors": [{"message": "Timed\nout"}]},
            ForgeError,
            "Timed out",
        ),
        ({"data": None}, ForgeError, "an empty answer"),
        ({"errors": [{"type": "INSUFFICIENT_SCOPES", "message": "Scopes"}]}, Forbidden, "Scopes"),
        ({"errors": [{"message": "No such field", "locations": [{}]}]}, Rejected, "up to date"),
        ([], ForgeError, "an empty answer"),
    ],
)
def test_graphql_fails_with_http_200(github, reply, error, words):
    github.fail(0, Reply(200, reply), times=None)
    with pytest.raises(error, match=words):
        github.forge().me()


def test_a_web_page_in_place_of_the_api(github):
    github.fail(0, Reply(200, b"<html>", {"Content-Type": "text/html"}))
    with pytest.raises(ForgeError, match="serves web pages"):
        github.forge().me()


@pytest.mark.parametrize("page", [0, 1, 2])
def test_no_short_page_passes_for_a_whole_list(github, pull, page):
    for number in range(250):
        pull.comment("reader", "Hello")
        pull.retarget("main")
        github.set_status(pull.head, "success", f"check {number}")
    forge = github.forge()
    for read in (forge.comments, forge.moves, lambda _: forge.checks(pull.head)):
        github.hooks.clear()
        github.fail(
            lambda r: (
                r.json["variables"]["after"] == (str(page * 100) if page else None)
                if r.json
                else r.query["page"] == str(page + 1)
            ),
            "short",
            times=None,
        )
        with pytest.raises(ForgeError, match="incomplete list"):
            read(1)


def test_an_item_that_goes_between_two_pages_hides_no_other(github, pull):
    for number in range(150):
        github.set_status(pull.head, "success", f"check {number}")
    github.before(1, lambda: github.statuses.pop(0))
    assert github.forge().status(pull.head, "check 100")


def test_the_token_goes_to_no_other_host(github, pull, tmp_path):
    with GitHub(tmp_path / "other") as other:
        forge = github.forge()
        github.fail(0, Reply(307, None, {"Location": f"{other.url}/graphql"}))
        with pytest.raises(ForgeError, match=f"redirects to {other.url}:"):
            forge.me()
        link = {"Link": f'<{other.url}/page2>; rel="next"'}
        github.fail(0, Reply(200, [{"id": 1}], link))
        github.fail(1, Reply(200, [{"id": 2}]))
        assert forge.api.list("/things") == [{"id": 1}, {"id": 2}]
        moved = f"{other.repo_url}.git/info/refs?service=git-upload-pack"
        github.fail("info/refs", Reply(301, None, {"Location": moved}))
        with pytest.raises(Exception, match="301"):
            forge.objects().complete(github.tip())
        assert other.requests == []


def test_a_renamed_repository_is_followed(github, pull):
    forge = connect_repo(f"{github.url}/acme/old", environment(github), QUICK)
    github.fail("/old/", Reply(307, None, {"Location": "/api/v3/repos/acme/app/issues/1/comments"}))
    forge.create_comment(1, "Hello")
    assert len(pull.comments) == 1


def test_only_our_token_is_sent_and_it_is_never_shown(github, pull, tmp_path, monkeypatch):
    (tmp_path / ".netrc").write_text("machine 127.0.0.1 login someone password other\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    commands, real = [], subprocess.Popen.__init__
    monkeypatch.setattr(
        subprocess.Popen,
        "__init__",
        lambda self, command, **k: commands.append(command) or real(self, command, **k),
    )
    token = github.env()["GITHUB_TOKEN"]
    forge = connect_repo(github.repo_url, environment(github, HOME=str(tmp_path), GITEA_TOKEN="other"), QUICK)
    pull_subject(forge, forge.pull(1)).repository.complete(github.tip())
    assert all(request.token for request in github.requests)
    assert {r.headers["x-github-api-version"] for r in github.requests if not r.git} == {"2022-11-28"}
    assert "fetch" in str(commands)
    assert token not in str(commands)
    assert "Authorization" not in str(commands)
    github.fail(0, Reply(400, {"message": f"Bad header: Bearer {token}"}))
    with pytest.raises(Rejected, match=r"Bearer \*\*\*$"):
        forge.set_status(pull.head, "prjudge", Status("pending", ""))


def test_both_requests_and_git_use_the_proxy(github, pull, tmp_path):
    """The stand-in serves as the proxy too, for a second one that must then hear nothing."""
    with GitHub(tmp_path / "behind") as behind:
        environ = environment(github, GITHUB_API_URL=behind.api_url, HTTP_PROXY=github.url)
        forge = connect_repo(behind.repo_url, environ, QUICK)
        forge.objects().complete(forge.pull(1).base_tip)
        assert behind.requests == []
        with pytest.raises(ForgeError, match="refused GITHUB_TOKEN"):
            connect_repo(behind.repo_url, environ | {"no_proxy": "127.0.0.1"}, QUICK).me()


def test_a_private_certificate_authority(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*make.split(), *names], check=True, capture_output=True)
    with GitHub(tmp_path / "hub", tls=(certificate, key)) as github:
        github.open_pull({"a": "1\n"})
        with pytest.raises(ForgeError, match="not trusted: set REQUESTS_CA_BUNDLE"):
            github.forge().me()
        forge = connect_repo(github.repo_url, environment(github, SSL_CERT_FILE=str(certificate)), QUICK)
        forge.objects().complete(forge.pull(1).base_tip)
        assert github.requests[-1].git
