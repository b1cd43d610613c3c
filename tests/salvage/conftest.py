import pytest

from tests.salvage.support import LINES, Run


@pytest.fixture
def project(checkout):
    checkout.commit("Start", {"app.py": LINES, "docs/guide.md": "guide\n", ".gitignore": "*.log\n"})
    return checkout


@pytest.fixture
def run(project, tmp_path):
    return Run(project, tmp_path)
