"""Whether pull requests stay mergeable with nobody typing a command, and what that costs.

python -m benchmarks.fresh_folds [merges|burst|harmless] [--pulls N]

Git's own merge tells whether a pull request is mergeable, and the branches' own histories how often
it was folded.
"""

import argparse
import sys
import time
from collections.abc import Callable

from benchmarks.service_setup import deployment, judge
from tests.support.changelog import configure, entry, is_mergeable, propose, runs_of
from tests.support.service import Gantry

_MANY = {"folds_per_day": 10_000}
_PATIENCE = 3600
Findings = dict[str, bool]


def merged_one_by_one(gantry: Gantry, count: int) -> Findings:
    repo, pulls = _proposals(gantry, "merges", count)
    waits = mergeable = 0
    for done, pull in enumerate(pulls, 1):
        pull.merge()
        _settle(gantry)
        waits += count - done
        mergeable += sum(map(is_mergeable, pulls[done:]))
        print(f"  {done} merged, {mergeable} of {waits} mergeable again", flush=True)
    lines = repo.read("main", "CHANGELOG.md").split("\n")
    kept = sum(lines.count(f"- {pull.branch}") == 1 for pull in pulls)
    return {
        f"{mergeable} of {waits} times, one that waited was mergeable again": mergeable == waits,
        f"{kept} of {count} entries are in the changelog once": kept == count,
    }


def burst(gantry: Gantry, count: int) -> Findings:
    repo, pulls = _proposals(gantry, "burst", count)
    started = time.monotonic()
    for pushes in range(1, 21):
        repo.commit("main", "Add an entry", entry("\n- ".join(map(str, range(pushes)))))
        time.sleep(1)
    seconds = time.monotonic() - started
    _settle(gantry)
    merges = (repo.git("rev-list", "--count", "--merges", pull.branch) for pull in pulls)
    most, mergeable = max(map(int, merges)), sum(map(is_mergeable, pulls))
    runs = max(len(runs_of(gantry, pull)) for pull in pulls)
    return {
        f"20 pushes in {seconds:.0f} s: at most {most} folds of one pull request": most <= 2,
        f"at most {runs} were begun for one": runs <= 2,
        f"{mergeable} of {count} are mergeable": mergeable == count,
    }


def harmless_push(gantry: Gantry, count: int) -> Findings:
    github, calls, findings = gantry.github, {}, {}
    for size in (count // 10, count):
        repo, _ = _proposals(gantry, f"harmless-{size}", size)
        before, writes = len(github.requests), len(github.writes)
        repo.commit("main", "Elsewhere", {"other.md": "Other\n"})
        _settle(gantry)
        calls[size], writes = len(github.requests) - before, len(github.writes) - writes
        findings[f"{size} pull requests: {calls[size]} calls, {writes} writes"] = not writes
    more = calls[count] - calls[count // 10]
    return findings | {f"{more} more calls, and a page lists 100": more <= count // 100 + 1}


def _settle(gantry: Gantry) -> None:
    while gantry.unfinished_jobs():  # To ask as often as a test does would take a core.
        time.sleep(1)
    gantry.settle(_PATIENCE)


def _proposals(gantry: Gantry, owner: str, count: int):
    repo = gantry.github.create_repository(f"{owner}/widgets")
    configure(repo, _MANY)
    pulls = [propose(repo, f"change-{number}") for number in range(count)]
    _settle(gantry)
    return repo, pulls


SCENES: dict[str, tuple[Callable[[Gantry, int], Findings], int, float]] = {
    # Each with its pull requests, and GANTRY_BASE_DELAY_SECONDS.
    "merges": (merged_one_by_one, 50, 3),
    "burst": (burst, 50, 10),
    "harmless": (harmless_push, 300, 10),
}


def play(name: str, count: int | None) -> bool:
    scene, usual, delay = SCENES[name]
    settings = {"GANTRY_BASE_DELAY_SECONDS": delay, "GANTRY_SWEEP_SECONDS": _PATIENCE * 24}
    with deployment("sqlite", **settings) as gantry:
        called = gantry.folder / "agent-was-called"
        gantry.home.mkdir()
        (gantry.home / "operator.yml").write_text(f"fresh: {_MANY}\n")
        gantry.start(GANTRY_AGENT=f"touch {called}")
        findings = scene(gantry, count or usual)
        return judge(name, findings | {"no agent was called": not called.exists()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("scene", nargs="?", choices=SCENES, help="default: all")
    parser.add_argument("--pulls", type=int)
    asked = parser.parse_args()
    results = [play(name, asked.pulls) for name in ([asked.scene] if asked.scene else SCENES)]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
