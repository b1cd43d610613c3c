import socket

import pytest

from bot.agents.operator import Operator
from bot.agents.sandbox import SandboxError, open_sandbox
from tests.support.programs import program


def test_only_the_worktree_cache_home_and_tmp_can_be_written(boxed):
    toolchain = boxed.folder / "toolchain"
    toolchain.mkdir()
    boxed.configure(toolchains=[str(toolchain)])
    places = f'/ /usr /etc /dev {toolchain} . ~ "$GANTRY_CACHE" /tmp /dev/shm'

    outcome = boxed.command(
        f'for place in {places}; do [ -w "$place" ] && printf y || printf n; done'
    )

    assert outcome.tail == "nnnnnyyyyy"


def test_a_command_is_an_ordinary_user_without_privileges(boxed):
    outcome = boxed.command("id -un; grep -E 'CapEff|NoNewPrivs' /proc/self/status")

    assert outcome.tail.split() == ["gantry", "CapEff:", "0" * 16, "NoNewPrivs:", "1"]


def test_private_files_stay_hidden_inside_a_toolchain(boxed):
    token = boxed.folder / "token"
    token.write_text("another-repositorys")
    (boxed.folder / "tool").write_text("visible")
    boxed.configure(
        toolchains=[str(boxed.folder)],
        repositories={"other/repository": {"secrets": {"A": {"file": str(token)}}}},
    )

    outcome = boxed.command(f"cd {boxed.folder}; cat tool token home/operator.yml 2>/dev/null")

    assert outcome.tail == "visible"


def test_a_toolchain_may_be_a_link_inside_another(boxed):
    tools, release = boxed.folder / "tools", boxed.folder / "release-2"
    for folder in (tools, release):
        folder.mkdir()
    (release / "version").write_text("2")
    (tools / "current").symlink_to(release)
    boxed.configure(toolchains=[str(tools), str(tools / "current")])

    assert boxed.command(f"cat {tools}/current/version").tail == "2"


@pytest.mark.slow
def test_maven_finds_its_own_files_in_etc_but_not_the_machines_settings(boxed):
    program("mvn", "/usr/bin")

    outcome = boxed.command("mvn --version && test ! -e /etc/maven/settings.xml")

    assert (outcome.ending, "Apache Maven" in outcome.tail) == ("ok", True), outcome.tail


def test_a_gate_has_the_network_only_when_asked_and_an_agent_always(boxed):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"bash -c ': < /dev/tcp/127.0.0.1/{server.getsockname()[1]}'"

        assert boxed.command(connect, network=False).ending == "failed"
        assert boxed.command(connect, network=True).ending == "ok"
        assert boxed.agent(connect).ending == "ok"


def test_tmp_is_limited_and_new_for_each_command(boxed):
    boxed.configure(limits={"tmp_mb": 1})

    assert "No space left" in boxed.command("head -c 2M /dev/zero > /tmp/big").tail
    assert boxed.command("test ! -e /tmp/big").ending == "ok"


def test_none_is_no_sandbox_and_a_typo_is_refused():
    assert open_sandbox("none", Operator()) is None
    with pytest.raises(SandboxError, match="bwrap or none"):
        open_sandbox("brwap", Operator())


def test_a_missing_bubblewrap_names_its_package(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))

    with pytest.raises(SandboxError, match="apt-get install bubblewrap"):
        open_sandbox("bwrap", Operator())


@pytest.mark.parametrize(
    ("complaint", "fix"),
    [
        ("setting up uid map: Permission denied", "user namespaces"),
        ("Cannot mount proc on /newroot/proc: Operation not permitted", "systempaths=unconfined"),
        ("Unknown option --size", "0.8 or newer"),
    ],
)
def test_a_bubblewrap_that_cannot_start_is_quoted_with_the_fix(
    monkeypatch, tmp_path, complaint, fix
):
    (tmp_path / "bwrap").write_text(f"#!/bin/sh\necho 'bwrap: {complaint}' >&2; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))

    with pytest.raises(SandboxError, match=f"{complaint}.*{fix}"):
        open_sandbox("bwrap", Operator())
