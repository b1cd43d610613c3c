import secrets

import pytest
from click import unstyle

from bot.journal import events as ev
from bot.journal.values import Chunk, RebaseStop
from bot.proof.model import UncheckedFile
from bot.service.ledger.digest import Digest
from bot.service.pulls.store import PullRequestStore
from tests.service.pages.browsing import assert_fits_a_phone, follow, poll_until
from tests.support import stories
from tests.support.github import GitHub
from tests.support.markdown import HOSTILE, assert_plain
from tests.support.service import Gantry
from tests.support.stories import LINKS, SUBJECTS, Story, hunk, sha

pytestmark = pytest.mark.slow

KEY = "the-key-of-the-page"
MODEL_KEY = "dummy-model-key-0123456789"
MANIFEST = sha("interrupted")[:12]


@pytest.fixture(scope="module")
def gantry(tmp_path_factory):
    with (
        GitHub(tmp_path_factory.mktemp("github")) as github,
        Gantry(tmp_path_factory.mktemp("service"), github, ANTHROPIC_API_KEY=MODEL_KEY) as gantry,
    ):
        gantry.start("web")
        yield gantry


def store(gantry, story, blobs=(), key=KEY, repository=None):
    """Write a story into the service's journal. Gives the path of its page."""
    repository = repository or secrets.randbits(40)
    context = {"html_url": LINKS.repository_url, "number": 7, "page_key": key}
    own = {"context": context | {"repository_id": repository}, "subject": f"github:{repository}#7"}
    run = gantry.journal.create(story.request.model_copy(update=own))
    for event in story.events[1:]:
        gantry.journal.append(run, event)
    for name, content in dict(blobs).items():
        gantry.journal.put_blob(run, name, content)
    return f"/runs/{run}/{KEY}"


def test_the_page_tells_the_whole_run_and_loads_nothing_else(gantry, tab):
    requested = []
    tab.on("request", lambda request: requested.append(request.url))
    url = gantry.url + store(gantry, stories.judged())
    tab.goto(url)

    assert tab.inner_text("h1").startswith("Done, but take a look: 3 chunks built")
    assert tab.locator("h2").all_inner_texts() == [
        *("Call-outs", "Chunks", "Recoveries", "Saved work", "Reconciliation", "Timeline")
    ]
    assert "at least $1.05" in tab.inner_text(".facts")
    assert "interrupted" in tab.inner_text(".timeline")
    assert f"Tests deleted in {stories.TITLES[2]}" in tab.inner_text("#call-outs")
    judged = tab.locator(".change", has_text="Agent's judgement")
    assert judged.locator(".diff").all_text_contents() == [stories.ROUNDING, stories.CONVERTING]
    origin = judged.get_by_role("link", name=sha(SUBJECTS[1])[:7])
    assert origin.get_attribute("href") == LINKS.commit_url(sha(SUBJECTS[1]))
    assert requested == [url]


def test_a_question_leads_to_both_sides_and_says_how_to_answer(gantry, tab):
    tab.goto(gantry.url + store(gantry, stories.questioned()))
    tab.get_by_role("link", name="See both sides").click()
    question = tab.locator(":target .change").first
    assert f"/gantry accept {hunk('unresolved').key} REASON" in question.inner_text()
    assert question.locator("p.muted").all_inner_texts() == [
        f"{sha(SUBJECTS[1])[:7]} {SUBJECTS[1]}",
        f"{sha('c1')[:7]} {stories.TITLES[1]}",
    ]


def test_an_update_keeps_focus_and_opened_sections_and_ends_as_a_reload_would(gantry, tab):
    story = Story().start().build().fold(stories.sidebar(), hunk("unresolved"))
    path, told = store(gantry, story), len(story.events)
    tab.clock.install()
    tab.goto(f"{gantry.url}{path}#timeline")
    tab.get_by_text("4 folded commits").click()
    tab.locator(".change > summary", has_text="restored").click()
    story.then(ev.Noticed(kind="concern", message="The rates are made up."))
    story.save("c1", "halted").fold(hunk("unresolved", "first.py")).finish()
    for event in story.events[told:]:
        gantry.journal.append(path.split("/")[2], event)

    poll_until(tab, lambda: tab.inner_text("h1").startswith("Done"))

    assert "restored" in tab.inner_text(":focus")
    assert tab.get_by_text("width: 280px").is_visible()
    assert tab.get_by_text(SUBJECTS[3]).first.is_visible()
    updated = tab.inner_html("main").replace(' open=""', "")
    tab.reload()
    assert updated == tab.inner_html("main").replace(' open=""', "")
    tab.context.set_offline(True)
    poll_until(tab, tab.get_by_text("may be out of date").is_visible)


def test_without_scripts_the_page_reloads_by_an_address_that_has_no_fragment(gantry, chromium):
    url = gantry.url + store(gantry, stories.running())
    with chromium.new_context(java_script_enabled=False) as context:
        tab = context.new_page()
        tab.route("**/*", lambda route: route.fulfill(**hurried(route.fetch())))

        def hurried(response):
            return {"response": response, "body": response.text().replace('"20; url', '"1; url')}

        tab.goto(f"{url}#timeline")
        for event in stories.halted().events[-1:]:
            gantry.journal.append(url.split("/")[-2], event)
        tab.get_by_role("heading", name="Halted").wait_for()
        tab.unroute_all(behavior="ignoreErrors")


@pytest.mark.parametrize("hint", ["", "\n\nThe merge broke this"])
def test_a_halt_leads_with_its_failure_and_links_the_whole_log(gantry, tab, hint):
    log = "collecting\n" * 500 + stories.RED_GATE + "a warning, long after\n" * 2000
    story = Story().start().build("c0").stage("execute", "c1").stage("gate", "c1", "failed")
    story.stage("fix", "c1").stage("gate", "c1", "failed").stage("fix", "c1")
    story.halt("chunk", "The gate failed.", log[-16_000:] + hint)
    tab.goto(gantry.url + store(gantry, story, {"log/7": log.encode(), "log/8": b"No idea."}))

    banner = tab.inner_text("#verdict")
    assert "KeyError: 'EUR'" in banner and hint.strip() in banner and len(banner) < 1000
    follow(tab.get_by_text(f"log of the gate stage of chunk 2, “{stories.TITLES[1]}”, attempt 2"))
    assert tab.inner_text(":target") == "E       KeyError: 'EUR'"
    assert tab.text_content("#log") == unstyle(log)


def test_a_halt_whose_log_no_stage_has_links_what_is_kept_of_it(gantry, tab):
    log = "remote: a line of the hook\n" * 300 + f"fatal: {MODEL_KEY} is refused\n"
    tab.goto(gantry.url + store(gantry, Story().start().halt("push_refused", "Refused.", log)))
    assert len(tab.inner_text("#verdict")) < 1000
    follow(tab.get_by_text("The end of the log"))
    assert tab.text_content("#log") == log.replace(MODEL_KEY, "[redacted]")
    assert gantry.get(tab.url.removeprefix(gantry.url).replace("halt", "trial")).status_code == 404


def test_a_run_without_a_worker_is_alive_during_its_checks_and_after(gantry, tab):
    story = stories.awaiting_checks()
    path = store(gantry, story)

    def then(event, headline):
        gantry.journal.append(path.split("/")[2], event)
        poll_until(tab, lambda: tab.inner_text("h1").startswith(headline))

    tab.clock.install()
    tab.goto(gantry.url + path)
    assert tab.inner_text("h1") == "Running: waiting for the checks on chunk 2 of 3"
    said = " ".join(tab.inner_text("#verdict").split())
    assert f"test lint must pass on {sha(2)[:7]}, in gantry/try/{stories.RUN}-2. waiting" in said
    assert tab.locator("#checks td:nth-child(2)").all_inner_texts() == ["failed", "waiting"]
    assert_fits_a_phone(tab)

    log = f"test: https://ci.example/2\n{stories.RED_GATE}"
    then(story.checks_end("failed", log).events[-1], "Queued")
    assert "interrupted" not in tab.inner_text("main").lower()
    assert Digest.of(story.state).awaits_checks  # Nor does the console miss its worker.
    then(ev.RunStarted(worktree="/w"), "Interrupted")  # By a worker that is gone.
    then(ev.RunHalted(reason="chunk", message="test failed in CI.", log=log), "Halted")
    assert "KeyError: 'EUR'" in tab.inner_text("#verdict")
    follow(tab.get_by_text(f"log of the checks on chunk 2, “{stories.TITLES[1]}”, try 2"))
    assert tab.text_content("#log") == unstyle(log)
    assert "https://ci.example/1" in gantry.get(f"{path}/logs/checks-1").text


def test_a_trial_merge_shows_all_that_it_found(gantry, tab):
    log = stories.RED_GATE + "a warning, long after\n" * 2000
    story = stories.tried(
        failure="The gate failed.",
        log=log[-16_000:],
        broken=(hunk("unresolved", reason="`convert` is not defined.", is_broken=True),),
        unchecked=(UncheckedFile("old.py", "It doesn't parse."),),
        rebase_stop=RebaseStop(commit=sha("c1"), subject="Convert", paths=("shop/cart.py",)),
    )
    tab.goto(gantry.url + store(gantry, story, {"log/8": log.encode()}))

    assert tab.inner_text("h1") == "Done, but the merge with main fails the gate"
    assert "KeyError: 'EUR'" in tab.inner_text("#verdict")
    assert "whole log of the gate stage of the finish" in tab.inner_text("#verdict a")
    trial = tab.inner_text("#trial")
    assert "was not pushed, since the history must be linear" in trial
    assert f"A rebase will first stop at {sha('c1')[:7]}, Convert, in shop/cart.py" in trial
    assert "shop/checkout.py:41 convert is not defined" in trial
    assert "old.py It doesn't parse." in tab.inner_text("#unchecked")
    assert "/gantry" not in tab.inner_text("main")
    assert_fits_a_phone(tab)


def test_an_outdated_fold_says_so_and_how_to_fold_again_while_that_works(gantry):
    path = store(gantry, stories.outdated(), repository=2)
    page = gantry.get(path).text
    assert "Outdated: main conflicts" in page and "main folded in" not in page
    assert "conflicts with the branch in CHANGELOG.md" in page and "/gantry fold" in page

    with gantry.journal.engine.begin() as db:
        db.exec_driver_sql(
            "INSERT INTO proof_pages (subject, is_queued, key, pull_state) "
            "VALUES ('github:2#7', false, 'key', 'closed')"
        )
    page = gantry.get(path).text
    assert "is closed" in page and "/gantry " not in page
    store(gantry, stories.clean(), repository=2)
    assert "Outdated" not in gantry.get(path).text


def test_refused_hosts_are_named_right_below_the_halt(gantry, tab):
    refused = "The setup stage could not reach packages.example."
    story = Story(by="", is_unattended=True).then(ev.RunStarted(worktree="/w"))
    story.stage("setup", ending="failed").then(ev.Noticed(kind="hosts_refused", message=refused))
    tab.goto(gantry.url + store(gantry, story.halt("setup", "The worktree could not be set up.")))
    assert tab.inner_text("#facts + section li") == f"Hosts refused: {refused}"
    assert "Gantry, to keep it fresh" in tab.inner_text("#facts")


def test_a_question_a_plan_and_what_agents_said_are_shown(gantry, tab):
    asked = Story().start().stage("execute", "c0").halt("question", "Which currency?")
    tab.goto(gantry.url + store(gantry, asked))
    assert tab.inner_text("#verdict blockquote") == "Which currency?"
    assert "failed" not in tab.inner_text("#chunks")
    assert "/gantry resume ANSWER" in tab.inner_text("#verdict")

    asked.then(ev.ResumeRequested(hint="Euros"), ev.RunStarted(worktree="/w"))
    asked.then(ev.ChunkVerified(chunk="c0", tree=sha("tree"), summary="Prices have a currency."))
    asked.then(ev.ChunkCommitted(chunk="c0", commit=sha("c0")))
    tab.goto(gantry.url + store(gantry, asked))
    assert tab.inner_text("#answers").split("\n")[-3::2] == ["Which currency?", "Euros"]
    assert "The agent says: Prices have a currency." in tab.inner_text("#chunks")

    planned = Story(chunks=[Chunk(key="c0", title="Convert", brief="Use rates:\n  - daily")])
    tab.goto(gantry.url + store(gantry, planned.start().halt("approval", "Nothing is built.")))
    assert tab.inner_text("#plan li") == "Convert\nUse rates:\n  - daily"
    assert "/gantry approve" in tab.inner_text("#verdict")


@pytest.mark.parametrize("story", [stories.halted, stories.questioned])
def test_a_replaced_run_advises_no_command(gantry, story):
    repository = secrets.randbits(40)
    path = store(gantry, story(), repository=repository)
    assert "/gantry " in gantry.get(path).text
    store(gantry, stories.clean(), repository=repository)
    page = gantry.get(path).text
    assert "A newer run" in page and "/gantry " not in page


def test_an_accepted_finding_is_no_question_any_more(gantry):
    path = store(gantry, stories.questioned(), repository=1)
    PullRequestStore(gantry.journal.engine, 1, 7).accept([hunk("").key], "ada", "It is meant", "1")
    page = gantry.get(path).text
    assert "ada: It is meant" in page and "/gantry " not in page and "merge yet" not in page


def test_a_slash_after_an_address_leads_to_its_page(gantry):
    page = store(gantry, stories.halted(), {"log/1": b"log"})
    for path, query in (page, ""), (f"{page}/logs/1", "?raw"):
        answer = gantry.get(f"{path}/{query}")
        assert (answer.status_code, answer.url) == (200, gantry.url + path + query)
    assert "There is no page at this address" in gantry.get("/runs/").text


def test_a_progress_bar_leaves_only_its_last_state(gantry):
    spinner = b"\x1b[2K\r" * 100_000
    page = store(gantry, stories.halted(), {"log/1": b"10%\r100%" + spinner + b"\ndone\r\n"})
    assert ">\n100%\ndone\n</pre>" in gantry.get(f"{page}/logs/1").text


def test_a_stage_leads_to_its_redacted_log_and_back(gantry, tab):
    secret = gantry.github.webhook_secret
    log = f"\x1b[32mpassed\x1b[0m <b>{secret}</b> {MODEL_KEY}".encode() + b" \xff"
    url = gantry.url + store(gantry, stories.halted(), {"log/1": log})
    tab.goto(url)
    assert "/gantry resume" in tab.inner_text(".verdict")
    follow(tab.locator("#timeline").get_by_role("link", name="gate").first)
    assert tab.inner_text(".log") == r"passed <b>[redacted]</b> [redacted] \xff"
    tab.locator("header a").click()
    tab.wait_for_url(f"{url}#timeline")
    tab.get_by_role("link", name="execute").first.click()
    tab.get_by_text("This log is not kept").wait_for()


def test_saved_work_is_shown_and_downloads_byte_for_byte(gantry, tab):
    patch = b"diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-old\r\n+caf\xe9\r\n"
    tab.goto(gantry.url + store(gantry, stories.judged(), {f"salvage/{MANIFEST}.patch": patch}))
    follow(tab.get_by_role("link", name="Diff"))
    assert tab.text_content(".added") == "+caf\\xe9\n"
    with tab.expect_download() as started:
        tab.get_by_role("link", name="Download").click()
    assert started.value.suggested_filename == f"{MANIFEST}.patch"
    assert started.value.path().read_bytes() == patch


def test_saved_work_names_its_base_and_chunk_and_only_names_a_binary(gantry, tab, checkout):
    base = checkout.commit("Begin")
    long = "a line of the saved work\n" * 20_000 + f"the last, {MODEL_KEY}\n"
    checkout.commit("Work", {"café logo.png": bytes(range(256)), "long.txt": long, "z.txt": "z\n"})
    patch = f"base-commit: {base}\n\n{checkout.git('diff', '--binary', base)}\n"
    page = store(gantry, stories.judged(), {f"salvage/{MANIFEST}.patch": patch.encode()})
    tab.goto(f"{gantry.url}{page}/saved/{MANIFEST}")

    assert tab.locator(".facts dd").all_inner_texts()[:2] == [f"2. {stories.TITLES[1]}", base[:7]]
    assert tab.inner_text("#file-1") == "café logo.png new file, binary, not shown"
    assert tab.locator(".added").all_text_contents() == ["+z\n"]
    assert "literal" not in tab.content()
    assert_fits_a_phone(tab)
    rest = tab.get_by_role("link", name="Open").get_attribute("href")
    assert "+the last, [redacted]" in gantry.get(f"{page}/saved/{MANIFEST}{rest}").text
    download = gantry.get(f"{page}/saved/{MANIFEST}.patch").content
    assert download == patch.replace(MODEL_KEY, "[redacted]").encode()


def test_without_the_key_a_run_cannot_be_told_from_no_run(gantry):
    blobs = {"log/1": b"log", f"salvage/{MANIFEST}.patch": b"patch"}
    page, keyless = store(gantry, stories.judged(), blobs), store(gantry, Story(), key=None)
    unknown = gantry.get(f"/runs/unknown/{KEY}")
    assert unknown.status_code == 404
    for rest in "", "/logs/1", f"/saved/{MANIFEST}", f"/saved/{MANIFEST}.patch":
        assert gantry.get(page + rest).status_code == 200
        for wrong in page[:-1], f"{page}é", keyless.replace(KEY, "None"), f"/runs/%00/{KEY}":
            assert gantry.get(wrong + rest).text == unknown.text


def test_no_answer_may_be_cached_framed_indexed_or_named_in_a_referrer(gantry):
    page = store(gantry, stories.running())
    for path in page, f"{page}/logs/99":
        headers = gantry.get(path).headers
        assert headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
        assert headers["Cache-Control"] == "no-store"
        assert headers["Referrer-Policy"] == "strict-origin"
        assert "noindex" in headers["X-Robots-Tag"]


def test_hostile_text_adds_no_element_and_never_widens_the_page(gantry, tab):
    def elements(text):
        tab.goto(gantry.url + store(gantry, stories.hostile(text).halt("chunk", text, text)))
        return tab.locator("body *:not(.diff *)").count()

    assert elements("harmless " * 100) == elements(" ".join(HOSTILE))
    assert_plain(tab.text_content("main"))
    assert "<script>alert(1)</script>" in tab.inner_text("main")
    assert_fits_a_phone(tab)


def test_what_the_comment_leaves_out_is_all_here(gantry):
    hunks = [hunk("restored", f"file-{n}.py") for n in range(2000)]
    story = Story().start().fold(*hunks, subjects=[f"Subject {n}" for n in range(5000)])
    page = gantry.get(store(gantry, story)).text
    assert (page.count('<details class="change'), page.count("Subject ")) == (2000, 5000)
