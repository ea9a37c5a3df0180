import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prjudge.credentials import MASK, find, is_credential_file, mask, may_hold_secrets

HEX, UPPER = "0123456789abcdef", string.ascii_uppercase + "234567"
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))


def noise(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(length + seed).choices(alphabet, k=length))


BODY = [noise(64, seed=1), noise(64, seed=2), noise(10) + "=="]


@pytest.mark.parametrize(
    ("kind", "before", "secret"),
    [
        ("GitHub", "", "ghp_" + noise(36)),
        ("GitHub", r"line\n", "ghs_" + noise(36)),
        ("GitHub", "Bearer%20", f"github_pat_{noise(22)}_{noise(59)}"),
        ("GitHub", "https://x-access-token:", "ghs_" + noise(36)),
        ("GitLab", "", "glpat-" + noise(20)),
        ("AWS", "", "AKIA" + noise(16, UPPER)),
        ("Anthropic", "KEY=", "sk-ant-" + f"api03-{noise(93)}AA"),
        ("OpenAI", "", "sk-proj-" + noise(120)),
        ("model provider", "", "sk-" + noise(48)),
        ("Google", "?key=", "AIza" + noise(35)),
        ("Slack", "", "xoxb-" + f"{noise(12, string.digits)}-{noise(24)}"),
        (
            "Slack",
            "https://",
            "hooks.slack.com/" + f"services/T{noise(8, UPPER)}/B{noise(9, UPPER)}/{noise(24)}",
        ),
        ("Stripe", "", "sk_live_" + noise(24)),
        ("SendGrid", "", f"SG.{noise(22)}.{noise(43)}"),
        ("npm", "_authToken=", "npm_" + noise(36)),
        ("PyPI", "", "pypi-AgE" + noise(80)),
        ("Hugging Face", "", "hf_" + noise(34)),
        ("web token", "", f"eyJ{noise(33)}.eyJ{noise(50)}.{noise(43)}"),
        ("secret key", "aws_secret_access_key = ", noise(40)),
        ("secret key", '"clientSecret": "', noise(32)),
        ("secret key", "GITEA_TOKEN=", noise(40, HEX)),
        ("secret key", "https://example.com/api?apiKey=", noise(64)),
        ("Telegram", "bot123456789:", "AA" + noise(33)),
        ("secret key", 'password = "', f"{noise(8)}&{noise(6)}!"),
        ("secret key", "DB_PASS=", noise(24)),
        ("secret key", "<password>", noise(24)),
        ("secret key", "Private-Lines: 1\n", noise(48)),
        ("secret key", "AccountKey=", noise(86) + "=="),
        ("secret key", "İ Authorization: Bearer ", noise(32)),
    ],
    ids=lambda value: value[:7],
)
def test_a_credential_is_found_and_masked(kind, before, secret):
    text = f'one\n{before}{secret}" two\n'
    ((name, offset),) = find(text)
    assert kind in name
    assert text[offset:].startswith(secret)
    assert mask(text) == text.replace(secret, MASK)


@pytest.mark.parametrize(
    "text",
    [
        'API_KEY = os.environ["MAPS_API_KEY"]',
        "token = self.get_access_token_for_current_user2()",
        'password = "correct-Horse!battery"',
        "secret: /run/secrets/db_password_v2",
        "password: process.env.S3_API_PASSWORD_V2",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        'token = "3f2b8c1e-9d4a-4b7e-8c21-5a6f0e9d7b13"',
        f'"js-tokens": "sha512-{noise(86)}=="',
        f"uses: example/create-token@{noise(40, HEX)}",
        f"class-name-for-a-task-{noise(40)}",
        f"{noise(9)}AKIA{noise(16, UPPER)}",
        "postgres://app:${PASSWORD}@db.example.com/app https://example.com:8080/@author",
        "https://app:" + "%2A" * 8 + "@git.acme.io/a https://app:%2a%2a%2a@git.acme.io/a",
        f'if line.startswith("{BEGIN}"):\n    return parseRsaPrivateKeyFromPkcs1(line)\n',
        f"{BEGIN}\n...\n{END}\n",
        f"{BEGIN}\nContents go somewhere here\n{END}\n",
        f"-----BEGIN PUBLIC KEY-----\n{BODY[0]}\n-----END PUBLIC KEY-----\n",
    ],
    ids=lambda value: value[:20],
)
def test_ordinary_text_is_left_alone(text):
    assert (list(find(text)), mask(text)) == ([], text)


@pytest.mark.parametrize(
    "sample",
    [
        "AKIA" + "IOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        "sk-ant-" + "your-key-goes-right-here",
        "db://app:app@db/app",
        "db://app:tr0mb0ne7@localhost/app",
        "db://app:mypassword@db.acme.io/app",
        "db://app:letmein@db.example.com/app",
    ],
    ids=lambda value: value[:6],
)
def test_a_sample_stops_nothing_and_is_masked_everywhere_but_in_a_diff(sample):
    assert (list(find(sample)), mask(sample, samples=False)) == ([], sample)
    assert MASK in mask(sample)


@pytest.mark.parametrize("body", ["MHcCAQEE", "QUJD" * 8])
def test_a_whole_block_is_a_key_however_short_or_regular(body):
    assert [kind for kind, _ in find(f"{BEGIN}\n{body}\n{END}\n")] == ["a private key"]


@pytest.mark.parametrize(
    ("password", "host"),
    [("hunter22", "db.example.com"), ("hunter22", "db"), ("letmein", "db.acme.io"), (noise(20), "localhost")],
)
def test_a_password_in_a_url(password, host):
    url = "postgres://app:{}@" + host
    assert [kind for kind, _ in find(url.format(password))] == ["a password in a URL"]
    assert mask(url.format(password), samples=False) == url.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("\n".join([BEGIN, *BODY, END]), id="plain"),
        pytest.param("\r\n".join([BEGIN, "Proc-Type: 4,ENCRYPTED", "", *BODY, END]), id="encrypted"),
        pytest.param("\\n".join([BEGIN, *BODY, END]), id="json"),
        pytest.param("\n".join(f'    "{line}\\n" +' for line in [BEGIN, *BODY, END]), id="concatenated"),
        pytest.param("\n".join(f"+{line}" for line in [BEGIN, *BODY, END]), id="diff"),
        pytest.param("\n".join([BEGIN, *BODY[:2]]), id="no end"),
        pytest.param("\n".join(["@@ -9 +9 @@", *BODY, END]), id="no beginning"),
    ],
)
def test_a_private_key_loses_its_body_and_nothing_else(text):
    text += "\nrun(code)\n"
    expected = text
    for line in BODY:
        expected = expected.replace(line, MASK)
    assert {kind for kind, _ in find(text)} == {"a private key"}
    assert mask(text) == expected


@given(
    st.lists(st.sampled_from([BEGIN, END, *BODY, "ghp_", "token=", "://a:", "@h", "\n", " ", "é", "f(x);"]))
)
def test_masking_keeps_lines_and_code(pieces):
    text = "".join(pieces)
    assert [mask(text).count(mark) for mark in "\n(;"] == [text.count(mark) for mark in "\n(;"]


def test_credential_files():
    secret = ".env a/.env.production prod.env id_rsa a/b.pem b.key .npmrc a/secrets.yml .aws/config x.tfvars"
    plain = ".env.example id_rsa.pub env.py keys.ts secrets.py secret-scan.yml serviceaccount.yaml key"
    assert [path for path in f"{secret} {plain}".split() if is_credential_file(path)] == secret.split()


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (".npmrc", "save-exact=true\n//example.com/:_authToken=${TOKEN}\n", False),
        (".npmrc", "//example.com/:_authToken=abc\n", True),
        (".env", "\ufeffexport PORT=1\r\nNAME=\r\nUSE_AUTH=true\r\n", False),
        (".env", "# DB_PASS=abc\n", True),
        (".env", "APP_NAME=MyShop\nURL=http://localhost:3000/api\nDB=shop_development\nTZ=${ZONE}\n", False),
        (
            ".npmrc",
            "registry=https://example.com/npm/\npublic-hoist-pattern[]=*eslint*\nuse-node=20.11.1\n",
            False,
        ),
        (".env", f"MAILGUN={noise(32, HEX)}\n", True),
        (".env", f"# APPID={noise(20)}\n", True),
        (".env", "DB_PW=hunter\n", True),
        (".env", "ADMIN=Hunter2x9!\n", True),
        (".env", "DATABASE=Server=db;Password=hunter\n", True),
        (".env", "CACHE=redis://app:hunter@localhost\n", True),
        ("master.key", noise(32, HEX), True),
        ("a.key", noise(42) + "==\n", True),
        ("secrets.yml", "db: abc\n", True),
    ],
    ids=lambda value: str(value)[:10],
)
def test_a_credential_file_of_plain_settings_may_be_shown(path, text, expected):
    assert may_hold_secrets(path, text) is expected
