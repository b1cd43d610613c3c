"""What a real command is seen to read, and which of its output may outlive a change."""

import subprocess
from dataclasses import replace

import pytest

from bot.git.as_cloned import folders_of
from bot.git.repo import Repo
from bot.run.incremental import reusable
from bot.run.inputs import Inputs
from bot.run.watch import Watch
from tests.support.repos import Checkout

FILES = {
    "install": "cat wants more/*; test -e optional -o -s blank -o -e $OS.list -o -e $OS/hook; :",
    "blank": "",
    "wants": "x\n",
    "more/one": "y\n",
    "schema": "z\n",
    "src/app.c": '#include "util.h"\n',
    "src/util.c": "u\n",
    "lib/A.java": "B.run()\n",
    "lib/B.java": "C.run()\n",
    "lib/C.java": "\n",
    "lib/D.java": "\n",
    "src/util.h": "h\n",
}
CACHE = {"target/CACHEDIR.TAG", "target/1f3"}
OUTPUT = {"out/app.o", "out/util.o", "out/app", "out/app.exe", "__pycache__/util.pyc", *CACHE}


def watch_then_change(folder, command, change):
    checkout = Checkout.init(folder / "repo")
    checkout.commit("Start", FILES)
    before, repo = checkout.id("HEAD^{tree}"), Repo.discover(checkout.path)
    watch = Watch(checkout.path, folders_of(repo, before))
    with watch.recording():
        subprocess.run(["sh", "-c", command], cwd=checkout.path, capture_output=True, check=True)
    return Inputs.seen_by(watch, repo, before, command), checkout.commit("Change", change)


@pytest.mark.parametrize(
    ("path", "is_input"),
    [
        ("wants", True),
        ("more/two", True),
        ("more/deep/three", True),
        ("optional", True),
        ("blank", True),
        ("linux.list", True),
        ("linux/hook", True),
        ("src/package.json", True),
        ("src/app.c", False),
        ("src/new.c", False),
        ("notes/new.md", False),
    ],
)
def test_an_input_is_what_was_read_listed_named_or_is_a_manifest(tmp_path, path, is_input):
    inputs, tree = watch_then_change(tmp_path, "sh install", {path: "changed\n"})
    assert bool(inputs.changed_in(tree)) == is_input


def test_a_watch_that_fails_knows_nothing(tmp_path):
    with (watch := Watch(tmp_path, ["", "missing/"])).recording():
        pass
    assert watch.seen is None


def test_a_watch_that_hears_nothing_at_all_knows_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("bot.run.watch.read_events", lambda _: iter(()))
    with (watch := Watch(tmp_path, [""])).recording():
        pass
    assert watch.seen is None


def test_a_folder_that_goes_with_its_last_file_shows_in_a_listing(tmp_path):
    inputs, tree = watch_then_change(tmp_path, "ls", {"more/one": None})
    assert inputs.changed_in(tree)


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        ({"wants": "unread\n"}, OUTPUT),
        ({"src/app.c": "edited\n", "src/new.c": "new\n"}, {"out/util.o", *CACHE}),
        ({"src/util.c": "edited\n"}, {"out/app.o", *CACHE}),
        ({"src/util.h": "edited\n"}, CACHE),
        ({"schema": "edited\n"}, CACHE),
        ({"src/app.c": None}, set()),
        ({"Makefile": "new\n"}, set()),
    ],
)
def test_output_stays_only_where_the_change_cannot_have_outdated_it(tmp_path, change, kept):
    inputs, tree = watch_then_change(tmp_path, "cat schema src/*", change)
    assert reusable(OUTPUT, inputs, tree).files == kept


def test_output_goes_whose_source_names_a_changed_one_even_indirectly(tmp_path):
    inputs, tree = watch_then_change(tmp_path, "cat lib/*", {"lib/C.java": "edited\n"})
    reuse = reusable({f"out/{name}.class" for name in "ABCD"}, inputs, tree)
    assert reuse.files == {"out/D.class"}
    assert reuse.is_in_doubt(replace(inputs, opened=None), passed=True)


def test_a_virtual_environment_is_no_cache(tmp_path):
    inputs, tree = watch_then_change(tmp_path, "cat wants", {"wants": "edited\n"})
    assert reusable({"env/CACHEDIR.TAG", "env/pyvenv.cfg", *CACHE}, inputs, tree).files == CACHE
