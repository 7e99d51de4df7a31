PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
TESTS ?=

.PHONY: demo test lint

demo: $(VENV)/.has-core
	$(BIN)/python demo_apps/run.py

test: $(VENV)/.has-test
	$(BIN)/python -m pytest -q -n auto $(TESTS)

lint: $(VENV)/.has-test $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# Installs the project with one of its extras, and notes that it did.
.PRECIOUS: $(VENV)/.has-%
$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.$(if $(filter core,$*),,[$*])'
	touch $@
