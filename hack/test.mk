# `make test [UPSTREAM=dir] [ONLY=regex]` and the set-up that it shares with the other commands.
JOBS ?= $(shell nproc)
# Builds run in a second make, so that packages are installed first and plain `make test` is parallel.
SUBMAKE_FLAGS = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))
TEST_FLAVOR ?= asan

# Programs of half a minute or so start first, so that the lanes end together. The rest follow by
# kind, the slowest kind first.
SLOW_TESTS := bad_day steps_plugin steps delete_requeue stale_knowledge diagnosis capi_delete hooks \
	leader delete_bad_input cluster.sh reply_limits simulation demo.sh force_hang steps_waiting
TESTS_BY_KIND = $(filter $(OUT)/tests/integration/%,$(TESTS)) $(wildcard tests/scripts/test_*.sh) \
	$(filter $(OUT)/tests/unit/%,$(TESTS))
FIRST_TESTS = $(foreach name,$(SLOW_TESTS),$(filter %/test_$(name),$(TESTS_BY_KIND)))
ALL_TESTS = $(FIRST_TESTS) $(filter-out $(FIRST_TESTS),$(TESTS_BY_KIND))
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
