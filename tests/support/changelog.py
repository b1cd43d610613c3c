"""Pull requests that each add an entry to one changelog, and have asked to be kept fresh."""

import yaml

from bot.service.pulls.store import PullRequestStore
from tests.support.repos import Checkout

CHANGELOG = "# Changes\n\n## Unreleased\n\n- Old\n{}\n## 1.0\n\n- First\n"


def configure(repo, fresh=(), **config):
    fresh = {"quiet_minutes": 0, **dict(fresh)}
    config = {"gate": "! grep -sqx red *.txt", "fix_attempts": 0, "fresh": fresh, **config}
    files = {"CHANGELOG.md": CHANGELOG.format(""), "shared.md": "base\n"}
    repo.announces_pushes = True
    repo.commit(
        "main", "Configure", {".github/gantry.yml": yaml.safe_dump(config, width=999), **files}
    )


def entry(name):
    return {"CHANGELOG.md": CHANGELOG.format(f"- {name}\n")}


def propose(repo, name, files=None, by="writer"):
    repo.commit(name, f"Add {name}", files or entry(name))
    pull = repo.open_pull(name)
    if by:
        pull.label("gantry:fresh", by=by)
    return pull


def is_mergeable(pull):
    merge = ("merge-tree", "--write-tree", "main", pull.branch)
    return Checkout(pull.repo.path).repo.run(*merge, ok=(0, 1)).returncode == 0


def runs_of(gantry, pull):
    return PullRequestStore(gantry.journal.engine, pull.repo.id, pull.number).run_ids()
