"""Whether anybody works the queues, and what the workers say of their machines."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from bot.report.text import counted
from bot.service.fleet import Fleet
from bot.service.health.diagnosis import Diagnosis

_AGENT_HALTS = {
    "bad_key": "its key was refused",
    "agent_unavailable": "it was unavailable",
    "agent_misconfigured": "of how it is set up",
}


def check_workers(fleet: Fleet, *, is_needed: bool) -> Iterator[Diagnosis]:
    """Unless one `is_needed` anyway, having none is a failure only while jobs wait."""
    if fleet.alive:
        yield Diagnosis("ok", "workers", f"{len(fleet.alive)} alive")
    else:
        waiting = fleet.count("waiting") + fleet.count("running")
        finding = f"None is alive, with {counted(waiting, 'job')} to do."
        fix = "Start `gantry serve` or `gantry worker`. If one is running, read its log."
        yield Diagnosis("FAIL" if waiting or is_needed else "note", "workers", finding, fix)
    if failed := fleet.count("failed"):
        finding = f"{counted(failed, 'job')} failed for good in the last 8 days."
        yield Diagnosis("note", "jobs", finding, "Search the log for `Job failed for good`.")


def check_machines(fleet: Fleet) -> Iterator[Diagnosis]:
    """Each live worker's sandbox and agent. A finding names workers only where they differ."""
    reporters: dict[Diagnosis, list[str]] = defaultdict(list)
    for worker in fleet.alive:
        for diagnosis in worker.health:
            reporters[diagnosis].append(worker.id)
    for diagnosis, names in reporters.items():
        where = f"On {', '.join(names)}: " if len(names) < len(fleet.alive) else ""
        yield replace(diagnosis, finding=where + diagnosis.finding)
    for subject in ("sandbox", "agent"):
        if all(diagnosis.subject != subject for diagnosis in reporters):
            fix = "Run `gantry doctor` on a worker's machine."
            yield Diagnosis("note", subject, "No live worker has tried it.", fix)


def check_halts(waiting: Mapping[str, int]) -> Iterator[Diagnosis]:
    """Workers try the agent without calling the model, so only runs show that it refuses."""
    for reason, cause in _AGENT_HALTS.items():
        if count := waiting.get(reason):
            finding = f"It halted {counted(count, 'run')} because {cause}."
            fix = "Try it with `gantry doctor --call-model`, then resume them."
            yield Diagnosis("note", "agent", finding, fix)
