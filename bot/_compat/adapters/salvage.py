from bot.git.commits import resolve
from bot.git.patches import binary_diff
from bot.git.repo import Repo
from bot.salvage.manifests import load


def patch(store: Repo, manifest_id: str) -> bytes | None:
    """The diff from base to snapshot, fit for `git apply`; None where the store lacks it."""
    manifest = load(store, manifest_id)
    if manifest is None or not resolve(store, manifest.snapshot):
        return None
    return binary_diff(store, manifest.base, manifest.snapshot)
