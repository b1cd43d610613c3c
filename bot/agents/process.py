"""Run one process under limits, and leave nothing of it behind."""

import os
import selectors
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bot.agents import process_tree
from bot.agents.operator import Limits
from bot.agents.outcome import Ending

_POLL_SECONDS = 0.2
_READ_BYTES = 1 << 16
_MB = 1 << 20
# Holds the command back until it is marked and watched.
_WAIT_THEN_EXEC = 'read -r _ || exit; input=$1; shift; exec "$@" <"$input"'
# Exits on reading a line. If the pipe closes without one, Gantry has died: it runs the clean-up.
_WATCHER = 'read -r _ || exec "$@"'

Listener = Callable[[bytes], None]


@dataclass(frozen=True)
class Launch:
    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str]
    stdin: Path
    mark: int

    @property
    def marks(self) -> range:
        return range(self.mark, self.mark + 1)


@dataclass(frozen=True)
class Exit:
    ending: Ending
    status: int | None = None
    message: str = ""
    refused_hosts: tuple[str, ...] = ()


def supervise(
    launch: Launch,
    *,
    limits: Limits,
    seconds: float,
    stop: Callable[[], bool],
    on_output: Listener,
    on_stdout: Listener | None = None,
) -> Exit:
    """Run to the end. `on_output` gets stdout and stderr; `on_stdout` also gets stdout."""
    deadline = time.monotonic() + seconds

    def reason_to_end() -> Exit | None:
        if stop():
            return Exit("stopped", message="It was told to stop.")
        if time.monotonic() >= deadline:
            return Exit(
                "timeout", message=f"It ran past its time limit of {_format_duration(seconds)}."
            )
        if output.total > limits.output_mb * _MB:
            return Exit("failed", message=f"It printed more than {limits.output_mb} MB.")
        if process_tree.exceeds_memory(launch.marks, limits.memory_mb * _MB):
            return Exit("failed", message=f"It used more than {limits.memory_mb} MB of memory.")
        return None

    with _start(launch, split_streams=on_stdout is not None) as process:
        output = _Output(process, on_output, on_stdout)
        with _watched(process, launch):
            forced = output.follow(reason_to_end)
        output.drain()
    status = process.returncode if process.returncode >= 0 else 128 - process.returncode
    return forced or Exit("failed" if status else "ok", status)


def _start(launch: Launch, *, split_streams: bool) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        ["/bin/sh", "-c", _WAIT_THEN_EXEC, "gantry", launch.stdin, *launch.argv],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE if split_streams else subprocess.STDOUT,
        cwd=launch.cwd,
        env=launch.env,
        start_new_session=True,
    )


@contextmanager
def _watched(process: subprocess.Popen[bytes], launch: Launch) -> Iterator[None]:
    """Let the command start. Its process tree is ended when this block ends or Gantry dies."""
    process_tree.put_mark(process.pid, launch.mark)
    cleanup_argv = [
        sys.executable,
        "-I",
        "-S",
        process_tree.__file__,
        str(launch.mark),
        str(process.pid),
    ]
    with subprocess.Popen(
        ["/bin/sh", "-c", _WATCHER, "gantry", *cleanup_argv],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
    ) as watcher:
        try:
            _send_line(process)
            yield
        finally:
            process_tree.end(launch.marks, process.pid)
            _send_line(watcher)


def _send_line(process: subprocess.Popen[bytes]) -> None:
    assert process.stdin
    with suppress(BrokenPipeError):
        process.stdin.write(b"\n")


class _Output:
    """The pipes of a running process."""

    def __init__(
        self, process: subprocess.Popen[bytes], on_output: Listener, on_stdout: Listener | None
    ) -> None:
        self.total = 0
        self._process = process
        self._selector = selectors.PollSelector()
        for pipe, listeners in (
            (process.stdout, [on_output, on_stdout] if on_stdout else [on_output]),
            (process.stderr, [on_output]),
        ):
            if pipe:
                self._selector.register(pipe, selectors.EVENT_READ, listeners)

    def follow(self, reason_to_end: Callable[[], Exit | None]) -> Exit | None:
        """Pass output on until the process exits, or until there is a reason to end it."""
        with self._exit_signal() as exited:
            next_poll = time.monotonic() + _POLL_SECONDS
            while exited not in self._read_ready(next_poll - time.monotonic()):
                if time.monotonic() >= next_poll:
                    if reason := reason_to_end():
                        return reason
                    next_poll = time.monotonic() + _POLL_SECONDS
        return None

    def drain(self) -> None:
        """Take what is left in the pipes, without waiting for a process that escaped."""
        limit = self.total + 4 * _MB
        while self._read_ready(0) and self.total < limit:
            pass

    def _read_ready(self, timeout: float) -> list[int]:
        ready = [key for key, _ in self._selector.select(timeout)]
        for key in ready:
            if data := os.read(key.fd, _READ_BYTES):
                self.total += len(data)
                for listener in key.data:
                    listener(data)
            elif key.data:
                self._selector.unregister(key.fd)
        return [key.fd for key in ready]

    @contextmanager
    def _exit_signal(self) -> Iterator[int]:
        """A descriptor that turns readable at exit. The pipes can't tell: a child may hold them."""
        exited, running = os.pipe()

        def wait() -> None:
            self._process.wait()
            os.close(running)

        with ExitStack() as cleanup:
            cleanup.callback(os.close, exited)
            threading.Thread(target=wait, daemon=True).start()
            self._selector.register(exited, selectors.EVENT_READ, [])
            cleanup.callback(self._selector.unregister, exited)
            yield exited


def _format_duration(seconds: float) -> str:
    return f"{seconds / 60:.0f} minutes" if seconds >= 120 else f"{seconds:.3g} s"
