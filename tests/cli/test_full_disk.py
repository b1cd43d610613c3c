"""No command ends in a traceback on a disk that is really full."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.support.programs import GANTRY, PROJECT, program
from tests.support.project import BRANCH

pytestmark = pytest.mark.slow


def test_commands_say_what_to_do_and_a_resume_then_works(project):
    project.configure(fix_attempts=0)
    project.agent(execute="once && touch broken; touch a.txt")
    story = f"""
        gantry() {{ {shlex.join(GANTRY)} "$@" --repo "$REPO"; }}
        gantry run {project.plan("a")} --branch {BRANCH}
        cat /dev/zero > "$GANTRY_HOME/filler"
        gantry resume 2> "$NOTES/resume"
        rm "$GANTRY_HOME/filler"
        gantry resume
    """
    small_disk = ["--size", str(16 << 20), "--tmpfs", project.home]
    sandbox = [program("bwrap"), "--dev-bind", "/", "/", *small_disk, "sh", "-c", story]
    subprocess.run(sandbox, env=os.environ | project.environment, cwd=PROJECT, check=True)

    [said] = (project.notes / "resume").read_text().splitlines()
    assert f"{project.home} is full. Free some space" in said
    assert project.subjects == ["a"]


def test_output_that_cannot_be_written_is_explained():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*GANTRY, "--help"], stdout=full, stderr=subprocess.PIPE, cwd=PROJECT)
    [said] = done.stderr.decode().splitlines()
    assert (done.returncode, "is full" in said) == (2, True)
