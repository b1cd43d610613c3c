"""Ask a package manager which hosts it downloads from.

It is asked in the sandbox and with a stage's variables, so that it names the mirror that a stage
would use. It has no network there, and no folder that a stage could have written to.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlsplit

import yaml

from bot.agents import environment
from bot.agents.hosts import is_host
from bot.agents.operator import Operator
from bot.agents.sandbox import Sandbox, SandboxError

QUESTIONS: Mapping[str, str] = yaml.safe_load(
    files(__package__).joinpath("package_managers.yml").read_bytes()
)
_HOME = Path("/tmp")  # The sandbox's own, and empty.
_SECONDS = 300


def expanded(
    entries: Iterable[str], operator: Operator, repository: str, sandbox: Sandbox
) -> tuple[str, ...]:
    """With hosts for package managers. Raises SandboxError for one that doesn't say its own."""
    variables = {
        **environment.cleared(operator, home=_HOME, cache=_HOME, sandboxed=True),
        **environment.without_keys(operator, operator.variables_for(repository)),
    }
    hosts: list[str] = []
    for entry in entries:
        hosts += _ask(entry, sandbox, *variables.items()) if entry in QUESTIONS else [entry]
    return tuple(dict.fromkeys(hosts))


@cache
def _ask(name: str, sandbox: Sandbox, *variables: tuple[str, str]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder, suppress(subprocess.TimeoutExpired):
        empty = Path(folder, "empty")
        empty.mkdir()
        argv = sandbox.wrap(
            ["/bin/sh", "-c", QUESTIONS[name], "gantry", sys.executable],
            cwd=empty,
            home=empty,
            writable=(),
            read_only={Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix)},
            network=False,
            private=Path(folder),
        )
        printed = subprocess.run(
            argv,
            env=dict(variables),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_SECONDS,
        ).stdout
        if hosts := list(_hosts_in(printed)):
            return hosts
    raise SandboxError(  # Without what it printed, where a mirror's password may stand.
        f"network.allow names {name}, which is not in the sandbox or did not say its hosts.",
        "Install it under /usr or in a folder listed under `toolchains`, or name its hosts "
        "instead: a run's report lists those that were refused.",
    )


def _hosts_in(text: str) -> Iterator[str]:
    """Words such as `direct` and `off` are none."""
    for word in text.split():
        with suppress(ValueError):
            host = urlsplit(word if "://" in word else f"//{word}").hostname or ""
            if is_host(host) and ("://" in word or "." in host):
                yield host
