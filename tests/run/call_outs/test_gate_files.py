"""What the gate runs, and what it doesn't."""

import pytest

from bot.run.call_outs.gate_files import gate_edits

FILES = {
    "Makefile": """\
include mk/*.mk
PYTEST ?= python -m pytest
DOCS = site

.PHONY: test docs
test: lint  # All of it.
\t@$(PYTEST) $(FLAGS) \\
\t  tests
\t$(MAKE) -C web check

lint:
\t./scripts/lint.sh

docs:
\tmkdocs build -d $(DOCS)
""",
    "mk/flags.mk": "FLAGS = -x\nOTHER = 1\n",
    "scripts/lint.sh": '#!/bin/sh\n. "$(dirname "$0")/env.sh"\nruff check .\npython app.py\n',
    "scripts/env.sh": "set -e\n",
    "scripts/release.sh": "twine upload\n",
    "app.py": "print(1)\n",
    "run_tests.py": "main(strict=True)\n",
    "web/Makefile": "check:\n\tnpm test\n",
    "web/package.json": """{
      "scripts": {"pretest": "tsc", "test": "npm run unit", "unit": "jest --ci", "start": "serve"},
      "dependencies": {"left-pad": "1"}, "jest": {"roots": ["src"]}}""",
    "web/jest.config.js": "module.exports = { bail: 'first' };\n",
    "vite.config.ts": "export default { base: '/a', test: { include: ['src'] } }\n",
    "pyproject.toml": """\
[project]
dependencies = ["flask"]
[tool.pytest.ini_options]
testpaths = ["tests"]
markers = ["slow"]
[tool.black]
line-length = 80
""",
    "setup.cfg": "[metadata]\nname = calc\n[tool:pytest]\naddopts = -ra\n",
    "tests/conftest.py": "def client():\n    return 1\n",
    "tests/test_a.py": "assert 1\n",
    "tox.ini": """\
[tox]
envlist = py3
[testenv]
deps = pytest
commands = sh scripts/lint.sh
[testenv:docs]
commands = sphinx-build
""",
    "noxfile.py": """\
@nox.session
def tests(session):
    session.install("pytest")
    session.run("pytest", "tests")

@nox.session
def docs(session):
    session.run("sphinx-build")
""",
    "justfile": 'flags := "-x"\ntest: lint\n  pytest {{flags}}\nlint:\n  ruff\nship:\n  twine\n',
    "Taskfile.yml": "tasks:\n  test: {deps: [vet], cmds: [go test]}\n  vet: go vet\n  ship: scp\n",
    "Cargo.toml": '[lib]\ndoctest = true\n[dependencies]\nserde = "1"\n',
    "build.gradle": "dependencies { api 'a:1' }\ntest {\n  failFast = true\n}\n",
    "pom.xml": "<version>1</version><properties></properties>\n",
}
HOOK = "def pytest_ignore_collect():\n    return True\n\ndef client"

# The gate, a file, an edit, and what is called out.
EDITS = [
    ("make test", "Makefile", "  tests", "  tests/a", "test in Makefile"),
    ("make", "Makefile", "test: lint", "test:", "test in Makefile"),
    ("make -j 2 test", "Makefile", "python -m pytest", "true", "PYTEST in Makefile"),
    ("make test", "Makefile", "\t./scripts", "\t-./scripts", "lint in Makefile"),
    ("make test", "Makefile", "DOCS =", ".IGNORE:\nDOCS =", ".IGNORE in Makefile"),
    ("make test", "mk/flags.mk", "-x", "-k one", "FLAGS in mk/flags.mk"),
    ("make test", "scripts/lint.sh", "check .", "check . || true", "scripts/lint.sh"),
    ("make test", "scripts/env.sh", "-e", "+e", "scripts/env.sh"),
    ("make test", "web/package.json", "--ci", "one", "unit in web/package.json"),
    ("make test", "web/package.json", '"tsc"', '"true"', "pretest in web/package.json"),
    ("make test", "web/package.json", '"src"', '"none"', "jest in web/package.json"),
    ("make test", "web/jest.config.js", "bail", "testMatch", "web/jest.config.js"),
    ("make test", "pyproject.toml", '"tests"', '"tests/a"', "tool.pytest in pyproject.toml"),
    ("make test", "setup.cfg", "-ra", "-k one", "tool:pytest in setup.cfg"),
    (
        "pytest",
        "tests/conftest.py",
        "def client",
        HOOK,
        "pytest_ignore_collect in tests/conftest.py",
    ),
    ("pytest", "pytest.ini", "", "[pytest]\naddopts = -k a\n", "pytest in pytest.ini"),
    ("python -m pytest", "pytest.py", "", "pass\n", "pytest.py"),
    ("make test", "GNUmakefile", "", "test:\n\ttrue\n", "test in GNUmakefile"),
    ("cd web && yarn unit", "web/package.json", "--ci", "one", "unit in web/package.json"),
    ("pnpm -r test", "web/package.json", "npm run unit", "true", "test in web/package.json"),
    ("A=1 uv run python run_tests.py", "run_tests.py", "True", "False", "run_tests.py"),
    ("bash -ec 'timeout 9 scripts/env.sh'", "scripts/env.sh", "-e", "+e", "scripts/env.sh"),
    ("npx vitest run", "vite.config.ts", "'src'", "'a'", "test in vite.config.ts"),
    ("tox", "tox.ini", "sh scripts/lint.sh", "true", "testenv in tox.ini"),
    ("tox -e py3", "scripts/env.sh", "-e", "+e", "scripts/env.sh"),
    ("nox -s tests", "noxfile.py", '"tests")', '"a")', "tests in noxfile.py"),
    ("just test", "justfile", '"-x"', '"-k a"', "flags in justfile"),
    ("just", "justfile", "ruff", "true", "lint in justfile"),
    ("task test", "Taskfile.yml", "go vet", "ls", "vet in Taskfile.yml"),
    ("cargo test", "Cargo.toml", "true", "false", "lib.doctest in Cargo.toml"),
    ("gradle check", "build.gradle", "failFast", "ignoreFailures", "test in build.gradle"),
    ("mvn test", "pom.xml", "</prop", "<skipTests>true</skipTests></prop", "surefire in pom.xml"),
    ("make test", "Makefile", "mkdocs build", "sphinx", ""),
    ("make test", "Makefile", "site", "public", ""),
    ("make test", "Makefile", "All of it.", "Everything.", ""),
    ("make test", "Makefile", "test docs\n", "test docs new\nnew:\n\ttrue\n", ""),
    ("make test", "mk/flags.mk", "1", "2", ""),
    ("make test", "scripts/release.sh", "twine", "uv", ""),
    ("make test", "app.py", "1", "2", ""),
    ("make test", "web/package.json", '"serve"', '"vite"', ""),
    ("make test", "web/package.json", '"left-pad"', '"a": "2", "left-pad"', ""),
    ("make test", "web/jest.config.js", "'first' ", '"first",\n', ""),
    ("make test", "pyproject.toml", '"flask"', '"flask", "rich"', ""),
    ("make test", "pyproject.toml", '"slow"', '"slow", "db"', ""),
    ("make test", "pyproject.toml", "80", "100", ""),
    ("make test", "setup.cfg", "calc", "sums", ""),
    ("pytest", "tests/conftest.py", "1", "2", ""),
    ("pytest app.py", "app.py", "1", "2", ""),
    ("python tests/test_a.py", "tests/test_a.py", "1\n", "1\nassert 2\n", ""),
    ("sh check.sh", "check.sh", "", "true\n", ""),
    ("go test ./...", "setup.cfg", "-ra", "-k one", ""),
    ("npx vitest run", "vite.config.ts", "/a", "/b", ""),
    ("tox", "tox.ini", "deps = pytest", "deps = pytest rich", ""),
    ("tox", "tox.ini", "sphinx-build", "mkdocs", ""),
    ("nox -s tests", "noxfile.py", "sphinx-build", "mkdocs", ""),
    ("nox -s tests", "noxfile.py", 'install("pytest"', 'install("pytest", "rich"', ""),
    ("just test", "justfile", "twine", "uv", ""),
    ("task test", "Taskfile.yml", "scp", "rsync", ""),
    ("cargo test", "Cargo.toml", '"1"', '"2"', ""),
    ("gradle check", "build.gradle", "a:1", "a:2", ""),
    ("mvn test", "pom.xml", ">1<", ">2<", ""),
]


@pytest.mark.parametrize(("gate", "path", "old", "new", "called_out"), EDITS)
def test_only_an_edit_to_what_the_gate_runs_is_called_out(
    changes, gate, path, old, new, called_out
):
    assert old in FILES.get(path, "")
    step = changes(FILES, {path: FILES.get(path, "").replace(old, new, 1)})
    assert ", ".join(sign.name for sign in gate_edits(step, [gate])) == called_out


def test_files_that_run_each_other_or_are_damaged_end_the_search(changes):
    loops = {"Makefile": "include Makefile\nA = $(A) $(A)\nt: t\n\tmake t $(A); sh ci.sh\n"}
    step = changes(
        {
            **loops,
            "ci.sh": "sh ci.sh; make t; npm test 'open\n",
            "package.json": FILES["web/package.json"],
        },
        {"package.json": "[" * 100_000},
    )
    assert "test in package.json" in [sign.name for sign in gate_edits(step, ["make t"])]


@pytest.mark.parametrize(
    ("gate", "path", "text"),
    [
        ("npm test", "package.json", r'{"scripts": {"test": "sh \ud800/a"}}'),
        ("task", "Taskfile.yml", r'tasks: {default: "\UFFFFFFFF"}'),
        ("pytest", "pyproject.toml", f"[tool.pytest{'.a' * 2000}]"),
        ("sh t.sh", "t.sh", "./a\0b\ncd ''\nsh ../x\n/bin/sh /\nmake -C /x -f\nnpm run [z-a]\n"),
    ],
    ids=["surrogate", "escape", "depth", "paths"],
)
def test_a_file_that_makes_no_sense_is_only_an_edit(changes, gate, path, text):
    sound = {"package.json": '{"scripts": {"test": "a"}}', "Taskfile.yml": "tasks: {default: a}"}
    step = changes({path: sound.get(path, "a = 1")}, {path: text})
    assert {sign.path for sign in gate_edits(step, [gate])} == {path}
