"""Run a repository's commands and agents in one worktree, and wait out a model's outages."""

import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import tenacity

from bot.agents import environment, network
from bot.agents.custody import why_not_relayed
from bot.agents.disk import naming_a_full_disk, require_space
from bot.agents.launcher import Invocation, Launcher, shared
from bot.agents.log import Log, feeding
from bot.agents.meter import Meter
from bot.agents.operator import Operator, Outage
from bot.agents.outcome import AgentOutcome, Outcome
from bot.agents.preset import Agent
from bot.agents.process import Exit, Listener, supervise
from bot.agents.relay import Relay
from bot.agents.sandbox import Sandbox
from bot.agents.secrets import Secrets
from bot.agents.transcript import LONGEST_ANSWER, Transcript, judge, read_answer_file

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
        self._operator, self._repository = operator, repository
        self._granted = operator.variables_for(repository)
        self._launcher = Launcher(
            worktree=worktree.resolve(),
            git_dirs=git_dirs,
            scratch=scratch.resolve(),
            cache=cache.resolve(),
            operator=operator,
            sandbox=sandbox,
            clear_environment=clear_environment,
        )

    @cached_property
    def network_limit(self) -> network.NetworkLimit | None:
        """Raises SandboxError, as does every start, where the operator's limit can't be kept."""
        return network.open_limit(self._operator, self._repository, self._launcher.sandbox)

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
        on_lines: Listener | None = None,
    ) -> Outcome:
        """Run `sh -c command gantry *args`. It gets no model key."""
        started = time.monotonic()
        variables = environment.without_keys(self._operator, {**self._granted, **env})
        home = self._launcher.scratch / "home"
        with self._open_log(log, on_lines) as output, self._launcher.job_folder() as folder:
            invocation = Invocation(folder, command, variables, home, network, services, args)
            ended = self._run(invocation, seconds, stop, output)
            tail = output.finish(ended.message)
        taken = time.monotonic() - started
        return Outcome(ended.ending, ended.status, taken, tail, ended.message, ended.refused_hosts)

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
        on_lines: Listener | None = None,
    ) -> AgentOutcome:
        """Run an agent, and again after each outage. Each try gets the whole of `seconds`."""
        variables = environment.of_agent(self._operator, agent, self._granted, stage, chunk)
        variables.update(env)

        def start(earlier: AgentOutcome | None) -> AgentOutcome:
            left = None if usd is None else max(usd - ((earlier and earlier.usd) or 0), 0.0001)
            if left is not None:
                variables["GANTRY_BUDGET_USD"] = f"{left:.4f}"
            meter = Meter(agent, stage, left)
            text = prompt + _AFTER_AN_OUTAGE if earlier else prompt
            with (
                self._agent_invocation(agent, text, variables, services) as direct,
                self._relayed(agent, direct, meter) as invocation,
            ):
                outcome = self._run_agent(
                    agent, invocation, seconds, lambda: meter.has_refused or stop(), output
                )
                if invocation is direct:
                    outcome = self._blaming_the_limit(outcome, direct)
            return meter.corrected(outcome)

        with self._open_log(log, on_lines) as output:
            outcome = self._missing_prerequisite(agent, variables) or retry_while_unavailable(
                start, self._operator.outage, stop, output.note, usd
            )
            return replace(outcome, tail=output.finish(outcome.message))

    def reap(self) -> int:
        """End whatever an earlier owner of the scratch folder left running, and say how many."""
        return self._launcher.clear()

    def _missing_prerequisite(
        self, agent: Agent, variables: Mapping[str, str]
    ) -> AgentOutcome | None:
        if agent.program and not self._operator.locate(agent.program):
            fix = "install it on Gantry's PATH or list its folder under toolchains"
            message = f"The program {agent.program} was not found; {fix}."
            return AgentOutcome("unavailable", message=message)
        if cloud := environment.cloud_of(agent, variables):  # A role may stand in for any key.
            for name, file in cloud.files(variables).items():
                if not (file.is_file() and os.access(file, os.R_OK)):
                    return AgentOutcome(
                        "bad_key", message=f"{name} names no readable file: {file}."
                    )
        elif agent.keys and not any(variables.get(name) for name in agent.keys):
            message = f"The agent {agent.name} has no model key; set {' or '.join(agent.keys)}."
            return AgentOutcome("bad_key", message=message)
        return None

    @contextmanager
    def _agent_invocation(
        self, agent: Agent, prompt: str, variables: Mapping[str, str], services: str | None
    ) -> Iterator[Invocation]:
        program = self._operator.locate(agent.program) if agent.program else None
        with self._launcher.job_folder() as folder:
            variables = {**variables, **self._copy_key_files(agent, variables, shared(folder))}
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

    @contextmanager
    def _relayed(self, agent: Agent, job: Invocation, meter: Meter) -> Iterator[Invocation]:
        """The job with tokens in place of its keys, if the relay can serve it."""
        is_cleared = self._launcher.is_cleared
        variables = job.env if is_cleared else {**environment.inherited(self._operator), **job.env}
        if why_not_relayed(agent, variables, has_users_home=not is_cleared):
            yield job
            return
        relay = Relay(agent, variables, meter)
        for token in relay.tokens.values():
            self.secrets.add(token)
        file = network.sockets(job.folder) / "model" if self.network_limit else None
        with relay.listening(file) as port:
            address = (network.ADDRESS, network.PORTS["model"]) if file else ("127.0.0.1", port)
            yield replace(job, env=relay.variables_at(*address))

    def _blaming_the_limit(self, outcome: AgentOutcome, job: Invocation) -> AgentOutcome:
        """An agent without the relay takes the limit's refusal for a bad key or an outage."""
        limit = self.network_limit
        if outcome.ending in ("bad_key", "unavailable") and limit and limit.refused_all(job.folder):
            message = (
                "The agent could not reach its model: the network limit refused "
                f"{', '.join(outcome.refused_hosts)}. It holds its own key, so its provider's "
                "host must be under network.allow in operator.yml."
            )
            return replace(outcome, ending="misconfigured", message=message)
        return outcome

    def _copy_key_files(
        self, agent: Agent, variables: Mapping[str, str], folder: Path
    ) -> dict[str, str]:
        """The variables that name the copies. No sandbox shows the files themselves."""
        if not (cloud := environment.cloud_of(agent, variables)):
            return {}
        copies = {
            name: str(shutil.copyfile(file, folder / name))
            for name, file in cloud.files(variables).items()
        }
        # A token may have been renewed since the start.
        for secret in cloud.secrets({**variables, **copies}):
            self.secrets.add(secret)
        return copies

    def _run_agent(
        self,
        agent: Agent,
        invocation: Invocation,
        seconds: float,
        stop: Callable[[], bool],
        output: Log,
    ) -> AgentOutcome:
        started = time.monotonic()
        transcript = Transcript(agent.output)
        ended = self._run(
            invocation,
            seconds,
            lambda: transcript.ending == "bad_key" or stop(),  # The program would go on retrying.
            output,
            transcript.add if agent.output else None,
        )
        transcript.finish()
        last_message = self.secrets.redact(transcript.text)
        cloud = environment.cloud_of(agent, invocation.env)
        ending, message = judge(agent, ended, transcript, last_message, cloud)
        answer = read_answer_file(Path(invocation.env["GANTRY_ANSWER"]), last_message)
        has_tokens = transcript.input_tokens or transcript.output_tokens
        price = agent.price_for(invocation.env["GANTRY_STAGE"]) if has_tokens else None
        return AgentOutcome(
            ending,
            seconds=time.monotonic() - started,
            message=message,
            answer=answer and self.secrets.redact(answer)[:LONGEST_ANSWER],
            usd=transcript.cost(price),
            input_tokens=transcript.input_tokens,
            output_tokens=transcript.output_tokens,
            refused_hosts=ended.refused_hosts,
        )

    def _run(
        self,
        invocation: Invocation,
        seconds: float,
        stop: Callable[[], bool],
        output: Log,
        on_stdout: Listener | None = None,
    ) -> Exit:
        limit = self.network_limit
        with self._launcher.launching(invocation, limit) as launch:
            ended = supervise(
                launch,
                limits=self._operator.limits,
                seconds=seconds,
                stop=stop,
                on_output=output.add,
                on_stdout=on_stdout,
            )
        if limit and (refused := limit.refused(invocation.folder)):
            ended = replace(ended, refused_hosts=tuple(map(self.secrets.redact, refused)))
            output.note(f"The network limit refused {', '.join(refused)}.")
        if ended.ending == "failed":
            require_space(self._launcher.worktree, self._launcher.scratch, self._launcher.cache)
        return ended

    @contextmanager
    def _open_log(self, path: Path, on_lines: Listener | None) -> Iterator[Log]:
        """`on_lines` gets the redacted output while the command runs."""
        with naming_a_full_disk(self._launcher.scratch):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file, feeding(self.secrets, on_lines) as feed:
                yield Log(file, self.secrets, feed)


def retry_while_unavailable(
    start: Callable[[AgentOutcome | None], AgentOutcome],
    policy: Outage,
    stop: Callable[[], bool],
    note: Callable[[str], None],
    usd: float | None = None,
) -> AgentOutcome:
    """Call `start` until the model is available, `policy` gives up or `usd` is spent.

    `start` gets None at first, and then the earlier outcomes added up, to know what they cost.
    """
    outcomes: list[AgentOutcome] = []

    def attempt() -> AgentOutcome:
        if stop():
            outcomes.append(AgentOutcome("stopped", message="The agent was told to stop."))
        else:
            outcomes.append(start(_total(outcomes) if outcomes else None))
        return _total(outcomes)

    def wait(seconds: float) -> None:
        note(f"{outcomes[-1].message} Trying again in {seconds:.0f} seconds.")
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and not stop():
            time.sleep(min(left, 0.2))

    def should_give_up(state: tenacity.RetryCallState) -> bool:
        is_spent = usd is not None and (_total(outcomes).usd or 0) >= usd
        return is_spent or state.idle_for >= policy.give_up_minutes * 60

    first = policy.first_wait_seconds
    return tenacity.Retrying(
        retry=tenacity.retry_if_result(lambda outcome: outcome.ending == "unavailable"),
        wait=tenacity.wait_exponential(first, _LONGEST_WAIT_SECONDS)
        + tenacity.wait_random(0, first / 2),
        stop=should_give_up,
        sleep=wait,
        retry_error_callback=lambda _state: _total(outcomes),
    )(attempt)


def _total(outcomes: list[AgentOutcome]) -> AgentOutcome:
    """The last outcome, with the time, cost, tokens and refused hosts of all of them."""
    costs = [outcome.usd for outcome in outcomes if outcome.usd is not None]
    return replace(
        outcomes[-1],
        seconds=sum(outcome.seconds for outcome in outcomes),
        usd=sum(costs) if costs else None,
        input_tokens=sum(outcome.input_tokens for outcome in outcomes),
        output_tokens=sum(outcome.output_tokens for outcome in outcomes),
        refused_hosts=tuple(dict.fromkeys(host for one in outcomes for host in one.refused_hosts)),
    )
