"""Find out whether a public URL leads to this service, by the way that deliveries will take."""

import hmac

import requests

from bot.github.causes import why_unanswered

HEADER = "X-Gantry-Probe"
_SECONDS = 5


def proof(key: str) -> str:
    """What only this service can answer. The key can't be worked out from it."""
    return hmac.new(key.encode(), b"public URL", "sha256").hexdigest()


def problem(public_url: str, key: str) -> str | None:
    """The request holds no secret, since a stranger may be at that address."""
    url = f"{public_url}/webhook"
    try:
        # GitHub follows no redirect either.
        with requests.post(
            url,
            json={},
            headers={HEADER: "1"},
            timeout=_SECONDS,
            allow_redirects=False,
            stream=True,
        ) as answer:
            status, headers = answer.status_code, answer.headers
    except OSError as error:
        return f"Gantry got no answer from {url} ({why_unanswered(error)})."
    except ValueError:
        return f"{url} is not an address that can be called."
    if headers.get(HEADER) == proof(key):
        return None
    if 300 <= status < 400:
        place = headers.get("Location", "another address").partition("?")[0][:200]
        return f"{url} redirects to {place}, and GitHub follows no redirect."
    return f"Something other than this Gantry answers at {url}, with status {status}."
