import pytest

from bot.agents.operator import Operator, OperatorError


@pytest.fixture
def load(tmp_path):
    def load(content):
        file = tmp_path / "operator.yml"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return Operator.load(file)

    return load


def test_no_file_means_the_defaults(tmp_path):
    operator = Operator.load(tmp_path / "operator.yml")

    assert list(operator.agents) == ["claude", "codex"]
    assert operator.budget.usd is None


@pytest.mark.parametrize("text", ["", "# nothing\n", "---\n", "agents:\nbudget:\n  usd: null\n"])
def test_an_empty_file_or_section_means_the_defaults(load, text):
    assert load(text).model_dump() == Operator().model_dump()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(load, encoding):
    assert load("budget:\r\n  usd: 2.5\r\n".encode(encoding)).budget.usd == 2.5


def test_variables_arrive_as_they_were_typed(load):
    operator = load("repositories:\n  a/b:\n    variables: {PY: 3.10, NO: no, MODE: 0755, E: ''}")

    assert operator.variables_for("a/b") == {"PY": "3.10", "NO": "no", "MODE": "0755", "E": ""}


def test_a_secret_may_come_from_a_variable_or_a_file(load, tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE", "from-a-variable")
    (tmp_path / "token").write_bytes(b"from-a-file\r\n")

    operator = load(
        "repositories:\n  a/b:\n    secrets:\n      A: {env: SOURCE}\n"
        f"      B: {{file: {tmp_path}/token}}"
    )

    assert operator.variables_for("a/b") == {"A": "from-a-variable", "B": "from-a-file"}
    assert "from-a" not in repr(operator)


def test_a_preset_can_be_adjusted_extended_or_added(load):
    operator = load(
        """
        agents:
          claude: {model: large, models: {review: small}}
          thrifty: {extends: claude, model: small, variables: {A: b}}
          script: ./agent.sh
        """
    )
    claude, thrifty, script = (
        operator.agent(name, allow_command=False) for name in ("claude", "thrifty", "script")
    )

    assert [claude.model_for(stage) for stage in ("execute", "review")] == ["large", "small"]
    assert (thrifty.command, thrifty.model) == (claude.command, "small")
    assert thrifty.variables == claude.variables | {"A": "b"}
    assert script.command == "./agent.sh"


def test_only_the_operator_may_choose_a_command():
    assert Operator().agent("./agent.sh", allow_command=True).command == "./agent.sh"
    with pytest.raises(OperatorError, match="Choose one of: claude, codex"):
        Operator().agent("./agent.sh", allow_command=False)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("budgets: {usd: 1}", "budgets: unknown key"),
        ("budget: {usd: -1}", "budget.usd: Input should be greater than 0"),
        ("budget: {usd: 1}\nbudget: {usd: 2}", "line 2: budget is repeated"),
        ("- a list", "top level: expected keys with values"),
        ("limits:\n\tmemory_mb: 1", "line 2"),
        ("toolchains: [tools]", "tools is not an absolute path"),
        ("toolchains: [/no/such/folder]", "/no/such/folder does not exist"),
        ("agents: {a: {extends: b}}", "a extends b, which is not a preset"),
        ("agents: {a: {model: b}}", "agents.a.command: Field required"),
        ("agents: {claude: {models: {build: b}}}", "'plan', 'execute'"),
        ("repositories: {a: {secrets: {A: short}}}", "8 characters or more"),
        ("repositories: {a: {secrets: {A: {env: UNSET_NAME}}}}", "UNSET_NAME is not set"),
        ("repositories: {a: {secrets: {A: {file: /no/such}}}}", "/no/such can't be read"),
        ("repositories: {a: {variables: {A-B: c}}}", "A-B"),
        ("repositories: {a: {secrets: {A: 'the-secret-value}}}", "line 1"),
        ("repositories: {a: {secret: {A: the-secret-value}}}", "a.secret: unknown key"),
    ],
)
def test_a_fault_is_named_without_quoting_a_secret(load, text, cause):
    with pytest.raises(OperatorError, match=r"operator\.yml") as raised:
        load(text)

    assert cause in str(raised.value)
    assert "the-secret-value" not in str(raised.value)
