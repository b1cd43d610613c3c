"""Find migrations of the two sides that claim one number, or one place in the order.

Django and Alembic order theirs by what each file says it follows. Other tools go by a number in the
file's name.
"""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from posixpath import basename, dirname

from bot.git.objects import FOLDER, TreeEntry
from bot.proof.broken.changes import Changes
from bot.proof.broken.child import in_child
from bot.proof.broken.defects import Clash, Missing
from bot.proof.broken.facts import Unreadable
from bot.proof.broken.python import top_level_values
from bot.proof.model import SIDES, Location, Side, other_side

_FOLDER = re.compile(r"(?<!im)migrat|alembic|(?:^|/)(?:versions|evolutions)$", re.IGNORECASE)
_FLYWAY = re.compile(r"([VU])(\d+(?:[._]\d+)*)__.*\.(?:sql|java|kt)$")
_NUMBERED = re.compile(r"(0\d+|\d+(?:[._-]\d+)*)[_.-]")
_A_DAY = re.compile(r"(?:19|20)\d\d[._-]?\d\d[._-]?\d\d(?:_000000)?")
_PROSE = (".md", ".rst", ".txt", ".html", ".adoc", ".mdx", ".png", ".jpg", ".svg", ".snap")
_DATA = (".json", ".yaml", ".yml", ".toml", ".xml", ".csv")
_PLAINLY_MIGRATIONS = re.compile(r"(?:^|/)migrat(?:e|ions?)$", re.IGNORECASE)
# The parts of one migration: `.up.sql` and `.down.sql`, or `.js` and `.js.map`.
_PART = re.compile(r"(?:[_-](?:up|down|rollback|undo))?(?:\..*)?$", re.IGNORECASE)
_DECLARATIONS = ("revision", "down_revision", "dependencies", "replaces")
_MOST_FILES = 5000


@dataclass(frozen=True)
class _Step:
    """A migration that says which others it follows."""

    path: str
    name: str
    follows: tuple[str, ...]
    replaces: tuple[str, ...] = ()


def clashing_migrations(changes: Changes) -> Iterator[Clash | Missing]:
    one, other = (
        {folder for path in changes.since[side] for folder in migration_folders(path)}
        for side in SIDES
    )
    for folder in sorted(one & other):
        result = _listing(changes, changes.analysis.result, folder)
        parents = {side: _listing(changes, changes.parent_trees[side], folder) for side in SIDES}
        if result.keys() in [parent.keys() for parent in parents.values()]:
            continue
        if steps := _steps(changes, result):
            before = {side: _steps(changes, files) for side, files in parents.items()}
            yield from _in_graph(changes, steps, before)
        else:
            own = {side: _migrations_among(files) for side, files in parents.items()}
            yield from _by_number(_migrations_among(result), own)


def migration_folders(path: str) -> Iterator[str]:
    """Where the file may be a migration, or lie in a migration's own folder."""
    if path.startswith(("doc/", "docs/")):
        return
    if _FOLDER.search(folder := dirname(path)):
        yield folder
        if basename(folder)[0].isdigit():
            yield dirname(folder)
    elif path.endswith(".sql") and (basename(path)[0] == "0" or _FLYWAY.match(basename(path))):
        yield folder


def _listing(changes: Changes, tree: str, folder: str) -> dict[str, TreeEntry]:
    objects = changes.analysis.objects
    entry = objects.entry(tree, folder) if folder else TreeEntry(FOLDER, tree)
    found = objects.folder(entry.object) if entry and entry.mode == FOLDER else {}
    return {f"{folder}/{name}".lstrip("/"): one for name, one in found.items()}


def _migrations_among(files: Mapping[str, TreeEntry]) -> dict[str, TreeEntry]:
    """The less a folder's name says, the more a file's must. `versions/2.1.json` is a release's."""

    def may_be_one(path: str) -> bool:
        if path.endswith(_DATA):
            return bool(_PLAINLY_MIGRATIONS.search(dirname(path)))
        if "migrat" in dirname(path).lower():
            return not path.endswith(_PROSE)
        return path.endswith((".sql", ".py"))

    return {path: entry for path, entry in files.items() if may_be_one(path)}


def _by_number(
    result: Mapping[str, TreeEntry], parents: Mapping[Side, Mapping[str, TreeEntry]]
) -> Iterator[Clash]:
    before = {side: _numbers(files) for side, files in parents.items()}
    for numbers in before.values():
        # Where many numbers repeat, they are no identifiers.
        if sum(len(named) > 1 for named in numbers.values()) > max(len(numbers) // 5, 1):
            return
    for number, named in _numbers(result).items():
        own = {side: before[side].get(number, {}) for side in SIDES}
        if any(len(one) > 1 for one in own.values()):
            continue
        for branch, main in product(own["branch"], own["main"]):
            if branch != main and {branch, main} <= named.keys():
                shown = _number_text(basename(named[branch]))
                yield Clash(named[branch], named[main], f"have the number {shown}")


def _numbers(files: Mapping[str, TreeEntry]) -> dict[object, dict[str, str]]:
    """By number, the migrations that have it, each with one of its files."""
    found: dict[object, dict[str, str]] = defaultdict(dict)
    for path in sorted(files):
        name = basename(path)
        if text := _number_text(name):
            # To Flyway, V1_1 is V1.01.
            number = (name[0].isalpha() and name[0], *map(int, re.findall(r"\d+", text)))
            found[number].setdefault(_PART.sub("", name.partition(text)[2][1:], count=1), path)
    return found


def _number_text(name: str) -> str:
    if flyway := _FLYWAY.match(name):
        return flyway[2]
    numbered = _NUMBERED.match(name)
    return numbered[1] if numbered and not _A_DAY.fullmatch(numbered[1]) else ""


def _steps(changes: Changes, files: Mapping[str, TreeEntry]) -> list[_Step]:
    sources = {path: entry for path, entry in files.items() if path.endswith(".py")}
    if not sources or len(sources) > _MOST_FILES:
        return []
    declared = {path: _declarations(changes, entry) for path, entry in sources.items()}
    if alembic := [
        _Step(path, revision[0], _strings(values["down_revision"]))
        for path, values in declared.items()
        if "down_revision" in values and (revision := _strings(values.get("revision")))
    ]:
        return alembic
    django = {path: values for path, values in declared.items() if "dependencies" in values}
    names = {path: basename(path).removesuffix(".py") for path in django}
    pairs = {path: _pairs(values["dependencies"]) for path, values in django.items()}
    label = _app_label(pairs, set(names.values())) if django else ""
    return [
        _Step(
            path,
            names[path],
            tuple(name for app, name in pairs[path] if app == label),
            tuple(name for _, name in _pairs(values.get("replaces"))),
        )
        for path, values in django.items()
    ]


def _app_label(dependencies: Mapping[str, list[tuple[str, str]]], names: set[str]) -> str:
    """It is set elsewhere. Mostly it is the app's folder, or else it goes with the app's names."""
    first = min(dependencies)
    folder = basename(dirname(dirname(first)))
    pairs = [pair for found in dependencies.values() for pair in found]
    if any(app == folder for app, _ in pairs):
        return folder
    others = {app for app, _ in dependencies[first]}
    labels = Counter(app for app, name in pairs if name in names and app not in others)
    return max(labels, key=labels.__getitem__, default=folder)


_declared: dict[str, dict[str, ast.expr]] = {}  # By blob: the three versions share most files.


def _declarations(changes: Changes, entry: TreeEntry) -> dict[str, ast.expr]:
    if (found := _declared.get(entry.object)) is None:
        try:
            found = in_child(top_level_values, changes.content(entry), _DECLARATIONS)
        except Unreadable:
            found = {}
        if len(_declared) > 2 * _MOST_FILES:
            _declared.clear()
        _declared[entry.object] = found
    return found


def _strings(node: ast.expr | None) -> tuple[str, ...]:
    parts = node.elts if isinstance(node, ast.Tuple | ast.List) else [node]
    return tuple(p.value for p in parts if isinstance(p, ast.Constant) and isinstance(p.value, str))


def _pairs(node: ast.expr | None) -> list[tuple[str, str]]:
    found = map(_strings, node.elts) if isinstance(node, ast.Tuple | ast.List) else ()
    return [(pair[0], pair[1]) for pair in found if len(pair) == 2]


def _in_graph(
    changes: Changes, steps: list[_Step], parents: Mapping[Side, list[_Step]]
) -> Iterator[Clash | Missing]:
    paths = {side: {step.path for step in found} for side, found in parents.items()}
    own = {
        side: [step for step in steps if step.path in paths[side] - paths[other_side(side)]]
        for side in SIDES
    }
    for branch, main in product(own["branch"], own["main"]):
        if branch.name == main.name:
            yield Clash(branch.path, main.path, f"have the revision `{main.name}`")
            return
    known = {name for step in steps for name in (step.name, *step.replaces)}
    for side in SIDES:
        homes = {step.name: step.path for step in parents[side]}
        for step in own[side]:
            for name in sorted((homes.keys() & step.follows) - known):
                before, *_ = changes.content(changes.in_result(step.path)).rpartition(name.encode())
                place = Location(step.path, before.count(b"\n") + 1)
                yield Missing(place, name, side, homes[name], is_file=True)
                return
    last = _last_steps(steps)
    if len(last) <= max(len(_last_steps(found)) for found in parents.values()):
        return
    by_name = {step.name: step for step in steps}
    chains = [{name, *_ancestors(by_name[name], by_name)} for name in last]
    # The earliest pair stays the same when later commits add migrations.
    ordered = {s: sorted(own[s], key=lambda one: len(_ancestors(one, by_name))) for s in SIDES}
    for branch, main in product(ordered["branch"], ordered["main"]):
        if not any({branch.name, main.name} <= chain for chain in chains):
            earlier = set(_ancestors(main, by_name))
            if fork := next((n for n in _ancestors(branch, by_name) if n in earlier), None):
                yield Clash(branch.path, main.path, f"follow `{fork}`, and nothing joins them")
                return


def _last_steps(steps: list[_Step]) -> set[str]:
    """Those that nothing follows. A squashed migration stands for those that it replaces."""
    squashed = {old: step.name for step in steps for old in step.replaces}
    followed = {
        squashed.get(name, name)
        for step in steps
        if step.name not in squashed
        for name in step.follows
    }
    return {step.name for step in steps} - followed - squashed.keys()


def _ancestors(step: _Step, by_name: Mapping[str, _Step]) -> list[str]:
    """Nearest first."""
    found, seen = [step.name], {step.name}
    for name in found:
        earlier = (*by_name[name].follows, *by_name[name].replaces) if name in by_name else ()
        found += [one for one in earlier if one not in seen]
        seen.update(earlier)
    return found[1:]
