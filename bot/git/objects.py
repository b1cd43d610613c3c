"""Read and write blobs and trees, in bulk where one process can serve any number of them."""

import hashlib
import os
import re
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import IO, NamedTuple, Self, cast

from bot.git.repo import GitError, Repo, nul_fields, nul_joined

FOLDER, SYMLINK, SUBMODULE = "40000", "120000", "160000"
_BLOCK_BYTES = 2**20


class TreeEntry(NamedTuple):
    """What a tree holds under a name."""

    mode: str
    object: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


TreeChanges = Mapping[str, TreeEntry | None]  # None is a deletion.


class BatchProcess:
    """A git command that stays running and answers one request after another."""

    def __init__(self, repo: Repo, *args: str) -> None:
        self._name = args[0]
        self._process = repo.spawn(*args)
        self._stdout = cast(BufferedReader, self._process.stdout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        with suppress(BrokenPipeError):
            self._process.__exit__(None, None, None)

    def ask(self, request: bytes) -> bytes:
        """Send a request and return the first line of its answer."""
        requests = cast(IO[bytes], self._process.stdin)
        with suppress(BrokenPipeError):  # If git has exited, the read below says why.
            requests.write(request)
            requests.flush()
        return self._stdout.readline() or self._raise_exit_error()

    def read(self, size: int) -> bytes:
        answer = self._stdout.read(size)
        return answer if len(answer) == size else self._raise_exit_error()

    def ask_until(self, request: bytes, end: bytes) -> bytes:
        """Send a request and return its answer up to `end`, a line that nothing follows."""
        answer = bytearray(self.ask(request))
        while not answer.endswith(end):
            answer += self._stdout.read1() or self._raise_exit_error()
        return bytes(memoryview(answer)[: -len(end)])

    def _raise_exit_error(self) -> bytes:
        cause = cast(IO[bytes], self._process.stderr).read().decode(errors="replace").strip()
        raise GitError(f"git {self._name}: {cause}")


class ObjectReader(BatchProcess):
    def __init__(self, repo: Repo) -> None:
        super().__init__(repo, "cat-file", "--batch-command")
        self._trees: dict[str, dict[bytes, tuple[bytes, bytes]]] = {}

    def size(self, name: str) -> int | None:
        """None if the clone lacks the object."""
        return self._look_up("info", name)

    def commit_id(self, name: str) -> str | None:
        """The full id of a commit, from an id that may be abbreviated."""
        found, kind, *_ = self.ask(f"info {name}\n".encode()).decode().split()
        return found if kind == "commit" else None

    def content(self, name: str) -> bytes:
        size = self._look_up("contents", name)
        if size is None:
            raise GitError(f"object {name} is missing from this clone")
        return self.read(size + 1)[:-1]

    def content_within(self, name: str, limit: int) -> bytes | None:
        """None if the object is larger than `limit`, or missing."""
        size = self.size(name)
        return None if size is None or size > limit else self.content(name)

    def blocks(self, name: str) -> Iterator[bytes]:
        """The content piece by piece. Take every piece before you ask for anything else."""
        left = self._look_up("contents", name)
        if left is None:
            raise GitError(f"object {name} is missing from this clone")
        while left:
            block = self.read(min(left, _BLOCK_BYTES))
            left -= len(block)
            yield block
        self.read(1)

    def tree_id(self, name: str) -> str:
        """Of a commit or a tree."""
        return self.ask(f"info {name}^{{tree}}\n".encode()).decode().split()[0]

    def folder(self, tree: str) -> Mapping[str, TreeEntry]:
        return {os.fsdecode(name): _entry(*row) for name, row in self._rows(tree).items()}

    def entry(self, tree: str, path: str) -> TreeEntry | None:
        """The file, link, submodule or folder at `path`."""
        found = TreeEntry(FOLDER, tree)
        for name in os.fsencode(path).split(b"/"):
            if found.mode != FOLDER or not (row := self._rows(found.object).get(name)):
                return None
            found = _entry(*row)
        return found

    def file(self, tree: str, path: str) -> TreeEntry | None:
        """The file, link or submodule at `path`."""
        entry = self.entry(tree, path)
        return entry if entry and entry.mode != FOLDER else None

    def _rows(self, tree: str) -> dict[bytes, tuple[bytes, bytes]]:
        if tree not in self._trees:
            row = re.compile(rb"0*(\d+) ([^\0]+)\0(.{%d})" % (len(tree) // 2), re.DOTALL)
            rows = row.findall(self.content(tree))
            self._trees[tree] = {name: (mode, object_id) for mode, name, object_id in rows}
        return self._trees[tree]

    def _look_up(self, command: str, name: str) -> int | None:
        *_, size = self.ask(f"{command} {name}\n".encode()).split()
        return int(size) if size.isdigit() else None


def read_blob(repo: Repo, version: TreeEntry) -> bytes:
    return repo.run("cat-file", "blob", version.object).stdout


def list_files(repo: Repo, tree: str) -> dict[str, TreeEntry]:
    entries = (line.split("\t", 1) for line in nul_fields(repo, "ls-tree", "-r", tree))
    return {path: TreeEntry(*header.split()[::2]) for header, path in entries}


def staged_entries(repo: Repo) -> dict[str, TreeEntry]:
    """Without the paths that conflict."""
    rows = (row.split("\t", 1) for row in nul_fields(repo, "ls-files", "--stage"))
    return {path: TreeEntry(*header.split()[:2]) for header, path in rows if header[-1] == "0"}


def write_blobs(repo: Repo, contents: Sequence[bytes]) -> list[str]:
    with tempfile.TemporaryDirectory(prefix="gantry-blobs-") as folder:
        files = [Path(folder, str(number)) for number in range(len(contents))]
        for file, content in zip(files, contents, strict=True):
            file.write_bytes(content)
        listing = b"".join(bytes(file) + b"\n" for file in files)
        stored = repo.text("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=listing)
    return stored.split()


def empty_tree(repo: Repo) -> str:
    return repo.text("hash-object", "-w", "-t", "tree", "--stdin")


def write_tree(
    repo: Repo, objects: ObjectReader, tree: str, changes: Mapping[str, TreeEntry | None]
) -> str:
    """Store `tree` with some paths set or, for None, removed.

    It uses no index, so it also takes the paths that an index would refuse.
    """

    def store(entries: Mapping[str, TreeEntry]) -> str:
        kinds = {FOLDER: "tree", SUBMODULE: "commit"}
        rows = "".join(
            f"{mode} {kinds.get(mode, 'blob')} {object_id}\t{name}\0"
            for name, (mode, object_id) in entries.items()
        )
        return mktree.ask(os.fsencode(f"{rows}\0")).decode().strip()

    def edit(
        folder: TreeEntry | None, changes: Mapping[str, TreeEntry | None]
    ) -> dict[str, TreeEntry]:
        entries = dict(objects.folder(folder.object)) if folder and folder.mode == FOLDER else {}
        nested: dict[str, dict[str, TreeEntry | None]] = defaultdict(dict)
        for path, entry in changes.items():
            name, _, rest = path.partition("/")
            if rest:
                nested[name][rest] = entry
            elif entry is None:
                del entries[name]
        for name, below in nested.items():
            if inner := edit(entries.pop(name, None), below):
                entries[name] = TreeEntry(FOLDER, store(inner))
        return entries | {p: entry for p, entry in changes.items() if entry and "/" not in p}

    with BatchProcess(repo, "mktree", "--batch", "--missing", "-z") as mktree:
        return store(edit(TreeEntry(FOLDER, tree), changes))


def overlay_tree(scratch: Repo, tree: str, *layers: TreeChanges) -> str:
    """`tree` with each layer laid over the one before. The scratch index is left holding it."""
    scratch.run("read-tree", tree)
    absent = TreeEntry("0", "0" * len(tree))
    lines = (
        f"{' '.join(version or absent)}\t{path}"
        for layer in layers
        for path, version in layer.items()
    )
    scratch.run("update-index", "-z", "--index-info", stdin=nul_joined(lines))
    return scratch.text("write-tree", "--missing-ok")


def write_flat_tree(scratch: Repo, entries: Mapping[str, TreeEntry], id_length: int) -> str:
    body = b"".join(
        f"{mode} {name}\0".encode() + bytes.fromhex(object_id)
        for name, (mode, object_id) in sorted(entries.items())
    )
    return write_loose(scratch, "tree", body, id_length)


def write_loose(scratch: Repo, kind: str, body: bytes, id_length: int) -> str:
    """Store an object without starting git, in a repository that is thrown away."""
    stored = b"%s %d\0%s" % (kind.encode(), len(body), body)
    name = hashlib.new("sha1" if id_length == 40 else "sha256", stored).hexdigest()
    file = scratch.git_dir / "objects" / name[:2] / name[2:]
    if not file.exists():
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(zlib.compress(stored, level=0))
    return name


def _entry(mode: bytes, object_id: bytes) -> TreeEntry:
    return TreeEntry(mode.decode(), object_id.hex())
