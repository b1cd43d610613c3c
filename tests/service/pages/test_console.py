"""The operator's console, in Chromium."""

from concurrent.futures import ThreadPoolExecutor

import requests
from playwright.sync_api import expect

from bot.config import CONFIG_PATH
from bot.service.database import workers
from bot.service.sign_in import keys
from tests.guard.histories import bad_merge
from tests.guard.pulls import open_pull, settled
from tests.service.test_observability import scrape
from tests.support import scenario
from tests.support.console import command, listed, sign_in, sign_in_link
from tests.support.github import eventually
from tests.support.history import store_history
from tests.support.proxy import Proxy
from tests.support.workload import HeldAgent, planned_pull, runnable_repository

PAGES = ["", "runs", "halts", "queue", "costs", "losses", "health"]
MARKUP = "<img src=x onerror=alert(1)>"
PRICED = f"""
agents:
  priced:
    command: |
      {scenario.AGENT}; echo '{{"type": "bill", "usd": 0.25}}'
    output: [{{when: {{type: bill}}, usd: usd}}]
"""


def go(tab, name):
    tab.get_by_role("navigation").get_by_role("link", name=name).click()
    tab.wait_for_url(f"**/console/{'' if name == 'Overview' else name.lower()}")


def rows(tab, table="table"):
    return [" ".join(row.split()) for row in tab.locator(f"{table} tbody tr").all_inner_texts()]


def narrow(tab, **choices):
    for name, value in choices.items():
        tab.locator(f"select[name={name}]").select_option(value)
    with tab.expect_navigation():
        tab.get_by_role("button", name="Filter").click()


def reloaded(tab):
    tab.reload()
    return tab.inner_text("main")


def test_it_answers_what_is_stuck_what_it_cost_and_what_was_restored(deploy, github, tab):
    gantry = deploy(github, GANTRY_AGENT="priced")
    gantry.home.mkdir()
    (gantry.home / "operator.yml").write_text(PRICED)
    gantry.start()
    done = scenario.stage(github).pull
    done.label()
    red = github.create_repository("acme/red", {CONFIG_PATH: f"'{MARKUP}': 1\n"})
    halted = planned_pull(red, "one")
    halted.label()
    guarded = github.create_repository("acme/guarded")
    guarded.switch("main")
    merged_badly = open_pull(guarded, bad_merge)
    check = settled(gantry, merged_badly)

    sign_in(gantry, tab)
    figures = " ".join(tab.inner_text(".figures").split())
    assert "Halted, waiting 1 of 2 runs" in figures and "in all: $1.00" in figures
    assert "Losses restored 3 of 4 caught" in figures

    go(tab, "Halts")
    (halt,) = rows(tab)
    assert "acme/red#1" in halt and "the configuration needs mending" in halt and MARKUP in halt
    assert not tab.locator("img").count()
    halted.close()
    gantry.settle()
    assert "No run waits" in reloaded(tab)
    halted.reopen()
    gantry.settle()
    assert "acme/red#1" in reloaded(tab)

    go(tab, "Costs")
    assert rows(tab, "#by-repository") == ["acme/shop $1.00 4 0 0"]

    go(tab, "Losses")
    catcher = tab.get_by_role("link", name=f"run {gantry.run_of(done).id}").first
    assert catcher.evaluate("link => link.href") == done.check("Gantry").details_url
    narrow(tab, outcome="open")
    (loss,) = rows(tab)
    assert "acme/guarded#1 app.txt:5 A lost change, caught by the guard Open" in loss
    check.press("repair")
    settled(gantry, merged_badly)
    assert "caught 4 and seen 4 restored" in reloaded(tab) and not rows(tab)

    go(tab, "Health")
    eventually(lambda: "priced:" in reloaded(tab))
    said = dict(row.split(" ", 2)[1::-1] for row in rows(tab))
    passing = dict.fromkeys(["App", "Permissions", "Installed", "Deliveries", "Workers"], "OK")
    assert said.items() >= (passing | {"Agent": "OK", "Sandbox": "Note"}).items()

    go(tab, "Runs")
    assert [row.split()[0] for row in rows(tab)] == [
        f"{run['repository']}#1" for run in listed(**gantry.environment)["runs"]
    ]
    narrow(tab, state="done")
    with tab.expect_navigation():
        tab.get_by_role("link", name="Done").click()
    assert tab.url == done.check("Gantry").details_url

    metrics = scrape(gantry)
    assert metrics["gantry_cost_usd_total",] == metrics["gantry_halts",] == 1
    assert metrics["gantry_losses", "restored"] == 4
    assert "acme" not in gantry.get("/metrics").text


def test_the_guards_losses_count_as_restored_only_once_they_are_back(serve, github):
    gantry, repo = serve(), github.create_repository()
    repo.switch("main")

    def outcomes():
        gantry.settle()
        return [loss["outcome"] for loss in listed("losses", **gantry.environment)["losses"]]

    pull = open_pull(repo, bad_merge)
    assert outcomes() == ["open"]
    pull.merge(method="squash")
    pull.comment("/gantry repair")
    assert outcomes() == ["open"]
    repo.pulls[2].merge()
    assert outcomes() == ["restored"]


def test_it_shows_the_queue_a_dead_worker_and_deliveries_that_fail(deploy, github, tab, tmp_path):
    agent = HeldAgent(tmp_path)
    gantry = deploy(github, GANTRY_MAX_RUNS=1)
    gantry.start("web")
    worker = gantry.start("worker", GANTRY_AGENT=agent.command)
    repository = runnable_repository(github)
    first, second = planned_pull(repository, "one"), planned_pull(repository, "two")
    agent.hold("one")
    first.label()
    agent.wait_for("one")
    second.label()
    sign_in(gantry, tab)
    go(tab, "Queue")
    eventually(lambda: reloaded(tab) and "Runs 1 0 1 0" in " ".join(rows(tab, "#jobs")))
    (listed_worker,) = rows(tab, "#workers")
    assert f"Alive Has {gantry.run_of(first).id}" in listed_worker
    assert "Running: building chunk 1" in reloaded(tab) and "Queued: waiting" in reloaded(tab)

    assert "Paused" not in command("status", gantry.run_of(first).id, **gantry.environment)

    worker.kill()
    with gantry.journal.engine.begin() as db:
        db.execute(workers.update().values(seen=workers.c.seen - 30))
    expect(tab.locator("main")).to_contain_text("Paused: no live worker", timeout=90_000)
    assert "Silent" in rows(tab, "#workers")[0]

    github.webhook_secret = "another"
    second.comment("/gantry status")
    github.flush()
    go(tab, "Health")
    go(tab, "Overview")
    banner = tab.inner_text(".verdict")
    assert "needs attention" in banner and "with 401" in banner and "None is alive" in banner
    assert "pull requests" not in gantry.get("/").text

    with github.faults.withholding("GET", "/app$"):
        go(tab, "Health")
    assert "GitHub has not answered" in tab.inner_text("main")

    go(tab, "Queue")
    command("console", "--sign-out", **gantry.environment)
    tab.get_by_role("heading", name="Sign in to the console").wait_for()


def test_a_network_limit_that_cannot_be_kept_fails_its_health(deploy, github, tab):
    gantry = deploy(github)  # With no sandbox.
    gantry.home.mkdir()
    (gantry.home / "operator.yml").write_text("network: {allow: []}")
    gantry.start()
    sign_in(gantry, tab)
    go(tab, "Health")
    eventually(lambda: "has tried it" not in reloaded(tab))
    assert any(row.startswith("Failing Network") for row in rows(tab))
    tab.get_by_role("link", name="/installations/new").click()
    assert tab.inner_text("h1").startswith(f"Install {github.slug}")


def test_every_page_fits_a_phone_and_leads_to_all_of_a_long_list(deploy, tab):
    gantry = deploy(GANTRY_METRICS_TOKEN="token")
    gantry.start("web")
    history = store_history(gantry.journal.engine, 70)
    sign_in(gantry, tab)
    tab.set_viewport_size({"width": 320, "height": 600})
    for page in PAGES:
        tab.goto(f"{gantry.url}/console/{page}")
        assert tab.evaluate("document.documentElement.scrollWidth") == 320, page

    go(tab, "Runs")
    narrow(tab, state="done")
    seen = rows(tab)
    while tab.get_by_role("link", name="Older").count():
        with tab.expect_navigation():
            tab.get_by_role("link", name="Older").click()
        seen += rows(tab)
    assert [row.split("· ")[1][:12] for row in seen] == [
        r.id for r in history if r.status == "done"
    ]

    for query, status in [
        ("since=soon", 400),
        ("reason=%00", 400),
        ("before=x&repository=<b>", 200),
    ]:
        assert tab.goto(f"{gantry.url}/console/halts?{query}").status == status
    assert tab.locator("select[name=repository]").input_value() == "<b>"
    metrics = gantry.get("/metrics", headers={"Authorization": "Bearer token"}).text
    assert 'gantry_repository_cost_usd_total{repository="acme/shop"}' in metrics


def test_it_works_behind_a_proxy_with_tls_and_a_path_of_its_own(deploy, github, chromium, tmp_path):
    gantry, proxy = deploy(github), Proxy(tmp_path / "proxy")
    public_url = proxy.site(f"location /gantry/ {{ proxy_pass {gantry.url}/; }}") + "/gantry"
    gantry.environment["GANTRY_PUBLIC_URL"] = public_url
    gantry.start("web")
    store_history(gantry.journal.engine, 1)
    with proxy, chromium.new_page(ignore_https_errors=True) as tab:
        tab.set_default_timeout(90_000)
        sign_in(gantry, tab)
        (cookie,) = tab.context.cookies()
        assert (cookie["path"], cookie["secure"]) == ("/gantry/console", True)
        tab.goto(f"{public_url}/console")
        go(tab, "Runs")
        run_page = tab.locator(".dot a").evaluate("link => link.href")
        assert run_page.startswith(f"{public_url}/runs/")
        with tab.expect_navigation():
            tab.get_by_role("button", name="Sign out").click()
        assert "gantry console" in tab.inner_text("main") and not tab.context.cookies()


def test_only_a_fresh_link_lets_anyone_in_and_only_once(deploy, github, database_url):
    gantry = deploy(github, GANTRY_DATABASE_URL=database_url)
    gantry.start("web")
    store_history(gantry.journal.engine, 20)

    def visit(method, url, cookie=None, **headers):
        with requests.Session() as browser:
            browser.trust_env = False
            headers |= {"Cookie": f"gantry_console={cookie}"} if cookie else {}
            return browser.request(method, url, headers=headers, allow_redirects=False, timeout=60)

    def is_let_in(cookie):
        answers = [visit("GET", f"{gantry.url}/console/{page}", cookie) for page in PAGES[1:3]]
        (status,) = {answer.status_code for answer in answers}
        assert all(("acme" in answer.text) == (status == 200) for answer in answers)
        return status == 200

    def session():
        return visit("POST", sign_in_link(gantry)).cookies["gantry_console"]

    for page in PAGES:
        assert gantry.get(f"/console/{page}").status_code == 403
    front = gantry.get("/").text
    assert "acme" not in front and github.slug not in front and "is running" not in front

    link = sign_in_link(gantry)
    key = link.partition("=")[2]
    assert visit("GET", link).status_code == 200 and not is_let_in(key)
    with ThreadPoolExecutor(4) as pool:
        tries = list(pool.map(lambda _: visit("POST", link, Origin="https://proxy"), range(4)))
    (won,) = (one for one in tries if one.status_code != 403)
    cookie = won.cookies["gantry_console"]
    assert {"Secure", "HttpOnly", "SameSite=Lax"} <= set(won.headers["Set-Cookie"].split("; "))
    assert is_let_in(cookie) and visit("GET", link).status_code == 403
    assert visit("POST", f"{gantry.url}/console/sign-in?key={cookie}").status_code == 403
    with gantry.journal.engine.connect() as db:
        kept = str(db.execute(keys.select()).all()) + gantry.output
    assert cookie not in kept and key not in kept

    other = session()
    visit("POST", f"{gantry.url}/console/sign-out", cookie)
    assert not is_let_in(cookie) and is_let_in(other)
    command("console", "--sign-out", **gantry.environment)
    assert not is_let_in(other)

    cookie, link = session(), sign_in_link(gantry)
    for seconds, has_session in [(601, True), (12 * 3600, False)]:
        with gantry.journal.engine.begin() as db:
            db.execute(keys.update().values(expires=keys.c.expires - seconds))
        assert visit("POST", link).status_code == 403 and is_let_in(cookie) == has_session
