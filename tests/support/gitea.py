"""A real Gitea on loopback: a server for git, LFS and signatures that we didn't write."""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import requests

from tests.support.github import eventually
from tests.support.keys import EMAIL
from tests.support.postgres import free_port
from tests.support.programs import TOOLS, program

USER, _PASSWORD = "acme", "a-dummy-password"
_SETTINGS = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = {url}/
LOCAL_ROOT_URL = {url}/
DISABLE_SSH = true
LFS_START_SERVER = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = MEMORY
[security]
INSTALL_LOCK = true
[oauth2]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""


class Gitea:
    """With one account, which owns every repository."""

    def __init__(self):
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}"
        self._http = requests.Session()
        self._http.trust_env, self._http.auth = False, (USER, _PASSWORD)

    def __enter__(self):
        installed = program("gitea", TOOLS / "conda/bin")
        self._folder = folder = Path(tempfile.mkdtemp(prefix="gantry-gitea-"))
        (folder / "app.ini").write_text(_SETTINGS.format(port=self._port, url=self.url))
        # It refuses to run as root, and nobody else may be able to reach the checkout.
        as_owner = {"user": "nobody"} if os.geteuid() == 0 else {}
        shutil.copy(installed, folder / "gitea")
        for path in (folder, folder / "app.ini") if as_owner else ():
            shutil.chown(path, **as_owner)
        gitea = [folder / "gitea", "--work-path", folder, "--config", folder / "app.ini"]
        environment = {"PATH": os.defpath, "HOME": str(folder), "USER": "git"}
        options = {"cwd": folder, "env": environment, **as_owner}
        self._server = subprocess.Popen([*gitea, "web"], **options)
        try:
            eventually(self._is_up)
            account = ["--username", USER, "--password", _PASSWORD, "--email", EMAIL]
            create = ["admin", "user", "create", *account, "--must-change-password=false"]
            subprocess.run([*gitea, *create], check=True, **options)
            asked = {"name": "tests", "scopes": ["all"]}
            self.token = self.api("POST", f"/users/{USER}/tokens", **asked)["sha1"]
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._server.kill()
        self._server.wait()
        self._http.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def api(self, method, path, **body):
        answer = self._http.request(method, f"{self.url}/api/v1{path}", json=body, timeout=60)
        assert answer.ok, answer.text
        return answer.json()

    def create_repository(self, name, *, private):
        """Gives its address, with a person's credentials in it."""
        url = self.api("POST", "/user/repos", name=name, private=private)["clone_url"]
        return url.replace("://", f"://{USER}:{self.token}@")

    def _is_up(self):
        assert self._server.poll() is None
        with suppress(requests.ConnectionError):
            return self._http.get(f"{self.url}/api/healthz", auth=(), timeout=60).ok
        return False
