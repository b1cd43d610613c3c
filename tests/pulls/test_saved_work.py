"""What the service keeps of an agent's unfinished work, and how a person takes it back."""

import json
import re
from pathlib import Path

from bot.service.pulls.ref import RunContext
from tests.pulls.reading import report, verdict
from tests.support.repos import Checkout

FIXTURE = "ghp_" + "a" * 36


def test_a_huge_log_stops_neither_a_resume_nor_a_skip(gantry, repo, planned):
    script = 'echo "$GANTRY_CHUNK" > work.txt; [ "$GANTRY_CHUNK" = Two ] || truncate -s 1100M log'
    repo.commit("main", "Leave a log", {"scripts/agent.sh": script})
    pull = planned("One", "Two")
    for command, ending in ("run", "Halted"), ("resume", "Halted"), ("skip", "Done"):
        pull.comment(f"/gantry {command}")
        gantry.settle()
        assert ending in verdict(pull), report(pull)

    assert repo.read("feature", "work.txt") == "Two\n"
    notices = [notice for notice in gantry.run_of(pull).notices if notice.kind == "left_out"]
    assert "/aside/" in report(pull)
    folders = [Path(re.search(r"moved to (.*)\.", notice.message)[1]) for notice in notices]
    assert [(folder / "log").stat().st_size for folder in folders] == [1100 * 2**20] * 2
    patch = gantry.journal.blob(gantry.run_of(pull).id, f"salvage/{folders[0].name}.patch")
    assert b'"log": left out (file over 100 MiB)' in patch and b"+One" in patch


def test_work_saved_after_an_unpushed_merge_applies_as_the_page_says(gantry, repo, tmp_path):
    """The merge is red, and each agent that is to fix it edits beside a fixture and then fails."""
    config = {"gate": "! test -e ours -a -e theirs", "fix_attempts": 1}
    script = "echo fixing >> theirs; echo fixing >> test.py; printf '\\0' > image; exit 1"
    files = {".github/gantry.yml": json.dumps(config), "scripts/agent.sh": script}
    repo.commit("main", "Prepare", {**files, "test.py": f"{FIXTURE}\n"})
    repo.commit("feature", "Ours", {"ours": "ours\n"})
    repo.commit("main", "Theirs", {"theirs": "theirs\n"})
    pull = repo.open_pull("feature")
    pull.comment("/gantry fold")
    gantry.settle()

    run = gantry.run_of(pull)
    [saved] = [one.manifest for one in run.salvage.values() if one.reason == "failed"]
    page = f"/runs/{run.id}/{RunContext.of(run).page_key}/saved/{saved}"
    Checkout(tmp_path).git("clone", "-q", "--no-local", repo.path, "fresh")
    fresh = Checkout(tmp_path / "fresh")
    fresh.write({f"{saved}.patch": gantry.get(f"{page}.patch").content})
    for command in re.findall(r"<code[^>]*>git (.*?)</code>", gantry.get(page).text):
        fresh.git(*command.split())

    assert fresh.id("HEAD") == repo.tip("feature")
    applied = [fresh.read("", path) for path in ("theirs", "test.py", "image")]
    assert applied == ["theirs\nfixing\n", f"{FIXTURE}\nfixing\n", "\0"]
