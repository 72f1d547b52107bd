#!/usr/bin/env bash
# deps.sh GROUP...
# Installs the Debian packages of each group in PACKAGES that are missing.
set -euo pipefail
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

declare -A PACKAGES=(
    [build]="gcc make libc6-dev libcurl4-openssl-dev libcjson-dev libmicrohttpd-dev libssl-dev
             libyaml-dev"
    [cluster]="ca-certificates curl jq openssl"
    [test]="libcmocka-dev bsdutils zsh"
    [bench]="time"
    [fuzz]="clang libclang-rt-dev"
    [package]="binutils dpkg-dev"
    [static]="gcc make libc6-dev binutils dpkg-dev debian-archive-keyring"
    [static-amd64]="gcc-x86-64-linux-gnu"
    [static-arm64]="gcc-aarch64-linux-gnu"
    [install-test]="git buildah skopeo qemu-user strace tinyproxy-bin"
    [lint]="clang clang-format clang-tidy shellcheck libcmocka-dev"
)

# The machine's own architecture needs no cross compiler.
PACKAGES[static-$(dpkg --print-architecture 2>/dev/null || true)]=gcc

installed() {
    dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

(($#)) || die "usage: deps.sh GROUP... (groups: ${!PACKAGES[*]})"
wanted=()
for group; do
    [[ -v PACKAGES[$group] ]] || die "unknown group '$group' (groups: ${!PACKAGES[*]})"
    read -rd '' -a packages <<<"${PACKAGES[$group]}" || true
    wanted+=("${packages[@]}")
done

if ! command -v dpkg-query >/dev/null; then
    say "this system has no dpkg; install its equivalents of: ${wanted[*]}"
    exit 0
fi

missing=()
for package in "${wanted[@]}"; do
    installed "$package" || missing+=("$package")
done
((${#missing[@]})) || exit 0

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
if [[ $(id -u) != 0 ]]; then
    command -v sudo >/dev/null || die "no sudo here; as root, run: apt-get install ${missing[*]}"
    apt=(sudo "${apt[@]}")
fi
say "installing ${missing[*]}"
"${apt[@]}" update >&2 || say "apt-get update failed; trying with the package lists at hand"
"${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
