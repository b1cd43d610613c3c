"""The locks that git leaves outside a run's own folder when it is killed."""

from functools import partial

import pytest

from bot.git.remote import Local, PushRefused, Remote

pytestmark = pytest.mark.slow


@pytest.fixture
def commits(checkout):
    first = checkout.commit("First", {"file": "1\n"})
    checkout.git("branch", "work")
    return first, checkout.commit("Second", {"file": "2\n"})


def push_past_a_lock(checkout, commits, content):
    old, new = commits
    (checkout.path / ".git/refs/heads/work.lock").write_text(content)
    Local(checkout.repo).push(checkout.repo, new, "work", old)


@pytest.mark.parametrize("content", ["", "{}", "{}\n"])
def test_the_lock_of_a_killed_push_is_taken_over(checkout, commits, content):
    push_past_a_lock(checkout, commits, content.format(commits[1]))
    assert checkout.id("work") == commits[1]


def test_the_lock_of_someone_elses_update_is_left_alone(checkout, commits):
    with pytest.raises(PushRefused, match=r"work\.lock"):
        push_past_a_lock(checkout, commits, f"{commits[0]}\n")
    assert checkout.id("work") == commits[0]
    assert (checkout.path / ".git/refs/heads/work.lock").exists()


@pytest.mark.parametrize("lock", ["config.lock", "HEAD.lock"])
def test_a_cache_whose_making_was_cut_short_is_used(github, tmp_path, lock):
    repo = github.create_repository()
    (cache := tmp_path / "cache").mkdir()
    (cache / lock).touch()
    token = partial(repo.client().git_token, write=False)
    assert Remote(repo.clone_url, cache, token).tip("main") == repo.tip("main")
