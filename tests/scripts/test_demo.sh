#!/usr/bin/env bash
# hack/demo.sh, with the programs under test. The demo checks its own end state.
# shellcheck source=tests/scripts/harness.sh
source tests/scripts/harness.sh

nothing_runs_in() {
    ! grep -qsFf <(echo "$1/") /proc/[0-9]*/cmdline
}

test_the_demo_ends_well_and_stops_its_servers() {
    output=$(DEMO_DIR=$scratch DEMO_BIN=$TEST_BIN hack/demo.sh run)
    assert_contains "$output" "DELETE /v1/network/free/wiki-nodes"
    assert_contains "$output" ERR_RETRYABLE_INFRA_DEPENDENCIES
    assert_contains "$output" "metalctl network ip delete 10.0.3.50"
    assert_contains "$output" "2 Done."
    assert_equal "$(grep -E 'Sanitizer|runtime error' "$scratch"/{controller,mock}.log)" ""
    wait_until 10 nothing_runs_in "$scratch"
}

run_cases
