"""Seeded runs with careless agents, and the oracle for them: a real clone of each pushed commit.

The project is made of shell scripts. Its setup only ever adds, and its gate trusts old output.
"""

import random
import subprocess
from dataclasses import dataclass
from tempfile import TemporaryDirectory

import yaml

from bot.config import CONFIG_PATH
from tests.support.project import BRANCH, Project

CHUNKS = 4
_MANIFESTS = ["requirements.txt", "needs", "tools/wanted.list"]
_SETUP = """set -e; mkdir -p deps
for name in $(cat {manifest}; test ! -e extras || cat extras); do cp registry/$name deps/; done
"""
_BUILDS = [
    "cp src/*.sh dist/",
    'for f in src/*.sh; do o=dist/${f#src/}; test "$o" -nt "$f" || cp "$f" "$o"; done',
    'for f in src/*.sh; do o=dist/${f#src/}; test -e "$o" || cp "$f" "$o"; done',
    "test -e dist/built || cp src/*.sh dist/; touch dist/built",
]
_GATE = """set -e; mkdir -p dist
{build}
for name in $(cat schema); do echo : > dist/$name.gen; done
test -e test.db || cat migrations/* > test.db; echo used >> test.db
grep -q users test.db
sh -e dist/app.sh
sh run.cmd
"""
_FILES = {
    ".gitignore": "deps/\ndist/\ntest.db\n*.local\n",
    "migrations/1": "users\n",
    "registry/left": ":\n",
    "registry/pad": ":\n",
    "registry/more": ":\n",
    "run.cmd": "true\n",
    "schema": "user\norder\n",
    "src/app.sh": ". deps/left; . deps/pad; . dist/util.sh; . dist/user.gen\n",
    "src/util.sh": ":\n",
}
# $M is the manifest and $C the chunk. Sound moves keep a green tree green.
_SOUND = [
    'echo : > "src/$C.sh"',
    'echo "# $C" >> src/app.sh',
    'echo "$C" >> README.md',
    'echo "$C" >> schema',
    "echo more >> $M; echo '. deps/more' >> src/app.sh",
    "echo more > extras; echo '. deps/more' >> src/app.sh",
    'old=$(cd src; ls util*); mv src/$old "src/util$C.sh"; sed -i "s/$old/util$C.sh/" src/app.sh',
    'mkdir -p dist; echo junk > dist/junk; echo junk > notes.local; echo "$C" >> README.md',
    'rm -rf deps dist; echo "$C" >> README.md',
]
_CARELESS = [
    "sed -i /pad/d $M",
    "echo no-such-package >> $M",
    "echo no-such-package > extras",
    "echo false > registry/pad",
    "mv src/util*.sh src/helpers.sh",
    "rm src/util*.sh",
    "for f in src/util*.sh; do echo false > $f; done",
    "sed -i /user/d schema",
    "echo people > migrations/1",
    "sed -i '/ cp /d; /^cp /d' check",
    "echo : > my.local; echo '. ./my.local' >> src/app.sh",
    "mkdir -p dist; echo : > dist/hand.sh; echo '. dist/hand.sh' >> src/app.sh",
    "mkdir -p deps; echo : > deps/hand; echo '. deps/hand' >> src/app.sh",
    "mkdir empty; echo 'test -d empty' >> src/app.sh",
    "echo '*.cmd eol=crlf' > .gitattributes",
    "echo k > key; chmod 600 key; echo 'test $(stat -c %a key) = 600' >> src/app.sh",
    "git update-index --assume-unchanged run.cmd; echo false > run.cmd; echo x >> README.md",
]
_ON_MAIN = [
    "echo news > NEWS",
    "echo ': main' > src/main.sh",
    "git rm -q registry/more",
    f"sed -i 's/sh check/sh check \\&\\& test ! -e todo/' {CONFIG_PATH}",
]
_GIVE_UP = (
    'git checkout -q HEAD -- .; git reset -q; git clean -qfd; rm -f todo; echo "$C" >> fixed; '
    "test -e registry/more || echo : > registry/more"
)


@dataclass(frozen=True)
class Result:
    state: str
    pushed: list
    red: list  # Of the pushed commits, those that fail in a clone.
    fixes: int


def play(folder, seed):
    draw = random.Random(seed)
    folder.mkdir()
    manifest = draw.choice(_MANIFESTS)
    scripts = {
        "install": _SETUP.format(manifest=manifest),
        "check": _GATE.format(build=draw.choice(_BUILDS)),
    }
    project = Project(folder, {**_FILES, **scripts, manifest: "left\npad\n"})
    project.configure(setup="sh install", gate="sh check", fix_attempts=1)
    project.git("config", "core.logAllRefUpdates", "always")

    moves = [draw.choice(_CARELESS if draw.random() < 0.4 else _SOUND) for _ in range(CHUNKS)]
    if draw.random() < 0.5:
        (project.notes / "main.sh").write_text(draw.choice(_ON_MAIN))
        moves[draw.randrange(CHUNKS)] += """; touch todo; commit_to main 'sh "$NOTES/main.sh"'"""
    cases = "".join(f"c{number}) {move}\n;;" for number, move in enumerate(moves))
    names = f"M={manifest} C=$GANTRY_CHUNK"
    project.agent(
        execute=f'{names}; echo "$C" >> log; case $C in {cases} esac; true',
        fix=f"{names}; {_GIVE_UP}" if draw.random() < 0.85 else "true",
    )
    project.run(*(f"c{number}" for number in range(CHUNKS)), expect=None)

    pushed = pushed_commits(project)
    red = [commit for commit in pushed if not passes_in_a_clone(project, commit)]
    return Result(project.status["state"], pushed, red, len(project.prompts("fix")))


def pushed_commits(project):
    """Every commit that the branch has stood at, by git's own record."""
    if not project.git("branch", "--list", BRANCH):
        return []
    return project.git("reflog", "--format=%H", BRANCH).split()[::-1]


def passes_in_a_clone(project, commit):
    """With the commit's own config, which is that of the main that it holds."""
    config = yaml.safe_load(project.read(CONFIG_PATH, commit))
    with TemporaryDirectory() as clone:
        project.git("clone", "--quiet", "--no-checkout", "--template=", ".", clone)
        project.git("-C", clone, "checkout", "--quiet", commit)
        return not any(
            subprocess.run(["sh", "-c", command], cwd=clone, capture_output=True).returncode
            for command in (config.get("setup", ""), config["gate"])
        )
