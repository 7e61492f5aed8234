# Every target does its own set-up, inside $(VENV) and $(BUILD).
PYTHON ?= python3
VENV ?= .venv
BUILD ?= build/release

BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)
PIP := $(BIN)/python -m pip install --quiet
EDITABLE := $(PIP) --no-build-isolation --config-settings build-dir=$(BUILD)
WITH_TESTS := --config-settings cmake.define.BOCAGE_TESTS=ON

.PHONY: demo test install doctest lint format stub docs release-check clean

demo: $(VENV)/build.group
	@echo "Building bocage. The first build takes a few minutes."
	$(EDITABLE) --editable .
	$(BIN)/python examples/demo.py

test: install
	$(BIN)/ctest --test-dir $(BUILD) --output-on-failure --no-tests=error --parallel 2
	$(BIN)/python -m pytest

install: $(VENV)/build.group doctest
	@echo "Building bocage and its tests. The first build takes a few minutes."
	$(EDITABLE) $(WITH_TESTS) --editable '.[test]'

doctest:
	@test -e /usr/include/doctest/doctest.h \
	  || (apt-get update && apt-get install --yes doctest-dev) >/dev/null 2>&1 \
	  || echo "apt could not install doctest-dev, so CMake will fetch doctest."

CPP_FILES = $(shell find cpp -name '*.cpp' -o -name '*.h')

lint: $(VENV)/lint.group install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	@$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)
	$(BIN)/mypy
	$(BIN)/python .ci/write_stub.py --check

format: $(VENV)/lint.group
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	@$(BIN)/clang-format -i $(CPP_FILES)

stub: $(VENV)/lint.group install
	$(BIN)/python .ci/write_stub.py

docs: $(VENV)/docs.group install
	$(BIN)/mkdocs build --strict

release-check:
	.ci/release-check

clean:
	rm -rf $(VENV) build dist site wheelhouse

# A stamp for each of pyproject.toml's dependency groups, which pip reads from version 25.1.
$(VENV)/%.group: pyproject.toml | $(BIN)/python
	$(PIP) --group $*
	@touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
	$(PIP) 'pip>=25.1'
