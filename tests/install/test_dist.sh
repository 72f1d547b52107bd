#!/usr/bin/env bash
# The files in build/dist do the main job, as a user would install them. Run by `make test-install`.
# shellcheck source=tests/scripts/harness.sh
source tests/scripts/harness.sh
# shellcheck source=tests/install/site.sh
source tests/install/site.sh

: "${VERSION:?run make test-install}" "${ARCHS:?run make test-install}"
HOST_ARCH=$(dpkg --print-architecture)
declare -A EMULATORS=([amd64]=qemu-x86_64 [arm64]=qemu-aarch64)
dist=$PWD/build/dist
shopt -s inherit_errexit
umask 022

image_of() {
    local suffix=-$1
    echo "$dist/metal-teardown-image${suffix#-amd64}.tar"
}

# unpack_image REFERENCE FOLDER: leaves FOLDER/root and FOLDER/config.json. skopeo checks the digests.
unpack_image() {
    local layer
    mkdir -p "$2/root"
    skopeo --insecure-policy copy --quiet "$1" "dir:$2/blobs"
    skopeo inspect --config "dir:$2/blobs" >"$2/config.json"
    for layer in $(jq -r '.layers[].digest | sub(".*:"; "")' "$2/blobs/manifest.json"); do
        tar --extract --same-permissions --file "$2/blobs/$layer" --directory "$2/root"
    done
}

# describe_image FOLDER: all that a container of the unpacked image would notice.
describe_image() {
    jq -S '{architecture, os, config} | del(.config.Labels["io.buildah.version"])' "$1/config.json"
    cd "$1/root"
    find . -mindepth 1 -printf '%p %y %m %U:%G\n' | sort
    find . -type f -exec sha256sum {} + | sort
}

# Installs the chart's package over the CRDs of cluster.sh, and prints the pod that it asks for.
install_chart() {
    "$KUBEBUILDER_ASSETS/helm" upgrade --install metal-teardown "$dist/metal-teardown-$VERSION.tgz" \
        --kubeconfig "$site/kubeconfig" --namespace teardown --create-namespace --take-ownership \
        --set "metal.url=$metal_url,metal.hmac=demo-key" --set-file "metal.caBundle=$site/metal-ca.crt" \
        --set "extraArgs={--health-bind-address=$1,--metrics-bind-address=$2}" >&2
    kubectl --namespace teardown get deployment metal-teardown --output 'jsonpath={.spec.template.spec}'
}

# assert_image_tears_down ARCH SHOOT
assert_image_tears_down() {
    local health metrics pod config=$scratch/$1/config.json root=$scratch/$1/root
    local enter user command environment probe
    health=127.0.0.1:$(free_port) metrics=127.0.0.1:$(free_port)
    pod=$(install_chart "$health" "$metrics")
    unpack_image "oci-archive:$(image_of "$1"):$(jq -r '.containers[0].image' <<<"$pod")" "$scratch/$1"
    assert_equal "$(jq -r .architecture "$config")" "$1"
    user=$(jq -r .config.User "$config")
    assert_equal "$user" "$(jq -r '.securityContext | "\(.runAsUser):\(.runAsGroup)"' <<<"$pod")"
    mapfile -t command < <(jq -r --argjson pod "$pod" '
        $pod.containers[0] as $it | ($it.command // .config.Entrypoint)[], $it.args[]' "$config")
    mapfile -t environment < <(jq -r '.config.Env[]' "$config" && pod_environment "$pod" teardown)
    pod_files "$pod" teardown
    if [[ $1 == "$HOST_ARCH" ]]; then
        in_root "$user"
    else
        # The emulator needs the host's libraries, so it only looks files up in the root.
        enter=("$(command -v "${EMULATORS[$1]}")" -L "$root") command[0]=$root${command[0]}
    fi
    chmod -R a-w "$root"
    start_server "$site" controller env -i "${environment[@]}" "${enter[@]}" "${command[@]}"
    # shellcheck disable=SC2064 # root is local
    trap "stop_server '$site' controller TERM; cat '$site/controller.log'; chmod -R u+w '$root'" EXIT

    for probe in livenessProbe readinessProbe; do
        wait_until 60 curl --fail --silent --max-time 5 \
            "http://$health$(jq -r ".containers[0].$probe.httpGet.path" <<<"$pod")" || fail "$probe fails"
    done
    assert_contains "$(metal_state)" "$2-nodes"
    delete_shoot "$2"
    assert_equal "$(metal_state | grep -c -e "$2-nodes" -e "$2-id")" 0
    assert_contains "$(metal_state)" wiki-nodes
    assert_contains "$(curl --fail --silent "http://$metrics/metrics")" metal_teardown_
    if [[ $1 == "$HOST_ARCH" ]] && ((EUID == 0)); then
        assert_equal "$(stat -c %u:%g "/proc/$(cut -d' ' -f1 "$site/controller.pid")")" "$user"
    fi
}

test_the_image_tears_a_shoot_down_as_the_chart_runs_it() {
    assert_image_tears_down "$HOST_ARCH" shop
}

if [[ $ARCHS == *amd64* && $ARCHS == *arm64* ]]; then
    test_the_other_architecture_does_so_under_an_emulator() {
        local other=amd64 root=$scratch/plugin
        [[ $HOST_ARCH == arm64 ]] || other=arm64
        (assert_image_tears_down "$other" blog)
        unpack_plugin "$other"
        assert_answers env -i KUBECONFIG=/kubeconfig SSL_CERT_FILE="$site/metal-ca.crt" \
            "$(command -v "${EMULATORS[$other]}")" -L "$root" "$root/kubectl-teardown" "${ASK[@]}"
    }
fi

test_the_image_holds_the_programs_public_roots_and_their_versions() {
    local root=$scratch/root
    unpack_image "oci-archive:$(image_of "$HOST_ARCH")" "$scratch"
    assert_equal "$(cd "$root" && find . ! -type d | LC_ALL=C sort | xargs)" "$(echo ./etc/{group,passwd} \
        ./etc/ssl/certs/ca-certificates.crt ./usr/bin/{kubectl,metal}-teardown \
        ./usr/share/doc/metal-teardown/libraries.txt)"
    assert_contains "$(openssl storeutl -noout -text "$root/etc/ssl/certs/ca-certificates.crt")" 'ISRG Root X1'
    assert_equal "$(awk '$2 ~ /^[0-9]/ {print $1}' "$root"/usr/share/doc/*/libraries.txt | xargs)" \
        "ca-certificates cjson curl glibc libmicrohttpd libyaml openssl"
    assert_equal "$("$root/usr/bin/metal-teardown" --version)" \
        "metal-teardown $(jq -r '.config.Labels["org.opencontainers.image.version"]' "$scratch/config.json")"
    unpack_image "docker-archive:$(image_of "$HOST_ARCH"):metal-teardown:$VERSION" "$scratch/docker"
    diff <(describe_image "$scratch") <(describe_image "$scratch/docker")
}

# The first stage's base image needs a registry, so its last command runs here instead.
test_the_dockerfile_gives_the_same_image() {
    local label=org.opencontainers.image config=$scratch/dist/config.json
    local buildah=(buildah --root "$scratch/storage" --runroot "$scratch/run" --storage-driver vfs)
    unpack_image "oci-archive:$(image_of "$HOST_ARCH")" "$scratch/dist"
    assert_equal "$(sed -n 's/^ARG VERSION=//p' Dockerfile)" "$(sed -n 's/^VERSION := //p' Makefile)"
    VERSION=$VERSION sh -ec "$(sed -n 's/^RUN //p' Dockerfile | tail -n 1)"
    mkdir -p "$scratch/context/src/build"
    cp -a build/image "$scratch/context/src/build"
    sed '/^FROM .* AS build$/,/^$/c FROM scratch AS build\nCOPY . /' Dockerfile >"$scratch/Dockerfile"
    "${buildah[@]}" build --quiet --isolation chroot --pull-never --file "$scratch/Dockerfile" \
        --build-arg "VERSION=$VERSION" \
        --build-arg "REVISION=$(jq -r ".config.Labels[\"$label.revision\"]" "$config")" \
        --build-arg "CREATED=$(jq -r .created "$config")" \
        --tag "oci-archive:$scratch/built.tar" "$scratch/context"
    unpack_image "oci-archive:$scratch/built.tar" "$scratch/built"
    diff <(describe_image "$scratch/dist") <(describe_image "$scratch/built")
}

# The plugin can answer this only if it reaches both the cluster and metal-api.
ASK=(whois 203.0.113.20)

# assert_answers COMMAND...
assert_answers() {
    local output
    output=$("$@")
    assert_contains "$output" shoot--demo--wiki
}

# unpack_plugin ARCH: makes $root from the krew archive, a hosts file and a kubeconfig.
unpack_plugin() {
    mkdir -p "$root"
    tar -xzf "$dist/kubectl-teardown_${VERSION}_linux_$1.tar.gz" -C "$root"
    echo "127.0.0.1 $METAL_HOST" | put /etc/hosts
    put /kubeconfig <"$site/kubeconfig"
}

# ask_plugin [NAME=VALUE...]
ask_plugin() {
    local enter
    in_root 1000:1000
    "${tracer[@]}" env -i KUBECONFIG=/kubeconfig "$@" "${enter[@]}" /kubectl-teardown "${ASK[@]}"
}

test_the_plugin_runs_in_a_root_without_libraries_and_finds_its_ca_roots() {
    local root=$scratch/root bundle
    unpack_plugin "$HOST_ARCH"
    assert_fails 'no CA roots' ask_plugin
    for bundle in /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt \
        /etc/ssl/ca-bundle.pem /etc/ssl/cert.pem; do
        put "$bundle" <"$site/metal-ca.crt"
        assert_answers ask_plugin
        rm "$root$bundle"
    done
}

test_the_plugin_trusts_the_roots_that_the_environment_names() {
    local root=$scratch/root
    unpack_plugin "$HOST_ARCH"
    put /own/right.pem <"$site/metal-ca.crt"
    put /wrong.pem <"$site/ca.crt"
    openssl rehash "$root/own"
    assert_answers ask_plugin SSL_CERT_FILE=/own/right.pem
    assert_answers ask_plugin SSL_CERT_DIR=/own
    put /etc/ssl/certs/ca-certificates.crt <"$site/metal-ca.crt"
    assert_fails SSL_CERT_FILE ask_plugin SSL_CERT_FILE=/wrong.pem
    assert_fails /missing.pem ask_plugin SSL_CERT_FILE=/missing.pem
}

test_the_plugin_looks_for_no_module_that_the_host_names() {
    local root=$scratch/root tracer=(strace --follow-forks --trace %file --output "$scratch/trace")
    unpack_plugin "$HOST_ARCH"
    put /etc/ssl/cert.pem <"$site/metal-ca.crt"
    printf '%s: mdns4_minimal resolve sss files\n' hosts passwd group | put /etc/nsswitch.conf
    printf '%s\n' 'openssl_conf = init' '[init]' 'providers = list' '[list]' 'other = other' '[other]' \
        'module = /provider.so' 'activate = 1' | put /usr/lib/ssl/openssl.cnf
    assert_answers ask_plugin
    sed -i '1,/execve("\/kubectl-teardown"/d' "$scratch/trace"
    assert_contains "$(<"$scratch/trace")" /etc/hosts
    assert_equal "$(grep -E '\.so[."]|openssl\.cnf' "$scratch/trace")" ''
}

test_the_plugin_passes_a_proxy_with_a_password_and_shows_a_client_certificate() {
    local root=$scratch/root port
    unpack_plugin "$HOST_ARCH"
    port=$(free_port)
    printf '%s\n' 'Listen 127.0.0.1' "Port $port" 'BasicAuth me secret' 'Timeout 60' >"$scratch/proxy.conf"
    set_limits "$scratch" 300 "$BASHPID"
    start_server "$scratch" proxy tinyproxy -d -c "$scratch/proxy.conf"
    wait_until 30 grep -q Accepting "$scratch/proxy.log" || fail "no proxy: $(<"$scratch/proxy.log")"
    kubectl config view --raw --output json | jq --arg proxy "http://me:secret@127.0.0.1:$port" \
        --rawfile certificate "$site/client.crt" --rawfile key "$site/client.key" '
        .clusters[0].cluster += {"proxy-url": $proxy, "tls-server-name": "localhost"}
        | .users[0].user = {"client-certificate-data": $certificate | @base64,
                            "client-key-data": $key | @base64}' | put /kubeconfig
    put /etc/ssl/cert.pem <"$site/metal-ca.crt"
    assert_answers ask_plugin
    assert_contains "$(<"$scratch/proxy.log")" "CONNECT $(sed 's|https://||' "$site/server-url")"
}

test_the_krew_manifest_keeps_krews_rules_and_fits_the_archives() {
    local manifest platform arch archive
    manifest=$(kubectl label --local --filename "$dist/teardown.yaml" read=yes --output json)
    assert_equal "$(jq -r '[.apiVersion, .kind, .metadata.name, .spec.version] | join(" ")' <<<"$manifest")" \
        "krew.googlecontainertools.github.com/v1alpha2 Plugin teardown v$VERSION"
    jq -e '.spec.shortDescription | test("\\A[^\r\n]+\\z")' <<<"$manifest"
    for arch in $ARCHS; do
        archive=$dist/kubectl-teardown_${VERSION}_linux_$arch.tar.gz
        platform=$(jq --arg arch "$arch" '
            .spec.platforms[] | select(.selector == {matchLabels: {os: "linux", $arch}})' <<<"$manifest")
        assert_contains "$(jq -r .uri <<<"$platform")" "${archive##*/}"
        assert_equal "$(jq -r .sha256 <<<"$platform")  -" "$(sha256sum <"$archive")"
        assert_equal "$(tar -tvzf "$archive" | cut -c1 | sort -u)" -
        tar -xzOf "$archive" "$(jq -r .bin <<<"$platform")" | cmp - "${archive%.tar.gz}"
    done
}

test_the_static_programs_are_hardened_and_need_no_loader() {
    local arch program facts
    for arch in $ARCHS; do
        for program in "$dist"/{metal,kubectl}-teardown_"$VERSION"_linux_"$arch"; do
            facts=$(readelf --wide --program-headers --dynamic "$program")
            assert_contains "$facts" 'NOW PIE'
            assert_contains "$facts" GNU_RELRO
            assert_contains "$(grep GNU_STACK <<<"$facts")" ' RW '
            assert_equal "$(grep -E 'INTERP|NEEDED' <<<"$facts")" ''
        done
    done
}

test_every_file_has_its_checksum() {
    cd "$dist"
    sha256sum --check --quiet --strict SHA256SUMS
    assert_equal "$(awk '{print $2} END {print "SHA256SUMS"}' SHA256SUMS | sort)" "$(printf '%s\n' * | sort)"
    assert_equal "$(dpkg-deb --field "metal-teardown_${VERSION}_$HOST_ARCH.deb" Version)" "$VERSION"
}

[[ $ARCHS == *"$HOST_ARCH"* ]] || fail "ARCHS must hold this machine's architecture, $HOST_ARCH"
require_roots
start_site
run_cases
