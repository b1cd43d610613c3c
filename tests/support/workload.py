"""Pull requests with plans, and an agent that can be held in the middle of a chunk."""

import shlex

from bot.config import CONFIG_PATH
from tests.support.github import eventually


class HeldAgent:
    """Writes a file named after its chunk, then waits for as long as that chunk is held."""

    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        (folder / "starts").touch()
        place = shlex.quote(str(folder))
        self.command = (
            f'echo built > "$GANTRY_CHUNK.txt"; echo "$GANTRY_CHUNK" >> {place}/starts; '
            f'while [ -e {place}/"hold-$GANTRY_CHUNK" ]; do sleep 0.1; done'
        )

    @property
    def starts(self):
        return (self._folder / "starts").read_text().split()

    def hold(self, *chunks):
        for chunk in chunks:
            (self._folder / f"hold-{chunk}").touch()

    def release(self, *chunks):
        for chunk in chunks:
            (self._folder / f"hold-{chunk}").unlink()

    def wait_for(self, chunk, times=1):
        eventually(lambda: self.starts.count(chunk) >= times)


def runnable_repository(github, name="acme/widgets"):
    return github.create_repository(name, {CONFIG_PATH: "gate: 'true'\n"})


def planned_pull(repository, *chunks):
    """On a branch named after its first chunk."""
    repository.commit(chunks[0], "Open the work", {f"{chunks[0]}.md": "Notes\n"})
    plan = "## Plan\n" + "".join(f"- [ ] {chunk}\n" for chunk in chunks)
    return repository.open_pull(chunks[0], body=plan)


def built_chunks(pull):
    """The subjects of the chunks' commits on the branch, oldest first."""
    log = pull.repo.git("log", "--reverse", "--grep=^Gantry-Chunk:", "--format=%s", pull.branch)
    return log.splitlines()
