import pytest

from bot.git.objects import ObjectReader
from bot.run.call_outs.changes import Changes


@pytest.fixture
def changes(checkout):
    """Commits some files, then some edits, and gives the step between the two."""
    with ObjectReader(repo := checkout.repo) as objects:

        def between(files, edits):
            old, new = checkout.commit("Before", files), checkout.commit("After", edits)
            return Changes.between(repo, objects, old, new)

        yield between
