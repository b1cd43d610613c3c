"""`gantry doctor --repo`: try a repository's setup and gate as the service would run them."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from bot.agents.operator import Operator
from bot.agents.outcome import Outcome
from bot.agents.runner import Runner
from bot.agents.sandbox import Sandbox
from bot.config import CONFIG_PATH, Config, ConfigError, parse_config
from bot.git.commits import GANTRY, read_file, resolve
from bot.git.contents import LfsNotInstalled
from bot.git.repo import GitError, Repo
from bot.git.worktree import Worktree
from bot.run.attempts import listed
from bot.run.start_failures import why_not_started
from bot.service.health.diagnosis import Diagnosis

_SHOWN_LINES = 15
_NO_NETWORK = re.compile(
    r"name resolution|Name or service not known|Could not (resolve|reach) host"
    r"|Network is unreachable|EAI_AGAIN|ENOTFOUND|Unknown ?[hH]ost|dial tcp: lookup"
)
_INSTALL = (
    f"Correct the commands in {CONFIG_PATH}: what `setup` installs is not on the gate's PATH. "
    "Other programs must be under /usr, or in a folder listed under `toolchains` in operator.yml."
)
_ALLOW = "Add the hosts that it needs to network.allow in operator.yml."


def try_repository(
    repo: Repo, home: Path, operator: Operator, sandbox: Sandbox | None
) -> Iterator[Diagnosis]:
    """In a fresh checkout of HEAD with empty caches, by the config as it is on disk."""
    if not (head := resolve(repo, "HEAD")):
        yield Diagnosis("FAIL", "config", "The repository has no commit.", "Commit its files.")
        return
    try:
        config = _read_config(repo, head)
    except (ConfigError, OSError) as error:
        yield Diagnosis("FAIL", "config", str(error), "docs/configuration.md lists its keys.")
        return
    if not config.has_gate:
        fix = "Name the command that runs the tests there; `gantry init` writes a first file."
        yield Diagnosis("FAIL", "config", f"{CONFIG_PATH} is missing, or has no gate.", fix)
        return
    yield Diagnosis("ok", "config", f"{CONFIG_PATH}; trying it in a fresh checkout of {head[:7]}")
    lacking = defaultdict(list)
    try:
        with tempfile.TemporaryDirectory(prefix="doctor-", dir=home) as name:
            worktree = Worktree(Path(name), repo, GANTRY)
            for path, why in worktree.contents.fetch(worktree.repo, head):
                lacking[why].append(path)
            for why, paths in lacking.items():
                yield Diagnosis("note", "checkout", f"{listed(paths)}: {why}")
            worktree.keep_line_endings(head)
            worktree.reset(head)
            worktree.share_refs("HEAD", head)  # Some builds take their version from the tags.
            runner = Runner(
                worktree=worktree.path,
                git_dirs=worktree.git_dirs,
                scratch=Path(name, "scratch"),
                cache=Path(name, "cache"),
                repository=str(repo.location),
                operator=operator,
                sandbox=sandbox,
                clear_environment=True,
            )
            yield from _try_commands(config, worktree, runner)
    except LfsNotInstalled:
        fix = "Install it: apt-get install git-lfs."
        yield Diagnosis("FAIL", "checkout", "Its files in Git LFS need git-lfs.", fix)
    except (GitError, OSError) as error:
        fix = "Check the repository with `git fsck`, and the room in GANTRY_HOME."
        yield Diagnosis("FAIL", "checkout", str(error), fix)


def _read_config(repo: Repo, head: str) -> Config:
    if not repo.work_tree:
        return parse_config(read_file(repo, head, CONFIG_PATH))
    file = repo.work_tree / CONFIG_PATH
    return parse_config(file.read_bytes() if file.exists() else None)


def _try_commands(config: Config, worktree: Worktree, runner: Runner) -> Iterator[Diagnosis]:
    gates = (("gate", command) for command in config.gate_commands)
    for stage, command in (("setup", config.setup), *gates):
        if not command:
            continue
        with worktree.preserving_index(), worktree.protecting_settings():
            outcome = runner.command(
                command,
                log=worktree.path.with_name(f"{stage}.log"),
                seconds=config.timeouts.gate_minutes * 60,
                network=stage == "setup" or config.gate_network,
                services=config.services if stage == "gate" else None,
                stop=lambda: False,
            )
        if outcome.ending != "ok":
            yield _failure(stage, outcome, config)
            return
        passed = f"It passed in {outcome.seconds:.0f} s."
        if outcome.refused_hosts:
            yield Diagnosis("note", stage, f"{passed} {_refusals(outcome)}", _ALLOW)
        else:
            yield Diagnosis("ok", stage, passed)


def _refusals(outcome: Outcome) -> str:
    return f"The network limit refused {', '.join(outcome.refused_hosts)}."


def _failure(stage: str, outcome: Outcome, config: Config) -> Diagnosis:
    finding = outcome.message or f"It exited with status {outcome.exit_status}."
    is_offline = stage == "gate" and not config.gate_network
    if outcome.ending == "timeout":
        fix = "Raise timeouts.gate_minutes, or make it end by itself."
    elif outcome.refused_hosts:
        finding, fix = f"{finding} {_refusals(outcome)}", _ALLOW
    elif cause := why_not_started(outcome.tail):
        finding, fix = f"It could not run. {cause}", _INSTALL
    elif _NO_NETWORK.search(outcome.tail):
        finding += " It could not reach the network."
        fix = (
            "Have `setup` download what it needs, or set gate_network: true."
            if is_offline
            else "Check the connection. A proxy's variables go in operator.yml."
        )
    else:
        fix = (
            "If it passes in your own checkout, it needs a file that is not committed, or a "
            "variable or program that it doesn't get here."
        )
    return Diagnosis("FAIL", stage, finding, fix, outcome.tail.splitlines()[-_SHOWN_LINES:])
