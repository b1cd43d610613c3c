"""A real nginx on loopback, with TLS from a private certificate authority."""

import grp
import os
import pwd
import socket
import subprocess
from contextlib import suppress

from tests.support.github import eventually
from tests.support.postgres import free_port
from tests.support.programs import TOOLS, program

_TEMPORARY = ("client_body", "proxy", "fastcgi", "scgi", "uwsgi")


class Proxy:
    """`authority` is the file that a client must trust. Add sites, and then enter."""

    def __init__(self, folder):
        folder.mkdir()
        self.authority = folder / "authority.pem"
        self._folder = folder
        self._sites = {}
        self._certify("authority", "keyUsage=keyCertSign")
        self._certify(
            "site",
            "subjectAltName=IP:127.0.0.1",
            "basicConstraints=CA:FALSE",
            signer=["-CA", "authority.pem", "-CAkey", "authority.key"],
        )

    def site(self, directives):
        """The address of a new `server` block with these directives."""
        port = free_port()
        self._sites[port] = directives
        return f"https://127.0.0.1:{port}"

    @property
    def requests(self):
        """Each request's line and Referer, as an access log has them."""
        return (self._folder / "access.log").read_text().splitlines()

    def __enter__(self):
        servers = (f"server {{ listen 127.0.0.1:{p} ssl; {d} }}" for p, d in self._sites.items())
        config = self._folder / "nginx.conf"
        config.write_text(f"""
            user {pwd.getpwuid(os.getuid()).pw_name} {grp.getgrgid(os.getgid()).gr_name};
            daemon off; master_process off; pid nginx.pid; events {{}}
            http {{
                access_log access.log; ssl_certificate site.pem; ssl_certificate_key site.key;
                {" ".join(f"{name}_temp_path temp;" for name in _TEMPORARY)}
                {" ".join(servers)}
            }}""")
        nginx = program("nginx", TOOLS / "conda/sbin")
        self._process = subprocess.Popen([nginx, "-p", self._folder, "-c", config, "-e", "stderr"])
        eventually(self._listens)
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def _listens(self):
        assert self._process.poll() is None, "nginx has ended"
        with suppress(OSError), socket.create_connection(("127.0.0.1", list(self._sites)[-1])):
            return True
        return False

    def _certify(self, name, *extensions, signer=()):
        command = [
            program("openssl", TOOLS / "conda/bin"),
            *["req", "-x509", "-noenc", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"],
            *["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem", *signer],
            *(word for extension in extensions for word in ("-addext", extension)),
        ]
        subprocess.run(command, cwd=self._folder, check=True, capture_output=True)
