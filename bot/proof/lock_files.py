"""Tell the lock files that package managers write."""

from posixpath import basename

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
