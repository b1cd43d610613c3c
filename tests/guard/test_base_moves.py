"""Looking again at pull requests, while checks are under way and looks pile up."""

from threading import Event

from bot.service.pulls.base_moves import BaseMove, look_at_open_pulls
from bot.service.pulls.guard_jobs import check_repository
from tests.guard.histories import STORE, renamed_on_main
from tests.guard.pulls import open_pull, settled
from tests.support.github import eventually, site


def has_finished(gantry, name):
    """All jobs of that kind: an overdue look ends at once, and leaves the work to another."""
    is_done = any(record["job"] == name for record in gantry.logged("Job done"))
    return is_done and not any(name in job.workflow_id for job in gantry.unfinished_jobs())


def test_a_move_during_a_check_does_not_leave_its_old_verdict(gantry, repo, monkeypatch):
    is_judged, may_write, record = Event(), Event(), site.Request

    def hold_the_verdict(method, path, body):
        if "/check-runs" in path and (body or {}).get("conclusion") == "failure":
            is_judged.set()
            may_write.wait(60)
        return record(method, path, body)

    # First, or the installation's sweep would check the pull request a second time.
    eventually(lambda: has_finished(gantry, check_repository.name))
    monkeypatch.setattr(site, "Request", hold_the_verdict)
    pull = open_pull(repo, renamed_on_main)
    assert is_judged.wait(60)
    repo.announces_pushes = True
    repo.commit("main", "Take the rename back", {"store.py": STORE})
    eventually(lambda: has_finished(gantry, look_at_open_pulls.name))
    may_write.set()
    assert settled(gantry, pull).conclusion == "success"


def test_overdue_looks_become_one_for_each_period(serve, repo):
    gantry = serve(GANTRY_BASE_DELAY_SECONDS=4)
    pull = open_pull(repo, renamed_on_main)
    settled(gantry, pull)
    before = len(gantry.github.requests)
    move = BaseMove(installation=repo.installation.id, repository=repo.id, branch="main", late_at=1)
    for _ in range(12):
        look_at_open_pulls.enqueue(gantry.jobs, move)
    settled(gantry, pull)
    listings = [call for call in gantry.github.requests[before:] if call.path.endswith("/pulls")]
    assert 1 <= len(listings) < 12
