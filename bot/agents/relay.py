"""The relay: it holds the model's key outside the sandbox, and counts what an agent spends.

Each start of an agent has a relay of its own, in threads of Gantry's process. A token is known
there alone, so it is worthless once the agent has ended or Gantry has died.
"""

import json
import os
import secrets
import socket
import socketserver
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from urllib3 import BaseHTTPResponse, HTTPHeaderDict
from urllib3.exceptions import HTTPError

from bot.agents.meter import Meter
from bot.agents.model_apis import MODEL_APIS, Reply, countable
from bot.agents.preset import Agent
from bot.agents.proxy_settings import ProxySettings, in_both_cases
from bot.agents.secrets import SHORTEST
from bot.agents.upstream import KEY_HEADERS, Upstream

_LONGEST_BODY = 50 << 20
_MOST_CONNECTIONS = 32
_POLL_SECONDS = 0.1
_READ_BYTES = 1 << 16
# A gateway that wants no key is given a word, such as "anything", which a model may well write.
_SHORTEST_REAL_KEY = 20
# These describe one connection, or a body as it was on that connection.
_NOT_PASSED_ON = {
    *("connection", "keep-alive", "proxy-authorization", "proxy-connection", "te", "trailer"),
    *("transfer-encoding", "upgrade", "host", "expect", "content-length", "content-encoding"),
    *("accept-encoding", "set-cookie"),
}
_PARSING = threading.Lock()  # Parsed, a body can take 25 times its size.


class Relay:
    def __init__(self, agent: Agent, variables: Mapping[str, str], meter: Meter) -> None:
        self.api, self.meter = MODEL_APIS[agent.relay], meter
        self.upstream = Upstream(self.api.url_in(variables), variables)
        self.is_closed = False
        self._variables = variables
        names = [name for name in (*self.api.keys, *agent.keys) if variables.get(name)]
        self.tokens = {name: f"gantry-{secrets.token_hex(24)}" for name in names}
        self._keys = {token: variables[name] for name, token in self.tokens.items()}

    @contextmanager
    def listening(self, file: Path | None = None) -> Iterator[int]:
        """Serve on a Unix socket, or else on a free port of loopback, which is yielded."""
        with _Server(self, file) as server:
            thread = threading.Thread(target=server.serve_until_closed, daemon=True)
            thread.start()
            try:
                yield 0 if file else server.server_address[1]
            finally:
                self.is_closed = True
                with suppress(OSError):  # On Linux, this spares the thread its last wait.
                    server.socket.shutdown(socket.SHUT_RDWR)
                thread.join()
                self.upstream.close()

    def variables_at(self, host: str, port: int) -> dict[str, str]:
        """The agent's variables, with tokens for keys, and leading to the relay at this address."""
        variables = {
            name: self.tokens.get(name) or self.without_keys(value)
            for name, value in self._variables.items()
            if name != self.api.extra_headers
        }
        proxies = ProxySettings.of(variables)
        if (proxies.proxy("http") or proxies.proxy("https")) and proxies.exempt != ["*"]:
            variables |= in_both_cases(no_proxy=",".join([*proxies.exempt, host]))
        return variables | {self.api.base_url: f"http://{host}:{port}"}

    def authorized(self, headers: Mapping[str, str]) -> HTTPHeaderDict | None:
        """The headers for the provider, with keys for tokens. None if they hold no live token.

        A key goes only where keys belong, since an error might quote any other header.
        """
        passed = HTTPHeaderDict(
            {n: v for n, v in headers.items() if n.lower() not in _NOT_PASSED_ON}
        )
        is_known = False
        for name in KEY_HEADERS:
            scheme, space, given = passed.pop(name, "").rpartition(" ")
            for token, key in self._keys.items():
                if secrets.compare_digest(given.encode(), token.encode()):
                    passed[name], is_known = ("Bearer " if scheme + space else "") + key, True
        for line in self._variables.get(self.api.extra_headers, "").splitlines():
            name, colon, value = line.partition(":")
            if colon:
                passed[name.strip()] = value.strip()
        return passed if is_known and not self.is_closed else None

    def without_keys(self, text: str, shortest: int = SHORTEST) -> str:
        for token, key in self._keys.items():
            if len(key) >= shortest:
                text = text.replace(key, token)
        return text


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, relay: Relay, file: Path | None) -> None:
        self.relay = relay
        self._room = threading.Semaphore(_MOST_CONNECTIONS)
        if not file:
            super().__init__(("127.0.0.1", 0), _Handler)
            return
        self.address_family = socket.AF_UNIX
        folder = os.open(file.parent, os.O_PATH)
        try:  # A socket's path may have 107 bytes only.
            super().__init__(f"/proc/self/fd/{folder}/{file.name}", _Handler)  # type: ignore[arg-type]
        finally:
            os.close(folder)

    def serve_until_closed(self) -> None:
        """Unlike `serve_forever`, it ends at once, and lets connections past the limit wait."""
        self.socket.settimeout(_POLL_SECONDS)
        while not self.relay.is_closed:
            if self._room.acquire(timeout=_POLL_SECONDS):
                try:
                    self.process_request(*self.get_request())
                except OSError:
                    self._room.release()

    def shutdown_request(self, request: socket.socket) -> None:  # type: ignore[override]
        super().shutdown_request(request)
        self._room.release()


class _Handler(BaseHTTPRequestHandler):
    """Serves one request to a connection."""

    server: _Server
    protocol_version = "HTTP/1.1"
    timeout = 60

    def handle(self) -> None:
        self._is_client_gone = False
        with suppress(OSError):
            self.handle_one_request()

    def do_POST(self) -> None:
        relay, (path, _, query) = self.server.relay, self.path.partition("?")
        if (headers := relay.authorized(dict(self.headers.items()))) is None:
            return self._refuse(HTTPStatus.UNAUTHORIZED, "This is not the token of this stage.")
        if not relay.api.calls.fullmatch(f"{self.command} {path}"):
            return self._refuse(HTTPStatus.NOT_FOUND, "Only calls of the model are passed on.")
        try:
            body = self._read_body(path) if self.command == "POST" else None
        except ValueError as error:
            return self._refuse(HTTPStatus.BAD_REQUEST, str(error))
        if relay.is_closed or not (reply := relay.meter.admit()):
            return self._refuse(HTTPStatus.PAYMENT_REQUIRED, "The budget is spent.")
        try:
            with relay.upstream.send(self.command, path, query, headers, body) as response:
                if "text/event-stream" in response.headers.get("Content-Type", ""):
                    return self._pass_on_stream(response, reply)
                data = response.read()
        except ValueError:  # Its words may quote a password.
            return self._refuse(HTTPStatus.BAD_REQUEST, "A header, the key or a URL is malformed.")
        except HTTPError as error:
            cause = getattr(error, "reason", None) or error
            return self._refuse(HTTPStatus.BAD_GATEWAY, f"The connection failed: {cause}")
        reply.read(data)
        return self._send_whole(response.status, response.headers, data)

    do_GET = do_POST

    def _read_body(self, path: str) -> bytes:
        length = self.headers.get("Content-Length", "")
        if not (length.isdecimal() and int(length) <= _LONGEST_BODY):
            raise ValueError(f"A body needs a Content-Length of {_LONGEST_BODY >> 20} MB at most.")
        body = self.rfile.read(int(length))
        with _PARSING:
            return countable(path, body)

    def _pass_on_stream(self, response: BaseHTTPResponse, reply: Reply) -> None:
        """Counts each line before the agent sees it, and reads on if the agent hangs up."""
        self._send_head(response.status, response.headers, length=None)
        pending = b""
        with suppress(HTTPError):  # Without the last chunk, the agent sees that it broke off.
            while not self.server.relay.is_closed:
                data = response.read1(_READ_BYTES)
                end = (pending := pending + data).rfind(b"\n") + 1 if data else len(pending)
                lines, pending = pending[:end], pending[end:]
                for line in lines.splitlines():
                    reply.read(line.removeprefix(b"data:"))
                if lines:
                    self._send_chunk(self._without_keys(lines, _SHORTEST_REAL_KEY))
                if not data:
                    self._send_chunk(b"")
                    break

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        error = {"type": "gantry_relay_error", "message": f"Gantry's relay: {message}"}
        body = json.dumps({"type": "error", "error": error}).encode()
        self._send_whole(status, {"Content-Type": "application/json"}, body)

    def _send_whole(self, status: int, headers: Mapping[str, str], body: bytes) -> None:
        body = self._without_keys(body, _SHORTEST_REAL_KEY if status < 300 else SHORTEST)
        self._send_head(status, headers, length=len(body))
        self._send(body)

    def _send_head(self, status: int, headers: Mapping[str, str], length: int | None) -> None:
        lines = [
            f"HTTP/1.1 {status} {self.responses.get(status, [''])[0]}",
            *(f"{n}: {v}" for n, v in headers.items() if n.lower() not in _NOT_PASSED_ON),
            "Transfer-Encoding: chunked" if length is None else f"Content-Length: {length}",
            "Connection: close\r\n\r\n",
        ]
        self._send(self._without_keys("\r\n".join(lines).encode("latin-1")))

    def _send_chunk(self, data: bytes) -> None:
        self._send(b"%x\r\n%s\r\n" % (len(data), data))

    def _send(self, data: bytes) -> None:
        try:
            if not self._is_client_gone:
                self.wfile.write(data)
        except OSError:
            self._is_client_gone = True

    def _without_keys(self, data: bytes, shortest: int = SHORTEST) -> bytes:
        """An error may quote the key."""
        return self.server.relay.without_keys(data.decode("latin-1"), shortest).encode("latin-1")

    def log_message(self, format: str, *args: object) -> None:
        pass
