PYTHON ?= python3
BIN := .venv/bin
# Two at a time: much of a run's start-up keeps only one core busy.
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadgroup

.PHONY: demo test test-all bench lint locks

demo: .venv/ready
	$(BIN)/fleet demo

test: .venv/ready
	$(PYTEST) -m "not long"

test-all: .venv/ready
	$(PYTEST)

bench: .venv/ready
	$(BIN)/python benchmarks/run.py $(ONLY)

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy --strict
	$(BIN)/mypy --strict --platform win32 --cache-dir .mypy_cache/win32 fleet/cli fleet/api
	$(BIN)/python scripts/check_wheels.py
	PATH="$(CURDIR)/$(BIN):$$PATH" ansible-lint --offline --profile production ansible

locks: .venv/ready
	$(BIN)/python scripts/lock.py
	$(BIN)/python scripts/lock_kits.py

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
