"""Run a parser in a child process, so that a crash or a hang costs only that file's answer.

A child serves one call after another, and any thread may borrow an idle one. It is a new
interpreter, because a fork of a process with threads can deadlock.
"""

import atexit
import gc
import os
import pickle
import resource
import select
import signal
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from io import BufferedReader
from typing import IO, TypeVar, cast

from bot.proof.broken.facts import Unreadable

MAX_SECONDS = 3.0  # Of processor time, so that a busy machine gives the same answer.
MAX_WAIT_SECONDS = 300.0  # For a hang that uses none. A starved machine must not reach it.
MAX_MEMORY = 2**30
_IDLE_SECONDS = 60

# The two packages are not initialised, since that imports the whole proof.
_START = f"""
import sys
from importlib.util import find_spec, module_from_spec
sys.path[:] = sys.argv[1:]
for name in ("bot", "bot.proof"):
    sys.modules[name] = module_from_spec(find_spec(name))
from {__name__} import serve
serve()
"""
_INHERITED = ("PYTHON", "LD_", "DYLD_")  # What an interpreter may need to start, and no secret.

_Answer = TypeVar("_Answer")


def in_child(function: Callable[..., _Answer], *arguments: object) -> _Answer:
    """Raises `Unreadable` if the function raises anything, crashes or passes a limit."""
    request = pickle.dumps((MAX_SECONDS, MAX_WAIT_SECONDS, function, arguments))
    # An earlier file or a signal may be why a child died, so a new one gets a second try.
    for start in (_Child.borrow, _Child):
        child = start()
        try:
            answer = child.ask(request)
        except (OSError, EOFError, pickle.UnpicklingError):
            status = child.close()
        except BaseException:
            child.close()
            raise
        else:
            child.give_back()
            if isinstance(answer, Unreadable):
                raise answer
            return cast(_Answer, answer)
        if status == -signal.SIGPROF:
            raise Unreadable(f"It takes more than {MAX_SECONDS:g} seconds to parse.")
        if status == -signal.SIGALRM:
            raise Unreadable("Its parser stopped answering.")
    raise Unreadable("Its parser crashed.")


class _Child:
    def __init__(self) -> None:
        # Under PYTHONWARNINGS=error, an invalid escape sequence would be a syntax error.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-Wignore", "-c", _START, *map(os.path.abspath, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={name: value for name, value in os.environ.items() if name.startswith(_INHERITED)},
            start_new_session=True,  # Ctrl-C is for the parent. The child ends with its input.
        )

    @classmethod
    def borrow(cls) -> "_Child":
        with suppress(IndexError):
            while (child := _idle[os.getpid()].pop())._process.poll() is not None:
                child.close()
            return child
        return cls()

    def give_back(self) -> None:
        _idle[os.getpid()].append(self)

    def ask(self, request: bytes) -> object:
        requests = cast(IO[bytes], self._process.stdin)
        requests.write(request)
        requests.flush()
        return pickle.load(cast(IO[bytes], self._process.stdout))

    def close(self) -> int:
        """Gives the exit status, which for a child that was already dying is its own."""
        self._process.kill()
        with suppress(BrokenPipeError):
            self._process.__exit__(None, None, None)
        return self._process.wait()


# By process, so that a fork leaves its parent's children alone.
_idle: dict[int, list[_Child]] = defaultdict(list)


@atexit.register
def _close_idle() -> None:
    for child in _idle.pop(os.getpid(), ()):
        child.close()


def serve() -> None:
    """The child's side. The kernel enforces its limits, so they also hold within C code."""
    timers = (signal.SIGPROF, signal.SIGALRM)
    for number in timers:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, timers)
    for limit, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_AS, MAX_MEMORY)):
        with suppress(ValueError):  # It is lower already, or the system has no such limit.
            resource.setrlimit(limit, (most, most))
    gc.set_threshold(100_000)  # A syntax tree is many small objects.
    requests, answers = cast(BufferedReader, sys.stdin.buffer), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a parser prints is no answer.
    while select.select([requests], [], [], _IDLE_SECONDS)[0] and requests.peek(1):
        seconds, wait_seconds, function, arguments = pickle.load(requests)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        signal.setitimer(signal.ITIMER_REAL, wait_seconds)
        answer = _answer(function, arguments)
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_REAL, 0)
        answers.write(answer)
        answers.flush()


def _answer(function: Callable[..., object], arguments: tuple[object, ...]) -> bytes:
    try:
        return pickle.dumps(function(*arguments))
    except Unreadable as error:
        return pickle.dumps(error)
    except Exception as error:
        return pickle.dumps(Unreadable(f"Its parser failed with {type(error).__name__}."))
