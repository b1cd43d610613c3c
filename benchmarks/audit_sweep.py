"""`gantry audit --all` beside `git log --merges --remerge-diff`, on any clone.

python -m benchmarks.audit_sweep CLONE [AUDIT_OPTION...]

With `--commits`, it sweeps the history of HEAD, beside `git log -p --first-parent`.

Memory is the peak, over the whole process tree, of Linux's proportional set size: a page that
several processes share counts once.
"""

import os
import resource
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

GANTRY = Path(sys.executable).with_name("gantry")
SAMPLE_SECONDS = 0.25
SAME_COMMITS = ("--branches", "--remotes", "--tags", "HEAD")


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:6.1f} s {self.cpu_seconds:6.1f} CPU s {self.megabytes:5.0f} MB"


def tree_kilobytes(pid: int) -> int:
    total = 0
    with suppress(OSError, IndexError):  # A process may end while it is read.
        total += int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(tree_kilobytes(int(child)) for child in listing.read_text().split())
    return total


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(*command: str | Path, statuses: tuple[int, ...] = (0,)) -> Cost:
    plain = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    started, cpu_before, peak = time.perf_counter(), children_cpu_seconds(), 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=plain) as process:
        while process.poll() is None:
            peak = max(peak, tree_kilobytes(process.pid))
            with suppress(subprocess.TimeoutExpired):
                process.wait(SAMPLE_SECONDS)
    if process.returncode not in statuses:
        sys.exit(f"{command[0]} ended with status {process.returncode}")
    return Cost(time.perf_counter() - started, children_cpu_seconds() - cpu_before, peak / 1024)


def main(clone: str, *options: str) -> None:
    if "--commits" in options:
        swept, shown, options = ("HEAD",), ("-p", "--first-parent"), (*options, "HEAD")
    else:
        swept, shown = ("--merges", *SAME_COMMITS), ("--remerge-diff",)
    count = subprocess.check_output(["git", "-C", clone, "rev-list", "--count", *swept])
    print(f"{int(count):,} commits, {os.cpu_count()} cores")
    git = measure("git", "-C", clone, "log", *shown, *swept)
    print(f"git log            {git}", flush=True)
    gantry = measure(GANTRY, "audit", "--all", "--repo", clone, *options, statuses=(0, 1))
    print(f"gantry audit --all {gantry}")
    print(f"ratio {gantry.seconds / git.seconds:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
