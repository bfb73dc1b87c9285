PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-lowest lint docs bench refit reports

demo: .venv/.base
	$(BIN)/xcslab check mux:11

# In their own order the slow files come first, so the two workers end together.
test: .venv/.dev
	$(BIN)/pytest -q -n 2 --dist loadfile --no-loadscope-reorder

# The tests under the lowest version that pyproject.toml allows of each dependency. It needs the
# lowest Python too, as old releases have no wheels for a new one. `ONLY=tests/cli` picks tests.
LOWEST ?= .venv/lowest
test-lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	sed -nE 's/.*"([A-Za-z0-9_-]+)>=([0-9.]+).*/\1==\2/p' pyproject.toml > $(LOWEST)/pins.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/pins.txt --editable ".[dask,gym,sklearn,tune]" pytest xcsf
	$(LOWEST)/bin/pytest -q $(ONLY)

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The manual and reports/ as a site. A broken link or a page that mkdocs.yml omits is an error.
docs: .venv/.dev
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

# `make bench ONLY="kernel solver"` picks parts. To time xcslib too, set XCSLIB_BF and XCSLIB_WOODS to
# the paths of its binaries. One peer, pyeda, needs a C compiler.
bench: .venv/.dev
	$(BIN)/pip install --quiet --editable ".[peers]" "pyeda>=0.29"
	$(BIN)/python -m tests.benchmarks $(ONLY)

# The runs are kept in xcslab-out/, so it carries on after a stop.
reports: .venv/.dev
	$(BIN)/pip install --quiet --editable ".[peers]"
	$(BIN)/xcslab reproduce all --other-seed 1 --other-seed 2 --markdown reports

# Fits the models of learning time again; see tools/README.md. `ONLY='"standard solved"'` picks one.
refit: .venv/.base
	$(BIN)/python -m tools.refit $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet $(PIP_FLAGS) --editable ".[dev]"
	touch $@ .venv/.base
