"""What ten times the merges cost `gantry audit --pr`.

python -m benchmarks.audit_pull_request [MERGES]

Each merge of main keeps the branch's side of one line, so each has a finding to judge again at the
head. The time is CPU time, git's included. Python's start-up is left out.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.audit_scaling import LIMIT, cpu_seconds
from bot.proof import Rules
from bot.proof.pull_request.audit import audit_pull_request
from tests.support.repos import Checkout


def history(merges: int) -> bytes:
    """A script for `git fast-import`."""
    script: list[str] = []

    def commit(branch: str, files: dict[str, str], *parents: int) -> int:
        mark = len(script) + 1
        lines = [f"commit refs/heads/{branch}", f"mark :{mark}"]
        lines += [f"committer Test <test@example.com> {1_700_000_000 + mark} +0000", "data 0"]
        lines += [f"{verb} :{one}" for verb, one in zip(("from", "merge"), parents, strict=False)]
        lines += [f"M 644 inline {path}\ndata {len(text)}\n{text}" for path, text in files.items()]
        script.append("\n".join(lines) + "\n")
        return mark

    main = topic = commit("main", {"version": "first\n"})
    for number in range(merges):
        added = {f"main/{number}": f"from main {number}\n"}
        main = commit("main", added | {"version": f"main{number}\n"}, main)
        own = {f"topic/{number}": f"from topic {number}\n", "version": f"topic{number}\n"}
        topic = commit("topic", added, commit("topic", own, topic), main)
    return "".join(script).encode()


def cost(merges: int) -> float:
    with TemporaryDirectory() as folder:
        checkout = Checkout.init(Path(folder, "repo"))
        checkout.git("fast-import", "--quiet", stdin=history(merges))
        repo, base, head = checkout.repo, checkout.id("main"), checkout.id("topic")
        _, before = cpu_seconds()
        audit_pull_request(
            repo,
            base,
            head,
            Rules(),
            pushes=(),
            is_landed=lambda _: False,
            trusts=lambda _: True,
            describes="none",
            broken=True,
        )
        return cpu_seconds()[1] - before


def main(merges: int = 20) -> None:
    few, many = cost(merges), cost(10 * merges)
    print(f"{merges} merges {few:.2f} s, {10 * merges} merges {many:.2f} s, x{many / few:.1f}")
    sys.exit(many / few > LIMIT)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
