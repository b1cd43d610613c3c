import json
import re
import stat
from html import unescape
from urllib.parse import urlsplit

import pytest
import requests
from playwright.sync_api import expect

from bot.github.manifest import app_manifest
from tests.support.console import sign_in
from tests.support.github import GitHub, eventually
from tests.support.postgres import free_port
from tests.support.proxy import Proxy

CONVERSIONS = "POST", "/conversions"


@pytest.fixture
def fresh(deploy, github):
    """A service without credentials, whose GitHub is the stand-in."""
    return deploy(GITHUB_API_URL=github.api_url, GANTRY_PUBLIC_URL=None)


def start(gantry, command="web", **environment):
    """The path of the link that it prints."""
    return urlsplit(gantry.start(command, **environment).setup_link).path


def way_back(gantry, github, link):
    """Fill both forms without a browser. Gives the path that GitHub sends the person back to."""
    page = gantry.post(link, {"public_url": gantry.url, "github_url": github.web_url}).text
    action, described = map(unescape, re.findall(r'(?:action|value)="(.*?)"', page))
    assert link.rpartition("/")[2] not in action + described
    answer = requests.post(action, {"manifest": described}, allow_redirects=False, timeout=60)
    return answer.headers["Location"].removeprefix(gantry.url)


def submit(tab, **typed):
    for name, value in typed.items():
        tab.locator(f"#{name}").fill(value)
    with tab.expect_navigation():
        tab.keyboard.press("Enter")


def complaint(tab):
    return tab.get_by_role("alert").inner_text()


def shows(tab, text):
    """Wait for this text. Gives all that the page then says, which must fit the window."""
    said = tab.locator("main", has_text=text).inner_text()
    width = tab.viewport_size["width"]
    expect(tab.locator("html")).to_have_js_property("scrollWidth", width, timeout=90_000)
    assert not re.search(r'[{<]"?\w', said), "JSON or HTML"
    return said


@pytest.fixture
def tab(tab):
    tab.set_viewport_size({"width": 320, "height": 640})
    return tab


def stored(gantry):
    return json.loads((gantry.home / "credentials.json").read_text())


def conversions(github):
    return [each.status for each in github.requests if each.path.endswith("/conversions")]


def test_one_click_creates_the_app_and_the_service_works_without_a_restart(fresh, github, tab):
    link = start(fresh, "serve")
    sign_in(fresh, tab)
    banner = tab.inner_text(".verdict")
    assert "needs attention" in banner and "set-up link" in banner and "gantry serve" not in banner

    tab.goto(fresh.url + link)
    submit(tab, public_url=fresh.url + link)
    assert "personal account admin" in shows(tab, "GitHub reaches Gantry")
    assert [(d.event, d.status) for d in github.deliveries] == [("ping", 503), ("ping", 200)]

    assert github.manifest["default_permissions"] == app_manifest()["default_permissions"]
    assert github.manifest["callback_urls"] == [f"{fresh.url}/oauth/callback"]
    assert link not in json.dumps(github.manifest)
    assert stored(fresh)["client_id"] == "Iv1.standin"
    assert stored(fresh)["client_secret"] == github.client_secret
    for name in "credentials.json", "setup-receipt.json":
        assert stat.S_IMODE((fresh.home / name).stat().st_mode) == 0o600

    with pytest.raises(PermissionError):
        github.create_repository("acme/widgets")
    repository = github.create_repository("admin/widgets")
    repository.commit("topic", "Change", {"a.txt": "a\n"})
    pull = repository.open_pull("topic")
    pull.comment("/gantry fold")
    assert tab.goto(eventually(lambda: pull.check("Gantry")).details_url).ok
    assert github.webhook_secret not in fresh.output


def test_the_install_button_outlasts_reload_back_and_a_restart(fresh, github, tab):
    link = start(fresh)
    tab.goto(fresh.url + link)
    submit(tab, public_url=fresh.url)
    shows(tab, "GitHub reaches Gantry")

    def install():
        tab.get_by_role("link", name="Install").click()
        assert tab.inner_text("h1") == f"Install {github.slug} on admin"

    tab.reload()
    install()
    fresh.processes[0].stop()
    fresh.start("web")
    github.faults.down = True
    tab.go_back()
    shows(tab, "GitHub reaches Gantry")
    install()

    assert tab.goto(fresh.url + link).status == 404
    shows(tab, "The set-up link is closed")
    install()
    tab.go_back()
    tab.get_by_role("link", name="See whether").click()
    shows(tab, "The App is created")
    assert conversions(github) == [201]
    for path in "/setup/wrong", "/setup/created", "/setup/created?state=wrong":
        assert (page := fresh.get(path)).status_code == 404
        assert github.slug not in page.text

    fresh.processes[1].stop()
    (fresh.home / "credentials.json").unlink()
    assert start(fresh) != link
    assert fresh.get(link).status_code == 404


def test_a_slow_conversion_shows_itself_and_outlasts_reloads_and_a_second_tab(fresh, github, tab):
    link = start(fresh)
    first, second = way_back(fresh, github, link), way_back(fresh, github, link)
    other_process = fresh.start("web", PORT=free_port())
    with github.faults.withholding(*CONVERSIONS):
        tab.goto(fresh.url + first)
        shows(tab, "Fetching the App's key")
        eventually(lambda: conversions(github))
        for again in fresh.url + first, other_process.url + first, fresh.url + second:
            assert requests.get(again, timeout=60).status_code == 202
    shows(tab, "The App is created")
    assert requests.get(other_process.url + first, timeout=60).status_code == 200
    before = stored(fresh)

    tab.goto(fresh.url + second)
    assert f"keep {github.slug}" in shows(tab, "This second App is not in use")
    apps = tab.get_by_role("link", name="your Apps").get_attribute("href")
    assert apps == f"{github.web_url}/settings/apps"
    assert fresh.post(link, {"public_url": fresh.url}).status_code == 404
    assert (stored(fresh), conversions(github)) == (before, [201])


def test_the_last_page_waits_for_a_late_delivery_in_place(fresh, github, tab):
    back = way_back(fresh, github, start(fresh))
    github.faults.fail("GET", "/hook/deliveries", status=403, message="Not now")
    tab.goto(fresh.url + back)
    assert "Not now" in shows(tab, "No delivery has arrived yet")

    install = tab.get_by_role("link", name="Install it")
    with github.faults.withholding("GET", "/hook/deliveries"):
        tab.get_by_role("button", name="Send a delivery again").click()
        assert "needs nothing more" not in shows(tab, "Waiting for GitHub")
        install.focus()
    shows(tab, "GitHub reaches Gantry")
    expect(install).to_be_focused()


def test_an_organisation_on_enterprise_server_with_a_typo_and_a_taken_name(fresh, tmp_path, tab):
    with GitHub(tmp_path, enterprise=True) as server:
        server.registrar.taken.add("gantry-acme")
        tab.goto(fresh.url + start(fresh))
        submit(tab, public_url=fresh.url, github_url=fresh.url)
        assert f"can't use the API at {fresh.url}/api/v3" in complaint(tab)
        submit(tab, github_url=f"{server.web_url}/acme", organisation='"><b>Acme Inc')
        assert "as it stands in its address" in complaint(tab)
        assert tab.get_by_label("Organisation").input_value() == '"><b>Acme Inc'

        submit(tab, organisation="")
        tab.get_by_label("GitHub App name").fill("Acme builds")
        tab.keyboard.press("Enter")
        said = shows(tab, "GitHub reaches Gantry")
        assert "acme-builds" in said and "the organisation acme" in said
        tab.get_by_role("link", name="Install it").click()
        assert tab.inner_text("h1") == "Install acme-builds on acme"
    assert stored(fresh)["api_url"] == server.api_url


def test_only_the_printed_link_and_its_own_state_are_accepted(fresh, github):
    link = start(fresh)
    back = way_back(fresh, github, link)
    for path in "/setup/wrong", "/setup/é", link[:-1], back.partition("&")[0], f"{back}AA":
        assert fresh.get(path).status_code == 404
    assert link not in fresh.get("/").text
    assert not (fresh.home / "credentials.json").exists()


def test_each_failure_of_the_conversion_gets_the_advice_that_fits(fresh, github, tab):
    link = start(fresh)
    expired = way_back(fresh, github, link)
    github.registrar.expire_codes()
    tab.goto(fresh.url + expired)
    assert "Delete it" in shows(tab, "expired")

    back = way_back(fresh, github, link)
    fresh.processes[0].stop()
    assert start(fresh) == link
    github.faults.fail(*CONVERSIONS, status=422, message="The endpoint has been spammed")
    tab.goto(fresh.url + back)
    said = shows(tab, "The endpoint has been spammed")
    assert "Keep the App" in said and "Delete" not in said

    (in_the_way := fresh.home / "setup-receipt.json").mkdir()
    tab.get_by_role("link", name="Try again").click()
    assert "leave Gantry running" in shows(tab, f"{fresh.home}: Is a directory")
    in_the_way.rmdir()
    tab.get_by_role("link", name="Try again").click()
    shows(tab, "The App is created")
    assert conversions(github) == [404, 422, 201]
    assert re.search(r"code=(\w+)", back)[1] not in fresh.output


def test_credentials_from_the_environment_leave_no_set_up_page(deploy, github):
    gantry = deploy(github)
    gantry.start("web")
    (gantry.home / "setup-key").write_text("left-over")
    assert gantry.get("/setup/left-over").status_code == 404


@pytest.fixture
def proxy(tmp_path, github):
    proxy = Proxy(tmp_path / "proxy")
    github.courier.authority = proxy.authority
    return proxy


@pytest.fixture
def trusting_tab(chromium):
    """Chromium takes a private authority only from a system's store, so it checks nothing here."""
    with chromium.new_page(ignore_https_errors=True) as tab:
        tab.set_default_timeout(90_000)
        yield tab


def test_a_public_url_that_leads_elsewhere_is_found_out(fresh, deploy, github, proxy, tab):
    another_gantry = deploy()
    another_gantry.start("web")
    any_site = proxy.site("return 200;")
    redirect = proxy.site("return 308 https://www.gantry.example/webhook;")
    link = start(fresh, REQUESTS_CA_BUNDLE=proxy.authority)
    tab.goto(fresh.url + link)
    with proxy:
        for typed, expected in {
            f"http://127.0.0.1:{free_port()}": "connection refused",
            another_gantry.url: "other than this Gantry",
            redirect: "redirects to https://www.gantry.example/webhook",
            f"{any_site}{link}/more": "Leave the set-up link out",
            any_site + link: f"other than this Gantry answers at {any_site}/webhook",
        }.items():
            submit(tab, public_url=typed)
            assert expected in complaint(tab)
        assert not github.manifest_codes

        tab.locator("#public_url").fill(redirect)
        tab.get_by_role("button", name="Use this URL anyway").click()
        shows(tab, "redirects to")  # The permission was for another URL.
        submit(tab, public_url=any_site)
        tab.get_by_role("button", name="Use this URL anyway").click()
        assert "needs nothing more" not in shows(tab, "Something else took its delivery")
        assert proxy.requests and link.rpartition("/")[2] not in "".join(proxy.requests)

    tab.get_by_role("button", name="Send a delivery again").click()
    shows(tab, "failed to connect")
    github.webhook_url = f"{fresh.url}/webhook"
    tab.get_by_role("button", name="Send a delivery again").click()
    assert "needs nothing more" in shows(tab, "GitHub reaches Gantry")


def test_set_up_behind_a_proxy_with_tls_and_a_path_of_its_own(fresh, github, proxy, trusting_tab):
    """nginx's defaults: it tells Gantry neither the scheme, nor the host, nor the path."""
    tab = trusting_tab
    public_url = proxy.site(f"location /gantry/ {{ proxy_pass {fresh.url}/; }}") + "/gantry"
    link = start(fresh)
    with proxy:
        tab.goto(public_url + link)
        submit(tab, public_url=public_url)
        assert "certificate is not trusted" in complaint(tab)
        tab.get_by_role("button", name="Use this URL anyway").click()
        shows(tab, "GitHub reaches Gantry")
        assert tab.url.startswith(f"{public_url}/setup/created?")
        assert github.webhook_url == f"{public_url}/webhook"

        tab.goto(public_url + link)
        tab.get_by_role("link", name="See whether").click()
        shows(tab, "The App is created")


def test_a_github_with_a_private_authority(fresh, proxy, tmp_path, trusting_tab):
    tab = trusting_tab
    with GitHub(tmp_path, enterprise=True) as server:
        server.courier.authority = proxy.authority
        site = proxy.site(f"location / {{ proxy_pass {server.web_url}; }}")
        public_url = proxy.site(f"location / {{ proxy_pass {fresh.url}; }}")

        def restart(**environment):
            fresh.processes[-1].stop()
            fresh.start("web", **environment)

        with proxy:
            tab.goto(public_url + start(fresh))
            submit(tab, public_url=public_url, github_url=site)
            assert "REQUESTS_CA_BUNDLE" in complaint(tab)
            assert not server.manifest_codes

            # The trust is lost again while the person is on GitHub's page.
            restart(REQUESTS_CA_BUNDLE=proxy.authority)
            server.registrar.taken.add("gantry-acme")
            submit(tab, organisation="acme")
            tab.get_by_label("GitHub App name").fill("Acme builds")
            restart()
            tab.keyboard.press("Enter")
            said = shows(tab, "REQUESTS_CA_BUNDLE")
            assert "Keep the App" in said and "SSLError" not in said

            restart(REQUESTS_CA_BUNDLE=proxy.authority)
            tab.get_by_role("link", name="Try again").click()
            shows(tab, "GitHub reaches Gantry")
    assert stored(fresh)["api_url"] == f"{site}/api/v3"
