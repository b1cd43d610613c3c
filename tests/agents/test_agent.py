import json
import shlex

import pytest

QUICK_RETRIES = {"first_wait_seconds": 0.01}
RULES = [
    {
        "when": {"type": "step"},
        "usd": "cost",
        "input_tokens": ["by.*.in"],
        "output_tokens": ["out"],
    },
    {"when": {"type": "end"}, "ending": "failed", "text": "said"},
    {"when": {"type": "end", "fine": "true"}, "ending": "ok"},
]
SUCCESS = {"type": "end", "fine": True}


def printing(*events):
    return "; ".join(f"printf '%s\\n' {shlex.quote(json.dumps(event))}" for event in events)


def with_rules(bench, command, **more):
    bench.configure(
        agents={"own": {"command": command, "output": RULES, **more}}, outage=QUICK_RETRIES
    )
    return bench.agent("own")


def test_an_agent_gets_its_prompt_stage_and_chunk_and_gives_an_answer(bench):
    command = 'cat; echo " $GANTRY_STAGE $GANTRY_CHUNK"; echo {} > "$GANTRY_ANSWER"'

    outcome = bench.agent(command, stage="review", chunk="$(title)")

    assert (outcome.ending, outcome.answer, outcome.usd) == ("ok", "{}\n", None)
    assert outcome.tail == "The prompt review $(title)\n"
    assert not list(bench.worktree.iterdir())
    assert bench.agent("true").answer is None


def test_an_agent_need_not_read_a_long_prompt(plain):
    assert plain.agent("true", prompt="x" * 1_000_000).ending == "ok"


@pytest.mark.parametrize("make", ['ln -s "$PWD/private"', "mkfifo", "mkdir"])
def test_only_a_regular_file_is_an_answer(plain, make):
    (plain.worktree / "private").write_text("not for the report")

    outcome = plain.agent(f'{make} "$GANTRY_ANSWER"')

    assert (outcome.ending, outcome.answer) == ("ok", None)


def test_a_huge_answer_is_cut(plain):
    assert len(plain.agent('yes | head -c 5M > "$GANTRY_ANSWER"').answer) == 256 * 1024


@pytest.mark.parametrize(
    ("command", "ending", "message"),
    [
        ("exit 3", "failed", "The agent exited with status 3."),
        ("exit 77", "bad_key", "The model provider refused the key; check the agent's key."),
    ],
)
def test_a_commands_status_says_how_it_went(plain, command, ending, message):
    outcome = plain.agent(f"echo >> starts; {command}")

    assert (outcome.ending, outcome.message) == (ending, message)
    assert (plain.worktree / "starts").read_text() == "\n"


def test_a_hanging_agent_times_out(plain):
    outcome = plain.agent("sleep 600", seconds=0.2)

    assert outcome.ending == "timeout"
    assert outcome.message == "The agent ran past its time limit of 0.2 s."


def test_an_outage_is_waited_out_and_every_start_is_paid_for(plain):
    step = printing({"type": "step", "cost": 0.25})
    command = (
        f'{step}; cat > prompt; echo "$GANTRY_BUDGET_USD" >> left; '
        f'[ "$(wc -l < left)" = 3 ] || exit 75; {printing(SUCCESS)}'
    )
    plain.configure(agents={"own": {"command": command, "output": RULES}}, outage=QUICK_RETRIES)

    outcome = plain.agent("own", usd=2)

    assert (outcome.ending, outcome.usd) == ("ok", 0.75)
    assert (plain.worktree / "left").read_text().split() == ["2.0000", "1.7500", "1.5000"]
    assert "An outage cut short" in (plain.worktree / "prompt").read_text()
    assert outcome.tail.count("Trying again") == 2


def test_an_outage_that_lasts_is_given_up_on(plain):
    plain.configure(outage=QUICK_RETRIES | {"give_up_minutes": 0.002})

    assert plain.agent("exit 75").ending == "unavailable"


def test_stop_ends_the_wait_for_an_outage(plain):
    plain.configure(outage={"first_wait_seconds": 3000})

    outcome = plain.agent("exit 75", stop=lambda: "Trying again" in plain.log.read_text())

    assert outcome.ending == "stopped"


def test_a_missing_key_or_program_is_named_before_anything_starts(plain):
    assert with_rules(plain, "exit 1", keys=["OWN_KEY"]).message.endswith("set OWN_KEY.")
    assert (
        "no-such-agent was not found"
        in with_rules(plain, "exit 1", program="no-such-agent").message
    )


def test_amounts_add_up_among_other_output(plain):
    step = {"type": "step", "cost": 0.5, "by": {"a": {"in": 1}, "b": {"in": 2}}, "out": 4}
    nonsense = {"type": "step", "cost": float("nan"), "by": [], "out": -1}
    noise = "echo '{broken'; head -c 9M /dev/zero | tr '\\0' '{'; echo"

    outcome = with_rules(plain, f"{printing(step, nonsense)}; {noise}; {printing(step, SUCCESS)}")

    assert (outcome.ending, outcome.usd) == ("ok", 1)
    assert (outcome.input_tokens, outcome.output_tokens) == (6, 8)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (printing({"type": "end", "said": "No\nluck"}), "The agent reported a failure (No luck)."),
        ("true", "The agent exited without reporting success."),
        (f"{printing(SUCCESS)} >&2", "The agent exited without reporting success."),
        (f"{printing(SUCCESS)}; exit 1", "The agent exited with status 1."),
    ],
)
def test_success_needs_both_the_programs_word_and_its_status(plain, command, message):
    outcome = with_rules(plain, command)

    assert (outcome.ending, outcome.message) == ("failed", message)


@pytest.mark.parametrize(
    ("said", "answer"),
    [('{"a": 1}', '{"a": 1}'), ('```json\n{"a": 1}\n```\n', '{"a": 1}'), ("Done {at last}.", None)],
)
def test_a_last_message_that_is_json_stands_in_for_the_answer_file(plain, said, answer):
    assert with_rules(plain, printing(SUCCESS | {"said": said})).answer == answer
