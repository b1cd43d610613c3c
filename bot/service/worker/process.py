"""The worker process: DBOS takes jobs off the queues, and a few threads keep watch beside it."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

from dbos import DBOS, DBOSPortableJSONSerializer

from bot.agents.operator import SetupError
from bot.agents.sandbox import open_sandbox
from bot.service.context import Service
from bot.service.database import DATABASE_DOWN, idle_transaction_seconds, watched_url
from bot.service.health.machine import check_machine
from bot.service.queue import APPLICATION, APPLICATION_VERSION, WORKFLOW, Job, QueueName
from bot.service.worker import sweeps
from bot.service.worker.dispatch import perform
from bot.service.worker.heartbeat import Heartbeat
from bot.service.worker.housekeeping import clear_disk

_log = logging.getLogger(__name__)

_HEALTH_SECONDS = 600


class Worker:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._settings = service.settings
        self._heartbeat = Heartbeat(service)
        self._queues_to_poll: SimpleQueue[QueueName] = SimpleQueue()
        service.jobs.on_queued = self._queues_to_poll.put
        self._retired = threading.Event()

    def run(self) -> None:
        """Work until `service.leaving` is set, then hand over whatever is under way."""
        service, heartbeat = self._service, self._heartbeat
        _every(heartbeat.interval, heartbeat.show_life, until=self._retired)
        self._try_sandbox()
        while not service.credentials:
            if service.leaving.wait(self._settings.poll_seconds):
                return
        heartbeat.beat()  # Before the first job, or nobody would know to adopt it.
        _every(heartbeat.interval, heartbeat.beat, until=self._retired)
        self._launch()
        sweep_seconds = self._settings.sweep_seconds
        _every(heartbeat.interval, heartbeat.adopt, until=service.leaving)
        _every(sweep_seconds, lambda: sweeps.schedule(service), until=service.leaving)
        _every(sweep_seconds * 10, lambda: clear_disk(service), until=service.leaving)
        _every(_HEALTH_SECONDS, self._report_health, until=service.leaving)
        _every(0, self._look_for_more, until=service.leaving)
        _log.info("Worker started", extra={"worker": heartbeat.worker_id})
        service.leaving.wait()
        self._hand_over()

    def _try_sandbox(self) -> None:
        """Tell the operator now, and go on either way: merge proofs need no sandbox."""
        try:
            if open_sandbox(self._service.sandbox, self._service.operator) is None:
                _log.warning("GANTRY_SANDBOX is none: pull requests' code can read the App's key")
        except SetupError as error:
            _log.error("Runs will halt: %s", error)

    def _report_health(self) -> None:
        self._heartbeat.report(check_machine(self._settings, self._service.operator))

    def _launch(self) -> None:
        # Jobs in flight outlive a release: these names and this one step must stay as they are.
        @DBOS.step(name="perform")
        def step(stored: str) -> None:
            perform(self._service, Job.load(stored))

        @DBOS.workflow(name=WORKFLOW)
        def workflow(stored: str) -> None:
            step(stored)
            self._queues_to_poll.put(Job.load(stored).queue)

        DBOS(
            config={
                "name": APPLICATION,
                "application_version": APPLICATION_VERSION,
                "executor_id": self._heartbeat.worker_id,
                "system_database_url": watched_url(self._settings),
                "sys_db_pool_size": 8,
                "sys_db_idle_transaction_timeout_sec": idle_transaction_seconds(self._settings),
                "serializer": DBOSPortableJSONSerializer(),
                "run_migrations": False,
                "log_level": "WARNING",
            }
        )
        self._register_queues()
        DBOS.launch()

    def _register_queues(self) -> None:
        settings, client = self._settings, self._service.jobs.client
        client.register_queue(
            "runs",
            global_concurrency=settings.max_runs,
            partition_concurrency=min(settings.installation_runs, settings.max_runs),
            worker_concurrency=min(settings.worker_runs, settings.max_runs),
            polling_interval_sec=settings.poll_seconds,
        )
        slots = settings.worker_jobs
        for name, concurrency in (
            ("deliveries", 8),
            ("commands", slots),
            ("proofs", slots),
            ("sweeps", 2),
        ):
            client.register_queue(
                name,
                partition_concurrency=1,
                worker_concurrency=concurrency,
                polling_interval_sec=settings.poll_seconds,
            )

    def _look_for_more(self) -> None:
        """A job that ends frees a slot and often queues the next, so don't wait for the poll."""
        names = {self._queues_to_poll.get()}
        time.sleep(0.02)  # DBOS records the end a moment after the job returns.
        while not self._queues_to_poll.empty():
            names.add(self._queues_to_poll.get())
        if not self._service.leaving.is_set():
            for name in names:
                DBOS.wake_queue(name)

    def _hand_over(self) -> None:
        """Runs save their work and end their jobs. What doesn't end in time is adopted."""
        _log.info("Handing work over")
        seconds = self._settings.shutdown_seconds
        draining = threading.Thread(
            target=lambda: DBOS.destroy(workflow_completion_timeout_sec=int(seconds) + 1),
            daemon=True,
        )
        draining.start()
        draining.join(seconds)
        self._retired.set()
        with suppress(*DATABASE_DOWN):  # Then the silence says the same, a little later.
            self._heartbeat.retire()
        _log.info("Worker stopped")


def _every(seconds: float, task: Callable[[], None], *, until: threading.Event) -> None:
    def repeat() -> None:
        while True:
            try:
                task()
            except DATABASE_DOWN as error:
                _log.warning("The database is unavailable: %s", getattr(error, "orig", error))
            except Exception:
                if not until.is_set():
                    _log.exception("A periodic task failed")
            if until.wait(seconds):
                return

    threading.Thread(target=repeat, daemon=True).start()
