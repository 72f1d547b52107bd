# What the release's programs run against: a cluster with the demo's shoots, a metal-api behind TLS
# and a host name, and folders that stand in for a container's root. Source it after harness.sh.
# shellcheck shell=bash disable=SC2154 # harness.sh sets suite and scratch

METAL_HOST=metal-api.test
site=$suite/site

kubectl() {
    "$KUBEBUILDER_ASSETS/kubectl" --kubeconfig "$site/kubeconfig" --cache-dir "$site/cache" "$@"
}

# new_certificate NAME OPTION...
new_certificate() {
    local output
    output=$(openssl req -x509 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
        -keyout "$site/$1.key" -out "$site/$1.crt" -subj "/CN=$1" "${@:2}" 2>&1) || fail "$output"
}

start_site() {
    CLUSTER_OWNER=$$ hack/cluster.sh up "$site"
    new_certificate metal-ca -addext basicConstraints=critical,CA:TRUE
    new_certificate metal -CA "$site/metal-ca.crt" -CAkey "$site/metal-ca.key" \
        -addext "subjectAltName=DNS:$METAL_HOST"
    start_server "$site" mock build/bin/metal-api-mock --state hack/demo/metal.json \
        --tls-cert "$site/metal.crt" --tls-key "$site/metal.key" --url-file "$site/mock-url"
    wait_until 60 test -e "$site/mock-url" || fail "no mock: $(<"$site/mock.log")"
    metal_port=$(sed 's/.*://' "$site/mock-url")
    metal_url=https://$METAL_HOST:$metal_port
    create_shoot shop 10.0.1.0/24
    create_shoot blog 10.0.2.0/24
    create_shoot wiki 10.0.3.0/24
}

# create_shoot NAME NODE-CIDR
create_shoot() {
    sed "s|SHOOT_NAME|$1|g; s|NODE_CIDR|$2|; s|METAL_URL|$metal_url|" hack/demo/shoot.yaml |
        kubectl create --validate=false --filename - >/dev/null
}

# As gardenlet does it.
delete_shoot() {
    kubectl patch clusters.extensions.gardener.cloud "shoot--demo--$1" --type merge --patch "$(jq -n '
        {spec: {shoot: {metadata: {deletionTimestamp: now | todate},
                        status: {lastOperation: {type: "Delete", state: "Processing"}}}}}')"
    kubectl --namespace "shoot--demo--$1" delete infrastructure "$1" --timeout 120s
}

metal_state() {
    curl --fail --silent --show-error --cacert "$site/metal-ca.crt" \
        --resolve "$METAL_HOST:$metal_port:127.0.0.1" "$metal_url/mock/state"
}

# put PATH: writes standard input to that path in $root.
put() {
    mkdir -p "$root${1%/*}"
    cat >"$root$1"
}

# in_root UID:GID: sets `enter` to the words that run a command in $root as that user. The root has
# no /proc and no /dev. Without root's rights, a user namespace has to do.
in_root() {
    enter=("$(command -v unshare)" --root "$root" --wd /)
    if ((EUID == 0)); then
        enter+=(--setuid "${1%:*}" --setgid "${1#*:}")
    else
        enter+=(--map-user "${1%:*}" --map-group "${1#*:}")
    fi
}

require_roots() {
    ((EUID == 0)) || unshare --map-root-user --root / true ||
        fail "these tests change the root folder, which needs root or unprivileged user namespaces;" \
            "run \`sudo make test-install\`"
}

# pod_files POD-SPEC NAMESPACE: puts into $root what the kubelet would mount.
pod_files() {
    local account=/var/run/secrets/kubernetes.io/serviceaccount path map key
    kubectl --namespace "$2" create token "$(jq -r .serviceAccountName <<<"$1")" | put $account/token
    put $account/ca.crt <"$site/ca.crt"
    printf %s "$2" | put $account/namespace
    echo "127.0.0.1 $METAL_HOST" | put /etc/hosts
    while read -r path map; do
        map=$(kubectl --namespace "$2" get configmap "$map" --output json)
        for key in $(jq -r '.data | keys[]' <<<"$map"); do
            jq -j --arg key "$key" '.data[$key]' <<<"$map" | put "$path/$key"
        done
    done < <(jq -r '.volumes[]? as $volume | .containers[0].volumeMounts[]
        | select(.name == $volume.name) | "\(.mountPath) \($volume.configMap.name)"' <<<"$1")
}

# pod_environment POD-SPEC NAMESPACE: prints what the kubelet would set.
pod_environment() {
    local url
    url=$(<"$site/server-url")
    printf '%s\n' KUBERNETES_SERVICE_HOST=127.0.0.1 "KUBERNETES_SERVICE_PORT=${url##*:}"
    kubectl --namespace "$2" get secrets --output json | jq -r --argjson pod "$1" '
        .items[] as $secret | $pod.containers[0].env[]? | .valueFrom.secretKeyRef as $wanted
        | select($wanted.name == $secret.metadata.name)
        | "\(.name)=\($secret.data[$wanted.key] // empty | @base64d)"'
}
