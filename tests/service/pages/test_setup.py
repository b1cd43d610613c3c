import json
import re
import stat
from html import unescape
from urllib.parse import urlsplit

import pytest
import requests

from bot.github.manifest import app_manifest
from bot.service.web.pages.setup_form import Choices, FormError, manifest, read_form
from tests.support.github import GitHub, eventually

GITHUB_COM = "https://api.github.com"


@pytest.fixture
def fresh(deploy, github):
    """A service without credentials, whose GitHub is the stand-in."""
    return deploy(GITHUB_API_URL=github.api_url, GANTRY_PUBLIC_URL=None)


def start(gantry, command="web"):
    """The path of the link that it prints."""
    process = gantry.start(command)
    return urlsplit(eventually(lambda: re.search(r"http\S+/setup/\S+", process.output))[0]).path


def way_back(gantry, github, link):
    """Fill both forms without a browser. Gives the path that GitHub sends the person back to."""
    page = gantry.post(link, {"public_url": gantry.url, "github_url": github.web_url}).text
    action, described = map(unescape, re.findall(r'(?:action|value)="(.*?)"', page))
    assert link.rpartition("/")[2] not in action + described
    answer = requests.post(action, {"manifest": described}, allow_redirects=False, timeout=60)
    return answer.headers["Location"].removeprefix(gantry.url)


def test_one_click_creates_the_app_and_the_service_works_without_a_restart(fresh, github, tab):
    link = start(fresh, "serve")
    tab.goto(fresh.url + link)
    tab.get_by_label("Public URL").fill(fresh.url)
    tab.get_by_role("button", name="Create the App").click()
    tab.get_by_role("link", name="Install it").click()
    tab.wait_for_url(f"{github.web_url}/apps/{github.slug}/installations/new")

    assert github.manifest["default_permissions"] == app_manifest()["default_permissions"]
    assert stat.S_IMODE((fresh.home / "credentials.json").stat().st_mode) == 0o600
    repository = github.create_repository("admin/widgets")
    repository.commit("topic", "Change", {"a.txt": "a\n"})
    pull = repository.open_pull("topic")
    pull.comment("/gantry fold")
    assert tab.goto(eventually(lambda: pull.check("Gantry")).details_url).ok

    assert tab.goto(fresh.url + link).status == 404
    assert "closed" in tab.inner_text("main")
    assert github.webhook_secret not in fresh.output


def test_an_organisation_on_enterprise_server_and_a_typo_on_the_way(fresh, tmp_path, tab):
    with GitHub(tmp_path, enterprise=True) as server:
        tab.goto(fresh.url + start(fresh))
        tab.get_by_label("Public URL").fill(fresh.url)
        tab.get_by_label("GitHub", exact=True).fill(server.web_url)
        tab.get_by_label("Organisation").fill('"><b>Acme Inc')
        tab.keyboard.press("Enter")
        assert "as it stands in its address" in tab.get_by_role("alert").inner_text()
        assert tab.get_by_label("Organisation").input_value() == '"><b>Acme Inc'

        tab.get_by_label("Organisation").fill("acme")
        with tab.expect_request(f"{server.web_url}/organizations/acme/settings/apps/new?*"):
            tab.keyboard.press("Enter")
        tab.get_by_role("link", name="Install it").wait_for()
    assert json.loads((fresh.home / "credentials.json").read_text())["api_url"] == server.api_url


def test_only_the_printed_link_and_its_own_state_are_accepted(fresh, github):
    link = start(fresh)
    back = way_back(fresh, github, link)
    for path in "/setup/wrong", "/setup/é", link[:-1], back.partition("&")[0], f"{back}AA":
        assert fresh.get(path).status_code == 404
    assert link not in fresh.get("/").text
    assert not (fresh.home / "credentials.json").exists()


def test_a_second_app_cannot_replace_the_first(fresh, github):
    link = start(fresh)
    first, second = way_back(fresh, github, link), way_back(fresh, github, link)
    assert [fresh.get(back).status_code for back in (first, second)] == [200, 404]
    assert len(github.manifest_codes) == 1


def test_set_up_outlasts_a_restart_and_a_refusal_by_github(fresh, github):
    link = start(fresh)
    back = way_back(fresh, github, link)
    fresh.processes[0].stop()
    assert start(fresh) == link

    refused = fresh.get(back.replace("code=", "code=expired"))
    assert (refused.status_code, "open the set-up link again" in refused.text) == (502, True)
    assert fresh.get(back).status_code == 200


def test_credentials_from_the_environment_leave_no_set_up_page(deploy, github):
    gantry = deploy(github)
    gantry.start("web")
    (gantry.home / "setup-key").write_text("left-over")
    assert gantry.get("/setup/left-over").status_code == 404


def read(**typed):
    form = {"public_url": "https://gantry.example", "github_url": "https://github.com"}
    return read_form(form | typed, GITHUB_COM)


@pytest.mark.parametrize(
    "typed", ["gantry.example", " HTTPS://Gantry.example/ ", "https://gantry.example/webhook/"]
)
def test_the_public_url_is_read_as_people_type_it(typed):
    assert read(public_url=typed).public_url == "https://gantry.example"


@pytest.mark.parametrize(
    ("typed", "api_url"),
    [
        ("github.com", GITHUB_COM),
        ("https://www.github.com/acme", GITHUB_COM),
        ("https://api.github.com", GITHUB_COM),
        ("acme.ghe.com", "https://api.acme.ghe.com"),
        ("git.example:8443", "https://git.example:8443/api/v3"),
        ("https://git.example/api/v3/", "https://git.example/api/v3"),
    ],
)
def test_the_api_follows_from_githubs_address(typed, api_url):
    assert read(github_url=typed).api_url == api_url


@pytest.mark.parametrize(
    "typed",
    ["", "localhost:8000", "http://127.0.0.1", "javascript://x", "a b", "u:p@host", "[:", "h:port"],
)
def test_a_public_url_that_cannot_work_is_refused(typed):
    with pytest.raises(FormError) as refusal:
        read(public_url=typed)
    assert refusal.value.field == "public_url"


def test_the_apps_name_fits_githubs_limit():
    assert len(manifest(Choices("https://g.example", GITHUB_COM, "o" * 39), "")["name"]) == 34
