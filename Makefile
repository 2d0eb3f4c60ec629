# The front door. CMake does the work; docs/contributing.md lists the targets.
JOBS ?= $(shell nproc)
WERROR ?= ON
BUILD = cmake --build build -j $(JOBS) --target
export CCACHE_BASEDIR := $(CURDIR)
MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: all setup setup-dev build/patlab target test check-patterns check-live check-programs validate corpus pictures bench lint format clean

all: build/build.ninja
	@$(BUILD) all

setup:
	@ci/setup ci/packages.txt

setup-dev:
	@ci/setup ci/packages.txt ci/packages-dev.txt

build/build.ninja: | setup
	@cmake -S . -B build -G Ninja -DPATLAB_WERROR=$(WERROR) --log-level=WARNING

build/patlab: build/build.ninja
	@$(BUILD) patlab

target: build/build.ninja
	@$(BUILD) $(T)

test: setup-dev all
	@$(BUILD) tests
	@ctest --test-dir build -j $(JOBS) --timeout 300 --output-on-failure --no-tests=error --progress

ON_THIS_KERNEL = $(filter-out 0,$(HERE))
# A whole check needs the guest, which is made while the rest compiles.
check-patterns: build/build.ninja
	@$(if $(ON_THIS_KERNEL)$(PATTERNS)$(KERNEL),,$(BUILD) prepare-guest)
	@$(BUILD) all $(if $(ON_THIS_KERNEL)$(PATTERNS)$(KERNEL),,guest)
	@$(if $(ON_THIS_KERNEL),test ! -e /etc/patlab-disposable || ci/setup ci/packages-here.txt)
	@build/patlab check $(PATTERNS) $(if $(ON_THIS_KERNEL),--here) $(if $(SEED),--seed $(SEED)) \
	  $(if $(KERNEL),--kernel '$(KERNEL)')

check-live: setup-dev all
	@ci/live/run

check-programs: setup-dev all
	@ci/programs/run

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
