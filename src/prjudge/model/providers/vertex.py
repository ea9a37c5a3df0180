"""Claude on Google Cloud's Vertex AI."""

from typing import Any

import anthropic
import google.auth
from google.auth.credentials import with_scopes_if_required
from google.auth.exceptions import GoogleAuthError

from prjudge.model.meter import Meter
from prjudge.model.provider import Choice, ModelError, NeedsSignIn, Question, Rejected
from prjudge.model.providers import http
from prjudge.model.providers.claude import answer_through

_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
_FEATURES = "constraints/vertexai.allowedPartnerModelFeatures"
_HOSTS = {
    "global": "aiplatform.googleapis.com",
    "us": "aiplatform.us.rep.googleapis.com",
    "eu": "aiplatform.eu.rep.googleapis.com",
}


def answer(choice: Choice, question: Question, meter: Meter) -> str:
    project = choice.variable("ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT")
    if not project:
        raise ModelError("the vertex provider needs a project: set ANTHROPIC_VERTEX_PROJECT_ID")
    region = choice.variable("CLOUD_ML_REGION") or "global"
    # Given no address, the SDK would take one from the process's environment, even a blank one.
    host = _HOSTS.get(region, f"{region}-aiplatform.googleapis.com")
    try:
        client = anthropic.AnthropicVertex(
            project_id=project,
            region=region,
            base_url=http.address(choice) or f"https://{host}/v1",
            **_credentials(choice),
            **http.client_options(anthropic),
        )
        return answer_through(client, choice, question, meter)
    except Rejected as error:
        if "allowedPartnerModelFeatures" not in str(error):
            raise
        feature = f"publishers/anthropic/models/{choice.name.partition('@')[0]}:structured_outputs"
        raise Rejected(
            f"the organisation's policy forbids structured output on Vertex: allow {feature} in {_FEATURES}"
        ) from None
    except GoogleAuthError as error:
        raise NeedsSignIn(
            f"Google gave no credentials ({error.args[0]}): check GOOGLE_APPLICATION_CREDENTIALS"
        ) from None


def _credentials(choice: Choice) -> dict[str, Any]:
    """Always named, so that the SDK does not go looking for some."""
    if token := http.key(choice, "CLOUDSDK_AUTH_ACCESS_TOKEN"):
        return {"access_token": token}
    path = choice.variable("GOOGLE_APPLICATION_CREDENTIALS")
    # Given scopes, the loader would also ask Google for the project, which we already know.
    credentials, _ = google.auth.load_credentials_from_file(path)  # type: ignore[no-untyped-call]
    return {"credentials": with_scopes_if_required(credentials, _SCOPES)}  # type: ignore[no-untyped-call]
