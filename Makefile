# Every target makes the virtual environment and rebuilds what is out of date.

PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

CXX_FILES := $(shell find src -name '*.cpp' -o -name '*.h')
REQUIREMENTS := import tomllib; p = tomllib.load(open("pyproject.toml", "rb")); \
	print(*p["build-system"]["requires"], *p["dependency-groups"]["dev"], sep="\n")

.PHONY: build demo test lint format clean

build: $(VENV)/built

demo: build
	$(BIN)/python examples/dialects/myint.py

test: build
	$(BIN)/python -m pytest -q

lint: build
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(CXX_FILES)

format: $(VENV)/requirements.txt
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(BIN)/clang-format -i $(CXX_FILES)

clean:
	rm -rf build $(VENV)

$(VENV)/requirements.txt: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -c '$(REQUIREMENTS)' > $@.new
	$(BIN)/python -m pip install -q -r $@.new
	mv $@.new $@

$(VENV)/built: $(VENV)/requirements.txt CMakeLists.txt cmake/MLIR.cmake $(CXX_FILES)
	@echo "Building the native module; a first build takes a few minutes."
	$(BIN)/python -m pip install -q --no-build-isolation -e . \
		--config-settings=build-dir='build/{wheel_tag}' \
		--config-settings=cmake.define.EXT_DIALECTS_WERROR=ON
	touch $@
