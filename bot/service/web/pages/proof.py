"""The merge proof's page, for whoever has the link."""

import re

from flask import Blueprint, Response, request
from werkzeug.exceptions import NotFound

from bot.report.links import Links
from bot.service.context import Service
from bot.service.pulls.proof_pages import find_page
from bot.service.web.pages import html

_KEY = re.compile(r"[\w-]{1,64}", re.ASCII)
_COMMIT = re.compile(r"[0-9a-f]{7,64}")
_NO_PAGE = "There is no merge proof at this address. Follow the Details link of its check."


def blueprint(service: Service) -> Blueprint:
    routes = Blueprint("proof", __name__)

    @routes.get("/runs/proof/<key>")
    def overview(key: str) -> Response:
        if not (stored := _KEY.fullmatch(key) and find_page(service.engine, key)):
            raise NotFound(_NO_PAGE)
        if not (verdict := stored.verdict):
            return html.page("no_proof", stored=stored, poll=html.IDLE_SECONDS)
        asked = request.args.get("commit", "")
        is_other = _COMMIT.fullmatch(asked) and not verdict.head.startswith(asked)
        return html.page(
            "proof",
            verdict=verdict,
            stored=stored,
            takes_commands=stored.pull_state != "closed" and not stored.is_queued,
            came_from=asked if is_other and not stored.is_queued else None,
            links=Links(verdict.repository_url),
            subjects={},
            poll=html.IDLE_SECONDS,
        )

    return routes
