"""GitHub's published OpenAPI description, as JSON Schema."""

import json
from functools import cache

from support.tools import NODE_MODULES


@cache
def _description(product):
    return json.loads((NODE_MODULES / f"@octokit/openapi/generated/{product}.json").read_bytes())


def operation(method, path, product="api.github.com"):
    return _resolved(_description(product)["paths"][path][method.lower()], _description(product))


def _resolved(node, description):
    """With references inlined, and OpenAPI's `nullable` in the words of JSON Schema."""
    if isinstance(node, list):
        return [_resolved(item, description) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        *_, kind, name = node["$ref"].split("/")
        return _resolved(description["components"][kind][name], description)
    plain = {key: _resolved(value, description) for key, value in node.items() if key != "examples"}
    return {"anyOf": [plain, {"type": "null"}]} if node.get("nullable") is True else plain
