"""A local repository with a scripted agent, driven through the real commands."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import yaml
from click.testing import CliRunner

from bot.cli.main import main
from bot.config import CONFIG_PATH
from tests.support.github import eventually
from tests.support.programs import GANTRY, PROJECT
from tests.support.repos import Checkout

BRANCH = "work"
WRITE_CHUNK = 'echo built > "$GANTRY_CHUNK.txt"'

# What scripted agents and gates can call.
_WORDS = """
answer() { printf %s "$1" > "$GANTRY_ANSWER"; }
once() { mkdir "$NOTES/once-${1:-}" 2>/dev/null; }
wait_here() { echo $$ > "$NOTES/pid"; mv "$NOTES/pid" "$NOTES/waiting"; sleep 600; }
rule() {
  keys=$(sed -n 's/^## Hunk //p' "$PROMPT")
  each=$(printf "{\\"key\\": \\"%s\\", \\"verdict\\": \\"$1\\", \\"reason\\": \\"$2\\"}," $keys)
  answer "{\\"hunks\\": [${each%,}]}"
}
commit_to() (
  other=$(mktemp -d "$NOTES/other-XXXX") && git clone -q --template= -b "$1" "$REPO" "$other" &&
  cd "$other" && eval "$2" && git add -A && git commit -q --allow-empty -m "${3:-Move $1}" &&
  git push -qf origin "$1"
)
"""
_AGENT = """
PROMPT=$(mktemp "$NOTES/prompt-XXXXXX"); cat > "$PROMPT"
printf '%s\\t%s\\t%s\\n' "$GANTRY_STAGE" "$GANTRY_CHUNK" "$PROMPT" >> "$NOTES/calls"
"""


class Project:
    """Agents and commands find a folder for their notes in $NOTES, and the repository in $REPO."""

    def __init__(self, folder, files=None, home=None):
        self.checkout = Checkout.init(folder / "project")
        self.notes, self.home = folder / "notes", home or folder / "home"
        self.notes.mkdir()
        (self.notes / "calls").touch()
        self.git("config", "receive.denyCurrentBranch", "updateInstead")
        self.git("config", "gc.auto", "0")  # It would go on in the background.
        self.checkout.write({"README.md": "# Project\n", **(files or {})})
        self.configure()
        self.agent()

    def configure(self, files=None, **config):
        """Commit a config on main. The gate is red wherever there is a file named `broken`."""
        config = {"gate": "test ! -e broken", **config}
        return self.checkout.commit(
            "Configure", {CONFIG_PATH: yaml.safe_dump(config, width=9999), **(files or {})}
        )

    def agent(self, execute=WRITE_CHUNK, **stages):
        """Script the agent with a piece of shell for each stage."""
        cases = (f"{stage}) {code}\n;;" for stage, code in {"execute": execute, **stages}.items())
        script = "\n".join([_WORDS, _AGENT, "case $GANTRY_STAGE in", *cases, "esac\n"])
        (self.notes / "agent.sh").write_text(script)

    def command(self, name, code):
        """A command for the config, which can use the agents' words."""
        (self.notes / f"{name}.sh").write_text(f"{_WORDS}\n{code}\n")
        return f'sh "$NOTES/{name}.sh" "$@"'

    def plan(self, *chunks):
        (plan := self.notes / "plan.md").write_text("".join(f"- [ ] {c}\n" for c in chunks))
        return plan

    @property
    def environment(self):
        return {
            "GANTRY_HOME": str(self.home),
            "GANTRY_AGENT": f"sh {shlex.quote(str(self.notes / 'agent.sh'))}",
            "NOTES": str(self.notes),
            "REPO": str(self.checkout.path),
            "COLUMNS": "200",
        }

    def gantry(self, *args, expect=0, stdin=None):
        """Run a command in this process, which saves the start-up, and return its output."""
        words = [*map(str, args), "--repo", str(self.checkout.path)]
        result = CliRunner().invoke(
            main, words, input=stdin, env=self.environment, catch_exceptions=False
        )
        assert expect in (None, result.exit_code), result.output
        return result.output

    def run(self, *chunks, flags=(), expect=0):
        return self.gantry("run", self.plan(*chunks), "--branch", BRANCH, *flags, expect=expect)

    def start(self, *args, launcher=GANTRY):
        """Start a command as a process of its own."""
        with (self.notes / "output").open("a") as output:
            return subprocess.Popen(
                [*launcher, *map(str, args), "--repo", self.checkout.path],
                env={**os.environ, **self.environment},
                cwd=PROJECT,
                stdout=output,
                stderr=subprocess.STDOUT,
            )

    def start_until_waiting(self, *args):
        """Start a command, and return it with the process id of whatever called `wait_here`."""
        waiting = self.notes / "waiting"
        waiting.unlink(missing_ok=True)
        process = self.start(*args)
        eventually(lambda: waiting.exists() or process.poll() is not None)
        assert waiting.exists(), (self.notes / "output").read_text()
        return process, int(waiting.read_text())

    def git(self, *args):
        return self.checkout.git(*args)

    def read(self, path, revision=BRANCH):
        return self.checkout.read(revision, path)

    def files(self, revision=BRANCH):
        """All but those that every project starts with."""
        listed = self.git("ls-tree", "-r", "-z", "--name-only", revision).split("\0")[:-1]
        return set(listed) - {"README.md", CONFIG_PATH}

    @property
    def subjects(self):
        """Of the branch's own commits, oldest first."""
        if not self.git("branch", "--list", BRANCH):
            return []
        return self.git("log", "--reverse", "--format=%s", f"main..{BRANCH}").splitlines()

    @property
    def status(self):
        return json.loads(self.gantry("status", "--json"))

    @property
    def worktree(self):
        return Path(self.status["worktree"])

    @property
    def notices(self):
        return {notice["kind"]: notice["paths"] for notice in self.status["notices"]}

    @property
    def manifests(self):
        return json.loads(self.gantry("salvage", "--json"))["manifests"]

    def saved(self, path):
        """Each version of a file that some snapshot holds."""
        holding = (m for m in self.manifests if path in self.files(m["snapshot"]))
        return [self.read(path, manifest["snapshot"]) for manifest in holding]

    def events(self, *types):
        events = map(json.loads, self.gantry("log", "--json").splitlines())
        return [event for event in events if not types or event["type"] in types]

    @property
    def stages(self):
        return [event["stage"] for event in self.events("stage_started")]

    @property
    def calls(self):
        """The agent's own record, such as `execute a`."""
        return [f"{stage} {chunk}".strip() for stage, chunk, _ in self._calls()]

    def prompts(self, stage):
        return [Path(file).read_text() for name, _, file in self._calls() if name == stage]

    def _calls(self):
        return [line.split("\t") for line in (self.notes / "calls").read_text().splitlines()]


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    try:
        return stat.read_text().rpartition(") ")[2][0] not in "ZX"
    except OSError:
        return False
