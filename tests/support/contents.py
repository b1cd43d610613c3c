"""Repositories with LFS files and submodules, as a person's git makes them."""

import hashlib

from tests.support.programs import program
from tests.support.repos import Checkout

TRACK = {".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n"}
FROM_DISK = ("-c", "protocol.file.allow=always")


def use_lfs(checkout):
    program("git-lfs")
    checkout.git("config", "filter.lfs.process", "git-lfs filter-process")
    checkout.git("config", "filter.lfs.required", "true")
    checkout.git("config", "core.hooksPath", "/dev/null")  # Or git-lfs installs its hooks.


def pointer(text):
    oid = hashlib.sha256(text.encode()).hexdigest()
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(text)}\n"


def real_content(checkout, revision, path):
    """As git-lfs would check it out."""
    assert checkout.read(revision, path).startswith("version https://git-lfs")
    return checkout.git("cat-file", "--filters", f"{revision}:{path}")


def library(path, files):
    checkout = Checkout.init(path)
    checkout.commit("Start", files)
    return checkout


def add_submodule(checkout, source, path):
    checkout.git(*FROM_DISK, "submodule", "add", "-q", str(source.path), path)
    checkout.git(*FROM_DISK, "submodule", "update", "-q", "--init", "--recursive")
    return checkout.commit(f"Add {path}")


def link(checkout, path, commit, url=None):
    """Commit a gitlink, and clone nothing."""
    (checkout.path / path).mkdir(parents=True, exist_ok=True)
    if url:
        for key, value in (("path", path), ("url", url)):
            checkout.git("config", "-f", ".gitmodules", "--", f"submodule.{path}.{key}", value)
        checkout.git("add", ".gitmodules")
    checkout.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")
    checkout.git("commit", "-qm", f"Move {path}")
    return checkout.id("HEAD")
