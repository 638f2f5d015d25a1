PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench browser node

demo: .venv/installed browser
	$(BIN)/cdprecorder demo

test: .venv/installed-dev browser node
	$(BIN)/pytest -n 2

lint: .venv/installed-dev node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/eslint .

bench: .venv/installed-dev browser
	$(BIN)/python -m tests.benchmarks $(ARGS)

browser: .venv/installed
	@sh scripts/get-chromium.sh $(BIN)/python

# Without Node the Puppeteer tests skip, except in CI.
node: $(if $(shell command -v npm),node_modules/.installed)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	@touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --quiet -e '.[dev]'
	@touch $@

node_modules/.installed: package.json
	npm install --no-package-lock --no-audit --no-fund --loglevel=error
	@touch $@
