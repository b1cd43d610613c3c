import pytest

from bot.service.web.pages.setup_form import Choices, FormError, manifest, read_form

GITHUB_COM = "https://api.github.com"


def read(**typed):
    form = {"public_url": "https://gantry.example", "github_url": "https://github.com"}
    return read_form(form | typed, GITHUB_COM)


@pytest.mark.parametrize(
    "typed",
    [
        "gantry.example",
        " HTTPS://Gantry.example/ ",
        "https://gantry.example/webhook/",
        "https://gantry.example/setup/x_Y-z",
    ],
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


@pytest.mark.parametrize(
    ("github_url", "typed", "organisation"),
    [
        ("github.com", "", None),
        ("git.example/api/v3", "", None),
        ("git.example/api/v3", "@acme", "acme"),
        ("github.com/acme", "", "acme"),
        ("github.com/acme/", "Acme", "acme"),
        ("github.com/acme/widgets/pulls", "", "acme"),
        ("github.com/orgs/acme/people", "", "acme"),
        ("git.example/organizations/acme/settings/apps", "", "acme"),
    ],
)
def test_either_field_may_name_the_organisation(github_url, typed, organisation):
    assert read(github_url=github_url, organisation=typed).organisation == organisation


@pytest.mark.parametrize(
    ("github_url", "typed", "field"),
    [
        ("github.com/acme", "other", "organisation"),
        ("github.com/enterprises/acme", "", "github_url"),
        ("github.com/settings/apps", "", "github_url"),
        ("github.com/orgs", "", "github_url"),
        ("github.com/a.b", "", "github_url"),
    ],
)
def test_an_owner_that_is_in_doubt_is_not_guessed(github_url, typed, field):
    with pytest.raises(FormError) as refusal:
        read(github_url=github_url, organisation=typed)
    assert refusal.value.field == field
