"""The pages that people open: the App's set-up, and each run's own."""

from flask import Blueprint
from werkzeug.exceptions import NotFound

from bot.service.context import Service
from bot.service.pages import html, run, setup
from bot.service.pages.run import run_page_url
from bot.service.pages.setup import setup_link

__all__ = ["blueprint", "run_page_url", "setup_link"]


def blueprint(service: Service) -> Blueprint:
    pages = Blueprint("pages", __name__)
    pages.register_blueprint(setup.blueprint(service))
    pages.register_blueprint(run.blueprint(service))
    pages.after_request(html.protect)
    pages.register_error_handler(
        NotFound, lambda error: html.message("Nothing here", error.description, 404)
    )
    return pages
