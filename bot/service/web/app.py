"""The web process: Flask's routes, and gunicorn around them."""

import hmac
import logging
import socket
from collections.abc import Callable
from typing import Any

from flask import Flask, Response, request
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed
from werkzeug.exceptions import HTTPException, ServiceUnavailable, Unauthorized

from bot.service.context import Service
from bot.service.database import DATABASE_DOWN
from bot.service.web import console, pages, receiver
from bot.service.web.deadline import Deadline
from bot.service.web.metrics import Metrics

_log = logging.getLogger(__name__)

_SILENCE_SECONDS = 10


def create_app(service: Service) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = 1024 * 1024
    deadline, metrics = Deadline(service.engine), Metrics(service)
    app.register_blueprint(receiver.blueprint(service, deadline, metrics))
    app.register_blueprint(console.blueprint(service))
    app.register_blueprint(pages.blueprint(service))
    app.register_error_handler(Exception, _explain)

    @app.before_request
    def bound_silence() -> None:
        # Or each sender that stalls in the middle of a body would keep a thread for ever.
        if connection := request.environ.get("gunicorn.socket"):
            connection.settimeout(_SILENCE_SECONDS)

    @app.get("/healthz")
    def healthz() -> Response:
        return _text("ok")

    @app.get("/readyz")
    def readyz() -> Response:
        # Ready without credentials too, or no load balancer would let anyone reach the set-up.
        deadline.call(service.jobs.client.check_connection)
        return _text("ok" if service.credentials else "waiting for App credentials")

    @app.get("/metrics")
    def scrape() -> Response:
        if token := service.settings.metrics_token:
            shown = request.headers.get("Authorization", "").encode(errors="replace")
            if not hmac.compare_digest(shown, f"Bearer {token.get_secret_value()}".encode()):
                raise Unauthorized("Send GANTRY_METRICS_TOKEN as a bearer token.")
        return Response(generate_latest(metrics.registry), content_type=CONTENT_TYPE_PLAIN_0_0_4)

    return app


def _text(text: str, status: int = 200) -> Response:
    return Response(f"{text}\n", status, mimetype="text/plain")


def _explain(error: Exception) -> Response | HTTPException:
    if isinstance(error, ServiceUnavailable | Unauthorized):
        return _text(error.description, error.code)
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, DATABASE_DOWN):
        return _text("The database is unavailable.", 503)
    # The rule and not the path, which may hold a page's key.
    _log.error("A request failed", exc_info=error, extra={"route": request.url_rule})
    return _text("Gantry failed. Its log has the cause.", 500)


# The web process of a service that was killed a moment ago may still hold the port.
@retry(
    retry=retry_if_exception_type(OSError),
    stop=stop_after_delay(3),
    wait=wait_fixed(0.1),
    reraise=True,
)
def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    return socket.create_server((host, port), family=family, backlog=2048)


class WebServer(BaseApplication):  # type: ignore[misc]
    """One process with many threads, so that its metrics add up. For more, start more of them."""

    def __init__(
        self, service: Service, listener: socket.socket, in_child: Callable[[], None] = lambda: None
    ) -> None:
        self._service = service
        self._options = {
            "bind": f"fd://{listener.detach()}",
            "worker_class": "gthread",
            "threads": 32,
            "graceful_timeout": 5,
            "logger_class": _KeepOurLogging,
            "control_socket_disable": True,
            "post_worker_init": lambda _worker: in_child(),
        }
        super().__init__()

    def load_config(self) -> None:
        self.cfg.set("workers", 1)  # Whatever WEB_CONCURRENCY says.
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        return create_app(self._service)


class _KeepOurLogging(Logger):  # type: ignore[misc]
    def setup(self, cfg: Any) -> None:
        self.loglevel = logging.WARNING
