"""The App: who it is, where it is installed, and which deliveries it missed."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from itertools import islice, takewhile
from typing import Any

from bot.github.model import AppIdentity, Delivery, Installation, Repository
from bot.github.repository import RepositoryClient
from bot.github.tokens import Tokens
from bot.github.transport import Query, Response, Transport, paged, with_retries


class App:
    """Safe to share between threads. Keep one, since it caches the tokens."""

    def __init__(self, app_id: str, private_key: str, api_url: str) -> None:
        self._transport = Transport(api_url)
        self._tokens = Tokens(self._transport, app_id, private_key)

    @cached_property
    def identity(self) -> AppIdentity:
        return AppIdentity.model_validate(self._call("GET", "/app").data)

    def repository(self, installation_id: int, repository_id: int) -> RepositoryClient:
        return RepositoryClient(
            self._transport, self._tokens, lambda: self.identity, installation_id, repository_id
        )

    def installations(self) -> list[Installation]:
        return [Installation.model_validate(item) for item in self._list("/app/installations")]

    def installation(self, installation_id: int) -> Installation:
        found = self._call("GET", f"/app/installations/{installation_id}")
        return Installation.model_validate(found.data)

    def repositories(self, installation_id: int) -> list[Repository]:
        def get(query: Query) -> Response:
            token = self._tokens.get(installation_id, None, {"metadata": "read"}).token
            path = "/installation/repositories"
            return with_retries(
                lambda: self._transport.send("GET", path, bearer=token, query=query)
            )

        self._tokens.forget(installation_id)  # A cached token may date from before a suspension.
        return [Repository.model_validate(item) for item in paged(get, key="repositories")]

    def latest_deliveries(self) -> list[Delivery]:
        """One page of GitHub's attempts, newest first. It keeps them for a few days."""
        return list(map(Delivery.model_validate, islice(self._list("/app/hook/deliveries"), 100)))

    def missed_deliveries(self, since: datetime) -> list[Delivery]:
        """The events since then for which every delivery attempt failed, oldest first."""
        log = map(Delivery.model_validate, self._list("/app/hook/deliveries"))
        attempts = list(takewhile(lambda attempt: attempt.delivered_at >= since, log))
        arrived = {attempt.guid for attempt in attempts if attempt.arrived}
        missed = {each.guid: each for each in reversed(attempts) if each.guid not in arrived}
        return list(missed.values())

    def redeliver(self, delivery_id: int) -> None:
        # A repeat brings the same guid again, which the receiver has seen by then.
        self._call("POST", f"/app/hook/deliveries/{delivery_id}/attempts")

    def _list(self, path: str) -> Iterator[Any]:
        return paged(lambda query: self._call("GET", path, query))

    def _call(self, verb: str, path: str, query: Query | None = None) -> Response:
        return with_retries(
            lambda: self._transport.send(verb, path, bearer=self._tokens.jwt(), query=query)
        )
