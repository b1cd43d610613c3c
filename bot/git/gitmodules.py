"""The submodules that a commit names, and their addresses. Anyone who can push wrote these."""

import os
import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from bot.git.repo import Repo, nul_fields

_URL = re.compile(r"(https?|git|ssh|git\+ssh)://(?:[^/@]+@)?([\w.-]+)(:\d+)?/(.+)", re.ASCII)
_SCP_LIKE = re.compile(r"(?:[^/@:]+@)?([\w.-]+):(?!//|:)/?(.+)", re.ASCII)
_NAME = re.compile(r"[\w.~+-]+", re.ASCII)


class Submodule(NamedTuple):
    path: str
    commit: str
    name: str = ""  # Empty, like the address, where `.gitmodules` doesn't list it.
    url: str = ""
    is_wanted: bool = True  # Not with `update = none`.


class Address(NamedTuple):
    """Where a repository is on the web. SSH addresses stand for the same path over HTTPS."""

    scheme: str
    host: str
    port: str  # With its colon, or empty.
    path: str

    @property
    def name(self) -> str:
        return self.path.removesuffix(".git")

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.host}{self.port}/{self.path}"

    def matches(self, pattern: str) -> bool:
        """Such as `https://gitlab.com/acme/*`. A `*` in the host can't reach into the path."""
        scheme, _, rest = pattern.lower().partition("://")
        host, _, path = rest.partition("/")
        return (
            scheme == self.scheme
            and fnmatchcase(self.host + self.port, host)
            and fnmatchcase(self.name.lower(), path.removesuffix(".git"))
        )


def parse_address(url: str) -> Address | None:
    """None for a local path, a remote helper, and all that two programs might read differently."""
    if found := _URL.fullmatch(url):
        scheme, host, port, path = found.groups("")
        if not scheme.startswith("http"):
            scheme, port = "https", ""
    elif found := _SCP_LIKE.fullmatch(url):
        scheme, port, (host, path) = "https", "", found.groups()
    else:
        return None
    names = path.rstrip("/").split("/")
    if not all(_NAME.fullmatch(name) and name.strip(".") for name in names):
        return None
    return Address(scheme, host.lower(), port, "/".join(names))


def absolute_url(url: str, parent: str) -> str:
    """`../lib.git` in `https://host/acme/app.git` is `https://host/acme/lib.git`."""
    if not url.startswith(("./", "../")):
        return url
    parent, separator = parent.rstrip("/"), "/"
    while url.startswith(("./", "../")):
        step, _, url = url.partition("/")
        if step == "..":
            cut = max(parent.rfind("/"), parent.rfind(":"), 0)
            parent, separator = parent[:cut], parent[cut : cut + 1]
    return f"{parent}{separator}{url}".removesuffix("/")


def gitlinks(repo: Repo, commit: str) -> dict[str, str]:
    """The commit of each submodule, by its path."""
    rows = (row.split("\t", 1) for row in nul_fields(repo, "ls-tree", "-r", "-d", commit))
    return {path: head.split()[2] for head, path in rows if head.startswith("160000")}


def submodules(repo: Repo, commit: str) -> list[str]:
    return list(gitlinks(repo, commit))


def read_submodules(repo: Repo, commit: str) -> list[Submodule]:
    if not (links := gitlinks(repo, commit)):
        return []
    settings = committed_settings(repo, commit, ".gitmodules", r"^submodule\.")
    names = {
        path: key.removeprefix("submodule.").removesuffix(".path")
        for key, path in settings.items()
        if key.endswith(".path")
    }
    return [
        Submodule(
            path,
            link,
            name := names.get(path, ""),
            settings.get(f"submodule.{name}.url", ""),
            settings.get(f"submodule.{name}.update") != "none",
        )
        for path, link in links.items()
    ]


def committed_settings(repo: Repo, commit: str, file: str, pattern: str) -> dict[str, str]:
    """Of a file in git's config format; none if it is absent or broken. It can include no other."""
    query = ("config", "--no-includes", "-z", f"--blob={commit}:{file}", "--get-regexp", pattern)
    entries = os.fsdecode(repo.run(*query, ok=range(256)).stdout).split("\0")[:-1]
    return dict(entry.partition("\n")[::2] for entry in entries)
