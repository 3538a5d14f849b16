PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test mutants bench docs

demo: $(VENV)/installed
	$(BIN)/suora fit examples/health.csv "bmi ~ steps"
	$(BIN)/suora predict examples/health.csv "bmi ~ steps" --at steps=6 --at steps=9
	@$(BIN)/python -c "import os; os.makedirs('demo', exist_ok=True)"
	$(BIN)/suora report examples/health.csv "bmi ~ steps" -o demo/report.html

test: $(VENV)/installed-test $(VENV)/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n auto --maxprocesses 4

mutants: $(VENV)/installed-test $(VENV)/installed-mutants
	$(BIN)/python tools/mutants.py $(ONLY)

bench: $(VENV)/installed-bench
	$(BIN)/python benchmarks/run.py $(ONLY)

docs: $(VENV)/installed-docs
	$(BIN)/mkdocs build --strict

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --upgrade "pip>=25.1"
	$(BIN)/python -m pip install --quiet --editable .
	@echo > $@

.PRECIOUS: $(VENV)/installed-%
$(VENV)/installed-%: $(VENV)/installed
	$(BIN)/python -m pip install --quiet --editable ".[dask,sklearn,stats]" --group $*
	@echo > $@
