"""The pages that people open: the App's set-up, and each run's own."""

from flask import Blueprint
from werkzeug.exceptions import NotFound

from bot.service.context import Service
from bot.service.web.pages import html, run, setup


def blueprint(service: Service) -> Blueprint:
    pages = Blueprint("pages", __name__)
    pages.register_blueprint(setup.blueprint(service))
    pages.register_blueprint(run.blueprint(service))
    pages.after_request(html.protect)
    pages.register_error_handler(
        NotFound, lambda error: html.message("Nothing here", error.description, 404)
    )
    return pages
