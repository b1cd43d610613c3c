"""Run a repository's commands and agents in one worktree."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import tenacity

from bot.agents import environment
from bot.agents.disk import naming_a_full_disk, require_space
from bot.agents.launcher import Invocation, Launcher, shared
from bot.agents.log import Log
from bot.agents.operator import Operator, Outage
from bot.agents.outcome import AgentOutcome, Outcome
from bot.agents.preset import Agent
from bot.agents.process import Exit, Listener, supervise
from bot.agents.sandbox import Sandbox
from bot.agents.secrets import Secrets
from bot.agents.transcript import LONGEST_ANSWER, Transcript, judge, read_answer

_AFTER_AN_OUTAGE = (
    "\n\nAn outage cut short an earlier start on this task. "
    "The working tree may hold some of its edits, so look before you change anything.\n"
)

_LONGEST_WAIT_SECONDS = 300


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
        self._operator = operator
        self._granted = operator.variables_for(repository)
        self._place = Launcher(
            worktree=worktree.resolve(),
            git_dirs=git_dirs,
            scratch=scratch.resolve(),
            cache=cache.resolve(),
            operator=operator,
            sandbox=sandbox,
            clear_environment=clear_environment,
        )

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
        variables = environment.without_keys(self._operator, {**self._granted, **env})
        home = self._place.scratch / "home"
        with self._open_log(log) as output, self._place.job_folder() as folder:
            job = Invocation(folder, command, variables, home, network, services, args)
            ended = self._run(job, seconds, stop, output)
            tail = output.finish(ended.message)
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
        """Run an agent, and again after each outage. Every start has the whole of `seconds`."""
        variables = environment.of_agent(self._operator, agent, self._granted, stage, chunk)
        variables.update(env)

        def start(earlier: AgentOutcome | None) -> AgentOutcome:
            if usd is not None:
                spent = (earlier and earlier.usd) or 0
                variables["GANTRY_BUDGET_USD"] = f"{max(usd - spent, 0.0001):.4f}"
            text = prompt + _AFTER_AN_OUTAGE if earlier else prompt
            with self._agent_job(agent, text, variables, services) as job:
                return self._run_agent(agent, job, seconds, stop, output)

        with self._open_log(log) as output:
            outcome = self._unready(agent, variables) or retry_while_unavailable(
                start, self._operator.outage, stop, output.note, usd
            )
            return replace(outcome, tail=output.finish(outcome.message))

    def reap(self) -> int:
        """End whatever an earlier owner of the scratch folder left running, and say how many."""
        return self._place.clear()

    def _unready(self, agent: Agent, variables: Mapping[str, str]) -> AgentOutcome | None:
        if agent.program and not self._operator.locate(agent.program):
            fix = "install it on Gantry's PATH or list its folder under toolchains"
            message = f"The program {agent.program} was not found; {fix}."
            return AgentOutcome("unavailable", message=message)
        if agent.keys and not any(variables.get(name) for name in agent.keys):
            message = f"The agent {agent.name} has no model key; set {' or '.join(agent.keys)}."
            return AgentOutcome("bad_key", message=message)
        return None

    @contextmanager
    def _agent_job(
        self, agent: Agent, prompt: str, variables: Mapping[str, str], services: str | None
    ) -> Iterator[Invocation]:
        program = self._operator.locate(agent.program) if agent.program else None
        with self._place.job_folder() as folder:
            stdin = folder / "prompt"
            stdin.write_text(self.secrets.redact(prompt), "utf-8", errors="replace")
            yield Invocation(
                folder,
                f"{agent.command.rstrip()} {agent.arguments}".rstrip(),
                {**variables, "GANTRY_ANSWER": str(shared(folder) / "answer.json")},
                home=folder / "home",  # Its own, so that nothing left there reaches a gate.
                network=True,
                services=services,
                stdin=stdin,
                programs={Path(agent.program).name: program} if agent.program and program else {},
            )

    def _run_agent(
        self, agent: Agent, job: Invocation, seconds: float, stop: Callable[[], bool], output: Log
    ) -> AgentOutcome:
        started = time.monotonic()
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
        answer = read_answer(Path(job.env["GANTRY_ANSWER"]), said)
        return AgentOutcome(
            ending,
            seconds=time.monotonic() - started,
            message=message,
            answer=answer and self.secrets.redact(answer)[:LONGEST_ANSWER],
            usd=transcript.cost(agent.price_for(job.env["GANTRY_STAGE"])),
            input_tokens=transcript.input_tokens,
            output_tokens=transcript.output_tokens,
        )

    def _run(
        self,
        job: Invocation,
        seconds: float,
        stop: Callable[[], bool],
        output: Log,
        on_stdout: Listener | None = None,
    ) -> Exit:
        ended = supervise(
            self._place.prepare(job),
            limits=self._operator.limits,
            seconds=seconds,
            stop=stop,
            on_output=output.add,
            on_stdout=on_stdout,
        )
        if ended.ending == "failed":
            require_space(self._place.worktree, self._place.scratch, self._place.cache)
        return ended

    @contextmanager
    def _open_log(self, path: Path) -> Iterator[Log]:
        with naming_a_full_disk(self._place.scratch):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                yield Log(file, self.secrets)


def retry_while_unavailable(
    start: Callable[[AgentOutcome | None], AgentOutcome],
    policy: Outage,
    stop: Callable[[], bool],
    note: Callable[[str], None],
    usd: float | None = None,
) -> AgentOutcome:
    """Start an agent until its model is available, or `usd` is spent.

    Each start is given the sum of the others.
    """
    starts: list[AgentOutcome] = []

    def attempt() -> AgentOutcome:
        if stop():
            starts.append(AgentOutcome("stopped", message="The agent was told to stop."))
        else:
            starts.append(start(_total(starts) if starts else None))
        return _total(starts)

    def wait(seconds: float) -> None:
        note(f"{starts[-1].message} Trying again in {seconds:.0f} seconds.")
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and not stop():
            time.sleep(min(left, 0.2))

    def waited_enough(state: tenacity.RetryCallState) -> bool:
        is_spent = usd is not None and (_total(starts).usd or 0) >= usd
        return is_spent or state.idle_for >= policy.give_up_minutes * 60

    first = policy.first_wait_seconds
    return tenacity.Retrying(
        retry=tenacity.retry_if_result(lambda outcome: outcome.ending == "unavailable"),
        wait=tenacity.wait_exponential(first, _LONGEST_WAIT_SECONDS)
        + tenacity.wait_random(0, first / 2),
        stop=waited_enough,
        sleep=wait,
        retry_error_callback=lambda _state: _total(starts),
    )(attempt)


def _total(starts: list[AgentOutcome]) -> AgentOutcome:
    """How the last start ended, with what all of them spent."""
    costs = [start.usd for start in starts if start.usd is not None]
    return replace(
        starts[-1],
        seconds=sum(start.seconds for start in starts),
        usd=sum(costs) if costs else None,
        input_tokens=sum(start.input_tokens for start in starts),
        output_tokens=sum(start.output_tokens for start in starts),
    )
