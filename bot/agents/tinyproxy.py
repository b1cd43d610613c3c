"""Tinyproxy's files: a config that lets only some hosts through, and the refusals in its log."""

import ipaddress
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from bot.agents.hosts import is_host
from bot.agents.proxy_settings import ProxySettings, credentials_in
from bot.agents.sandbox import SandboxError

CONFIG, LOG = "tinyproxy.conf", "tinyproxy.log"
_FILTER = "allowed"
_SETTINGS = (
    *("Listen 127.0.0.1", "Timeout 3600", "MaxClients 256", "LogLevel Connect"),
    *("DisableViaHeader Yes", f'Filter "{_FILTER}"', "FilterType ere", "FilterDefaultDeny Yes"),
)
_UPSTREAM_KINDS = {"http": "http", "socks5": "socks5", "socks5h": "socks5"}
_UPSTREAM = re.compile(r"([^\s:]+:[^\s@]*@)?[\w.-]+:\d+", re.ASCII)
_REFUSAL = re.compile(r'Proxying refused on filtered domain "(?:(.*)"$)?')
_REQUEST = "Request (file descriptor"
_MOST_REFUSALS = 100
_NO_HOST = "(not a host name)"


def write_config(folder: Path, port: int, hosts: Iterable[str], own: ProxySettings) -> None:
    """It must start in `folder`. What it lets through goes on to the operator's `own` proxy."""
    (folder / _FILTER).write_text("".join(f"{_pattern(host)}\n" for host in hosts))
    (folder / CONFIG).write_text("\n".join([f"Port {port}", *_SETTINGS, *upstream_rules(own), ""]))


def upstream_rules(own: ProxySettings) -> list[str]:
    with suppress(ValueError):
        proxy = own.proxy("https") or own.proxy("http")
        if not proxy or "*" in own.exempt:
            return []
        credentials = f"{found}@" if (found := credentials_in(proxy)) else ""
        port = proxy.port or (80 if proxy.scheme == "http" else 1080)
        address = f"{credentials}{proxy.hostname or ''}:{port}"
        if (kind := _UPSTREAM_KINDS.get(proxy.scheme)) and _UPSTREAM.fullmatch(address):
            exempt = (f'Upstream none "{name}"' for entry in own.exempt for name in _names(entry))
            return [f"Upstream {kind} {address}", *exempt]
    raise SandboxError(
        "The network limit can't go through the proxy in HTTPS_PROXY.",
        "Give it as http:// or socks5:// and a name or an IPv4 address, "
        "with no space or @ in its password.",
    )


def refused_hosts(folder: Path) -> tuple[str, ...]:
    """In the order of their first refusal. The stage chose these words."""
    hosts: dict[str, None] = {}
    for found in filter(None, map(_REFUSAL.search, _log_lines(folder))):
        host = found[1] or ""
        hosts[host if is_host(host.lower().removesuffix(".")) else _NO_HOST] = None
        if len(hosts) == _MOST_REFUSALS:
            break
    return tuple(hosts)


def refused_all(folder: Path) -> bool:
    """Whether there were requests, and none of them was let through."""
    requests = sum(_REQUEST in line for line in _log_lines(folder))
    return 0 < requests <= sum(bool(_REFUSAL.search(line)) for line in _log_lines(folder))


def _log_lines(folder: Path) -> Iterator[str]:
    with suppress(FileNotFoundError), (folder / LOG).open(errors="replace") as log:
        yield from log


def _pattern(host: str) -> str:
    labels = r"([a-z0-9_-]+\.)+" if host.startswith("*.") else ""
    name = host.removeprefix("*.").replace(".", r"\.")
    # Not ^ and $, which would match one line of a Host header that has several.
    return rf"\`{labels}{name}\'"


def _names(entry: str) -> Iterator[str]:
    """An entry of NO_PROXY as Tinyproxy wants it: there, a name doesn't cover those under it."""
    try:
        yield str(ipaddress.ip_network(entry))
    except ValueError:
        if is_host(name := entry.lower().lstrip("*.").partition(":")[0]):
            yield from (name, f".{name}")
