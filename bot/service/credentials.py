"""The App's credentials: from the environment, or from the file that the set-up page stores."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import NamedTemporaryFile

from pydantic import TypeAdapter, ValidationError

from bot.settings import Settings, SettingsError


@dataclass(frozen=True)
class Credentials:
    """Stored as JSON: add fields with defaults, and rename none."""

    app_id: str
    private_key: str = field(repr=False)
    webhook_secret: str = field(repr=False)
    api_url: str
    public_url: str | None = None  # As given on the set-up page.
    # For OAuth. GitHub tells the secret only once, so the set-up keeps it.
    client_id: str | None = None
    client_secret: str | None = field(default=None, repr=False)

    @property
    def secrets(self) -> list[str]:
        return list(filter(None, [self.private_key, self.webhook_secret, self.client_secret]))


_STORED = TypeAdapter(Credentials)


def credentials_file(settings: Settings) -> Path:
    return settings.home / "credentials.json"


def unset_variables(settings: Settings) -> list[str]:
    needed = ("github_app_id", "github_private_key_file", "github_webhook_secret")
    return [Settings.variable(name) for name in needed if not getattr(settings, name)]


def load_credentials(settings: Settings) -> Credentials | None:
    app_id, secret = settings.github_app_id, settings.github_webhook_secret
    if app_id and secret and (key_file := settings.github_private_key_file):
        try:
            key = key_file.read_text("utf-8-sig", errors="replace")
        except OSError as error:
            # The value stays out of the message: people paste the key itself here.
            raise SettingsError(
                f"GITHUB_PRIVATE_KEY_FILE: should be the path of a .pem file ({error.strerror})"
            ) from None
        return Credentials(app_id, key, secret.get_secret_value(), settings.github_api_url)
    file = credentials_file(settings)
    try:
        return _STORED.validate_json(file.read_bytes())
    except FileNotFoundError:
        return None
    except OSError as error:
        raise SettingsError(f"{file} can't be read ({error.strerror})") from None
    except ValidationError:
        raise SettingsError(f"{file} is damaged. Restore it, or set the App up again") from None


def store_credentials(settings: Settings, credentials: Credentials) -> None:
    """Write the file whole, for its owner alone. Raises FileExistsError on a second set-up."""
    with NamedTemporaryFile(dir=settings.home) as draft:
        draft.write(_STORED.dump_json(credentials, indent=2))
        draft.flush()
        os.fsync(draft.fileno())
        credentials_file(settings).hardlink_to(draft.name)
