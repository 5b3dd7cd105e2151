PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs benchmark

demo: .venv/.installed
	$(BIN)/hivevault demo

test: .venv/.installed-dev
	$(BIN)/pytest -q -n auto --dist worksteal

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.installed
	$(BIN)/python docs/generate.py

# The peers run with no network. Linux only.
benchmark: .venv/.installed-dev .tools/backlog .tools/hermes .tools/packages
	unshare --net --map-current-user $(BIN)/python -m benchmarks $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[test,lint]'
	touch $@

.tools/claude:
	npm install --silent --prefix $@ @anthropic-ai/claude-code@2.1.358

.tools/codex:
	npm install --silent --prefix $@ @openai/codex@0.177.4

.tools/opencode:
	npm install --silent --prefix $@ opencode-ai@1.19.5

.tools/js:
	npm install --silent --prefix $@ jest@29 vitest@3 typescript@5 obsidian@1.14.4 yaml@2.7.0 \
		@modelcontextprotocol/sdk@1.32.3

.tools/packages: | $(BIN)/python
	$(BIN)/pip download --quiet --no-deps --no-binary cachetools,inflection,toolz --dest $@ \
		cachetools==5.5.0 inflection==0.5.1 toolz==1.0.0

.tools/backlog:
	npm install --silent --prefix $@ backlog.md@1.52.0

.tools/hermes:
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet hermes-agent==0.19.0
