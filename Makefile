# Every target sets up what it needs, in .venv, from Python 3.11+, git and make alone.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
PIP := "$(BIN)/python" -m pip --quiet --disable-pip-version-check

.PHONY: demo test lint bench snapshots clean

demo: .venv/runtime
	"$(BIN)/python" examples/demo.py

test: .venv/development
	PATH="$(BIN):$$PATH" "$(BIN)/python" -m pytest -n auto --dist loadgroup $(ARGS)

lint: .venv/development
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

bench: .venv/runtime .tools/peers/ready
	"$(BIN)/python" -m tests.benchmarks.speed --peers .tools/peers/bin $(ARGS)

snapshots:
	EVALGATE_WRITE_SNAPSHOTS=1 $(MAKE) test ARGS="-k 'test_snapshots or test_the_comment'"

clean:
	rm -rf .venv .tools

.venv/runtime: requirements.txt pyproject.toml
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Needs Python 3.11+: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(PIP) install -r requirements.txt
	$(PIP) install --no-deps --no-build-isolation -e .
	touch $@

# The tests install the Action and the hooks from these wheels, with no network.
.venv/development: .venv/runtime requirements-dev.txt
	$(PIP) install -r requirements-dev.txt
	$(PIP) download -r requirements.txt -c requirements-dev.txt pytest -d .venv/wheels
	touch $@

.tools/peers/ready: tests/benchmarks/requirements.txt
	$(PYTHON) -m venv .tools/peers
	.tools/peers/bin/python -m pip --quiet --disable-pip-version-check install -r $<
	touch $@
