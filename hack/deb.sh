#!/usr/bin/env bash
# deb.sh VERSION WORK OUTPUT
# Packs the files installed in WORK/debian/metal-teardown into a package in the folder OUTPUT.
#   DEB_MAINTAINER   the package's Maintainer field
set -euo pipefail
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

(($# == 3)) || die "usage: deb.sh VERSION WORK OUTPUT"
version=$1 output=$(realpath "$3") root=debian/metal-teardown
[[ -d $2/$root/usr/bin ]] || die "nothing is installed in $2/$root; run \`make deb\`"
cd "$2"
umask 022

programs=("$root"/usr/bin/{metal,kubectl}-teardown)
strip --remove-section=.comment "${programs[@]}"
find "$root" -path '*/share/man/*' -type f -exec gzip -9n {} +
mkdir -p "$root/DEBIAN"
find "$root" -type d -exec chmod u=rwx,go=rx,g-s {} +

# dpkg-shlibdeps runs only inside a source package.
printf 'Source: metal-teardown\n\nPackage: metal-teardown\nArchitecture: any\n' >debian/control
libraries=$(dpkg-shlibdeps -O "${programs[@]}" | sed -n 's/^shlibs:Depends=//p')
architecture=$(dpkg --print-architecture)

# Without ca-certificates, no metal-api with a public certificate could be verified.
cat >"$root/DEBIAN/control" <<CONTROL
Package: metal-teardown
Version: $version
Architecture: $architecture
Maintainer: ${DEB_MAINTAINER:-metal-teardown maintainers <root@localhost>}
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: $libraries, ca-certificates
Section: admin
Priority: optional
Description: give back what a deleted Kubernetes cluster held on metal-stack
 A Kubernetes controller that frees a deleted cluster's IP addresses, egress
 tags, private networks and webhook configurations.
CONTROL
(cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)

dpkg-deb --root-owner-group --build "$root" "$output/metal-teardown_${version}_$architecture.deb"
