"""Create the App from `app.yaml` through GitHub's manifest flow."""

from importlib.resources import files
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

import yaml
from pydantic import Field

from bot.github.errors import GitHubError
from bot.github.model import AppIdentity
from bot.github.transport import Transport, with_retries


class CreatedApp(AppIdentity):
    pem: str = Field(repr=False)
    webhook_secret: str | None = Field(repr=False)


def app_manifest() -> dict[str, Any]:
    """`app.yaml`. The package holds a link to it, which a wheel turns into a copy."""
    return dict(yaml.safe_load(files("bot.github").joinpath("app.yaml").read_bytes()))


def web_url(api_url: str) -> str:
    """The site that an API belongs to. Enterprise Server has both on one host."""
    parts = urlsplit(api_url)
    on_own_host = not parts.path.strip("/")
    return f"{parts.scheme}://{parts.netloc.removeprefix('api.') if on_own_host else parts.netloc}"


def creation_url(api_url: str, organisation: str | None, state: str) -> str:
    """Where the browser posts the manifest."""
    owner = f"/organizations/{quote(organisation, safe='')}" if organisation else ""
    return f"{web_url(api_url)}{owner}/settings/apps/new?{urlencode({'state': state})}"


def convert(api_url: str, code: str) -> CreatedApp:
    """Trade the code that GitHub sent the browser back with. It works once, within an hour."""
    transport, path = Transport(api_url), f"/app-manifests/{quote(code, safe='')}/conversions"
    try:
        response = with_retries(lambda: transport.send("POST", path, bearer=None))
    except GitHubError as error:
        # Until it is spent, the code is worth the App's key, so it stays out of messages and logs.
        message = str(error).replace(path, "/app-manifests/…/conversions")
        raise type(error)(message, error.status) from None
    return CreatedApp.model_validate(response.data)
