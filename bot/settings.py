"""What the operator sets in the environment. docs/operations.md explains each setting."""

from pathlib import Path
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


class SettingsError(Exception):
    """A setting can't be used. The message names it, and never repeats its value."""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="GANTRY_", env_ignore_empty=True, str_strip_whitespace=True
    )

    home: Path = Path("~/.local/share/gantry")
    database_url: str = Field(default="", repr=False)  # SQLite in `home` unless set.
    agent: str | None = None
    sandbox: Literal["bwrap", "none"] | None = None  # Unset: bwrap in the service, none locally.

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535, validation_alias="PORT")
    public_url: str | None = None
    metrics_token: SecretStr | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["json", "text"] | None = None  # Unset: text on a terminal, else JSON.

    github_app_id: str | None = Field(default=None, validation_alias="GITHUB_APP_ID")
    github_private_key_file: Path | None = Field(
        default=None, validation_alias="GITHUB_PRIVATE_KEY_FILE"
    )
    github_webhook_secret: SecretStr | None = Field(
        default=None, validation_alias="GITHUB_WEBHOOK_SECRET"
    )
    github_api_url: str = Field(default="https://api.github.com", validation_alias="GITHUB_API_URL")

    max_runs: int = Field(default=32, ge=1)
    installation_runs: int = Field(default=8, ge=1)
    worker_runs: int = Field(default=2, ge=1)
    worker_jobs: int = Field(default=4, ge=1)

    poll_seconds: float = Field(default=0.5, gt=0)
    sweep_seconds: float = Field(default=60, gt=0)
    base_delay_seconds: float = Field(default=10, gt=0)
    long_audit_seconds: float = Field(default=5, gt=0)
    worker_timeout_seconds: float = Field(default=30, gt=0)
    shutdown_seconds: float = Field(default=25, gt=0)
    keep_days: float = Field(default=14, gt=0)
    keep_logs_days: float = Field(default=90, gt=0)

    @classmethod
    def load(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            problems = (
                f"{cls.variable(str(problem['loc'][0]))}: "
                + problem["msg"].removeprefix("Value error, ")
                for problem in error.errors()
            )
            raise SettingsError("\n".join(problems)) from None

    @classmethod
    def variable(cls, name: str) -> str:
        """The environment variable behind a field."""
        field = cls.model_fields.get(name)
        return str(field.validation_alias or f"GANTRY_{name.upper()}") if field else name

    @property
    def operator_file(self) -> Path:
        return self.home / "operator.yml"

    @property
    def local_url(self) -> str:
        """Where a browser on this machine reaches the web process."""
        host = "localhost" if self.host in ("0.0.0.0", "::") else self.host
        return f"http://{f'[{host}]' if ':' in host else host}:{self.port}"

    @field_validator("home", "github_private_key_file")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().absolute()

    @field_validator("sandbox", "log_level", "log_format", mode="before")
    @classmethod
    def _lower_case(cls, word: str | None) -> str | None:
        return word and word.strip().lower()

    @field_validator("public_url", "github_api_url")
    @classmethod
    def _web_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("should be a URL that starts with https:// or http://")
        return url.rstrip("/")

    @field_validator("database_url")
    @classmethod
    def _known_database(cls, url: str) -> str:
        scheme, _, rest = url.partition("://")
        if scheme.partition("+")[0] in ("postgres", "postgresql"):
            return f"postgresql://{rest}"
        if url and not (scheme == "sqlite" and rest.startswith("//")):
            raise ValueError("should be postgresql://USER@HOST/NAME or sqlite:////ABSOLUTE/PATH")
        return url

    @model_validator(mode="after")
    def _default_database(self) -> Self:
        self.database_url = self.database_url or f"sqlite:///{self.home / 'gantry.db'}"
        return self
