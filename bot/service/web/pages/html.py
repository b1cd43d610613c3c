"""Render pages that load nothing, leak no link, and show other people's text as text."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

from flask import Response
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from bot.report.text import counted, printable_lines

_STYLE = files(__package__).joinpath("templates/style.css").read_text("utf-8")
_SUBMIT = "document.forms[0].submit()"
_DIFF_CLASSES = {"+": "added", "-": "removed", "@": "place"}


def _allowed(inline: str) -> str:
    return f"'sha256-{b64encode(sha256(inline.encode()).digest()).decode()}'"


_BASE_POLICY = (
    f"default-src 'none'; style-src {_allowed(_STYLE)}; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": f"{_BASE_POLICY}; form-action 'self'",
    "Cache-Control": "no-store",
    # Paths hold the keys. `no-referrer` would also blank the Origin of the set-up's forms.
    "Referrer-Policy": "strict-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex, nofollow",
}


def page(template: str, status: int = 200, **context: object) -> Response:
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
    jinja.globals["style"] = Markup(_STYLE)
    jinja.filters |= {"counted": counted, "diff": _diff}
    return jinja


def _as_text(value: object) -> str:
    return value if isinstance(value, Markup) else printable_lines(str(value))


def _diff(patch: str) -> Markup:
    lines = printable_lines(patch.removesuffix("\n")).split("\n")
    spans = (Markup('<span class="{}">{}\n</span>').format(_kind(line), line) for line in lines)
    return Markup('<pre class="diff"><code>{}</code></pre>').format(Markup().join(spans))


def _kind(line: str) -> str:
    if line.startswith(("diff --git ", "--- a/", "+++ b/", "--- /dev/null", "+++ /dev/null")):
        return "file"
    return _DIFF_CLASSES.get(line[:1], "same")
