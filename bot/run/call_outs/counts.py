"""Compare the tests that the gate ran, by its JUnit reports, with those at the start of the run."""

import hashlib
import os
import re
import zlib
from collections import defaultdict
from pathlib import PurePosixPath

from pydantic import BaseModel

from bot.git.commits import resolve
from bot.git.objects import ObjectReader
from bot.git.repo import Repo, nul_fields
from bot.journal.values import Chunk
from bot.run.attempts import listed
from bot.run.call_outs.changes import Changes
from bot.run.call_outs.gate_files import gate_edits
from bot.run.call_outs.junit import Results, Unreadable, read_reports
from bot.run.context import Run

_WORD = re.compile(r"\w+")


class _Start(BaseModel):
    """Kept as a blob in the journal, where any later owner of the run finds it."""

    commit: str
    results: Results
    settled: set[str] = set()  # No longer run, and either called out or not this run's doing.


def compare_test_counts(
    run: Run, checkout: Repo, tree: str, chunk: Chunk | None, command: str, *, passed: bool
) -> None:
    """Call this after each full gate on `tree`, while its files are still in `checkout`."""
    # Another command runs other tests, so it has a start of its own.
    blob = f"tests/{hashlib.sha256(os.fsencode(command)).hexdigest()}"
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
    elif missing := _missing(start, results):
        by_others = _by_others(run, start, tree, missing)
        if lost := _not_renamed(run, start, tree, results, missing - by_others):
            names = listed([test.removeprefix("::") for test in lost], most=5)
            counts = f"The gate {_counts(results)}, and at the start it {_counts(start.results)}."
            run.notice("fewer_tests", run.redact(f"{counts} No longer run: {names}."), chunk)
        if not lost and not by_others:
            return
        start.settled |= lost | by_others
    else:
        return
    run.journal.put_blob(blob, zlib.compress(start.model_dump_json().encode()))


def _counts(results: Results) -> str:
    ran = sum(results.values())
    return f"ran {ran:,} of {len(results):,} tests" if results else "reported no tests"


def _missing(start: _Start, results: Results) -> set[str]:
    ran = {test for test, has_run in start.results.items() if has_run}
    return {test for test in ran - start.settled if not results.get(test)}


def _by_others(run: Run, start: _Start, tree: str, missing: set[str]) -> set[str]:
    """Those that main, or someone who pushed to the branch, may have taken away."""
    repo, fold = run.worktree.repo, run.state.fold
    others = ("--no-merges", "--invert-grep", f"--grep=^Gantry-Run: {run.state.id}$")
    listing = ("--format=", "--name-only", "--no-renames", f"{start.commit}..{run.head}")
    if not (paths := set(nul_fields(repo, "log", *others, *listing))):
        return set()
    is_gits_merge = fold and not fold.conflicts and fold.merge == run.head and tree == run.head_tree
    with ObjectReader(repo) as objects:
        changes = Changes.between(repo, objects, start.commit, tree)
        # Without a quick gate, all of the run's own work has been compared already.
        if is_gits_merge and not run.config.quick_gate:
            return missing
        if any(gate_edits(changes.only(paths), run.config.gate_commands)):
            return missing
        return _defined_in(changes.only(paths), missing)


def _not_renamed(run: Run, start: _Start, tree: str, results: Results, lost: set[str]) -> set[str]:
    skipped, gone = lost & results.keys(), lost - results.keys()
    new = [test for test, ran in results.items() if ran and test not in start.results]
    if len(gone) > len(new):
        moved = set(map(_name, new))
        return skipped | ({test for test in gone if _name(test) not in moved} or gone)
    # The count has held. But a test can't have been renamed if its file is as it was.
    functions = set(map(_function, results))
    gone = {test for test in gone if _function(test) not in functions}
    with ObjectReader(repo := run.worktree.repo) as objects:
        renamed = _defined_in(Changes.between(repo, objects, start.commit, tree), gone)
    return skipped | (gone - renamed)


def _defined_in(changes: Changes, tests: set[str]) -> set[str]:
    """Those of `tests` that may come from the changed files. Reports rarely say where a test is."""
    stems = {PurePosixPath(file.path).stem for file in changes.files}
    found = {test for test in tests if not stems.isdisjoint(_WORD.findall(test))}
    # By their longest word, so that a file is compared only with the tests that it may hold.
    waiting: dict[str, dict[str, set[str]]] = defaultdict(dict)
    for test in tests - found:
        needed = set(_WORD.findall(_function(test)))
        waiting[max(needed, key=len, default="")][test] = needed
    for file in changes.files if waiting else ():
        held = {"", *_WORD.findall(changes.text(file.old) or "")}
        for word in held & waiting.keys():
            found |= {test for test, needed in waiting[word].items() if needed <= held}
    return found


def _name(test: str) -> str:
    return test.rpartition("::")[2]


def _function(test: str) -> str:
    """Without its parameters: `test_add[1-2]`, `add(int)[1]` and `TestAdd/zero` each lose some."""
    return re.split(r"[\[(/]", _name(test), maxsplit=1)[0]
