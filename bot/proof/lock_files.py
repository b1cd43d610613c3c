"""Tell the lock files that package managers write, and give each one key for all its losses."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from posixpath import basename

from bot.proof.model import Finding

_NAMES = frozenset(
    {
        *("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "bun.lockb"),
        *("go.sum", "go.work.sum", "packages.lock.json", "Package.resolved"),
        *("pylock.toml", "conda-lock.yml", ".terraform.lock.hcl", "Manifest.toml"),
    }
)
# Such as Cargo.lock, yarn.lock, uv.lock, Gemfile.lock and gradle.lockfile.
_SUFFIXES = (".lock", ".lockfile")


def is_lock_file(path: str) -> bool:
    return basename(path) in _NAMES or path.endswith(_SUFFIXES)


def group_keys(losses: Iterable[Finding]) -> dict[str, str]:
    """For each loss in a lock file that has several, by its key, the key that names them all.

    It is made from theirs, so accepting it covers no loss that nobody has seen.
    """
    by_path = defaultdict(set)
    for finding in losses:
        if is_lock_file(finding.path):
            by_path[finding.path].add(finding.key)
    return {
        key: group
        for keys in by_path.values()
        if len(keys) > 1
        for group in [hashlib.sha256(" ".join(sorted(keys)).encode()).hexdigest()[:12]]
        for key in keys
    }
