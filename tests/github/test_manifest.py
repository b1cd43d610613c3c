import json
from urllib.parse import parse_qs, urlsplit

import pytest
import requests

from bot.github.app import App
from bot.github.errors import NotFound
from bot.github.manifest import app_manifest, convert, creation_url, web_url


@pytest.mark.parametrize(
    ("api", "web"),
    [
        ("https://api.github.com/", "https://github.com"),
        ("https://api.acme.ghe.com", "https://acme.ghe.com"),
        ("https://api.example.com:8443/api/v3", "https://api.example.com:8443"),
    ],
)
def test_the_site_follows_from_the_api(api, web):
    assert web_url(api) == web


@pytest.mark.parametrize("organisation", [None, "acme"])
def test_the_manifest_becomes_working_credentials_once(github, organisation):
    here = github.web_url
    manifest = app_manifest() | {
        "url": here,
        "redirect_url": here,
        "hook_attributes": {"url": here},
    }
    url = creation_url(github.api_url, organisation, "a&b")
    sent = requests.post(url, {"manifest": json.dumps(manifest)}, allow_redirects=False)
    query = parse_qs(urlsplit(sent.headers["Location"]).query)
    [code] = query["code"]
    assert query["state"] == ["a&b"]

    credentials = convert(github.api_url, code)
    assert App(str(credentials.id), credentials.pem, github.api_url).identity.slug == "gantry"
    assert "PRIVATE" not in repr(credentials)
    with pytest.raises(NotFound) as raised:
        convert(github.api_url, code)
    assert code not in str(raised.value)
