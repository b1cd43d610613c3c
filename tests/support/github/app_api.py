"""The API that belongs to the App as a whole, and the pages of the manifest flow."""

import json
import secrets
import time
from urllib.parse import urlencode

from flask import redirect, request

from tests.support.github import shapes
from tests.support.github.routing import (
    Refusal,
    Token,
    admit_token,
    found,
    grants,
    operation,
    page,
)


@operation("GET /app", "jwt")
def get_app(github):
    return shapes.app(github)


@operation("GET /app/installations", "jwt")
def list_installations(github):
    installations = list(github.installations.values())
    return page(github, installations, lambda each: shapes.installation(github, each))


@operation("GET /app/installations/{installation_id}", "jwt")
def get_installation(github, installation_id):
    return shapes.installation(github, _installation(github, installation_id))


def _installation(github, installation_id):
    return found({each.id: each for each in github.installations.values()}.get(installation_id))


@operation("POST /app/installations/{installation_id}/access_tokens", "jwt")
def create_token(github, installation_id):
    installation = _installation(github, installation_id)
    if installation.suspended:
        raise Refusal(403, "This installation has been suspended")
    asked = request.get_json(silent=True) or {}
    covered = {repository.id: repository for repository in installation.repositories}
    if not set(asked.get("repository_ids", ())) <= set(covered):
        raise Refusal(422, "There is at least one repository that is not accessible")
    permissions = {"metadata": "read", **asked.get("permissions", installation.permissions)}
    if not all(grants(installation.permissions, *wanted) for wanted in permissions.items()):
        raise Refusal(422, "The permissions requested are not granted to this installation.")

    repositories = [covered[each] for each in asked.get("repository_ids", covered)]
    secret = f"ghs_{github.app_id}_" + ".".join(secrets.token_urlsafe(n) for n in (27, 300, 64))
    expires = time.time() + github.token_seconds
    github.tokens[secret] = Token(installation, repositories, permissions, expires)
    answer = {"token": secret, "expires_at": shapes.now(expires), "permissions": permissions}
    if "repository_ids" in asked:
        answer["repositories"] = [shapes.repository(each) for each in repositories]
    return answer, 201


@operation("GET /installation/repositories", "metadata:read")
def list_repositories(github):
    return page(github, admit_token(github).repositories, shapes.repository, "repositories")


@operation("GET /users/{username}", "metadata:read")
def get_user(github, username):
    return shapes.public_user(github, username)


@operation("GET /app/hook/deliveries", "jwt")
def list_deliveries(github):
    return page(github, github.courier.log[::-1], shapes.delivery, by="cursor")


@operation("POST /app/hook/deliveries/{delivery_id}/attempts", "jwt")
def redeliver(github, delivery_id):
    github.courier.redeliver(found({d.id: d for d in github.courier.log}.get(delivery_id)))
    return {}, 202


@operation("POST /app-manifests/{code}/conversions", None)
def convert_manifest(github, code):
    github.manifest = found(github.manifest_codes.pop(code, None))
    github.webhook_url = github.manifest["hook_attributes"]["url"]
    return {
        **shapes.app(github),
        "client_secret": secrets.token_hex(20),
        "webhook_secret": github.webhook_secret,
        "pem": github.private_key,
    }, 201


def add_manifest_pages(site, github):
    @site.post("/settings/apps/new")
    @site.post("/organizations/<organisation>/settings/apps/new")
    def register(organisation=None):
        """As if the person pressed GitHub's "Create GitHub App" at once."""
        manifest = json.loads(request.form["manifest"])
        if problem := _manifest_problem(manifest):
            return f"Invalid GitHub App configuration: {problem}", 422
        code = secrets.token_hex(20)
        github.manifest_codes[code] = manifest
        query = urlencode({"code": code, "state": request.args.get("state", "")})
        return redirect(f"{manifest['redirect_url']}?{query}")

    @site.get("/apps/<slug>/installations/new")
    def install(slug):
        return "<title>Install</title><h1>Install the App</h1>"


def _manifest_problem(manifest):
    # GitHub also refuses a hook on loopback, which is the only kind that a test has.
    if not (manifest.get("url") and manifest.get("hook_attributes", {}).get("url")):
        return "url wasn't supplied"
    if len(manifest.get("name", "")) > 34:
        return "the name is too long"
    if {"installation", "installation_repositories"} & set(manifest.get("default_events", ())):
        return "default events are not supported"
    return None
