"""Every release opens what earlier ones stored. Add a folder for a new format; never edit one."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from bot.cli.main import main
from bot.salvage.manifests import decode, encode, read_all
from bot.salvage.transfer import unpack
from tests.salvage.support import edited
from tests.support.repos import Checkout

STORED = Path(__file__).parent / "stored/format-1"
BUNDLE = str(STORED / "repository.bundle")
OF_A_RUN, BY_HAND = "b13e9649ec8c", "43eb97951725"
LATIN_1_NAME = "caf\udce9.bin"


def salvage(checkout, *args):
    result = CliRunner().invoke(main, ["salvage", "--repo", str(checkout.path), *args])
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture
def stored(checkout):
    checkout.git("fetch", "-q", "--update-head-ok", BUNDLE, "refs/*:refs/*")
    checkout.git("reset", "-q", "--hard")
    folder = checkout.path / ".git/gantry/salvage"
    folder.mkdir(parents=True)
    for manifest in STORED.glob("*.json"):
        shutil.copy(manifest, folder)
    return checkout


def test_stored_work_is_shown(stored):
    shown = json.loads(salvage(stored, "--json"))
    of_a_run, by_hand = shown["manifests"]
    assert shown["unreadable"] == []
    assert (by_hand["id"], by_hand["reason"], by_hand["intent"]) == (BY_HAND, "manual", "Notes")
    assert (of_a_run["id"], of_a_run["run"], of_a_run["chunk"]) == (OF_A_RUN, "r1", "Add a flag")
    assert (of_a_run["rebuilt"], of_a_run["resolved"]) == (stored.id("work"), False)
    paths = {path["path"]: path for path in of_a_run["paths"]}
    assert {name: path["state"] for name, path in paths.items()} == {
        "app.py": "landed",
        LATIN_1_NAME: "unproven",
        "old.txt": "dismissed",
        "own.txt": "unproven",
        "vendor": "unproven",
    }
    assert paths["old.txt"]["dismissed_by"] == "maintainer"
    assert paths["vendor"]["moved_to"] == f"/srv/gantry/aside/{OF_A_RUN}/vendor"
    assert stored.read(of_a_run["staged"], "app.py") == edited(1)
    assert stored.read(of_a_run["commits"][0], "own.txt") == "own\n"


def test_stored_work_can_be_restored_and_dismissed(stored):
    salvage(stored, "restore", OF_A_RUN, "app.py", LATIN_1_NAME)
    assert (stored.path / "app.py").read_text() == edited(2)
    assert (stored.path / LATIN_1_NAME).read_bytes() == b"\0\xff"
    salvage(stored, "dismiss", BY_HAND)
    assert "1 open, 1 resolved" in salvage(stored)


@pytest.mark.parametrize("name", [OF_A_RUN, BY_HAND])
def test_a_rewrite_keeps_every_stored_field(name):
    content = (STORED / f"{name}.json").read_bytes()
    before, after = json.loads(content), json.loads(encode(decode(content)))
    for old, new in zip(before.pop("entries"), after["entries"], strict=True):
        assert old.items() <= new.items()
    assert before.items() <= after.items()


def test_a_package_from_the_database_is_opened(tmp_path):
    clone = Checkout.init(tmp_path / "clone")
    clone.git("fetch", "-q", BUNDLE, "refs/heads/*:refs/remotes/origin/*")
    unpack(clone.repo, (STORED / f"{OF_A_RUN}.package").read_bytes())
    assert read_all(clone.repo) == ([decode((STORED / f"{OF_A_RUN}.json").read_bytes())], [])
    assert clone.read(f"refs/gantry/salvage/{OF_A_RUN}", "app.py") == edited(2)
