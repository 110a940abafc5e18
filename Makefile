PYTHON ?= python3
BIN := .venv/bin

.PHONY: reproduce test lint check peers

reproduce: .venv/base
	$(BIN)/medbench run paper
	$(BIN)/medbench plot

test: .venv/dev
	$(BIN)/pytest -q -n auto --maxprocesses 4

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check: .venv/base
	$(BIN)/medbench run quick
	$(BIN)/medbench check
	$(BIN)/medbench audit clara --memory "O(n)" --largest-size 131072 --budget 3600
	$(BIN)/medbench audit park-jun --time "O(nk)" --largest-size 4096 --budget 3600; test $$? = 1  # refuted

peers: .venv/peers
	$(BIN)/python benchmarks/wide.py
	$(BIN)/medbench run peers
	$(BIN)/medbench plot

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/dev .venv/peers: .venv/%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[$*]"
	touch $@
