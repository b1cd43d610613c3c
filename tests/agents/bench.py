"""A Runner over a few folders, and a way to see whether processes are still alive."""

import fcntl
import time
from dataclasses import dataclass
from pathlib import Path

import yaml

from bot.agents.operator import Operator
from bot.agents.runner import Runner
from bot.agents.sandbox import open_sandbox
from tests.support.docs import Page

# Holds a lock for as long as it lives, outside the command's session and without its environment.
DAEMON = (
    "(env -i /usr/bin/setsid /usr/bin/flock daemon.lock /bin/sh -c "
    "'trap \"\" HUP; : > daemon.up; exec sleep 600' >/dev/null 2>&1 &); "
    "until [ -e daemon.up ]; do sleep 0.02; done"
)
# Each program retries by itself for minutes before Gantry's waiting begins.
IMPATIENT = {
    "claude": {"variables": {"CLAUDE_CODE_MAX_RETRIES": "0"}},
    "codex": {
        "arguments": "-c model_providers.gantry.request_max_retries=0 "
        "-c model_providers.gantry.stream_max_retries=0"
    },
}


def documented(start):
    """The YAML example in docs/agents.md that starts with these words."""
    examples = (fence.content for fence in Page("agents.md").fences("yaml"))
    [example] = (text for text in examples if text.startswith(start))
    return example


def write_operator_file(home, **settings):
    home.mkdir(parents=True, exist_ok=True)
    (home / "operator.yml").write_text(yaml.safe_dump(settings, sort_keys=False))


@dataclass
class Bench:
    folder: Path
    kind: str
    clear_environment: bool = False
    secrets: tuple[str, ...] = ()

    @property
    def worktree(self):
        (self.folder / "tree").mkdir(exist_ok=True)
        return self.folder / "tree"

    @property
    def log(self):
        return self.folder / "stage.log"

    @property
    def operator(self):
        return Operator.load(self.folder / "home" / "operator.yml")

    def configure(self, **settings):
        write_operator_file(self.folder / "home", **settings)

    def runner(self):
        return Runner(
            worktree=self.worktree,
            git_dirs=[],
            scratch=self.folder / "scratch",
            cache=self.folder / "cache",
            repository="acme/widgets",
            operator=self.operator,
            sandbox=open_sandbox(self.kind, self.operator),
            clear_environment=self.clear_environment,
            secrets=self.secrets,
        )

    def command(self, command, **options):
        return self.runner().command(command, **self._options(network=False) | options)

    def agent(self, choice, **options):
        agent = self.operator.agent(choice, allow_command=True)
        defaults = self._options(stage="execute", chunk="A chunk", prompt="The prompt")
        return self.runner().agent(agent, **defaults | options)

    def _options(self, **more):
        return {"log": self.log, "seconds": 120, "stop": lambda: False, **more}


def daemon_is_alive(folder):
    with (folder / "daemon.lock").open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
