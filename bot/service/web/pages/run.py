"""A run's page, its logs and its saved work, for whoever has the link."""

import re
import secrets

from click import unstyle
from flask import Blueprint, Response
from werkzeug.exceptions import NotFound

from bot.agents.secrets import Secrets
from bot.journal.events import JournalEntry
from bot.journal.replay import replay
from bot.journal.state import RunState
from bot.report.links import Links
from bot.report.run import words
from bot.report.run.progress import timeline
from bot.report.run.summary import summarise
from bot.run.saved_patch import base_of
from bot.service.context import Service
from bot.service.pulls.ref import RunContext
from bot.service.web.pages import html

_RUN_ID = re.compile(r"[\w-]{1,100}", re.ASCII)
_DIFF_SHOWN = 300_000  # Characters; the download has everything.
_NO_RUN = "There is no run at this address. Follow the Details link of its check."
_NO_LOG = "This log is not kept: the stage is running or was interrupted, or the log has expired."
_NO_PATCH = "This run keeps no such saved work."


def blueprint(service: Service) -> Blueprint:
    """Links between these pages are relative, so they work behind any proxy."""
    routes = Blueprint("run", __name__, url_prefix="/runs/<run_id>/<key>")

    @routes.get("")
    def overview(run_id: str, key: str) -> Response:
        entries, state = _unlock(service, run_id, key)
        return html.page(
            "run",
            state=state,
            key=key,
            words=words,
            verdict=summarise(state, words.plain),
            timeline=timeline(state, entries),
            links=Links(RunContext.of(state).html_url),
            subjects=words.subjects(state),
            unstyle=unstyle,
        )

    @routes.get("/logs/<int:number>")
    def log(run_id: str, key: str, number: int) -> Response:
        _, state = _unlock(service, run_id, key)
        if number not in state.stages:
            raise NotFound(_NO_LOG)
        text = _secrets(service).redact(_blob(service, run_id, f"log/{number}", _NO_LOG))
        return html.page("log", state=state, key=key, stage=state.stages[number], log=unstyle(text))

    @routes.get("/saved/<manifest>")
    def saved(run_id: str, key: str, manifest: str) -> Response:
        _, state = _unlock(service, run_id, key)
        patch = _secrets(service).redact(_patch(service, state, manifest))
        shown = patch if len(patch) <= _DIFF_SHOWN else patch[:_DIFF_SHOWN].rpartition("\n")[0]
        return html.page(
            "saved",
            state=state,
            key=key,
            work=state.salvage[manifest],
            patch=shown,
            cut=shown != patch,
            base=base_of(patch),
            applies="diff --git " in patch,
        )

    @routes.get("/saved/<manifest>.patch")
    def download(run_id: str, key: str, manifest: str) -> Response:
        _, state = _unlock(service, run_id, key)
        patch = _patch(service, state, manifest).encode(errors="surrogateescape")
        response = Response(patch, content_type="application/octet-stream")
        response.headers.set("Content-Disposition", "attachment", filename=f"{manifest}.patch")
        return response

    return routes


def _unlock(service: Service, run_id: str, key: str) -> tuple[list[JournalEntry], RunState]:
    """A wrong key and an unknown run get the same answer."""
    if _RUN_ID.fullmatch(run_id) and (entries := service.journal.entries(run_id)):
        state = replay(run_id, entries)
        expected = RunContext.of(state).page_key
        if isinstance(expected, str) and secrets.compare_digest(key.encode(), expected.encode()):
            return entries, state
    raise NotFound(_NO_RUN)


def _patch(service: Service, state: RunState, manifest: str) -> str:
    if manifest not in state.salvage:
        raise NotFound(_NO_PATCH)
    patch = _blob(service, state.id, f"salvage/{manifest}.patch", _NO_PATCH)
    known = _secrets(service)
    # It was made without secrets, and redacting a look-alike would keep it from applying.
    is_safe = base_of(patch) and not known.known_in(patch.encode(errors="surrogateescape"))
    return patch if is_safe else known.redact(patch)


def _secrets(service: Service) -> Secrets:
    return Secrets([*service.secrets(), *service.operator.secret_values])


def _blob(service: Service, run_id: str, name: str, if_missing: str) -> str:
    if (blob := service.journal.blob(run_id, name)) is None:
        raise NotFound(if_missing)
    return blob.decode(errors="surrogateescape")
