import subprocess

import pytest

from bot.config import MAX_CONFIG_BYTES, Config, ConfigError, parse_config

CLEAN = """\
gate: make test
review: true
protected:
  - deploy/
budget:
  usd: 10
proof:
  mode: strict
"""
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30)
)


def parse(text, **overrides):
    return parse_config(text.encode(), overrides)


def test_values_are_read():
    config = parse(CLEAN)
    assert (config.gate, config.review, config.protected) == ("make test", True, ("deploy/",))
    assert (config.budget.usd, config.budget.minutes, config.proof.mode) == (10, None, "strict")


@pytest.mark.parametrize("content", [None, b"", b"# Nothing yet\n", b"---\n", b"budget:\nsetup:\n"])
def test_no_values_give_the_defaults(content):
    assert parse_config(content) == Config()


FORMS = {
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "document marks": f"---\n{CLEAN}...\n".encode(),
    "no-break spaces in comments": f"#\u00a0Ours\n{CLEAN}  # The\u00a0end".encode(),
    "yes": CLEAN.replace("true", "Yes").encode(),
    "quoted number": CLEAN.replace("10", '"10"').encode(),
    "leading zero": CLEAN.replace("10", "010").encode(),
    "capitals in a choice": CLEAN.replace("strict", "Strict").encode(),
    "one pattern": CLEAN.replace("\n  - deploy/", " deploy/").encode(),
    "block of patterns": CLEAN.replace("\n  - deploy/", " |\n  deploy/").encode(),
    "list of one command": CLEAN.replace(" make test", "\n  - make test").encode(),
    "block of one command": CLEAN.replace(" make test", " |\n  make test").encode(),
    "folded command": CLEAN.replace(" make test", " >\n  make\n  test").encode(),
    "command on the next line": CLEAN.replace(" make test", "\n  make test").encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_config_as_people_save_it_means_the_same(form):
    assert parse_config(FORMS[form]) == parse(CLEAN)


@pytest.mark.parametrize("typed", ["[broken, behind]", "Broken, behind", "broken behind"])
def test_the_causes_of_a_fold_may_be_typed_on_one_line(typed):
    assert parse(f"fresh:\n  when: {typed}").fresh.when == ("broken", "behind")


@pytest.mark.parametrize("typed", ["when_needed", "when-needed", "When needed"])
def test_a_choice_of_two_words_may_be_typed_as_words(typed):
    assert parse(f"fold: {typed}").fold == "when_needed"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("checks: [test (3.12, ubuntu)]", "YAML has cut at a comma"),
        ("checks: Gantry merge proof", "none of Gantry's"),
        ("fresh: true", "fresh is a section"),
        ("lock_files: [uv.lock]", "must give each file its command"),
        ("path_gates:\n  web/: npm test", "Start each entry with: - paths:"),
        ("path_gates:\n  - path: web/\n    gate: make", "line 2: .* Did you mean paths"),
        ("path_gates:\n  - paths: web/", "needs paths, and a gate or checks"),
    ],
)
def test_gates_and_folds_in_a_wrong_shape_are_refused(text, message):
    with pytest.raises(ConfigError, match=message):
        parse(text)


def test_paths_may_start_from_the_current_folder():
    config = parse("guidance: ./docs/for agents.md\nprotected: [./deploy/, '!./deploy/notes']")
    assert config.guidance == "docs/for agents.md"
    assert config.protected == ("/deploy/", "!/deploy/notes")


def test_an_alias_can_share_a_command():
    assert parse("gate: &test make test\nquick_gate: *test").quick_gate == "make test"


@pytest.mark.parametrize(
    ("gate", "status", "output"),
    [
        ("\n- echo a\n- echo b", 0, "a\nb\n"),
        ("\n- 'false'\n- echo a; echo b", 1, ""),
        ("\n- false && echo a\n- echo b || echo c", 1, ""),
        ("\n- 'A=1 # note'\n- echo $A", 0, "1\n"),
        ("\n- |\n  echo a\n  false\n  echo b\n- echo c", 1, "a\n"),
        (" |\n  echo a\n  false\n  echo b", 1, "a\n"),
    ],
)
def test_several_commands_stop_at_the_first_that_fails(gate, status, output):
    done = subprocess.run(["sh", "-c", parse(f"gate:{gate}").gate], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (status, output)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gate: a\nsetup: b\ngate: c", "line 3: gate is set on line 1 too"),
        ("budget:\n  usd: 1\n  usd: 2", "line 3: usd is set on line 2 too"),
        ("review: no\ngates: a", "line 2: gates is not a key. Did you mean gate?"),
        ("Quick-Gate: a", "Did you mean quick_gate?"),
        ("gaet:", "Did you mean gate?"),
        ("budget:\nusd: 5", "line 2: usd is not a key. Did you mean usd, under budget?"),
        ("budget.usd: 5", "Did you mean usd, under budget?"),
        ("budget:\n  gate: a", "Did you mean gate, unindented?"),
        ("budget:\n  dollars: 5", "The keys here are usd, minutes, attempts."),
        ("budget:\n\tusd: 5", "line 2: YAML allows no tab here"),
        ("gate: true", "line 1: gate is a command, not a switch"),
        ("gate: ''", "gate is empty"),
        ("gate: []", "gate is empty"),
        ("gate:\n  run: a", "gate must be a command or a list of commands"),
        ("gate:\n  make lint\n  make test", "line 2: gate runs over several lines"),
        ("gate: ! grep TODO *.py", "reads a leading ! as a tag"),
        ("gate: [ -f built ]", "gate starts with -"),
        ("gate: “make test”", "line 1: YAML takes curly quotes for text"),
        ("gate:make test", "with a space after the colon"),
        ("- gate: a", "not a mapping"),
        ("gate: 'a\nsetup: b\n", "line 1: this is not valid YAML"),
        ("gate: a\n---\ngate: b", "line 2: --- starts a second document"),
        ("gate: !!python/object/apply:os.getcwd []", "gate is empty"),
        ("protected:\n- *.lock", "line 2: this is not valid YAML"),
        ("protected:\n- a\n- b: c", "line 3: protected must be text"),
        ("protected: deploy/, infra/", "line 1: protected has a comma in deploy/, infra/"),
        ("proof:\n  ignore:\n  - a\n  - '*.{js,css}'", "line 4: proof.ignore has a comma"),
        ("protected: deploy\\prod", "Write folders with /"),
        ("commit_subject: “{title}”", "curly quotes"),
        ("gate: a\r\nsetup: make\u00a0deps", "line 2: there is a no-break space"),
        ("budget:\n\u00a0 usd: 5", "line 2: there is a no-break space"),
        ("```yaml\ngate: a\n```", "line 1: backticks are Markdown"),
        ("protected: '!'", "no pattern of a .gitignore"),
        ("protected: '[z-a]'", "no pattern of a .gitignore"),
        ("guidance: Add a test with each change.", "guidance must be the path of a file"),
        ("guidance: ../AGENTS.md", "guidance must be the path of a file"),
        ("review: maybe", "review should be true or false, not 'maybe'"),
        ("fix_attempts: yes", "fix_attempts should be a valid integer, not 'yes'"),
        ("fix_attempts: -1", "greater than or equal to 0"),
        ("budget: 5", "budget is a section. Indent its keys below it: usd, minutes, attempts"),
        ("budget:\n  usd: $5", "line 2: budget.usd should be a valid number, not '$5'"),
        ("budget:\n  usd: nan", "finite"),
        ("budget:\n  minutes: 1:30", "not '1:30'"),
        ("proof:\n  mode: lax", "'observe', 'default' or 'strict', not 'lax'"),
        ("commit_subject: {title}", "commit_subject must be text. Put the value in straight"),
        ("commit_subject: feat: {title}", "put straight quotes around"),
        ("commit_subject: Part #{number}", "has no placeholder"),
        ("commit_subject: '{name}'", "unknown placeholder {name}"),
        ("commit_subject: '{title.__class__}'", "unknown placeholder"),
        ("commit_subject: '{title'", "unmatched brace"),
        ("commit_subject: '{number:999999999}'", "Only padding"),
        ('commit_subject: "{title}\\nmore"', "one line"),
        ('gate: "a\\0b"', "line 1: this value has a character that is not text"),
        ('guidance: "\\ud800"', "line 1: this value has a character that is not text"),
        ("gate: a\0", "not plain UTF-8"),
        (BOMB, "aliases written out"),
        ("gate: &loop [*loop]", "aliases written out"),
        ("gate: " + "[" * 30_000, "nested over"),
        ("#" * (MAX_CONFIG_BYTES + 1), "over 64 KiB"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_mistake_is_named_with_its_line_and_fix(text, message):
    with pytest.raises(ConfigError) as raised:
        parse(text)
    assert message in str(raised.value)


def test_every_mistake_is_reported_at_once():
    with pytest.raises(ConfigError, match=r"line 1: review.*\n.*line 2: gates"):
        parse("review: maybe\ngates: a")


def test_a_subject_can_pad_its_numbers():
    template = parse("commit_subject: '[{number:02}/{total}] {title}'").commit_subject
    assert template.format(title="Add", number=1, total=12) == "[01/12] Add"


def test_overrides_replace_single_keys():
    overrides = {"gate": "true", "budget.minutes": 5, "timeouts.gate_minutes": 2, "review": None}
    config = parse(CLEAN, **overrides)
    assert (config.gate, config.review, config.timeouts.gate_minutes) == ("true", True, 2)
    assert (config.budget.usd, config.budget.minutes) == (10, 5)


def test_a_bad_override_is_not_blamed_on_the_file():
    with pytest.raises(ConfigError, match=r"^In the run's options: budget\.usd should be greater"):
        parse(CLEAN, **{"budget.usd": 0})
