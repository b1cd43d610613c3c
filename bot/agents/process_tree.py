"""Find and end every process that descends from one command.

A process group loses whatever calls `setsid`, and an environment variable is lost to `env -i` and
to servers that rewrite their title. So each command also carries a number in RLIMIT_LOCKS, a limit
that Linux no longer enforces and that every descendant inherits.

Standard library only: this file also runs by itself, once the command's owner has died.
"""

import hashlib
import os
import resource
import signal
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

_RLIMIT_LOCKS = 10
_MARKS_PER_OWNER = 1 << 24
_PROC = Path("/proc")
_LINUX = sys.platform == "linux"
# Each signal, and how many seconds the processes then have to exit.
_ESCALATION = ((signal.SIGTERM, 2), (signal.SIGKILL, 1), (signal.SIGKILL, 1), (signal.SIGKILL, 20))


def marks_of(folder: Path) -> range:
    """The marks for the commands of `folder`. A later owner of it computes the same ones."""
    digest = hashlib.blake2b(os.fsencode(folder), digest_size=5).digest()
    first = ((1 << 38) | int.from_bytes(digest) >> 2) * _MARKS_PER_OWNER
    return range(first, first + _MARKS_PER_OWNER)


def put_mark(pid: int, mark: int) -> None:
    if _LINUX:
        # Under a finite hard limit there is no room for a mark; the process group remains.
        with suppress(ValueError):
            resource.prlimit(pid, _RLIMIT_LOCKS, (mark, resource.getrlimit(_RLIMIT_LOCKS)[1]))


def members(marks: range) -> list[int]:
    """The living processes that carry one of the marks, and their descendants, parents first."""
    pids = [int(name) for name in os.listdir(_PROC) if name.isdigit()] if _LINUX else []  # noqa: PTH208
    marked = {pid for pid in pids if _mark(pid) in marks}
    if not marked:
        return []
    children = defaultdict(list)
    found = []
    for pid in pids:
        if (parent := _parent_if_alive(pid)) is None:
            continue
        if pid in marked and parent not in marked:
            found.append(pid)
        else:
            children[parent].append(pid)
    for pid in found:
        found.extend(children.pop(pid, ()))
    return found


def exceeds_memory(marks: range, limit: int) -> bool:
    pids = members(marks)
    resident = {pid: _bytes_in(pid, "status", b"VmRSS:") for pid in pids}
    if sum(resident.values()) <= limit:
        return False
    # Slower to read, but a page that several processes share counts once.
    return sum(_bytes_in(pid, "smaps_rollup", b"Pss:") or resident[pid] for pid in pids) > limit


def end(marks: range, group: int | None = None) -> int:
    """Send SIGTERM, then SIGKILL, and wait for the processes to exit. Returns their number."""
    alive = members(marks)
    count = len(alive)
    for number, grace_seconds in _ESCALATION:
        if not alive:
            break
        for pid in alive:
            _send(pid, number)
        deadline = time.monotonic() + grace_seconds
        while (alive := members(marks)) and time.monotonic() < deadline:
            time.sleep(0.005)
    if group is not None:
        _send(-group, signal.SIGKILL)
    return count


def _send(pid: int, number: signal.Signals) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.kill(pid, number)


def _mark(pid: int) -> int:
    try:
        return resource.prlimit(pid, _RLIMIT_LOCKS)[0]
    except ProcessLookupError:
        return 0
    except PermissionError:
        # Only root can end another user's process, such as a server that dropped its privileges.
        word = _word_after(pid, "limits", b"Max file locks") if os.geteuid() == 0 else b""
        return int(word) if word.isdigit() else 0


def _parent_if_alive(pid: int) -> int | None:
    fields = _read(pid, "stat").rpartition(b")")[2].split()
    # A zombie with several threads has lost only its first one.
    if not fields or (fields[0] in b"ZX" and int(fields[17]) <= 1):
        return None
    return int(fields[1])


def _bytes_in(pid: int, file: str, label: bytes) -> int:
    return int(_word_after(pid, file, label) or 0) * 1024


def _word_after(pid: int, file: str, label: bytes) -> bytes:
    words = _read(pid, file).partition(b"\n" + label)[2].split(maxsplit=1)
    return words[0] if words else b""


def _read(pid: int, file: str) -> bytes:
    try:
        return (_PROC / str(pid) / file).read_bytes()
    except OSError:  # It ended while we looked.
        return b""


if __name__ == "__main__":
    _own_mark, _group = map(int, sys.argv[1:])
    end(range(_own_mark, _own_mark + 1), _group)
