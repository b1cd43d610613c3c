"""A saved patch applies in a fresh clone, whatever had to be kept out of it."""

import pytest

from bot.agents.secrets import Secrets
from bot.run.saved_patch import MAX_FILE_BYTES, SecretFinder, base_of, make_saved_patch
from tests.support.repos import Checkout

FIXTURE, LEAKED, KEY = "ghp_" + "a" * 36, "ghp_" + "b" * 36, "a-model-key-0123456789"
EXACT = {
    "beside.py": (f"one\n{FIXTURE}\ntwo\n", f"one\n{FIXTURE}\ntwo, edited\n"),
    "same_line.py": (f"token = '{FIXTURE}'\n", f"TOKEN = '{FIXTURE}'\n"),
    "deleted.py": (f"{FIXTURE}\n", None),
    "copied.py": (None, f"copy = '{FIXTURE}'\n"),
    "image.png": (b"\0old", b"\0new\xff"),
    "latin.txt": (b"caf\xe9\r\n", b"th\xe9\r\n"),
}
REDACTED = {"leak.py": (f"{FIXTURE}\n", f"{FIXTURE}\nkey = {KEY}\ntoken = {LEAKED}\n")}
LEFT_OUT = {
    "core.bin": (None, f"\0{KEY}"),
    f"named-{LEAKED}": (None, "text\n"),
    "committed.env": (f"{KEY}\n", None),
    "committed.env/inner": (None, "in its place\n"),
    "large.csv": (None, b"x" * (MAX_FILE_BYTES + 1)),
}


@pytest.fixture
def patch(checkout):
    files = EXACT | REDACTED | LEFT_OUT
    base = checkout.commit("Pushed", {path: old for path, (old, _) in files.items() if old})
    checkout.git("switch", "-qc", "saved")
    snapshot = checkout.commit("Saved", {path: new for path, (_, new) in files.items()})
    finder = SecretFinder.for_snapshot(checkout.repo, snapshot, [base], Secrets([KEY]))
    return make_saved_patch(checkout.repo, base, snapshot, finder)


def test_it_is_exact_but_for_secrets_and_large_files_and_says_so(checkout, patch, tmp_path):
    only_pushed = ("--no-local", "--single-branch", "--branch=main")
    checkout.git("clone", "-q", *only_pushed, ".", tmp_path / "fresh")
    fresh = Checkout(tmp_path / "fresh")
    assert base_of(patch.decode(errors="replace")) == fresh.id("HEAD")
    fresh.git("apply", "--3way", stdin=patch)

    applied = fresh.git("diff", "--cached", "--no-renames", "--name-only").split()
    assert set(applied) == {*EXACT, *REDACTED}
    assert fresh.git("ls-files", "--stage", *EXACT) == checkout.git("ls-files", "--stage", *EXACT)
    assert fresh.read("", "leak.py") == f"{FIXTURE}\nkey = [redacted]\ntoken = [redacted]\n"
    assert KEY.encode() not in patch and LEAKED.encode() not in patch
    notes = patch.partition(b"\n\n")[0].decode().splitlines()[1:]
    named = {note.split('"')[1] for note in notes}
    assert named == {path.replace(LEAKED, "[redacted]") for path in REDACTED | LEFT_OUT}
