"""Start the service's processes, and stop them together."""

import logging
import os
import signal
import socket
import sys
import threading
from contextlib import suppress
from typing import NoReturn

from bot.service import logs
from bot.service.context import Service
from bot.service.credentials import credentials_file, unset_variables
from bot.service.database import prepare_database
from bot.service.web.app import WebServer, listen
from bot.service.web.pages.setup import setup_link
from bot.service.worker.process import Worker
from bot.settings import Settings, SettingsError

_log = logging.getLogger(__name__)


def open_service() -> Service:
    """Everything that can be wrong with the settings shows here, before any process is forked."""
    settings = Settings.load()
    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SettingsError(f"GANTRY_HOME: can't make {settings.home} ({error.strerror})") from None
    service = Service(settings)
    logs.configure(settings, lambda: [*service.secrets(), *service.operator.secret_values])
    if service.credentials:
        _ = service.app
    prepare_database(service.engine, settings)
    return service


def run_web(service: Service) -> None:
    WebServer(service, _open_port(service)).run()


def run_worker(service: Service) -> NoReturn:
    if not service.credentials:
        needed = ", ".join(unset_variables(service.settings))
        file = credentials_file(service.settings)
        _log.warning("Waiting for App credentials: set %s, or provide %s", needed, file)
    _exit(_work(service))


def run_both(service: Service) -> NoReturn:
    """Be the worker, with the web process as a child. Either one's end brings the other's."""
    listener = _open_port(service)
    lifeline, held = os.pipe()
    if (web := os.fork()) == 0:
        os.close(held)
        arbiter = os.getpid()
        WebServer(service, listener, lambda: _stop_when_closed(lifeline, arbiter)).run()
        _exit(1)
    listener.close()
    web_failed = threading.Event()

    def watch_web() -> None:
        if status := os.waitstatus_to_exitcode(os.waitpid(web, 0)[1]):
            _log.error("The web process ended", extra={"status": status})
            web_failed.set()
        service.leaving.set()

    watcher = threading.Thread(target=watch_web, daemon=True)
    watcher.start()
    status = _work(service)  # Deliveries are still stored while the work is handed over.
    if watcher.is_alive():
        with suppress(ProcessLookupError):
            os.kill(web, signal.SIGTERM)
    watcher.join()
    _exit(status or int(web_failed.is_set()))


def _stop_when_closed(lifeline: int, arbiter: int) -> None:
    """The kernel closes the pipe's other end when its holder dies, even by SIGKILL."""

    def wait() -> None:
        os.read(lifeline, 1)
        os.kill(arbiter, signal.SIGTERM)

    threading.Thread(target=wait, daemon=True).start()


def _leave_on_signal(service: Service) -> None:
    """Any thread may get a signal, and then a waiting main thread never runs Python's handler."""
    signals, wake_up = os.pipe()
    os.set_blocking(wake_up, False)
    signal.set_wakeup_fd(wake_up)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: None)

    def wait() -> None:
        os.read(signals, 1)
        service.leaving.set()

    threading.Thread(target=wait, daemon=True).start()


def _work(service: Service) -> int:
    _leave_on_signal(service)
    try:
        Worker(service).run()
    except Exception:
        _log.exception("The worker failed")
        return 1
    return 0


def _exit(status: int) -> NoReturn:
    """Without waiting for the thread of a job that outlasted the hand-over."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def _open_port(service: Service) -> socket.socket:
    settings = service.settings
    try:
        listener = listen(settings.host, settings.port)
    except OSError as error:
        place = f"{settings.host}:{settings.port}"
        raise SettingsError(f"PORT: can't listen on {place} ({error.strerror})") from None
    settings.port = listener.getsockname()[1]  # Chosen by the system where PORT is 0.
    _log.info("Listening", extra={"host": settings.host, "port": settings.port})
    if not service.credentials:
        # Printed and not logged: the link is a secret, meant for whoever started the service.
        print(
            "Gantry has no GitHub App credentials yet. To create the App, open this one-time link:"
            f"\n\n    {setup_link(service)}\n\n"
            f"For an App that exists, set {', '.join(unset_variables(settings))} and restart.",
            flush=True,
        )
    return listener
