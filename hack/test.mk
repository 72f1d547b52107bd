# `make test [UPSTREAM=dir] [ONLY=regex]` and the set-up that it shares with the other commands.
JOBS ?= $(shell nproc)
# Builds run in a second make, so that packages are installed first and plain `make test` is parallel.
SUBMAKE_FLAGS = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))
TEST_FLAVOR ?= asan

# The slowest kind comes first, so that the lanes end together.
ALL_TESTS = $(filter $(OUT)/tests/integration/%,$(TESTS)) $(wildcard tests/scripts/test_*.sh) \
	$(filter $(OUT)/tests/unit/%,$(TESTS))
CHOSEN_TESTS = $(shell printf '%s\n' $(ALL_TESTS) | grep -E -e '$(value ONLY)')

.PHONY: deps test run-tests

deps:
	@hack/deps.sh build

test:
	@hack/deps.sh build cluster test
	@hack/assets.sh --all >/dev/null
	@$(MAKE) $(SUBMAKE_FLAGS) FLAVOR=$(TEST_FLAVOR) run-tests

run-tests: $(PROGRAMS) $(CHOSEN_TESTS)
	@UPSTREAM='$(UPSTREAM)' TEST_BIN=$(OUT)/bin hack/run-tests.sh $(CHOSEN_TESTS)
