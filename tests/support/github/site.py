"""The web application: what happens to every API request before and after its handler."""

import re
import traceback
from dataclasses import dataclass

from flask import Flask, jsonify, redirect, request

from tests.support.github import app_api, ci, git_http, openapi, repository_api  # noqa: F401
from tests.support.github.routing import OPERATIONS, Refusal, admit_app, admit_token


@dataclass
class Request:
    method: str
    path: str
    body: object
    status: int = 0


def build_site(github):
    site = Flask(__name__)
    for operation in OPERATIONS:
        for rule in _rules(operation.template):
            site.add_url_rule(
                github.api_prefix + rule,
                f"{operation.method} {rule}",
                _served(github, _rest, operation),
                methods=[operation.method],
            )
    graphql = f"{github.api_prefix.removesuffix('/v3')}/graphql"
    site.add_url_rule(graphql, "graphql", _served(github, _graphql), methods=["POST"])
    github.registrar.add_pages(site)
    git_http.add_git(site, github)
    ci.add_logs(site, github)

    @site.errorhandler(404)
    @site.errorhandler(405)
    def unknown(_):
        if "X-GitHub-Api-Version" in request.headers:
            github.violations.append(f"the stand-in has no {request.method} {request.path}")
        return {"message": "Not Found"}, 404

    return site


def _rules(template):
    rule = re.sub(r"\{(\w+_(?:id|number))\}", r"<int:\1>", template)
    rule = re.sub(r"\{(\w+)\}", r"<\1>", re.sub(r"\{(path|ref|branch)\}$", r"<path:\1>", rule))
    by_id = rule.replace("/repos/<owner>/<repo>", "/repositories/<int:repository_id>")
    return {rule, by_id}


def _served(github, handle, *arguments):
    def view(**parameters):
        path = request.path.removeprefix(github.api_prefix)
        entry = Request(request.method, path, request.get_json(silent=True))
        with github.lock:
            fault = github.faults.draw(request.method, path)
            if fault is None or fault.after:
                try:
                    response = handle(github, *arguments, **parameters)
                except Exception:
                    github.violations.append(traceback.format_exc())
                    raise
            if fault:
                response = _response({"message": fault.message}, fault.status, fault.headers)
            entry.status = response.status_code
            github.requests.append(entry)
        github.faults.linger(request.method, path)
        return response

    return view


def _rest(github, operation, **parameters):
    method, template = operation.method, operation.template
    body = request.get_json(silent=True)
    if errors := openapi.request_errors(method, template, request.args, body):
        github.violations += errors
        return _response({"message": "Invalid request"}, 422)
    try:
        subject = _admit(github, operation, parameters)
        is_by_name = subject is not github and "owner" in request.view_args
        if is_by_name and (moved := _redirection(github, subject)):
            return moved
        answer = operation.handler(subject, **parameters)
    except Refusal as refusal:
        answer = refusal.body, refusal.status
    data, status, *headers = answer if isinstance(answer, tuple) else (answer, 200)
    github.violations += openapi.answer_errors(method, template, status, data)
    return _response(data, status, *headers)


def _admit(github, operation, parameters):
    """Check the caller. Gives the repository where the path names one, and else GitHub itself."""
    if operation.needs == "jwt":
        admit_app(github)
    elif operation.template.startswith("/repos/"):
        if "owner" in parameters:
            found = github.find_repository(f"{parameters.pop('owner')}/{parameters.pop('repo')}")
        else:
            wanted = parameters.pop("repository_id")
            found = next((each for each in github.repositories if each.id == wanted), None)
        admit_token(github).require(found, operation.needs)
        return found
    elif operation.needs:
        admit_token(github)
    return github


def _redirection(github, repository):
    asked = "{owner}/{repo}".format(**request.view_args)
    if asked == repository.full_name:
        return None
    rest = request.full_path.rstrip("?").partition(asked)[2]
    status = 301 if request.method == "GET" else 307
    return redirect(f"{github.api_url}/repositories/{repository.id}{rest}", status)


def _graphql(github):
    if errors := github.faults.graphql_errors:
        return _response({"errors": errors}, 200)
    try:
        return _response(repository_api.graphql(github, admit_token(github)), 200)
    except Refusal as refusal:
        return _response(refusal.body, refusal.status)


def _response(data, status, headers=None):
    response = jsonify(data)
    response.status_code = status
    response.headers.extend(headers or {})
    return response
