"""A run's page, its logs and its saved work, for whoever has the link."""

from flask import Blueprint, Response, request
from werkzeug.exceptions import NotFound

from bot.report.log_excerpt import failing_line
from bot.report.run import words
from bot.report.run.progress import timeline
from bot.run.finish.proving import patch_name
from bot.run.saved_patch import base_of
from bot.service.context import Service
from bot.service.web.pages import html
from bot.service.web.pages.run_logs import is_agent
from bot.service.web.pages.run_view import RunView
from bot.service.web.pages.saved_diff import split_patch

_DIFF_SHOWN = 300_000  # Characters. Files beyond that open on a page of their own.
_NO_LOG = "This log is not kept: it has expired, or the stage was killed before it printed a line."
_NO_LOG_END = "This run has no such log, or has gone on since. Its timeline leads to the others."
_NO_PATCH = "This run keeps no such saved work."
_NO_CHANGE = "This run keeps no more of that change. The merge proof's check has it."


def blueprint(service: Service) -> Blueprint:
    """Links between these pages are relative, so they work behind any proxy."""
    routes = Blueprint("run", __name__, url_prefix="/runs/<run_id>/<key>")

    @routes.get("")
    def overview(run_id: str, key: str) -> Response:
        run = RunView.unlock(service, run_id, key)
        return _page(
            "run",
            run,
            poll=run.poll,
            timeline=timeline(run.state, run.entries),
            subjects=words.subjects(run.state),
        )

    @routes.get("/logs/<int:number>")
    def log(run_id: str, key: str, number: int) -> Response:
        """With `after`, only what is new, for the open page to add to what it has."""
        run = RunView.unlock(service, run_id, key)
        if not (stage := run.state.stages.get(number)):
            raise NotFound(_NO_LOG)
        after, is_raw = request.args.get("after", type=int), "raw" in request.args
        stored = run.logs.read(stage, max(after or 0, 0))
        in_pieces = stored.last_piece is not None
        if in_pieces and stage.ending and not stored.content and after is None:
            raise NotFound(_NO_LOG)
        as_steps = is_agent(stage) and not is_raw
        text = "" if as_steps else (run.logs.raw if is_raw else run.logs.text)(stored.content)
        lines = text.split("\n")
        return _page(
            "log",
            run,
            stage=stage,
            steps=run.logs.steps(stored.content) if as_steps else None,
            lines=lines,
            failing=failing_line(lines) if stage.ending != "ok" and not in_pieces else None,
            is_raw=is_raw,
            is_more=in_pieces and after is not None,
            poll=None if stage.ending else run.poll,
            poll_url=f"{number}?{'raw&' * is_raw}after={stored.last_piece or 0}",
        )

    @routes.get("/logs/<name>")
    def log_end(run_id: str, key: str, name: str) -> Response:
        run = RunView.unlock(service, run_id, key)
        if not (end := run.logs.ends.get(name)):
            raise NotFound(_NO_LOG_END)
        lines = run.logs.text(end.text).split("\n")
        return _page("log_end", run, title=end.title, lines=lines, failing=failing_line(lines))

    @routes.get("/changes/<finding>/<any(change, other):part>")
    def change(run_id: str, key: str, finding: str, part: str) -> Response:
        run = RunView.unlock(service, run_id, key)
        views = (one for one in words.findings(run.state, words.plain) if one.key == finding)
        if not (view := next(views, None)) or not (side := getattr(view, part)):
            raise NotFound(_NO_CHANGE)
        patch = run.logs.secrets.redact(_blob(run, patch_name(finding, part), _NO_CHANGE))
        return _page("change", run, view=view, side=side, patch=patch)

    @routes.get("/saved/<manifest>")
    def saved(run_id: str, key: str, manifest: str) -> Response:
        run = RunView.unlock(service, run_id, key)
        patch = run.logs.secrets.redact(_patch(run, manifest))
        notes, files = split_patch(patch)
        chosen, room, shown = request.args.get("file", type=int), _DIFF_SHOWN, set()
        for number, file in enumerate(files, 1):
            if number == chosen or (chosen is None and len(file.hunks) <= room):
                shown.add(number)
                room -= len(file.hunks)
        work = run.state.salvage[manifest]
        return _page(
            "saved", run, work=work, base=base_of(patch), notes=notes, files=files, shown=shown
        )

    @routes.get("/saved/<manifest>.patch")
    def download(run_id: str, key: str, manifest: str) -> Response:
        run = RunView.unlock(service, run_id, key)
        patch = _patch(run, manifest).encode(errors="surrogateescape")
        response = Response(patch, content_type="application/octet-stream")
        response.headers.set("Content-Disposition", "attachment", filename=f"{manifest}.patch")
        return response

    return routes


def _page(template: str, run: RunView, **context: object) -> Response:
    shared = {"run": run, "state": run.state, "key": run.key, "links": run.links, "words": words}
    return html.page(template, 200, **shared, **context)


def _patch(run: RunView, manifest: str) -> str:
    if manifest not in run.state.salvage:
        raise NotFound(_NO_PATCH)
    patch = _blob(run, f"salvage/{manifest}.patch", _NO_PATCH)
    # It was made without secrets, and redacting a look-alike would keep it from applying.
    is_safe = base_of(patch) and not run.logs.secrets.known_in(
        patch.encode(errors="surrogateescape")
    )
    return patch if is_safe else run.logs.secrets.redact(patch)


def _blob(run: RunView, name: str, if_missing: str) -> str:
    if (blob := run.service.journal.blob(run.state.id, name)) is None:
        raise NotFound(if_missing)
    return blob.decode(errors="surrogateescape")
