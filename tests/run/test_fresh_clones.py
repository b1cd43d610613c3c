"""Whatever a run pushes passes setup and the gate in a fresh clone."""

import pytest

from bot.config import CONFIG_PATH
from tests.support.project import BRANCH, WRITE_CHUNK
from tests.support.random_runs import passes_in_a_clone, play, pushed_commits

pytestmark = pytest.mark.slow


def by_chunk(**moves):
    cases = "".join(f"{chunk}) {move}\n;;" for chunk, move in moves.items())
    return f"case $GANTRY_CHUNK in {cases} *) {WRITE_CHUNK};; esac"


@pytest.mark.parametrize("seed", [1, 2, 7])
def test_a_sample_of_the_benchmarks_runs_pushes_nothing_red(tmp_path, seed):
    result = play(tmp_path / "run", seed)
    assert result.pushed and result.fixes
    assert result.red == []


def test_setup_runs_again_from_nothing_only_when_what_it_read_has_changed(project):
    setup = "mkdir -p deps; for name in $(cat wants); do touch deps/$name; done"
    project.configure({"wants": "x y\n"}, setup=setup, gate="test -e deps/y", fix_attempts=0)
    project.agent(execute=by_chunk(b="echo x > wants"))
    project.run("a", "b", "c", expect=1)
    assert project.subjects == ["a"]
    assert project.stages == ["setup", "gate", "execute", "gate", "execute", "setup", "gate"]


def test_a_build_stays_incremental_until_a_source_goes(project):
    gate = """mkdir -p out; for f in src/*; do o=out/${f#src/}.o
    test -e $o || { cp $f $o; printf '%s ' $f >> "$NOTES/built"; }; done; echo >> "$NOTES/built"
    test -e out/one.c.o"""
    files = {".gitignore": "out/\n", "src/one.c": "", "src/two.c": ""}
    project.configure(files, gate=project.command("gate", gate), fix_attempts=0)
    project.agent(execute=by_chunk(b="echo 2 > src/two.c", c="git mv src/one.c src/uno.c"))
    project.run("a", "b", "c", "d", expect=1)
    built = [line.split() for line in (project.notes / "built").read_text().splitlines()]
    assert built == [["src/one.c", "src/two.c"], [], ["src/two.c"], ["src/two.c", "src/uno.c"]]
    assert project.subjects == ["a", "b"]


@pytest.mark.parametrize("always", [False, True])
def test_what_no_watch_can_see_is_caught_by_a_fresh_gate(project, always):
    """Setup only asks whether a file exists, under a name that is written nowhere."""
    setup = "test ! -e $(echo OFF | tr A-Z a-z)"
    project.configure(setup=setup, fresh_gates=always)
    project.agent(
        execute=by_chunk(a=f"{WRITE_CHUNK}; touch off", b="""answer '{"already_done": true}'"""),
        fix="rm off",
    )
    project.run("a", "b")
    verdicts = [passes_in_a_clone(project, commit) for commit in pushed_commits(project)]
    assert verdicts == ([True] if always else [False, True])
    assert ("not in a fresh checkout" in project.prompts("fix")[0]) != always


def test_the_gate_sees_what_a_clone_would_hold(project):
    gate = """test -e a.txt || exit 0
    { od -c unix | head -1; stat -c %a key README.md | uniq | wc -l; git show HEAD:a.txt; cat stamp
      git status --porcelain unix; ls -d empty pipe; } >> "$NOTES/seen" 2> /dev/null; true"""
    files = {".gitattributes": "unix text eol=lf\n", "unix": "x\n", "stamp": "old\n"}
    project.configure(files, setup="echo new > stamp", gate=project.command("gate", gate))
    mess = r"printf 'x\r\n' > unix; touch key; chmod 600 key; mkdir empty"
    project.agent(execute=by_chunk(a=f"{WRITE_CHUNK}; {mess}", b="mkfifo pipe; touch b"))
    project.run("a", "b")
    seen = (project.notes / "seen").read_text().split()
    assert seen == ["0000000", "x", r"\n", "1", "built", "new"] * 2
    assert project.read("stamp") == "old\n"


_CACHED_BUILD = """cat *.in; mkdir -p out; touch out/CACHEDIR.TAG
test out/app -nt app.in || cp app.in out/app; sh out/app"""


@pytest.mark.parametrize(
    ("gate", "move"),
    [
        ("test ! -e a.txt || test $(stat -c %a keys/id) = 600", "chmod 600 keys/id"),
        ("test ! -e a.txt || test $(stat -c %a keys) = 700", "chmod 700 keys"),
        (_CACHED_BUILD, "echo false > app.in; touch -d 2001-01-01 app.in"),
    ],
    ids=["file mode", "folder mode", "old time"],
)
def test_modes_and_times_that_no_commit_holds_keep_no_chunk_green(project, gate, move):
    files = {".gitignore": "out/\n", "keys/id": "key\n", "app.in": "true\n"}
    project.configure(files, gate=project.command("gate", gate), fix_attempts=0)
    project.agent(execute=by_chunk(a=f"{WRITE_CHUNK}; {move}"))
    project.run("a", "b", expect=1)
    assert (project.status["halt"]["reason"], project.subjects) == ("chunk", [])


def test_a_rerun_does_not_build_on_the_try_before_it(project):
    gate = "test ! -e a.txt || test -e made || { touch made; false; }"
    project.configure({".gitignore": "made\n"}, gate=gate, gate_reruns=1, fix_attempts=0)
    project.run("a", "b", expect=1)
    assert project.subjects == []


def test_a_fold_is_judged_by_the_config_of_the_main_that_it_brings(project):
    tighten = f"""commit_to main 'echo "gate: test ! -e a.txt" > {CONFIG_PATH}'"""
    project.agent(execute=f"{WRITE_CHUNK}; {tighten}", fix="mv a.txt a.md")
    project.run("a")
    assert (project.calls, project.files()) == (["execute a", "fix"], {"a.md"})
    assert passes_in_a_clone(project, BRANCH)


def test_permissions_that_setup_sets_are_there_for_every_gate(project):
    gate = "test $(stat -c %a keys) = 700"
    project.configure({"keys/id": "key\n"}, setup="chmod 700 keys", gate=gate, fix_attempts=0)
    project.agent(execute=f"{WRITE_CHUNK}; echo more >> keys/id")
    project.run("a", "b")
    assert project.read("keys/id") == "key\nmore\nmore\n"
