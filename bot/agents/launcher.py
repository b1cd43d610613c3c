"""Where a run's commands start: their folders, their environment and their sandbox."""

import os
import random
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from bot.agents import environment, process_tree
from bot.agents.network import NetworkLimit, sockets, without_proxies
from bot.agents.operator import Operator
from bot.agents.process import Launch
from bot.agents.sandbox import STAGE_TMP, Sandbox, installation_of

# Starts the services, waits until their command returns or has had its time, then runs the rest.
_WITH_SERVICES = """
(
  trap 'late=1' USR1
  late=
  /bin/sh -c "$1" services >&2 &
  services=$!
  self=$(exec /bin/sh -c 'echo $PPID')
  (sleep "$2" && kill -USR1 "$self") >/dev/null 2>&1 &
  timer=$!
  wait $services
  status=$?
  kill $timer 2>/dev/null
  if [ "$late" ]; then
    echo "gantry: The services command has not returned after $2 s; going on beside it." >&2
  elif [ $status != 0 ]; then
    echo "gantry: The services command failed with status $status." >&2
    exit 1
  fi
) </dev/null || exit
shift 2
exec "$@"
"""


@dataclass(frozen=True)
class Invocation:
    """One run of a command. Of `folder`, a sandboxed command sees only `shared(folder)`."""

    folder: Path
    command: str
    env: Mapping[str, str]
    home: Path
    network: bool
    services: str | None
    args: Sequence[str] = ()
    stdin: Path = Path(os.devnull)
    programs: Mapping[str, Path] = field(default_factory=dict)  # Put on PATH under these names.


def shared(folder: Path) -> Path:
    return folder / "shared"


@dataclass(frozen=True)
class Launcher:
    worktree: Path
    git_dirs: Sequence[Path]
    scratch: Path
    cache: Path
    operator: Operator
    sandbox: Sandbox | None
    clear_environment: bool

    @contextmanager
    def job_folder(self) -> Iterator[Path]:
        jobs = self.scratch / "jobs"
        jobs.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="", dir=jobs, ignore_cleanup_errors=True) as name:
            (shared(Path(name)) / "tmp").mkdir(parents=True)
            yield Path(name)

    @property
    def is_cleared(self) -> bool:
        """Whether a command starts without the user's variables and home."""
        return bool(self.sandbox) or self.clear_environment

    @contextmanager
    def launching(self, job: Invocation, limit: NetworkLimit | None) -> Iterator[Launch]:
        """Like `prepare`. With a limit, the job's network is no more than the limit's sockets."""
        if not limit:
            yield self.prepare(job)
        elif not job.network:
            yield self.prepare(replace(job, env=without_proxies(job.env)))
        else:
            launch = self.prepare(job, limit)
            with limit.around(launch.argv, job.folder, launch.env) as argv:
                yield replace(launch, argv=argv, env=limit.variables(launch.env))

    def prepare(self, job: Invocation, limit: NetworkLimit | None = None) -> Launch:
        for folder in (job.home, self.cache):
            folder.mkdir(parents=True, exist_ok=True)
        variables = self._environment(job)
        if job.programs:
            links = shared(job.folder) / "bin"
            links.mkdir()
            for name, program in job.programs.items():
                (links / name).symlink_to(program)
            variables["PATH"] = f"{links}{os.pathsep}{variables['PATH']}"
        mark = random.SystemRandom().choice(process_tree.marks_of(self.scratch))
        return Launch(self._argv(job, limit), self.worktree, variables, job.stdin, mark)

    def clear(self) -> int:
        """End every command of this scratch folder, whoever started it. Counts the processes."""
        count = process_tree.end(process_tree.marks_of(self.scratch))
        shutil.rmtree(self.scratch / "jobs", ignore_errors=True)
        return count

    def _argv(self, invocation: Invocation, limit: NetworkLimit | None) -> list[str]:
        argv = ["/bin/sh", "-c", invocation.command, "gantry", *invocation.args]
        if invocation.services:
            wait_seconds = str(self.operator.limits.services_seconds)
            argv = [
                "/bin/sh",
                "-c",
                _WITH_SERVICES,
                "gantry",
                invocation.services,
                wait_seconds,
                *argv,
            ]
        if not self.sandbox:
            return argv
        # Git's pointers may name a folder through a link or by its real path.
        metadata = {form for path in self.git_dirs for form in (path.absolute(), path.resolve())}
        metadata.add(self.worktree / ".git")
        return self.sandbox.wrap(
            limit.inside(argv, invocation.folder) if limit else argv,
            cwd=self.worktree,
            home=invocation.home,
            writable=(self.worktree, self.cache, shared(invocation.folder)),
            read_only=(
                *filter(Path.exists, metadata),
                *map(installation_of, invocation.programs.values()),
                *((limit.socat, sockets(invocation.folder)) if limit else ()),
            ),
            network=invocation.network and not limit,
            private=invocation.folder,
        )

    def _environment(self, invocation: Invocation) -> dict[str, str]:
        if self.is_cleared:
            base = environment.cleared(
                self.operator, home=invocation.home, cache=self.cache, sandboxed=bool(self.sandbox)
            )
        else:
            base = environment.inherited(self.operator)
        return {
            **base,
            **invocation.env,
            "GANTRY_CACHE": str(self.cache),
            "GANTRY_TMP": str(STAGE_TMP if self.sandbox else shared(invocation.folder) / "tmp"),
        }
