"""Find relative imports in JavaScript and TypeScript that the other side's move left dangling."""

import os
import re
from collections.abc import Iterator
from posixpath import basename, dirname, join, normpath

from bot.git.diff import FileChange
from bot.git.objects import FOLDER
from bot.proof.broken.changes import Changes
from bot.proof.broken.clues import added_text
from bot.proof.broken.defects import Missing
from bot.proof.model import SIDES, Location, Side, other_side

_RELATIVE = re.compile(rb"""['"](\.\.?(?:/[^'"\s]*)?)['"]""")
_SCRIPT = re.compile(r"\.[cm]?jsx?$")  # TypeScript imports `store.ts` as `./store.js`.
_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".d.ts", ".json", ".vue")


def dangling_imports(changes: Changes) -> Iterator[Missing]:
    for had_it in SIDES:
        if not any(one.status in "DR" for one in changes.since[had_it].values()):
            continue
        users = changes.sources(other_side(had_it)).get("javascript", ())
        for user in changes.with_patches(user for user in users if user.new):
            for written in sorted(set(_RELATIVE.findall(added_text(user.patch)))):
                yield from _examine(changes, had_it, user, os.fsdecode(written))


def _examine(changes: Changes, had_it: Side, user: FileChange, module: str) -> Iterator[Missing]:
    """Either file may be the one that moved."""
    since, trees = changes.since[had_it], changes.parent_trees
    was_at = since[user.path].old_path if user.path in since else user.path
    home = _resolve(changes, trees[had_it], was_at, module)
    if not home or _may_resolve(changes, user.path, module):
        return
    if changes.analysis.is_left_out(home) or changes.is_now_built(had_it, home):
        return
    before = changes.names(user.old_path, user.old)
    if not before or any(one.module == module for one in before.imports):
        return
    facts = changes.names(user.path, user.new)
    if lines := [one.line for one in (facts.imports if facts else ()) if one.module == module]:
        moved = was_at if changes.in_result(home) else home
        yield Missing(Location(user.path, min(lines)), module, had_it, moved, is_file=True)


def _resolve(changes: Changes, tree: str, user: str, module: str) -> str:
    target = normpath(join(dirname(user), module))
    stems = (_SCRIPT.sub("", target), normpath(f"{target}/index"))
    paths = (target, *(stem + suffix for stem in stems for suffix in _SUFFIXES))
    return next((path for path in paths if changes.analysis.objects.file(tree, path)), "")


def _may_resolve(changes: Changes, user: str, module: str) -> bool:
    """A bundler can be taught any suffix, as in `store.ios.js` or `store.coffee`."""
    target = normpath(join(dirname(user), module))
    if changes.in_result(target) or changes.in_result(dirname(target)):  # The latter is a link.
        return True
    stem = basename(_SCRIPT.sub("", target))
    return any(name.startswith(f"{stem}.") for name in _names_in(changes, dirname(target))) or any(
        name.startswith("index.") or name == "package.json" for name in _names_in(changes, target)
    )


def _names_in(changes: Changes, folder: str) -> list[str]:
    objects, result = changes.analysis.objects, changes.analysis.result
    if folder in ("", "."):
        return list(objects.folder(result))
    entry = objects.entry(result, folder)
    return list(objects.folder(entry.object)) if entry and entry.mode == FOLDER else []
