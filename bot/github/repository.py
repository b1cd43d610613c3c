"""One repository, as one installation sees it."""

import logging
from base64 import b64decode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Literal
from urllib.parse import quote

from bot.github.errors import GitHubError, NoAccess, NotFound, Unavailable
from bot.github.model import (
    AppIdentity,
    Comment,
    Issue,
    PullRequest,
    Repository,
    ReviewThread,
    Token,
    User,
)
from bot.github.tokens import Tokens
from bot.github.transport import Query, Response, TransientError, Transport, paged, with_retries

log = logging.getLogger(__name__)

Reaction = Literal["+1", "-1", "confused", "eyes", "rocket"]

# Whether a thread is resolved is known to GraphQL alone.
_REVIEW_THREADS = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes {
          path line originalLine originalStartLine isResolved
          comments(first: 100) {
            nodes { body url diffHunk createdAt lastEditedAt author { login type: __typename } }
          }
        }
      }
    }
  }
}
"""
# What classic branch protection shows to whoever is no administrator.
_PROTECTION = """
query($owner: String!, $name: String!, $ref: String!) {
  repository(owner: $owner, name: $name) {
    ref(qualifiedName: $ref) { refUpdateRule { requiresSignatures requiresLinearHistory } }
  }
}
"""
_AS_RULE = {
    "requiresSignatures": "required_signatures",
    "requiresLinearHistory": "required_linear_history",
}
_MARK_READY = """
mutation($id: ID!) {
  markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { isDraft } }
}
"""


class RepositoryClient:
    """Knows its repository by id. The name comes with each token, so a rename changes nothing."""

    def __init__(
        self,
        transport: Transport,
        tokens: Tokens,
        identity: Callable[[], AppIdentity],
        installation_id: int,
        repository_id: int,
    ) -> None:
        self._transport = transport
        self._tokens = tokens
        self._identity = identity
        self.installation_id = installation_id
        self.repository_id = repository_id

    @property
    def identity(self) -> AppIdentity:
        return self._identity()

    def repository(self) -> Repository:
        return Repository.model_validate(self.get(""))

    def git_token(self, *, write: bool) -> str:
        """A password for git that is good for this repository's contents and nothing else."""
        permissions = self._push_permissions if write else {"contents": "read"}
        return self._tokens.get(self.installation_id, self.repository_id, permissions).token

    def submodule_token(self, full_name: str) -> str:
        """A password that can only read that other repository; empty where the App can't."""
        token = self._tokens.for_reading(full_name)
        return token.token if token else ""

    @cached_property
    def _push_permissions(self) -> dict[str, str]:
        """Asked once in each job: a cached token may date from before `workflows` was granted."""
        granted = self._tokens.renew(self.installation_id, self.repository_id).permissions
        return {"contents": "write"} | ({"workflows": "write"} if "workflows" in granted else {})

    def committer(self) -> tuple[str, str]:
        """The name and address under which GitHub shows a commit as the App's."""
        login = self.identity.login
        user = with_retries(lambda: self._send("GET", lambda _: f"/users/{quote(login)}")).data
        return login, f"{user['id']}+{login}@{self._transport.noreply_domain}"

    def pull_request(self, number: int) -> PullRequest:
        return PullRequest.model_validate(self.get(f"/pulls/{number}"))

    def open_pull_requests(self, base: str | None = None) -> list[PullRequest]:
        query = {"state": "open", **({"base": base} if base else {})}
        return list(map(PullRequest.model_validate, self.items("/pulls", query)))

    def pull_requests_with(self, sha: str) -> list[PullRequest]:
        """The open and merged pull requests that a commit belongs to."""
        return list(map(PullRequest.model_validate, self.items(f"/commits/{sha}/pulls")))

    def pull_requests_from(self, branch: str) -> list[PullRequest]:
        """Those of any state whose head is this branch of the repository itself."""
        owner = self._token().repositories[0].full_name.partition("/")[0]
        found = self.items("/pulls", {"state": "all", "head": f"{owner}:{branch}"})
        pulls = map(PullRequest.model_validate, found)
        return [pull for pull in pulls if pull.head.ref == branch and not pull.is_fork]

    def open_pull_request(
        self, branch: str, base: str, title: str, body: str, *, draft: bool = False
    ) -> PullRequest:
        """Or find the branch's open one. Safe to repeat, also after a lost response."""

        def attempt() -> PullRequest:
            wanted = {"head": branch, "base": base, "title": title, "body": body}
            try:
                made = self.attempt("POST", "/pulls", wanted | {"draft": True} if draft else wanted)
                return PullRequest.model_validate(made)
            except GitHubError as error:
                if draft and error.status == 422 and "Draft pull requests" in str(error):
                    return self.open_pull_request(branch, base, title, body)  # As on a free plan.
                if error.status != 422 or "already exists" not in str(error):
                    raise
            for pull in self.pull_requests_from(branch):
                if pull.is_open:
                    return pull
            raise TransientError(f"GitHub doesn't list the pull request from {branch} yet")

        return with_retries(attempt)

    def mark_ready(self, number: int) -> None:
        """Safe to repeat, also after a lost response."""

        def attempt() -> None:
            if (pull := self.pull_request(number)).draft and pull.is_open:
                self._graphql(_MARK_READY, {"id": pull.node_id})

        with_retries(attempt)

    def issue(self, number: int) -> Issue:
        return Issue.model_validate(self.get(f"/issues/{number}"))

    def comments(self, number: int) -> list[Comment]:
        """Those of an issue, or of a pull request's conversation. Oldest first."""
        return list(map(Comment.model_validate, self.items(f"/issues/{number}/comments")))

    def has_branch(self, name: str) -> bool:
        try:
            self.get(f"/git/ref/heads/{quote(name)}")
        except NotFound:
            return False
        return True

    def delete_branch(self, name: str) -> None:
        """Safe to repeat, also after a lost response."""
        try:
            with_retries(lambda: self.attempt("DELETE", f"/git/refs/heads/{quote(name)}"))
        except GitHubError as error:
            if error.status not in (404, 422) or self.has_branch(name):
                raise

    def branch_rules(self, branch: str) -> set[str]:
        """The types of a branch's rules, such as `required_signatures`, as far as GitHub tells."""
        rules: set[str] = set()
        with _unless_refused():  # As for a private repository on a free plan.
            rules.update(rule["type"] for rule in self.items(f"/rules/branches/{quote(branch)}"))
        owner, name = self._token().repositories[0].full_name.split("/")
        variables = {"owner": owner, "name": name, "ref": f"refs/heads/{branch}"}
        with _unless_refused():
            ref = with_retries(lambda: self._graphql(_PROTECTION, variables))["repository"]["ref"]
            classic = (ref and ref["refUpdateRule"]) or {}
            rules.update(rule for field, rule in _AS_RULE.items() if classic.get(field))
        return rules

    def who_labelled(self, number: int, label: str) -> User | None:
        """The last to have added that label."""
        actors = [
            event["actor"]
            for event in self.items(f"/issues/{number}/events")
            if event["event"] == "labeled" and event["label"]["name"].casefold() == label
        ]
        return User.model_validate(actors[-1]) if actors and actors[-1] else None

    def can_write(self, login: str) -> bool:
        try:
            answer = self.get(f"/collaborators/{quote(login, safe='')}/permission")
        except NotFound:
            return False
        return answer["permission"] in ("admin", "write")

    def file(self, path: str, ref: str) -> bytes | None:
        """A file's content, or None where there is no such file."""
        if ".." in path.split("/"):
            return None
        try:
            entry = self.get(f"/contents/{quote(path)}", {"ref": ref})
        except NotFound:
            return None
        if not isinstance(entry, dict) or entry["type"] != "file":
            return None
        if entry["encoding"] != "base64":
            raise GitHubError(f"{path} is larger than 1 MB")
        return b64decode(entry["content"])

    def react(self, comment_id: int, content: Reaction, *, in_thread: bool = False) -> None:
        """A courtesy, so a failure is only logged. GitHub keeps one reaction of a kind."""
        path = f"/{'pulls' if in_thread else 'issues'}/comments/{comment_id}/reactions"
        try:
            with_retries(lambda: self.attempt("POST", path, {"content": content}))
        except GitHubError as error:
            log.info("Could not react to comment %d: %s", comment_id, error)

    def review_threads(self, number: int) -> list[ReviewThread]:
        owner, name = self.repository().full_name.split("/")
        variables = {"owner": owner, "name": name, "number": number, "after": None}
        threads: list[ReviewThread] = []
        while True:
            data = with_retries(lambda: self._graphql(_REVIEW_THREADS, variables))
            page = data["repository"]["pullRequest"]["reviewThreads"]
            threads += map(ReviewThread.model_validate, page["nodes"])
            if not page["pageInfo"]["hasNextPage"]:
                return threads
            variables["after"] = page["pageInfo"]["endCursor"]

    def get(self, path: str, query: Query | None = None) -> Any:
        """What lies at `path` under the repository."""
        return self._get(path, query).data

    def items(self, path: str, query: Query | None = None, key: str | None = None) -> Iterator[Any]:
        return paged(lambda page: self._get(path, page), query, key)

    def attempt(self, verb: str, path: str, body: object = None) -> Any:
        """Try a write once. Call it inside `with_retries`, after checking that it is still due."""
        return self._send(verb, lambda name: f"/repos/{name}{path}", body=body).data

    def _get(self, path: str, query: Query | None) -> Response:
        return with_retries(lambda: self._send("GET", lambda name: f"/repos/{name}{path}", query))

    def _graphql(self, query: str, variables: object) -> Any:
        body = {"query": query, "variables": variables}
        answer = self._send("POST", lambda _: self._transport.graphql_url, body=body).data
        if errors := answer.get("errors"):
            kind = Unavailable if any(map(_is_rate_limit, errors)) else GitHubError
            raise kind(f"GitHub refused a query: {errors[0]['message']}")
        return answer["data"]

    def _send(
        self, verb: str, path: Callable[[str], str], query: Query | None = None, body: object = None
    ) -> Response:
        token = self._token()
        url = path(token.repositories[0].full_name)
        try:
            return self._transport.send(
                verb,
                url,
                bearer=token.token,
                query=query,
                body=body,
                installation_id=self.installation_id,
            )
        except Unavailable:
            raise
        except GitHubError as error:
            if error.status not in (307, 401, 403, 404):
                raise
            # The repository may have been renamed or removed from the installation, the token
            # revoked, or the installation suspended. Asking for a new token shows which.
            self._tokens.forget(self.installation_id)
            renewed = self._token()
            if error.status in (403, 404) and _grant(renewed) == _grant(token):
                raise
            raise TransientError(str(error), error.status) from error

    def _token(self) -> Token:
        return self._tokens.get(self.installation_id, self.repository_id)


@contextmanager
def _unless_refused() -> Iterator[None]:
    try:
        yield
    except (Unavailable, NoAccess):
        raise
    except GitHubError as error:
        log.info("Could not read a branch's rules: %s", error)


def _is_rate_limit(error: dict[str, Any]) -> bool:
    return (
        error.get("type") in ("RATE_LIMITED", "RATE_LIMIT")
        or error.get("code") == "graphql_rate_limit"
    )


def _grant(token: Token) -> object:
    return token.permissions, token.repositories
