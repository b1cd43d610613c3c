"""A disk that really fills: a small tmpfs, in a mount namespace that only this test sees."""

import os
import shlex
import subprocess

import pytest

from tests.support.programs import GANTRY, PROJECT, program
from tests.support.project import BRANCH, WRITE_CHUNK

pytestmark = pytest.mark.slow

FILL = 'cat /dev/zero > "$GANTRY_HOME/runs/filler"'


@pytest.mark.parametrize("disk", ["", "runs"], ids=["with the journal", "worktrees alone"])
@pytest.mark.parametrize("filler", ["agent", "gate"])
def test_a_full_disk_stops_the_run_clearly_and_loses_nothing(project, disk, filler):
    fill = f"if test -e b.txt && once; then {FILL}; fi; true"
    project.configure(gate=project.command("gate", fill if filler == "gate" else "true"))
    draft = "once draft-$GANTRY_CHUNK && echo first > $GANTRY_CHUNK.txt"
    project.agent(execute=f"{WRITE_CHUNK}; {draft}; {fill if filler == 'agent' else 'true'}")
    gantry, plan = shlex.join(GANTRY), project.plan("a", "b", "c")
    story = f"""
        {gantry} run {plan} --branch {BRANCH} --repo "$REPO" > "$NOTES/full" 2>&1
        echo "exit $?" >> "$NOTES/full"
        rm "$GANTRY_HOME/runs/filler"
        {gantry} resume --repo "$REPO"
    """
    small_disk = ["--size", str(16 << 20), "--tmpfs", project.home / disk]
    subprocess.run(
        [program("bwrap"), "--dev-bind", "/", "/", *small_disk, "sh", "-c", story],
        env=os.environ | project.environment,
        cwd=PROJECT,
        check=True,
    )

    said = (project.notes / "full").read_text()
    assert "is full" in said and "gantry resume" in said and said.endswith("exit 1\n")
    assert "Traceback" not in said
    assert project.subjects == ["a", "b", "c"]
    assert "first\n" in [project.read("b.txt"), *project.saved("b.txt")]
