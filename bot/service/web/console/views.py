"""The console's pages. They only read."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import get_args
from urllib.parse import urlencode

import sqlalchemy as sa
from flask import Blueprint, Response, request
from werkzeug.exceptions import BadRequest

from bot.journal.state import Status
from bot.report.run.words import duration
from bot.service.context import Service
from bot.service.fleet import JOB_STATES, Fleet
from bot.service.health.diagnosis import Diagnosis
from bot.service.health.workers import check_halts, check_machines, check_workers
from bot.service.ledger import queries
from bot.service.ledger.losses import OUTCOMES
from bot.service.ledger.queries import Filter, ListedRun, Page
from bot.service.ledger.tally import catch_up_briefly
from bot.service.web.console.github_health import GitHubHealth
from bot.service.web.pages import html

_ROWS = 20
_LATEST = 5  # Halts and runs in the overview.
_HEALTH_KEPT_SECONDS = 15

_Context = dict[str, object]


@dataclass(frozen=True)
class _Look:
    """What each view is handed."""

    db: sa.Connection
    fleet: Fleet
    wanted: Filter
    github: list[Diagnosis]
    is_set_up: bool

    def runs(self, wanted: Filter, limit: int = _ROWS, *, waiting: bool = False) -> Page[ListedRun]:
        return queries.list_runs(self.db, wanted, limit, self.fleet.ownerless, waiting=waiting)

    @property
    def checks(self) -> list[Diagnosis]:
        if not self.is_set_up:  # Workers wait for that, so they have nothing to say.
            return self.github
        workers = check_workers(self.fleet, is_needed=True)
        halts = check_halts(queries.totals(self.db).halt)
        return [*self.github, *workers, *check_machines(self.fleet), *halts]

    @property
    def choices(self) -> _Context:
        """For the form of filters."""
        return {
            "repositories": queries.repositories(self.db),
            "totals": queries.totals(self.db, self.wanted.repository),
        }


def blueprint(service: Service) -> Blueprint:
    routes, health = Blueprint("views", __name__), GitHubHealth(service.settings)

    def add(path: str, view: Callable[[_Look], _Context], health_age: float | None = None) -> None:
        name = path or "overview"

        def show() -> Response:
            try:
                wanted = Filter.parse(request.args)
            except ValueError as error:
                raise BadRequest(str(error)) from None
            # Before a connection is taken, so that none waits for GitHub.
            github = [] if health_age is None else health.get(health_age)
            is_counted = catch_up_briefly(service.journal)
            with service.engine.connect() as db:
                fleet = Fleet.read(db, service.settings)
                context = view(_Look(db, fleet, wanted, github, bool(service.credentials)))
            shared = {"here": name, "wanted": wanted, "is_counted": is_counted, "now": time.time()}
            return html.page(f"console/{name}", 200, **context, **shared, **_HELPERS)

        routes.add_url_rule(f"/{path}", name, show)

    add("", _overview, health_age=_HEALTH_KEPT_SECONDS)
    add("runs", _runs)
    add("halts", _halts)
    add("queue", _queue)
    add("costs", _costs)
    add("losses", _losses)
    add("health", _health, health_age=0)
    return routes


def _overview(look: _Look) -> _Context:
    checks = look.checks
    return {
        "poll": html.IDLE_SECONDS,
        "failures": [check for check in checks if check.verdict == "FAIL"],
        "notes": [check for check in checks if check.verdict == "note"],
        "fleet": look.fleet,
        "totals": queries.totals(look.db),
        "today": queries.spent(look.db, queries.today()),
        "ever": queries.spent(look.db),
        "halts": look.runs(Filter(), _LATEST, waiting=True),
        "runs": look.runs(Filter(), _LATEST),
    }


def _runs(look: _Look) -> _Context:
    return {"page": look.runs(look.wanted), "states": get_args(Status), **look.choices}


def _halts(look: _Look) -> _Context:
    return {"page": look.runs(look.wanted, waiting=True), **look.choices}


def _queue(look: _Look) -> _Context:
    return {
        "poll": html.BUSY_SECONDS,
        "fleet": look.fleet,
        "job_states": JOB_STATES,
        "running": look.runs(Filter(state="running")),
        "queued": look.runs(Filter(state="queued")),
    }


def _costs(look: _Look) -> _Context:
    return {
        "by_repository": queries.cost_by_repository(look.db, look.wanted),
        "page": queries.cost_by_day(look.db, look.wanted, _ROWS),
        **look.choices,
    }


def _losses(look: _Look) -> _Context:
    page = queries.list_losses(look.db, look.wanted, _ROWS)
    return {"page": page, "outcomes": OUTCOMES, **look.choices}


def _health(look: _Look) -> _Context:
    return {"checks": look.checks}


def _link(page: str, **filters: object) -> str:
    query = urlencode({name: value for name, value in filters.items() if value})
    return f"{page}?{query}" if query else page


def _older(before: str) -> str:
    """The next page, under the same filters."""
    return "?" + urlencode(request.args.to_dict() | {"before": before})


_HELPERS = {"link": _link, "older": _older, "minute": queries.minute, "duration": duration}
