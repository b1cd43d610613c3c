import logging
import shutil
from dataclasses import replace
from pathlib import Path

from bot.service import logs
from bot.service.context import Service
from bot.service.credentials import Credentials, load_credentials, store_credentials
from bot.settings import Settings

FIRST = Credentials(
    "4242",
    "the private key\n",
    "the webhook secret",
    "https://api.github.com",
    "https://gantry.example",
)


def test_the_first_releases_file_opens_whole():
    settings = Settings.load()
    shutil.copy(Path(__file__).parent / "stored/0.1.0/credentials.json", settings.home)
    assert load_credentials(settings) == FIRST
    assert Service(settings).secrets() == [FIRST.private_key, FIRST.webhook_secret]


def test_the_client_secret_is_redacted():
    service = Service(Settings.load())
    store_credentials(service.settings, replace(FIRST, client_secret="the client secret"))
    record = logging.makeLogRecord({"msg": "Sent the client secret"})
    assert "Sent [redacted]" in logs.Formatter(False, service.secrets).format(record)
    assert "client secret" not in repr(service.credentials)
