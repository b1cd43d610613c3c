"""Keep the disk and the database bounded. Saved work, journals and local runs are never cleared."""

import logging
import os
import shutil
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa

from bot.git.remote import FETCH_LOCK, compact
from bot.git.repo import Repo
from bot.journal.state import ACTIVE, RunState
from bot.journal.store import UnknownRun
from bot.journal.tables import blobs, runs
from bot.locks import locked_if_free
from bot.salvage.manifests import read_all
from bot.service import logs
from bot.service.context import Service
from bot.service.pulls.clone import clone_path
from bot.service.pulls.proof_pages import expire_verdicts
from bot.service.pulls.ref import SUBJECT_PREFIX, RunContext

_log = logging.getLogger(__name__)

_DAY = 24 * 3600
_SCARCE = 0.1  # With less than this share of the disk free, nothing is kept beyond a day.
_HISTORY_DAYS = 8  # A delivery's id must outlast the 7 days in which it can be sent again.
_ENDED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
_BATCH = 500


def clear_database(service: Service) -> None:
    client = service.jobs.client
    before = datetime.fromtimestamp(time.time() - _HISTORY_DAYS * _DAY, UTC).isoformat()
    while old := client.list_workflows(
        status=_ENDED, end_time=before, limit=_BATCH, load_input=False, load_output=False
    ):
        client.delete_workflows([job.workflow_id for job in old])

    cutoff = time.time() - service.settings.keep_logs_days * _DAY
    expire_verdicts(service.engine, cutoff)
    stopped = sa.exists().where(
        runs.c.id == blobs.c.run, runs.c.status.not_in(sorted(ACTIVE)), runs.c.updated < cutoff
    )
    batch = sa.select(blobs.c.run).where(blobs.c.name.startswith("log/"), stopped).limit(_BATCH)
    delete = blobs.delete().where(blobs.c.name.startswith("log/"), blobs.c.run.in_(batch))
    while True:
        with service.engine.begin() as db:
            if not db.execute(delete).rowcount:
                return


def clear_disk(service: Service) -> None:
    home, days = service.settings.home, service.settings.keep_days
    disk = shutil.disk_usage(home)
    cutoff = time.time() - (min(days, 1) if disk.free < disk.total * _SCARCE else days) * _DAY
    with locked_if_free(home / "trash.lock") as alone:
        if not alone:
            return
        for left in list(home.glob("trash/*")):  # By a worker that died while it was clearing.
            _remove(home, left)
        borrowed = _clear_run_folders(service, cutoff)
        for clone in list(home.glob("clones/*.git")):
            with logs.failing_alone(clone=clone.name):
                _clear_clone(home, clone, cutoff, is_lent=clone in borrowed)
        for cache in list(home.glob("caches/*")):
            with logs.failing_alone(cache=cache.name):
                if _last_use(cache, "*") < cutoff:
                    _remove(home, cache)


def _clear_clone(home: Path, clone: Path, cutoff: float, *, is_lent: bool) -> None:
    if not is_lent and _last_use(clone, FETCH_LOCK) < cutoff and not _holds_saved_work(clone):
        _remove_unless_held(home, clone, FETCH_LOCK)
    else:
        _compact_when_due(clone, cutoff, is_lent=is_lent)


def _compact_when_due(clone: Path, cutoff: float, *, is_lent: bool) -> None:
    """Fetches wait meanwhile, so this happens only once in each period of keeping."""
    done = clone / "objects/gantry.compacted"
    if not (clone / "HEAD").exists() or (done.exists() and done.stat().st_mtime >= cutoff):
        return
    with locked_if_free(clone / FETCH_LOCK) as free:
        if free:
            done.touch()
            compact(clone, cutoff, is_lent=is_lent)


def _clear_run_folders(service: Service, cutoff: float) -> set[Path]:
    """Gives the clones whose objects the remaining folders borrow."""
    home, borrowed = service.settings.home, set()
    for folder in list(home.glob("runs/*")):
        with logs.failing_alone(run=folder.name):
            if state := _service_run(service, folder):
                is_old = state.status not in ACTIVE and state.updated.timestamp() < cutoff
                if not (is_old and _remove_unless_held(home, folder, "lock")):
                    borrowed.add(clone_path(home, RunContext.of(state).repository_id))
        # A run whose journal can't be read keeps its folder, and so needs its clone too.
        with suppress(OSError):
            objects = (folder / "git/objects/info/alternates").read_bytes().rstrip(b"\n")
            borrowed.add(Path(os.fsdecode(objects)).parent)
    return borrowed


def _service_run(service: Service, folder: Path) -> RunState | None:
    with suppress(UnknownRun):
        state = service.journal.state(folder.name.partition(".")[0])
        if state.request.subject.startswith(SUBJECT_PREFIX):
            return state
    return None


def _holds_saved_work(clone: Path) -> bool:
    if not (clone / "HEAD").exists():
        return False
    manifests, unreadable = read_all(Repo(clone))
    entries = (entry for manifest in manifests for entry in manifest.entries)
    return bool(unreadable) or not all(entry.dismissed for entry in entries)


def _last_use(folder: Path, pattern: str) -> float:
    return max(path.lstat().st_mtime for path in (folder, *folder.glob(pattern)))


def _remove_unless_held(home: Path, folder: Path, lock: str) -> bool:
    with locked_if_free(folder / lock) as free:
        if free:
            _remove(home, folder)
        return free


def _remove(home: Path, folder: Path) -> None:
    """Moved first, so that nobody finds half of it. The clean-up copes with read-only folders."""
    (home / "trash").mkdir(exist_ok=True)
    with TemporaryDirectory(dir=home / "trash", ignore_cleanup_errors=True) as trash:
        folder.rename(Path(trash, "old"))
    _log.info("Cleared from the disk", extra={"path": folder.relative_to(home)})
