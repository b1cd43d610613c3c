from bot.github.manifest import app_manifest
from bot.service.credentials import credentials_file, load_credentials
from bot.service.web.pages.setup_form import read_form
from bot.settings import Settings
from tests.support.docs import Page


def table(first_heading):
    return [[cell.strip("`") for cell in row] for row in Page("install.md").rows(first_heading)]


def test_every_permission_and_event_is_justified():
    asked = app_manifest()
    justified = {name: access for name, access, why in table("Permission") if why}
    assert justified == asked["default_permissions"]
    assert [name for name, why in table("Event") if why] == asked["default_events"]


def test_the_enterprise_addresses_are_those_that_the_form_works_out():
    for site, api in table("GitHub"):
        form = {"public_url": "gantry.example", "github_url": site}
        assert read_form(form, "https://api.github.com").api_url == api


def test_the_variables_for_an_existing_app_are_settings():
    named = {name for name, _ in table("Variable")}
    assert named <= set(map(Settings.variable, Settings.model_fields))


def test_credentials_written_as_the_example_shows_are_read():
    settings = Settings.load()
    credentials_file(settings).write_text(Page("deployment.md").example("json"))
    found = load_credentials(settings)
    assert (found.app_id, found.public_url) == ("123456", "https://gantry.example.com")
