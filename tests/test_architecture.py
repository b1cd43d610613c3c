"""The files that docs/architecture.md leads a reader to exist."""

import re

from tests.support.docs import Page
from tests.support.programs import PROJECT


def test_every_path_that_it_names_exists():
    paths = re.findall(r"`([\w/]+(?:\.py|/))`", Page("architecture.md").text)
    assert len(paths) > 20
    assert [path for path in paths if not any(PROJECT.glob(f"bot/**/{path}"))] == ["bot/"]
