# Needs Python 3.11 or later and a C++20 compiler. All else is installed into .venv on first use.

PYTHON ?= python3
CLANG ?= clang++
TARGET ?= graph
MINUTES ?= 20
COUNT ?= 1000000
SEED ?= 0
PEERS ?= jax torch numba mlx[cpu]

BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
export PIP_DISABLE_PIP_VERSION_CHECK := 1

PIP := "$(BIN)/python" -m pip install --quiet
CMAKE := "$(BIN)/cmake"
RUFF := "$(BIN)/ruff"
SITE_PACKAGES := -c "import sysconfig; print(sysconfig.get_path('platlib'))"
CXX_FILES = $(shell find bench examples include src tests -name '*.[ch]' -o -name '*.cpp')

# Two builds at once in one folder would spoil each other's objects.
ALONE := $(if $(shell command -v flock),flock .venv/pyvenv.cfg)

.PHONY: help build demo test test-cpp test-python sanitize sanitize-threads fuzz lint format bench clean
.PHONY: soak random-programs sanitizer-builds address-build thread-build requirements
.PHONY: test-gpu bench-gpu build-offline wheels
.NOTPARALLEL:

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-17s %s\n", $$1, $$2 }' Makefile

build: build/dev/installed ## Compile what has changed and install it into .venv
	@$(ALONE) $(CMAKE) --build build/dev
	@$(ALONE) $(CMAKE) --install build/dev --prefix "$$("$(BIN)/python" $(SITE_PACKAGES))" >/dev/null
	@$(ALONE) install -C build/dev/plait-run "$(BIN)"

demo: build ## Run a simulation under NumPy and under plait
	@"$(BIN)/python" examples/demo.py

test: test-cpp test-python ## Run all tests

test-cpp: build ## Run the C++ tests
	@$(ALONE) $(CMAKE) -S . -B build/dev -DPLAIT_TESTS=ON --log-level=WARNING
	$(ALONE) $(CMAKE) --build build/dev --target plait_tests
	build/dev/tests/plait_tests --gtest_brief=1

test-python: build .venv/test.txt ## Run the Python tests; ARGS go to pytest
	"$(BIN)/python" -m pytest $(ARGS)

# GCC 12's ASan guesses the bounds of a loaded library's thread-local block. If one lies 16 bytes
# into a page, the guess is wrong and the leak check crashes. It finds leaks without the guess too.
sanitize: address-build ## Run the C++ tests under ASan and UBSan
	ASAN_OPTIONS=intercept_tls_get_addr=0 UBSAN_OPTIONS=print_stacktrace=1 \
	  build/sanitize/tests/plait_tests --gtest_brief=1

sanitize-threads: thread-build ## Run the C++ tests of threads under TSan
	build/threads/tests/plait_thread_tests --gtest_brief=1

sanitizer-builds: address-build thread-build

# Optimising instrumented code takes far longer than the tests save by it.
INSTRUMENTED := -G Ninja --log-level=WARNING -DPLAIT_TESTS=ON -DCMAKE_BUILD_TYPE=Debug \
  -DCMAKE_CXX_FLAGS_DEBUG="-O0 -g1"

address-build: .venv/build.txt
	@$(CMAKE) -S . -B build/sanitize $(INSTRUMENTED) -DPLAIT_SANITIZE=address,undefined
	$(CMAKE) --build build/sanitize --target plait_tests

thread-build: .venv/build.txt
	@$(CMAKE) -S . -B build/threads $(INSTRUMENTED) -DPLAIT_SANITIZE=thread
	$(CMAKE) --build build/threads --target plait_thread_tests

# NumPy asks for huge pages in malloc's heaps. The advice outlasts its arrays, and Linux then slowly
# fills those parts in, which would pass for a leak.
soak: export NUMPY_MADVISE_HUGEPAGE := 0
soak: build .venv/test.txt ## Run mixed work for MINUTES from SEED, and fail if anything grows
	PYTHONPATH=tests "$(BIN)/python" tests/endurance/soak.py --minutes $(MINUTES) --seed $(SEED) $(ARGS)

random-programs: build .venv/test.txt ## Compare COUNT random programs from SEED with NumPy
	PYTHONPATH=tests "$(BIN)/python" tests/endurance/random_programs.py --count $(COUNT) --seed $(SEED) $(ARGS)

fuzz: .venv/build.txt ## Run libFuzzer on the parser TARGET, with Clang; ARGS go to libFuzzer
	@$(CMAKE) -S . -B build/fuzz -G Ninja --log-level=WARNING -DPLAIT_TESTS=ON \
	  -DCMAKE_CXX_COMPILER=$(CLANG) -DPLAIT_SANITIZE=fuzzer-no-link,address,undefined \
	  -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG="-O1 -g1"
	$(CMAKE) --build build/fuzz --target plait_fuzz
	@mkdir -p build/fuzz/found/$(TARGET)
	PLAIT_FUZZ_TARGET=$(TARGET) ASAN_OPTIONS=allocator_may_return_null=1 build/fuzz/tests/plait_fuzz \
	  -max_total_time=60 -timeout=20 -artifact_prefix=build/fuzz/ $(ARGS) \
	  build/fuzz/found/$(TARGET) tests/fuzz/corpus/$(TARGET)

lint: build .venv/test.txt .venv/lint.txt ## Check format, style, types and layers
	"$(BIN)/python" tools/check_layers.py
	$(RUFF) format --check .
	$(RUFF) check .
	"$(BIN)/mypy" python bench tools
	"$(BIN)/mypy" examples
	@"$(BIN)/clang-format" --dry-run --Werror $(CXX_FILES)
	@$(ALONE) $(CMAKE) -S . -B build/dev -DPLAIT_TESTS=ON --log-level=WARNING
	"$(BIN)/python" tools/tidy.py build/dev

format: .venv/lint.txt ## Format the C++ and Python sources
	@"$(BIN)/clang-format" -i $(CXX_FILES)
	$(RUFF) check --quiet --select I --fix .
	$(RUFF) format .

# The peers get an environment of their own, which also sees the plait in .venv.
bench: build ## Race plait against NumPy and PEERS; `make bench PEERS=` for NumPy alone
ifeq ($(strip $(PEERS)),)
	"$(BIN)/python" bench/race.py --libs plait,numpy $(ARGS)
else
	test -d .venv-bench || "$(BIN)/python" -m venv .venv-bench
	.venv-bench/bin/python -m pip install --quiet $(patsubst %,'%',$(PEERS))
	@echo "import site; site.addsitedir('$$("$(BIN)/python" $(SITE_PACKAGES))')" \
	  > "$$(.venv-bench/bin/python $(SITE_PACKAGES))/plait.pth"
	.venv-bench/bin/python bench/race.py $(ARGS)
endif
	"$(BIN)/python" bench/overhead.py

test-gpu: build-offline ## Run the tests of devices on each GPU, with no network; ARGS go to pytest
	$(OFFLINE_PYTHON) tools/test_gpu.py $(ARGS)

bench-gpu: build-offline ## Race plait on a GPU against the peers that are installed, with no network
	$(OFFLINE_PYTHON) bench/gpu.py $(ARGS)

# With no .venv, these two build in build/offline, from the packages that PYTHON has and any that
# are in build/wheels. CMake and Ninja are then the system's.
ifneq ($(wildcard build/dev/installed),)
build-offline: export PIP_NO_INDEX := 1
build-offline: build
OFFLINE_PYTHON = "$(BIN)/python"
bench-gpu: OFFLINE_PYTHON = "$(firstword $(wildcard .venv-bench/bin/python) $(BIN)/python)"
else
OFFLINE := $(CURDIR)/build/offline
OFFLINE_PYTHON = PYTHONPATH="$(OFFLINE)/packages$${PYTHONPATH:+:$$PYTHONPATH}" $(PYTHON)
OFFLINE_PIP = $(OFFLINE_PYTHON) -m pip install --quiet --no-index --no-deps --upgrade \
  --target "$(OFFLINE)/packages"
build-offline:
	$(if $(wildcard build/wheels/*.whl),$(OFFLINE_PIP) build/wheels/*.whl)
	$(OFFLINE_PIP) --no-build-isolation . --config-settings build-dir="$(OFFLINE)/cmake"
	@# plait looks for pip's CUDA libraries beside itself.
	@ln -sfn "$$($(PYTHON) $(SITE_PACKAGES))/nvidia" "$(OFFLINE)/packages/nvidia"
endif

# NumPy is left out, since its wheel suits only one version of Python.
wheels: ## Save in build/wheels the packages that test-gpu needs, for a machine with no network
	rm -rf build/wheels
	$(PYTHON) tools/requirements.py build | grep -Ev '^(cmake|ninja|numpy)' | \
	  $(PYTHON) -m pip download --quiet --dest build/wheels --requirement /dev/stdin pytest

clean: ## Remove the builds and environments
	rm -rf build dist .venv .venv-bench .mypy_cache .pytest_cache .ruff_cache

requirements: .venv/build.txt .venv/test.txt .venv/lint.txt

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

# Each of these files lists a group of requirements, and exists once they are installed.
.venv/build.txt .venv/test.txt .venv/lint.txt: .venv/%.txt: pyproject.toml | .venv/pyvenv.cfg
	@"$(BIN)/python" tools/requirements.py $* > $@.wanted
	$(PIP) --requirement $@.wanted
	@mv $@.wanted $@

# pip sets up the build folder and links python/ into .venv. After that, CMake alone is quicker.
build/dev/installed: .venv/build.txt
	@echo "Building plait. The first time takes a few minutes."
	$(ALONE) $(PIP) --no-build-isolation --no-deps --editable . --config-settings build-dir=build/dev
	@touch $@
