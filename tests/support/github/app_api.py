"""The API that belongs to the App as a whole."""

import secrets
import time

from flask import request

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


@operation("GET /repos/{owner}/{repo}/installation", "jwt")
def get_repositorys_installation(github, owner, repo):
    repository = found(github.find_repository(f"{owner}/{repo}"))
    return shapes.installation(github, found(repository.installation))


def _installation(github, installation_id):
    return found({each.id: each for each in github.installations.values()}.get(installation_id))


@operation("POST /app/installations/{installation_id}/access_tokens", "jwt")
def create_token(github, installation_id):
    installation = _installation(github, installation_id)
    if installation.suspended:
        raise Refusal(403, "This installation has been suspended")
    asked = request.get_json(silent=True) or {}
    covered = {repository.id: repository for repository in installation.repositories}
    if "repositories" in asked:
        ids = {each.full_name.partition("/")[2]: each.id for each in covered.values()}
        asked["repository_ids"] = [ids.get(name) for name in asked["repositories"]]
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
    found(github.registrar.convert(code))
    return {
        **shapes.app(github),
        "client_secret": github.client_secret,
        "webhook_secret": github.webhook_secret,
        "pem": github.private_key,
    }, 201
