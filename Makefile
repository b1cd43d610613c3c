PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test quick demo pictures lint

run: .venv/runtime
	$(BIN)/gantry serve

test: .venv/development
	$(BIN)/pytest -n 3 --dist worksteal

quick: .venv/development
	$(BIN)/pytest -n 3 --dist worksteal -m "not slow"

demo: .venv/development
	$(BIN)/python -m tests.demo

pictures: .venv/development
	$(BIN)/python -m tests.pictures

lint: .venv/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/runtime: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt --editable .
	touch $@

.venv/development: .venv/runtime requirements-dev.txt
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	touch $@
