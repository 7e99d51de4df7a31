PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
TESTS ?=
OLDER ?= python3.11

.PHONY: demo test test-tracer lint

demo: $(VENV)/.has-core
	$(BIN)/python demo_apps/run.py

test: $(VENV)/.has-test
	$(BIN)/python -m pytest -q -n auto $(TESTS)

# The tracer's tests on an older Python, in which `analyze record` can also start a program.
test-tracer: $(VENV)/.has-core
	$(OLDER) -m venv --clear .venv-older
	.venv-older/bin/pip install --quiet greenlet pytest-cov pytest-xdist wrapt
	CALLSHAPE_PYTHON=$(abspath $(BIN))/python PYTHONPATH=$(CURDIR)/tracer \
		.venv-older/bin/python -m pytest -q -n auto --confcutdir=tests/tracer tests/tracer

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
