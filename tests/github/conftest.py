import pytest


@pytest.fixture
def repo(github):
    return github.create_repository()


@pytest.fixture
def pull(repo):
    repo.commit("feature", "Begin", {"feature.txt": "begun\n"})
    return repo.open_pull("feature")


@pytest.fixture
def client(repo):
    return repo.client()
