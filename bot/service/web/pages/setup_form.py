"""What the set-up page asks, read as people type it, and the manifest that follows from it."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from bot.github.manifest import app_manifest, web_url

_LOGIN = re.compile(r"[A-Za-z0-9][\w-]{0,38}", re.ASCII)
_ADDRESS = re.compile(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?(/[\w./~%-]*)?", re.I | re.A)
_LOOPBACK = re.compile(r"(.*\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|::1")
_OWN_PATH = re.compile(r"(?<!/)/(webhook|setup/[^/]+)$")
# First parts of GitHub's paths that name no account.
_GITHUB_PAGES = {"api", "dashboard", "enterprises", "login", "organizations", "orgs", "settings"}
_LONGEST_NAME = 34


class FormError(Exception):
    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


@dataclass(frozen=True)
class Choices:
    public_url: str
    api_url: str
    organisation: str | None


def read_form(form: Mapping[str, str], default_api_url: str) -> Choices:
    public_url = _OWN_PATH.sub("", _address(form, "public_url"))
    github_url = _address(form, "github_url")
    api_url = _api_url(github_url, default_api_url)
    if _is_loopback(public_url) and not _is_loopback(api_url):
        raise FormError(
            "public_url", "GitHub can't reach this address. Give a tunnel's or a proxy's."
        )
    return Choices(public_url, api_url, _organisation(form, github_url))


def manifest(choices: Choices, redirect_url: str) -> dict[str, object]:
    """Names are unique across GitHub, whose own form lets the person change this one."""
    described = app_manifest()
    name = f"{described['name']} {choices.organisation or secrets.token_hex(3)}"
    return described | {
        "name": name[:_LONGEST_NAME],
        "url": choices.public_url,
        "hook_attributes": {"url": f"{choices.public_url}/webhook", "active": True},
        "redirect_url": redirect_url,
        "callback_urls": [f"{choices.public_url}/oauth/callback"],
    }


def _address(form: Mapping[str, str], field: str) -> str:
    typed = form.get(field, "").strip()
    address = typed if "://" in typed else f"https://{typed}"
    try:
        parts = urlsplit(address)
    except ValueError:
        parts = None
    if not parts or not _ADDRESS.fullmatch(address):
        raise FormError(field, "Give a plain web address, such as https://host.example.com.")
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


def _organisation(form: Mapping[str, str], github_url: str) -> str | None:
    typed = form.get("organisation", "").strip().removeprefix("@")
    if typed and not _LOGIN.fullmatch(typed):
        raise FormError("organisation", "Give the name as it stands in its address, such as acme.")
    path = urlsplit(github_url).path
    if not path or path.startswith("/api/"):
        return typed or None
    named = re.sub("^/(orgs/|organizations/)?", "", path).partition("/")[0]
    if named in _GITHUB_PAGES or not _LOGIN.fullmatch(named):
        raise FormError("github_url", "Give only the site, or an organisation's address.")
    if typed and typed.lower() != named.lower():
        raise FormError("organisation", f"The GitHub field names {named}. Give one organisation.")
    return named


def _api_url(github_url: str, default: str) -> str:
    parts = urlsplit(github_url)
    site = f"{parts.scheme}://{parts.netloc}"
    if site == web_url(default):
        return default
    host = parts.netloc.removeprefix("www.").removeprefix("api.")
    if host == "github.com" or host.endswith(".ghe.com"):
        return f"https://api.{host}"
    return f"{site}/api/v3"


def _is_loopback(url: str) -> bool:
    return bool(_LOOPBACK.fullmatch(urlsplit(url).hostname or ""))
