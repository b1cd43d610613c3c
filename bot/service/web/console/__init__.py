"""The operator's console, and the front page that strangers see in its place.

All its pages lie in one folder and link to each other by name, so they work behind any proxy.
"""

from importlib.resources import files

from flask import Blueprint, Response, redirect, request
from werkzeug import Response as AnyResponse
from werkzeug.exceptions import BadRequest

from bot.service.context import Service
from bot.service.web.console import session, views
from bot.service.web.pages import html

_STYLE = files(__package__).joinpath("console.css").read_bytes()


def blueprint(service: Service) -> Blueprint:
    routes = Blueprint("console", __name__)
    signed_in = views.blueprint(service)
    signed_in.before_request(lambda: session.require(service))
    for part in (session.blueprint(service), signed_in):
        routes.register_blueprint(part, url_prefix="/console")

    @routes.get("/")
    def front() -> Response:
        if service.credentials:
            return html.page("console/front")
        return html.message(
            "Gantry needs setting up", "Open the link that it printed at its start."
        )

    @routes.get("/console")
    def without_slash() -> AnyResponse:
        return redirect("console/")

    @routes.get("/console/console.css")
    def style() -> AnyResponse:
        response = Response(_STYLE, mimetype="text/css", headers={"Cache-Control": "no-cache"})
        response.add_etag()
        return response.make_conditional(request)

    @routes.errorhandler(BadRequest)
    def explain(error: BadRequest) -> Response:
        return html.message("That filter can't be used", error.description, 400)

    @routes.after_request
    def protect(response: Response) -> Response:
        policy = html.protect(response).content_security_policy
        policy.style_src = f"'self' {policy.style_src}"
        return response

    return routes
