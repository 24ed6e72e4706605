PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist loadgroup

.PHONY: install demo test test-slow test-all lint audit bench wheel-check

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
	@# pip would compile on one core. Some packages ship files that are not meant to compile.
	$(BIN)/python -m compileall -qq -j 0 -x '/site-packages/.*/(tests?|models)/' .venv/lib || true
	$(BIN)/python -m compileall -q autograder/nmtkit student_template/nmtcourse
	touch $@

demo: install
	$(BIN)/python tools/demo.py

test: install
	$(PYTEST) -m "not slow"

test-slow: install
	$(PYTEST) -m slow

test-all: install
	$(PYTEST) --durations 20

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy

audit: install
	$(BIN)/nmtkit audit

bench: install
	$(BIN)/python benchmarks/grading.py
	$(BIN)/python benchmarks/waits.py
	$(BIN)/python benchmarks/intake.py
	$(BIN)/python benchmarks/term.py
	$(BIN)/python benchmarks/marking_by_hand.py
	$(BIN)/python benchmarks/marking.py
	$(BIN)/python benchmarks/mend_cost.py

wheel-check:
	PYTHON=$(PYTHON) bash .ci/check-install
