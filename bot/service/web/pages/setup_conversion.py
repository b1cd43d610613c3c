"""Trade the code that GitHub sent the browser back with for the App's credentials."""

import logging

from bot.github.errors import GitHubError, NotFound
from bot.github.manifest import CreatedApp, convert
from bot.service.context import Service
from bot.service.credentials import Credentials
from bot.service.web.pages.setup_background import Background
from bot.service.web.pages.setup_form import Choices
from bot.service.web.pages.setup_key import Receipt, close, taking_turns

_log = logging.getLogger(__name__)


class Interrupted(Exception):
    """GitHub didn't hand the credentials over, and the code may still be good."""


class Unstored(Exception):
    """The credentials can't be written. Any that were fetched are kept in memory."""


class Unusable(Exception):
    """No further attempt can get this App's credentials."""


class Conversion:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._background = Background[None]()
        self._fetched: dict[str, CreatedApp] = {}  # By code, which works only once.

    def finish(self, key: str, code: str, choices: Choices) -> None:
        """Returns once the service has an App: this one, or one that came first.

        Raises UnderWay until then, or one of the errors above.
        """
        self._background.result(code, lambda: self._take(key, code, choices))

    def _take(self, key: str, code: str, choices: Choices) -> None:
        try:
            with taking_turns(self._service):
                if not self._service.credentials:
                    self._store(self._fetch(code, choices), key, code, choices)
        except OSError as error:
            raise Unstored(f"{self._service.settings.home}: {error.strerror}") from None

    def _fetch(self, code: str, choices: Choices) -> CreatedApp:
        if code not in self._fetched:
            try:
                self._fetched[code] = convert(choices.api_url, code)
            except NotFound:
                raise Unusable("Its one-time code has expired, or was used already") from None
            except GitHubError as error:
                _log.warning("The App's credentials could not be fetched: %s", error)
                raise Interrupted(str(error)) from None
        return self._fetched[code]

    def _store(self, app: CreatedApp, key: str, code: str, choices: Choices) -> None:
        if not app.webhook_secret:
            raise Unusable("It made no webhook secret")
        credentials = Credentials(
            str(app.id),
            app.pem,
            app.webhook_secret,
            choices.api_url,
            choices.public_url,
            app.client_id,
            app.client_secret,
        )
        receipt = Receipt(
            key,
            code,
            choices,
            app_id=credentials.app_id,
            slug=app.slug,
            html_url=app.html_url,
            owner=app.owner,
            is_personal=app.owner_type == "User",
        )
        close(self._service, credentials, receipt)
        _log.info("The App was created", extra={"app": app.slug, "owner": app.owner})
