"""Work on a file that git would encrypt, by a filter that Gantry doesn't run."""

import pytest

from tests.support.project import BRANCH, WRITE_CHUNK

pytestmark = pytest.mark.slow

RULE = "secrets/** filter=git-crypt"
ADD_RULE = f'echo "{RULE}" > .gitattributes'
WRITE = "mkdir -p secrets; echo password > secrets/key"


@pytest.mark.parametrize("source", ["tree", "removed", "agent", "clone", "user", "main"])
def test_work_under_a_filter_is_refused_and_other_work_is_not(project, source):
    if source in ("tree", "removed"):
        project.configure({".gitattributes": f"{RULE}\n"})
    elif source in ("clone", "user"):
        file = project.checkout.path / ".git" / ("info/attributes" if source == "clone" else "own")
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"{RULE}\n")
        project.git("config", "core.attributesFile", ".git/own")
    also = {
        "removed": "rm .gitattributes",
        "agent": ADD_RULE,
        "main": f"commit_to main '{ADD_RULE}'",
    }
    second = f"{WRITE}; {also.get(source, 'true')}"
    project.agent(execute=f"if once; then {WRITE_CHUNK}; else {second}; fi")
    project.run("a", "b", expect=1)

    halt = project.status["halt"]
    assert (halt["reason"], project.subjects) == ("unsupported", ["a"])
    assert "git-crypt" in halt["message"] and "secrets/key" in halt["message"]
    assert project.saved("secrets/key") == ["password\n"]


@pytest.mark.parametrize("by", ["chunk", "fix"])
def test_a_fold_that_would_leave_plain_text_under_mains_filter_is_not_pushed(project, by):
    first, breaks = (WRITE, "true") if by == "chunk" else (WRITE_CHUNK, "touch broken")
    second = f"touch b; commit_to main '{ADD_RULE}; {breaks}'"
    project.agent(execute=f"if once; then {first}; else {second}; fi", fix=f"rm broken; {WRITE}")
    project.run("a", "b", expect=1)
    assert project.status["halt"]["reason"] == "unsupported"
    assert project.git("log", "--format=%s", "-1", BRANCH) == "b"
