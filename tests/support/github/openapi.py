"""Hold requests, answers and payloads to GitHub's own description of its API.

Without the npm package nothing is checked; tests/github/test_stand_in.py fails then, in CI.
"""

import json
import re
from functools import cache

from jsonschema import Draft4Validator
from jsonschema.exceptions import best_match

from tests.support.programs import TOOLS

DESCRIPTION = TOOLS / "node_modules/@octokit/openapi/generated/api.github.com.json"
_OUR_PATHS = re.compile(
    r"/app|/installation/|/users/\{username\}$"
    r"|/repos/\{owner\}/\{repo\}($|/(issues|pulls|check-runs|commits|contents|collab|git/ref"
    r"|rules/|actions/jobs|installation$))"
)
_OUR_EVENTS = (
    "pull-request-",
    "issue",
    "check-",
    "merge-group-",
    "installation-",
    "push",
    "ping",
    "status",
)


@cache
def _description():
    """The parts that Gantry could use. The rest is let go."""
    whole = json.loads(DESCRIPTION.read_bytes())
    return {
        "paths": {path: item for path, item in whole["paths"].items() if _OUR_PATHS.match(path)},
        "events": {k: v for k, v in whole["x-webhooks"].items() if k.startswith(_OUR_EVENTS)},
        "components": {k: v for k, v in whole["components"].items() if k != "examples"},
    }


@cache
def _component(reference):
    _, _, kind, name = reference.split("/")
    return _as_json_schema(_description()["components"][kind][name])


def _as_json_schema(node):
    """Follow every `$ref`, and spell OpenAPI's `nullable` as JSON Schema does."""
    if isinstance(node, list):
        return [_as_json_schema(item) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return _component(node["$ref"])
    schema = {key: _as_json_schema(value) for key, value in node.items() if key != "examples"}
    return {"anyOf": [schema, {"type": "null"}]} if node.get("nullable") is True else schema


@cache
def _operation(method, template):
    return _as_json_schema(_description()["paths"].get(template, {}).get(method.lower()))


@cache
def _event(name):
    return _as_json_schema(_description()["events"][name]["post"]["requestBody"])


def _errors(what, holder, value):
    """`holder` is a request body or a response, which may have a schema for JSON."""
    schema = holder.get("content", {}).get("application/json", {}).get("schema", {})
    error = best_match(Draft4Validator(schema).iter_errors(value))
    return [f"{what}: {error.json_path}: {error.message[-300:]}"] if error else []


def request_errors(method, template, query, body):
    if not DESCRIPTION.exists():
        return []
    what = f"{method} {template}"
    if not (operation := _operation(method, template)):
        return [f"{what}: GitHub has no such operation"]
    known = {p["name"]: p["schema"] for p in operation.get("parameters", ()) if p["in"] == "query"}
    errors = [
        f"{what}: bad query parameter {name}={text}"
        for name, text in query.items()
        if name not in known or not _accepts(known[name], text)
    ]
    described = operation.get("requestBody", {})
    if body is not None and not described:
        errors.append(f"{what}: takes no body")
    if body is not None or described.get("required"):
        errors += _errors(what, described, body)
    return errors


def _accepts(schema, text):
    is_number = schema.get("type") == "integer" and text.isdecimal()
    return Draft4Validator(schema).is_valid(int(text) if is_number else text)


def answer_errors(method, template, status, body):
    if not DESCRIPTION.exists():
        return []
    what = f"answer {status} to {method} {template}"
    described = _operation(method, template)["responses"].get(str(status))
    if described is None and status >= 400:  # Most operations leave their refusals unlisted.
        described = _component("#/components/responses/forbidden")
    if described is None:
        return [f"{what}: GitHub has no such answer"]
    return _errors(what, described, body)


def payload_errors(event, payload):
    if not DESCRIPTION.exists():
        return []
    name = "-".join(filter(None, (event, payload.get("action")))).replace("_", "-")
    return _errors(f"payload of {name}", _event(name), payload)
