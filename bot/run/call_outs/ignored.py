"""Call out new source that an ignore rule kept out of the commit, as `lib/` does web/lib/api.js."""

import os
import re
import shutil
from pathlib import Path, PurePosixPath

from bot.git.repo import nul_fields
from bot.git.size_limits import too_large
from bot.git.worktree import Worktree
from bot.journal.values import Chunk
from bot.run.context import Run
from bot.run.inputs import is_manifest

_SOURCE = re.compile(
    r"\.(py|pyi|pyx|[cm]?[jt]sx?|vue|svelte|astro|go|rs|java|kts?|scala|groovy|clj|cs|fs|vb|swift"
    r"|mm?|c|cc|cpp|cxx|h|hh|hpp|zig|rb|erb|php|pl|pm|lua|r|jl|dart|exs?|erl|hs|ml|sh|bash|ps1"
    r"|sql|proto|graphql|tf|html|css|scss|less|j2|md|rst|ya?ml|toml|json)$"
    # The data that source needs counts too.
    r"|\.(csv|tsv|jsonl|ndjson|parquet|ipynb)$"
    r"|(^|/)(_*fixtures_*|test[-_]?data|tests?/data|__snapshots__)/",
    re.IGNORECASE,
)
# Never source, wherever it lies. Tools keep their state under names that start with a dot.
_BY_TOOLS = re.compile(
    r"(^|/)(\.[^/]+|node_modules|bower_components|__pycache__|site-packages|htmlcov|CMakeFiles"
    r"|[^/]+\.(egg|dist)-info|(playwright|allure|test)-(report|results))/"
    r"|(^|/)\.[^/]*$|\.(min|bundle|generated|gen|pb|d)\.\w+$|_pb2(_grpc)?\.pyi?$"
    r"|(^|/)[^/]*(coverage|-lock|cache|report|results|compile_commands)[^/]*\.(json|ya?ml|html)$"
)
# Output at the top of a project, but src/build/ is a package like any other.
_OUTPUT = re.compile(
    r"_?build|cmake-build-.*|dist|out|target|obj|coverage|_?site|vendor|deps|Pods|tmp|logs?|cache"
)
_CACHE_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt")


def call_out_ignored_source(run: Run, chunk: Chunk | None, lane: Worktree | None = None) -> None:
    """Name each such file once, and keep a copy, since the worktree will go."""
    worktree = lane or run.worktree
    root, repo = worktree.path, worktree.repo
    files = lane.untracked(ignored_too=True) if lane else run.untracked_files.agents_files
    if not (paths := [p for p in files if _SOURCE.search(p) and not _BY_TOOLS.search(p)]):
        return
    ignored = nul_fields(repo, "ls-files", "--others", "--ignored", "--exclude-standard")
    ignored += filter(worktree.submodules.holds, paths)
    folders = {folder for path in paths for folder in PurePosixPath(path).parents[:-1]}
    outputs = tuple(f"{folder}/" for folder in folders if _is_output(root, folder))
    tracked = set(nul_fields(repo, "ls-files"))
    sizes = {
        path: (root / path).stat().st_size
        for path in set(paths).intersection(ignored)
        if not (path.startswith(outputs) or _is_compiled(path, tracked))
        and not (root / path).is_symlink()
    }

    kept = Path("aside", run.state.id, "ignored")
    if new := [path for path in sizes if not (run.host.home / kept / path).exists()]:
        message = "An ignore rule or a submodule kept new source out of the commit."
        run.notice("ignored_source", f"{message} See $GANTRY_HOME/{kept}.", chunk, new)
    oversized = too_large(sizes)
    for path in sizes:
        (copy := run.host.home / kept / path).parent.mkdir(parents=True, exist_ok=True)
        if path in oversized:  # A copy could fill the disk.
            shutil.move(root / path, copy)
        else:
            shutil.copyfile(root / path, copy)


def _is_output(root: Path, folder: PurePosixPath) -> bool:
    if any(os.path.lexists(root / folder / mark) for mark in _CACHE_MARKS):
        return True
    if not _OUTPUT.fullmatch(folder.name) or not (root / folder).is_dir():
        return False
    beside = (entry.name for entry in (root / folder.parent).iterdir())
    return len(folder.parts) == 1 or any(map(is_manifest, beside))


def _is_compiled(path: str, tracked: set[str]) -> bool:
    """As lib/api.js is from src/api.ts, or style.css from the style.scss beside it."""
    stem = path.rpartition(".")[0]
    places = (stem, re.sub(r"(^|/)(lib|es|esm|cjs)/", r"\1src/", stem, count=1))
    suffixes = ("ts", "tsx", "js", "jsx", "coffee", "scss", "less", "pyx")
    return any(f"{place}.{suffix}" in tracked for place in places for suffix in suffixes)
