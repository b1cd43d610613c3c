"""Compare the tests that the gate ran, by its JUnit reports, with those at the start of the run."""

import hashlib
import os
import re
import zlib
from collections.abc import Collection
from pathlib import PurePosixPath

from pydantic import BaseModel

from bot.git.commits import resolve, tree_of
from bot.git.diff import changed_paths
from bot.git.objects import ObjectReader
from bot.git.repo import Repo, nul_fields
from bot.journal.values import Chunk
from bot.run.attempts import listed
from bot.run.call_outs.junit import Results, Unreadable, read_reports
from bot.run.context import Run

_LARGEST_SOURCE = 2**20
_WORD = re.compile(r"\w+")


class _Start(BaseModel):
    """Kept as a blob in the journal, where any later owner of the run finds it."""

    commit: str
    results: Results
    called_out: set[str] = set()


def compare_test_counts(
    run: Run, checkout: Repo, tree: str, chunk: Chunk | None, *, passed: bool
) -> None:
    """Call this after each full gate on `tree`, while its files are still in `checkout`."""
    # Another command runs other tests, so it has a start of its own.
    blob = f"tests/{hashlib.sha256(os.fsencode(run.config.gate or '')).hexdigest()}"
    if run.state.healthy and not passed:
        return
    stored = run.journal.blob(blob) if run.state.healthy else None
    start = _Start.model_validate_json(zlib.decompress(stored)) if stored else None
    if start and not start.results:
        return
    try:
        results = read_reports(checkout)
    except Unreadable:
        if start:
            return
        results = {}
    if not start or not resolve(run.worktree.repo, start.commit):
        start = _Start(commit=run.head, results=results)
    elif lost := _no_longer_run(run, start, tree, results):
        names = listed([test.removeprefix("::") for test in lost], most=5)
        counts = f"The gate {_counts(results)}, and at the start it {_counts(start.results)}."
        run.notice("fewer_tests", run.redact(f"{counts} No longer run: {names}."), chunk)
        start.called_out |= lost
    else:
        return
    run.journal.put_blob(blob, zlib.compress(start.model_dump_json().encode()))


def _counts(results: Results) -> str:
    ran = sum(results.values())
    return f"ran {ran:,} of {len(results):,} tests" if results else "reported no tests"


def _no_longer_run(run: Run, start: _Start, tree: str, results: Results) -> set[str]:
    lost = {test for test, ran in start.results.items() if ran and not results.get(test)}
    if not (lost := lost - start.called_out):
        return lost
    repo = run.worktree.repo
    by_others = _changed_by_others(run, start.commit)
    lost -= _defined_in(repo, start.commit, by_others, lost)

    skipped, gone = lost & results.keys(), lost - results.keys()
    new = [test for test, ran in results.items() if ran and test not in start.results]
    if len(gone) > len(new):
        moved = set(map(_name, new))
        return skipped | ({test for test in gone if _name(test) not in moved} or gone)
    # The count has held. But a test can't have been renamed if its file is as it was.
    functions = set(map(_function, results))
    gone = {test for test in gone if _function(test) not in functions}
    edited = changed_paths(repo, start.commit, tree)
    return skipped | gone - _defined_in(repo, start.commit, edited, gone)


def _changed_by_others(run: Run, start: str) -> set[str]:
    """The paths that main's commits, and those that people pushed, have changed since `start`."""
    others = ("--no-merges", "--invert-grep", f"--grep=^Gantry-Run: {run.state.id}$")
    listing = ("--format=", "--name-only", "--no-renames", f"{start}..{run.head}")
    return set(nul_fields(run.worktree.repo, "log", *others, *listing))


def _defined_in(repo: Repo, commit: str, paths: Collection[str], tests: set[str]) -> set[str]:
    """Those of `tests` that may come from these files. Reports rarely say where a test is."""
    stems = {PurePosixPath(path).stem for path in paths}
    found = {test for test in tests if not stems.isdisjoint(_WORD.findall(test))}
    words = {test: set(_WORD.findall(_function(test))) for test in tests - found}
    tree = tree_of(repo, commit)
    with ObjectReader(repo) as objects:
        for path in paths if words else ():
            if file := objects.file(tree, path):
                content = objects.content_within(file.object, _LARGEST_SOURCE) or b""
                held = set(_WORD.findall(content.decode(errors="replace")))
                found |= {test for test, needed in words.items() if needed <= held}
    return found


def _name(test: str) -> str:
    return test.rpartition("::")[2]


def _function(test: str) -> str:
    """Without its parameters: `test_add[1-2]`, `add(int)[1]` and `TestAdd/zero` each lose some."""
    return re.split(r"[\[(/]", _name(test), maxsplit=1)[0]
