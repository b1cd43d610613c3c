"""The bubblewrap sandbox: an empty file system, to which only what a stage needs is added."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.agents.operator import Operator, SetupError

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"
USER = "gantry"
STAGE_TMP = Path("/tmp/stage")
# Never root inside, even where Gantry is: PostgreSQL and others refuse to run as root.
_ID = "1000"
_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--uid", _ID, "--gid", _ID, "--cap-drop", "ALL"),
    *("--die-with-parent", "--new-session", "--hostname", "localhost"),
)
_SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32")
# Not all of /etc: it holds passwords, private keys and often Gantry's own settings.
_ETC = (
    *("alternatives", "ld.so.*", "localtime", "timezone", "os-release", "debian_version"),
    *("hosts", "resolv.conf", "nsswitch.conf", "protocols", "services", "mime.types", "fonts"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "crypto-policies"),
    *("pki/ca-trust", "pki/tls/certs", "pki/tls/cert.pem", "java*", "python3*"),
    # Toolchains in /usr keep parts of themselves here. Maven's settings.xml and the pools of
    # PHP's FPM may hold passwords.
    *("maven/m2.conf", "maven/logging", "maven/toolchains.xml", "groovy", "R", "perl", "mono"),
    *("php/*/cli", "php/*/mods-available", "php/conf.d", "php/php.ini", "php.ini", "php.d"),
)
_NO_SANDBOX = "To run untrusted code without one, set GANTRY_SANDBOX=none."

_Mount = tuple[Path, Sequence[str | Path]]  # Where it appears, and the option that puts it there.


class SandboxError(SetupError):
    """There is no working sandbox. The message names the fix."""


@dataclass(frozen=True)
class Sandbox:
    program: Path
    visible: tuple[Path, ...]
    hidden: tuple[Path, ...]
    tmp_mb: int

    def wrap(
        self,
        argv: Sequence[str],
        *,
        cwd: Path,
        home: Path,
        writable: Iterable[Path],
        read_only: Iterable[Path],
        network: bool,
        private: Path,
    ) -> list[str]:
        """The command that runs `argv` inside. `private` is a folder that it must not see.

        The environment passes through, so that no secret stands on a command line.
        """
        shown = [*self.visible, *read_only]
        size = ("--size", str(self.tmp_mb << 20))
        mounts: list[_Mount] = [
            (Path("/proc"), ["--proc"]),
            (Path("/dev"), ["--dev"]),
            (Path("/dev/shm"), [*size, "--tmpfs"]),
            (Path("/tmp"), [*size, "--tmpfs"]),
            (Path("/var/tmp"), ["--symlink", "/tmp"]),
            (STAGE_TMP, ["--dir"]),
            *((path, ("--ro-bind", path)) for path in shown),
            *self._masks(shown),
            *((path, ("--bind", path)) for path in (home, *writable)),
            *_accounts(private, home),
        ]
        # Outer folders first, so that what lies inside them is mounted on top.
        mounts.sort(key=lambda mount: len(mount[0].parts))
        words = [
            *(self.program, *_ISOLATION, *(["--share-net"] if network else [])),
            *(word for target, option in mounts for word in (*option, target)),
            *("--remount-ro", "/", "--remount-ro", "/dev", "--chdir", cwd, "--", *argv),
        ]
        return [str(word) for word in words]

    def _masks(self, shown: Sequence[Path]) -> Iterator[_Mount]:
        """Cover each hidden path wherever a visible folder would reveal it."""
        for folder in shown:
            real = folder.resolve()
            for path in self.hidden:
                if path.is_relative_to(real) and path.exists():
                    cover = (
                        ["--size", "4096", "--tmpfs"]
                        if path.is_dir()
                        else ["--ro-bind", os.devnull]
                    )
                    yield folder / path.relative_to(real), cover


def open_sandbox(kind: str, operator: Operator, *, hidden: Iterable[Path] = ()) -> Sandbox | None:
    """A sandbox that was just seen to work, or None for the kind `none`.

    Gantry's home and `hidden` stay out of sight even where they lie in /usr or in a toolchain.
    """
    if kind == "none":
        return None
    if kind != "bwrap":
        raise SandboxError(f"There is no sandbox {kind!r}.", "Set GANTRY_SANDBOX to bwrap or none.")
    program = shutil.which("bwrap")
    if not program:
        raise SandboxError(
            "The sandbox needs bubblewrap.",
            f"Install it: apt-get install bubblewrap. {_NO_SANDBOX}",
        )
    system = [path for name in _SYSTEM if (path := Path("/", name)).exists()]
    etc = [path for pattern in _ETC for path in Path("/etc").glob(pattern) if path.exists()]
    sandbox = Sandbox(
        program=Path(program).absolute(),
        visible=(*system, *etc, *_mountable(operator.toolchains, system)),
        hidden=tuple(path.resolve() for path in (*operator.private_paths, *hidden)),
        tmp_mb=operator.limits.tmp_mb,
    )
    _probe(sandbox)
    return sandbox


def installation_of(program: Path) -> Path:
    """What a program needs to be shown with: an npm package loads files from its neighbours."""
    return next(
        (path for path in reversed(program.parents) if path.name == "node_modules"), program
    )


def _mountable(toolchains: Sequence[Path], system: Sequence[Path]) -> list[Path]:
    """Each toolchain at its real place, and under its given name unless that is visible anyway.

    Nothing can be mounted on a link, such as /usr/local/go leading to /opt/go.
    """
    shown = {*system, *toolchains}
    names = [path for path in toolchains if shown.isdisjoint(path.parents)]
    return sorted({*names, *(path.resolve() for path in toolchains)})


def _accounts(folder: Path, home: Path) -> Iterator[_Mount]:
    entries = {"passwd": f"{USER}:x:{_ID}:{_ID}::{home}:/bin/sh\n", "group": f"{USER}:x:{_ID}:\n"}
    for name, entry in entries.items():
        (folder / name).write_bytes(os.fsencode(entry))
        yield Path("/etc", name), ["--ro-bind", folder / name]


def _probe(sandbox: Sandbox) -> None:
    with tempfile.TemporaryDirectory() as name:
        home = Path(name, "home")
        home.mkdir()
        argv = sandbox.wrap(
            ["/bin/sh", "-c", ":"],
            cwd=home,
            home=home,
            writable=(),
            read_only=(),
            network=False,
            private=Path(name),
        )
        done = subprocess.run(argv, capture_output=True, text=True, errors="replace", env={})
    if done.returncode:
        first_line = done.stderr.strip().partition("\n")[0]
        raise SandboxError(
            f"The sandbox does not start ({first_line}).", f"{_remedy(first_line)} {_NO_SANDBOX}"
        )


def _remedy(stderr: str) -> str:
    if "Unknown option" in stderr:
        return "Install bubblewrap 0.8 or newer."
    if "mount proc" in stderr:
        return (
            "The container masks /proc: give Docker --security-opt systempaths=unconfined, "
            "or Kubernetes procMount: Unmasked with hostUsers: false."
        )
    return (
        "It needs user namespaces: give Docker --security-opt seccomp=unconfined and "
        "apparmor=unconfined; on Ubuntu 24.04, load an AppArmor profile from manifests/apparmor; "
        "elsewhere, raise the sysctl user.max_user_namespaces."
    )
