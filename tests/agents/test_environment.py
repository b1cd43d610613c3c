import pytest

from tests.support.project import Project

KEY = "model-key-0123456789"


def seen_by(start, bench):
    """The environment that a command or an agent finds, unredacted."""
    assert start("env -0 > seen").ending == "ok"
    entries = (bench.worktree / "seen").read_text().split("\0")[:-1]
    return dict(entry.split("=", 1) for entry in entries)


@pytest.mark.parametrize("clear", [False, True])
def test_an_agent_gets_the_model_key_and_a_gate_does_not(bench, monkeypatch, clear):
    bench.clear_environment = clear
    bench.configure(agents={"own": {"command": "true", "keys": ["OWN_KEY"]}})
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("COPY", f"Bearer {KEY}")
    monkeypatch.setenv("OWN_KEY", "own")

    assert seen_by(bench.agent, bench)["OPENAI_API_KEY"] == KEY
    assert not {"OPENAI_API_KEY", "COPY", "OWN_KEY"} & seen_by(bench.command, bench).keys()


def test_a_key_granted_to_a_repository_replaces_gantrys_own_and_stays_from_its_gate(
    plain, monkeypatch
):
    plain.configure(repositories={"acme/*": {"secrets": {"OPENAI_API_KEY": "the-teams-own"}}})
    monkeypatch.setenv("OPENAI_API_KEY", KEY)

    assert seen_by(plain.agent, plain)["OPENAI_API_KEY"] == "the-teams-own"
    assert "OPENAI_API_KEY" not in seen_by(plain.command, plain)


def test_a_local_run_keeps_the_users_variables_and_the_service_does_not(plain, monkeypatch):
    monkeypatch.setenv("MINE", "yes")
    monkeypatch.setenv("GIT_DIR", "/the/users/checkout")
    local = seen_by(plain.command, plain)
    plain.clear_environment = True

    assert local["MINE"] == "yes" and "GIT_DIR" not in local
    assert "MINE" not in seen_by(plain.command, plain) | seen_by(plain.agent, plain)


def test_a_repository_gets_its_own_variables_and_secrets_only(bench):
    bench.configure(
        repositories={
            "*": {"variables": {"A": "everyone", "B": "everyone"}},
            "ACME/Widgets": {"variables": {"B": "ours"}, "secrets": {"C": "our-secret"}},
            "acme/gadgets": {"secrets": {"D": "their-secret"}},
        }
    )
    for start in (bench.command, bench.agent):
        seen = seen_by(start, bench)
        assert [seen.get(name) for name in "ABCD"] == ["everyone", "ours", "our-secret", None]


def test_the_cache_and_a_commands_home_last_but_an_agents_home_does_not(bench):
    bench.clear_environment = True
    bench.command('mkdir -p "$XDG_CACHE_HOME" && touch "$XDG_CACHE_HOME/wheel" ~/from-setup')
    bench.agent("touch ~/from-agent")

    assert bench.command('ls "$GANTRY_CACHE/xdg"; ls ~').tail == "wheel\nfrom-setup\n"
    assert bench.agent("ls ~").tail == ""


def test_a_toolchain_is_on_the_path(bench):
    tool = bench.folder / "toolchain" / "bin" / "compile"
    tool.parent.mkdir(parents=True)
    tool.write_text("#!/bin/sh\necho compiled")
    tool.chmod(0o755)
    bench.configure(toolchains=[str(tool.parents[1])])

    assert bench.command("compile").tail == "compiled\n"


def test_a_repositorys_runs_share_a_cache_and_another_repositorys_do_not(tmp_path):
    count_runs = 'echo run >> "$GANTRY_CACHE/runs"; cp "$GANTRY_CACHE/runs" runs'
    one, other = (Project(tmp_path / name, home=tmp_path / "home") for name in ("one", "other"))

    for project, chunk in ((one, "First"), (one, "Second"), (other, "First")):
        project.agent(count_runs)
        project.run(chunk)

    assert (one.read("runs"), other.read("runs")) == ("run\nrun\n", "run\n")
