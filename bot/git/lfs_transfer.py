"""Move LFS content to and from a repository's own server."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from bot.git.lfs import Storage
from bot.git.repo import Repo
from bot.git.temp_repo import objects_only_repo

_SECONDS = 3600
# Not a header, which git-lfs would also send along with the one that the server hands it.
_HELPER = '!f() { echo username=x-access-token; echo "password=$GANTRY_PASSWORD"; }; f'
_OUTAGE = (
    r"dial tcp|connection re(set|fused)|i/o timeout|: (unexpected )?EOF|Fatal error: |Server error"
    r"|HTTP 5\d\d|[Rr]ate limit|Authentication required|Authorization error|Bad credentials"
)


class Transfer(NamedTuple):
    failed: bool
    output: str

    @property
    def may_work_later(self) -> bool:
        return self.failed and bool(re.search(_OUTAGE, self.output))


def download(store: Repo, url: str, token: str, commit: str) -> Transfer:
    return _transfer(store, Storage.of(store), url, token, "fetch", "origin", commit)


def upload(repo: Repo, storage: Storage, url: str, token: str, oids: Sequence[str]) -> Transfer:
    # Git-lfs logs failures, with its environment, beside the objects. Sandboxes see that folder.
    with tempfile.TemporaryDirectory(prefix="gantry-") as folder:
        Path(folder, "objects").symlink_to(storage.folder.absolute() / "objects")
        push = ("push", "--object-id", "origin", *oids)
        return _transfer(repo, Storage(Path(folder)), url, token, *push)


def _transfer(repo: Repo, storage: Storage, url: str, token: str, *args: str) -> Transfer:
    """Run `git lfs` with `url` as `origin`, where there is no HEAD or index with a `.lfsconfig`."""
    endpoint = f"{url.removesuffix('.git')}.git/info/lfs"
    settings = {
        "remote.origin.url": url,
        "lfs.url": endpoint,
        "lfs.storage": str(storage.folder.absolute()),
        "lfs.locksVerify": "false",
        "lfs.transfer.maxRetries": "1",  # The caller tries again, with a token that may be newer.
    }
    if token:
        server = urlsplit(url)
        settings[f"credential.{server.scheme}://{server.netloc}.helper"] = _HELPER
        settings[f"lfs.{endpoint}.access"] = "basic"
    with objects_only_repo(repo) as bare:
        ready = bare.with_config(settings).with_env(GANTRY_PASSWORD=token)
        done = ready.run("lfs", *args, ok=range(256), timeout=_SECONDS)
    output = (done.stderr + done.stdout).decode(errors="replace").strip()
    return Transfer(done.returncode != 0, output)
