"""Whatever was done to a worktree, a reset destroys nothing that the snapshot lacks."""

import random

import pytest

from bot.git.objects import list_files, read_blob
from bot.git.worktree import remove

PATHS = ["a", "a/b", "a/b/c.log", "x.log", "x.log/y", "docs", "docs/guide.md", "docs/n", "app.py"]
RULES = ["", "*\n", "a\n", "b/\n", "!*.log\n", "docs\n", "n\n.gitignore\n", "*.log\n/a/b\n"]
COMMANDS = ["add -A", "add -Af", "commit -qm Own", "rm -rqf --cached docs", "reset -q", "add -N ."]


def put(root, path, content):
    for above in reversed((root / path).relative_to(root).parents[:-1]):
        if not (root / above).is_dir():
            remove(root / above)
            (root / above).mkdir()
    remove(root / path)
    if content is not None:
        (root / path).write_text(content)


def files_in(root):
    files = (file for file in root.rglob("*") if file.is_file() and ".git" not in file.parts)
    return {str(file.relative_to(root)): file.read_bytes() for file in files}


@pytest.mark.parametrize("seed", range(20))
def test_a_reset_destroys_nothing_that_the_snapshot_lacks(run, seed):
    dice, root = random.Random(seed), run.tree.path
    for step in range(12):
        match dice.randrange(5):
            case 0:
                run.tree.git(*dice.choice(COMMANDS).split(), check=False)
            case 1:
                put(root, dice.choice(["", "a/", "docs/"]) + ".gitignore", dice.choice(RULES))
            case 2:
                put(root, dice.choice(PATHS), None)
            case _:
                put(root, dice.choice(PATHS), f"step {step}")
    before = files_in(root)
    manifest = run.save()
    assert files_in(root) == before
    run.reset()
    destroyed = before.items() - files_in(root).items()
    saved = list_files(run.store, manifest.snapshot if manifest else run.base)
    assert destroyed <= {(path, read_blob(run.store, saved[path])) for path in saved}
    assert run.save() is None
