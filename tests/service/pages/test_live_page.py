"""The page of a run that a worker on another machine has: they share only the database."""

import json
import re
import shlex

import pytest

from bot.config import CONFIG_PATH
from tests.service.pages.browsing import assert_fits_a_phone, follow, poll_until
from tests.support.github import GitHub, eventually
from tests.support.service import Gantry
from tests.support.workload import planned_pull, runnable_repository

pytestmark = pytest.mark.slow


class Puppet:
    """An agent that prints what the test gives it, and ends when it is told to."""

    def __init__(self, folder):
        self._folder = folder
        place = shlex.quote(str(folder))
        self.command = (
            f'echo built > "$GANTRY_CHUNK.txt"; cd {place}; until rm end 2>/dev/null; do '
            "if [ -e say ]; then cat say; rm say; fi; sleep 0.05; done"
        )

    def prints(self, text):
        (self._folder / "draft").write_text(text)
        said = (self._folder / "draft").rename(self._folder / "say")
        eventually(lambda: not said.exists())

    def end(self):
        (self._folder / "end").touch()


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    return Puppet(tmp_path_factory.mktemp("agent"))


@pytest.fixture(scope="module")
def gantry(tmp_path_factory, agent):
    with (
        GitHub(tmp_path_factory.mktemp("github")) as github,
        Gantry(tmp_path_factory.mktemp("service"), github, GANTRY_AGENT=agent.command) as gantry,
    ):
        gantry.start("web")
        yield gantry


@pytest.fixture(autouse=True)
def workers_of_its_own(gantry):
    """Or one that a failed test left would take the next test's run, with the wrong agent."""
    before = len(gantry.processes)
    yield
    for worker in gantry.processes[before:]:
        worker.kill()


def start(gantry, name, *chunks):
    """A worker, and the address of the page of its run."""
    worker = gantry.start_worker()
    pull = planned_pull(runnable_repository(gantry.github, name), *chunks)
    pull.label()
    return worker, eventually(lambda: pull.check("Gantry")).details_url


def event(kind, **block):
    return json.dumps({"type": kind, "message": {"content": [block]}}) + "\n"


def polls_before(tab, agent, line):
    """How many polls had begun, since the agent printed the line, once the page showed it."""
    agent.prints(f"{line}\n")
    printed = tab.evaluate("performance.now()")
    count = f"""() => document.body.innerText.includes("{line}") && [
        performance.getEntriesByType("resource").filter(one => one.startTime > {printed}).length]"""
    return eventually(lambda: tab.evaluate(count))[0]


def test_output_reaches_the_page_which_keeps_its_readers_place_to_the_end(gantry, agent, tab):
    _, url = start(gantry, "acme/live", "one")
    agent.prints("Thinking it over\n")
    tab.goto(f"{url}#timeline")
    # On the real clock. A machine that stalls for seconds gets another try.
    assert any(polls_before(tab, agent, f"Line {n} of the work") <= 2 for n in range(3))
    assert "execute stage of chunk 1, “one”, attempt 1" in tab.inner_text("#now")
    assert re.fullmatch(r"running for [\d.]+ (min \d+ )?s", tab.inner_text(".elapsed"))
    assert_fits_a_phone(tab)

    tab.clock.install()
    tab.reload()
    link = tab.locator("#timeline a", has_text="execute").element_handle()
    link.focus()
    secret = gantry.github.webhook_secret
    agent.prints(f"Before it\nThe key is {secret[:9]}")
    poll_until(tab, lambda: "Before it" in tab.inner_text("#now"))
    assert secret[:9] not in tab.content()
    agent.prints(f"{secret[9:]}, you see\n")
    poll_until(tab, lambda: "The key is [redacted], you see" in tab.inner_text("#now"))

    agent.end()
    poll_until(tab, lambda: tab.inner_text("h1").startswith("Done"))
    assert tab.title().startswith("Done") and not tab.locator("#now").count()
    assert link.evaluate("link => link === document.activeElement")
    gantry.settle()


def test_a_long_change_opens_whole_and_a_closed_pull_request_gets_no_advice(gantry, tab):
    def version(word):
        return {"long.txt": "".join(f"{word} line number {n}\n" for n in range(400))}

    repo = runnable_repository(gantry.github, "acme/long")
    repo.commit("main", "Begin", version("first"))
    repo.commit("topic", "Rewrite it", version("our"))
    repo.commit("main", "Rewrite it too", version("their"))
    gantry.start_worker(GANTRY_AGENT="git show HEAD:long.txt > long.txt")
    pull = repo.open_pull("topic")
    pull.comment("/gantry fold")
    gantry.settle()
    tab.clock.install()
    tab.goto(pull.check("Gantry").details_url)
    assert "/gantry accept" in tab.inner_text("main")
    assert "their line number 399" not in tab.inner_text("main")

    pull.close()
    poll_until(tab, lambda: "The pull request is closed" in tab.inner_text("#verdict"))
    assert "/gantry" not in tab.inner_text("main")
    follow(tab.get_by_role("link", name="Open the whole change").first)
    assert tab.locator(".added").last.inner_text().strip() == "+their line number 399"
    gantry.settle()


def test_a_wait_for_ci_is_no_interruption_and_its_failure_leads_to_the_jobs_log(gantry, tab):
    config = {CONFIG_PATH: "checks: [test]\ngate_reruns: 0\n"}
    repo = gantry.github.create_repository("acme/ci", config)
    gantry.start_worker()
    pull = planned_pull(repo, "three")
    pull.label()
    gantry.settle()
    tab.clock.install()
    tab.goto(pull.check("Gantry").details_url)
    assert tab.inner_text("h1") == "Running: waiting for the checks"
    assert repo.ci.branches[0] in tab.inner_text("#verdict")

    repo.ci.start("test").finish("failure", "1\n" * 100 + "FAILED the total\n" + "2\n" * 100)
    poll_until(tab, lambda: tab.inner_text("h1").startswith("Halted"))
    assert "FAILED the total" in tab.inner_text("#verdict")
    follow(tab.get_by_text("The end of the log of the checks"))
    assert tab.inner_text(":target") == "FAILED the total"
    gantry.settle()


def test_a_log_grows_step_by_step_and_outlives_its_worker(gantry, agent, tab):
    worker, url = start(gantry, "acme/killed", "two")
    agent.prints(event("assistant", type="tool_use", name="Bash", input={"command": "make test"}))
    agent.prints(event("user", type="tool_result", content="collected 2\n2 passed"))
    tab.clock.install()
    tab.goto(url)
    follow(tab.locator("#now a"))
    log, answers = tab.url, []
    poll_until(tab, lambda: tab.locator("#log summary").count())
    tab.click("#log summary")
    tab.on("requestfinished", lambda request: answers.append(request.response().text()))
    agent.prints(event("assistant", type="text", text="All is <b>well</b>."))
    poll_until(tab, lambda: "well" in tab.inner_text("#log") and answers)
    steps = ["Runs make test", "Output collected 2 (2 lines) collected 2 2 passed"]
    steps += ["Says All is <b>well</b>."]
    assert [" ".join(one.split()) for one in tab.locator("#log li").all_inner_texts()] == steps
    assert not any("make test" in answer for answer in answers)  # A poll brings only what is new.

    worker.kill()
    with gantry.journal.engine.begin() as db:  # As if its heartbeat's timeout had passed.
        db.exec_driver_sql("UPDATE workers SET seen = seen - 3600")
    poll_until(tab, lambda: "cut short" in tab.inner_text("main"))
    tab.goto(url)
    assert tab.inner_text("h1").startswith("Interrupted")
    assert "No worker is on this run" in tab.inner_text("#verdict")
    assert "running" not in tab.inner_text("main") and "/gantry" not in tab.inner_text("main")

    gantry.start_worker(GANTRY_WORKER_TIMEOUT_SECONDS=2)
    poll_until(tab, lambda: "attempt 2" in tab.inner_text("main"))
    assert tab.inner_text("h1").startswith("Running")
    tab.goto(log)
    assert "interrupted" in tab.inner_text("#about") and "well" in tab.inner_text("#log")
