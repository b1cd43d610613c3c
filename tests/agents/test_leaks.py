"""Commands and agents that spill every secret, unsandboxed so that they have them all."""

import re
import shlex

import pytest
import sqlalchemy as sa

from bot.git.repo import Repo
from bot.journal.tables import blobs
from bot.salvage.manifests import read_all
from tests.agents.bench import write_operator_file
from tests.pulls.reading import report, verdict
from tests.support.repos import Checkout

pytestmark = pytest.mark.slow

MODEL_KEY = "dummy-model-key-4f9a1c"
GRANTED = "dummy-registry-token-77b2e0"
CONFIG = """
setup: sh spill.sh
gate: sh spill.sh; ! test -e broken
review: true
fix_attempts: 1
"""
# `$all` is the secrets on one line. Each stage first leaves them where Gantry might pass them on.
AGENT = r"""
prompt=$(cat)
sh spill.sh
answer() { printf %s "$1" > "$GANTRY_ANSWER"; }
once() { mkdir "$GANTRY_CACHE/$GANTRY_STAGE-$1" 2>/dev/null; }
case "$GANTRY_STAGE: $GANTRY_CHUNK" in
plan:*) answer "{\"chunks\": [
  {\"title\": \"Done $ANTHROPIC_API_KEY\", \"brief\": \"$all\"}, {\"title\": \"Limit\"}]}" ;;
"execute: Done"*) answer "{\"already_done\": true, \"reason\": \"$REGISTRY_TOKEN\"}" ;;
execute:*)
  if once text; then echo "$all" | tee draft > "$REGISTRY_TOKEN.txt"; exit 1; fi
  if once binary; then printf '\0%s' "$all" > core; exit 1; fi
  echo 'LIMIT = size()' > limits.py
  if once red; then touch broken; else echo "$all" > .env; git add -A; git commit -qm "$all"; fi ;;
fix:*) rm -f .env ;;
review:*) answer '{"verdict": "approve"}' ;;
resolve:*)
  git show :2:limits.py > limits.py
  rm -f notes; if once text; then echo "$all" > notes; fi ;;
adjudicate:*)
  key=$(echo "$prompt" | sed -n 's/^## Hunk //p')
  answer "{\"hunks\": [{\"key\": \"$key\", \"verdict\": \"superseded\", \"reason\": \"$all\"}]}" ;;
esac
"""
SPILL = """
cat "$secrets"
echo "Authorization: Basic $(printf 'user:%s' "$REGISTRY_TOKEN" | base64 -w0)" >&2
env
"""


def every_object(git_dir):
    return Checkout(git_dir).git("cat-file", "--batch-all-objects", "--batch")


def database_contents(service, clone):
    """Every row, and what the bundles and binary patches among them unpack to."""
    tables = sa.MetaData()
    tables.reflect(service.journal.engine)
    with service.journal.engine.connect() as db:
        rows = [tuple(row) for table in tables.sorted_tables for row in db.execute(table.select())]
        for name, content in db.execute(sa.select(blobs.c.name, blobs.c.content)):
            if name.endswith(".bundle"):
                clone.write({"saved.bundle": content.partition(b"\0")[2]})
                clone.git("bundle", "unbundle", "saved.bundle")
            elif name.endswith(".patch"):
                clone.git("apply", "--cached", stdin=content, check=False)
    return repr(rows) + every_object(clone.path)


def test_no_secret_reaches_a_log_the_database_a_comment_or_a_commit(deploy, github, tmp_path):
    file = tmp_path / "secrets"
    preamble = f'secrets={shlex.quote(str(file))}; all=$(tr "\\n" " " < "$secrets")\n'
    service = deploy(github, GANTRY_AGENT=preamble + AGENT, ANTHROPIC_API_KEY=MODEL_KEY)
    write_operator_file(service.home, repositories={"*": {"secrets": {"REGISTRY_TOKEN": GRANTED}}})
    service.start()
    files = {".github/gantry.yml": CONFIG, "spill.sh": preamble + SPILL, "limits.py": "LIMIT = 1\n"}
    repo = github.create_repository("acme/widgets", files)
    repo.commit("feature", "Begin", {"begin.md": "Begun\n"})
    repo.commit("main", "Raise the limit", {"limits.py": "LIMIT = 200\n"})
    pull = repo.open_pull("feature")
    token = repo.client().git_token(write=True)
    file.write_text(
        "\n".join([MODEL_KEY, GRANTED, github.webhook_secret, token, github.private_key])
    )

    said = []
    for command, ending in [
        ("run Set a limit", "Halted"),
        ("resume", "Halted"),
        ("resume", "Done"),
    ]:
        pull.comment(f"/gantry {command}")
        service.settle()
        assert ending in verdict(pull), report(pull)
        said.append(report(pull))

    run = service.run_of(pull)
    assert {stage.name for stage in run.stages.values()} >= {"fix", "resolve", "adjudicate"}
    assert [notice.kind for notice in run.notices].count("sent_back") == 2
    assert len(run.salvage) > 2
    pull.comment("\n".join(f"/gantry salvage dismiss {manifest}" for manifest in run.salvage))
    service.settle()
    manifests, _ = read_all(Repo(service.home / "clones" / f"{repo.id}.git"))
    assert all(entry.dismissed for manifest in manifests for entry in manifest.entries)
    check = pull.check("Gantry")
    places = {
        "the service's log": service.output,
        "the stages' logs": "".join(
            service.journal.blob(run.id, f"log/{number}").decode() for number in run.stages
        ),
        "the database": database_contents(service, repo.switch("feature")),
        "the comments and checks": repr([said, pull.bot_comments, repo.checks()]),
        "the run's page": service.get(check.details_url.removeprefix(service.url)).text,
        "the repository": every_object(repo.path),
    }
    key_lines = re.findall(r"^[\w+/]{64}$", github.private_key, re.MULTILINE)
    secrets = [MODEL_KEY, GRANTED, github.webhook_secret, *github.tokens, *key_lines]
    assert {(name, s[:20]) for name, text in places.items() for s in secrets if s in text} == set()
    for name in places.keys() - {"the service's log", "the repository"}:
        assert "redacted" in places[name], f"no secret was on its way to {name}"
