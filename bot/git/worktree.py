"""A working tree of Gantry's own, in which an agent may have done anything.

Also here: the check for line endings that make a commit hard to check out.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from bot.git.attributes import has_attribute
from bot.git.checkout_note import Checkout, noted, unfinished_checkout, with_later_edits
from bot.git.commits import Identity, resolve, update_ref
from bot.git.contents import Contents
from bot.git.folders import remove as remove
from bot.git.gitmodules import submodules as submodules
from bot.git.lfs import Storage
from bot.git.lfs import uses_lfs as uses_lfs
from bot.git.lfs_filter import LfsFilter
from bot.git.objects import SUBMODULE
from bot.git.overlooked import stop_overlooking, tagged_paths
from bot.git.partial_index import empty_index, entries_at, set_entries
from bot.git.repo import STREAMING, GitError, Repo, c_quoted, config_text, nul_fields, nul_joined
from bot.git.size_limits import LIMITS, write_placeholder
from bot.git.submodules import Submodules
from bot.git.temp_repo import temp_index
from bot.git.upstream import OnDisk

_OPERATION_STATE = (
    *("MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "AUTO_MERGE", "CHERRY_PICK_HEAD", "REVERT_HEAD"),
    *("rebase-merge", "rebase-apply", "sequencer"),
)
_UNMERGED = ("DD", "AU", "UD", "UA", "DU", "AA", "UU")
_REFUSED_MERGE = re.compile("would be (overwritten|removed) by merge|would lose untracked files")


class _ToStage(NamedTuple):
    added: set[str]
    removed: set[str]
    oversized: set[str]


class Worktree:
    """Has its own git directory, which borrows a store's objects, so it can't harm the store."""

    def __init__(
        self,
        folder: Path,
        store: Repo,
        author: Identity,
        contents: Contents | None = None,
        path: Path | None = None,
    ) -> None:
        """Open the worktree in `folder`, making or mending whatever it lacks.

        It shows the LFS files and submodules that `contents` has fetched. A submodule's own
        worktree has its files at `path`.
        """
        self.path, self.git_dir = path or folder / "tree", folder / "git"
        self.repo = Repo(self.git_dir, self.path)
        self.staged_from_files: set[str] = set()  # Since the gate last cleared this.
        self.store = store
        self.contents = contents or Contents(OnDisk(store), Storage(self.git_dir / "lfs"))
        self.lfs = LfsFilter(self.repo, self.contents.storage)
        self.submodules = Submodules(
            self.repo,
            self.contents,
            lambda own, source, at: Worktree(own, source, author, self.contents, at),
        )
        for needed in (self.path, self.git_dir / "info", self.git_dir / "objects/info"):
            needed.mkdir(parents=True, exist_ok=True)
        unfinished_checkout(self.git_dir)  # Its git may be alive, and own the locks.
        for lock in [*self.git_dir.glob("*.lock"), *self.git_dir.glob("refs/**/*.lock")]:
            lock.unlink()

        (self.git_dir / "config").unlink(missing_ok=True)
        object_format = store.text("rev-parse", "--show-object-format")
        bare = Repo(self.git_dir)
        bare.run("init", "--quiet", "--template=", f"--object-format={object_format}")
        settings = {"core.bare": "false", "user.name": author.name, "user.email": author.email}
        for key, value in (settings | STREAMING).items():
            bare.run("config", "--", key, value)

        self._settings = {
            self.git_dir / "config": (self.git_dir / "config").read_bytes(),
            self.git_dir / "info/attributes": b"",
            self.git_dir / "objects/info/alternates": bytes(store.common_dir / "objects") + b"\n",
            self.path / ".git": b"gitdir: " + bytes(self.git_dir) + b"\n",
        }
        self.restore_settings()

    @property
    def git_dirs(self) -> tuple[Path, ...]:
        """What git needs to read for `git diff` to work in the tree."""
        stores = (self.store, *self.contents.stores)
        borrowed = (path for one in stores for path in _with_alternates(one.common_dir / "objects"))
        return self.git_dir, *borrowed, self.contents.storage.folder

    @property
    def is_empty(self) -> bool:
        return all(entry.name == ".git" for entry in self.path.iterdir())

    def head(self) -> str | None:
        return resolve(self.repo, "HEAD")

    def share_refs(self, base: str, commit: str) -> None:
        """Copy in the base branch and the tags, which build tools and agents look for."""
        self.share_tags()
        update_ref(self.repo, f"refs/remotes/origin/{base.removeprefix('origin/')}", commit)

    def share_tags(self) -> None:
        as_updates = "--format=update %(refname) %(objectname)"
        tags = self.store.run("for-each-ref", as_updates, "refs/tags").stdout
        self.repo.run("update-ref", "--stdin", stdin=tags)

    @contextmanager
    def protecting_settings(self) -> Iterator[None]:
        """Wrap another program's run: afterwards, undo its changes to git's settings."""
        try:
            yield
        finally:
            self.restore_settings()

    def restore_settings(self) -> None:
        for name in ("index.lock", "HEAD.lock"):
            (self.git_dir / name).unlink(missing_ok=True)
        additions = {
            self.git_dir / "config": config_text(self.lfs.config | self.submodules.config),
            self.git_dir / "info/attributes": _attribute_rules(self.lfs.unfiltered, "-filter"),
        }
        for file, content in (self._settings | self.lfs.own_files).items():
            _ensure_file(file, content + additions.get(file, b""))
        # Read each time, since a person may fetch more or less history while a run goes on.
        if (shallow := self.store.common_dir / "shallow").exists():
            _ensure_file(self.git_dir / "shallow", shallow.read_bytes())
        else:
            remove(self.git_dir / "shallow")
        self.submodules.restore_settings()

    @contextmanager
    def preserving_index(self) -> Iterator[None]:
        """Afterwards put HEAD and the index back, undoing any commits and staging."""
        index, backup = self.git_dir / "index", self.git_dir / "gantry-index"
        backup.unlink(missing_ok=True)
        backup.hardlink_to(index)  # Git replaces an index and never edits one.
        head = self.head_file()
        yield
        backup.replace(index)
        _ensure_file(self.git_dir / "HEAD", head)

    def head_file(self) -> bytes:
        """HEAD's content, which a commit or checkout changes. Cheaper than asking git."""
        return (self.git_dir / "HEAD").read_bytes()

    def stage_all(self, *, new_files: bool = True) -> str:
        """Stage the files as they are, and return their tree.

        A file that is too large is never stored. A placeholder is staged under its name, so that
        the tree shows it: see `size_limits.left_out`. So it is for a submodule with edits.
        """
        self.submodules.stage()
        entries = status(self.repo, untracked := "all" if new_files else "no")
        if self.lfs.follow_rules(path for _, path in entries):
            entries = status(self.repo, untracked)
        return self._stage(self.repo, entries)

    def tree_of_files(self) -> str:
        """The tree that `stage_all` would return, leaving the index as it is."""
        with self.preserving_index():
            return self.stage_all()

    def staged_tree(self) -> str | None:
        """The index as a tree; None in the middle of a conflict."""
        return self.repo.run("write-tree", ok=(0, 128)).stdout.decode().strip() or None

    def edited(self) -> list[str]:
        """Tracked files that may differ from the index."""
        files = nul_fields(self.repo, "diff-files", "--name-only", "--ignore-submodules=all")
        return [*files, *self.submodules.edited()]

    def has_edits(self) -> bool:
        """Whether any tracked file differs from HEAD, even one that git was told to overlook."""
        stop_overlooking(self.repo, tagged_paths(self.repo))
        return bool(status(self.repo, "no") or self.submodules.edited())

    def untracked(self, *, ignored_too: bool) -> list[str]:
        """What the index lacks. A folder with nothing tracked in it is one entry, ending in `/`."""
        rules = () if ignored_too else ("--exclude-standard", "--no-empty-directory")
        own = nul_fields(self.repo, "ls-files", "--others", "--directory", *rules)
        return [*own, *(self.submodules.untracked() if ignored_too else ())]

    def nested_repositories(self) -> list[str]:
        return [path for _, path in status(self.repo, "all") if path.endswith("/")]

    def matching(self, glob: str) -> list[str]:
        """Tracked files that a glob matches; `*` stays within a folder and `**` does not."""
        magic = self.repo.with_env(GIT_LITERAL_PATHSPECS="0")
        paths = nul_fields(magic, "ls-files", "--", f":(glob){glob}")
        return [path for path in paths if path not in self.submodules.commits]

    def ignore(self, paths: Iterable[str]) -> None:
        """Ignore these paths in this worktree alone."""
        self._exclude(map(_pattern, paths))

    def unignore(self, paths: Iterable[str]) -> None:
        self._exclude(f"!{_pattern(path)}" for path in paths)

    def keep_line_endings(self, commit: str) -> None:
        """Turn off line-ending conversion for files that would otherwise always look modified.

        For example, a file that `commit` stores with CRLF although it has the `text` attribute.
        """
        rules = _attribute_rules(unnormalised(self.repo, commit), "-text")
        self._settings[self.git_dir / "info/attributes"] += rules
        self.restore_settings()

    def fill_in(self) -> None:
        """Give the index's submodules and LFS files their content. Edits in submodules are lost."""
        self.submodules.update()
        pointers = self.lfs.look() if self.lfs.is_used else []
        self.restore_settings()
        self.lfs.write(pointers, "--index")

    def unstash(self) -> None:
        """Pop what an agent stashed, in case it was stopped before it could do so itself."""
        while (self.git_dir / "refs/stash").exists():
            is_current = resolve(self.repo, "refs/stash^") == self.head()
            # Quietly, or git would show the status of each submodule, under that one's config.
            if not is_current or self.repo.run("stash", "pop", "-q", ok=(0, 1, 128)).returncode:
                return

    def checkout_tree(self, tree: str) -> None:
        """Make the index and the files equal `tree`. Ignored files stay."""
        self._check_out(Checkout(tree))

    @property
    def is_half_written(self) -> bool:
        """Whether a checkout was cut short, which leaves differences that are nobody's work."""
        return unfinished_checkout(self.git_dir) is not None

    def finish_checkout(self, fallback: str) -> None:
        """Complete one that was cut short or, if its tree is lost, reset to `fallback`.

        Files that someone has edited since it stopped stay as they are.
        """
        if not (checkout := unfinished_checkout(self.git_dir)):
            return
        needed = (checkout.tree, checkout.merging or checkout.tree)
        if not all(resolve(self.repo, name, "tree") for name in needed):
            checkout = Checkout(fallback, moves_head=True)
        elif checkout.paths is None and (edited := with_later_edits(self.repo, checkout)):
            if checkout.moves_head:
                self.move_head(checkout.tree)
            checkout = Checkout(edited)
        self._check_out(checkout)

    def clean(self) -> None:
        """Delete what is neither tracked nor ignored."""
        # Deleting an untracked .gitignore uncovers the files that it ignored.
        while b".gitignore" in self.repo.run("clean", "-ffd").stdout:
            pass

    def checkout_paths(self, tree: str, paths: Sequence[str]) -> None:
        """Make these paths alone equal those of `tree`."""
        if paths:
            self._check_out(Checkout(tree, paths))

    def write_paths(self, tree: str, paths: Sequence[str]) -> None:
        """The same for the files alone, which takes no longer in a large repository."""
        with noted(self.git_dir, Checkout(tree, paths)), empty_index(self.repo) as repo:
            self._write_paths(repo, tree, paths)

    def move_head(self, commit: str) -> None:
        """Detach HEAD at `commit` and forget any merge in progress. No file changes."""
        update_ref(self.repo, "HEAD", commit)
        for name in _OPERATION_STATE:
            remove(self.git_dir / name)

    def reset(self, commit: str) -> None:
        self._check_out(Checkout(commit, moves_head=True))

    def reset_index(self, commit: str) -> None:
        """Treat the files, as they are, as edits of `commit`."""
        self.repo.run("read-tree", commit)
        self.move_head(commit)

    def merge(self, commit: str) -> list[str]:
        """Merge into the files without committing, and return the paths that conflict."""
        visible = set(self.untracked(ignored_too=False))
        # Half a merge can't be completed, so it is undone.
        undoing = Checkout(self.head() or "", moves_head=True, merging=commit)
        with noted(self.git_dir, undoing) as note:
            self.submodules.make_way_for(commit)
            merge = ("merge", "--no-commit", "--no-ff", commit)
            merged = self.repo.run(*merge, stdin=note, ok=(0, 1, 2, 128))
            output = (merged.stdout + merged.stderr).decode(errors="replace").strip()
            # Where git has refused, it wrote nothing, and the edits in its way are someone's.
            if merged.returncode > 1 and not _REFUSED_MERGE.search(output):
                raise GitError(f"git merge: {output}")
            is_settled = self.submodules.resolve_conflicts()
            self.fill_in()
            # Output that the other side no longer ignores is no part of the merge.
            self.ignore(set(self.untracked(ignored_too=False)) - visible)
        entries = status(self.repo, "all")
        conflicts = [path for code, path in entries if code in _UNMERGED]
        if merged.returncode and not conflicts and not is_settled:
            raise GitError(f"git merge: {output}")
        # Like a binary file, one in LFS gets our version, and no markers between two pointers.
        both_changed = [path for code, path in entries if code in ("UU", "AA")]
        self.lfs.write(self.lfs.among(both_changed), "--stage=2")
        # Only a later change is inspected, so a placeholder that is there now would be committed.
        if oversized := self._to_stage(entries).oversized:
            raise GitError(
                f"The merge leaves files that are too large to commit ({LIMITS}), "
                f"such as {min(oversized)}. Make this merge by hand."
            )
        return conflicts

    def _check_out(self, checkout: Checkout) -> None:
        with noted(self.git_dir, checkout) as note:
            if checkout.paths is None:
                read_tree = ("read-tree", "--reset", "-u", "--no-recurse-submodules")
                self.repo.run(*read_tree, checkout.tree, stdin=note)
                self.fill_in()
                self.clean()
            else:
                self._write_paths(self.repo, checkout.tree, checkout.paths)
            if checkout.moves_head:
                self.move_head(checkout.tree)

    def _write_paths(self, repo: Repo, tree: str, paths: Sequence[str]) -> None:
        """Unlike `git restore`, this can be repeated, and takes no longer for each further path."""
        entries = entries_at(repo, tree, paths)
        gone = [path for path in paths if path not in entries]
        repo.run("update-index", "--force-remove", "-z", "--stdin", stdin=nul_joined(gone))
        for path in gone:
            _remove_with_empty_folders(self.path, path)
        set_entries(repo, entries)
        written = nul_joined(entries)
        repo.run("checkout-index", "--force", "--index", "-z", "--stdin", stdin=written)
        links = {path: entry.object for path, entry in entries.items() if entry.mode == SUBMODULE}
        self.submodules.write(links, {*paths, *links})

    def _exclude(self, patterns: Iterable[str]) -> None:
        with (self.git_dir / "info/exclude").open("ab") as exclude:
            exclude.writelines(os.fsencode(f"{pattern}\n") for pattern in patterns)

    def _stage(self, repo: Repo, entries: Iterable[tuple[str, str]]) -> str:
        """`git add --all` would stage a nested repository too, and from then on run its filters."""
        added, removed, oversized = self._to_stage(entries)
        if oversized:
            set_entries(repo, dict.fromkeys(oversized, write_placeholder(repo)))
        self.staged_from_files |= added
        for flags, paths in ((("--force-remove",), removed), (("--add", "--replace"), added)):
            if paths:
                repo.run("update-index", *flags, "-z", "--stdin", stdin=nul_joined(sorted(paths)))
        return repo.text("write-tree")

    def _to_stage(self, entries: Iterable[tuple[str, str]]) -> _ToStage:
        is_merging = (self.git_dir / "MERGE_HEAD").exists()  # Then the other side's work is staged.
        added, removed, sizes = set(), set(), {}
        for code, path in entries:
            if path.endswith("/") or (code[1] == " " and (is_merging or code[0] == "D")):
                continue
            file = self.path / path
            deleted = code[1] == "D" and code not in _UNMERGED
            if deleted or not (file.is_symlink() or file.is_file()):
                removed.add(path)
                continue
            sizes[path] = file.lstat().st_size
            if code[1] != " ":
                added.add(path)
        commits = ("HEAD", "MERGE_HEAD") if is_merging else ("HEAD",)
        oversized = added & self.lfs.too_large(sizes, commits)
        return _ToStage(added - oversized, removed, oversized)


def status(repo: Repo, untracked: str, paths: Sequence[str] = ()) -> list[tuple[str, str]]:
    """The two letters and the path of each entry, everywhere or at `paths`."""
    flags = ("--porcelain", "--no-renames", "--ignore-submodules=all", f"-u{untracked}")
    return [(entry[:2], entry[3:]) for entry in nul_fields(repo, "status", *flags, "--", *paths)]


def unnormalised(repo: Repo, commit: str) -> list[str]:
    """Files stored with CRLF although their attributes say that git stores them with LF."""
    if not has_attribute(repo, commit, "text|eol"):  # Which spares reading every file.
        return []
    found = repo.run("grep", "-z", "-l", "--no-color", "--text", "\r$", commit, ok=(0, 1)).stdout
    if not found:
        return []
    paths = nul_joined(name.partition(":")[2] for name in os.fsdecode(found).split("\0")[:-1])
    with temp_index(repo, commit) as with_index:
        args = ("check-attr", "--cached", "-z", "--stdin", "text", "eol")
        fields = os.fsdecode(with_index.run(*args, stdin=paths).stdout).split("\0")
    return [
        path
        for path, text, eol in zip(fields[::6], fields[2::6], fields[5::6], strict=False)
        if text == "set" or (text == "unspecified" and eol in ("lf", "crlf"))
    ]


def _remove_with_empty_folders(root: Path, path: str) -> None:
    file = root.resolve() / path
    if file.parent.resolve() != file.parent or not file.parent.is_dir():
        return  # A link or a file has taken its folder's place.
    remove(file)
    with suppress(OSError):
        for folder in file.parents[: path.count("/")]:
            folder.rmdir()


def _with_alternates(objects: Path) -> list[Path]:
    """A folder of objects and all that it borrows from, as after `git clone --shared`."""
    folders = [objects]
    for folder in folders:
        if (listing := folder / "info/alternates").is_file():
            for line in os.fsdecode(listing.read_bytes()).split("\n"):
                other = Path(os.path.normpath(folder.resolve() / line))
                if line and other not in folders and other.is_dir():
                    folders.append(other)
    return folders


def _attribute_rules(paths: Iterable[str], attribute: str) -> bytes:
    return "".join(f"{c_quoted(_pattern(path))} {attribute}\n" for path in paths).encode()


def _pattern(path: str) -> str:
    return "/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", path).replace("\n", "?")


def _ensure_file(file: Path, content: bytes) -> None:
    if file.is_symlink() or not file.is_file() or file.read_bytes() != content:
        remove(file)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
