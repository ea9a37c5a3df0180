"""What the providers' services are known to answer with 400, for the stand-in to refuse as well."""

import re

_CLAUDE_UNSUPPORTED = {"minimum", "maximum", "multipleOf", "minLength", "maxLength"}


def complaint(request, forbids_structured_output):
    path, body = request.path, request.body
    if path.endswith("/chat/completions"):
        return _chat(body)
    if path.endswith("/responses"):
        return _responses(body)
    if path.endswith(":rawPredict") and forbids_structured_output:
        return "Organization Policy constraint constraints/vertexai.allowedPartnerModelFeatures violated."
    if re.search(r"\.claude-(?:haiku-4-5(?:-\d{8})?|opus-4-6)/invoke$", path):
        return "The provided model identifier is invalid."
    if path.endswith(("/messages", "/invoke", ":rawPredict")):
        return _claude(body, path)
    return None


def _claude(body, path):
    output = body.get("output_config", {})
    schema = output.get("format", {}).get("schema", {})
    if "effort" in output and "haiku-4-5" in body.get("model", path):
        return "This model does not support the effort parameter."
    if {"temperature", "top_p", "top_k"} & set(body):
        return "Sampling parameters are not supported."
    if any(_CLAUDE_UNSUPPORTED & set(part) for part in _schemas(schema)):
        return "The schema has a keyword that is not supported."
    if sum("cache_control" in part for part in _objects(body)) > 4:
        return "A maximum of 4 blocks with cache_control may be provided."
    return _open_object(schema)


def _chat(body):
    model = body["model"]
    version = re.match(r"gpt-(\d+(?:\.\d)?)", model)
    reasons = version and float(version[1]) >= (5.4 if "reasoning_effort" in body else 5.6)
    if reasons and "tools" in body:
        return (
            f"Function tools with reasoning_effort are not supported for {model}. Please use /v1/responses."
        )
    return _not_strict(body["response_format"]["json_schema"]["schema"])


def _responses(body):
    if unknown := {"messages", "response_format", "reasoning_effort", "max_completion_tokens"} & set(body):
        return f"Unknown parameter: {min(unknown)}."
    for tool in body.get("tools", ()):
        if "name" not in tool or (tool.get("strict") and _not_strict(tool["parameters"])):
            return "Invalid function tool."
    items = body["input"]
    asked, answered = (
        [item["call_id"] for item in items if item.get("type") == kind]
        for kind in ("function_call", "function_call_output")
    )
    if asked != answered:
        return "No tool output found for a function call."
    if asked and not any(item.get("encrypted_content") for item in items):
        return "A function call was provided without its required reasoning item."
    return _not_strict(body["text"]["format"]["schema"])


def _not_strict(schema):
    if any(set(part.get("properties", ())) != set(part.get("required", ())) for part in _schemas(schema)):
        return "Invalid schema: required must include every key in properties."
    return _open_object(schema)


def _open_object(schema):
    if any(
        "properties" in part and part.get("additionalProperties") is not False for part in _schemas(schema)
    ):
        return "Invalid schema: additionalProperties must be false."
    return None


def _schemas(schema):
    yield schema
    inner = (*schema.get("properties", {}).values(), *schema.get("anyOf", ()), schema.get("items"))
    for part in filter(None, inner):
        yield from _schemas(part)


def _objects(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _objects(item)
