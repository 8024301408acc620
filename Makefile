PYTHON ?= python3
BIN := .venv/bin
EXTRAS := fast,http,tables,test
CONDA := $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))

.PHONY: help demo test test-all browser interop lint chaos failover bench pins redis bytecode

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile

demo: .venv/installed redis ## Send the boards of examples/ through a private queue
	$(BIN)/sudokuq submit --embedded examples/clash.sdk || test $$? -eq 1
	$(BIN)/sudokuq submit --embedded --solutions examples/puzzles.txt examples/answers.csv examples/variants.jsonl || test $$? -eq 1

test: bytecode redis ## Run the quick tests: unit tests, and the main job on a real Redis with real workers
	$(BIN)/pytest --numprocesses 2 --dist worksteal -m "not slow" $(ARGS)
	@echo 'The slow tests (faults, failover, Cluster, fuzzing) were left out: "make test-all" runs them too.'

test-all: bytecode redis ## Run the slow tests too: faults, failover, Cluster, fuzzing, the docs' examples
	$(BIN)/pytest --numprocesses 3 --dist worksteal $(ARGS)

browser: .venv/installed-browser redis ## Test the web page in Chromium (or Chrome) and Firefox; needs npm
	$(BIN)/pytest --numprocesses 2 --dist worksteal tests/browser $(ARGS)

interop: .venv/installed-interop redis ## Check deploy/ and the OpenAPI document with their own tools; needs npm, Java and promtool
	$(BIN)/pytest --numprocesses 2 tests/interop

lint: .venv/installed ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

chaos: .venv/installed redis ## Run 100,000 jobs through random faults, and then a hostile tenant; ARGS="--topology sentinel", cluster or managed
	$(BIN)/python -m tests.soak.chaos $(ARGS)
	$(BIN)/python -m tests.soak.leaks
	$(BIN)/python -m tests.soak.tenants

failover: .venv/installed redis ## Time failovers behind one address, under Sentinel and on a Cluster
	$(BIN)/python -m tests.soak.failover

bench: .venv/installed-bench redis ## Measure against peers; PUZZLES="a.txt b.txt", VARIANTS=c.jsonl and RATED=d.txt name the solver's files
	$(BIN)/python -m benchmarks $(ARGS) $(VARIANTS:%=--variants %) $(RATED:%=--rated %) --puzzles $(PUZZLES)

pins: ## Move constraints.txt to the newest versions that pyproject.toml allows
	$(PYTHON) -m venv --clear build/pins
	build/pins/bin/pip install --quiet --editable '.[$(EXTRAS),browser,interop,bench]'
	{ head -n 1 constraints.txt; build/pins/bin/pip freeze --exclude-editable; } > build/pins.txt
	mv build/pins.txt constraints.txt

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$(EXTRAS)]'
	touch $@

.venv/installed-bench: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[bench]'
	touch $@

.venv/installed-browser: .venv/installed tests/browser/package.json
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[browser]'
	mkdir -p .venv/browser && cp tests/browser/package.json .venv/browser/
	npm install --silent --no-package-lock --ignore-scripts --prefix .venv/browser
	touch $@

.venv/installed-interop: .venv/installed tests/interop/typescript/package.json
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[interop]'
	cp tests/interop/typescript/package.json .venv/
	npm install --silent --no-package-lock --ignore-scripts --prefix .venv
	touch $@

# The tests start hundreds of processes. Where Python writes no bytecode, each would compile anew.
bytecode: .venv/installed
	$(BIN)/python -m compileall -q worker tests/support

# With no server installed, fetch conda-forge's. Failing that, the demo falls back on fakeredis
# and the tests that need a real server are skipped.
redis: .venv/installed
	@command -v redis-server >/dev/null || command -v valkey-server >/dev/null \
	|| test -x $(BIN)/redis-server || test -z "$(CONDA)" \
	|| { "$(CONDA)" create --yes --quiet --prefix "$(CURDIR)/.venv/redis" --override-channels --channel conda-forge redis-server \
	     && ln -s ../redis/bin/redis-server ../redis/bin/redis-cli $(BIN)/; } \
	|| echo "Could not install redis-server from conda-forge; going on without it."
