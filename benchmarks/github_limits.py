"""The API calls that runs and merge proofs make, and the reports of a very large merge.

python -m benchmarks.github_limits
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support import scenario
from tests.support.github import GitHub
from tests.support.service import Gantry

_FILES = 10
_AGENT = """
case $GANTRY_STAGE in
execute) echo "$GANTRY_CHUNK" >> built.txt ;;
resolve) for file in part*.txt; do git show ":2:$file" > "$file"; done ;;
esac
"""


def writes_of_a_run(gantry: Gantry, owner: str, chunks: int) -> int:
    """From the command to the last report, with the reaction and every merge proof."""
    repo = _repository(gantry, owner, {})
    repo.commit("feature", "Begin")
    plan = "".join(f"- [ ] Chunk {number}\n" for number in range(chunks))
    pull = repo.open_pull("feature", body=f"## Plan\n{plan}")
    repo.commit("main", "Move on", {"main.md": "Moved\n"})
    return _writes_until_done(gantry, pull, "/gantry run" if chunks else "/gantry fold")


def large_fold(gantry: Gantry, owner: str, commits: int, findings: int):
    """The pull request after an agent has kept its own side, and the run's writes."""
    pull = _far_behind(gantry, owner, commits, findings)
    return pull, _writes_until_done(gantry, pull, "/gantry fold")


def guarded_merge(gantry: Gantry, owner: str, commits: int, findings: int, *, keep: bool):
    """The merge proof of a person's merge, which may `keep` its own side, and the calls for it."""
    pull, github = _far_behind(gantry, owner, commits, findings), gantry.github
    gantry.settle()
    calls, writes = len(github.requests), len(github.writes)
    how = "--strategy=ours" if keep else "--strategy-option=theirs"
    pull.repo.switch("feature").git("merge", "-q", "--no-edit", how, "origin/main")
    pull.repo.push("feature")
    gantry.settle(600)
    check = pull.check("Gantry merge proof")
    return check, len(github.requests) - calls, len(github.writes) - writes


def _far_behind(gantry: Gantry, owner: str, commits: int, findings: int):
    """Main has gained `commits`, of which `findings` edit files that conflict."""
    parts = {
        f"part{file}.txt": [
            line
            for number in range(file, findings, _FILES)
            for line in (f"keep {number}\n", f"also {number}\n", f"old value {number}\n")
        ]
        for file in range(_FILES)
    }

    def titled(title):
        return {name: "".join([f"{title}\n", *lines]) for name, lines in parts.items()}

    repo = _repository(gantry, owner, titled("Title"))
    repo.commit("feature", "Retitle", titled("The branch's title"))
    pull = repo.open_pull("feature")
    files = titled("Main's title")  # A conflict in each file, so that the agent rewrites it.
    start = repo.commit("main", "Retitle too", files)

    stream = [f"reset refs/heads/main\nfrom {start}\n"]
    for number in range(commits - 1):
        name = f"part{number % _FILES}.txt" if number < findings else "count.txt"
        old, new = f"old value {number}\n", f"new value {number}\n"
        files[name] = files[name].replace(old, new) if number < findings else new
        stream += [
            "commit refs/heads/main\ncommitter Test <test@example.com> now\n",
            _data(f"Change 值 number {number} for @everyone, closes #1"),
            f"M 644 inline {name}\n{_data(files[name])}",
        ]
    repo.git("fast-import", "--quiet", "--date-format=now", stdin="".join(stream).encode())
    return pull


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}\n"


def _repository(gantry: Gantry, owner: str, files: dict[str, str]):
    own = {".github/gantry.yml": "gate: 'true'\n", "scripts/agent.sh": _AGENT}
    return gantry.github.create_repository(f"{owner}/limits", own | files)


def _writes_until_done(gantry: Gantry, pull, command: str) -> int:
    gantry.settle()
    before = len(gantry.github.writes)
    pull.comment(command)
    gantry.settle(600)
    assert gantry.run_of(pull).status == "done", gantry.run_of(pull).halt
    return len(gantry.github.writes) - before


def main() -> None:
    with (
        TemporaryDirectory() as folder,
        GitHub(Path(folder, "github")) as github,
        Gantry(Path(folder, "gantry"), github, GANTRY_AGENT=scenario.AGENT) as gantry,
    ):
        gantry.start()
        for chunks in (0, 1, 3, 10):
            writes = writes_of_a_run(gantry, f"team-{chunks}", chunks)
            print(f"{chunks} chunks: {writes} writes, of {5 * chunks + 10} allowed", flush=True)
        pull, writes = large_fold(gantry, "large", commits=5000, findings=2000)
        [fold], [comment] = gantry.run_of(pull).reconciliations, pull.bot_comments
        print(f"{len(fold.folded)} folded commits, {len(fold.hunks)} findings: {writes} writes")
        for name, text in {"comment": comment.body, "check": pull.check("Gantry").summary}.items():
            print(f"  the {name} has {len(text.encode())} bytes")
        for keep in (False, True):
            check, calls, writes = guarded_merge(gantry, f"guard-{keep}", 5000, 2000, keep=keep)
            print(f"merge proof, {check.title}: {calls} calls, {writes} of them writes")


if __name__ == "__main__":
    main()
