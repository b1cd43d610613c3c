"""The examples and tables of docs/agents.md."""

import json
import re
from functools import reduce

import yaml

from bot.agents.operator import Operator
from bot.agents.preset import Preset
from bot.agents.transcript import Transcript
from tests.agents.bench import documented
from tests.support.docs import Page
from tests.support.programs import PROJECT


def load(folder, text):
    (folder / "operator.yml").write_text(text)
    return Operator.load(folder / "operator.yml")


def test_the_example_of_an_operators_file_means_what_it_says(tmp_path, monkeypatch):
    example = documented("agents:\n  claude").replace("/run/secrets", str(tmp_path))
    [toolchain] = yaml.safe_load(example)["toolchains"]
    (tmp_path / toolchain.removeprefix("~/")).mkdir(parents=True)
    (tmp_path / "widgets-licence").write_text("dummy-licence\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("WIDGETS_NPM_TOKEN", "dummy-token")

    operator = load(tmp_path, example)

    claude, thrifty = (operator.agent(name, allow_command=False) for name in ("claude", "thrifty"))
    assert (claude.model_for("execute"), claude.model_for("review")) == ("opus", "sonnet")
    assert (thrifty.program, thrifty.price_for("execute").output) == ("codex", 2)
    assert operator.variables_for("acme/other") == {"TZ": "UTC"}
    assert operator.variables_for("acme/widgets") == {
        "TZ": "UTC",
        "NPM_TOKEN": "dummy-token",
        "LICENCE_KEY": "dummy-licence",
    }


def test_the_example_of_output_rules_reads_such_lines(tmp_path):
    transcript = Transcript(load(tmp_path, documented("agents:\n  in-")).agents["in-house"].output)
    step = {"type": "step", "cost": 0.5, "tokens": {"input": 7, "output": 2, "reasoning": 1}}

    for event in (step, step, {"type": "end", "status": 0, "summary": "Done."}):
        transcript.add(f"{json.dumps(event)}\n".encode())

    assert (transcript.ending, transcript.text, transcript.cost(None)) == ("ok", "Done.", 1)
    assert (transcript.input_tokens, transcript.output_tokens) == (14, 6)


def test_the_stated_defaults_are_the_real_ones():
    stated = re.findall(r"^\| `(\w+\.\w+)` \| (\d+) \|", Page("agents.md").text, re.MULTILINE)
    defaults = Operator()

    assert len(stated) == sum(
        len(vars(s)) for s in (defaults.limits, defaults.outage, defaults.fresh)
    )
    for key, value in stated:
        assert reduce(getattr, key.split("."), defaults) == int(value)


def test_every_key_of_a_preset_is_explained():
    assert [key for key in Preset.model_fields if f"`{key}`" not in Page("agents.md").text] == []


def test_the_stated_versions_are_those_that_the_tests_install():
    stated = set(re.findall(r"@[\w/-]+@[\d.]+", Page("agents.md").text))

    assert len(stated) == 2
    assert stated <= set((PROJECT / ".ci" / "install-tools").read_text().split())
