PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs benchmark

demo: .venv/.installed
	$(BIN)/hivevault demo

test: .venv/.installed-test
	$(BIN)/pytest -q -n auto

lint: .venv/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.installed
	$(BIN)/python docs/generate.py

# The peers run with no network. Linux only.
benchmark: .venv/.installed .tools/backlog .tools/hermes
	unshare --net --map-current-user $(BIN)/python -m benchmarks $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@

.tools/claude:
	npm install --silent --prefix $@ @anthropic-ai/claude-code@2.1.358

.tools/backlog:
	npm install --silent --prefix $@ backlog.md@1.52.0

.tools/hermes:
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet hermes-agent==0.19.0
