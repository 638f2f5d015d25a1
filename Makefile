PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv/lowest

.PHONY: demo test lint lowest bench clients oracle browser node

demo: .venv/installed browser
	$(BIN)/cdprecorder demo

# Many tests start a command, and each would compile the source again where Python may write no bytecode.
test: .venv/installed-dev browser node
	@$(BIN)/python -m compileall -q cdprecorder replay tests
	$(BIN)/pytest -n 3 --dist worksteal

lint: .venv/installed-dev node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/eslint .

# The lower bounds in pyproject.toml are true: the product works with exactly those versions.
# The extras come second, because they need later versions of what they share with the rest.
lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python scripts/lowest_versions.py >$(LOWEST)/required.txt
	$(LOWEST)/bin/python -m pip install --quiet -r $(LOWEST)/required.txt -e .
	@sh scripts/get-chromium.sh $(LOWEST)/bin/python
	$(LOWEST)/bin/python scripts/try_install.py
	$(LOWEST)/bin/python -m pip install --quiet pytest pytest-asyncio pytest-timeout hypothesis websockets playwright psutil
	$(LOWEST)/bin/pytest -q tests/replay/cassette tests/replay/checks tests/replay/suites
	$(LOWEST)/bin/python scripts/lowest_versions.py --extras >$(LOWEST)/extras.txt
	$(LOWEST)/bin/python -m pip install --quiet -r $(LOWEST)/extras.txt duckdb
	$(LOWEST)/bin/pytest -q tests/cdprecorder/runner/test_mcp.py tests/replay/cluster tests/replay/test_step_exports.py

bench: .venv/installed-dev browser
	$(BIN)/python -m tests.benchmarks $(ARGS)

clients: .venv/installed-dev browser
	$(BIN)/python -m tests.clients $(ARGS)

oracle: .venv/installed-dev browser node_modules/.installed
	$(BIN)/python -m tests.oracle $(ARGS)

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
