"""Create the App from `app.yaml` through GitHub's manifest flow."""

from importlib.resources import files
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

import yaml
from pydantic import AliasPath, Field, ValidationError

from bot.github.errors import GitHubError
from bot.github.model import AppIdentity
from bot.github.transport import Transport, with_retries

# An answer that is given up on may hold the only copy of the key.
_CONVERSION_SECONDS = 60
_CHECK_SECONDS = 5


class CreatedApp(AppIdentity):
    pem: str = Field(repr=False)
    webhook_secret: str | None = Field(repr=False)
    client_id: str | None = None
    client_secret: str | None = Field(default=None, repr=False)
    owner: str = Field(default="", validation_alias=AliasPath("owner", "login"))
    owner_type: str = Field(default="User", validation_alias=AliasPath("owner", "type"))


def app_manifest() -> dict[str, Any]:
    """`app.yaml`. The package holds a link to it, which a wheel turns into a copy."""
    return dict(yaml.safe_load(files("bot.github").joinpath("app.yaml").read_bytes()))


def web_url(api_url: str) -> str:
    """The site that an API belongs to. Enterprise Server has both on one host."""
    parts = urlsplit(api_url)
    on_own_host = not parts.path.strip("/")
    return f"{parts.scheme}://{parts.netloc.removeprefix('api.') if on_own_host else parts.netloc}"


def apps_url(api_url: str, organisation: str | None) -> str:
    """The page that lists an organisation's Apps, or else those of whoever is signed in."""
    owner = f"/organizations/{quote(organisation, safe='')}" if organisation else ""
    return f"{web_url(api_url)}{owner}/settings/apps"


def creation_url(api_url: str, organisation: str | None, state: str) -> str:
    """Where the browser posts the manifest."""
    return f"{apps_url(api_url, organisation)}/new?{urlencode({'state': state})}"


def check_api(api_url: str) -> None:
    """Raise GitHubError unless a GitHub answers there, which it does by asking for credentials."""
    try:
        Transport(api_url, _CHECK_SECONDS).send("GET", "/app", bearer=None)
    except GitHubError as error:
        if error.status in (401, 403, 429):
            return
        if error.status is None:
            raise
        raise GitHubError(f"It answered {error.status}", error.status) from None
    except RuntimeError:  # PyGithub's word for a redirect that it won't follow.
        raise GitHubError("It redirects to another address") from None
    raise GitHubError("Something else answered")


def convert(api_url: str, code: str) -> CreatedApp:
    """Trade the code that GitHub sent the browser back with. It works once, within an hour."""
    transport = Transport(api_url, _CONVERSION_SECONDS)
    path = f"/app-manifests/{quote(code, safe='')}/conversions"
    try:
        response = with_retries(lambda: transport.send("POST", path, bearer=None))
    except GitHubError as error:
        # Until it is spent, the code is worth the App's key, so it stays out of messages and logs.
        message = str(error).replace(path, "/app-manifests/…/conversions")
        raise type(error)(message, error.status) from None
    try:
        return CreatedApp.model_validate(response.data)
    except ValidationError:  # Its text would quote the answer, secrets included.
        raise GitHubError("GitHub's answer doesn't describe an App") from None
