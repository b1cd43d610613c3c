"""What the conversation keeps in the database. Only a pull request's own jobs add its rows."""

import time
from dataclasses import asdict, dataclass

import sqlalchemy as sa

from bot.journal.tables import runs
from bot.service.conversation.place import Place
from bot.service.conversation.tables import answers, reports

_ANSWERS_KEPT_SECONDS = 30 * 24 * 3600  # GitHub can redeliver for a week at most.


@dataclass(frozen=True)
class Answer:
    refused: bool = False
    reply: str = ""  # Markdown. Empty where the report or a reaction says it all.


def recall_answer(engine: sa.Engine, request_id: str) -> Answer | None:
    found = sa.select(answers.c.refused, answers.c.reply).where(answers.c.request == request_id)
    with engine.connect() as db:
        row = db.execute(found).one_or_none()
    return Answer(*row) if row else None


def keep_answer(engine: sa.Engine, request_id: str, answer: Answer) -> None:
    now = time.time()
    with engine.begin() as db:
        db.execute(answers.delete().where(answers.c.at < now - _ANSWERS_KEPT_SECONDS))
        db.execute(answers.insert().values(request=request_id, at=now, **asdict(answer)))


def expect_report(engine: sa.Engine, place: Place) -> None:
    """Note that a report will be owed. Done before a run changes, so that no crash loses it."""
    row = {**place.model_dump(), "due": time.time()}
    with engine.begin() as db:
        if not db.execute(_update(place).values(row)).rowcount:
            db.execute(reports.insert().values(subject=place.subject, **row))


def current_place(engine: sa.Engine, place: Place) -> Place:
    """`place` under the installation that last asked: reinstalling the App changes its id."""
    found = sa.select(reports.c.installation).where(reports.c.subject == place.subject)
    with engine.connect() as db:
        return place.model_copy(update={"installation": db.scalar(found) or place.installation})


def checked_head(engine: sa.Engine, place: Place) -> str | None:
    found = sa.select(reports.c.head).where(reports.c.subject == place.subject)
    with engine.connect() as db:
        head: str | None = db.scalar(found)
    return head


def is_owed(engine: sa.Engine, place: Place) -> bool:
    with engine.connect() as db:
        return bool(db.scalar(sa.select(reports.c.due).where(reports.c.subject == place.subject)))


def note_report(engine: sa.Engine, place: Place, **columns: str | float | None) -> None:
    with engine.begin() as db:
        db.execute(_update(place).values(columns))


def take_due_reports(engine: sa.Engine, again_after: float) -> list[Place]:
    """The pull requests whose run has stopped and is not yet reported as such."""
    now = time.time()
    active = sa.exists().where(runs.c.active_subject == reports.c.subject)
    take = reports.update().where(reports.c.due <= now, ~active).values(due=now + again_after)
    return _places(engine, take)


def take_owed_reports(engine: sa.Engine, installation: int, gained: list[int]) -> list[Place]:
    """Those that an installation can now deliver. It takes over the repositories it `gained`."""
    covered = (reports.c.installation == installation) | reports.c.repository_id.in_(gained)
    take = reports.update().where(reports.c.due > 0, covered).values(installation=installation)
    return _places(engine, take)


def _places(engine: sa.Engine, take: sa.Update) -> list[Place]:
    with engine.begin() as db:
        return [
            Place.model_validate(row)
            for row in map(dict, db.execute(take.returning(reports)).mappings())
        ]


def runs_of(engine: sa.Engine, place: Place) -> list[str]:
    """Newest first."""
    found = sa.select(runs.c.id).where(runs.c.subject == place.subject)
    with engine.connect() as db:
        return list(db.scalars(found.order_by(runs.c.created.desc())))


def _update(place: Place) -> sa.Update:
    return reports.update().where(reports.c.subject == place.subject)
