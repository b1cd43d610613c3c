"""The stand-in as a test sees it: one App, its installations, and their repositories."""

import itertools
import logging
import secrets
import threading
import time
from dataclasses import dataclass, field
from functools import cache

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from werkzeug.serving import make_server

from bot.github.app import App
from bot.github.manifest import app_manifest
from tests.support.github import shapes
from tests.support.github.deliveries import Courier
from tests.support.github.faults import Faults
from tests.support.github.registrar import Registrar
from tests.support.github.repository import Repository
from tests.support.github.site import build_site


def eventually(condition, seconds=120):
    """Poll until `condition` gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not true after {seconds} seconds"
        time.sleep(0.05)
    return value


@cache
def _key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


@dataclass
class Installation:
    id: int
    owner: str
    permissions: dict
    repositories: list = field(default_factory=list)
    suspended: bool = False
    unheard: set = field(default_factory=set)  # Events of the manifest that it doesn't get.


class GitHub:
    app_id = "4242"
    slug = "gantry"
    bot = "gantry[bot]"

    def __init__(self, folder, enterprise=False):
        self.folder = folder
        self.lock = threading.RLock()
        self.ids = itertools.count(1000)
        self.manifest = app_manifest()
        self.webhook_secret = secrets.token_hex(16)
        self.client_secret = secrets.token_hex(20)
        self.webhook_url = None  # Without one, every delivery fails and is logged as failed.
        self.public_key = _key().public_key()
        self.private_key = _key().private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        ).decode()  # fmt: skip
        self.installations = {}  # By owner.
        self.repositories = []
        self.tokens = {}
        self.token_seconds = 3600
        self.manifest_codes = {}
        self.registrar = Registrar(self)
        self.page_size = 100  # Lower it to make short lists take several pages.
        self._seconds = 1767225600
        self.requests = []
        self.violations = []
        self.faults = Faults()
        self.courier = Courier(self)
        self.api_prefix = "/api/v3" if enterprise else ""
        self._server = make_server("127.0.0.1", 0, build_site(self), threaded=True)
        self.web_url = f"http://127.0.0.1:{self._server.port}"
        self.api_url = self.web_url + self.api_prefix

    def __enter__(self):
        logging.getLogger("werkzeug").setLevel(logging.WARNING)
        self.folder.mkdir(parents=True, exist_ok=True)
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.courier.close()
        self._server.shutdown()
        self._server.server_close()
        assert not self.violations, "\n".join(self.violations)

    @property
    def environment(self):
        """The settings that point Gantry here."""
        key_file = self.folder / "private-key.pem"
        key_file.write_text(self.private_key)
        key_file.chmod(0o600)
        return {
            "GITHUB_APP_ID": self.app_id,
            "GITHUB_PRIVATE_KEY_FILE": str(key_file),
            "GITHUB_WEBHOOK_SECRET": self.webhook_secret,
            "GITHUB_API_URL": self.api_url,
        }

    def app(self):
        return App(self.app_id, self.private_key, self.api_url)

    @property
    def time(self):
        """It stands still, unless a test lets it pass."""
        return shapes.now(self._seconds)

    def tick(self):
        self._seconds += 1

    @property
    def writes(self):
        """The requests that count against GitHub's limit on creating content."""
        return [r for r in self.requests if r.method != "GET" and r.path.startswith("/repos")]

    @property
    def deliveries(self):
        """Every attempt at a delivery, oldest first, once those under way have ended."""
        self.flush()
        return self.courier.log

    def flush(self):
        self.courier.flush()

    def create_repository(self, full_name="acme/widgets", files=None, installed=True):
        repository = Repository(self, full_name)
        repository.commit("main", "Start", files or {"README.md": "# Widgets\n"})
        if installed:
            repository.install()
        return repository

    def find_repository(self, full_name):
        """By its name, or else by a name that it once had."""
        named = [each for each in self.repositories if each.full_name == full_name]
        renamed = [each for each in self.repositories if full_name in each.former_names]
        return next(iter(named + renamed), None)

    def install(self, repository):
        if not self.registrar.may_install_on(repository.owner):
            raise PermissionError(f"only {self.registrar.owner} can install this private App")
        with self.lock:
            listed = [shapes.repository_summary(repository)]
            if installation := self.installations.get(repository.owner):
                installation.repositories.append(repository)
                self._announce(
                    "installation_repositories", "added", installation,
                    repositories_added=listed, repositories_removed=[],
                    repository_selection="selected", requester=None,
                )  # fmt: skip
                return
            permissions = dict(self.manifest["default_permissions"])
            installation = Installation(next(self.ids), repository.owner, permissions, [repository])
            self.installations[repository.owner] = installation
            self._announce("installation", "created", installation, repositories=listed)

    def suspend(self, owner="acme"):
        self.installations[owner].suspended = True
        self._announce("installation", "suspend", self.installations[owner])

    def unsuspend(self, owner="acme"):
        self.installations[owner].suspended = False
        self._announce("installation", "unsuspend", self.installations[owner])

    def uninstall(self, owner="acme"):
        self._announce("installation", "deleted", self.installations.pop(owner))

    def expire_tokens(self):
        self.tokens.clear()

    def _announce(self, event, action, installation, **fields):
        sender = shapes.user(self, "admin")
        described = shapes.installation(self, installation)
        self.courier.post(
            event, {"action": action, "installation": described, "sender": sender, **fields}
        )
