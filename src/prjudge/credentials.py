"""Recognise credentials, so that gates can stop them and nothing that we write or send repeats them.

Every pattern starts with a literal and has a bounded reach. So a pattern is compiled only for text that
holds its literal, and time is linear.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

MASK = "[masked credential]"
PRIVATE_KEY, URL_PASSWORD = "a private key", "a password in a URL"

# What it is, the prefixes that its issuer gives it, and the rest.
_TOKENS = (
    ("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"[A-Za-z0-9]{30,}|\d{1,12}_eyJ[\w.-]{30,}"),
    ("a GitHub token", "github_pat_", r"[A-Za-z0-9]{20}\w{20,}"),
    ("a GitLab token", "glpat- gldt- glrt- glptt- glcbt- gloas- glagent-", r"[\w-]{20}[\w.-]*"),
    ("an AWS access key", "AKIA ASIA ABIA ACCA", r"[A-Z0-9]{16}\b"),
    ("an Amazon Bedrock key", "ABSK", r"[A-Za-z0-9+/]{100,}=*"),
    ("an Anthropic key", "sk-ant-", r"[\w-]{20,}"),
    ("an OpenAI key", "sk-proj- sk-svcacct- sk-admin-", r"[\w-]{32,}"),
    ("an OpenRouter key", "sk-or-v1-", r"[a-f0-9]{64}"),
    ("a model provider's key", "sk-", r"[A-Za-z0-9]{32,}"),
    ("a Google API key", "AIza", r"[\w-]{35,}"),
    ("a Google OAuth secret", "GOCSPX-", r"[\w-]{28,}"),
    ("a Google access token", "ya29.", r"[\w.-]{40,}"),
    ("a Groq key", "gsk_", r"[A-Za-z0-9]{48,}"),
    ("an xAI key", "xai-", r"[A-Za-z0-9]{60,}"),
    ("a Perplexity key", "pplx-", r"[A-Za-z0-9]{48,}"),
    ("a Hugging Face token", "hf_", r"[A-Za-z0-9]{34,}"),
    ("a Replicate token", "r8_", r"[A-Za-z0-9]{37,}"),
    ("a Slack token", "xoxa- xoxb- xoxc- xoxe- xoxp- xoxr- xoxs- xapp-", r"\d[A-Za-z0-9-]{18,}"),
    ("a Slack webhook", "hooks.slack.com/", r"(?:services|workflows|triggers)/T[A-Za-z0-9/]{30,}"),
    ("a Discord webhook", "discord.com/ discordapp.com/", r"api/webhooks/\d{15,22}/[\w-]{60,}"),
    ("a Stripe key", "sk_live_ rk_live_ sk_test_ rk_test_", r"[A-Za-z0-9]{20,}"),
    ("a webhook's signing secret", "whsec_", r"[A-Za-z0-9+/]{32,}=*"),
    ("a Square token", "sq0atp- sq0csp-", r"[\w-]{22,}"),
    ("a Braintree token", "access_token$production$", r"[a-z0-9]{16}\$[a-f0-9]{32}"),
    ("a Shopify token", "shpat_ shpca_ shppa_ shpss_", r"[a-fA-F0-9]{32}"),
    ("a SendGrid key", "SG.", r"[\w-]{22}\.[\w-]{43,}"),
    ("a Brevo key", "xkeysib-", r"[a-f0-9]{64}-\w{16}"),
    ("an npm token", "npm_", r"[A-Za-z0-9]{36,}"),
    ("a PyPI token", "pypi-AgE", r"[\w-]{50,}"),
    ("a RubyGems key", "rubygems_", r"[a-f0-9]{48}"),
    ("a NuGet key", "oy2", r"[a-z0-9]{43}\b"),
    ("a Docker token", "dckr_pat_ dckr_oat_", r"[\w-]{27,}"),
    ("a JFrog key", "AKCp", r"[A-Za-z0-9]{69}\b"),
    ("a DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", r"[a-f0-9]{64}"),
    ("a Vault token", "hvs. hvb.", r"[A-Za-z0-9]{24}[\w-]*"),
    ("a Terraform token", "atlasv1.", r"[\w=-]{60,}"),
    ("a Pulumi token", "pul-", r"[a-f0-9]{40}"),
    ("a Doppler token", "dp.pt. dp.st. dp.sa.", r"(?:[\w-]{1,35}\.)?[A-Za-z0-9]{40,}"),
    ("a 1Password token", "ops_eyJ", r"[\w+/=-]{100,}"),
    ("a Databricks token", "dapi", r"[a-f0-9]{32}\b"),
    ("a Grafana token", "glsa_ glc_", r"[A-Za-z0-9+/]{32}[\w+/=]*"),
    ("a Sentry token", "sntrys_ sntryu_", r"[\w+/=]{60,}"),
    ("a New Relic key", "NRAK-", r"[A-Z0-9]{27}"),
    ("an Atlassian token", "ATATT3", r"[\w=-]{100,}"),
    ("a Linear key", "lin_api_", r"[A-Za-z0-9]{40,}"),
    ("a Notion token", "ntn_", r"\d{11}[A-Za-z0-9]{35,}"),
    ("a Postman key", "PMAK-", r"[a-f0-9]{24}-[a-f0-9]{34}"),
    ("a Supabase key", "sbp_ sb_secret_", r"[A-Za-z0-9]{20}[\w-]{10,}"),
    ("a PlanetScale secret", "pscale_tkn_ pscale_pw_", r"[\w=.-]{32,}"),
    ("a Tailscale key", "tskey-", r"[a-z]{3,8}-[A-Za-z0-9]{8,24}-[A-Za-z0-9]{20,}"),
    ("a CircleCI token", "CCIPAT_", r"\w{40,}"),
    ("a Buildkite token", "bkua_", r"[a-f0-9]{40}"),
    ("a Telegram bot token", "AA", r"(?<=\d{8}:AA)[\w-]{32,33}(?![\w-])"),
    ("an age key", "AGE-SECRET-KEY-1", r"[A-Z0-9]{58}"),
    ("a signed web token", "eyJ", r"(?<![\w-]eyJ)[\w-]{10,1000}+\.eyJ[\w-]{10,8000}+\.[\w-]{20,}"),
)
_PREFIXES = tuple((prefix, kind, rest) for kind, prefixes, rest in _TOKENS for prefix in prefixes.split())
_SHORTEST_TOKEN = 20
_TOKEN_SHAPE = bytes(
    ord("x" if chr(byte).isalnum() or chr(byte) in "_-.+/=$" else " ") for byte in range(256)
)

# A secret with no prefix is known by the name that it is given, and by looking random.
_ASSIGNED = (
    r"""(?:[_-]?key(?:_base)?)?\\?["']?\]?(?:: ?str(?:ing)?)?[ \t]{0,20}(?::=|=>|[:=])[ \t]{0,20}\\?["'`]?"""
)
_NAMES = (
    *((name, _ASSIGNED) for name in ("secret", "password", "passwd", "token", "apikey", "accountkey")),
    ("_key", rf"(?:(?<=api_key)|(?<=access_key)|(?<=private_key)|(?<=signing_key)){_ASSIGNED}"),
    ("accesskey", _ASSIGNED),
    ("_pass", _ASSIGNED),
    *((f"{name}>", "") for name in ("secret", "password", "apikey")),
    # The body of a PuTTY key.
    ("private-lines: ", r"\d{1,3}\r?\n"),
    ("api-key", _ASSIGNED),
    ("bearer ", ""),
    ("authorization", r"""["']?[:,=] ?["']?(?:basic|token) """),
)
# A generated password has symbols too, and then only its quotes show where it ends.
_WITH_SYMBOLS = r"""(?<=["'])(?=[^\s"']{0,63}[!@#&*^])[^\s"'{}<>()\[\]\\:,]{16,64}+(?=["'])"""
_VALUE = rf"({_WITH_SYMBOLS}|[a-z0-9+/_][a-z0-9+/_.~-]{{19,511}}+={{0,2}})(?![\w(])"
_URL = r"://([\w.%+~-]{0,128}):([\w.~%!$&*+=:^#?-]{1,256})@([\w.-]*)"
_PLACEHOLDER = (
    r"(?i)example|placeholder|redacted|changeme|dummy|your[_-]|[_-]here\b|x{8}|0{12}|(?:\*|%2A){3}|\.{3}"
)
_MADE_UP = r"secret|password|sample|fake[_-]|test[_-]|mock[_-]"
_LOCAL_HOST = r"localhost|127\.[\d.]+|0\.0\.0\.0|.*\.(?:test|localhost|invalid)"
# A name with no dot is a container's neighbour.
_SAMPLE_HOST = r"[\w-]*|.*\.(?:local|example)|(?:.*\.)?example\.\w+"
_STOCK_PASSWORD = r"(?i)(?:[a-z_-]*(?:pass(?:wo?r?d)?|pwd?|secret|token|key)|x+|x-oauth-basic|foo|bar|test)"
_KEY_MARK = r"-(?<=----)-? ?(BEGIN|END) [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_ONLY_BASE64 = r"(?:\\[rn]|[A-Za-z0-9+/=\s])++-*"
# Room for a line's quotes and indentation, or for the headers of an encrypted key.
_KEY_GAP = 160

_SECRET_NAMES = {
    *(".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd", ".git-credentials"),
    *(".dockercfg", ".s3cfg", ".boto", ".envrc", ".dev.vars", ".vault-token", "credentials", "kubeconfig"),
}
_SECRET_SUFFIXES = {
    *("env", "pem", "key", "p8", "p12", "pfx", "ppk", "jks", "keystore", "kdbx", "ovpn"),
    *("tfvars", "tfstate", "kubeconfig", "secret", "secrets"),
}
_SECRET_STEMS = r"\.?(?:secrets?|credentials)\..*|(?:client_secret.*|service[_-]?account(?:[_-]?key)?)\.json"
_TEMPLATE_WORDS = {"example", "sample", "template", "tmpl", "dist", "defaults", "test", "pub"}
_SECRET_WORDS = "secret|pass|pwd|(?<![a-z])pw(?![a-z])|token|key|auth|credential|private|salt|dsn|hook"
_PUBLIC_BLOCK = r"-----BEGIN ([A-Z ]*(?:CERTIFICATE|PUBLIC KEY)[A-Z ]*)-----[\w+/=\s]*+-----END \1-----"
_DATA_SUFFIXES = {"json", "yml", "yaml", "toml", "ini", "xml", "properties", "txt", "csv", "enc"}


class _Span(NamedTuple):
    start: int
    end: int
    kind: str
    # False for a sample, which a diff shows as it is. All else that we write masks it, to be safe.
    convincing: bool


def find(text: str) -> Iterator[tuple[str, int]]:
    """What kind of credential starts at which offset, in order."""
    reached = 0
    for span in _spans(text):
        if span.convincing and span.start >= reached:
            reached = span.end
            yield span.kind, span.start


def mask(text: str, samples: bool = True) -> str:
    """The same lines, with each credential replaced. Without `samples`, only what `find` reports."""
    pieces, reached = [], 0
    for span in _spans(text):
        if not (samples or span.convincing):
            continue
        if span.start >= reached:
            pieces += [text[reached : span.start], MASK]
        reached = max(reached, span.end)
    return "".join([*pieces, text[reached:]])


def is_credential_file(path: str) -> bool:
    """Whether a file of this name exists to hold secrets, so that it is never sent as context."""
    folder, _, name = f"/{path.lower()}".rpartition("/")
    suffix = name.rpartition(".")[2] if "." in name else ""
    by_name = (
        name in _SECRET_NAMES
        or suffix in _SECRET_SUFFIXES
        or name.startswith((".env.", ".env-", ".env_", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"))
        or name.endswith((".tfvars.json", ".tfstate.backup"))
        or (suffix in _DATA_SUFFIXES and re.fullmatch(_SECRET_STEMS, name))
        or folder.endswith(("/.ssh", "/.aws", "/.kube", "/.gnupg", "/.secrets"))
    )
    return bool(by_name) and not _TEMPLATE_WORDS.intersection(name.split(".")[1:])


def may_hold_secrets(path: str, text: str) -> bool:
    """Whether this is a credential file with more in it than certificates, comments and plain settings."""
    if not is_credential_file(path):
        return False
    lines = re.sub(_PUBLIC_BLOCK, "", text.removeprefix("\ufeff")).splitlines()
    return not all(map(_is_plain_setting, lines))


def _is_plain_setting(line: str) -> bool:
    name, equals, value = (part.strip(" \t\"'") for part in line.partition("="))
    if equals and re.search(_SECRET_WORDS, name.lower()):
        return bool(re.fullmatch(r"|\$\{?\w+\}?|true|false", value))
    if equals and not _is_plain_value(value):
        return False
    # Base64 ends in equals signs too.
    return name[:1] in ("", "#", ";") or bool(equals and not _looks_random(name))


def _is_plain_value(value: str) -> bool:
    """Words, short numbers and plain addresses. A secret may have any name."""
    text = re.sub(r"\$\{?\w+\}?", "", value)
    if re.search(rf"://[^/\s]*@|(?:{_SECRET_WORDS})\w*=", text.lower()):
        return False
    runs = re.findall("[A-Za-z0-9]+", text)
    return all(
        re.fullmatch(r"\w{1,7}|[0-9]{1,10}|[A-Za-z]{1,24}", run) and not _looks_random(run) for run in runs
    )


def private_key_bodies(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each line of a private key, even where a diff shows only one of its ends."""
    if "PRIVATE KEY" not in text:
        return
    marks = [("", 0, 0), *((found[1], *found.span()) for found in re.finditer(_KEY_MARK, text))]
    for (before, _, start), (after, end, _) in pairwise([*marks, ("", len(text), 0)]):
        if before == "BEGIN" or after == "END":
            yield from _key_lines(text, start, end, before == "BEGIN", after == "END")


def _key_lines(text: str, start: int, end: int, opened: bool, closed: bool) -> list[tuple[int, int]]:
    # A run starts with a letter or digit, so that a diff keeps its plus signs.
    runs = list(re.compile(r"(?<!\\)[A-Za-z0-9][A-Za-z0-9+/]{3,}=*").finditer(text, start, end))
    long = [run for run in runs if _is_key_line(run[0])]
    # A whole block with nothing but base64 in it is a key, however short or regular.
    whole = opened and closed and re.fullmatch(_ONLY_BASE64, text[start:end])
    if whole and not re.search(_PLACEHOLDER, whole[0]):
        long = long or [
            run for run in runs if len(run[0]) >= 8 and not run[0].islower() and not run[0].istitle()
        ]
    body, edge = [], start if opened else end
    for run in long if opened else reversed(long):
        if (run.start() - edge if opened else edge - run.end()) > _KEY_GAP:
            break
        body.append(run.span())
        edge = run.end() if opened else run.start()
    if not body:
        return []
    first, last = min(body)[0], max(body)[1]
    if closed and end - last <= _KEY_GAP:
        last = end
    return [run.span() for run in runs if first <= run.start() < last and not run[0].isdigit()]


def _is_key_line(run: str) -> bool:
    return len(run) >= 60 or (len(run) >= 16 and (run.startswith(("MI", "b3Blbn")) or _looks_random(run)))


def _spans(text: str) -> list[_Span]:
    # Nothing that we know is shorter, and comments are escaped word by word.
    if len(text) < 7:
        return []
    keys = (_Span(start, end, PRIVATE_KEY, True) for start, end in private_key_bodies(text))
    # Of two that start together, the first in this list names the credential.
    return sorted([*keys, *_tokens(text), *_in_urls(text), *_named(text)], key=lambda span: span.start)


def _tokens(text: str) -> Iterator[_Span]:
    # Searching all of a text for each prefix is slow, and little of it is in runs as long as a token.
    shape = text.encode("ascii", "replace").translate(_TOKEN_SHAPE)
    runs = " ".join(
        text[run.start() : run.end()] for run in re.finditer(b"x" * _SHORTEST_TOKEN + b"x*", shape)
    )
    for prefix, kind, rest in _PREFIXES if runs else ():
        if prefix in runs:
            start = re.escape(prefix)
            # Not in the middle of a word, though it may follow an escape such as \n or %20.
            alone = rf"(?:(?<![A-Za-z0-9]{start})|(?<=\\[nrt]{start})|(?<=%[0-9A-F]{{2}}{start}))"
            for found in re.finditer(f"{start}{alone}(?:{rest})", text, re.ASCII):
                yield _Span(*found.span(), kind, not re.search(_PLACEHOLDER, found[0][:200]))


def _in_urls(text: str) -> Iterator[_Span]:
    for found in re.finditer(_URL, text) if "://" in text and "@" in text else ():
        user, password, host = found.groups()
        if password.startswith(("$", "%s", "%(", "#")) or re.search(_PLACEHOLDER, password):
            continue
        yield _Span(*found.span(2), URL_PASSWORD, not _is_sample_password(user, password, host))


def _is_sample_password(user: str, password: str, host: str) -> bool:
    if len(password) >= 12 and _looks_random(password):
        return False
    if password == user or re.fullmatch(_STOCK_PASSWORD, password) or re.fullmatch(_LOCAL_HOST, host[:255]):
        return True
    is_word = len(password) < 6 or re.fullmatch(r"[A-Za-z_-]+", password)
    return bool(is_word and re.fullmatch(_SAMPLE_HOST, host[:255]))


def _named(text: str) -> Iterator[_Span]:
    # One character for each of the text's, so that offsets hold.
    lowered = text.encode("ascii", "replace").decode().lower()
    for name, between in _NAMES:
        for found in re.finditer(name + between + _VALUE, lowered) if name in lowered else ():
            value = text[found.start(1) : found.end(1)]
            # Programs call many a UUID a token.
            is_id = name == "token" and re.fullmatch(r"\w{8}(-\w{4}){3}-\w{12}", value)
            if _looks_random(value) and not is_id and not re.search(f"{_PLACEHOLDER}|{_MADE_UP}", value):
                yield _Span(*found.span(1), "a secret key or password", True)


def _looks_random(value: str) -> bool:
    """Names and paths are made of words. Random text keeps switching between cases and digits."""
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", value)
    in_words = sum(len(piece) for piece in pieces if _reads_as_word(piece.lower()))
    is_name = in_words >= 0.6 * len(value) or sum(map(value.count, "_.-/")) * 7 >= len(value)
    return len(set(value)) > 7 and len(pieces) * 4 >= len(value) and not is_name


def _reads_as_word(piece: str) -> bool:
    vowels = sum(map(piece.count, "aeiouy"))
    return len(piece) > 2 and vowels * 5 >= len(piece) and bool(piece.strip("abcdef"))
