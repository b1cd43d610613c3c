"""One line for each record, with the ids of the work that it belongs to and without secrets."""

import json
import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from functools import lru_cache

from bot.agents.secrets import Secrets
from bot.service.database import DATABASE_DOWN
from bot.settings import Settings, SettingsError

_ids: ContextVar[Mapping[str, str] | None] = ContextVar("ids", default=None)
_ON_EVERY_RECORD = {*vars(logging.makeLogRecord({})), "message", "asctime"}


def current() -> dict[str, str]:
    return dict(_ids.get() or {})


@contextmanager
def about(**ids: str) -> Iterator[None]:
    """Add ids to whatever this thread logs meanwhile, and to the logs of the jobs it queues."""
    token = _ids.set(current() | ids)
    try:
        yield
    finally:
        _ids.reset(token)


@contextmanager
def failing_alone(**ids: str) -> Iterator[None]:
    """Log an error and go on, so that one bad item of a sweep doesn't stop the others."""
    with about(**ids):
        try:
            yield
        except DATABASE_DOWN:
            raise
        except Exception:
            logging.getLogger(__name__).exception("Passed over after an error")


def configure(settings: Settings, secrets: Callable[[], Iterable[str]]) -> None:
    as_text = settings.log_format == "text" if settings.log_format else sys.stderr.isatty()
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(as_text, secrets))
    # Libraries stay at warnings: some print whole requests and answers below that.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("bot").setLevel(settings.log_level.upper())
    for name in ("dbos", "gunicorn.error"):
        library = logging.getLogger(name)
        library.handlers, library.propagate = [handler], False
        library.setLevel(logging.WARNING)


class Formatter(logging.Formatter):
    def __init__(self, as_text: bool, secrets: Callable[[], Iterable[str]]) -> None:
        super().__init__()
        self._as_text = as_text
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        at = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        head = {"time": at, "level": record.levelname.lower(), "logger": record.name}
        message = self._redact(record.getMessage())
        fields = current() | {
            name: value if isinstance(value, int | float) else self._redact(str(value))
            for name, value in vars(record).items()
            if name not in _ON_EVERY_RECORD and record.name.startswith("bot")
        }
        trace = self._redact(self.formatException(record.exc_info)) if record.exc_info else ""
        if not self._as_text:
            extra = {"exception": trace} if trace else {}
            return json.dumps({**head, "message": message, **fields, **extra})
        pairs = " ".join(f"{name}={value}" for name, value in fields.items())
        lines = [f"{at[11:19]} {head['level']:<7} {message}  {pairs}".rstrip(), *trace.splitlines()]
        return "\n    ".join(map(_printable, lines))

    def _redact(self, text: str) -> str:
        values: Iterable[str] = ()
        with suppress(SettingsError):  # Credentials that can't be read can't be leaked.
            values = self._secrets()
        return _redactor(tuple(values)).redact(text)


_redactor = lru_cache(maxsize=1)(Secrets)


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
