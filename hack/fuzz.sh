#!/usr/bin/env bash
# fuzz.sh BUILD-FOLDER SECONDS [PATTERN]
# Runs each built fuzz target whose name matches. Corpora, logs and findings stay in BUILD-FOLDER.
set -euo pipefail
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

(($# >= 2)) || die "usage: fuzz.sh BUILD-FOLDER SECONDS [PATTERN]"
out=$1 seconds=$2 pattern=${3:-.}
# libFuzzer reads 0 as "for ever".
[[ $seconds =~ ^[1-9][0-9]*$ ]] || die "FUZZ_SECONDS must be a whole number above 0, not '$seconds'"

passed=0 failed=0
for source in tests/fuzz/fuzz_*.c; do
    name=$(basename "$source" .c)
    name=${name#fuzz_}
    [[ $name =~ $pattern ]] || continue
    log=$out/logs/$name.log
    mkdir -p "$out/corpus/$name" "$out/logs" "$out/findings"
    if "$out/${source%.c}" -max_total_time="$seconds" -timeout=25 -max_len=8192 -close_fd_mask=3 \
        -artifact_prefix="$out/findings/$name-" "$out/corpus/$name" "tests/fuzz/seeds/$name" \
        >"$log" 2>&1; then
        echo "ok   $name: $(tail -n 1 "$log")"
        passed=$((passed + 1))
    else
        echo "FAIL $name; to repeat it, give $out/${source%.c} the file named below"
        grep -v '^#[0-9]' "$log" | tail -n 80
        failed=$((failed + 1))
    fi
done
((passed + failed)) || die "no fuzz target matches '$pattern'"
echo "fuzz: $passed targets passed, $failed failed"
((failed == 0))
