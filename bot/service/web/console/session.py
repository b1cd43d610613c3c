"""Sign in with the link that `gantry console` prints, and out again."""

import logging

from flask import Blueprint, Response, redirect, request
from werkzeug import Response as AnyResponse

from bot.service import sign_in
from bot.service.context import Service
from bot.service.web.pages import html

_log = logging.getLogger(__name__)

_COOKIE = "gantry_console"


def require(service: Service) -> Response | None:
    """The page to show in place of the one asked for, unless the operator is signed in."""
    if sign_in.is_valid(service.engine, "session", request.cookies.get(_COOKIE, "")):
        return None
    return _refusal("Sign in to the console")


def blueprint(service: Service) -> Blueprint:
    routes = Blueprint("session", __name__)

    @routes.get("/sign-in")
    def offer() -> AnyResponse:
        """Spends nothing: terminals and chat programs open links to preview them."""
        if sign_in.is_valid(service.engine, "link", request.args.get("key", "")):
            return html.page("console/sign_in")
        return _spent(service)

    @routes.post("/sign-in")
    def enter() -> AnyResponse:
        if not (key := sign_in.open_session(service.engine, request.args.get("key", ""))):
            return _spent(service)
        _log.info("An operator signed in to the console")
        response = redirect("./", 303)
        # Behind a proxy that ends TLS, only the form's Origin shows what the browser uses.
        is_https = request.is_secure or (request.origin or "").startswith("https://")
        # With no path, browsers keep it to this folder, under whatever prefix a proxy adds.
        response.set_cookie(
            _COOKIE,
            key,
            max_age=sign_in.SESSION_SECONDS,
            path=None,
            secure=is_https,
            httponly=True,
            samesite="Lax",
        )
        return response

    @routes.post("/sign-out")
    def leave() -> AnyResponse:
        response = redirect("./", 303)
        if key := request.cookies.get(_COOKIE):
            sign_in.close_session(service.engine, key)
            response.delete_cookie(_COOKIE, path=None)
        return response

    return routes


def _spent(service: Service) -> AnyResponse:
    """Back or a second press leads here too, and then there is a session already."""
    if require(service):
        return _refusal("This link is used up, has expired, or was never valid")
    return redirect("./", 303)


def _refusal(title: str) -> Response:
    return html.page("console/refusal", 403, title=title)
