#!/usr/bin/env bash
# promtool.sh ARGUMENT...
# Runs the promtool on PATH, or else the one from Debian's prometheus package. The package is
# unpacked, not installed: installing it would start a server on every interface.
#   PROMTOOL_CACHE   where it is kept (build/tools)
set -euo pipefail
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

! command -v promtool >/dev/null || exec promtool "$@"
cache=$(realpath -m "${PROMTOOL_CACHE:-$HACK/../build/tools}")

# Where the system's package lists are missing or stale, private ones need no root.
download() {
    local private=(-qq -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/cache")
    apt-get -qq download prometheus && return
    mkdir -p lists/partial cache
    apt-get "${private[@]}" update && apt-get "${private[@]}" download prometheus
}

fetch() (
    command -v apt-get >/dev/null || die "put promtool, which comes with Prometheus, on PATH"
    work=$(mktemp -d "$cache/fetch.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    cd "$work"
    download >log 2>&1 || die "cannot download Debian's prometheus package: $(<log)"
    dpkg-deb --fsys-tarfile prometheus_*.deb | tar -x ./usr/bin/promtool
    mv usr/bin/promtool "$cache/promtool"
)

mkdir -p "$cache"
[[ -x $cache/promtool ]] || fetch
exec "$cache/promtool" "$@"
