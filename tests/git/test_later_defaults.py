"""The defaults that git 3.0 plans: SHA-256, reftable, and `safe.bareRepository=explicit`."""

import os
import shlex
from functools import partial

import pytest
from click.testing import CliRunner

from bot.cli.main import main
from bot.git.remote import Remote
from tests.support.programs import program


@pytest.mark.slow
def test_the_cache_has_githubs_format_and_refs_as_files(github, tmp_path, monkeypatch):
    repo = github.create_repository()
    tip, token = repo.tip("main"), partial(repo.client().git_token, write=False)
    later_git = tmp_path / "git"
    later_git.write_text(
        '#!/bin/sh\ncase " $* " in *" init "*) export '
        'GIT_DEFAULT_HASH="${GIT_DEFAULT_HASH-sha256}" '
        'GIT_DEFAULT_REF_FORMAT="${GIT_DEFAULT_REF_FORMAT-reftable}";; esac\n'
        f'exec {shlex.quote(str(program("git")))} "$@"\n'
    )
    later_git.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    assert Remote(repo.clone_url, tmp_path / "cache", token).tip("main") == tip
    [ref] = (tmp_path / "cache/refs/gantry/fetched").iterdir()
    assert ref.read_text() == f"{tip}\n"


def test_a_bare_repository_is_audited_only_where_it_is_named(checkout, tmp_path, monkeypatch):
    checkout.commit("Begin", {"a": "a\n"})
    checkout.git("clone", "-q", "--bare", ".", tmp_path / "bare.git")
    (tmp_path / "config").write_text("[safe]\nbareRepository = explicit\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.chdir(tmp_path / "bare.git")

    named = CliRunner().invoke(main, ["audit", "--repo", str(tmp_path / "bare.git")])
    found = CliRunner().invoke(main, ["audit"])

    assert named.exit_code == 0, named.output
    assert (found.exit_code, "safe.bareRepository" in found.output) == (2, True)
