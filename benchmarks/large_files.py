"""Peak memory of a whole `gantry run`, by the size of a file that the agent leaves.

python -m benchmarks.large_files

The peak is that of the largest process, git's included. A file over the limit is sparse. It is sent
back, and then either removed by the fix or moved aside by the halt.
"""

import itertools
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.programs import GANTRY
from tests.support.project import BRANCH, Project
from tests.support.repos import GIT_ENVIRONMENT

MIB = (1, 12, 39, 95, 1100)
WRITERS = {"text": "seq -f '%.0f,a row of a table' 99999999", "binary": "cat /dev/urandom"}
# A process of its own, since a child inherits the peak of the process that forks it.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[2:])
open(sys.argv[1], "w").write(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
"""


def peak_mib(folder: Path, kind: str, mib: int, ending: str) -> float:
    project, peak = Project(folder), folder / "peak"
    write = f"{WRITERS[kind]} | head -c {mib if mib < 100 else 1}M > left; truncate -s {mib}M left"
    if ending == "committed":
        project.agent(execute=f"{write}; touch work", fix="rm left")
    else:
        project.agent(execute=f"{write}; touch broken")
    launcher = [sys.executable, "-S", "-c", MEASURE, peak, *GANTRY]
    project.start("run", project.plan("a"), "--branch", BRANCH, launcher=launcher).wait()

    if ending == "committed":
        assert project.files() == ({"work", "left"} if mib < 100 else {"work"})
    else:
        [manifest] = project.manifests
        aside = list(project.home.glob("aside/*/*/left"))
        assert ("left" in project.files(manifest["snapshot"])) == (mib < 100) == (not aside)
    return int(peak.read_text()) / 1024


def main() -> None:
    os.environ.update(GIT_ENVIRONMENT)
    print(f"{'Peak MiB, for a file of':<24}" + "".join(f"{mib:>6} MiB" for mib in MIB))
    for kind, ending in itertools.product(WRITERS, ("committed", "halted")):
        peaks = []
        for mib in MIB:
            with TemporaryDirectory() as folder:
                peaks.append(peak_mib(Path(folder), kind, mib, ending))
        row = "".join(f"{peak:>10.0f}" for peak in peaks)
        print(f"{f'{kind}, {ending}':<24}{row}   highest / first: {max(peaks) / peaks[0]:.2f}")
        sys.stdout.flush()


if __name__ == "__main__":
    main()
