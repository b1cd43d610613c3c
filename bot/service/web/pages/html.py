"""Render pages that load nothing, leak no link, and show other people's text as text."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from urllib.parse import quote

from flask import Response, request
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from bot.report.text import clip, counted, printable_lines
from bot.service.web.pages import code

# How often a page asks for news. Without scripts it reloads a tenth as often.
BUSY_SECONDS, IDLE_SECONDS = 2, 20

_STYLE = files(__package__).joinpath("templates/style.css").read_text("utf-8")
_LIVE = files(__package__).joinpath("templates/live.js").read_text("utf-8")
_SUBMIT = "document.forms[0].submit()"


def _allowed(inline: str) -> str:
    return f"'sha256-{b64encode(sha256(inline.encode()).digest()).decode()}'"


_BASE_POLICY = (
    f"default-src 'none'; style-src {_allowed(_STYLE)}; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": (
        f"{_BASE_POLICY}; form-action 'self'; script-src {_allowed(_LIVE)}; connect-src 'self'"
    ),
    "Cache-Control": "no-store",
    # Paths hold the keys. `no-referrer` would also blank the Origin of the set-up's forms.
    "Referrer-Policy": "strict-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex, nofollow",
}


def page(template: str, status: int = 200, **context: object) -> Response:
    """With `poll` in the context, the page updates itself in place every so many seconds."""
    html = _environment().get_template(f"{template}.html.j2").render(context)
    return Response(html, status, mimetype="text/html")


def message(title: str, text: str, status: int = 200) -> Response:
    return page("message", status, title=title, text=text)


def hand_over(action: str, fields: dict[str, str]) -> Response:
    """A page that posts a form to another site at once, or at a click where scripts are off."""
    response = page("hand_over", action=action, fields=fields, script=Markup(_SUBMIT))
    # No `form-action`: browsers hold the other site's redirects to it too, as to a sign-in.
    response.headers["Content-Security-Policy"] = f"{_BASE_POLICY}; script-src {_allowed(_SUBMIT)}"
    return response


def address(path: str, folder: str = "./") -> str:
    """Of `path` with this request's query. Relative, so that it holds behind any proxy."""
    query = request.query_string.decode(errors="replace")
    return f"{folder}{quote(path.rpartition('/')[2])}{'?' * bool(query)}{query}"


def protect(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


@cache
def _environment() -> Environment:
    jinja = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.globals |= {
        "style": Markup(_STYLE),
        "live": Markup(_LIVE),
        "own_address": lambda: address(request.path),
    }
    jinja.globals |= {"poll": None, "poll_url": None}
    jinja.filters |= {"clip": clip, "counted": counted, "digest": _digest, "with_code": _with_code}
    jinja.filters |= {"diff": code.diff, "passage": code.passage}
    return jinja


def _as_text(value: object) -> str:
    return value if isinstance(value, Markup) else printable_lines(str(value))


def _with_code(sentence: str) -> Markup:
    """For Gantry's own sentence, which has backticks around names and commands."""
    parts = enumerate(printable_lines(sentence).split("`"))
    return Markup().join(
        Markup("<code>{}</code>").format(one) if n % 2 else one for n, one in parts
    )


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:12]
