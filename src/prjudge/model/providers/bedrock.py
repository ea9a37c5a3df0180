"""Claude on Amazon Bedrock."""

from typing import Any

import anthropic

# The SDK would miss these only when it signs the first request.
import boto3  # type: ignore[import-untyped]  # noqa: F401
from botocore.exceptions import BotoCoreError, ClientError  # type: ignore[import-untyped]

from prjudge.model.meter import Meter
from prjudge.model.provider import Choice, ModelError, NeedsSignIn, Question
from prjudge.model.providers import http
from prjudge.model.providers.claude import answer_through


def answer(choice: Choice, question: Question, meter: Meter) -> str:
    region = choice.variable("AWS_REGION", "AWS_DEFAULT_REGION")
    if not region:
        raise ModelError("the bedrock provider needs a region: set AWS_REGION")
    credentials = _credentials(choice)
    client = anthropic.AnthropicBedrock(
        api_key="replaced below",
        aws_region=region,
        base_url=http.address(choice) or f"https://bedrock-runtime.{region}.amazonaws.com",
        **http.client_options(anthropic),
    )
    # Given no key, the constructor would take one from the process's environment, even a blank one.
    for name, value in ({"api_key": None} | credentials).items():
        setattr(client, name, value)
    try:
        return answer_through(client, choice, question, meter)
    except (BotoCoreError, ClientError) as error:
        raise NeedsSignIn(f"AWS gave no credentials ({error}): check AWS_PROFILE, or sign in again") from None


def _credentials(choice: Choice) -> dict[str, Any]:
    """Always named, so that the SDK does not go looking for some."""
    if token := http.key(choice, "AWS_BEARER_TOKEN_BEDROCK"):
        return {"api_key": token}
    if not (key_id := http.key(choice, "AWS_ACCESS_KEY_ID")):
        return {"aws_profile": choice.variable("AWS_PROFILE")}
    if not (secret := http.key(choice, "AWS_SECRET_ACCESS_KEY")):
        raise NeedsSignIn("AWS_ACCESS_KEY_ID is set without its secret: set AWS_SECRET_ACCESS_KEY")
    return {
        "aws_access_key": key_id,
        "aws_secret_key": secret,
        "aws_session_token": http.key(choice, "AWS_SESSION_TOKEN"),
    }
