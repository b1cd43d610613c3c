"""Create the GitHub App from a one-time link, through GitHub's manifest flow."""

import json
import secrets
from urllib.parse import urlencode

from flask import Blueprint, Response, request
from itsdangerous import BadData, URLSafeSerializer
from werkzeug.exceptions import NotFound

from bot.github.errors import GitHubError
from bot.github.manifest import app_manifest, apps_url, check_api, creation_url, web_url
from bot.service.context import Service
from bot.service.web.pages import html, setup_probe
from bot.service.web.pages.setup_background import UnderWay
from bot.service.web.pages.setup_conversion import Conversion, Interrupted, Unstored, Unusable
from bot.service.web.pages.setup_delivery import FirstDelivery
from bot.service.web.pages.setup_form import Choices, FormError, manifest, read_form
from bot.service.web.pages.setup_key import Receipt, current_key, load_receipt, make_key

_CLOSED = "Gantry is set up, so this page is closed."
_WRONG_LINK = "This is not the set-up link. Gantry prints the link each time that it starts."


def setup_link(service: Service) -> str:
    """The same link across restarts, until the App exists."""
    settings = service.settings
    return f"{settings.public_url or settings.local_url}/setup/{make_key(service)}"


def blueprint(service: Service) -> Blueprint:
    routes = Blueprint("setup", __name__)
    conversion, delivery = Conversion(service), FirstDelivery(service)

    @routes.before_app_request
    def answer_probe() -> Response | None:
        is_probe = _is_delivery() and setup_probe.HEADER in request.headers
        if is_probe and not service.credentials and (key := current_key(service)):
            return Response(status=204, headers={setup_probe.HEADER: setup_probe.proof(key)})
        return None

    @routes.after_app_request
    def watch_deliveries(response: Response) -> Response:
        if _is_delivery() and response.status_code in (200, 202):
            delivery.note_arrival()
        return response

    @routes.route("/setup/<key>", methods=["GET", "POST"])
    def ask(key: str) -> Response:
        if not secrets.compare_digest(key.encode(), _key(service).encode()):
            raise _refusal(service)
        if receipt := load_receipt(service):
            return _closed(receipt)
        return _send_to_github(service, key) if request.method == "POST" else _form(service)

    @routes.route("/setup/created", methods=["GET", "POST"])
    def created() -> Response:
        key, code = _key(service), request.args.get("code", "")
        if not (code and (choices := _read_state(key))):
            raise _refusal(service)
        if not service.credentials and (page := _convert(conversion, key, code, choices)):
            return page
        if not (receipt := load_receipt(service)):
            raise _refusal(service)
        if code != receipt.code:
            return _closed(receipt, surplus=choices)
        if request.method == "POST":
            delivery.send_again()
            return Response(status=303, headers={"Location": _last_page(receipt)})
        progress = delivery.progress()
        poll = html.BUSY_SECONDS if progress.state == "waiting" else None
        return html.page("created", app=receipt, delivery=progress, poll=poll)

    return routes


def _is_delivery() -> bool:
    return (request.method, request.path) == ("POST", "/webhook")


def _form(service: Service, error: FormError | None = None, doubted: str = "") -> Response:
    """`doubted` is a public URL that failed its check, and that the person may insist on."""
    suggested = {
        "public_url": service.settings.public_url or "",
        "organisation": "",
        "github_url": web_url(service.settings.github_api_url),
    }
    page = html.page(
        "setup",
        400 if error else 200,
        values=suggested | request.form.to_dict(),
        errors={error.field: str(error)} if error else {},
        doubted=doubted,
        permissions=app_manifest()["default_permissions"],
    )
    page.headers["Referrer-Policy"] = "same-origin"  # For `_own_address`.
    return page


def _send_to_github(service: Service, key: str) -> Response:
    """Whatever can be checked is checked now, while there is no App to clean up."""
    try:
        choices = read_form(request.form, service.settings.github_api_url)
        if any(key.lower() in str(choice).lower() for choice in vars(choices).values()):
            raise FormError("public_url", "Leave the set-up link out. It is a secret.")
        _check_github(choices.api_url)
    except FormError as error:
        return _form(service, error)
    insists = request.form.get("insist") == choices.public_url
    if not insists and (problem := setup_probe.problem(choices.public_url, key)):
        return _form(service, FormError("public_url", problem), doubted=choices.public_url)
    fields = {"manifest": json.dumps(manifest(choices, f"{_own_address(choices)}/setup/created"))}
    action = creation_url(choices.api_url, choices.organisation, _state(key, choices))
    return html.hand_over(action, fields)


def _check_github(api_url: str) -> None:
    try:
        check_api(api_url)
    except GitHubError as error:
        raise FormError("github_url", f"Gantry can't use the API at {api_url}. {error}.") from None


def _own_address(choices: Choices) -> str:
    """The browser comes back by the way that it came, which works even if the public URL doesn't.

    Only the browser knows that way: a proxy may have changed the scheme, the host and the path.
    """
    if (came_from := (request.referrer or "").partition("?")[0]).endswith(request.path):
        return came_from.removesuffix(request.path)
    origin = request.origin if request.origin not in (None, "null") else request.host_url[:-1]
    return choices.public_url if choices.public_url.startswith(f"{origin}/") else str(origin)


def _convert(conversion: Conversion, key: str, code: str, choices: Choices) -> Response | None:
    """The page to show, for as long as the service has no App."""
    try:
        conversion.finish(key, code, choices)
    except UnderWay as waiting:
        return html.page("converting", 202, seconds=round(waiting.seconds))
    except (Interrupted, Unstored, Unusable) as error:
        return html.page(
            "unfinished",
            500 if isinstance(error, Unstored) else 502,
            cause=error,
            is_unstored=isinstance(error, Unstored),
            is_final=isinstance(error, Unusable),
            apps_url=apps_url(choices.api_url, choices.organisation),
        )
    return None


def _closed(receipt: Receipt, surplus: Choices | None = None) -> Response:
    """`surplus` is what another tab chose, for an App that came too late."""
    return html.page(
        "closed",
        404,
        app=receipt,
        last_page=_last_page(receipt),
        surplus_url=surplus and apps_url(surplus.api_url, surplus.organisation),
    )


def _last_page(receipt: Receipt) -> str:
    """Relative, since a proxy may serve these pages under a path of its own."""
    query = {"code": receipt.code, "state": _state(receipt.key, receipt.choices)}
    return f"created?{urlencode(query)}"


def _state(key: str, choices: Choices) -> str:
    """Carries the choices through GitHub and back, without showing it the link's key."""
    return URLSafeSerializer(key).dumps([choices.api_url, choices.public_url, choices.organisation])


def _read_state(key: str) -> Choices | None:
    try:
        api_url, public_url, *rest = URLSafeSerializer(key).loads(request.args.get("state", ""))
    except BadData:
        return None
    # A set-up that began before an upgrade has no third item.
    return Choices(public_url, api_url, rest[0] if rest else None)


def _key(service: Service) -> str:
    if key := current_key(service):
        return key
    raise _refusal(service)


def _refusal(service: Service) -> NotFound:
    return NotFound(_CLOSED if service.credentials else _WRONG_LINK)
