"""Run a repository's commands and agents in one worktree."""

import os
import random
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from bot.agents import environment, family
from bot.agents.disk import naming_a_full_disk, require_space
from bot.agents.log import Log
from bot.agents.operator import Operator
from bot.agents.outage import outlast
from bot.agents.outcome import AgentOutcome, Outcome
from bot.agents.preset import Agent
from bot.agents.process import Exit, Launch, Listener, supervise
from bot.agents.sandbox import STAGE_TMP, Sandbox, installation_of
from bot.agents.secrets import Secrets
from bot.agents.transcript import Transcript
from bot.agents.verdict import LONGEST_ANSWER, judge, read_answer

# Starts the services, waits until their command returns or has had its time, then runs the rest.
_WITH_SERVICES = """
trap 'late=1' USR1
late=
/bin/sh -c "$1" services </dev/null >&2 &
services=$!
(sleep "$2" && kill -USR1 $$) >/dev/null 2>&1 &
timer=$!
wait $services
status=$?
kill $timer 2>/dev/null
wait $timer 2>/dev/null
if [ "$late" ]; then
  echo "gantry: The services command has not returned after $2 seconds; going on beside it." >&2
elif [ $status != 0 ]; then
  echo "gantry: The services command failed with status $status." >&2
  exit 1
fi
shift 2
exec "$@"
"""


@dataclass(frozen=True)
class _Job:
    """One start of a command. Of its folder, the command sees only `shared`."""

    folder: Path
    command: str
    args: Sequence[str]
    env: Mapping[str, str]
    home: Path
    network: bool
    services: str | None
    stdin: Path = Path(os.devnull)
    program: Path | None = None

    @property
    def shared(self) -> Path:
        return self.folder / "shared"


class Runner:
    """Safe to use from several threads. Raises DiskFullError where the disk is to blame."""

    def __init__(
        self,
        *,
        worktree: Path,
        git_dirs: Sequence[Path],
        scratch: Path,
        cache: Path,
        repository: str,
        operator: Operator,
        sandbox: Sandbox | None,
        clear_environment: bool,
        secrets: Iterable[str] = (),
    ) -> None:
        self.secrets = Secrets([*operator.secret_values, *secrets])
        self._worktree = worktree.resolve()
        # Git's pointers may name a folder through a link or by its real path.
        self._git_dirs = {form for path in git_dirs for form in (path.absolute(), path.resolve())}
        self._scratch = scratch.resolve()
        self._cache = cache.resolve()
        self._granted = operator.variables_for(repository)
        self._operator = operator
        self._sandbox = sandbox
        self._clear_environment = clear_environment or sandbox is not None
        self._marks = family.marks_of(self._scratch)

    def command(
        self,
        command: str,
        *,
        log: Path,
        seconds: float,
        network: bool,
        services: str | None = None,
        args: Sequence[str] = (),
        env: Mapping[str, str] = {},
        stop: Callable[[], bool],
    ) -> Outcome:
        """Run `sh -c command gantry *args`. It gets no model key."""
        started = time.monotonic()
        with self._open_log(log) as output, self._job_folder() as folder:
            job = _Job(folder, command, args, env, self._scratch / "home", network, services)
            ended = self._run(job, seconds, stop, output)
            if ended.message:
                output.note(ended.message)
            tail = output.finish()
        return Outcome(ended.ending, ended.status, time.monotonic() - started, tail, ended.message)

    def agent(
        self,
        agent: Agent,
        *,
        stage: str,
        chunk: str,
        prompt: str,
        log: Path,
        seconds: float,
        services: str | None = None,
        usd: float | None = None,
        env: Mapping[str, str] = {},
        stop: Callable[[], bool],
    ) -> AgentOutcome:
        """Run an agent, again after each outage. Waiting does not count towards `seconds`."""
        model = agent.model_for(stage)
        variables = {
            **environment.of_agent(agent),
            **env,
            "GANTRY_STAGE": stage,
            "GANTRY_CHUNK": chunk.replace("\0", ""),
            **({"GANTRY_MODEL": model} if model else {}),
        }

        def start(spent: AgentOutcome) -> AgentOutcome:
            left = {} if usd is None else {"GANTRY_BUDGET_USD": _dollars(usd - (spent.usd or 0))}
            with self._job_folder() as folder:
                # A home of its own: nothing that an agent leaves there reaches a gate.
                job = _Job(
                    folder, agent.command, (), variables | left, folder / "home", True, services
                )
                return self._start_agent(agent, job, prompt, seconds - spent.seconds, stop, output)

        with self._open_log(log) as output:
            outcome = self._unready(agent, self._granted | variables) or outlast(
                start, self._operator.outage, stop, output.note
            )
            if outcome.message:
                output.note(outcome.message)
            return replace(outcome, tail=output.finish())

    def reap(self) -> int:
        """End whatever an earlier owner of the scratch folder left running, and say how many."""
        return family.end(self._marks)

    def _unready(self, agent: Agent, variables: Mapping[str, str]) -> AgentOutcome | None:
        if agent.program and not self._operator.locate(agent.program):
            fix = "install it on Gantry's PATH or list it under toolchains"
            return AgentOutcome("unavailable", message=f"{agent.program} was not found; {fix}.")
        if agent.keys and not any(variables.get(name) for name in agent.keys):
            names = " or ".join(agent.keys)
            return AgentOutcome("bad_key", message=f"{agent.name} has no model key; set {names}.")
        return None

    def _start_agent(
        self,
        agent: Agent,
        job: _Job,
        prompt: str,
        seconds: float,
        stop: Callable[[], bool],
        output: Log,
    ) -> AgentOutcome:
        started = time.monotonic()
        answer_file = job.shared / "answer.json"
        job = replace(
            job,
            env={**job.env, "GANTRY_ANSWER": str(answer_file)},
            stdin=job.folder / "prompt",
            program=self._operator.locate(agent.program) if agent.program else None,
        )
        job.stdin.write_text(self.secrets.redact(prompt), "utf-8", errors="replace")
        if agent.program and job.program:
            (job.shared / "bin").mkdir()
            (job.shared / "bin" / Path(agent.program).name).symlink_to(job.program)
        transcript = Transcript(agent.output)
        ended = self._run(
            job,
            seconds,
            lambda: transcript.ending == "bad_key" or stop(),  # The program would go on retrying.
            output,
            transcript.add if agent.output else None,
        )
        transcript.finish()
        said = self.secrets.redact(transcript.text)
        ending, message = judge(agent, ended, transcript, said)
        answer = read_answer(answer_file, said)
        price = agent.prices.get(job.env.get("GANTRY_MODEL", ""), agent.prices.get("default"))
        return AgentOutcome(
            ending,
            seconds=time.monotonic() - started,
            message=message,
            answer=answer and self.secrets.redact(answer)[:LONGEST_ANSWER],
            usd=transcript.cost(price),
            input_tokens=transcript.input_tokens,
            output_tokens=transcript.output_tokens,
        )

    def _run(
        self,
        job: _Job,
        seconds: float,
        stop: Callable[[], bool],
        output: Log,
        on_stdout: Listener | None = None,
    ) -> Exit:
        for folder in (job.home, self._cache):
            folder.mkdir(parents=True, exist_ok=True)
        mark = random.SystemRandom().choice(self._marks)
        ended = supervise(
            Launch(self._argv(job), self._worktree, self._environment(job), job.stdin, mark),
            limits=self._operator.limits,
            seconds=seconds,
            stop=stop,
            on_output=output.add,
            on_stdout=on_stdout,
        )
        if ended.ending == "failed":
            require_space(self._worktree, self._scratch, self._cache)
        return ended

    def _argv(self, job: _Job) -> list[str]:
        argv = ["/bin/sh", "-c", job.command, "gantry", *job.args]
        if job.services:
            patience = str(self._operator.limits.services_seconds)
            argv = ["/bin/sh", "-c", _WITH_SERVICES, "gantry", job.services, patience, *argv]
        if not self._sandbox:
            return argv
        metadata = [path for path in (*self._git_dirs, self._worktree / ".git") if path.exists()]
        return self._sandbox.wrap(
            argv,
            cwd=self._worktree,
            home=job.home,
            writable=(self._worktree, self._cache, job.shared),
            read_only=(*metadata, *([installation_of(job.program)] if job.program else [])),
            network=job.network,
            private=job.folder,
        )

    def _environment(self, job: _Job) -> dict[str, str]:
        if self._clear_environment:
            variables = environment.cleared(
                self._operator, home=job.home, cache=self._cache, sandboxed=bool(self._sandbox)
            )
        else:
            variables = environment.inherited(self._operator)
        variables |= {**self._granted, **job.env}
        variables["GANTRY_CACHE"] = str(self._cache)
        variables["GANTRY_TMP"] = str(STAGE_TMP if self._sandbox else job.shared / "tmp")
        if job.program:
            variables["PATH"] = f"{job.shared / 'bin'}{os.pathsep}{variables['PATH']}"
        return variables

    @contextmanager
    def _open_log(self, path: Path) -> Iterator[Log]:
        with naming_a_full_disk(path.parent):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                yield Log(file, self.secrets)

    @contextmanager
    def _job_folder(self) -> Iterator[Path]:
        jobs = self._scratch / "jobs"
        jobs.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="", dir=jobs, ignore_cleanup_errors=True) as name:
            Path(name, "shared", "tmp").mkdir(parents=True)
            yield Path(name)


def _dollars(amount: float) -> str:
    return f"{max(amount, 0.0001):.4f}"
