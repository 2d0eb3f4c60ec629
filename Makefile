# The front door. CMake does the work; docs/contributing.md lists the targets.
JOBS ?= $(shell nproc)
# A compiler that we have not met may have new warnings.
WERROR ?= $(shell grep -qsE '^1[23]\.' /etc/debian_version && echo ON || echo OFF)
PREFIX ?= /usr/local
BUILD = cmake --build build -j $(JOBS) --target
export CCACHE_BASEDIR := $(CURDIR)
MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: all setup setup-test setup-dev build/patlab target install package test check-patterns check-live
.PHONY: check-programs check-sanitizers check-install validate corpus pictures bench lint format clean

all: build/build.ninja
	@$(BUILD) all

setup:
	@ci/setup run library build

setup-test:
	@ci/setup run library build test

setup-dev:
	@ci/setup run library build test dev

build/build.ninja: | setup
	@cmake -S . -B build -G Ninja -DPATLAB_WERROR=$(WERROR) --log-level=WARNING

build/patlab: build/build.ninja
	@$(BUILD) patlab

target: build/build.ninja
	@$(BUILD) $(T)

install: all
	@cmake --install build --prefix '$(PREFIX)' >/dev/null

package: all
	@ci/setup package
	@$(BUILD) package

test: setup-test all
	@$(BUILD) tests
	@ctest --test-dir build -j $(JOBS) --timeout 300 --output-on-failure --no-tests=error --progress

ON_THIS_KERNEL = $(filter-out 0,$(HERE))
# A whole check needs the guest, which is made while the rest compiles.
check-patterns: build/build.ninja
	@$(if $(ON_THIS_KERNEL)$(PATTERNS)$(KERNEL),,$(BUILD) prepare-guest)
	@$(BUILD) all $(if $(ON_THIS_KERNEL)$(PATTERNS)$(KERNEL),,guest)
	@$(if $(ON_THIS_KERNEL),test ! -e /etc/patlab-disposable || ci/setup here)
	@build/patlab check $(PATTERNS) $(if $(ON_THIS_KERNEL),--here) $(if $(SEED),--seed $(SEED)) \
	  $(if $(KERNEL),--kernel '$(KERNEL)')

check-live: setup-dev all
	@ci/live/run

check-programs: setup-dev all
	@ci/programs/run

check-sanitizers: setup-test all
	@ci/sanitize

check-install:
	@ci/install/run bookworm
	@ci/install/run trixie

validate: build/patlab
	@build/patlab validate

corpus: setup-dev all
	@ci/record-corpus

pictures: setup-dev build/patlab
	@ci/draw-pictures

bench: setup-dev all
	@$(BUILD) benchmarks
	@ci/bench/run

lint: setup-dev
	@ci/lint

format:
	@ci/lint --format

clean:
	rm -rf build
