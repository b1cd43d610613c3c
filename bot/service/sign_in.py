"""The console's one-time links and sessions. Whoever can write to the database is an operator.

Only digests are stored, so a backup lets nobody in. Any web process can check them.
"""

import secrets
from hashlib import sha256
from typing import Literal

import sqlalchemy as sa

from bot.journal.tables import metadata
from bot.service.database import now

LINK_SECONDS = 10 * 60
SESSION_SECONDS = 12 * 3600

_Kind = Literal["link", "session"]

keys = sa.Table(
    "console_keys",
    metadata,
    sa.Column("digest", sa.String(64), primary_key=True),
    sa.Column("kind", sa.String(16), nullable=False),
    sa.Column("expires", sa.Double, nullable=False),
)


def make_link_key(engine: sa.Engine) -> str:
    with engine.begin() as db:
        db.execute(keys.delete().where(keys.c.expires < now(db)))
        return _issue(db, "link", LINK_SECONDS)


def is_valid(engine: sa.Engine, kind: _Kind, key: str) -> bool:
    with engine.connect() as db:
        return bool(db.scalar(sa.select(keys.c.kind).where(*_matches(db, kind, key))))


def open_session(engine: sa.Engine, link_key: str) -> str | None:
    """Spend the link. Of two who try at once, one gets the session."""
    with engine.begin() as db:
        is_spent = db.execute(keys.delete().where(*_matches(db, "link", link_key))).rowcount
        return _issue(db, "session", SESSION_SECONDS) if is_spent else None


def close_session(engine: sa.Engine, key: str) -> None:
    with engine.begin() as db:
        db.execute(keys.delete().where(*_matches(db, "session", key)))


def close_all(engine: sa.Engine) -> None:
    """Every session, and every link that is not yet used."""
    with engine.begin() as db:
        db.execute(keys.delete())


def _issue(db: sa.Connection, kind: _Kind, seconds: float) -> str:
    key = secrets.token_urlsafe(32)
    db.execute(keys.insert().values(digest=_digest(key), kind=kind, expires=now(db) + seconds))
    return key


def _matches(db: sa.Connection, kind: _Kind, key: str) -> list[sa.ColumnElement[bool]]:
    return [keys.c.digest == _digest(key), keys.c.kind == kind, keys.c.expires > now(db)]


def _digest(key: str) -> str:
    return sha256(key.encode(errors="replace")).hexdigest()
