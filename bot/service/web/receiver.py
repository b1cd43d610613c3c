"""`POST /webhook`: check a delivery, store it, and only then answer."""

import json
import logging
import re
import time
from contextlib import suppress
from functools import partial
from typing import IO, Any
from urllib.parse import parse_qs

from flask import Blueprint, Response, request
from werkzeug.exceptions import (
    BadRequest,
    HTTPException,
    RequestEntityTooLarge,
    ServiceUnavailable,
    Unauthorized,
)

from bot.github.errors import PayloadError
from bot.github.webhooks import signature_matches
from bot.service import logs
from bot.service.context import Service
from bot.service.pulls.router import Delivery, route_delivery
from bot.service.web.deadline import Deadline
from bot.service.web.metrics import Metrics

_log = logging.getLogger(__name__)

MAX_DELIVERY_BYTES = 25 * 1024 * 1024
_BLOCK_BYTES = 64 * 1024
_NAME = re.compile(r"[\w.:-]{1,128}", re.ASCII)
_REFUSALS = {400: "malformed", 401: "forged", 413: "too_large", 503: "unavailable"}


def blueprint(service: Service, deadline: Deadline, metrics: Metrics) -> Blueprint:
    routes = Blueprint("receiver", __name__)

    @routes.post("/webhook")
    def webhook() -> Response:
        started = time.perf_counter()
        with logs.about(delivery=_header("X-GitHub-Delivery") or ""):
            try:
                outcome = _receive(service, deadline)
                status, text = 202 if outcome == "queued" else 200, outcome
            except HTTPException as refusal:
                status, text = refusal.code or 400, refusal.description or ""
                outcome = _REFUSALS[status]
            level = logging.INFO if status < 400 else logging.WARNING
            said = {"event": _header("X-GitHub-Event") or "", "status": status}
            _log.log(level, "Delivery: %s", text, extra=said)
        metrics.count_delivery(outcome, time.perf_counter() - started)
        answer = Response(f"{text}\n", status, mimetype="text/plain")
        if status == 413:
            answer.call_on_close(partial(_discard, request.input_stream))
        return answer

    return routes


def _discard(body: IO[bytes]) -> None:
    """Most senders read the answer only once they have written, and would see a broken pipe."""
    with suppress(OSError):
        for _ in range(2 * MAX_DELIVERY_BYTES // _BLOCK_BYTES):
            if not body.read(_BLOCK_BYTES):
                return


def _receive(service: Service, deadline: Deadline) -> str:
    body = _signed_body(service)
    delivery_id, name = _header("X-GitHub-Delivery"), _header("X-GitHub-Event")
    if not (delivery_id and name):
        raise BadRequest("X-GitHub-Delivery or X-GitHub-Event is missing or malformed.")
    delivery = Delivery(id=delivery_id, event=name, payload=_payload(body))
    try:
        event = delivery.parse()
    except PayloadError as error:
        raise BadRequest(str(error)) from None
    if event is None:
        return "ignored"
    is_new = deadline.call(lambda: route_delivery.enqueue(service.jobs, delivery, once=delivery_id))
    return "queued" if is_new else "repeat"


def _header(name: str) -> str | None:
    value = request.headers.get(name, "")
    return value if _NAME.fullmatch(value) else None


def _signed_body(service: Service) -> bytes:
    # One byte more, since a body of unstated length is cut off at the limit without an error.
    request.max_content_length = MAX_DELIVERY_BYTES + 1
    too_large = (request.content_length or 0) > MAX_DELIVERY_BYTES
    if too_large or len(body := request.get_data(cache=False)) > MAX_DELIVERY_BYTES:
        raise RequestEntityTooLarge("A delivery may have 25 MB at most.")
    if (credentials := service.credentials) is None:
        raise ServiceUnavailable("Gantry has no App credentials yet. Its log says what it needs.")
    signature = request.headers.get("X-Hub-Signature-256")
    if not signature_matches(credentials.webhook_secret, body, signature):
        raise Unauthorized("X-Hub-Signature-256 doesn't match the webhook secret.")
    return body


def _payload(body: bytes) -> dict[str, Any]:
    try:
        # Told by the signed body, since curl labels JSON as a form unless told otherwise.
        is_form = body.startswith(b"payload=")
        payload = json.loads(parse_qs(body.decode())["payload"][0] if is_form else body)
    except (ValueError, KeyError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise BadRequest("The body is not a JSON object.")
    return payload
