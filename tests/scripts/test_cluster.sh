#!/usr/bin/env bash
# hack/cluster.sh: what tests may rely on, and that no server outlives its limits.
# shellcheck source=tests/scripts/harness.sh
source tests/scripts/harness.sh

assets=$(hack/assets.sh)
cluster=$suite/cluster
CLUSTER_OWNER=$$ hack/cluster.sh up "$cluster"

kubectl() {
    "$assets/kubectl" --kubeconfig "$cluster/kubeconfig" --cache-dir "$suite/cache" "$@"
}

test_the_crds_are_served() {
    kubectl get infrastructures,clusters.extensions.gardener.cloud,firewalldeployments -A
}

test_the_client_certificate_is_accepted() {
    assert_contains "$("$assets/kubectl" --kubeconfig /dev/null --cache-dir "$suite/cache" \
        --server "$(<"$cluster/server-url")" --certificate-authority "$cluster/ca.crt" \
        --client-certificate "$cluster/client.crt" --client-key "$cluster/client.key" \
        auth whoami)" certificate-admin
}

test_a_service_account_token_works_and_is_bound_by_rbac() {
    kubectl create serviceaccount nobody
    token=$(kubectl create token nobody)
    assert_fails '"system:serviceaccount:default:nobody" cannot list' kubectl --token "$token" get secrets
}

test_pod_security_is_enforced() {
    kubectl create namespace strict
    kubectl label namespace strict pod-security.kubernetes.io/enforce=restricted
    assert_fails "violates PodSecurity" kubectl --namespace strict run root --image none
}

test_a_restart_keeps_address_and_data() {
    kubectl create configmap kept
    before=$(<"$cluster/kube-apiserver.pid")
    hack/cluster.sh restart "$cluster"
    if process_alive "$before"; then fail "the old server still runs"; fi
    kubectl get configmap kept
}

test_a_running_cluster_is_not_replaced() {
    assert_fails "already running" hack/cluster.sh up "$cluster"
    hack/cluster.sh ready "$cluster"
}

test_a_second_cluster_is_separate_and_down_stops_it() {
    CLUSTER_OWNER=$$ hack/cluster.sh up "$scratch"
    kubectl create configmap only-here
    cluster=$scratch assert_fails NotFound kubectl get configmap only-here
    servers=("$(<"$scratch/etcd.pid")" "$(<"$scratch/kube-apiserver.pid")")
    hack/cluster.sh down "$scratch"
    for server in "${servers[@]}"; do
        if process_alive "$server"; then fail "$server still runs"; fi
    done
    hack/cluster.sh ready "$cluster"
}

test_a_missing_upstream_crd_is_named() {
    UPSTREAM=$scratch assert_fails "there is no $scratch/crds/" hack/cluster.sh up "$scratch"
}

test_a_server_stops_with_its_owner() {
    sleep 60 &
    set_limits "$scratch" 60 $!
    start_server "$scratch" server sleep 60
    server_running "$scratch" server
    kill $!
    wait_until 20 server_stopped "$scratch" server
}

test_a_server_stops_after_its_lifetime() {
    set_limits "$scratch" 1
    start_server "$scratch" server sleep 60
    wait_until 20 server_stopped "$scratch" server
}

test_a_stale_pid_file_kills_nothing() {
    sleep 60 &
    echo "$! 1" >"$scratch/etcd.pid"
    hack/cluster.sh down "$scratch"
    process_identity $! >/dev/null
    kill $!
}

run_cases
