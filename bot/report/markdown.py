"""Jinja for GitHub's Markdown: a value is text unless a filter has made Markdown of it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from bot.report.text import clip, code, counted, fenced, fit_items, inline, tail_of

_PROSE = 2000  # Characters of any one value.
_NAME = 200


@dataclass(frozen=True)
class Listing:
    """A part of a report that can grow without bound. Its items are rendered on demand."""

    noun: str
    total: int
    items: Iterable[str]
    between: str = "\n"


@cache
def environment() -> Environment:
    jinja = Environment(
        loader=PackageLoader("bot.report"),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters |= {
        "clip": clip,
        "counted": counted,
        "code": lambda text: Markup(name(text)),
        "lines": lambda text: Markup("<br>".join(map(inline, clip(text, _PROSE).splitlines()))),
        "log": lambda log: Markup(fenced(tail_of(log), "text")),
    }
    return jinja


def name(text: str) -> str:
    return code(clip(text, _NAME))


def share(listings: Mapping[str, Listing], limit: int) -> dict[str, Markup]:
    """Fit listings into `limit` bytes. Short ones stay whole, and long ones split the rest."""
    items = {key: list(_up_to(each, limit)) for key, each in listings.items()}
    shortest_first = sorted(items, key=lambda key: _size("".join(items[key])))
    fitted = {}
    for place, key in enumerate(shortest_first):
        each, room = listings[key], limit // (len(listings) - place)
        fitted[key] = Markup(fit_items(items[key], each.total, room, each.noun, each.between))
        limit -= _size(fitted[key])
    return fitted


def _up_to(listing: Listing, limit: int) -> Iterator[str]:
    for item in listing.items:
        yield str(item).strip()
        limit -= _size(item)
        if limit < 0:
            return


def _as_text(value: object) -> Markup:
    return value if isinstance(value, Markup) else Markup(inline(clip(str(value), _PROSE)))


def _size(text: str) -> int:
    return len(text.encode())
