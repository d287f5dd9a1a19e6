# A front for CMake. Plain `make` installs nothing; the other targets install what they need.

JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
# Some tests measure a GPU's free memory, and need it to themselves.
PYTEST_JOBS = $(if $(shell command -v nvidia-smi),0,$(JOBS))
VENV := build-venv
MAKEFLAGS += --no-print-directory

# $(call build,PRESET,FOLDER)
build = cmake --preset $(1) $(CMAKE_ARGS) && MAKEFLAGS=-s cmake --build $(2) --parallel $(JOBS)
# $(call run_tests,FOLDER,CTEST OPTIONS)
run_tests = ctest --test-dir $(1) --output-on-failure --no-tests=error $(2) && \
	$(VENV)/bin/pytest --build=$(1) --numprocesses=$(PYTEST_JOBS) --maxprocesses=4 --ignore=tests/python
# $(call install_wheel,FOLDER)
install_wheel = scripts/build-wheel $(1) $(VENV) && \
	$(VENV)/bin/pip install --quiet --no-deps --force-reinstall $(1)/wheel/*.whl

.PHONY: all demo wheel test test-slow test-clang test-aarch64 sanitize fuzz lint bench report clean

all:
	$(call build,default,build)

demo:
	@scripts/install-packages build
	$(call build,demo,build)
ifdef FILE
	build/bintally hist "$(FILE)" --format plot
else
	build/bintally generate --n 1e7 --dtype f32 --dist normal --range -4:4 -o build/demo.npy
	build/bintally hist build/demo.npy --format plot
endif

wheel:
	@scripts/install-packages build python
	python3 -m venv build-wheel/venv
	build-wheel/venv/bin/pip install --quiet -r python/requirements.txt
	$(call build,wheel,build-wheel)
	scripts/build-wheel build-wheel build-wheel/venv

test:
	@scripts/install-packages build test
	@$(MAKE) $(VENV)/installed
	$(call build,test,build-test)
	$(call run_tests,build-test,--label-exclude slow)
	$(call install_wheel,build-test)
	$(VENV)/bin/pytest --build=build-test --numprocesses=$(PYTEST_JOBS) --maxprocesses=4 tests/python

# More than 2^32 samples, 2^28 bins, and pip's own build. Needs 8 GB of memory.
test-slow:
	@scripts/install-packages build test
	$(call build,test,build-test)
	ctest --test-dir build-test --output-on-failure --no-tests=error --label-regex slow
	@$(MAKE) $(VENV)/installed
	$(VENV)/bin/pytest tests/python/from_source.py

test-clang:
	@scripts/install-packages build test clang
	@$(MAKE) $(VENV)/installed
	$(call build,clang,build-clang)
	$(call run_tests,build-clang,--label-exclude slow --parallel $(JOBS))

test-aarch64:
	@scripts/install-packages build aarch64
	$(call build,aarch64,build-aarch64)
	ctest --test-dir build-aarch64 --output-on-failure --no-tests=error --label-exclude slow \
		--parallel $(JOBS)

sanitize:
	@scripts/install-packages build test
	@$(MAKE) $(VENV)/installed
	$(call build,sanitize,build-sanitize)
	$(call run_tests,build-sanitize,--label-exclude slow --parallel $(JOBS))

# The same inputs every time, unless SEED is given.
RUNS ?= 20000
SEED ?= 1
fuzz:
	@scripts/install-packages build clang
	cmake --preset fuzz
	MAKEFLAGS=-s cmake --build build-fuzz --parallel $(JOBS) --target bintally_cli fuzz_parsers
	scripts/fuzz build-fuzz $(RUNS) $(SEED)

lint:
	@scripts/install-packages build test bench lint
	@$(MAKE) $(VENV)/installed
	cmake --preset lint
	PATH="$(CURDIR)/$(VENV)/bin:$$PATH" scripts/lint build-lint

# docs/performance.md lists the TABLEs and their ARGS.
TABLE ?= all
bench:
	@scripts/install-packages build test bench
	@$(MAKE) $(VENV)/installed
	$(VENV)/bin/pip install --quiet -r bench/requirements.txt
	$(call build,bench,build-bench)
	$(call install_wheel,build-bench)
	PYTHONPATH=bench $(VENV)/bin/python -m scoreboard $(TABLE) $(ARGS)

# Rewrites the tables and the chart in docs/.
RESULTS ?= build-bench/results
report:
	PYTHONPATH=bench $(VENV)/bin/python -m scoreboard.report $(RESULTS)

$(VENV)/installed: tests/requirements.txt python/requirements.txt
	@echo "Installing the Python packages of $< into $(VENV)"
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet -r $<
	@touch $@

clean:
	rm -rf build build-*/
