"""What every part of the service is handed."""

import threading
from urllib.parse import quote

from bot.agents.operator import Operator
from bot.github.app import App
from bot.journal.store import Journal
from bot.service.credentials import Credentials, load_credentials
from bot.service.database import open_database
from bot.service.queue import JobQueue
from bot.settings import Settings, SettingsError


class NotConfigured(Exception):
    """There are no App credentials yet."""


class Service:
    """One for each process, shared by its threads. Making it opens no connection."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.operator = Operator.load(settings.operator_file)
        self.engine = open_database(settings)
        self.journal = Journal(self.engine)
        self.jobs = JobQueue(self.journal)
        self.leaving = threading.Event()  # Set once the process has been asked to stop.
        self._credentials: Credentials | None = None
        self._app: App | None = None
        self._lock = threading.Lock()

    @property
    def credentials(self) -> Credentials | None:
        """Looked for afresh until there are some, so that set-up needs no restart."""
        self._credentials = self._credentials or load_credentials(self.settings)
        return self._credentials

    @property
    def app(self) -> App:
        with self._lock:
            if self._app is None:
                if (found := self.credentials) is None:
                    raise NotConfigured
                try:
                    self._app = App(found.app_id, found.private_key, found.api_url)
                except ValueError as error:
                    raise SettingsError(f"GITHUB_PRIVATE_KEY_FILE: {error}") from None
            return self._app

    @property
    def public_url(self) -> str | None:
        found = self.credentials
        return self.settings.public_url or (found.public_url if found else None)

    @property
    def sandbox(self) -> str:
        return self.settings.sandbox or "bwrap"

    def secrets(self) -> list[str]:
        """The service's own, which nothing that it writes may show."""
        found = self.credentials
        values = found.secrets if found else []
        if token := self.settings.metrics_token:
            values.append(token.get_secret_value())
        # With its neighbours in the URL, since a password may be an ordinary word.
        if password := self.engine.url.password:
            values += [f":{password}@", f":{quote(password, safe='')}@"]
        return values
