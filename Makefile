# Each target installs what it needs: system packages, a virtual environment and the build.

PYTHON ?= python$(file <.python-version)
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
export PIP_DISABLE_PIP_VERSION_CHECK := 1

# The checks build the same files in several places, with one compiler so that its cache serves all.
export CXX
export CMAKE_C_COMPILER_LAUNCHER := ccache
export CMAKE_CXX_COMPILER_LAUNCHER := ccache
export CCACHE_BASEDIR := $(CURDIR)

PACKAGES := g++ ccache libfftw3-dev nlohmann-json3-dev
CPP_PACKAGES := libopenblas-dev doctest-dev
CPP_FILES := $(shell find cpp bench -name '*.[ch]pp')
BUILD_INPUTS := $(filter-out cpp/tests/% cpp/examples/% bench/%,$(CPP_FILES)) pyproject.toml \
	CMakeLists.txt cpp/CMakeLists.txt cpp/bindings/CMakeLists.txt \
	$(wildcard cmake/* cpp/src/*/CMakeLists.txt)
JOBS := $(shell getconf _NPROCESSORS_ONLN)
WERROR ?= OFF
# Debian 12 has Clang 16, which is tested, and Debian 13 has 19.
CLANG ?= $(if $(shell grep -s '^12' /etc/debian_version),16,19)
FUZZ_SECONDS ?= 600
FUZZER := build/sanitize/cpp/fuzz/corrfilt_fuzz -max_len=200000 -timeout=120

.PHONY: demo test lint tidy test-python test-cpp test-installs sanitize fuzz bench format docs \
	install cpp sanitized clean
.NOTPARALLEL:

demo: install
	corrfilt demo
	@echo 'To use corrfilt in this shell, run: source .venv/bin/activate'

test: WERROR := ON
test: lint test-cpp test-python sanitize tidy test-installs

test-python: .venv/.test install cpp
	CORRFILT_CPP_BUILD=build/cpp pytest

test-cpp: cpp
	ctest --test-dir build/cpp --output-on-failure

test-installs: .venv/.tools
	@scripts/install-system-packages git
	@$(BIN)/python -m pip install --quiet build auditwheel patchelf
	python scripts/check_installs.py --werror $(WERROR)

# Given files, the fuzzer only replays them, so nothing here depends on chance.
sanitize: sanitized
	ctest --test-dir build/sanitize --output-on-failure --tests-regex '^core_' --parallel $(JOBS)
	$(FUZZER) tests/format-1/*.corrfilt $(wildcard cpp/fuzz/found/*)

fuzz: sanitized
	mkdir -p build/corpus
	$(FUZZER) -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=build/ build/corpus tests/format-1

sanitized: .venv/.tools
	@scripts/install-system-packages $(CPP_PACKAGES) clang-$(CLANG) libclang-rt-$(CLANG)-dev
	cmake -C cmake/Sanitize.cmake -S . -B build/sanitize -G Ninja --log-level=ERROR \
		-DCMAKE_CXX_COMPILER=clang++-$(CLANG)
	cmake --build build/sanitize --parallel $(JOBS)

lint: .venv/.lint install
	ruff check
	ruff format --check
	@clang-format --dry-run --Werror $(CPP_FILES)
	mypy

tidy: .venv/.lint install cpp
	find cpp/src -name '*.cpp' | xargs -P $(JOBS) -n 1 clang-tidy --quiet -p build/cpp
	find cpp/bindings -name '*.cpp' | xargs -P $(JOBS) -n 1 clang-tidy --quiet -p build/python

format: .venv/.lint
	ruff check --fix-only
	ruff format
	@clang-format -i $(CPP_FILES)

docs: .venv/.test install
	python scripts/write_api_page.py
	python scripts/write_commands_page.py

bench: .venv/.bench install cpp
	python bench/run.py --cpp build/cpp/cpp/corrfilt_timing $(if $(DATA),--data $(DATA)) $(PARTS)

install: .venv/.installed

# Symbols are hidden as in the Python build, whose objects the cache can then supply.
cpp: .venv/.tools
	@scripts/install-system-packages $(CPP_PACKAGES)
	cmake -S . -B build/cpp -G Ninja --log-level=WARNING -DCORRFILT_TESTS=ON \
		-DCMAKE_CXX_VISIBILITY_PRESET=hidden -DCMAKE_VISIBILITY_INLINES_HIDDEN=ON \
		-DCORRFILT_BENCHMARKS=ON -DCORRFILT_WERROR=$(WERROR) -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
	cmake --build build/cpp --parallel $(JOBS)

clean:
	rm -rf build .venv

.venv/.tools: pyproject.toml
	@scripts/install-system-packages $(PACKAGES)
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet 'pip>=26.2' cmake ninja scikit-build-core pybind11
	@touch $@

# The install is editable, so Python files take effect at once and C++ files on the next make.
.venv/.installed: .venv/.tools $(BUILD_INPUTS)
	@echo "Building corrfilt. The first time takes about six minutes on two cores, without output."
	@$(BIN)/python -m pip install --quiet --no-build-isolation \
		--config-settings=build-dir=build/python \
		--config-settings=cmake.define.CORRFILT_WERROR=$(WERROR) \
		--config-settings=cmake.define.CMAKE_EXPORT_COMPILE_COMMANDS=ON --editable '.[demo]'
	@touch $@

# Apart from the install above, since pyFFTW is built from source and needs pip's isolation.
.venv/.lint .venv/.test .venv/.bench: .venv/.%: .venv/.tools
	@echo "Installing the $* tools"
	@$(BIN)/python -m pip install --quiet --only-deps '.[$*]'
	@touch $@
