"""LFS files and submodules in a run: fetch them, say what is lacking, and judge work on them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product

from bot.git.contents import LfsNotInstalled
from bot.git.diff import FileChange, diff_trees
from bot.git.gitmodules import committed_settings, gitlinks, parse_address
from bot.git.history import first_commit_with
from bot.git.lfs import POINTER_START, Pointer, new_pointers, pointers_of, read_pointer
from bot.git.merge import merge_bases
from bot.git.objects import SUBMODULE, ObjectReader, TreeEntry
from bot.git.repo import Repo
from bot.git.size_limits import is_placeholder
from bot.journal.state import Fold
from bot.run.attempts import listed
from bot.run.call_outs.changes import Changes
from bot.run.context import Run
from bot.run.stops import Halt

_BLOCK_BYTES = 2**20
_LONGEST_EDITED_POINTER = 2048


def fetch_contents(run: Run, *commits: str) -> None:
    """What can't be had stops nothing: the gate shows whether it is needed."""
    worktree, paths = run.worktree, defaultdict(list)
    shown = worktree.git_dirs
    with _needing_lfs():
        for commit in commits:
            for path, why in worktree.contents.fetch(worktree.repo, commit):
                paths[why].append(path)
    if worktree.git_dirs != shown:
        vars(run).pop("runner", None)  # Its sandbox must show the submodules' objects too.
    for why, lacking in paths.items():
        told = {path for one in run.state.notices if one.message == why for path in one.paths}
        if new := set(lacking) - told:
            run.notice("left_out", why, None, list(new))


def has_lost_content(run: Run) -> bool:
    """Saved work can bring unpushed commits to a machine that lacks their LFS content."""
    state, repo, storage = run.state, run.worktree.repo, run.contents.storage
    if run.head == state.pushed:
        return False
    folded = [fold.theirs for fold in (*state.reconciliations, state.fold) if fold]
    known = [commit for commit in (state.pushed, run.main, *folded) if commit]
    if lacking := storage.lacking(new_pointers(repo, run.head, known)):
        with _needing_lfs():  # The server has it if a push got that far.
            run.contents.fetch_files(repo, run.head, lacking)
    return bool(storage.lacking(lacking))


def is_contained(run: Run, fold: Fold, path: str) -> bool:
    """Whether this is a submodule that both sides moved forward, and the head has both moves.

    A side that went back meant to be rid of commits, so no later one stands for its change.
    """
    if path not in run.worktree.submodules.commits:
        return False
    repo, descends = run.worktree.repo, run.contents.descends
    [bases] = merge_bases(repo, [(fold.ours, fold.theirs)])
    commits = (run.head, fold.ours, fold.theirs, *bases)
    head, ours, theirs, *starts = (gitlinks(repo, commit).get(path) for commit in commits)
    steps = [(head, ours), (head, theirs), *product((ours, theirs), filter(None, starts))]
    return all(later and earlier and descends(later, earlier) for later, earlier in steps)


def objection_to_contents(run: Run, changes: Changes) -> str | None:
    edited = [
        change.path
        for change in changes.files
        if change.new and change.new.mode == SUBMODULE and is_placeholder(change.new)
    ]
    if edited:
        return (
            "A commit can't hold changes inside a submodule, or a commit that only this copy of "
            f"it has. Put back its files and its HEAD: {listed(edited)}."
        )
    if not (pointers := _changed_pointers(run, changes.repo, changes.files)):
        return None
    in_lfs, contents = pointers_of(changes.repo, changes.new), run.contents
    if bare := [p for p, one in pointers.items() if p not in in_lfs and one in contents.storage]:
        return (
            "These would be committed as LFS pointers, but no .gitattributes in the commit has "
            f"them under filter=lfs: {listed(bare)}."
        )
    new = {p: one for p, one in pointers.items() if p in in_lfs and one not in contents.absent}
    _fetch_older_versions(run, changes, new)
    if broken := [path for path, pointer in new.items() if not _is_real(run, pointer)]:
        return (
            "Files in Git LFS must hold their content, and not a pointer that was written or "
            f"edited by hand. Put back: {listed(broken)}."
        )
    if new:
        _require_own_lfs_server(run, list(new))
    return None


class RealContent:
    """Reads blobs as an ObjectReader does, but gives a pointer's content in its place."""

    def __init__(self, run: Run, objects: ObjectReader) -> None:
        self._worktree, self._objects = run.worktree, objects

    def blocks(self, name: str) -> Iterator[bytes]:
        if not (pointer := self._pointer(name)):
            yield from self._objects.blocks(name)
            return
        with self._worktree.contents.storage.path(pointer).open("rb") as file:
            yield from iter(lambda: file.read(_BLOCK_BYTES), b"")

    def _pointer(self, name: str) -> Pointer | None:
        if not self._worktree.lfs.is_used:
            return None
        pointer = read_pointer(self._objects, TreeEntry("100644", name))
        return pointer if pointer and pointer in self._worktree.contents.storage else None


def new_lfs_sizes(run: Run, repo: Repo, changes: Sequence[FileChange]) -> dict[str, int]:
    return {path: one.size for path, one in _changed_pointers(run, repo, changes).items()}


def journal_lfs_content(run: Run, before: str, tree: str) -> None:
    """Keep what a unit's artifact points to where the artifact is, safe from a lost disk."""
    if not run.worktree.lfs.is_used:
        return
    repo, storage = run.worktree.repo, run.contents.storage
    for pointer in _changed_pointers(run, repo, diff_trees(repo, before, tree)).values():
        if pointer in storage:
            run.journal.put_blob(f"lfs/{pointer.oid}", storage.path(pointer).read_bytes())


def recall_lfs_content(run: Run, tree: str) -> None:
    storage = run.contents.storage
    for pointer in storage.lacking(pointers_of(run.worktree.repo, tree).values()):
        if content := run.journal.blob(f"lfs/{pointer.oid}"):
            storage.write(pointer, content)


@contextmanager
def _needing_lfs() -> Iterator[None]:
    try:
        yield
    except LfsNotInstalled as error:
        raise Halt("unsupported", str(error)) from error


def _changed_pointers(run: Run, repo: Repo, changes: Sequence[FileChange]) -> dict[str, Pointer]:
    if not run.worktree.lfs.is_used:
        return {}
    with ObjectReader(repo) as objects:
        return {c.path: pointer for c in changes if (pointer := read_pointer(objects, c.new))}


def _fetch_older_versions(run: Run, changes: Changes, pointers: Mapping[str, Pointer]) -> None:
    """An agent that takes a file from history gets its pointer, since its git can't download."""
    for change in changes.files:
        pointer = pointers.get(change.path)
        if not (change.new and pointer) or pointer in run.contents.storage:
            continue
        if commit := first_commit_with(changes.repo, change.new.object, [run.head, run.main]):
            run.contents.fetch_files(changes.repo, commit, [pointer])


def _is_real(run: Run, pointer: Pointer) -> bool:
    storage = run.contents.storage
    if pointer not in storage:
        return False
    is_short = pointer.size <= _LONGEST_EDITED_POINTER
    return not (is_short and POINTER_START in storage.path(pointer).read_bytes())


def _require_own_lfs_server(run: Run, paths: list[str]) -> None:
    """Or clones would look for the content on a server that never got it."""
    pattern = r"^(lfs\.(push)?url|remote\..*\.lfs(push)?url)$"
    named = committed_settings(run.worktree.repo, run.main, ".lfsconfig", pattern).values()
    if not named or not (server := run.contents.upstream.server):
        return
    if any(_repository_at(url) != _repository_at(server) for url in named):
        raise Halt(
            "unsupported",
            run.redact(
                f".lfsconfig on {run.state.base} names another LFS server, and Gantry uploads only "
                f"to the repository's own. Commit {listed(paths)} yourself."
            ),
        )


def _repository_at(url: str) -> tuple[str, str] | None:
    address = parse_address(url.rstrip("/").removesuffix("/info/lfs"))
    return address and (address.host, address.name.lower())
