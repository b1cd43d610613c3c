"""Create the GitHub App from a one-time link, through GitHub's manifest flow."""

import json
import logging
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from flask import Blueprint, Response, request
from itsdangerous import BadData, URLSafeSerializer
from werkzeug.exceptions import NotFound

from bot.github.errors import GitHubError
from bot.github.manifest import app_manifest, convert, creation_url, web_url
from bot.service.context import Service
from bot.service.credentials import Credentials, store_credentials
from bot.service.web.pages import html
from bot.service.web.pages.setup_form import FormError, manifest, read_form

_log = logging.getLogger(__name__)

_CLOSED = "Gantry is set up, so this page is closed."
_WRONG_LINK = "This is not the set-up link. Gantry prints the link each time that it starts."
_START_AGAIN = "If GitHub lists the new App, delete it there. Then open the set-up link again."


def setup_link(service: Service) -> str:
    """The same link across restarts, until the App exists."""
    file = _key_file(service)
    with NamedTemporaryFile("w", dir=file.parent) as draft, suppress(FileExistsError):
        draft.write(secrets.token_urlsafe(24))
        draft.flush()
        file.hardlink_to(draft.name)
    settings = service.settings
    host = "localhost" if settings.host in ("0.0.0.0", "::") else settings.host
    local = f"http://{f'[{host}]' if ':' in host else host}:{settings.port}"
    return f"{settings.public_url or local}/setup/{_key(service)}"


def blueprint(service: Service) -> Blueprint:
    routes = Blueprint("setup", __name__)

    @routes.get("/")
    def home() -> Response:
        if service.credentials:
            return html.message("Gantry is running", "Its reports are on your pull requests.")
        return html.message(
            "Gantry needs setting up", "Open the link that it printed at its start."
        )

    @routes.route("/setup/<key>", methods=["GET", "POST"])
    def ask(key: str) -> Response:
        if not secrets.compare_digest(key.encode(), _key(service).encode()):
            raise NotFound(_WRONG_LINK)
        try:
            return _send_to_github(service) if request.method == "POST" else _form(service)
        except FormError as error:
            return _form(service, error)

    @routes.get("/setup/created")
    def created() -> Response:
        try:
            api_url, public_url = _signer(service).loads(request.args.get("state", ""))
        except BadData:
            raise NotFound(_WRONG_LINK) from None
        return _take_credentials(service, api_url, public_url)

    return routes


def _form(service: Service, error: FormError | None = None) -> Response:
    suggested = {
        "public_url": service.settings.public_url or "",
        "organisation": "",
        "github_url": web_url(service.settings.github_api_url),
    }
    return html.page(
        "setup",
        400 if error else 200,
        values=suggested | request.form.to_dict(),
        errors={error.field: str(error)} if error else {},
        permissions=app_manifest()["default_permissions"],
    )


def _send_to_github(service: Service) -> Response:
    choices = read_form(request.form, service.settings.github_api_url)
    # The browser comes back by the way that it came, which works even before the public URL does.
    origin = request.origin if request.origin not in (None, "null") else request.host_url[:-1]
    here = choices.public_url if choices.public_url.startswith(f"{origin}/") else origin
    state = _signer(service).dumps([choices.api_url, choices.public_url])
    fields = {"manifest": json.dumps(manifest(choices, f"{here}/setup/created"))}
    return html.hand_over(creation_url(choices.api_url, choices.organisation, state), fields)


def _take_credentials(service: Service, api_url: str, public_url: str) -> Response:
    try:
        app = convert(api_url, request.args.get("code", ""))
    except GitHubError as error:
        return _failed(f"{error}. Reload to try once more.", 502)
    if not app.webhook_secret:
        return _failed("GitHub made no webhook secret.", 502)
    found = Credentials(str(app.id), app.pem, app.webhook_secret, api_url, public_url)
    try:
        store_credentials(service.settings, found)
    except OSError as error:
        return _failed(f"The credentials could not be stored ({error.strerror}).", 500)
    _key_file(service).unlink(missing_ok=True)
    _log.info("The App was created", extra={"app": app.slug})
    return html.page("created", slug=app.slug, install=f"{app.html_url}/installations/new")


def _failed(cause: str, status: int) -> Response:
    return html.message("Set-up did not finish", f"{cause}\n\n{_START_AGAIN}", status)


def _signer(service: Service) -> URLSafeSerializer:
    """Carries the choices through GitHub and back, without showing it the link's key."""
    return URLSafeSerializer(_key(service))


def _key(service: Service) -> str:
    if service.credentials:
        raise NotFound(_CLOSED)
    try:
        return _key_file(service).read_text()
    except FileNotFoundError:
        raise NotFound(_WRONG_LINK) from None


def _key_file(service: Service) -> Path:
    return service.settings.home / "setup-key"
