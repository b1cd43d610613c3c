"""One real service for all these tests, and a repository of its own for each."""

import itertools
import json
import os
import shlex

import pytest

from tests.support import scenario
from tests.support.github import GitHub, eventually
from tests.support.github.faults import Faults
from tests.support.service import Gantry

# A chunk writes a file named after the last word of its title, and its first word says how.
AGENT = """
file="$(basename "${GANTRY_CHUNK##* }" .txt).txt"
cat > "$signals/prompt-$GANTRY_STAGE-${GANTRY_CHUNK##* }"
answer() { printf %s "$1" > "$GANTRY_ANSWER"; }
case "$GANTRY_STAGE: $GANTRY_CHUNK" in
plan:*) answer "$(cat "$signals/plan" || echo '{"chunks": [{"title": "Write planned"}]}')" ;;
fix:*) rm red.txt; answer '{"summary": "Remove the red file"}' ;;
resolve:*) git show :2:shared.md > shared.md ;;
adjudicate:*)
  key=$(sed -n 's/^## Hunk //p' "$signals"/prompt-adjudicate-* | head -n 1)
  printf '{"hunks": [{"key": "%s", "verdict": "superseded", "reason": "%s"}]}' \\
    "$key" "$(cat "$signals/reason")" > "$GANTRY_ANSWER" ;;
*": Wait "*)
  echo begun > "$file"
  touch "$signals/waiting"
  until [ -e "$signals/go" ]; do sleep 0.05; done ;;
*": Break "*)
  if grep -q "the magic word" "$signals"/prompt-*; then echo mended; else echo red; fi > "$file" ;;
*": Ask "*)
  if grep -q "answered: " "$signals"/prompt-execute-*; then echo written > "$file"
  else answer '{"blocked": "Which currency, @everyone?"}'; fi ;;
*": Doubt "*) answer '{"disagreement": "It is fine, @everyone."}' ;;
*": Explain "*)
  echo written >> "$file"
  answer '{"summary": "Write the file. It was missing.", "concerns": ["It is a stub."]}' ;;
*": Automate "*) mkdir -p .github/workflows && echo "on: push" > .github/workflows/ci.yml ;;
*) echo written >> "$file" ;;
esac
"""
CONFIG = "gate: '! grep -sqx red *.txt'\nfix_attempts: 0\nprotected: []\n"
_NUMBERS = itertools.count(1)


@pytest.fixture(scope="package")
def deployment(tmp_path_factory):
    developers_own = {name: None for name in os.environ if name.startswith(("GANTRY_", "GITHUB_"))}
    with (
        GitHub(tmp_path_factory.mktemp("github")) as github,
        Gantry(tmp_path_factory.mktemp("service"), github) as gantry,
    ):
        gantry.environment = developers_own | gantry.environment
        gantry.start(GANTRY_AGENT=scenario.AGENT)
        yield gantry


@pytest.fixture
def gantry(deployment):
    printed = len(deployment.output)
    yield deployment
    deployment.github.faults = Faults()
    print(deployment.output[printed:])  # Shown where the test failed.
    violations, deployment.github.violations = deployment.github.violations, []
    assert violations == []


@pytest.fixture
def github(gantry):
    return gantry.github


@pytest.fixture
def owner():
    """An account, and so an installation, that no other test has."""
    return f"team-{next(_NUMBERS)}"


class Agent:
    """The scripted agent, from outside."""

    def __init__(self, signals):
        self._signals = signals
        self.script = f"signals={shlex.quote(str(signals))}{AGENT}"

    def is_waiting(self):
        eventually((self._signals / "waiting").exists)

    def go(self):
        (self._signals / "go").touch()

    def supersedes(self, reason):
        """What it answers for a contested hunk. Without a reason, that stays unresolved."""
        (self._signals / "reason").write_text(reason)

    def plans(self, *titles):
        chunks = [{"title": title, "brief": f"All about {title}."} for title in titles]
        (self._signals / "plan").write_text(json.dumps({"chunks": chunks}))

    def prompt(self, word, stage="execute"):
        return (self._signals / f"prompt-{stage}-{word}").read_text()


@pytest.fixture
def agent(tmp_path):
    agent = Agent(tmp_path)
    yield agent
    agent.go()


@pytest.fixture
def repo(github, owner, agent):
    files = {".github/gantry.yml": CONFIG, "scripts/agent.sh": agent.script}
    return github.create_repository(f"{owner}/widgets", files)


@pytest.fixture
def planned(repo):
    """Opens a pull request that plans a chunk for each title."""

    def open_pull(*titles):
        repo.commit("feature", "Begin", {"begin.md": "Begun\n"})
        plan = "".join(f"- [ ] {title}\n" for title in titles)
        return repo.open_pull(
            "feature", body=f"## Plan\n{plan}" if titles else "<!-- Say what. -->"
        )

    return open_pull


@pytest.fixture
def waiting(planned, agent):
    """A pull request whose run has pushed one chunk, and is in the middle of the second."""
    pull = planned("Write one", "Wait two")
    pull.label()
    agent.is_waiting()
    return pull
