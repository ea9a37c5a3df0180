"""Which provider is chosen, and what each one sends."""

import json
import os
import subprocess
import sys
import tomllib

import pytest

from prjudge.errors import PrjudgeError
from prjudge.model import providers
from prjudge.model.settings import ModelSettings
from prjudge.policy.load import parse_policy
from prjudge.render.catalogue import say
from support.cli import prjudge
from support.models import KEY, ModelServer, Reply, answer
from support.tools import ROOT

pytestmark = pytest.mark.filterwarnings("ignore:The load_credentials_from_file method")

WITH_KEY = {"ANTHROPIC_API_KEY": KEY}
WITH_COMMAND = WITH_KEY | {"PRJUDGE_MODEL_COMMAND": "from-environment"}


def policy(text=""):
    return parse_policy(text.encode(), "policy.yml")


@pytest.mark.parametrize(
    ("settings", "chosen"),
    [
        (ModelSettings({}), None),
        (ModelSettings({"ANTHROPIC_API_KEY": " ", "PRJUDGE_MODEL_COMMAND": ""}), None),
        (ModelSettings(WITH_COMMAND, disabled=True), None),
        (ModelSettings(WITH_KEY), "anthropic claude-sonnet-5-5"),
        (ModelSettings(WITH_KEY, name="other"), "anthropic other"),
        (ModelSettings(WITH_COMMAND), "command from-environment"),
        (ModelSettings(WITH_COMMAND, command="from-flag"), "command from-flag"),
        (ModelSettings(WITH_COMMAND, provider="anthropic"), "anthropic claude-sonnet-5-5"),
        (ModelSettings(WITH_KEY, provider="openai"), None),
        (ModelSettings({"AWS_REGION": "us-east-1"}, provider="bedrock"), None),
        (ModelSettings({"CLOUD_ML_REGION": "global"}, provider="vertex"), None),
        (
            ModelSettings({"AWS_PROFILE": "ci"}, provider="bedrock"),
            "bedrock global.anthropic.claude-sonnet-5-5",
        ),
        (ModelSettings({"OPENAI_BASE_URL": "http://localhost"}, provider="openai", name="m"), "openai m"),
        (ModelSettings({}, provider="gemini-cli"), "gemini-cli pro"),
    ],
)
def test_choice(settings, chosen):
    model = settings.model(policy())
    assert (model and f"{model.choice.provider} {model.choice.command or model.name}") == chosen


def test_an_unknown_provider_is_an_error():
    with pytest.raises(PrjudgeError, match="choose one of anthropic"):
        ModelSettings({}, provider="claude").model(policy())


def test_the_schema_and_the_extras_name_the_providers_of_the_table():
    schema = json.loads((ROOT / "policies/policy.schema.json").read_text())
    assert schema["properties"]["model"]["properties"]["provider"]["enum"] == list(providers.PROVIDERS)
    extras = {row.extra for row in providers.PROVIDERS.values() if row.extra}
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert extras <= set(declared)
    # The Action installs requirements/PROVIDER.txt.
    assert all(row.extra in (None, name) for name, row in providers.PROVIDERS.items())
    assert [extra for extra in extras if not (ROOT / f"requirements/{extra}.txt").exists()] == []


def test_the_prompt_hash_covers_what_shapes_an_answer():
    def digest(text="", **settings):
        environ = WITH_KEY | {"OPENAI_BASE_URL": settings.pop("server", "http://localhost:1")}
        return ModelSettings(environ, **settings).examiner(policy(text)).blank.prompt_hash

    variants = [
        digest(),
        digest("language: ja"),
        digest("model: {effort: high}"),
        digest("model: {house_rules: No floats for money.}"),
        digest("model: {context_characters: 10000}"),
        digest(provider="openai"),
        digest(provider="openai", server="http://localhost:2"),
        digest(command="one"),
        digest(command="two"),
    ]
    assert len(set(variants)) == len(variants)
    assert digest("model: {deadline_seconds: 60}") == variants[0]


def test_a_record_does_not_show_the_command_line():
    assert KEY not in repr(ModelSettings({}, command=f"model --key {KEY}").examiner(policy()).blank)


def test_naming_the_model_imports_no_sdk():
    program = (
        "import sys; from prjudge.model.settings import ModelSettings as S;"
        "from prjudge.policy.load import named_policy as p;"
        "S({'ANTHROPIC_API_KEY': 'k'}).examiner(p('default')).blank;"
        "print({'anthropic', 'openai', 'httpx2', 'jsonschema'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize(
    ("environ", "secret"),
    [
        ({}, None),
        ({"ANTHROPIC_API_KEY": "", "OPENAI_API_KEY": f"{KEY}\n"}, KEY),
        ({"OPENAI_API_KEY": "lm-studio"}, None),
        ({"OPENAI_API_KEY": "sk-no-key-required", "OPENAI_BASE_URL": "http://localhost"}, None),
        ({"AWS_SESSION_TOKEN": KEY}, None),
        ({"PRJUDGE_SIGNING_KEY": "own", "ANTHROPIC_API_KEY": KEY}, "own"),
        # Nothing that a command or Gemini CLI is given.
        ({"PRJUDGE_MODEL_COMMAND": "ask", "ANTHROPIC_API_KEY": KEY}, None),
        ({"PRJUDGE_MODEL_COMMAND": "ask", "ANTHROPIC_API_KEY": KEY, "PRJUDGE_SIGNING_KEY": "own"}, "own"),
        ({"PRJUDGE_MODEL_COMMAND": f"ask --key={KEY}", "PRJUDGE_SIGNING_KEY": KEY}, None),
        ({"GEMINI_API_KEY": KEY}, None),
        ({"GEMINI_API_KEY": KEY, "OPENAI_API_KEY": KEY}, None),
        ({"GOOGLE_API_KEY": KEY, "PRJUDGE_SIGNING_KEY": KEY}, None),
    ],
)
def test_signing_secret(environ, secret):
    assert ModelSettings(environ).signing_secret() == secret


@pytest.mark.parametrize(
    ("provider", "path", "authorization"),
    [
        ("anthropic", "/v1/messages", f"Bearer {KEY}"),
        (
            "bedrock",
            "/model/global.anthropic.claude-sonnet-5-5/invoke",
            "AWS4-HMAC-SHA256 Credential=stand-in-id/",
        ),
        (
            "vertex",
            "/locations/global/publishers/anthropic/models/claude-sonnet-5-5:rawPredict",
            f"Bearer {KEY}",
        ),
    ],
)
def test_a_request_to_claude(ask, server, provider, path, authorization):
    ask(provider)
    (request,) = server.requests
    assert request.path.endswith(path)
    assert request.headers["authorization"].startswith(authorization)
    assert request.body["output_config"]["effort"] == "medium"
    schema = request.body["output_config"]["format"]["schema"]
    assert "risks" in schema["required"]
    assert '"maximum"' not in json.dumps(schema)


@pytest.mark.parametrize(
    ("provider", "rules"),
    [
        ("anthropic", {"name": "claude-haiku-4-5"}),
        ("anthropic", {"effort": None}),
        ("openai", {"effort": None}),
    ],
)
def test_effort_is_left_out_where_it_would_be_rejected(ask, server, provider, rules):
    assert ask(provider, **rules).approved
    assert 'effort"' not in json.dumps(server.requests[0].body)


@pytest.mark.parametrize("provider", ["anthropic", "bedrock", "vertex", "openai"])
def test_the_process_environment_does_not_override_the_settings(ask, server, provider, monkeypatch):
    with ModelServer() as elsewhere:
        for name, value in elsewhere.env(provider).items():
            monkeypatch.setenv(name, value.replace(KEY, "ambient-key"))
        monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "ambient-key")
        assert ask(provider).approved
        assert elsewhere.requests == []
    assert "ambient-key" not in str(server.requests[0].headers)


@pytest.mark.parametrize("provider", ["anthropic", "bedrock", "vertex", "openai"])
def test_blank_variables_count_as_unset(sample, server, tmp_path, provider):
    """A workflow sets a variable to nothing when its secret or input is missing."""
    rows = providers.PROVIDERS.values()
    blank = {name: "" for row in rows for name in (*row.set_up_by, *row.secrets, row.address) if name}
    # boto3 itself rejects this one when it is blank.
    del blank["AWS_PROFILE"]
    (tmp_path / "policy.yml").write_text("thresholds: {three_runs_over_lines: 1}")
    arguments = ("--repo", sample.path, "--head", "change", "--policy", tmp_path / "policy.yml")
    done = prjudge("judge", *arguments, "--provider", provider, env=blank | server.env(provider))
    assert (done.returncode, len(server.requests)) == (0, 3), done.stdout


def test_more_effort_gets_more_room(ask, server):
    ask("anthropic", effort="max")
    assert server.requests[0].body["max_tokens"] == 64_000


def test_bedrock_with_an_api_key(ask, server):
    assert ask("bedrock", env={"AWS_BEARER_TOKEN_BEDROCK": "own-token"}).approved
    assert server.requests[0].headers["authorization"] == "Bearer own-token"


def test_vertex_with_a_credentials_file(ask, server, tmp_path):
    subject_token = tmp_path / "identity"
    subject_token.write_text("identity-of-the-job")
    account = {
        "type": "external_account",
        "audience": "stand-in",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": f"{server.url}/token",
        "credential_source": {"file": str(subject_token)},
    }
    (tmp_path / "account.json").write_text(json.dumps(account))
    env = {"CLOUDSDK_AUTH_ACCESS_TOKEN": "", "GOOGLE_APPLICATION_CREDENTIALS": str(tmp_path / "account.json")}
    token = Reply(body=b'{"access_token": "exchanged", "expires_in": 3600}')
    assert ask("vertex", token, answer(), env=env).approved
    assert server.requests[-1].headers["authorization"] == "Bearer exchanged"


@pytest.mark.parametrize(
    ("provider", "env", "advice"),
    [
        ("bedrock", {"AWS_REGION": ""}, "set AWS_REGION"),
        ("bedrock", {"AWS_SECRET_ACCESS_KEY": ""}, "set AWS_SECRET_ACCESS_KEY"),
        ("vertex", {"ANTHROPIC_VERTEX_PROJECT_ID": ""}, "set ANTHROPIC_VERTEX_PROJECT_ID"),
        (
            "vertex",
            {"CLOUDSDK_AUTH_ACCESS_TOKEN": "", "GOOGLE_APPLICATION_CREDENTIALS": os.devnull},
            "check GOOGLE_APPLICATION_CREDENTIALS",
        ),
    ],
)
def test_half_a_set_up_names_the_rest(ask, server, provider, env, advice):
    verdict = ask(provider, env=env)
    assert (verdict.exit_code, server.requests) == (2, [])
    assert say(verdict.reasons[0].message).endswith(advice)


@pytest.mark.parametrize(
    ("provider", "module", "package"),
    [
        ("openai", "openai_compatible", "openai"),
        ("bedrock", "bedrock", "boto3"),
        ("vertex", "vertex", "google.auth"),
    ],
)
def test_a_missing_extra_is_named(ask, monkeypatch, provider, module, package):
    monkeypatch.delitem(sys.modules, f"prjudge.model.providers.{module}", raising=False)
    monkeypatch.setitem(sys.modules, package, None)
    verdict = ask(provider)
    assert verdict.exit_code == 2
    assert f"prjudge[{provider}]" in say(verdict.reasons[0].message)


def test_a_request_to_a_local_server(ask, server):
    assert ask("openai", name="local", env={"OPENAI_API_KEY": "", **WITH_KEY}).approved
    (request,) = server.requests
    assert (request.path, request.body["model"]) == ("/v1/chat/completions", "local")
    assert request.body["response_format"]["json_schema"]["strict"]
    assert KEY not in str(request.headers)


@pytest.mark.parametrize("read", [4096, 10_000, 16_383])
def test_a_server_that_silently_cuts_the_prompt_fails(ask, change, read):
    repo = change({"b.py": ""}, {"a.py": "total = a + b + c + d + e + f + g\n" * 900})
    verdict = ask("openai", Reply(answer(), input_tokens=read), repo=repo)
    assert "raise its context size" in say(verdict.reasons[0].message)
