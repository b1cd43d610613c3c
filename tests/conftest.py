import os

import pytest

from tests.support.github import GitHub
from tests.support.project import Project
from tests.support.repos import GIT_ENVIRONMENT, Checkout

pytest_plugins = ["tests.support.postgres", "tests.support.service"]


@pytest.fixture(autouse=True)
def isolated_environment(tmp_path_factory, monkeypatch):
    """No test sees the developer's settings, keys or git configuration."""
    for name in list(os.environ):
        if name.startswith(("GANTRY_", "GITHUB_", "GIT_", "ANTHROPIC_", "OPENAI_", "CLAUDE")):
            monkeypatch.delenv(name)
    for name, value in GIT_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("GANTRY_HOME", str(tmp_path_factory.mktemp("gantry-home")))


@pytest.fixture
def checkout(tmp_path):
    """An empty repository on the branch `main`."""
    return Checkout.init(tmp_path / "checkout")


@pytest.fixture
def project(tmp_path):
    """A repository with a gate and a scripted agent, for local runs."""
    return Project(tmp_path)


@pytest.fixture
def github(tmp_path_factory):
    """The stand-in for GitHub. A request that breaks GitHub's description fails the test."""
    with GitHub(tmp_path_factory.mktemp("github")) as stand_in:
        yield stand_in


# A test with one of these starts a service, a database server or a browser.
_SLOW_FIXTURES = {"deploy", "deployment", "postgres"}


def pytest_collection_modifyitems(items):
    """`make quick` leaves out what is marked `slow`. A file of other slow tests marks itself."""
    for item in items:
        if "postgresql" in item.name or _SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
