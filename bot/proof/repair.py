"""The kinds of repair, which of them can be made together, and writing the tree and commit."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

from bot.git.commits import GANTRY, Identity, write_commit
from bot.git.objects import FOLDER, TreeEntry, write_blobs, write_tree
from bot.git.repo import Repo
from bot.proof.inputs import MergeTrees
from bot.proof.text.reapply import LineEdit, apply_edits

REPAIR_SUBJECT = "Restore dropped changes"


@dataclass(frozen=True)
class Patch:
    path: str
    edit: LineEdit


@dataclass(frozen=True)
class SetMode:
    path: str
    mode: str


@dataclass(frozen=True)
class Put:
    path: str
    entry: TreeEntry


@dataclass(frozen=True)
class Remove:
    path: str


@dataclass(frozen=True)
class Rename:
    path: str
    to: str


Repair = Patch | SetMode | Put | Remove | Rename


def compatible_repairs(trees: MergeTrees, repairs: Collection[Repair]) -> set[Repair]:
    """The repairs that neither get in each other's way nor need a path that is taken."""
    remaining = set(repairs) - set(_clashing(repairs))
    while blocked := set(_blocked(trees, remaining)):
        remaining -= blocked
    return remaining


def _clashing(repairs: Collection[Repair]) -> Iterator[Repair]:
    """Patches that overlap, or that insert at the same line."""
    patches = sorted({r for r in repairs if isinstance(r, Patch)}, key=lambda r: (r.path, r.edit))
    for one, other in pairwise(patches):
        collide = other.edit.start < one.edit.end or other.edit[:2] == one.edit[:2]
        if one.path == other.path and collide:
            yield from (one, other)


def _blocked(trees: MergeTrees, repairs: Collection[Repair]) -> Iterator[Repair]:
    """Repairs that need a path which a file, a folder or another repair already takes."""
    freed = {repair.path for repair in repairs if isinstance(repair, Remove | Rename)}
    wanted: dict[str, list[Repair]] = defaultdict(list)
    for repair in repairs:
        if isinstance(repair, Rename):
            wanted[repair.to].append(repair)
        elif isinstance(repair, Put) and not trees.file(trees.result, repair.path):
            wanted[repair.path].append(repair)
    for path, wanting in wanted.items():
        folders = list(accumulate(path.split("/")[:-1], lambda above, name: f"{above}/{name}"))
        in_the_way = [folder for folder in folders if trees.file(trees.result, folder)]
        in_the_way += _files_at(trees, path, trees.objects.entry(trees.result, path))
        if len(wanting) > 1 or not freed.issuperset(in_the_way) or wanted.keys() & folders:
            yield from wanting


def _files_at(trees: MergeTrees, path: str, entry: TreeEntry | None) -> Iterator[str]:
    if entry and entry.mode == FOLDER:
        for name, inner in trees.objects.folder(entry.object).items():
            yield from _files_at(trees, f"{path}/{name}", inner)
    elif entry:
        yield path


def write_repaired_tree(repo: Repo, trees: MergeTrees, repairs: Collection[Repair]) -> str:
    """Apply `compatible_repairs` to the result, and return the new tree's id."""
    changes = _patched(repo, trees, [repair for repair in repairs if isinstance(repair, Patch)])

    def current(path: str) -> TreeEntry | None:
        return changes.get(path) or trees.file(trees.result, path)

    for repair in repairs:
        if isinstance(repair, Put):
            changes[repair.path] = repair.entry
    for repair in repairs:
        if isinstance(repair, SetMode) and (entry := current(repair.path)):
            changes[repair.path] = entry._replace(mode=repair.mode)
    added = {r.to: current(r.path) for r in repairs if isinstance(r, Rename)}
    removed = dict.fromkeys(r.path for r in repairs if isinstance(r, Remove | Rename))
    return write_tree(repo, trees.objects, trees.result, changes | removed | added)


def _patched(
    repo: Repo, trees: MergeTrees, patches: Collection[Patch]
) -> dict[str, TreeEntry | None]:
    edits = defaultdict(list)
    for patch in patches:
        edits[patch.path].append(patch.edit)
    files = {path: entry for path in edits if (entry := trees.file(trees.result, path))}
    contents = [apply_edits(trees.text(files[path]) or (), edits[path]) for path in files]
    blobs = zip(files, write_blobs(repo, contents), strict=True)
    return {path: files[path]._replace(object=blob) for path, blob in blobs}


def write_repair_commit(
    repo: Repo,
    tree: str,
    parent: str,
    sources: Iterable[tuple[int, str, str]],
    author: Identity = GANTRY,
) -> str:
    """Each source is how many changes were put back, and the kind and id of what lost them."""
    # Ids only: a path or a subject could close an issue, mention someone or skip CI.
    listing = "".join(f"- {count} from {kind} {commit}\n" for count, kind, commit in sources)
    message = f"{REPAIR_SUBJECT}\n\n{listing}\nNo gate ran on this commit.\n"
    return write_commit(repo, tree, [parent], message, author)
