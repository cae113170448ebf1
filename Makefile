# Each target first installs what it needs: Debian packages, and Python ones into a local folder.

PYTHON ?= python3
VENV ?= .venv
PEERS ?= .venv-peers
JOBS ?= $(shell nproc)
FASHION := /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz

BUILD_PACKAGES := g++ cmake ninja-build ccache pkg-config libeigen3-dev libhwy-dev \
	libopenblas-openmp-dev libfmt-dev libcli11-dev nlohmann-json3-dev zlib1g-dev \
	libzip-dev zipcmp zipmerge ziptool
DATA_PACKAGES := dataset-fashion-mnist
# The generator formats what it writes, and its tests run it.
TEST_PACKAGES := $(BUILD_PACKAGES) $(DATA_PACKAGES) libgtest-dev libgmock-dev python3-dev \
	python3-venv git clang-format
LINT_PACKAGES := clang clang-tidy libomp-dev

# With paths relative to the checkout, every checkout and build folder shares one cache.
export CCACHE_BASEDIR := $(CURDIR)
export CMAKE_CXX_COMPILER_LAUNCHER := ccache
# CMake and pip would otherwise call the compiler by different names, and so miss the cache.
ifeq ($(origin CXX),default)
export CXX := c++
endif
export PATH := $(abspath $(VENV))/bin:$(PATH)

CPP_FILES = $(shell find include src python tests examples -name '*.cpp' -o -name '*.hpp')

.NOTPARALLEL:
.PHONY: command demo configure build test test-packaging lint format bench bench-dask \
	bench-streamed clean

command:
	@tools/install-packages $(BUILD_PACKAGES)
	cmake -S . -B build/release -G Ninja
	cmake --build build/release -j $(JOBS)

demo: command
	@tools/install-packages $(DATA_PACKAGES)
	build/release/eckart pca $(FASHION) -k 10 -o build/demo/pca --force
	@echo
	build/release/eckart kmeans $(FASHION) -k 10 -o build/demo/kmeans --force
	@echo
	build/release/eckart nmf $(FASHION) -k 10 -o build/demo/nmf --force

# The dependencies without the package itself, which is built in place.
$(VENV)/installed: pyproject.toml
	@tools/install-packages $(TEST_PACKAGES)
	test -x $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python tools/requirements.py > $(VENV)/requirements.txt
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $(VENV)/requirements.txt
	touch $@

configure: $(VENV)/installed
	@tools/install-packages $(TEST_PACKAGES)
	cmake -S . -B build/dev -G Ninja -DECKART_BUILD_TESTS=ON -DECKART_BUILD_PYTHON=ON \
		-DPython_EXECUTABLE=$(abspath $(VENV))/bin/python

build: configure
	cmake --build build/dev -j $(JOBS)

test: build
	ctest --test-dir build/dev --output-on-failure --no-tests=error
	$(VENV)/bin/pytest

test-packaging: build
	$(VENV)/bin/pytest tests/packaging

lint: configure
	@tools/install-packages $(LINT_PACKAGES)
	@clang-format --dry-run --Werror $(CPP_FILES)
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy
	$(VENV)/bin/mypy benchmarks examples/python --disable-error-code import-not-found
	$(VENV)/bin/python tools/generate.py --check
	$(VENV)/bin/python tools/check_layers.py
	$(VENV)/bin/python tools/tidy.py build/dev --jobs $(JOBS)

format: $(VENV)/installed
	@clang-format -i $(CPP_FILES)
	$(VENV)/bin/ruff check --select I --fix
	$(VENV)/bin/ruff format

# One at a time: a peer that has no build for this machine is reported, and does not stop the rest.
.venv-peers/installed: benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-peers
	grep -v '^#' $< | while read -r peer; do \
		.venv-peers/bin/pip install --quiet "$$peer" || echo "could not install $$peer"; done
	touch $@

bench: build $(if $(filter .venv-peers,$(PEERS)),.venv-peers/installed)
	PYTHONPATH=python $(VENV)/bin/python -m benchmarks --peer-python $(PEERS)/bin/python $(ARGS)

# The workers need eckart and its peer at once, so this runs in the peers' environment.
bench-dask: build $(if $(filter .venv-peers,$(PEERS)),.venv-peers/installed)
	PYTHONPATH=python $(PEERS)/bin/python -m benchmarks.cluster $(ARGS)

bench-streamed: build
	PYTHONPATH=python $(VENV)/bin/python -m benchmarks.streamed $(ARGS)

clean:
	rm -rf build python/eckart/*.so
