from bot.journal.events import RunHalted
from tests.pulls.reading import open_checks, verdict
from tests.support import scenario
from tests.support.github import GitHub, eventually


def test_a_run_whose_worker_died_after_its_last_event_is_still_reported(deploy, tmp_path, agent):
    with GitHub(tmp_path / "github") as github:
        gantry = deploy(github, GANTRY_AGENT=scenario.AGENT)
        first = gantry.start()
        files = {".github/gantry.yml": "gate: 'true'", "scripts/agent.sh": agent.script}
        repo = github.create_repository(files=files)
        repo.commit("feature", "Begin")
        pull = repo.open_pull("feature", body="## Plan\n- [ ] Wait one")
        pull.label()
        agent.is_waiting()
        eventually(lambda: len(gantry.unfinished_jobs()) == 1)  # The run; no report is queued.
        first.kill()
        run_id = gantry.run_of(pull).id
        last_event = RunHalted(reason="budget", message="Spent.")
        gantry.journal.append(run_id, last_event, gantry.journal.claim(run_id))

        gantry.start(GANTRY_SWEEP_SECONDS=1)
        eventually(lambda: "Halted" in verdict(pull))
        assert open_checks(repo) == []
