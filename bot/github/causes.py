"""Why a request failed, in words for a person."""

import json
import socket
import ssl

import requests

_LONGEST = 300


def why_unanswered(error: OSError) -> str:
    """What lies under an error of `requests`, whose own text is a dump that holds the URL."""
    if isinstance(error, requests.Timeout):
        return "it timed out"
    cause: BaseException | None = error
    while isinstance(cause, requests.RequestException) or not isinstance(cause, OSError | None):
        cause = cause.__context__
    match cause:
        case ssl.SSLCertVerificationError():
            return (
                f"its certificate is not trusted: {cause.verify_message.rstrip('.')}. "
                "For a private authority, name its certificate's file in REQUESTS_CA_BUNDLE"
            )
        case ssl.SSLError():
            return "the TLS handshake failed"
        case socket.gaierror():
            return "its name was not found"
        case OSError():
            said = cause.strerror or str(cause)
            return said[:1].lower() + said[1:]
    return "the connection broke"


def why_refused(body: str) -> str:
    """The messages in GitHub's JSON. Any other body, such as a proxy's error page, gives none."""
    try:
        refusal = json.loads(body)
    except ValueError:
        return ""
    if not isinstance(refusal, dict):
        return ""
    errors = refusal.get("errors") or []
    details = map(_detail, errors if isinstance(errors, list) else [errors])
    return ": ".join(filter(None, [_detail(refusal), "; ".join(details)]))[:_LONGEST]


def _detail(error: object) -> str:
    """Such as "A pull request already exists", or "base invalid" where there is no message."""
    if not isinstance(error, dict):
        return str(error)
    named = (str(error[key]) for key in ("field", "code") if key in error)
    return str(error.get("message") or " ".join(named))
