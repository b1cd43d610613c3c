"""Servers on loopback for a stage or the relay to reach, and a client that a stage can run."""

import datetime
import ipaddress
import shlex
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

_FETCH = """
import sys, urllib.error, urllib.request
for url in sys.argv[1:]:
    try:
        print(urllib.request.urlopen(url).status)
    except urllib.error.HTTPError as error:
        print(error.code)
    except OSError as error:
        print(error.reason)
"""


def fetch(*urls):
    """A command that prints a line for each URL: its status, or why there is none."""
    return shlex.join(["python3", "-I", "-c", _FETCH, *urls])


class Listener(ThreadingHTTPServer):
    """Notes connections and requests, as a host or as a proxy. It never passes one on."""

    def __init__(self, address, answer):
        super().__init__((address, 0), _Handler)
        self.answer, self.connections, self.requests = answer, 0, []
        self.url = f"http://{address}:{self.server_port}"

    def server_bind(self):
        self.socket.bind(self.server_address)  # Without looking its own name up.
        self.server_port = self.socket.getsockname()[1]

    def verify_request(self, *_):
        self.connections += 1
        return True


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self)
        self.server.answer(self)

    do_POST = do_CONNECT = do_GET

    def send(self, status=200, body=b"{}", **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def listening(address="127.0.0.1", answer=_Handler.send, certificate=None):
    """With a `certificate`, it speaks TLS, and writes its authority to that file."""
    with Listener(address, answer) as server:
        if certificate:
            server.socket = _tls(address, certificate).wrap_socket(server.socket, server_side=True)
            server.url = server.url.replace("http", "https")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def _tls(address, file):
    """Like many a company's, this authority leaves out extensions that RFC 5280 asks for."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    issuer, day = x509.Name.from_rfc4514_string("CN=Authority"), datetime.timedelta(days=1)
    pem, pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8

    def issued(name, extension):
        builder = x509.CertificateBuilder(
            issuer, name, key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        return builder.add_extension(extension, False).sign(key, hashes.SHA256()).public_bytes(pem)

    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))])
    own = issued(x509.Name.from_rfc4514_string("CN=Test"), names)
    private = key.private_bytes(pem, pkcs8, serialization.NoEncryption())
    file.with_suffix(".key").write_bytes(own + private)
    file.write_bytes(issued(issuer, x509.BasicConstraints(ca=True, path_length=None)))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file.with_suffix(".key"))
    return context
