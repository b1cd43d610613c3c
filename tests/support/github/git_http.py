"""Git's smart HTTP protocol, served by `git http-backend` to holders of a token, and LFS's."""

import os
import subprocess
from pathlib import Path

from flask import request

from tests.support.github.routing import Refusal, admit_token

_HOOKS = Path(__file__).with_name("hooks")


def add_git(site, github):
    @site.route("/<owner>/<name>.git/<path:rest>", methods=["GET", "POST", "PUT"])
    def git(owner, name, rest):
        repo = github.find_repository(f"{owner}/{name}")
        pushing = "git-receive-pack" in (rest, request.args.get("service"))
        is_lfs = rest.startswith("info/lfs/")
        if is_lfs and request.method == "POST":
            pushing = request.get_json(force=True)["operation"] == "upload"
        pushing |= request.method == "PUT"
        try:
            token = _admit(github, repo, pushing)
        except Refusal as refusal:
            headers = {"WWW-Authenticate": 'Basic realm="GitHub"', "Content-Type": "text/plain"}
            return refusal.body["message"], refusal.status, headers
        if is_lfs:
            return _lfs(repo, rest.rpartition("/")[2], pushing)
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


def _lfs(repo, name, uploading):
    """The batch API and its basic transfers. Content lies where git-lfs keeps a bare clone's."""

    def file(oid):
        return repo.path / "lfs/objects" / oid[:2] / oid[2:4] / oid

    def answer(asked):
        link = {"href": f"{repo.clone_url}/info/lfs/objects/{asked['oid']}"}
        if file(asked["oid"]).exists():
            return asked if uploading else asked | {"actions": {"download": link}}
        lacking = {"error": {"code": 404, "message": "Object does not exist on the server"}}
        return asked | ({"actions": {"upload": link}} if uploading else lacking)

    if uploading and ("*", "lfs_quota") in repo.rules:
        return {"message": "This repository exceeded its LFS budget."}, 403
    if name == "batch":
        objects = [answer(asked) for asked in request.get_json(force=True)["objects"]]
        return {"objects": objects}, 200, {"Content-Type": "application/vnd.git-lfs+json"}
    if not uploading:
        return file(name).read_bytes()
    file(name).parent.mkdir(parents=True, exist_ok=True)
    file(name).write_bytes(request.get_data())
    return ""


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
