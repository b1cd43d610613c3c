"""The page behind the merge proof's Details link."""

import time

import pytest

from bot.service.pulls.proof_pages import expire_verdicts
from tests.guard import histories
from tests.guard.pulls import open_pull, push, settled
from tests.service.pages.browsing import assert_fits_a_phone, poll_until
from tests.support.github import GitHub
from tests.support.markdown import HOSTILE, assert_plain
from tests.support.service import Gantry

pytestmark = pytest.mark.slow

BODY = "".join(f"    step_{n}(cart)\n" for n in range(35))
OURS, THEIRS = "    return total(cart, 'EUR')\n", "    return total(cart, 'USD')\n"


@pytest.fixture(scope="module")
def gantry(tmp_path_factory):
    with (
        GitHub(tmp_path_factory.mktemp("github")) as github,
        Gantry(tmp_path_factory.mktemp("service"), github) as gantry,
    ):
        gantry.start("web")
        gantry.start_worker()  # The web process has no clone.
        yield gantry


@pytest.fixture
def repo(gantry):
    repo = gantry.github.create_repository(f"acme/shop-{len(gantry.github.repositories)}")
    repo.switch("main")
    return repo


def shop(body):
    return {"shop.txt": f"def price(cart):\n{body}\nprint(price([]))\n"}


def long_rewrite_and_a_drop(work):
    work.commit("Begin", shop(BODY))
    histories.diverge(
        work,
        on_main=shop(THEIRS) | {"app.txt": histories.text(l5="line five")},
        on_topic=shop(OURS),
    )
    histories.merge(work, shop(OURS) | {"app.txt": histories.text()})


def test_each_finding_shows_four_versions_and_commands_that_work(gantry, repo, tab):
    pull = open_pull(repo, long_rewrite_and_a_drop)
    check = settled(gantry, pull)
    assert f"+{OURS}" in check.text and f"+{THEIRS}" in check.text
    assert check.details_url in check.summary and check.details_url in pull.bot_comments[0].body

    tab.clock.install()
    tab.goto(check.details_url)
    assert tab.inner_text("h1") == check.title == "1 change dropped, 1 change contested"
    drop, question = tab.locator("#findings .change").all()
    shown = question.locator(".passage").all_text_contents()
    assert shown == [shop(body)["shop.txt"] for body in (BODY, THEIRS, OURS, OURS)]
    assert drop.locator(".base mark").all_inner_texts() == ["5"]
    assert drop.locator(".main mark").all_inner_texts() == ["five"]
    assert drop.locator(".main .added").get_attribute("data-line") == "5"
    assert not drop.locator(".result mark").count()
    assert_fits_a_phone(tab)

    [accept] = question.locator(".command").all_inner_texts()
    pull.comment(accept.replace("REASON", "We sell in euros"))
    poll_until(tab, lambda: tab.inner_text("h1") == "1 change dropped")
    assert accept not in tab.inner_text("main")
    assert "writer: We sell in euros" in tab.inner_text("#cleared")

    pull.comment(tab.locator("#findings .command").first.inner_text())
    poll_until(tab, lambda: tab.inner_text("h1").startswith("Nothing open"))
    assert f"latest verdict, which is on {pull.head[:7]}" in tab.inner_text("#verdict")
    assert "/gantry" not in tab.inner_text("main")


def test_the_page_follows_its_pull_request_and_opens_only_with_its_key(gantry, repo):
    pull = open_pull(repo, histories.bad_merge)
    path = settled(gantry, pull).details_url.removeprefix(gantry.url).partition("?")[0]

    def after(action):
        result = action()
        settled(gantry, pull)
        return result, gantry.get(path).text

    assert len(path.rpartition("/")[2]) >= 32
    for wrong in path[:-1], f"{path}é", "/runs/proof/%00":
        assert gantry.get(wrong).status_code == 404
    assert gantry.get(f"{path}/").url == gantry.url + path
    _, closed = after(pull.close)
    assert "is closed" in closed and "/gantry" not in closed
    expire_verdicts(gantry.journal.engine, time.time())
    expired = gantry.get(path).text
    assert "no verdict on it is kept" in expired and "/gantry" not in expired
    assert "pushes a commit" in after(pull.reopen)[1]

    queued, _ = after(pull.enqueue)
    in_queue = gantry.get(repo.checks(queued)[-1].details_url.removeprefix(gantry.url)).text
    assert "for the merge queue" in in_queue and "1 change dropped" in in_queue
    landed, merged = after(pull.merge)
    assert path in repo.checks(landed)[-1].details_url
    assert "opens a new one" in merged and 'class="sides versions"' in merged

    expire_verdicts(gantry.journal.engine, time.time())
    assert "has expired" in gantry.get(path).text


def test_hostile_code_odd_files_and_broken_code_are_all_shown_as_text(gantry, repo, tab):
    hostile, odd = " ".join(HOSTILE).replace("\0", "").encode(errors="replace"), "<i>caf\udce9.txt"
    secret = gantry.github.webhook_secret.encode()
    before = {odd: "a\n", "logo.png": b"\0one", "yarn.lock": "a\n", "store.py": histories.STORE}
    repo.work.commit("Begin", before)
    changes = {odd: hostile + b"\n" + secret, "logo.png": b"\0two", "yarn.lock": "b\n"}
    histories.diverge(repo.work, on_main=changes)
    histories.merge(repo.work, before | {"summary.py": histories.SUMMARY})
    histories.on_main(repo.work, "Rename the loader", histories.RENAMED)
    push(repo)

    tab.goto(settled(gantry, repo.open_pull("topic")).details_url)

    for path in "<i>caf\\xe9.txt", "logo.png", "yarn.lock", "summary.py":
        assert tab.locator("#findings .change > summary", has_text=path).count()
    broken = tab.locator(".change", has_text="the upcoming merge")
    assert broken.locator(".main .passage").count() == 0  # Main has no such file.
    assert histories.SUMMARY in broken.locator(".result").text_content()
    assert "<script>alert(1)</script>" in tab.inner_text("main")
    assert not tab.locator("main script, main i, main img").count()
    assert secret.decode() not in tab.content()
    assert_plain(tab.text_content("main"))
    assert_fits_a_phone(tab)
    assert not gantry.logged("Passed over")
