#!/usr/bin/env bash
# run-tests.sh PROGRAM...
# Runs test programs from the repository's root, several at a time, and counts their cases by
# cmocka's markers. Each lane runs one program after another, and starts an API server of its own
# for the first that lies in a folder named integration.
#   TEST_BIN       the folder of the built programs (build/asan/bin)
#   TEST_JOBS      lanes (6); tests mostly wait, so more lanes than cores pay off
#   TEST_TIMEOUT   seconds for one program (240)
#   TEST_LOGS      where each program's output is kept (build/test-logs)
set -euo pipefail
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

(($#)) || die "no test program to run"
if [[ -n ${UPSTREAM:-} ]]; then
    [[ -d $UPSTREAM ]] || die "UPSTREAM ($UPSTREAM) is not a folder"
    UPSTREAM=$(realpath "$UPSTREAM")
else
    unset UPSTREAM
fi
KUBEBUILDER_ASSETS=$("$HACK/assets.sh" --all)
cd "$HACK/.."
TEST_BIN=$(realpath -m "${TEST_BIN:-build/asan/bin}")
export KUBEBUILDER_ASSETS TEST_BIN
# Recording the stack of every allocation, and keeping 256 MB of freed memory, cost much of the
# programs' time. For a report with whole stacks, run again with ASAN_OPTIONS=malloc_context_size=30.
export ASAN_OPTIONS=malloc_context_size=2:quarantine_size_mb=32${ASAN_OPTIONS:+:$ASAN_OPTIONS}
export UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1}
# Tests reach only their own servers, whatever the caller's environment points at.
export no_proxy='*' NO_PROXY='*'
unset KUBECONFIG KUBERNETES_SERVICE_HOST KUBERNETES_SERVICE_PORT TEST_CLUSTER "${!METAL_API_@}" \
    CMOCKA_MESSAGE_OUTPUT MAKEFLAGS
: "${TEST_JOBS:=6}" "${TEST_TIMEOUT:=240}" "${TEST_LOGS:=build/test-logs}"
[[ $TEST_JOBS =~ ^[1-9][0-9]*$ ]] || die "TEST_JOBS must be a positive number, not '$TEST_JOBS'"

programs=("$@")
mkdir -p "$TEST_LOGS"
work=$(mktemp -d)

name_of() {
    local folder=${1%/*}
    echo "${folder##*/}/${1##*/}"
}

log_of() {
    local name
    name=$(name_of "$1")
    echo "$TEST_LOGS/${name/\//-}.log"
}

# Also replaces a cluster that an earlier program left broken.
ensure_cluster() {
    hack/cluster.sh ready "$1" && return
    hack/cluster.sh down "$1"
    CLUSTER_OWNER=$$ hack/cluster.sh up "$1"
}

# run_program PROGRAM CLUSTER
run_program() {
    local settings=() status=0
    if [[ $1 == */integration/* ]]; then
        ensure_cluster "$2" || return
        settings=("TEST_CLUSTER=$2")
    fi
    # timeout leads a process group, which takes in whatever the program leaves running.
    env "${settings[@]}" timeout --kill-after 5 "$TEST_TIMEOUT" "$1" </dev/null &
    group=$!
    wait "$group" || status=$?
    end_group
    return "$status"
}

end_group() {
    [[ -z $group ]] || kill -KILL -- "-$group" 2>/dev/null || true
    group=
}

# count_cases LOG STATUS: prints passed, failed and skipped. A case that began and did not end well
# has failed; so has a program that exits badly (a leak report comes last) or runs no case.
count_cases() {
    awk -v status="$2" '
        /\[ RUN      \] / { began++; open = 1 }
        /\[       OK \] / && open { passed++; open = 0 }
        /\[  SKIPPED \] / && open { skipped++; open = 0 }
        END {
            failed = began - passed - skipped
            if (!failed && (status || !began)) failed = 1
            print passed + 0, failed, skipped + 0
        }' "$1"
}

# run_and_record INDEX CLUSTER
run_and_record() {
    local program=${programs[$1]} log began=$SECONDS status=0 passed failed skipped verdict=ok note=
    log=$(log_of "$program")
    run_program "$program" "$2" >"$log" 2>&1 || status=$?
    read -r passed failed skipped < <(count_cases "$log" "$status")
    echo "$passed $failed $skipped" >"$work/$1/counts"
    ((!skipped)) || note=", $skipped skipped"
    ((!failed)) || verdict=FAIL note+=", $failed failed, exit status $status"
    ((status != 124)) || note+=", timed out"
    ((status || passed + skipped)) || note+=", ran no case"
    printf '%-4s %-44s %3d s  %d passed%s\n' "$verdict" "$(name_of "$program")" \
        $((SECONDS - began)) "$passed" "$note"
}

run_lane() {
    local index
    group='' cluster=$work/cluster-$1
    trap 'end_group; hack/cluster.sh down "$cluster"' EXIT
    trap 'exit 1' TERM
    for index in "${!programs[@]}"; do
        # Whichever lane makes the folder has the program.
        if mkdir "$work/$index" 2>/dev/null; then run_and_record "$index" "$cluster"; fi
    done
}

summarise() {
    local index passed failed skipped all_passed=0 all_failed=0 all_skipped=0 note=
    for index in "${!programs[@]}"; do
        passed=0 failed=1 skipped=0
        [[ ! -e $work/$index/counts ]] || read -r passed failed skipped <"$work/$index/counts"
        if ((failed)); then
            printf '\n===== %s\n' "${programs[index]}"
            cat "$(log_of "${programs[index]}")" || true
        fi
        ((all_passed += passed, all_failed += failed, all_skipped += skipped, 1))
    done
    ((!all_skipped)) || note=", $all_skipped skipped"
    printf '\n%d passed, %d failed%s\n' "$all_passed" "$all_failed" "$note"
    ((!all_failed))
}

trap 'jobs -pr | xargs -r kill; wait; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM
for ((lane = 1; lane <= TEST_JOBS; lane++)); do
    run_lane "$lane" &
done
wait
summarise
