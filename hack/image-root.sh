#!/usr/bin/env bash
# image-root.sh STATIC ROOT
# Lays out the image's files in ROOT, from the static build in the folder STATIC.
set -euo pipefail
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

[[ $# == 2 && -n $2 ]] || die "usage: image-root.sh STATIC ROOT"
static=$1 root=$2
[[ -f $static/libraries.txt ]] || die "nothing is built in $static; run \`make static\`"
umask 022
rm -rf "$root"
install -D -t "$root/usr/bin" "$static"/bin/{metal,kubectl}-teardown
install -D -m 644 -t "$root/etc/ssl/certs" "$static/ca-certificates.crt"
install -D -m 644 -t "$root/usr/share/doc/metal-teardown" "$static/libraries.txt"
printf '%s\n' root:x:0:0::/:/sbin/nologin nonroot:x:65532:65532::/:/sbin/nologin >"$root/etc/passwd"
printf '%s\n' root:x:0: nonroot:x:65532: >"$root/etc/group"
find "$root" -type d -exec chmod g-s {} +
