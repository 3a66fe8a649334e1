PYTHON ?= python3
BIN := .venv/bin
UV := .uv/bin/uv
INSTALL := $(UV) pip install --python .venv --compile-bytecode

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/lingo-agent demo

test: .venv/installed-dev
	$(BIN)/python -m pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p .venv/typing
	for name in plugins prompts; do ln -sfn ../../$$name .venv/typing/lingo_agent_$$name; done
	$(BIN)/mypy

# uv finds the Python that .python-version names, or downloads it.
$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/pip install uv

.venv/pyvenv.cfg: .python-version | $(UV)
	$(UV) venv --clear --seed

.venv/installed: pyproject.toml .venv/pyvenv.cfg
	$(INSTALL) -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) -e '.[dev]'
	touch $@
