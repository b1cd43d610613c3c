import pytest

from tests.agents.bench import Bench
from tests.support.model_endpoint import ModelEndpoint
from tests.support.programs import program


@pytest.fixture
def plain(tmp_path):
    return Bench(tmp_path, "none")


@pytest.fixture
def boxed(tmp_path):
    program("bwrap")
    return Bench(tmp_path, "bwrap")


@pytest.fixture(params=["plain", "boxed"])
def bench(request):
    """Without a sandbox, and again inside one."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def model():
    with ModelEndpoint() as endpoint:
        yield endpoint


@pytest.fixture(params=["claude", "codex"])
def name(request, model, monkeypatch):
    for variable, value in model.environment(request.param).items():
        monkeypatch.setenv(variable, value)
    return request.param
