"""Conflicts that a fold settles by itself: changelogs and lock files."""

import pytest

from bot.git.conflicts import unmerged
from bot.git.objects import read_blob
from bot.run.finish.changelogs import combine
from tests.support.project import BRANCH, Project
from tests.support.repos import Checkout

TOP = "# Changes\n\n{}## 1.0\n\n- First\n"
LIST = "## Unreleased\n\n- Old\n{}\n## 1.0\n"
RST = "Changes\n=======\n\nUnreleased\n----------\n{}"
UNRELEASED = "## Unreleased\n\n{}\n"
# The file with a gap, and what the branch, main and the result have in it.
COMBINED = {
    "entries": (LIST, "- B\n", "- M\n", "- M\n- B\n"),
    "shared last line": (
        LIST,
        "- B\n  Thanks\n",
        "- M\n  Thanks\n",
        "- M\n  Thanks\n- B\n  Thanks\n",
    ),
    "cherry-picked": (LIST, "- B\n", "- M\n- B\n", "- M\n- B\n"),
    "a new section": ("- Old\n{}", "\n### Fixed\n- B\n", "- M\n", "- M\n\n### Fixed\n- B\n"),
    "one new heading": (TOP, *(UNRELEASED.format(e) for e in ("- B\n", "- M\n", "- M\n- B\n"))),
    "a release": (RST, "- B\n", "\n1.0\n---\n- M\n", "- B\n\n1.0\n---\n- M\n"),
    "no last newline": ("- Old{}", "\n- B", "\n- M", "\n- M\n- B"),
}

OLD = "- Old\n{}\n## 1.0\n\n- First\n"
FIXED = "### Fixed\n\n"
# Main has added an entry, and released it. Whole files: the base, the branch, main, the result.
RELEASED = {
    "put in between": (
        f"## [Unreleased]\n\n{FIXED}" + OLD.format(""),
        f"## [Unreleased]\n\n{FIXED}" + OLD.format("- B\n"),
        f"## [Unreleased]\n\n## [2.0]\n\n{FIXED}" + OLD.format("- M\n"),
        f"## [Unreleased]\n\n{FIXED}- B\n\n## [2.0]\n\n{FIXED}" + OLD.format("- M\n"),
    ),
    "and gone on": (
        f"## Unreleased\n\n{FIXED}" + OLD.format(""),
        f"## Unreleased\n\n{FIXED}" + OLD.format("- B\n"),
        f"## Unreleased\n\n{FIXED}- N\n\n### Z\n\n- Z\n\n## 2.0\n\n{FIXED}" + OLD.format("- M\n"),
        f"## Unreleased\n\n{FIXED}- N\n- B\n\n### Z\n\n- Z\n\n## 2.0\n\n{FIXED}"
        + OLD.format("- M\n"),
    ),
    "one new group": (
        "## Unreleased\n\n- Old\n\n## 1.0\n",
        f"## Unreleased\n\n- Old\n\n{FIXED}- B\n\n## 1.0\n",
        f"## Unreleased\n\n## 2.0\n\n- Old\n\n{FIXED}- M\n\n## 1.0\n",
        f"## Unreleased\n\n{FIXED}- B\n\n## 2.0\n\n- Old\n\n{FIXED}- M\n\n## 1.0\n",
    ),
    "underlined": (
        "Unreleased\n----------\n\n- Old\n",
        "Unreleased\n----------\n\n- Old\n- B\n",
        "Unreleased\n----------\n\n2.0\n---\n\n- Old\n- M\n",
        "Unreleased\n----------\n\n- B\n\n2.0\n---\n\n- Old\n- M\n",
    ),
}
CHANGELOGS = RELEASED | {
    name: tuple(frame.format(filling) for filling in ("", *fillings))
    for name, (frame, *fillings) in COMBINED.items()
}


def diverge(checkout, base, branch, main):
    checkout.commit("Base", base)
    checkout.git("switch", "-q", "-c", BRANCH)
    checkout.commit("Branch", branch)
    checkout.git("switch", "-q", "main")
    checkout.commit("Main", main)


def fold(project, expect=0):
    return project.gantry("fold", "--branch", BRANCH, expect=expect)


@pytest.mark.parametrize("ending", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("case", CHANGELOGS.values(), ids=CHANGELOGS)
def test_each_entry_stays_under_its_heading(tmp_path, case, ending):
    base, branch, main, both = (text.replace("\n", ending) for text in case)
    checkout = Checkout.init(tmp_path / "repo")
    diverge(checkout, *({"NEWS": text} for text in (base, branch, main)))
    checkout.git("switch", "-q", BRANCH)
    checkout.git("merge", "main", check=False)
    entry = combine(checkout.repo, unmerged(checkout.repo)["NEWS"])
    assert read_blob(checkout.repo, entry).decode() == both


def test_the_proof_agrees_and_no_agent_is_called(tmp_path):
    project = Project(tmp_path)
    project.configure(changelogs=["notes/"])
    diverge(
        project.checkout,
        *(
            {f"notes/{name}.md": case[side] for name, case in CHANGELOGS.items()}
            for side in range(3)
        ),
    )
    assert "nothing lost" in fold(project)
    assert project.calls == [] and not project.notices
    assert all(project.read(f"notes/{name}.md") == case[3] for name, case in CHANGELOGS.items())
    project.gantry("audit", BRANCH)


def test_an_entry_that_is_left_under_a_released_version_is_called_out(tmp_path):
    project, text = Project(tmp_path), "## {}\n\n" + OLD
    diverge(
        project.checkout,
        {"NEWS": text.format("Unreleased", ""), "CHANGES": text.format("Unreleased", "")},
        {"NEWS": text.format("Unreleased", "- B\n"), "CHANGES": text.format("Unreleased", "- B\n")},
        {"NEWS": text.format("2.0", "- M\n"), "CHANGES": text.format("2.0", "")},
    )
    assert "take a look" in fold(project) and project.calls == []
    assert project.notices == {"entry_released": ["CHANGES", "NEWS"]}


def test_an_edited_entry_and_a_source_file_go_to_the_agent(tmp_path):
    project = Project(tmp_path)
    project.agent(resolve="git show :2:NEWS > NEWS; git show :2:history.py > history.py")
    diverge(
        project.checkout,
        *(
            {
                "NEWS": f"- Old {who}\n",
                "history.py": f"a = 1\n{line}",
                "CHANGES.md": f"- Old\n{line}",
            }
            for who, line in (("", ""), ("B", "b = 2\n"), ("M", "m = 3\n"))
        ),
    )
    fold(project, expect=None)
    [prompt] = project.prompts("resolve")
    assert "NEWS" in prompt and "history.py" in prompt and "CHANGES.md" not in prompt


def locked(tmp_path, command, branch_needs="a\nb\n"):
    project = Project(tmp_path)
    project.configure(lock_files={"deps.lock": command})
    diverge(
        project.checkout,
        {"needs": "a\n", "deps.lock": "a 1\n"},
        {"needs": branch_needs, "deps.lock": "a 1\nb 1\n"},
        {"deps.lock": "a 2\n"},
    )
    return project


# Like a package manager, it keeps the versions that are locked, and adds what is missing.
LOCK = 'for n in $(cat needs); do grep -q "^$n " "$1" || echo "$n 1" >> "$1"; done; echo x >> needs'


def test_a_lock_file_is_generated_again_from_mains_version(tmp_path):
    project = locked(tmp_path, LOCK)
    said = fold(project)
    assert (project.read("deps.lock"), project.read("needs")) == ("a 2\nb 1\n", "a\nb\n")
    assert "1 lock file generated again" in said and "nothing lost." not in said
    assert project.calls == [] and not project.notices


def test_a_change_to_the_lock_file_alone_is_not_lost_silently(tmp_path):
    project = locked(tmp_path, LOCK, branch_needs="a\n")
    assert "take a look" in fold(project)
    assert project.notices == {"lock_file_as_on_main": ["deps.lock"]}


def test_a_command_that_fails_pushes_nothing(tmp_path):
    project = locked(tmp_path, "echo no such package; exit 1")
    assert "no such package" in fold(project, expect=1)
    assert project.subjects == ["Branch"]
