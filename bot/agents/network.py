"""The network limit: a sandbox with a loopback of its own, and two sockets that lead out of it.

    sandbox                              outside
    127.77.0.1:47001 -socat-> `proxy` -socat-> Tinyproxy -> the allowed hosts
    127.77.0.1:47002 -socat-> `model` -------> the relay -> the model

Tinyproxy reads what a stage sends, so it has a sandbox too. It is started by the stage's own
command line, and so ends with the stage's other processes.
"""

import re
import shlex
import socket
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bot.agents import tinyproxy
from bot.agents.operator import Operator
from bot.agents.package_managers import expanded
from bot.agents.proxy_settings import ProxySettings, in_both_cases
from bot.agents.sandbox import Sandbox, SandboxError

# Not 127.0.0.1, which the operator may allow, meaning the machine's.
ADDRESS = "127.77.0.1"
PORTS = {"proxy": 47001, "model": 47002}
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PROXY_VARIABLE = re.compile(r"(?i).*(https?|ftp|all|no|config)_proxy")
_LISTEN = "fork,backlog=128"

# This runs outside any sandbox, where the stage's PATH must choose no program.
_WITH_PROXY = """
/usr/bin/env -i {proxy} >{log} 2>&1 &
until [ -S {socket} ]; do
  if ! kill -0 $! 2>/dev/null; then
    command -p cat {log} >&2
    echo "gantry: The proxy of the network limit did not start." >&2
    exit 1
  fi
  command -p sleep 0.01
done
exec "$@"
"""


def sockets(folder: Path) -> Path:
    """Where a job's sockets are. Programs change to it, since a socket's path must be short."""
    (folder / "sockets").mkdir(exist_ok=True)
    return folder / "sockets"


def without_proxies(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if not _PROXY_VARIABLE.fullmatch(name)}


@dataclass(frozen=True)
class NetworkLimit:
    hosts: tuple[str, ...]
    sandbox: Sandbox
    tinyproxy: Path
    socat: Path

    @contextmanager
    def around(
        self, sandboxed: Sequence[str], folder: Path, variables: Mapping[str, str]
    ) -> Iterator[list[str]]:
        """The command that starts the proxy, and then the stage's sandbox."""
        private, socat = folder / "proxy", shlex.quote(str(self.socat))
        private.mkdir()
        # Tinyproxy can't pick a free port. It may share this one, which nobody else is given.
        with socket.socket() as reserved:
            reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            reserved.bind(("127.0.0.1", 0))
            port = reserved.getsockname()[1]
            tinyproxy.write_config(private, port, self.hosts, ProxySettings.of(variables))
            script = (
                f"(cd {shlex.quote(str(sockets(folder)))} && {self._wait_for('127.0.0.1', port)} &&"
                f" exec {socat} -t 30 UNIX-LISTEN:proxy,{_LISTEN} TCP:127.0.0.1:{port}) &"
                f" exec {shlex.quote(str(self.tinyproxy))} -d -c {tinyproxy.CONFIG}"
            )
            proxy = self.sandbox.wrap(
                ["/bin/sh", "-c", script],
                cwd=private,
                home=sockets(folder),
                writable=(),
                read_only=(private, self.tinyproxy, self.socat),
                network=True,
                private=private,
            )
            with_proxy = _WITH_PROXY.format(
                proxy=shlex.join(proxy),
                log=shlex.quote(str(private / tinyproxy.LOG)),
                socket=shlex.quote(str(sockets(folder) / "proxy")),
            )
            yield ["/bin/sh", "-c", with_proxy, "gantry", *sandboxed]

    def inside(self, argv: Sequence[str], folder: Path) -> list[str]:
        """The command that gives each socket a port in the sandbox, and then runs `argv`."""
        bridges = (
            f"if [ -S {name} ]; then {shlex.quote(str(self.socat))} -t 30"
            f" TCP-LISTEN:{port},bind={ADDRESS},{_LISTEN} UNIX-CONNECT:{name} >/dev/null 2>&1 &"
            f" {self._wait_for(ADDRESS, port)} || exit; fi"
            for name, port in PORTS.items()
        )
        script = f'(cd "$1" || exit; {"; ".join(bridges)}) </dev/null && shift && exec "$@"'
        return ["/bin/sh", "-c", script, "gantry", str(sockets(folder)), *argv]

    def variables(self, variables: Mapping[str, str]) -> dict[str, str]:
        """With this proxy in place of the operator's own, whose password stays outside."""
        url = f"http://{ADDRESS}:{PORTS['proxy']}"
        direct = [ADDRESS, *(name for name in _LOOPBACK if name not in self.hosts)]
        java = [
            *(f"-D{scheme}.proxyHost={ADDRESS}" for scheme in ("http", "https")),
            *(f"-D{scheme}.proxyPort={PORTS['proxy']}" for scheme in ("http", "https")),
            f"-Dhttp.nonProxyHosts={'|'.join(direct)}",
            "-Daether.connector.http.useSystemProperties=true",  # For Maven 3.9.
        ]
        return {
            **without_proxies(variables),
            **in_both_cases(http_proxy=url, https_proxy=url, no_proxy=",".join(direct)),
            **{"YARN_HTTP_PROXY": url, "YARN_HTTPS_PROXY": url, "NODE_USE_ENV_PROXY": "1"},
            "JAVA_TOOL_OPTIONS": " ".join([variables.get("JAVA_TOOL_OPTIONS", ""), *java]).strip(),
        }

    def refused(self, folder: Path) -> tuple[str, ...]:
        return tinyproxy.refused_hosts(folder / "proxy")

    def refused_all(self, folder: Path) -> bool:
        return tinyproxy.refused_all(folder / "proxy")

    def _wait_for(self, address: str, port: int) -> str:
        target = f"TCP:{address}:{port},retry=6000,interval=0.01"
        return f"{shlex.quote(str(self.socat))} -u /dev/null {target}"


def open_limit(operator: Operator, repository: str, sandbox: Sandbox | None) -> NetworkLimit | None:
    """The repository's limit, if it has one. One that can't be kept raises SandboxError."""
    if (entries := operator.allowed_for(repository)) is None:
        return None
    if not sandbox:
        raise SandboxError(
            "operator.yml limits the network, which only the sandbox can do.",
            "Turn that on, with --sandbox or GANTRY_SANDBOX=bwrap.",
        )
    proxy, socat = operator.locate("tinyproxy"), operator.locate("socat")
    if not (proxy and socat):
        raise SandboxError(
            "The network limit needs Tinyproxy and socat.",
            "Install them: apt-get install tinyproxy-bin socat.",
        )
    tinyproxy.upstream_rules(ProxySettings.of(operator.variables_for(repository)))
    hosts = expanded(entries, operator, repository, sandbox)
    return NetworkLimit(hosts, sandbox, proxy, socat)
