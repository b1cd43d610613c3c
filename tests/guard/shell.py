"""Run scripts and printed commands as a person would, with `gantry` on the path."""

import os
import subprocess
import sys
from pathlib import Path


def shell(checkout, script, program=("sh", "-ec"), **variables):
    """The exit status, and all that was printed."""
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    done = subprocess.run(
        [*program, script],
        cwd=checkout.path,
        env={**os.environ, "PATH": path, "GIT_EDITOR": "true", **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=120,
    )
    return done.returncode, done.stdout


def follow(checkout, output, advice):
    """Run the command on the line of `output` that starts with `advice`."""
    [line] = (line for line in output.splitlines() if line.strip().startswith(advice))
    command = line.partition(": ")[2]
    status, said = shell(checkout, command)
    assert status == command.startswith("gantry"), said  # An audit's findings still stand.
    return said
