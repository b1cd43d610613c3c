"""The names under `network.allow`: hosts, all the hosts under a domain, and package managers."""

import ipaddress
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit

import yaml

_NAME = re.compile(r"(?=.{1,253}$)([a-z0-9_-]+\.)*[a-z0-9_-]+")
_ASKING_SECONDS = 60


def is_host(text: str) -> bool:
    with suppress(ValueError):
        return bool(ipaddress.ip_address(text)) and "%" not in text
    return bool(_NAME.fullmatch(text))


def checked_entry(entry: str) -> str:
    if not (is_host(name := entry.lower()) or _NAME.fullmatch(name.removeprefix("*."))):
        raise ValueError(
            f"{entry!r} is not a host, `*.` and a domain, or a package manager; "
            "leave out any scheme, port or path"
        )
    return name


@cache
def package_managers() -> dict[str, dict[str, Any]]:
    return dict(yaml.safe_load(files(__package__).joinpath("package_managers.yml").read_bytes()))


def expanded(entries: Iterable[str], search_path: str) -> tuple[str, ...]:
    """With hosts for package managers. Raises LookupError for one that doesn't say its own."""
    hosts: list[str] = []
    for entry in entries:
        manager = package_managers().get(entry, {"hosts": [entry]})
        hosts += manager.get("hosts", ())
        if "ask" in manager:
            hosts += _ask(entry, search_path)
    return tuple(dict.fromkeys(hosts))


@cache
def _ask(name: str, search_path: str) -> list[str]:
    with tempfile.TemporaryDirectory() as home, suppress(subprocess.SubprocessError, ValueError):
        printed = subprocess.run(
            ["/bin/sh", "-c", package_managers()[name]["ask"], "gantry", sys.executable],
            cwd=os.sep,
            env={"PATH": search_path, "HOME": home},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_ASKING_SECONDS,
            check=True,
        ).stdout
        hosts = [urlsplit(word).hostname or word for word in printed.split()]
        if hosts and all(map(is_host, hosts)):
            return hosts
    raise LookupError(name)
