"""Every release opens the databases of all before it, and finishes the work that they hold."""

import pytest

from bot.journal.tables import runs
from tests.support.stored import STORED, restore
from tests.support.workload import HeldAgent, built_chunks

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("release", sorted(folder.name for folder in STORED.iterdir()))
def test_a_stored_database_is_opened_and_its_work_in_flight_is_finished(
    release, database_url, serve, github, tmp_path
):
    pulls = restore(release, database_url, github)
    interrupted = pulls["one"]
    pushed, (report,) = interrupted.head, interrupted.bot_comments
    agent = HeldAgent(tmp_path)

    gantry = serve(
        GANTRY_DATABASE_URL=database_url,
        GANTRY_AGENT=agent.command,
        GANTRY_WORKER_TIMEOUT_SECONDS=3,
    )
    gantry.settle()

    assert sorted(agent.starts) == ["asked", "queued", "three", "two", "unread"]
    assert built_chunks(interrupted) == ["one", "two", "three"]
    assert pushed in interrupted.commits
    assert interrupted.bot_comments == [report]
    assert "Done: 3 chunks" in report.body
    for pull in pulls.values():
        assert len(pull.bot_comments) == 1
        assert pull.check("Gantry").conclusion == "success"
        assert pull.check("Gantry merge proof").conclusion == "success"

    with gantry.journal.engine.connect() as db:
        states = [gantry.journal.state(run.id) for run in db.execute(runs.select())]
    assert [state.status for state in states] == ["done"] * 5
    pages = {s.request.branch: f"/runs/{s.id}/{s.request.context['page_key']}" for s in states}
    assert "Raise the tax rate" in gantry.get(pages["rounding"]).text
    (saved,) = gantry.run_of(interrupted).salvage
    assert "+built" in gantry.get(f"{pages['one']}/saved/{saved}.patch").text
