"""Find the real programs and data that some tests need."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[2]
TOOLS = PROJECT / ".tools"
GANTRY = [sys.executable, "-m", "bot"]


def missing(what):
    """Skip the test, or fail it in CI, where everything must be installed."""
    reason = f"{what} is missing; .ci/install-tools installs it"
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def program(name, folder=None):
    """The path of a program on PATH, or in `folder` alone where one is given."""
    return Path(shutil.which(name, path=folder) or missing(name))


def gantry(*args, **options):
    """Run the real command to its end."""
    command = [*GANTRY, *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
