"""The App's JWT, and the installation tokens that it is exchanged for."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from threading import Lock
from urllib.parse import quote

import jwt
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from github.Auth import AppAuth

from bot.github.errors import GitHubError, NoAccess, Unavailable
from bot.github.model import Token
from bot.github.transport import Transport, with_retries

_MARGIN = timedelta(minutes=10)  # Enough for a slow clone or push to end on the token it began on.

_Covered = int | str | None  # A repository's id, its name without the owner, or all of them.
_Scope = tuple[int, _Covered, frozenset[tuple[str, str]]]


class Tokens:
    def __init__(self, transport: Transport, app_id: str, private_key: str) -> None:
        key = _load_key(private_key)  # Once: loading takes far longer than signing.
        self._auth = AppAuth(app_id, sign_func=lambda claims: jwt.encode(claims, key, "RS256"))
        self._transport = transport
        self._cache: dict[_Scope, Token] = {}
        self._lock = Lock()

    def jwt(self) -> str:
        return self._auth.create_jwt()

    def get(
        self,
        installation_id: int,
        repository_id: _Covered,
        permissions: Mapping[str, str] | None = None,
    ) -> Token:
        """A token for one repository, or for all; with these permissions, or with all."""
        with self._lock:
            token = self._cache.get(_scope(installation_id, repository_id, permissions))
        if token and _is_fresh(token):
            return token
        return self.renew(installation_id, repository_id, permissions)

    def renew(
        self,
        installation_id: int,
        repository_id: _Covered,
        permissions: Mapping[str, str] | None = None,
    ) -> Token:
        token = self._mint(installation_id, repository_id, permissions)
        with self._lock:
            self._cache = {
                scope: cached for scope, cached in self._cache.items() if _is_fresh(cached)
            }
            self._cache[_scope(installation_id, repository_id, permissions)] = token
        return token

    def for_reading(self, full_name: str) -> Token | None:
        """For one repository's contents, in whichever installation has it. None if none does."""
        path = f"/repos/{quote(full_name)}/installation"
        try:
            found = with_retries(lambda: self._transport.send("GET", path, bearer=self.jwt()))
            return self.get(found.data["id"], full_name.partition("/")[2], {"contents": "read"})
        except Unavailable:
            raise
        except GitHubError:
            return None

    def forget(self, installation_id: int) -> None:
        with self._lock:
            self._cache = {
                key: cached for key, cached in self._cache.items() if key[0] != installation_id
            }

    def _mint(
        self, installation_id: int, repository_id: _Covered, permissions: Mapping[str, str] | None
    ) -> Token:
        path = f"/app/installations/{installation_id}/access_tokens"
        body: dict[str, object] = {}
        if isinstance(repository_id, str):
            body["repositories"] = [repository_id]
        elif repository_id is not None:
            body["repository_ids"] = [repository_id]
        if permissions:
            body["permissions"] = dict(permissions)
        try:
            # A token whose response was lost is known to nobody, so this POST may be repeated.
            response = with_retries(
                lambda: self._transport.send("POST", path, bearer=self.jwt(), body=body)
            )
        except Unavailable:
            raise
        except GitHubError as error:
            # In this order: suspended, removed, and no longer covering the repository.
            if error.status in (403, 404, 422):
                raise NoAccess(str(error), error.status) from error
            raise
        return Token.model_validate(response.data)


def _scope(
    installation_id: int, repository_id: _Covered, permissions: Mapping[str, str] | None
) -> _Scope:
    return installation_id, repository_id, frozenset((permissions or {}).items())


def _is_fresh(token: Token) -> bool:
    return token.expires_at - datetime.now(UTC) > _MARGIN


def _load_key(pem: str) -> RSAPrivateKey:
    try:
        key = load_pem_private_key(pem.encode(), password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, RSAPrivateKey):
        raise ValueError("the App's private key is not an unencrypted RSA key in PEM format")
    return key
