#!/usr/bin/env bash
# run.sh [REGEX]
# Runs each matching benchmark against a cluster of its own, then prints all figures as one Markdown
# table. Fails if a benchmark breaks or misses its target. PEER is the command of another controller,
# which gets a table of its own and fails nothing.
set -euo pipefail
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/../../hack/lib.sh"
cd "$(dirname "$0")/../.."

program=build/tests/bench/bench
# The others measure records, the collector or the plugin.
FOR_ANY_CONTROLLER='one-shoot|many-shoots|one-network|busy-project|large-shoot|idle|more-shoots|more-ips'
mapfile -t names < <("$program" | grep -E -e "${1:-}")
((${#names[@]})) || die "ONLY matches none of: $("$program" | xargs)"
KUBEBUILDER_ASSETS=$(hack/assets.sh --all)
work=$(mktemp -d)
export KUBEBUILDER_ASSETS TEST_BIN=$PWD/build/bin TEST_CLUSTER=$work/cluster no_proxy='*' NO_PROXY='*'
unset KUBECONFIG CMOCKA_MESSAGE_OUTPUT TEST_FILTER UPSTREAM
trap 'hack/cluster.sh down "$TEST_CLUSTER"; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

# run_all OUTPUT NAME...: leaves those that did not finish in `broken`.
run_all() {
    local name output=$1
    shift
    broken=()
    : >"$output"
    for name; do
        say "$name (load average $(cut -d' ' -f1 /proc/loadavg), $SECONDS s so far)"
        CLUSTER_OWNER=$$ hack/cluster.sh up "$TEST_CLUSTER"
        "$program" "$name" | tee -a "$output" || broken+=("$name")
        hack/cluster.sh down "$TEST_CLUSTER"
    done
}

# print_table TITLE OUTPUT
print_table() {
    printf '\n%s\n\n' "$1"
    echo '| Work | Figure | Baseline | Ratio | Target | Holds |'
    echo '|---|---|---|---|---|---|'
    grep '^| ' "$2" || true
}

if [[ -n ${PEER:-} ]]; then
    mapfile -t peer_names < <(printf '%s\n' "${names[@]}" | grep -xE -e "$FOR_ANY_CONTROLLER")
    BENCH_CONTROLLER=$PEER run_all "$work/peer" "${peer_names[@]}"
    peer_broken=${broken[*]}
fi
BENCH_CONTROLLER='' run_all "$work/ours" "${names[@]}"

print_table "metal-teardown, on $(nproc) cores ($(uname -m)), $SECONDS s in all" "$work/ours"
if [[ -n ${PEER:-} ]]; then
    print_table "The peer: $PEER" "$work/peer"
    [[ -z $peer_broken ]] || say "the peer did not finish: $peer_broken"
fi
((${#broken[@]} == 0)) || die "did not finish: ${broken[*]}"
! grep -q '| NO |$' "$work/ours" || die "a target does not hold"
