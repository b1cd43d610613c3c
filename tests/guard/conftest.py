import pytest


@pytest.fixture
def repo(github):
    repo = github.create_repository()
    repo.switch("main")
    return repo


@pytest.fixture
def gantry(serve, repo):
    return serve()
