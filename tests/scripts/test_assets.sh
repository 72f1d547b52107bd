#!/usr/bin/env bash
# hack/assets.sh, against a loopback file server laid out like the official releases.
# shellcheck source=tests/scripts/harness.sh
source tests/scripts/harness.sh

unset KUBEBUILDER_ASSETS
eval "$(grep -E '^(KUBERNETES|ETCD|HELM)_VERSION=' hack/assets.sh)"
arch=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
port=$(free_port)
export CURL_CA_BUNDLE=$suite/files.crt no_proxy='*'

openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=files \
    -addext subjectAltName=IP:127.0.0.1 -keyout "$suite/files.key" -out "$suite/files.crt" 2>/dev/null
set_limits "$suite" 120 $$
start_server "$suite" files env --chdir "$suite" openssl s_server -WWW -accept "127.0.0.1:$port" \
    -cert files.crt -key files.key
wait_until 30 grep -q ACCEPT "$suite/files.log"

publish_releases() {
    local tool release=etcd-v$ETCD_VERSION-linux-$arch
    kubernetes=$scratch/kubernetes/v$KUBERNETES_VERSION/bin/linux/$arch
    etcd=$scratch/etcd/v$ETCD_VERSION
    for tool in kube-apiserver kube-controller-manager kubectl; do
        write_program "$kubernetes/$tool" "echo downloaded $tool"
        sha256sum <"$kubernetes/$tool" | head -c 64 >"$kubernetes/$tool.sha256"
    done
    write_program "$etcd/$release/etcd" "echo downloaded etcd"
    tar -C "$etcd" -czf "$etcd/$release.tar.gz" "$release"
    echo other >"$etcd/etcd-other.zip"
    (cd "$etcd" && sha256sum etcd-other.zip "$release.tar.gz" >SHA256SUMS)
    export KUBERNETES_RELEASES=https://127.0.0.1:$port/${scratch##*/}/kubernetes
    export ETCD_RELEASES=https://127.0.0.1:$port/${scratch##*/}/etcd
    export HELM_RELEASES=https://127.0.0.1:$port/${scratch##*/}/helm
    export ASSETS_CACHE=$scratch/cache ASSETS_SOURCE=download
}

# Puts failing stand-ins for all three conda programs first on the PATH.
break_conda() {
    local conda
    for conda in micromamba mamba conda; do write_program "$scratch/bin/$conda" "exit 1"; done
    PATH=$scratch/bin:$PATH ASSETS_SOURCE=auto
}

assert_tools() {
    local tool
    for tool in etcd kube-apiserver kubectl; do assert_equal "$("$1/$tool")" "$2 $tool"; done
}

assert_nothing_cached() {
    assert_equal "$(find "$ASSETS_CACHE" -mindepth 1 ! -name '*.lock')" ""
}

test_downloads_are_kept_in_the_cache() {
    publish_releases
    folder=$(hack/assets.sh)
    assert_tools "$folder" downloaded
    rm -r "$scratch/kubernetes" "$scratch/etcd"
    assert_equal "$(hack/assets.sh 2>&1)" "$folder"
}

test_a_binary_with_a_wrong_checksum_is_refused() {
    publish_releases
    echo changed >>"$kubernetes/kubectl"
    assert_fails "wrong checksum for $KUBERNETES_RELEASES" hack/assets.sh
    assert_nothing_cached
}

test_an_archive_with_a_wrong_checksum_is_refused() {
    publish_releases
    truncate --size -1 "$etcd"/*.tar.gz
    assert_fails "wrong checksum for $ETCD_RELEASES" hack/assets.sh
    assert_nothing_cached
}

test_an_error_page_is_no_checksum() {
    publish_releases
    echo '<html>Not found</html>' >"$etcd/SHA256SUMS"
    assert_fails "holds no checksum" hack/assets.sh
    assert_nothing_cached
}

test_a_failed_download_names_the_other_ways() {
    publish_releases
    CURL_CA_BUNDLE=/dev/null assert_fails "install micromamba or set KUBEBUILDER_ASSETS" hack/assets.sh
    assert_nothing_cached
}

test_concurrent_callers_download_once() {
    publish_releases
    for caller in 1 2 3 4; do hack/assets.sh >"$scratch/$caller.out" 2>"$scratch/$caller.err" & done
    wait
    for caller in 1 2 3 4; do assert_tools "$(<"$scratch/$caller.out")" downloaded; done
    assert_equal "$(cat "$scratch"/*.err | grep -c downloading)" 3
}

test_the_first_working_conda_comes_before_downloads() {
    publish_releases
    break_conda
    for tool in etcd kube-apiserver kubectl; do
        write_program "$scratch/packaged/bin/$tool" "echo packaged $tool"
    done
    write_program "$scratch/bin/mamba" "while [[ \$1 != --prefix ]]; do shift; done" \
        "cp -r '$scratch/packaged' \"\$2\""
    assert_tools "$(hack/assets.sh)" packaged
}

test_downloads_stand_in_when_conda_fails() {
    publish_releases
    break_conda
    assert_tools "$(hack/assets.sh)" downloaded
}

publish_helm() {
    local archive=helm-v$HELM_VERSION-linux-$arch.tar.gz
    write_program "$scratch/helm/linux-$arch/helm" "echo downloaded helm"
    (cd "$scratch/helm" && tar -czf "$archive" "linux-$arch" && sha256sum "$archive" >"$archive.sha256sum")
}

test_kubebuilder_assets_comes_first() {
    publish_releases
    export KUBEBUILDER_ASSETS=$kubernetes
    write_program "$kubernetes/etcd" true
    assert_equal "$(hack/assets.sh)" "$(realpath "$kubernetes")"
    [[ ! -e $ASSETS_CACHE ]] || fail "the cache was touched"
    KUBEBUILDER_ASSETS=$scratch/typo assert_fails "is not a folder" hack/assets.sh
}

test_what_kubebuilder_assets_lacks_is_fetched() {
    publish_releases
    publish_helm
    for tool in etcd kube-apiserver kubectl; do write_program "$scratch/own/$tool" "echo own $tool"; done
    folder=$(KUBEBUILDER_ASSETS=$scratch/own hack/assets.sh --all)
    assert_tools "$folder" own
    for tool in helm kube-controller-manager; do assert_equal "$("$folder/$tool")" "downloaded $tool"; done
}

test_an_unknown_tool_is_named() {
    assert_fails "unknown tool 'halm'" hack/assets.sh halm
}

run_cases
