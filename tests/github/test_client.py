import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from bot.github.app import App
from bot.github.comments import set_comment
from bot.github.errors import GitHubError, NoAccess, Unavailable
from bot.github.transport import Transport
from tests.support.github import GitHub

pytestmark = pytest.mark.slow


def minted(github):
    return [each for each in github.requests if each.path.endswith("/access_tokens")]


def test_a_token_is_narrowed_to_the_repository_and_reused(github, repo, pull, client):
    github.create_repository("acme/gadgets")
    client.pull_request(1)
    client.pull_request(1)
    assert [each.body for each in minted(github)] == [{"repository_ids": [repo.id]}]

    token = github.tokens[client.git_token(write=False)]
    assert token.repositories == [repo]
    assert token.permissions == {"contents": "read", "metadata": "read"}


def test_a_token_is_renewed_before_it_lapses(github, client):
    github.token_seconds = 9 * 60
    assert client.git_token(write=False) != client.git_token(write=False)


def test_a_new_client_notices_a_permission_granted_or_withdrawn(github, repo):
    app, permissions = github.app(), repo.installation.permissions

    def may_edit_workflows():
        token = app.repository(repo.installation.id, repo.id).git_token(write=True)
        return "workflows" in github.tokens[token].permissions

    assert not may_edit_workflows()
    permissions["workflows"] = "write"
    assert may_edit_workflows()
    del permissions["workflows"]
    assert not may_edit_workflows()


def test_a_revoked_token_is_replaced(github, pull, client):
    client.pull_request(1)
    github.expire_tokens()
    assert client.pull_request(1).head.sha == pull.head


def test_another_apps_key_is_refused(github, repo):
    pem = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    with pytest.raises(GitHubError, match="401"):
        App(github.app_id, pem.decode(), github.api_url).installations()


def test_text_that_is_no_key_is_named():
    with pytest.raises(ValueError, match="RSA key in PEM format"):
        App("1", "hunter2", "http://127.0.0.1")


@pytest.mark.parametrize("lose", ["suspend", "uninstall", "deselect"])
def test_lost_access_is_its_own_error(github, repo, pull, client, lose):
    client.pull_request(1)
    if lose == "deselect":
        repo.installation.repositories.remove(repo)
    else:
        getattr(github, lose)()
    with pytest.raises(NoAccess):
        client.pull_request(1)


def test_access_returns_with_the_installation(github, pull, client):
    github.suspend()
    with pytest.raises(NoAccess):
        client.pull_request(1)
    github.unsuspend()
    assert client.pull_request(1).is_open


def test_a_missing_permission_is_not_retried(github, repo, pull, client):
    repo.installation.permissions["pull_requests"] = "read"
    with pytest.raises(GitHubError, match="not accessible"):
        set_comment(client, 1, "run", "Hello")
    assert len(github.writes) == 1


@pytest.mark.parametrize("name_is_taken_over", [False, True])
def test_a_renamed_repository_is_followed(github, repo, pull, client, name_is_taken_over):
    client.pull_request(1)
    repo.rename("sprockets")
    if name_is_taken_over:
        github.create_repository("acme/widgets")
    set_comment(client, 1, "run", "Hello")
    assert len(pull.bot_comments) == 1
    assert client.repository().clone_url.endswith("/acme/sprockets.git")


def test_a_short_rate_limit_is_waited_out(github, pull, client):
    github.faults.fail("GET", "/pulls/1", status=429, headers={"Retry-After": "1"})
    assert client.pull_request(1).number == 1


@pytest.mark.parametrize(
    ("status", "headers", "message", "pause"),
    [
        (403, {"Retry-After": "120"}, "You have exceeded a secondary rate limit", 120),
        (403, {}, "You have exceeded a secondary rate limit", 60),
        (429, {}, "Too many requests", 60),
        (403, {"X-RateLimit-Remaining": "0"}, "API rate limit exceeded", 1800),
    ],
)
def test_a_long_rate_limit_is_left_to_the_caller_and_obeyed_meanwhile(
    github, pull, client, status, headers, message, pause
):
    headers = {**headers, "X-RateLimit-Reset": str(int(time.time()) + 1800)}
    github.faults.fail("GET", "/pulls/1", status=status, headers=headers, message=message)
    for _ in range(2):
        with pytest.raises(Unavailable) as raised:
            client.pull_request(1)
        assert pause - 50 < raised.value.retry_after <= pause
    assert [each.status for each in github.requests] == [201, status]


def test_an_outage_ends_in_unavailable_after_one_round_of_attempts(github, pull, client):
    github.faults.down = True
    with pytest.raises(Unavailable):
        set_comment(client, 1, "run", "Hello")
    assert len(github.requests) == 7


def test_lists_are_read_to_their_last_page(github, repo, pull, client):
    github.page_size = 2
    for number in range(4):
        repo.open_pull("feature")
        pull.review_thread("feature.txt", number + 1, "Why?", resolved=number == 0)
        github.create_repository(f"acme/other-{number}")
    pull.review_thread("feature.txt", 9, "And this?").outdated = True

    assert len(client.open_pull_requests()) == 5
    assert len(github.app().repositories(repo.installation.id)) == 5
    assert [(t.line, t.original_line, t.resolved) for t in client.review_threads(1)] == [
        *[(1, 1, True), (2, 2, False), (3, 3, False), (4, 4, False), (None, 9, False)]
    ]


def test_only_writers_and_above_can_write(repo, client):
    repo.roles["maintainer"] = "maintain"
    logins = ["admin", "maintainer", "writer", "triager", "reader", "stranger"]
    assert list(filter(client.can_write, logins)) == ["admin", "maintainer", "writer"]


def test_files_are_read_at_a_ref(repo, client):
    repo.commit("topic/ü#1", "Add", {"docs/a plan?.md": b"\xffplan", "big": b"x" * (2**20 + 1)})
    assert client.file("docs/a plan?.md", "topic/ü#1") == b"\xffplan"
    assert client.file("docs/a plan?.md", "main") is None
    assert client.file("docs", "topic/ü#1") is None
    assert client.file("../../gadgets", "main") is None
    with pytest.raises(GitHubError, match="larger than 1 MB"):
        client.file("big", "topic/ü#1")


def test_a_commit_leads_to_its_merged_pull_request(pull, client):
    pull.merge(squash=True)
    [found] = client.pull_requests_with(pull.head)
    assert found.merged_at is not None


def test_commits_are_made_under_the_bots_user_id(github, client):
    name, email = client.committer()
    assert name == "gantry[bot]"
    assert email.endswith("+gantry[bot]@users.noreply.github.com")
    assert not email.startswith(github.app_id)


@pytest.mark.parametrize(
    ("api_url", "domain"),
    [
        ("https://api.github.com", "users.noreply.github.com"),
        ("https://git.example.com:8443/api/v3/", "users.noreply.git.example.com"),
        ("https://api.acme.ghe.com", "users.noreply.ghe.com"),
    ],
)
def test_each_kind_of_github_has_its_own_noreply_domain(api_url, domain):
    assert Transport(api_url).noreply_domain == domain


def test_graphqls_rate_limit_is_an_outage_under_each_of_its_names(github, pull, client):
    for error, kind in [
        ({"type": "RATE_LIMITED"}, Unavailable),
        ({"type": "RATE_LIMIT"}, Unavailable),
        ({"code": "graphql_rate_limit"}, Unavailable),
        ({"type": "FORBIDDEN"}, GitHubError),
    ]:
        github.faults.graphql_errors = [{**error, "message": "No."}]
        with pytest.raises(GitHubError) as raised:
            client.review_threads(1)
        assert raised.type is kind


def test_threads_get_their_own_answers(repo, pull, client):
    numbers = [repo.open_pull("feature").number for _ in range(4)] * 5
    with ThreadPoolExecutor(4) as pool:
        assert [each.number for each in pool.map(client.pull_request, numbers)] == numbers


def test_enterprise_server_urls_work(tmp_path):
    with GitHub(tmp_path, enterprise=True) as github:
        repo = github.create_repository()
        repo.commit("feature", "Begin")
        repo.open_pull("feature").review_thread("README.md", 1, "Why?")
        client = repo.client()
        set_comment(client, 1, "run", "Hello")
        repo.rename("sprockets")
        assert github.api_url.endswith("/api/v3")
        assert client.review_threads(1)[0].comments[0].body == "Why?"
        assert client.committer()[1].endswith("@users.noreply.127.0.0.1")


def test_missed_deliveries_are_those_that_never_arrived(github, pull):
    github.page_size = 2
    pull.label()
    installed, opened, labeled = github.deliveries
    app, hour = github.app(), timedelta(hours=1)
    app.redeliver(opened.id)
    app.redeliver(labeled.id)
    github.deliveries[-2].status = 202

    missed = app.missed_deliveries(datetime.now(UTC) - hour)
    assert [each.guid for each in missed] == [installed.guid, labeled.guid]
    assert app.missed_deliveries(datetime.now(UTC) + hour) == []
