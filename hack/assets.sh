#!/usr/bin/env bash
# Prints a folder that holds the tools, fetching them if need be.
#   assets.sh            etcd, kube-apiserver and kubectl
#   assets.sh --all      also helm and kube-controller-manager
#   assets.sh TOOL...    only these
# Each comes from KUBEBUILDER_ASSETS if it is there; else from conda-forge through micromamba, mamba
# or conda; else from the official releases, checked against their published checksums.
#   ASSETS_CACHE     where they are kept (~/.cache/metal-teardown)
#   ASSETS_SOURCE    auto (default), conda or download
#   KUBERNETES_RELEASES, ETCD_RELEASES, HELM_RELEASES    mirrors of the official downloads
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

KUBERNETES_VERSION=1.34.3
ETCD_VERSION=3.4.16
HELM_VERSION=3.19.0
: "${KUBERNETES_RELEASES:=https://dl.k8s.io/release}"
: "${ETCD_RELEASES:=https://github.com/etcd-io/etcd/releases/download}"
: "${HELM_RELEASES:=https://get.helm.sh}"
: "${ASSETS_SOURCE:=auto}"

# To add a tool, name it here with its conda-forge package and give it a case in download_tool.
declare -A PACKAGES=(
    [etcd]=etcd=$ETCD_VERSION
    [kube-apiserver]=kubernetes-server=$KUBERNETES_VERSION
    [kubectl]=kubernetes-client=$KUBERNETES_VERSION
    [kube-controller-manager]=kubernetes-server=$KUBERNETES_VERSION
    [helm]=kubernetes-helm=$HELM_VERSION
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
    helm)
        url=$HELM_RELEASES/helm-v$HELM_VERSION-linux-$arch.tar.gz
        download_checked "$url" "$url.sha256sum" "$2.tar.gz"
        tar -xzOf "$2.tar.gz" "linux-$arch/helm" >"$2"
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
        say "installing ${packages[*]} with $conda"
        "$conda" create --yes --quiet --prefix "$1" --override-channels --channel conda-forge \
            "${packages[@]}" >&2 && return
        say "$conda failed"
        rm -rf "$1"
    done
    return 1
}

install_from_downloads() {
    local tool
    mkdir -p "$1/bin"
    for tool in "${missing[@]}"; do
        download_tool "$tool" "$1/bin/$tool"
    done
}

# complete_folder FOLDER: adds the tools that KUBEBUILDER_ASSETS has, and checks for the others.
complete_folder() {
    local tool
    for tool in "${given[@]}"; do ln -sf "$tool" "$1"; done
    for tool in "${missing[@]}"; do
        [[ -x $1/$tool ]] || die "the installation ($1) holds no executable $tool"
    done
}

case $* in
'') set -- etcd kube-apiserver kubectl ;;
--all) set -- "${!PACKAGES[@]}" ;;
esac
own=${KUBEBUILDER_ASSETS:-}
[[ -z $own || -d $own ]] || die "KUBEBUILDER_ASSETS ($own) is not a folder"
given=() missing=() packages=()
for tool; do
    [[ -n ${PACKAGES[$tool]:-} ]] || die "unknown tool '$tool'; there are: ${!PACKAGES[*]}"
    if [[ -n $own && -x $own/$tool ]]; then
        given+=("$(realpath "$own")/$tool")
    else
        missing+=("$tool")
        [[ " ${packages[*]} " == *" ${PACKAGES[$tool]} "* ]] || packages+=("${PACKAGES[$tool]}")
    fi
done
if ((${#missing[@]} == 0)); then
    realpath "$own"
    exit
fi

cache=$(realpath -m "${ASSETS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/metal-teardown}")
# Each set of tools and versions has its own folder, so checkouts of different age can share a cache.
contents=$(printf '%s\n' "${given[@]}" "${missing[@]}" "${packages[@]}" | LC_ALL=C sort | sha256sum)
prefix=$cache/assets-${contents:0:12}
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
    complete_folder "$prefix/bin"
    touch "$prefix/complete"
fi
echo "$prefix/bin"
