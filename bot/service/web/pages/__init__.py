"""The pages that people open: the App's set-up, each run's own, and the merge proof's."""

from flask import Blueprint, Response, current_app, request
from werkzeug.exceptions import NotFound

from bot.service.context import Service
from bot.service.web.pages import html, proof, run, setup


def blueprint(service: Service) -> Blueprint:
    pages = Blueprint("pages", __name__)
    pages.register_blueprint(setup.blueprint(service))
    pages.register_blueprint(run.blueprint(service))
    pages.register_blueprint(proof.blueprint(service))
    pages.after_request(html.protect)
    pages.app_errorhandler(NotFound)(_not_found)
    return pages


def _not_found(error: NotFound) -> Response:
    """A page's address with a slash after it leads to that page."""
    path = request.path.removesuffix("/")
    if path != request.path and current_app.url_map.bind("").test(path, request.method):
        return html.protect(Response(status=308, headers={"Location": html.address(path, "../")}))
    said = error.description if request.url_rule else "There is no page at this address."
    return html.protect(html.message("Nothing here", said, 404))
