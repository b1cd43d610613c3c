"""Unusual histories, clones and settings, and sweeps of many merges."""

import os
import shutil
import subprocess
from functools import partial

import pytest

from bot.git.repo import GitError, Repo
from bot.proof.audit import audit_merges
from bot.proof.merge import prove
from bot.proof.model import Rules, Skipped
from tests.support.merges import Merge, edited, numbered, store
from tests.support.repos import Checkout

TEXT = numbered(30)


def version(**edits):
    return {"file": edited(TEXT, **edits)}


def lossy(checkout, hunks=1):
    main = version(**{f"at{2 * n + 1}": f"new {n}" for n in range(hunks)})
    return Merge.build(checkout, version(), version(at30="own"), main, version(at30="own"))


def test_several_merge_bases_are_merged_first(checkout):
    commit = partial(store, checkout)
    root = commit(version())
    one, two = commit(version(at2="one"), root), commit(version(at8="two"), root)
    both = {"at2": "one", "at8": "two"}
    branch = commit(version(**both, at14="branch"), commit(version(**both), one, two))
    main = commit(version(**both, at20="main"), commit(version(**both), two, one))
    result = commit(version(**both, at14="branch"), branch, main)
    merged = Merge(checkout, branch, main, result, Rules())
    assert [(f.verdict, f.line, f.commits) for f in merged.proof.findings] == [
        ("dropped", 20, (main,))
    ]
    assert merged.repairs_to(version(**both, at14="branch", at20="main"))


def test_unrelated_histories_are_judged_against_nothing(checkout):
    ours, theirs = {"same": "ours\n"}, {"same": "theirs\n", "only": "theirs\n"}
    branch, main = store(checkout, ours), store(checkout, theirs)
    merged = Merge(checkout, branch, main, store(checkout, ours, branch, main), Rules())
    assert merged.verdicts == ["main contested", "main dropped"]
    assert merged.repairs_to(ours | {"only": "theirs\n"})


def test_a_finding_names_the_one_commit_that_made_the_change(checkout):
    root = store(checkout, version())
    first = store(checkout, version(at5="lost"), root)
    main = store(checkout, version(at5="lost", at15="kept"), first)
    [finding] = prove(checkout.repo, root, main, store(checkout, version(at15="kept"))).findings
    assert finding.commits == (first,)


def test_attributes_and_config_change_no_answer(checkout):
    sides = version(after5="ours"), version(after5="theirs")
    merged = Merge.build(checkout, version(), *sides, sides[0])
    plain = merged.proof
    (checkout.path / ".gitattributes").write_text("* merge=union -diff\n")
    (checkout.repo.git_dir / "info").mkdir(exist_ok=True)
    (checkout.repo.git_dir / "info/attributes").write_text("* merge=keep -diff\n")
    checkout.git("config", "merge.keep.driver", "true")
    checkout.git("config", "diff.algorithm", "patience")
    assert plain.failures and merged.prove(merged.commit) == plain


def test_a_sha256_repository_is_judged_and_repaired(tmp_path):
    subprocess.run(["git", "init", "-q", "--object-format=sha256", tmp_path], check=True)
    merged = lossy(Checkout(tmp_path))
    assert len(merged.commit) == 64
    assert merged.repairs_to(version(at1="new 0", at30="own"))


def test_a_missing_object_skips_its_merge_alone(checkout):
    broken, whole = lossy(checkout, hunks=2), lossy(checkout)
    blob = checkout.id(f"{broken.main}:file")
    (checkout.repo.git_dir / "objects" / blob[:2] / blob[2:]).unlink()
    answers = list(audit_merges(checkout.repo, [broken.commit, whole.commit] * 8))
    assert [isinstance(answer, Skipped) for answer in answers] == [True, False] * 8


@pytest.mark.parametrize("kept", [{"large": "movie\n"}, {}], ids=["kept", "lost"])
def test_a_file_that_the_clone_lacks_is_judged_by_its_id(checkout, kept):
    base, main = version() | {"old": "text\n"}, {"old": None, "large": "movie\n"}
    merged = Merge.build(checkout, base, version(at1="own"), main, {"old": None} | kept)
    blob = checkout.id(f"{merged.main}:large")
    (checkout.repo.git_dir / "objects" / blob[:2] / blob[2:]).unlink()
    lost = [(f.path, f.verdict, f.commits) for f in merged.proof.findings if f.side == "main"]
    assert lost == ([] if kept else [("large", "dropped", (merged.main,))])


def test_a_git_that_is_too_old_is_named(checkout, tmp_path, monkeypatch):
    merged, old = lossy(checkout), tmp_path / "git"
    real = shutil.which("git")
    old.write_text(
        f'#!/bin/sh\ncase "$*" in *version) echo git version 2.34.1;; *) {real} "$@";; esac'
    )
    old.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    with pytest.raises(GitError, match=r"needs git 2\.39 or newer, and this is git version 2\.34"):
        merged.prove(merged.commit)


def test_more_hunks_start_no_more_git_processes(checkout, monkeypatch):
    merges, started, command = (lossy(checkout), lossy(checkout, hunks=12)), [], Repo._command
    monkeypatch.setattr(Repo, "_command", lambda *args: started.append(1) or command(*args))
    costs = []
    for merged in merges:
        costs.append((len(merged.restore().restored), len(started)))
        started.clear()
    assert costs == [(1, costs[0][1]), (12, costs[0][1])]


def test_a_long_sweep_in_processes_gives_the_same_answers_in_order(checkout):
    bad = lossy(checkout)
    good = store(checkout, version(at1="new 0", at30="own"), bad.branch, bad.main)
    commits = [bad.commit, *[good] * 99] * 2
    answers = list(audit_merges(checkout.repo, commits, describes="none", may_fork=True))
    assert [answer.commit for answer in answers] == commits
    assert [a.proof.findings for a in answers] == [bad.proof.findings, *[()] * 99] * 2


def test_a_subtree_merge_pairs_no_files_of_the_two_projects(checkout):
    def files(**edits):
        return {"Makefile": edited(numbered(30, "tool"), **edits), "README": "A tool\n"}

    def within(inner):
        own = {"Makefile": numbered(30, "app"), "README": "An app\n"}
        return own | {f"vendor/tool/{name}": content for name, content in inner.items()}

    first = store(checkout, files())
    app = store(checkout, {"Makefile": numbered(30, "app"), "README": "An app\n"})
    added = store(checkout, within(files()), app, first)
    patched = store(checkout, within(files(at20="ours")), added)
    second = store(checkout, files(at3="theirs"), first)
    checkout.git("reset", "-q", "--hard", patched)
    checkout.git("merge", "-q", "-Xsubtree=vendor/tool", "--no-edit", second)
    assert not prove(checkout.repo, app, first, added).findings
    assert not prove(checkout.repo, patched, second, "HEAD").findings
    assert prove(checkout.repo, patched, second, store(checkout, within(files(at3="x")))).failures
