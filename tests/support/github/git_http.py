"""Git's smart HTTP protocol, served by `git http-backend` to holders of a token."""

import os
import subprocess
from pathlib import Path

from flask import request

from tests.support.github.routing import Refusal, admit_token

_HOOKS = Path(__file__).with_name("hooks")


def add_git(site, github):
    @site.route("/<owner>/<name>.git/<path:rest>", methods=["GET", "POST"])
    def git(owner, name, rest):
        repo = github.find_repository(f"{owner}/{name}")
        pushing = "git-receive-pack" in (rest, request.args.get("service"))
        try:
            token = _admit(github, repo, pushing)
        except Refusal as refusal:
            headers = {"WWW-Authenticate": 'Basic realm="GitHub"', "Content-Type": "text/plain"}
            return refusal.body["message"], refusal.status, headers
        answer = _backend(repo, rest, token)
        if rest == "git-receive-pack":
            repo.notice_pushes(by=github.bot)
        return answer


def _admit(github, repo, pushing):
    if fault := github.faults.draw_for_git():
        raise Refusal(fault.status, fault.message)
    given = request.authorization
    if not (given and given.type == "basic" and given.username == "x-access-token"):
        raise Refusal(401, "Invalid username or token.")
    token = admit_token(github, given.password)
    token.require(repo, "contents:write" if pushing else "contents:read")
    return token


def _backend(repo, rest, token):
    body = request.get_data()
    environment = {
        "PATH": os.environ["PATH"],
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_HTTP_EXPORT_ALL": "1",
        "GIT_PROJECT_ROOT": str(repo.path),
        "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
        "PATH_INFO": f"/{rest}",
        "QUERY_STRING": request.query_string.decode(),
        "REQUEST_METHOD": request.method,
        "REMOTE_USER": "x-access-token",
        "CONTENT_TYPE": request.content_type or "",
        "CONTENT_LENGTH": str(len(body)),
        "HTTP_CONTENT_ENCODING": request.content_encoding or "",
        "RULES": " ".join(f"{rule}:refs/heads/{branch}" for branch, rule in repo.rules),
        "MAY_EDIT_WORKFLOWS": token.permissions.get("workflows", ""),
    }
    command = ["git", "-c", f"core.hooksPath={_HOOKS}", "http-backend"]
    output = subprocess.run(command, input=body, env=environment, capture_output=True).stdout
    head, _, content = output.partition(b"\r\n\r\n")
    headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
    return content, headers.pop("Status", "200 OK"), headers
