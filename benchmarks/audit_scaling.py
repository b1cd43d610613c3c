"""What ten times the hunks, lines or files cost the proof and its repair.

python -m benchmarks.audit_scaling [SIZE]

The time is CPU time, with git's and without it. Python's start-up is left out.
"""

import resource
import sys
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from resource import RUSAGE_CHILDREN, RUSAGE_SELF
from tempfile import TemporaryDirectory
from textwrap import indent

from tests.support.merges import Merge, numbered
from tests.support.repos import Checkout

Files = dict[str, str]
Shape = tuple[Files, Files, Files, Files]  # The base, the branch, main and the result.
LIMIT = 12
TRIES = 3


def functions(count: int, first: str = "load", last: str = "save") -> str:
    return "".join(
        f"def step_{n}(job):\n    data = {first}(job, {n})\n    check(data, {n})\n"
        f"    log(data, {n})\n    return {last}(data, {n})\n\n"
        for n in range(count)
    )


def dropped_hunks(size: int) -> Shape:
    branch = {"file": functions(size, first="fetch")}
    result = {"file": f"# A note.\n{branch['file']}"}
    return {"file": functions(size)}, branch, {"file": functions(size, last="store")}, result


def contested_hunks(size: int) -> Shape:
    branch = {"file": functions(size, first="fetch")}
    return {"file": functions(size)}, branch, {"file": functions(size, first="read")}, branch


def moved_hunks(size: int) -> Shape:
    rest = numbered(size * 30)
    branch = {"file": rest, "other": functions(size)}
    main = {"file": rest + functions(size, last="store")}
    return {"file": rest + functions(size)}, branch, main, branch


def reindented_hunks(size: int) -> Shape:
    base, main = functions(size), functions(size, last="store")
    versions = (base, indent(base, "\t"), main, indent(main, "\t"))
    return tuple({"file": version} for version in versions)


def lines(size: int) -> Shape:
    text = numbered(size * 100)
    branch, result = {"file": f"{text}end\n"}, {"file": f"{text}end\nnote\n"}
    return {"file": text}, branch, {"file": f"start\n{text}"}, result


def files(size: int) -> Shape:
    return tuple(
        {f"folder{n % 10}/file{n}": f"# File {n}\n{text['file']}" for n in range(size)}
        for text in dropped_hunks(1)
    )


def cpu_seconds() -> tuple[float, float]:
    """Gantry's own, and that together with git's."""
    own, git = (sum(resource.getrusage(who)[:2]) for who in (RUSAGE_SELF, RUSAGE_CHILDREN))
    return own, own + git


def cost(shape: Callable[[int], Shape], size: int) -> list[float]:
    """The least seconds that it took to prove and repair the merge, counted in both ways."""
    with TemporaryDirectory() as folder:
        merge = Merge.build(Checkout.init(Path(folder, "repo")), *shape(size))
        readings = [cpu_seconds()]
        for _ in range(TRIES):
            merge.prove(merge.commit)
            merge.restore()
            readings.append(cpu_seconds())
    return [min(b - a for a, b in pairwise(clock)) for clock in zip(*readings, strict=True)]


def main(size: int = 300) -> None:
    ratios = []
    for shape in (dropped_hunks, contested_hunks, moved_hunks, reindented_hunks, lines, files):
        (own, whole), (more_own, more) = cost(shape, size), cost(shape, size * 10)
        ratios.append(more / whole)
        times = f"{whole:5.2f} s -> {more:5.2f} s  x{ratios[-1]:<5.1f}"
        print(f"{shape.__name__:17} {times} without git x{more_own / own:.1f}", flush=True)
    sys.exit(max(ratios) > LIMIT)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
