from importlib import import_module

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from bot.journal.database import connect, migrate
from bot.journal.tables import metadata


def test_the_migrations_make_exactly_the_tables_of_the_models(database_url):
    import_module("bot.service.processes")  # Every part of the service adds its tables on import.
    engine = connect(database_url)
    migrate(engine)
    with engine.connect() as db:
        context = MigrationContext.configure(db, opts={"compare_server_default": True})
        assert compare_metadata(context, metadata) == []
    engine.dispose()
