PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

.PHONY: demo test lint model docs constraints

demo: $(INSTALLED)
	$(BIN)/clintemp run examples/notes.csv --output build/demo --overwrite
	$(BIN)/clintemp view build/demo --patient p1

test: $(INSTALLED)
	$(BIN)/pytest -q

# Needs Linux, Go and iproute2: see docs/runners.md. The tests have no network but loopback.
CLUSTER ?= $(HOME)/.cache/clintemp/cluster
.PHONY: test-cluster
test-cluster:
	$(PYTHON) tests/cluster/install.py $(CLUSTER)
	cd $(CLUSTER)/source && CLINTEMP_CLUSTER=$(CLUSTER) unshare --map-root-user --net \
	  sh -c 'ip link set lo up && $(CLUSTER)/tests/bin/python -m pytest -q tests/cluster'

# These two need Chromium on the PATH.
.PHONY: test-browser picture
test-browser: $(INSTALLED)
	$(BIN)/pytest -q tests/browser

picture: demo
	$(BIN)/python -m tests.browser.picture build/demo docs/timeline.png

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Needs the outside corpora: see docs/model-card.md.
model: $(INSTALLED)
	$(BIN)/python -m clintemp.training.rebuild data/labels data/charts

# Needs the outside corpora: see docs/concepts.md.
.PHONY: vocabulary
vocabulary: $(INSTALLED)
	$(BIN)/python -m clintemp.vocabulary.sources "$(CLINTEMP_CORPORA)"

docs: $(INSTALLED)
	$(BIN)/python -m clintemp.store.describe > docs/tables.md

# Need the outside corpora, spaCy's en_core_web_sm, Java 17 and Maven: see docs/performance.md.
.PHONY: bench bench-scale bench-docs
bench: $(INSTALLED)
	$(BIN)/python -m benchmarks.speed $(PARTS)

bench-scale: $(INSTALLED)
	$(BIN)/python -m benchmarks.speed scale

bench-docs: $(INSTALLED)
	$(BIN)/python -m benchmarks.speed --docs

constraints: $(INSTALLED)
	$(BIN)/pip install --quiet --editable '.[gcp,cluster-test]'
	(echo "# The versions that the tests ran with. Written by: make constraints"; \
	 $(BIN)/pip list --format freeze --exclude-editable --exclude pip --exclude setuptools) > constraints.txt

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[test,dev]'
	touch $@
