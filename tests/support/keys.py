"""Signing keys, and git's own verdict on what they signed."""

import json
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.programs import program

NAME, EMAIL = "Signer", "signer@example.com"


@dataclass
class Key:
    file: Path
    trust: str  # The git setting with which it verifies.

    @property
    def operator(self):
        return {"signing": {"key": str(self.file), "name": NAME, "email": EMAIL}}

    def give_to(self, home, **more):
        home.mkdir(parents=True, exist_ok=True)
        (home / "operator.yml").write_text(json.dumps(self.operator | more))

    def signed(self, repo, *revisions):
        """For each commit, whether it has a good signature of this key's."""
        verdicts = repo.git("-c", self.trust, "log", "--format=%G?", *revisions).split()
        return [verdict == "G" for verdict in verdicts]


def ssh_key(folder, passphrase=""):
    file, allowed = folder / "key", folder / "allowed"
    make = [program("ssh-keygen"), "-q", "-t", "ed25519", "-N", passphrase, "-f", file]
    subprocess.run(make, check=True)
    allowed.write_text(f"* {(folder / 'key.pub').read_text()}")
    return Key(file, f"gpg.ssh.allowedSignersFile={allowed}")


@contextmanager
def gpg_key(email=EMAIL, passphrase=""):
    with tempfile.TemporaryDirectory() as name:  # A short path, for the agent's socket.
        home = Path(name)
        gpg = [program("gpg"), "--homedir", home, "--batch", "--quiet"]
        gpg += ["--pinentry-mode", "loopback", "--passphrase", passphrase]
        (home / "gpg-agent.conf").write_text("s2k-count 65536\n")
        try:
            subprocess.run([*gpg, "--quick-gen-key", f"{NAME} <{email}>", "ed25519"], check=True)
            subprocess.run([*gpg, "-o", home / "key", "-a", "--export-secret-keys"], check=True)
            (home / "gpg").write_text(f'#!/bin/sh\nexec gpg --homedir {home} "$@"\n')
            (home / "gpg").chmod(0o755)
            yield Key(home / "key", f"gpg.program={home / 'gpg'}")
        finally:
            subprocess.run(["gpgconf", "--homedir", home, "--kill", "gpg-agent"], check=True)
