"""The names under `network.allow`: hosts, all the hosts under a domain, and package managers."""

import ipaddress
import re
from contextlib import suppress

_NAME = re.compile(r"(?=.{1,253}$)([a-z0-9_-]+\.)*[a-z0-9_-]+")


def is_host(text: str) -> bool:
    with suppress(ValueError):
        return bool(ipaddress.ip_address(text)) and "%" not in text
    return bool(_NAME.fullmatch(text))


def checked_entry(entry: str) -> str:
    if (name := entry.lower()) == "cargo":  # It learns its hosts from the registry.
        raise ValueError(
            "cargo can't be asked for its hosts, so name them instead; "
            "a run's report lists those that were refused"
        )
    if not (is_host(name) or _NAME.fullmatch(name.removeprefix("*."))):
        raise ValueError(
            f"{entry!r} is not a host, `*.` and a domain, or a package manager; "
            "leave out any scheme, port or path"
        )
    return name
