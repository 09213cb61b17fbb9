# Every target makes the virtual environment and rebuilds what is out of date.

PYTHON ?= python3
PYTHONS ?= python3.12 python3.13 python3.14
VENV ?= .venv
BUILD_DIR ?= build/{wheel_tag}
SANITIZE ?= OFF
WERROR ?= OFF
PEERS := build/peers
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

CXX_FILES := $(shell find src -name '*.cpp' -o -name '*.h')
# What each file of requirements lists, in terms of pyproject.toml.
REQUIRES_build := *p["build-system"]["requires"], *p["dependency-groups"]["build"]
REQUIRES_dev := *p["dependency-groups"]["dev"], *p["project"]["optional-dependencies"]["notebook"]

.PHONY: build dev demo test test-pythons soak sanitize bench lint format clean

build: $(VENV)/built

dev: build $(VENV)/dev-requirements.txt

demo: build
	$(BIN)/python examples/dialects/myint.py

test: dev
	$(BIN)/python -m pytest -q

# Each in an environment of its own.
test-pythons:
	for python in $(PYTHONS); do $(MAKE) test PYTHON=$$python VENV=build/venvs/$${python##*/} || exit; done

soak: dev
	SOAK=1 ISOLATED_TIME_LIMIT=3000 $(BIN)/python -m pytest -q --timeout=3000 tests/test_sturdiness.py tests/meaning \
		tests/round_trip tests/native tests/sweep tests/traits tests/analysis

# In an environment of its own. MLIR is not instrumented, so its allocators cannot poison memory.
sanitize:
	$(MAKE) dev VENV=build/sanitize/venv BUILD_DIR=build/sanitize/cmake SANITIZE=ON
	LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
		ASAN_OPTIONS=detect_leaks=0:allow_user_poisoning=0:quarantine_size_mb=16 PYTHONMALLOC=malloc \
		build/sanitize/venv/bin/python -m pytest -q

bench: dev $(PEERS)/installed
	$(BIN)/python benchmarks/compare.py $(PEERS)/bin/python --json build/times.json
	$(PEERS)/bin/python benchmarks/chart.py build/times.json docs/speed.svg
	$(BIN)/python benchmarks/startup.py $(PEERS)/bin/xdsl-opt
	for script in rules many_patterns formats passes analyses ods tensors threads stock toy_compiler scaling; do $(BIN)/python benchmarks/$$script.py || exit; done

lint: dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/clang-format --dry-run --Werror $(CXX_FILES)

format: $(VENV)/dev-requirements.txt
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(BIN)/clang-format -i $(CXX_FILES)

clean:
	rm -rf build $(VENV) src/ext_dialects/_native/_module

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' || \
		{ echo "This needs Python 3.11 to 3.14; name one with PYTHON=."; exit 1; }
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

# One pip at a time.
.NOTPARALLEL:

$(VENV)/%-requirements.txt: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -c 'import tomllib; p = tomllib.load(open("pyproject.toml", "rb")); print($(REQUIRES_$*), sep="\n")' > $@.new
	$(BIN)/python -m pip install -q -r $@.new
	mv $@.new $@

$(VENV)/built: $(VENV)/build-requirements.txt CMakeLists.txt $(wildcard cmake/*.*) $(CXX_FILES)
	@echo "Building the native module; a first build takes a few minutes."
	$(BIN)/python -m pip install -q --no-build-isolation -e . \
		--config-settings=build-dir='$(BUILD_DIR)' \
		--config-settings=cmake.define.EXT_DIALECTS_SANITIZE=$(SANITIZE) \
		--config-settings=cmake.define.EXT_DIALECTS_WERROR=$(WERROR)
	touch $@

# Only its MLIR bindings are needed of torch-mlir, and not PyTorch.
$(PEERS)/installed:
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install -q --no-deps torch-mlir==20261001
	$(PEERS)/bin/python -m pip install -q numpy matplotlib xdsl==0.75.0
	touch $@
