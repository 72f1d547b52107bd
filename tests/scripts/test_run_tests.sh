#!/usr/bin/env bash
# hack/run-tests.sh must never count a broken program as passed.
# shellcheck source=tests/scripts/harness.sh
source tests/scripts/harness.sh

PASS="echo '[ RUN      ] a'; echo '[       OK ] a'"
BEGIN="echo '[ RUN      ] b'"

# run LINE...: runs a program of these lines beside one with a passing case.
run() {
    write_program "$scratch/unit/good" "$PASS"
    write_program "$scratch/unit/subject" "$@"
    TEST_LOGS=$scratch/logs hack/run-tests.sh "$scratch/unit/good" "$scratch/unit/subject"
}

test_cases_are_counted_across_programs() {
    output=$(run "$PASS" "$PASS")
    assert_equal "${output##*$'\n'}" "3 passed, 0 failed"
}

test_a_failed_case_counts_once_and_shows_its_output() {
    assert_fails $'the reason\n[  FAILED  ] b\n[  FAILED  ] b\n\n2 passed, 1 failed' \
        run "$PASS" "$BEGIN" "echo the reason" "printf '[  FAILED  ] b\n%.0s' 1 2"
}

test_a_bad_exit_after_passing_cases_fails() {
    assert_fails "2 passed, 1 failed" run "$PASS" "exit 23"
}

test_a_program_without_cases_fails() {
    assert_fails "ran no case" run true
}

test_skipped_cases_are_shown() {
    output=$(run "$BEGIN" "printf '[  SKIPPED ] b\n%.0s' 1 2")
    assert_contains "$output" "1 passed, 0 failed, 1 skipped"
}

test_a_hanging_program_times_out() {
    TEST_TIMEOUT=1 assert_fails "timed out" run "$BEGIN" "sleep 60"
}

test_what_a_program_leaves_running_is_ended() {
    run "$PASS" "source hack/lib.sh" "sleep 60 &" "process_identity \$! >'$scratch/left.pid'" >/dev/null
    [[ -s $scratch/left.pid ]] || fail "nothing was left running"
    wait_until 10 server_stopped "$scratch" left
}

test_running_nothing_fails() {
    assert_fails "no test program" hack/run-tests.sh
}

run_cases
