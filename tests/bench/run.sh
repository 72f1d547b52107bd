#!/usr/bin/env bash
# run.sh [REGEX]
# Runs each matching benchmark against a cluster of its own, then prints all figures as one Markdown
# table. Fails if a benchmark breaks or misses its target.
set -euo pipefail
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/../../hack/lib.sh"
cd "$(dirname "$0")/../.."

program=build/tests/bench/bench
names=$("$program" | grep -E -e "${1:-}") || die "ONLY matches none of: $("$program" | xargs)"
KUBEBUILDER_ASSETS=$(hack/assets.sh --all)
work=$(mktemp -d)
export KUBEBUILDER_ASSETS TEST_BIN=$PWD/build/bin TEST_CLUSTER=$work/cluster no_proxy='*' NO_PROXY='*'
unset KUBECONFIG CMOCKA_MESSAGE_OUTPUT TEST_FILTER UPSTREAM
trap 'hack/cluster.sh down "$TEST_CLUSTER"; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

broken=()
for name in $names; do
    say "$name (load average $(cut -d' ' -f1 /proc/loadavg), $SECONDS s so far)"
    CLUSTER_OWNER=$$ hack/cluster.sh up "$TEST_CLUSTER"
    "$program" "$name" | tee -a "$work/output" || broken+=("$name")
    hack/cluster.sh down "$TEST_CLUSTER"
done

printf '\n%s cores (%s), %s s in all\n\n' "$(nproc)" "$(uname -m)" "$SECONDS"
echo '| Work | Figure | Baseline | Ratio | Target | Holds |'
echo '|---|---|---|---|---|---|'
grep '^| ' "$work/output" || true
((${#broken[@]} == 0)) || die "did not finish: ${broken[*]}"
! grep -q '| NO |$' "$work/output" || die "a target does not hold"
