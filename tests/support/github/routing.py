"""What handlers are made of: routes, refusals, credentials and pages."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urlencode

import jwt
from flask import request

OPERATIONS = []


@dataclass
class Operation:
    method: str
    template: str  # As GitHub's description spells it.
    needs: str | None  # "jwt", a permission such as "checks:write", or nothing.
    handler: Callable


def operation(route, needs):
    def register(handler):
        OPERATIONS.append(Operation(*route.split(), needs, handler))
        return handler

    return register


class Refusal(Exception):
    def __init__(self, status, message):
        self.status = status
        self.body = {"message": message, "documentation_url": "https://docs.github.com/rest"}


def found(thing):
    if thing is None:
        raise Refusal(404, "Not Found")
    return thing


def grants(permissions, name, level):
    return permissions.get(name) in (level, "write")


@dataclass
class Token:
    installation: object
    repositories: list
    permissions: dict
    expires: float

    def require(self, repository, permission):
        if repository not in self.repositories or repository not in self.installation.repositories:
            raise Refusal(404, "Not Found")
        if not grants(self.permissions, *permission.split(":")):
            raise Refusal(403, "Resource not accessible by integration")


def admit_token(github, secret=None):
    token = github.tokens.get(secret or _bearer())
    installed = token and github.installations.get(token.installation.owner) is token.installation
    if not installed or token.expires < time.time():
        raise Refusal(401, "Bad credentials")
    if token.installation.suspended:
        raise Refusal(403, "This installation has been suspended")
    return token


def admit_app(github):
    try:
        claims = jwt.decode(
            _bearer(),
            github.public_key,
            algorithms=["RS256"],
            issuer=github.app_id,
            options={"require": ["iat", "exp", "iss"]},
        )
    except jwt.InvalidTokenError:
        raise Refusal(401, "A JSON web token could not be decoded") from None
    if claims["exp"] > time.time() + 600:
        raise Refusal(401, "'Expiration time' claim ('exp') is too far in the future")


def _bearer():
    return request.headers.get("Authorization", "").partition(" ")[2]


def page(github, items, shape, key=None, by="page"):
    """One page of a list, with the link to the next."""
    size = min(request.args.get("per_page", 30, type=int), github.page_size)
    number = request.args.get(by, 1, type=int)
    shown = [shape(item) for item in items[(number - 1) * size : number * size]]
    following = f"{request.base_url}?{urlencode({**request.args, by: number + 1})}"
    headers = {"Link": f'<{following}>; rel="next"'} if number * size < len(items) else {}
    return {"total_count": len(items), key: shown} if key else shown, 200, headers
