#!/usr/bin/env bash
# Runs etcd, kube-apiserver, the mock metal-api and the controller on loopback, with three shoots.
#   demo.sh run    deletes two of the shoots, cleans up after a third, checks the end state and stops everything
#   demo.sh up     leaves everything running, for two hours at most
#   demo.sh down   stops it
#   demo.sh delete SHOOT   deletes one of the running demo's shoots, as gardenlet would
# DEMO_DIR holds the kubeconfig and the logs (build/demo); DEMO_BIN holds the programs (build/bin).
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

dir=$(realpath -m "${DEMO_DIR:-$HACK/../build/demo}")
bin=$(realpath -m "${DEMO_BIN:-$HACK/../build/bin}")
export no_proxy='*' NO_PROXY='*'
# The demo must not be able to reach a real metal-api.
unset "${!METAL_API_@}"
PATIENCE=60

heading() {
    printf '\n== %s\n' "$*"
}

indent() {
    sed 's/^/   /'
}

narrate() {
    echo "$*" | fold -s -w 96 | indent
}

kubectl() {
    "$assets/kubectl" --kubeconfig "$dir/kubeconfig" --cache-dir "$dir/kubectl-cache" "$@"
}

teardown() {
    KUBECONFIG=$dir/kubeconfig "$bin/kubectl-teardown" "$@"
}

# mock PATH [CURL-OPTION...]
mock() {
    curl --fail --silent --show-error --max-time 10 "${@:2}" "$metal_url/mock/$1"
}

# infrastructure SHOOT VERB [OPTION...]
infrastructure() {
    kubectl --namespace "shoot--demo--$1" "$2" infrastructure "$1" "${@:3}"
}

fail() {
    tail -n 20 "$dir/controller.log" >&2 || true
    die "$1; the logs are in $dir"
}

# create_shoot NAME NODE-CIDR
create_shoot() {
    sed "s|SHOOT_NAME|$1|g; s|NODE_CIDR|$2|; s|METAL_URL|$metal_url|" "$HACK/demo/shoot.yaml" |
        kubectl create --validate=false --filename - >/dev/null
    infrastructure "$1" patch --subresource status --type merge --patch "$(jq -n --arg cidr "$2" '
        {status: {observedGeneration: 1, nodesCIDR: $cidr, lastOperation: {type: "Reconcile",
         state: "Succeeded", progress: 100, description: "Ready", lastUpdateTime: now | todate}}}')" \
        >/dev/null
}

start_mock() {
    start_server "$dir" mock "$bin/metal-api-mock" --state "$HACK/demo/metal.json" \
        --listen 127.0.0.1:0 --lifetime 2h
    wait_until "$PATIENCE" grep -q 'http://' "$dir/mock.log" || die "see $dir/mock.log: no mock"
    metal_url=$(grep -om1 'http://[^ "]*' "$dir/mock.log")
}

start_controller() {
    local address
    address=127.0.0.1:$(free_port)
    start_server "$dir" controller "$bin/metal-teardown" --kubeconfig "$dir/kubeconfig" \
        --health-bind-address "$address" --metrics-bind-address 0 \
        --requeue-after 3s
    wait_until "$PATIENCE" curl --fail --silent --max-time 5 --output /dev/null \
        "http://$address/readyz" || fail "the controller did not become ready"
}

start() {
    heading "Starting etcd, kube-apiserver, the mock metal-api and metal-teardown on loopback"
    stop
    assets=$("$HACK/assets.sh")
    trap stop EXIT
    rm -f "$dir/mock.log" "$dir/controller.log"
    CLUSTER_LIFETIME=7200 "$HACK/cluster.sh" up "$dir"
    start_mock
    create_shoot shop 10.0.1.0/24
    create_shoot blog 10.0.2.0/24
    create_shoot wiki 10.0.3.0/24
    start_controller
    narrate "Three shoots live in one metal-stack project: shop, blog and wiki."
    show_metal
}

stop() {
    stop_server "$dir" controller TERM
    stop_server "$dir" mock TERM
    "$HACK/cluster.sh" down "$dir"
}

show_metal() {
    local name kind network owners
    echo
    mock state | jq -r '
        def shoots: map(sub("^[^=]*="; "") | sub("-id(/.*)?$"; "")) | join(", ");
        ["IN METAL-API", "KIND", "NETWORK", "CLAIMED BY"],
        (.ips[] | [.ipaddress, .type + " IP", .networkid, (.tags // [] | shoots)]),
        (.networks[] | select(.projectid == "demo")
         | [.id, "network", .prefixes[0], ([.labels[]?] | shoots)]) | @tsv' |
        while IFS=$'\t' read -r name kind network owners; do
            printf '   %-15s %-14s %-13s %s\n' "$name" "$kind" "$network" "${owners:--}"
        done
}

# Shows the writes since the last call, from metal-api's side.
show_writes() {
    echo
    narrate "metal-api received these writes:"
    mock log | jq -r '.requests[] | select(.writes)
        | "  \(.method) \(.path) \(.body // "" | tostring)"' | sed 's/ *$//' | indent
    mock log --request DELETE >/dev/null
}

# Marks the shoot first and then deletes its Infrastructure, as gardenlet does.
delete_shoot() {
    kubectl patch clusters.extensions.gardener.cloud "shoot--demo--$1" --type merge --patch "$(jq -n '
        {spec: {shoot: {metadata: {deletionTimestamp: now | todate},
                        status: {lastOperation: {type: "Delete", state: "Processing"}}}}}')" >/dev/null
    narrate "\$ kubectl -n shoot--demo--$1 delete infrastructure $1"
    infrastructure "$1" delete --wait=false >/dev/null
}

gone() {
    local found
    found=$(infrastructure "$1" get --ignore-not-found --output name) && [[ -z $found ]]
}

await_gone() {
    wait_until "$PATIENCE" gone "$1" || fail "the Infrastructure of $1 is still there"
}

wiki_names_its_blocker() {
    [[ $(infrastructure wiki get --output 'jsonpath={.status.lastError.description}') == *10.0.3.50* ]]
}

# expect WHAT WANTED FOUND
expect() {
    [[ $2 == "$3" ]] || fail "not true: $1 (expected '$2', found '$3')"
    narrate "ok  $1"
}

delete_sharing_shoot() {
    heading "1. Deleting shop, which shares 203.0.113.11 with blog"
    delete_shoot shop
    await_gone shop
    show_writes
    echo
    narrate "shop is gone. The shared address and the static one only lost its tags."
    show_metal
}

delete_stuck_shoot() {
    heading "2. Deleting wiki, in whose network someone has reserved the static IP 10.0.3.50"
    delete_shoot wiki
    wait_until "$PATIENCE" wiki_names_its_blocker || fail "wiki's status does not name 10.0.3.50"
    show_writes
    echo
    narrate "That address is not ours to free. The finalizer stays, and the status says why:"
    infrastructure wiki get --output json | jq -r '.status
        | "\(.lastOperation.type): \(.lastOperation.state) \(.lastError.codes // [] | join(" "))",
          .lastError.description' | fold -s -w 94 | sed 's/^/     /'
    echo
    narrate "\$ kubectl teardown explain wiki"
    local status=0
    teardown explain wiki | indent || status=$?
    [[ $status == 3 ]] || fail "explain ended with status $status, not with 3 for blocked"
}

unblock_stuck_shoot() {
    heading "3. The owner of 10.0.3.50 gives it up"
    mock ips/10.0.3.50 --request DELETE >/dev/null
    narrate "The controller looks again by itself: every 3 s here, every 30 s by default."
    await_gone wiki
    show_writes
    show_metal
}

# The demo's API server plays the garden too. It has a Shoot that lives on another seed.
plant_leaks() {
    local far
    kubectl create --filename "$HACK/demo/garden.yaml" >/dev/null
    kubectl wait --for condition=Established crd/shoots.core.gardener.cloud >/dev/null
    far=$(jq -n '{apiVersion: "core.gardener.cloud/v1beta1", kind: "Shoot",
                  metadata: {namespace: "garden-demo", name: "far"}}' |
        kubectl create --filename - --output 'jsonpath={.metadata.uid}')
    sed "s/FAR_ID/$far/" "$HACK/demo/leaks.json" | mock state --request POST --data @- >/dev/null
}

clean_up_leaks() {
    heading "4. Finding what a shoot left years ago, and giving it back"
    plant_leaks
    local garden=(--garden "$(kubectl config current-context)")
    narrate "\$ kubectl teardown audit --project demo --garden garden"
    teardown audit --project demo "${garden[@]}" | indent
    echo
    narrate "\$ kubectl teardown audit --project demo --garden garden -o csv > leaks.csv"
    teardown audit --project demo "${garden[@]}" --output csv >"$dir/leaks.csv"
    narrate "\$ kubectl teardown apply leaks.csv --garden garden --reason 'old leaks' --yes"
    teardown apply "$dir/leaks.csv" "${garden[@]}" --reason 'old leaks' --yes | indent
    expect "the live shoot's address and the unclaimed one are untouched" \
        "203.0.113.31 203.0.113.32" "$(metal_has '.ips[].ipaddress | select(test("113.3"))')"
    expect "the dead shoot's network is gone" blog-nodes \
        "$(metal_has '.networks[] | select(.projectid == "demo") | .id')"
}

metal_has() {
    mock state | jq -r "[$1] | join(\" \")"
}

kubernetes_has() {
    kubectl get "$1" --all-namespaces --output 'jsonpath={.items[*].metadata.name}'
}

check_end_state() {
    local webhook=firewall-controller-manager-shoot--demo--blog
    heading "Checking the end state"
    expect "only the shared and the static address remain" "203.0.113.11 203.0.113.12" \
        "$(metal_has '.ips[].ipaddress')"
    expect "the only tag left is blog's, on the shared address" \
        "203.0.113.11 cluster.metal-stack.io/id/namespace/service=blog-id/default/mail" \
        "$(metal_has '.ips[] | .ipaddress + " " + .tags[]?')"
    expect "only blog's network remains in the project" blog-nodes \
        "$(metal_has '.networks[] | select(.projectid == "demo") | .id')"
    expect "no address is stranded" "" "$(metal_has '.stranded[].ipaddress')"
    expect "only blog's Infrastructure remains" blog "$(kubernetes_has infrastructures)"
    expect "only blog's webhook configurations remain" "$webhook $webhook" \
        "$(kubernetes_has mutatingwebhookconfigurations,validatingwebhookconfigurations)"
}

show_things_to_try() {
    heading "Running until \`make demo-down\`, or for two hours. Things to try:"
    cat <<EOF

   export KUBECONFIG=${dir@Q}/kubeconfig PATH=${bin@Q}:${assets@Q}:\$PATH
   kubectl get infrastructures -A
   hack/demo.sh delete shop
   hack/demo.sh delete wiki
   kubectl teardown explain wiki
   curl -s -X DELETE $metal_url/mock/ips/10.0.3.50   # unblocks wiki
   curl -s $metal_url/mock/state | jq
   tail -f ${dir@Q}/controller.log
EOF
}

case $* in
run)
    CLUSTER_OWNER=$$ start
    delete_sharing_shoot
    delete_stuck_shoot
    unblock_stuck_shoot
    check_end_state
    clean_up_leaks
    stop
    heading "Done, and everything is stopped. The logs are in $dir"
    ;;
up)
    start
    show_things_to_try
    trap - EXIT
    ;;
down) stop ;;
"delete shop" | "delete blog" | "delete wiki")
    assets=$("$HACK/assets.sh")
    delete_shoot "$2"
    ;;
*) die "usage: demo.sh run|up|down, or demo.sh delete shop|blog|wiki" ;;
esac
