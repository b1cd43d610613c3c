import secrets

import pytest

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


def store(gantry, story, blobs=(), key=KEY):
    """Write a story into the service's journal. Gives the path of its page."""
    context = {"html_url": LINKS.repository_url, "number": 7, "page_key": key}
    own = {"context": context, "subject": secrets.token_hex()}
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
        *("Chunks", "Call-outs", "Recoveries", "Saved work", "Reconciliation", "Timeline")
    ]
    assert "at least $1.05" in tab.inner_text(".facts")
    assert "interrupted" in tab.inner_text(".timeline")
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


def test_the_page_reloads_itself_only_while_the_run_is_active(gantry):
    pages = (gantry.get(store(gantry, story())) for story in (stories.running, stories.halted))
    assert ['http-equiv="refresh"' in page.text for page in pages] == [True, False]


def test_a_stage_leads_to_its_redacted_log_and_back(gantry, tab):
    secret = gantry.github.webhook_secret
    log = f"\x1b[32mpassed\x1b[0m <b>{secret}</b> {MODEL_KEY}".encode() + b" \xff"
    url = gantry.url + store(gantry, stories.halted(), {"log/1": log})
    tab.goto(url)
    assert "/gantry resume" in tab.inner_text(".verdict")
    tab.get_by_role("link", name="gate").first.click()
    assert tab.inner_text(".log") == r"passed <b>[redacted]</b> [redacted] \xff"
    tab.locator("header a").click()
    tab.wait_for_url(f"{url}#timeline")
    tab.get_by_role("link", name="execute").first.click()
    tab.get_by_text("This log is not kept").wait_for()


def test_saved_work_is_shown_and_downloads_byte_for_byte(gantry, tab):
    patch = b"diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-old\r\n+caf\xe9\r\n"
    tab.goto(gantry.url + store(gantry, stories.judged(), {f"salvage/{MANIFEST}.patch": patch}))
    tab.get_by_role("link", name="Diff").click()
    assert tab.text_content(".added") == "+caf\\xe9\n"
    with tab.expect_download() as started:
        tab.get_by_role("link", name="Download").click()
    assert started.value.suggested_filename == f"{MANIFEST}.patch"
    assert started.value.path().read_bytes() == patch


def test_a_long_diff_is_cut_on_the_page_and_whole_but_redacted_in_the_download(gantry):
    lines = b"+a line of the saved work\n" * 20_000
    blobs = {f"salvage/{MANIFEST}.patch": lines + MODEL_KEY.encode()}
    saved = f"{store(gantry, stories.judged(), blobs)}/saved/{MANIFEST}"
    assert "only the beginning" in gantry.get(saved).text
    assert gantry.get(f"{saved}.patch").content == lines + b"[redacted]"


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
    assert_plain(tab.text_content("body"))
    assert "<script>alert(1)</script>" in tab.inner_text("main")
    tab.set_viewport_size({"width": 420, "height": 800})
    assert tab.evaluate("document.documentElement.scrollWidth") == 420


def test_what_the_comment_leaves_out_is_all_here(gantry):
    hunks = [hunk("restored", f"file-{n}.py") for n in range(2000)]
    story = Story().start().fold(*hunks, subjects=[f"Subject {n}" for n in range(5000)])
    page = gantry.get(store(gantry, story)).text
    assert (page.count('<details class="change'), page.count("Subject ")) == (2000, 5000)
