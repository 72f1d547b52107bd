#!/usr/bin/env bash
# Runs etcd and kube-apiserver on free loopback ports. There is no kubelet and no controller manager.
#   cluster.sh up DIR        starts an empty cluster and installs tests/crds and config/crd
#   cluster.sh restart DIR   kills kube-apiserver and starts it again, with its port and its data
#   cluster.sh ready DIR     succeeds if the cluster answers
#   cluster.sh down DIR      stops it; the logs stay
# `up` writes into DIR: kubeconfig (admin, by token), token, server-url, etcd-url, ca.crt, and
# client.crt with client.key (admin). It reads:
#   UPSTREAM           take each of tests/crds from the file of the same name in $UPSTREAM/crds
#   CLUSTER_LIFETIME   seconds after which the cluster stops by itself (3600)
#   CLUSTER_OWNER      a pid; the cluster stops when that process ends
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

START_TIMEOUT=120
UNUSED_APIS=(autoscaling/v1 autoscaling/v2 certificates.k8s.io/v1 flowcontrol.apiserver.k8s.io/v1
    resource.k8s.io/v1)

# new_certificate NAME SUBJECT OPTION... Elliptic keys are much cheaper to make and use than RSA.
new_certificate() {
    local output
    output=$(openssl req -x509 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
        -days 30 -keyout "$dir/$1.key" -out "$dir/$1.crt" -subj "${@:2}" 2>&1) || die "$output"
}

write_credentials() {
    local signed=(-CA "$dir/ca.crt" -CAkey "$dir/ca.key")
    new_certificate ca /CN=test-cluster-ca -addext basicConstraints=critical,CA:TRUE
    new_certificate server /CN=kube-apiserver "${signed[@]}" -addext extendedKeyUsage=serverAuth \
        -addext subjectAltName=IP:127.0.0.1,DNS:localhost
    new_certificate client /O=system:masters/CN=certificate-admin "${signed[@]}" \
        -addext extendedKeyUsage=clientAuth
    openssl ecparam -name prime256v1 -genkey -noout -out "$dir/service-account.key"
    openssl rand -hex 16 >"$dir/token"
    echo "$(<"$dir/token"),admin,admin,system:masters" >"$dir/tokens.csv"
}

write_kubeconfig() {
    cat >"$dir/kubeconfig" <<EOF
apiVersion: v1
kind: Config
current-context: test
clusters:
- name: test
  cluster:
    server: $(<"$dir/server-url")
    certificate-authority-data: $(base64 -w0 "$dir/ca.crt")
users:
- name: admin
  user:
    token: "$(<"$dir/token")"
contexts:
- name: test
  context:
    cluster: test
    user: admin
EOF
}

start_etcd() {
    local url peer
    url=$(<"$dir/etcd-url") peer=http://127.0.0.1:$(free_port)
    rm -rf "$dir/etcd"
    # etcd 3.4 refuses to start on arm64 without this variable.
    start_server "$dir" etcd env ETCD_UNSUPPORTED_ARCH=arm64 "$assets/etcd" --data-dir "$dir/etcd" \
        --listen-client-urls "$url" --advertise-client-urls "$url" \
        --listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" \
        --initial-cluster "default=$peer" --unsafe-no-fsync --logger zap --log-level warn
    # The API server's caches start at etcd's revision. Raising it makes version 1 always too old,
    # which is how tests provoke a real 410.
    for _ in 1 2 3; do
        wait_until "$START_TIMEOUT" curl --fail --silent --noproxy '*' --max-time 10 \
            --output /dev/null --data '{"key":"c3RhcnQ="}' "$url/v3/kv/put" ||
            fail_with_logs "etcd did not start"
    done
}

# The ServiceAccount admission plugin is off: nothing here creates a namespace's default account.
start_apiserver() {
    local url off
    url=$(<"$dir/server-url") off=$(printf '%s=false,' "${UNUSED_APIS[@]}")
    start_server "$dir" kube-apiserver env GOGC=300 "$assets/kube-apiserver" \
        --etcd-servers "$(<"$dir/etcd-url")" --etcd-count-metric-poll-period 0 \
        --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "${url##*:}" \
        --endpoint-reconciler-type none --service-cluster-ip-range 10.96.0.0/16 \
        --tls-cert-file "$dir/server.crt" --tls-private-key-file "$dir/server.key" \
        --client-ca-file "$dir/ca.crt" --token-auth-file "$dir/tokens.csv" \
        --authorization-mode RBAC --service-account-issuer https://kubernetes.default.svc \
        --service-account-key-file "$dir/service-account.key" \
        --service-account-signing-key-file "$dir/service-account.key" \
        --disable-admission-plugins ServiceAccount --allow-privileged \
        --enable-priority-and-fairness=false --profiling=false --runtime-config "${off%,}"
}

get() {
    curl --fail --silent --noproxy '*' --max-time 10 --cacert "$dir/ca.crt" \
        --cert "$dir/client.crt" --key "$dir/client.key" "$(<"$dir/server-url")$1"
}

running() {
    server_running "$dir" etcd && server_running "$dir" kube-apiserver
}

ready() {
    running && get /readyz >/dev/null && get /api/v1/namespaces/default >/dev/null
}

ready_or_dead() {
    ready || ! running || { sleep 0.2 && false; }
}

await_ready() {
    wait_until "$START_TIMEOUT" ready_or_dead && running
}

fail_with_logs() {
    tail -n 15 "$dir/etcd.log" "$dir/kube-apiserver.log" >&2
    die "$1; the logs are in $dir"
}

# served GROUP/VERSION PLURAL: discovery lags behind the resource itself, and clients need both.
served() {
    get "/apis/$1/$2?limit=1" >/dev/null && [[ $(get "/apis/$1") == *"\"$2\""* ]]
}

kubectl() {
    "$assets/kubectl" --kubeconfig "$dir/kubeconfig" --cache-dir "$dir/kubectl-cache" "$@"
}

await_crds() {
    local api plural
    while read -r api plural; do
        wait_until 60 served "$api" "$plural" || fail_with_logs "$api does not serve $plural"
    done <"$dir/crds"
}

find_crds() {
    crd_files=(--filename "$HACK/../config/crd")
    local file
    for file in "$HACK"/../tests/crds/*.yaml; do
        [[ -z ${UPSTREAM:-} ]] || file=$UPSTREAM/crds/${file##*/}
        [[ -f $file ]] || die "UPSTREAM is set, but there is no $file"
        crd_files+=(--filename "$file")
    done
}

install_crds() {
    local version='{.spec.versions[?(@.storage==true)].name}'
    kubectl create --validate=false "${crd_files[@]}" \
        --output "jsonpath={.spec.group}/$version {.spec.names.plural}{'\n'}" >"$dir/crds"
    await_crds
}

down() {
    stop_server "$dir" kube-apiserver
    stop_server "$dir" etcd
    if [[ -e $dir/etcd-url ]]; then rm -rf "$dir/etcd"; fi
}

up() {
    local attempt crd_files
    if server_running "$dir" etcd || server_running "$dir" kube-apiserver; then
        die "a cluster is already running in $dir"
    fi
    find_crds
    assets=$("$HACK/assets.sh")
    umask 077
    mkdir -p "$dir"
    set_limits "$dir" "${CLUSTER_LIFETIME:-3600}" "${CLUSTER_OWNER:-}"
    echo "$assets" >"$dir/assets"
    # The integration tests leave these to remember that they installed the chart.
    rm -f "$dir"/chart-*
    write_credentials
    trap down EXIT
    # Another process can take a port between our choosing it and the server binding it.
    for attempt in 1 2 3; do
        rm -f "$dir/etcd.log" "$dir/kube-apiserver.log"
        echo "http://127.0.0.1:$(free_port)" >"$dir/etcd-url"
        echo "https://127.0.0.1:$(free_port)" >"$dir/server-url"
        start_etcd
        start_apiserver
        await_ready && break
        if ((attempt == 3)) || ! grep -q 'address already in use' "$dir"/{etcd,kube-apiserver}.log; then
            fail_with_logs "the cluster did not start"
        fi
        down
    done
    write_kubeconfig
    install_crds
    trap - EXIT
}

port_is_closed() {
    local url
    url=$(<"$dir/server-url")
    ! grep -qs ":$(printf %04X "${url##*:}") 00000000:0000 0A " /proc/net/tcp
}

restart() {
    server_running "$dir" etcd || die "no cluster is running in $dir"
    assets=$(<"$dir/assets")
    stop_server "$dir" kube-apiserver
    # A killed process keeps its port until its last thread has gone.
    wait_until 30 port_is_closed || fail_with_logs "the old kube-apiserver keeps its port"
    start_apiserver
    await_ready || fail_with_logs "kube-apiserver did not come back"
    await_crds
}

[[ $# == 2 && $1 =~ ^(up|down|restart|ready)$ && -n $2 ]] ||
    die "usage: cluster.sh up|down|restart|ready DIR"
dir=$(realpath -m "$2")
case $1 in
up) up ;;
down) down ;;
restart) restart ;;
ready) ready ;;
esac
