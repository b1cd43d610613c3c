"""A worker's peak memory while its agent, in the sandbox, prints 1 GB in each of several shapes.

python -m benchmarks.agent_output [MEGABYTES [SHAPE...]]
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml

from benchmarks.service_setup import deployment
from tests.support.programs import GANTRY
from tests.support.service import Gantry

LIMIT_MB = 250
KEY = "dummy-model-key-0123456789"
# Each is a Python expression for the bytes that the agent prints over and over.
SHAPES = {
    "nothing": "b''",
    "short lines": "b'Compiling widget.c\\n'",
    "one line": "b'x'",
    "binary": "bytes(range(256))",
    "its key": f"b'{KEY}\\n'",
    "JSON events": """b'{"type": "assistant", "text": "%s"}\\n' % (b'x' * 4000)""",
    # The longest line that is parsed, made of what takes the most memory when it is.
    "dense JSON": """b'{"type": [%s{}]}\\n' % (b'{},' * 349_000)""",
}
AGENT = """
import pathlib, sys
unit = {shape}
block = unit * max(1, (1 << 20) // max(1, len(unit)))
printed = 0
while block and printed < {megabytes} << 20:
    printed += sys.stdout.buffer.write(block)
pathlib.Path("printed").write_text(str(printed))
print('\\n{{"type": "result", "is_error": false}}')
"""


@contextmanager
def fresh_worker(gantry: Gantry, home: Path) -> Iterator[int]:
    """A real `gantry worker`, whose agent's output is read by the rules of the `claude` preset."""
    preset = {"extends": "claude", "program": "python3", "command": "/usr/bin/python3 agent.py"}
    home.mkdir()
    (home / "operator.yml").write_text(yaml.safe_dump({"agents": {"loud": preset}}))
    settings = gantry.environment | {
        "PATH": os.defpath,
        "GANTRY_HOME": home,
        "GANTRY_AGENT": "loud",
        "GANTRY_SANDBOX": "bwrap",
        "GANTRY_LOG_LEVEL": "error",
        "ANTHROPIC_API_KEY": KEY,
    }
    environment = {name: str(value) for name, value in settings.items() if value is not None}
    with subprocess.Popen([*GANTRY, "worker"], env=environment) as worker:
        try:
            yield worker.pid
        finally:
            worker.terminate()


def measure(gantry: Gantry, shape: str, megabytes: int) -> tuple[int, float, float]:
    """The bytes printed, the agent's seconds, and the worker's peak in millions of bytes."""
    name = shape.replace(" ", "-")
    agent = AGENT.format(shape=SHAPES[shape], megabytes=megabytes)
    files = {".github/gantry.yml": "gate: exit 0\nfix_attempts: 0\n", "agent.py": agent}
    repo = gantry.github.create_repository(f"acme/{name}", files)
    repo.commit("feature", "Begin")
    pull = repo.open_pull("feature", body="## Plan\n- [ ] Be loud\n")
    with fresh_worker(gantry, gantry.folder / name) as pid:
        pull.label()
        gantry.settle(1800)
        [peak] = re.findall(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    run = gantry.run_of(pull)
    assert run.status == "done", run.halt
    [seconds] = [stage.seconds for stage in run.stages.values() if stage.name == "execute"]
    return int(repo.read(pull.head, "printed")), seconds, int(peak) * 1024 / 1e6


def main(megabytes: int, shapes: list[str]) -> int:
    peaks = []
    with deployment("sqlite") as gantry:
        gantry.start("web")
        for shape in ["nothing", *shapes]:
            printed, seconds, peak = measure(gantry, shape, megabytes)
            peaks.append(peak)
            print(
                f"{shape:12} {printed >> 20:5} MiB in {seconds:5.1f} s: "
                f"peak {peak:.0f} MB, {peak / peaks[0]:.2f} times a silent agent's",
                flush=True,
            )
    return int(max(peaks) >= LIMIT_MB)


if __name__ == "__main__":
    size, *chosen = sys.argv[1:] or ["1024"]
    sys.exit(main(int(size), chosen or list(SHAPES)[1:]))
