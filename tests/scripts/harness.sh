# Sourced by each test_*.sh, which defines functions named test_* and ends with run_cases. A case
# runs in a subshell under `set -e`, with a fresh folder in $scratch. Output is in cmocka's format.
# shellcheck shell=bash
set -euo pipefail
# shellcheck source=hack/lib.sh
source hack/lib.sh

# Removing this folder also stops every server that was started in it.
suite=$(mktemp -d)
trap 'rm -rf "$suite"' EXIT

fail() {
    echo "$*" >&2
    exit 1
}

assert_equal() {
    [[ $1 == "$2" ]] || fail "got '$1', expected '$2'"
}

assert_contains() {
    [[ $1 == *"$2"* ]] || fail "expected '$2' in: $1"
}

# assert_fails TEXT COMMAND...: COMMAND must fail and print TEXT.
assert_fails() {
    local output
    if output=$("${@:2}" 2>&1); then fail "expected a failure of ${*:2}, got: $output"; fi
    assert_contains "$output" "$1"
}

# write_program PATH LINE...
write_program() {
    mkdir -p "${1%/*}"
    printf '%s\n' '#!/usr/bin/env bash' "${@:2}" >"$1"
    chmod +x "$1"
}

run_cases() {
    local name status failures=0
    for name in $(compgen -A function test_); do
        echo "[ RUN      ] $name"
        scratch=$suite/$name
        mkdir "$scratch"
        # Inside a condition, bash would ignore the subshell's `set -e`.
        set +e
        (
            set -e
            "$name"
        )
        status=$?
        set -e
        if ((status)); then
            echo "[  FAILED  ] $name"
            failures=$((failures + 1))
        else
            echo "[       OK ] $name"
        fi
    done
    ((failures == 0))
}
