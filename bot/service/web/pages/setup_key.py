"""The set-up link's key, and the receipt that takes its place once the App exists."""

import fcntl
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory

from pydantic import TypeAdapter, ValidationError

from bot.github.manifest import apps_url
from bot.service.context import Service
from bot.service.credentials import Credentials, store_credentials
from bot.service.web.pages.setup_form import Choices


@dataclass(frozen=True)
class Receipt:
    """What the last page shows. Stored as JSON: add fields with defaults, and rename none."""

    key: str = field(repr=False)  # It opens that page, and can no longer create an App.
    code: str  # Spent. It tells this App from one that another tab made.
    choices: Choices
    app_id: str
    slug: str
    html_url: str
    owner: str
    is_personal: bool
    delivered: bool = False  # A delivery with the App's signature has arrived.

    @property
    def install_url(self) -> str:
        return f"{self.html_url}/installations/new"

    @property
    def settings_url(self) -> str:
        organisation = None if self.is_personal else self.owner
        return f"{apps_url(self.choices.api_url, organisation)}/{self.slug}"


_STORED = TypeAdapter(Receipt)


def make_key(service: Service) -> str:
    """The same key across restarts, until the App exists."""
    file = _key_file(service)
    with NamedTemporaryFile("w", dir=file.parent) as draft, suppress(FileExistsError):
        draft.write(secrets.token_urlsafe(24))
        draft.flush()
        file.hardlink_to(draft.name)
    return file.read_text()


def current_key(service: Service) -> str | None:
    """The open link's key, or that of the link which created the App in use."""
    # In this order, since `close` may be at work in another thread.
    with suppress(FileNotFoundError):
        key = _key_file(service).read_text()
        if not service.credentials:
            return key
    receipt = load_receipt(service)
    return receipt.key if receipt else None


def load_receipt(service: Service) -> Receipt | None:
    if not (credentials := service.credentials):
        return None
    try:
        receipt = _STORED.validate_json(_receipt_file(service).read_bytes())
    except (OSError, ValidationError):
        return None
    return receipt if receipt.app_id == credentials.app_id else None


def store_receipt(service: Service, receipt: Receipt) -> None:
    with TemporaryDirectory(dir=service.settings.home) as folder:
        (draft := Path(folder, "draft")).touch(0o600)
        draft.write_bytes(_STORED.dump_json(receipt, indent=2))
        draft.replace(_receipt_file(service))


@contextmanager
def taking_turns(service: Service) -> Iterator[None]:
    """One thread at a time, of all processes with this home, may get an App and `close`."""
    with (service.settings.home / "setup.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def close(service: Service, credentials: Credentials, receipt: Receipt) -> None:
    """The receipt is written first, and counts only once the credentials are stored."""
    store_receipt(service, receipt)
    store_credentials(service.settings, credentials)
    _key_file(service).unlink(missing_ok=True)


def _key_file(service: Service) -> Path:
    return service.settings.home / "setup-key"


def _receipt_file(service: Service) -> Path:
    return service.settings.home / "setup-receipt.json"
