"""What a pull request's code can learn of the service."""

import json

from tests.pulls.reading import report
from tests.support.github import GitHub
from tests.support.programs import program


def test_a_gate_sees_no_key_or_database_and_a_report_shows_no_secret(deploy, tmp_path):
    program("bwrap")
    with GitHub(tmp_path / "tools") as github:  # Which keeps the App's key there.
        tools = github.folder
        (tools / "tool").write_text("a visible tool\n")
        gantry = deploy(github, GANTRY_DATABASE_URL=f"sqlite:///{tools}/gantry.db")
        gantry.home.mkdir()
        (gantry.home / "operator.yml").write_text(json.dumps({"toolchains": [str(tools)]}))
        gantry.start(GANTRY_SANDBOX="bwrap", GANTRY_AGENT="true")
        gate = (
            f"cd {tools}; cat tool; echo {github.webhook_secret};"
            "echo read $(cat private-key.pem gantry.db* | wc -c) bytes; false"
        )
        repo = github.create_repository(files={".github/gantry.yml": json.dumps({"gate": gate})})
        repo.commit("feature", "Begin")
        pull = repo.open_pull("feature", body="## Plan\n- [ ] Anything")
        pull.label()
        gantry.settle()

    assert "a visible tool" in report(pull)
    assert "read 0 bytes" in report(pull)
    assert github.webhook_secret not in report(pull)
