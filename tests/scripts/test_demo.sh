#!/usr/bin/env bash
# hack/demo.sh, with the programs under test. The demo checks its own end state.
# shellcheck source=tests/scripts/harness.sh
source tests/scripts/harness.sh

nothing_runs_in() {
    ! grep -qsFf <(echo "$1/") /proc/[0-9]*/cmdline
}

# On one line, without what differs between two runs: times, ports, and the hash in a record's name.
flatten() {
    sed -E 's/-[0-9a-f]{10}\b/-HASH/; s/[0-9]{4}-[0-9-]{5}T[0-9:]{8}Z/TIME/g
            s/\b[0-9]+[smhdy]([0-9]+[smhd])?\b/AGE/g
            s/1:[0-9]+:/1:PORT:/; s/ +/ /g; s/ $//' | tr '\n' '|'
}

# Each console block of the README must stand, whole, in the demo's OUTPUT.
# shellcheck disable=SC2016 # the backticks are Markdown's
assert_shows_the_readme_examples() {
    local shown block blocks=0
    shown=$(cut -c4- <<<"$1" | flatten)
    while IFS= read -rd '' block; do
        assert_contains "$shown" "|$(printf %s "$block" | flatten)"
        blocks=$((blocks + 1))
    done < <(sed -n '/^```console$/,/^```$/{/^```console$/d; s/^```$/\x00/; p}' README.md | sed -z 's/^\n//; /^$/d')
    ((blocks >= 2)) || fail "the README has $blocks console examples"
}

test_the_demo_ends_well_as_the_readme_shows_and_stops_its_servers() {
    output=$(DEMO_DIR=$scratch DEMO_BIN=$TEST_BIN hack/demo.sh run)
    assert_contains "$output" "DELETE /v1/network/free/wiki-nodes"
    assert_contains "$output" ERR_RETRYABLE_INFRA_DEPENDENCIES
    assert_contains "$output" "metalctl network ip delete 10.0.3.50"
    assert_contains "$output" "2 Done."
    assert_shows_the_readme_examples "$output"
    assert_equal "$(grep -E 'Sanitizer|runtime error' "$scratch"/{controller,mock}.log)" ""
    wait_until 10 nothing_runs_in "$scratch"
}

run_cases
