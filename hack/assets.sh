#!/usr/bin/env bash
# Prints the folder that holds etcd, kube-apiserver and kubectl, fetching them if need be:
# KUBEBUILDER_ASSETS if set; else conda-forge through micromamba, mamba or conda; else the official
# releases, checked against their published checksums.
#   ASSETS_CACHE                            where they are kept (~/.cache/metal-teardown)
#   ASSETS_SOURCE                           auto (default), conda or download
#   KUBERNETES_RELEASES, ETCD_RELEASES      mirrors of the official downloads
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

KUBERNETES_VERSION=1.34.3
ETCD_VERSION=3.4.16
: "${KUBERNETES_RELEASES:=https://dl.k8s.io/release}"
: "${ETCD_RELEASES:=https://github.com/etcd-io/etcd/releases/download}"
: "${ASSETS_SOURCE:=auto}"

# To add a tool, name it here with its conda-forge package and give it a case in download_tool.
declare -A TOOLS=(
    [etcd]=etcd=$ETCD_VERSION
    [kube-apiserver]=kubernetes-server=$KUBERNETES_VERSION
    [kubectl]=kubernetes-client=$KUBERNETES_VERSION
)

# download_tool TOOL PATH
download_tool() {
    local arch release url
    arch=$(architecture)
    case $1 in
    kube*)
        url=$KUBERNETES_RELEASES/v$KUBERNETES_VERSION/bin/linux/$arch/$1
        download_checked "$url" "$url.sha256" "$2"
        ;;
    etcd)
        url=$ETCD_RELEASES/v$ETCD_VERSION release=etcd-v$ETCD_VERSION-linux-$arch
        download_checked "$url/$release.tar.gz" "$url/SHA256SUMS" "$2.tar.gz"
        tar -xzOf "$2.tar.gz" "$release/etcd" >"$2"
        rm "$2.tar.gz"
        ;;
    *) die "no download is known for $1" ;;
    esac
    chmod +x "$2"
}

architecture() {
    case $(uname -m) in
    x86_64) echo amd64 ;;
    aarch64) echo arm64 ;;
    *) die "no downloads for $(uname -m); set KUBEBUILDER_ASSETS" ;;
    esac
}

fetch() {
    curl --fail --silent --show-error --location --proto-redir =https --connect-timeout 20 \
        --speed-limit 1000 --speed-time 60 "$1" ||
        die "cannot download $1; install micromamba or set KUBEBUILDER_ASSETS"
}

# download_checked URL CHECKSUMS-URL PATH. The checksum file holds a bare sum, or sums and names.
download_checked() {
    local want got
    say "downloading $1"
    want=$(fetch "$2" | awk -v name="${1##*/}" 'NF == 1 || $2 == name || $2 == "*" name {print $1}')
    [[ $want =~ ^[0-9a-f]{64}$ ]] || die "$2 holds no checksum for ${1##*/}"
    fetch "$1" >"$3"
    got=$(sha256sum <"$3")
    [[ ${got%% *} == "$want" ]] || die "wrong checksum for $1: got ${got%% *}, published is $want"
}

install_from_conda() {
    local conda
    for conda in micromamba mamba conda; do
        command -v "$conda" >/dev/null || continue
        say "installing ${TOOLS[*]} with $conda"
        "$conda" create --yes --quiet --prefix "$1" --override-channels --channel conda-forge \
            "${TOOLS[@]}" >&2 && return
        say "$conda failed"
        rm -rf "$1"
    done
    return 1
}

install_from_downloads() {
    local tool
    mkdir -p "$1/bin"
    for tool in "${!TOOLS[@]}"; do
        download_tool "$tool" "$1/bin/$tool"
    done
}

require_tools() {
    local tool
    for tool in "${!TOOLS[@]}"; do
        [[ -x $1/$tool ]] || die "$2 ($1) holds no executable $tool"
    done
}

if [[ -n ${KUBEBUILDER_ASSETS:-} ]]; then
    require_tools "$KUBEBUILDER_ASSETS" KUBEBUILDER_ASSETS
    realpath "$KUBEBUILDER_ASSETS"
    exit
fi

cache=$(realpath -m "${ASSETS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/metal-teardown}")
# Each set of tools and versions has its own folder, so checkouts of different age can share a cache.
prefix=$cache/assets-$(printf '%s\n' "${!TOOLS[@]}" "${TOOLS[@]}" | LC_ALL=C sort | sha256sum | cut -c-12)
mkdir -p "$cache"
exec 9>"$prefix.lock"
flock 9

if [[ ! -e $prefix/complete ]]; then
    rm -rf "$prefix"
    trap '[[ -e $prefix/complete ]] || rm -rf "$prefix"' EXIT
    case $ASSETS_SOURCE in
    auto) install_from_conda "$prefix" || install_from_downloads "$prefix" ;;
    conda) install_from_conda "$prefix" || die "no working micromamba, mamba or conda" ;;
    download) install_from_downloads "$prefix" ;;
    *) die "ASSETS_SOURCE must be auto, conda or download, not '$ASSETS_SOURCE'" ;;
    esac
    require_tools "$prefix/bin" "the installation"
    touch "$prefix/complete"
fi
echo "$prefix/bin"
