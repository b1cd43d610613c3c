import fcntl
import os
import time

import pytest
import sqlalchemy as sa

from bot.git.commits import resolve
from bot.git.repo import Repo
from bot.journal import events as ev
from bot.journal.tables import runs
from bot.journal.values import RunRequest
from bot.salvage.manifests import dismiss
from bot.salvage.save import save
from bot.service.context import Service
from bot.service.database import is_sqlite, prepare_database
from bot.service.pulls.router import Delivery, route_delivery
from bot.service.worker.housekeeping import clear_database, clear_disk
from bot.service.worker.sweeps import wake_runs
from bot.settings import Settings
from tests.support.repos import Checkout

DAY = 24 * 3600
HALT = ev.RunHalted(reason="chunk", message="")


@pytest.fixture
def service():
    service = Service(Settings())
    prepare_database(service.engine, service.settings)
    yield service
    service.engine.dispose()


def age(folder, days):
    for path in (folder, *folder.rglob("*")):
        os.utime(path, (time.time() - days * DAY,) * 2)
    return folder


def add_run(service, name, last, days, subject="github:", repository_id=1):
    """A run whose last event is that many days old. Gives its folder."""
    context = {"installation": 1, "repository_id": repository_id}
    request = RunRequest(
        repository="r", subject=subject + name, base="m", branch="b", context=context
    )
    service.journal.append(service.journal.create(request, name), last)
    with service.engine.begin() as db:
        db.execute(runs.update().where(runs.c.id == name).values(updated=time.time() - days * DAY))
        db.execute(
            sa.text("UPDATE events SET at = at - :s WHERE run = :r"), {"s": days * DAY, "r": name}
        )
    folder = service.settings.home / "runs" / name
    (folder / "tree").mkdir(parents=True)
    (folder / "lock").touch()
    return folder


def add_clone(service, repository_id):
    clone = service.settings.home / "clones" / f"{repository_id}.git"
    clone.mkdir(parents=True)
    Checkout(clone).git("init", "-q", "--bare", "--template=")
    (clone / "gantry.lock").touch()
    return clone


def save_into(clone, checkout, **options):
    checkout.commit("Start", {"a.txt": "a\n"})
    checkout.git("push", "-q", clone, "main")
    checkout.write({"a.txt": "unfinished\n"})
    return save(checkout.repo, Repo(clone), reason="halted", **options)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_only_the_folders_of_long_stopped_service_runs_are_cleared(service):
    home = service.settings.home
    add_run(service, "old", HALT, days=15)
    (home / "runs/old.1/tree").mkdir(parents=True)
    add_run(service, "recent", HALT, days=0.5)
    add_run(service, "active", ev.RunStarted(worktree=""), days=15)
    add_run(service, "local", HALT, days=400, subject="local:")
    held = add_run(service, "held", HALT, days=15)
    (home / "runs/of-another-database").mkdir()
    age(home / "runs", 400)

    with (held / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        clear_disk(service)

    assert names(home / "runs") == ["active", "held", "local", "of-another-database", "recent"]
    assert names(home / "trash") == []


def test_only_clones_that_nothing_has_used_or_borrows_from_are_cleared(service):
    for repository_id, days in (1, 15), (2, 0.5), (3, 15):
        age(add_clone(service, repository_id), days)
    add_run(service, "borrower", HALT, days=0.5, repository_id=3)
    clear_disk(service)
    assert names(service.settings.home / "clones") == ["2.git", "3.git"]


@pytest.mark.parametrize("is_lent", [False, True])
def test_a_busy_clone_sheds_what_nobody_fetched_for_long(service, checkout, is_lent):
    clone = add_clone(service, 1)
    manifest = save_into(clone, checkout)
    tips = {}
    for name in ("wanted", "stale"):
        tips[name] = checkout.commit(name)
        checkout.git("push", "-q", clone, f"HEAD:refs/gantry/fetched/{name}")
    age(clone, 15)
    for used in ("gantry.lock", "refs/gantry/fetched/wanted"):
        (clone / used).touch()
    if is_lent:
        add_run(service, "borrower", HALT, days=0.5)
    clear_disk(service)

    kept = [bool(resolve(Repo(clone), commit)) for commit in (manifest.snapshot, *tips.values())]
    assert kept == [True, True, is_lent]


def test_a_clone_with_unresolved_salvage_stays_until_that_is_resolved(service, checkout):
    clone = add_clone(service, 1)
    manifest = save_into(clone, checkout)
    age(clone, 400)
    clear_disk(service)
    assert clone.exists()

    dismiss(Repo(clone), manifest.id, by="writer")
    age(clone, 400)
    clear_disk(service)
    assert not clone.exists()


def test_work_that_was_moved_aside_outlasts_its_runs_folder(service, checkout):
    folder = add_run(service, "old", HALT, days=400)
    checkout.commit("First")
    nested = Checkout.init(checkout.path / "nested")
    nested.commit("Work", {"b.txt": "b\n"})
    checkout.git("push", "-q", clone := add_clone(service, 1), "main")
    aside = service.settings.home / "aside" / "old"
    save(checkout.repo, Repo(clone), reason="halted", aside=aside)
    age(service.settings.home, 400)

    clear_disk(service)

    assert list(aside.rglob("b.txt"))
    assert not folder.exists()


def test_old_caches_are_cleared_even_if_read_only_and_links_are_not_followed(service, tmp_path):
    caches = service.settings.home / "caches"
    (tmp_path / "precious").touch()
    for name, days in ("old", 15), ("recent", 0.5):
        (caches / name / "go/module").mkdir(parents=True)
        (caches / name / "go/module/file").touch()
        (caches / name / "go/module/link").symlink_to(tmp_path)
        age(caches / name, days)
    (caches / "old/go/module").chmod(0o555)

    clear_disk(service)

    assert (names(caches), names(service.settings.home / "trash")) == (["recent"], [])
    assert (tmp_path / "precious").exists()


def test_old_logs_and_job_history_go_and_journals_and_salvage_stay(database_url):
    service = Service(Settings(database_url=database_url))
    prepare_database(service.engine, service.settings)
    journal, jobs = service.journal, service.jobs
    ages = {"old": (HALT, 91), "recent": (HALT, 89), "active": (ev.RunStarted(worktree=""), 91)}
    for name, (last, days) in ages.items():
        add_run(service, name, last, days)
        for blob in ("log/1", "salvage/abc.bundle"):
            journal.put_blob(name, blob, b"content")
    table = "workflow_status" if is_sqlite(service.engine) else "dbos.workflow_status"
    deliveries = {"old": ("SUCCESS", 9), "recent": ("SUCCESS", 7), "waiting": ("ENQUEUED", 9)}
    for name, (status, days) in deliveries.items():
        route_delivery.enqueue(jobs, Delivery(id=name, event="ping", payload={}), once=name)
        change = f"UPDATE {table} SET status = :status, created_at = :at WHERE workflow_uuid = :id"
        at = round((time.time() - days * DAY) * 1000)
        with service.engine.begin() as db:
            db.execute(sa.text(change), {"status": status, "at": at, "id": f"delivery:{name}"})

    clear_database(service)

    assert [name for name in ages if journal.blob(name, "log/1")] == ["recent", "active"]
    assert all(journal.blob(name, "salvage/abc.bundle") and journal.state(name) for name in ages)
    assert [name for name in deliveries if jobs.has(f"delivery:{name}")] == ["recent", "waiting"]
    service.engine.dispose()


def damage(service, run_id):
    with service.engine.begin() as db:
        db.execute(sa.text("UPDATE events SET body = '{}' WHERE run = :r"), {"r": run_id})


def test_a_run_or_clone_that_cannot_be_read_is_kept_and_stops_no_other_clearing(service):
    home = service.settings.home
    for name in "abcde":
        add_run(service, name, HALT, days=15)
    borrowed, broken, *_ = [add_clone(service, number) for number in range(2, 7)]
    (home / "runs/c/git/objects/info").mkdir(parents=True)
    (home / "runs/c/git/objects/info/alternates").write_text(f"{borrowed}/objects\n")
    (broken / "HEAD").write_text("damaged")
    age(home / "clones", days=15)
    damage(service, "c")

    clear_disk(service)

    assert (names(home / "runs"), names(home / "clones")) == (["c"], ["2.git", "3.git"])


def test_a_run_that_cannot_be_read_stops_no_other_from_being_woken(service):
    for days, name in enumerate("abc"):
        add_run(service, name, ev.RunStarted(worktree="/w"), days)
    damage(service, "b")

    wake_runs(service)

    queued = service.jobs.client.list_workflows(queue_name="runs")
    assert sorted(job.deduplication_id for job in queued) == ["a", "c"]
