"""Open the journal that the settings name, and read a run from it. Neither needs a repository."""

from sqlalchemy.exc import DBAPIError

from bot.cli.common import BadInput
from bot.journal.database import SchemaError, connect, migrate
from bot.journal.replay import UnreadableRun
from bot.journal.state import RunState
from bot.journal.store import Journal, UnknownRun
from bot.run.folder import is_owned
from bot.settings import Settings, SettingsError

LOCAL = "local:"


def open_journal() -> tuple[Settings, Journal]:
    try:
        settings = Settings.load()
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        migrate(engine := connect(settings.database_url))
    except (SettingsError, SchemaError, OSError) as error:
        raise BadInput(str(error)) from error
    except DBAPIError as error:
        raise BadInput(f"The journal can't be opened: {error.orig}") from error
    return settings, Journal(engine)


def read_run(settings: Settings, journal: Journal, run_id: str) -> RunState:
    """A local run is `interrupted` if its owner has died."""
    # Asked first, since an owner that ends normally writes its last event before it leaves.
    is_alive = run_id.isalnum() and is_owned(settings.home, run_id)
    try:
        state = journal.state(run_id)
    except UnknownRun:
        raise BadInput(f"There is no run {run_id!r}.") from None
    except UnreadableRun as error:
        raise BadInput(str(error)) from None
    if state.status == "running" and state.request.subject.startswith(LOCAL) and not is_alive:
        state.status = "interrupted"
    return state
