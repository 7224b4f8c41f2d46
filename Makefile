PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

.PHONY: demo test lint model constraints

demo: $(INSTALLED)
	$(BIN)/clintemp run examples/notes.csv --output build/demo --overwrite
	$(BIN)/clintemp view build/demo --patient p1

test: $(INSTALLED)
	$(BIN)/pytest -q

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Needs the outside corpora and spaCy's en_core_web_sm: see docs/training.md.
model: $(INSTALLED)
	$(BIN)/python -m clintemp.training.rebuild data/labels

constraints: $(INSTALLED)
	(echo "# The versions that the tests ran with. Written by: make constraints"; \
	 $(BIN)/pip list --format freeze --exclude-editable --exclude pip --exclude setuptools) > constraints.txt

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[test,dev]'
	touch $@
