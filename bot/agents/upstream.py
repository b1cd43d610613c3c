"""The relay's connection to a model's provider, made as the agent would have made it."""

import ssl
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from urllib.parse import SplitResult, urlsplit

import certifi
import urllib3

from bot.agents.proxy_settings import ProxySettings, credentials_in

KEY_HEADERS = ("authorization", "x-api-key", "api-key")
_AUTHORITY_FILES = ("NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE", "SSL_CERT_FILE")
_KEPT_CONNECTIONS = 8
_TIMEOUT = urllib3.Timeout(connect=30, read=1800)
_ONLY_REDIRECTS = urllib3.Retry(
    None,
    connect=0,
    read=0,
    other=0,
    status=0,
    redirect=3,
    respect_retry_after_header=False,
    remove_headers_on_redirect=(*KEY_HEADERS, "cookie"),  # If it leads to another server.
)


class Upstream:
    """`variables` are the agent's: they name its proxy and its certificate authorities."""

    def __init__(self, url: str, variables: Mapping[str, str]) -> None:
        self._url, self._variables = url, variables

    def send(
        self, method: str, path: str, query: str, headers: Mapping[str, str], body: bytes | None
    ) -> urllib3.BaseHTTPResponse:
        """Returns once the headers have arrived."""
        base = urlsplit(self._url)
        url = _without_credentials(base)._replace(
            path=base.path.rstrip("/") + path, query="&".join(filter(None, (base.query, query)))
        )
        all_headers = urllib3.HTTPHeaderDict(urllib3.make_headers(basic_auth=credentials_in(base)))
        all_headers.update(headers)
        return self._pool.urlopen(
            method,
            url.geturl(),
            headers=all_headers,
            body=body,
            timeout=_TIMEOUT,
            retries=_ONLY_REDIRECTS,
            preload_content=False,
        )

    def close(self) -> None:
        if "_pool" in vars(self):
            self._pool.clear()

    @cached_property
    def _pool(self) -> urllib3.PoolManager:
        tls = self._tls() if urlsplit(self._url).scheme == "https" else None
        if not (proxy := ProxySettings.of(self._variables).proxy_for(self._url)):
            return urllib3.PoolManager(maxsize=_KEPT_CONNECTIONS, ssl_context=tls)
        return urllib3.ProxyManager(
            _without_credentials(proxy).geturl(),
            proxy_headers=urllib3.make_headers(proxy_basic_auth=credentials_in(proxy)),
            proxy_ssl_context=self._tls() if proxy.scheme == "https" else None,
            maxsize=_KEPT_CONNECTIONS,
            ssl_context=tls,
        )

    def _tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        # As the agents do, accept the imperfect authorities that Python refuses since 3.13.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        for file in (certifi.where(), *filter(None, map(self._variables.get, _AUTHORITY_FILES))):
            with suppress(OSError):  # If a missing file matters, the handshake will say so.
                context.load_verify_locations(file)
        return context


def _without_credentials(url: SplitResult) -> SplitResult:
    return url._replace(netloc=url.netloc.rpartition("@")[2])
