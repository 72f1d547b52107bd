#!/usr/bin/env bash
# hack/registration.sh, and the packaged chart that it embeds.
# shellcheck source=tests/scripts/harness.sh
source tests/scripts/harness.sh

assets=$(hack/assets.sh helm kubectl)
unset VALUES SEED_SELECTOR CHART_REF METAL_SECRET
export IMAGE=registry.example:5000/teardown:1.0

helm() {
    "$assets/helm" "$@"
}

# query FILE KIND FILTER: jq on each object of that kind. kubectl only reads the YAML.
query() {
    "$assets/kubectl" --kubeconfig /dev/null patch --local --type merge --patch '{}' --filename "$1" \
        --output json | jq -cSr --arg kind "$2" "select(.kind == \$kind) | $3"
}

# Renders the ControllerDeployment as gardenlet does, into $scratch/rendered.yaml.
render_registration() {
    local file=$scratch/controller-registration.yaml
    query "$file" ControllerDeployment .helm.rawChart | base64 -d >"$scratch/embedded.tgz"
    query "$file" ControllerDeployment .helm.values >"$scratch/embedded.json"
    helm template "$scratch/embedded.tgz" --values "$scratch/embedded.json" >"$scratch/rendered.yaml"
}

test_the_registration_decodes_to_the_chart_with_the_given_values() {
    printf '%s\n' --- 'dryRun: true' 'metal:' '  caBundle: |' '    one' '    two' >"$scratch/values.yaml"
    VALUES=$scratch/values.yaml hack/registration.sh "$scratch"
    render_registration
    helm template config/chart --values "$scratch/values.yaml" \
        --set-string image.repository=registry.example:5000/teardown,image.tag=1.0 |
        diff - "$scratch/rendered.yaml"
    assert_equal "$(query "$scratch/rendered.yaml" Deployment '.spec.template.spec.containers[0].image')" "$IMAGE"
    assert_equal "$(query "$scratch/controller-registration.yaml" ControllerRegistration .spec.deployment)" \
        '{"deploymentRefs":[{"name":"metal-teardown"}],"policy":"Always","seedSelector":{}}'
}

test_every_crd_is_an_unchanged_template_that_is_kept() {
    local kind=CustomResourceDefinition
    hack/registration.sh "$scratch"
    render_registration
    assert_equal "$(query "$scratch/rendered.yaml" $kind .spec | sort)" "$(query config/crd $kind .spec | sort)"
    assert_equal "$(query "$scratch/rendered.yaml" $kind '.metadata.annotations
        | .["helm.sh/resource-policy"] + " " + .["resources.gardener.cloud/keep-object"]' | uniq)" "keep true"
}

test_both_forms_select_the_same_seeds() {
    local digest
    local selector='{"matchLabels":{"a.example/canary":"true","zone":"1"}}'
    digest=sha256:$(printf '%064d' 7)
    IMAGE=teardown@$digest SEED_SELECTOR=a.example/canary=true,zone=1 CHART_REF=registry.example/chart:1 \
        hack/registration.sh "$scratch"
    assert_equal "$(query "$scratch/controller-registration.yaml" ControllerRegistration \
        '.spec.deployment.seedSelector')" "$selector"
    assert_equal "$(query "$scratch/extension.yaml" Extension '.spec | (.deployment.extension
        | .seedSelector, .policy, .helm.ociRepository.ref, .values.image.tag)' | xargs -d '\n')" \
        "$selector Always registry.example/chart:1 $digest"
    render_registration
    assert_contains "$(<"$scratch/rendered.yaml")" "\"teardown@$digest\""
}

# Up to Gardener v1.140, a kind that is registered but not installed on a seed hides its shoots' health.
test_only_a_registration_for_every_seed_names_a_kind() {
    local file kind
    CHART_REF=registry.example/chart:1 hack/registration.sh "$scratch/all"
    CHART_REF=registry.example/chart:1 SEED_SELECTOR=a=b hack/registration.sh "$scratch/some"
    for kind in ControllerRegistration Extension; do
        [[ $kind == Extension ]] && file=extension.yaml || file=controller-registration.yaml
        assert_equal "$(query "$scratch/all/$file" $kind .spec.resources)" \
            '[{"kind":"Infrastructure","primary":false,"type":"metal"}]'
        assert_equal "$(query "$scratch/some/$file" $kind .spec.resources)" '[]'
    done
}

test_credentials_come_from_a_secret_in_the_garden() {
    local reference='[{"name":"metal","resourceRef":{"apiVersion":"v1","kind":"Secret","name":"keys"}}]'
    local -x VALUES=$scratch/values.yaml
    echo 'metal: {url: u, hmac: "{{ .resources.metal.data.hmac }}"}' >"$VALUES"
    assert_fails METAL_SECRET hack/registration.sh "$scratch"
    METAL_SECRET='a b' assert_fails "METAL_SECRET must be" hack/registration.sh "$scratch"
    METAL_SECRET=keys CHART_REF=registry.example/chart:1 hack/registration.sh "$scratch"
    assert_equal "$(query "$scratch/controller-registration.yaml" ControllerDeployment \
        '.resources, .helm.values.metal.hmac' | xargs -d '\n')" "$reference {{ .resources.metal.data.hmac }}"
    assert_equal "$(query "$scratch/extension.yaml" Extension .spec.deployment.resources)" "$reference"
    VALUES='' METAL_SECRET=keys assert_fails "no value refers" hack/registration.sh "$scratch"
}

# render_with VALUES: the packaged chart, as gardenlet renders it.
render_with() {
    echo "{gardener: {version: v1.150.0}, $1}" >"$scratch/values.yaml"
    VALUES=$scratch/values.yaml hack/registration.sh "$scratch"
    render_registration
}

rendered() {
    query "$scratch/rendered.yaml" "$@"
}

test_the_alerts_reach_the_prometheus_that_has_an_alertmanager() {
    render_with 'monitoring: {alerts: true, dashboard: true}'
    assert_equal "$(rendered PrometheusRule .metadata.labels.prometheus)" aggregate
    assert_equal "$(rendered PrometheusRule '[.spec.groups[].rules[].labels | del(.severity)] | unique')" \
        '[{"service":"metal-teardown","type":"seed","visibility":"operator"}]'
    assert_equal "$(rendered PrometheusRule '.spec.groups[].rules[].alert')" \
        "$(grep -oP -- '- alert: \K.*' config/monitoring/alerts.yaml)"
    rendered PrometheusRule .spec >"$scratch/rules.json"
    hack/promtool.sh check rules --lint-fatal "$scratch/rules.json"

    assert_equal "$(rendered ServiceMonitor '[.metadata.labels.prometheus, .spec.endpoints]')" \
        '["aggregate",[{"honorLabels":true,"port":"metrics"}]]'
    assert_equal "$(rendered ServiceMonitor .spec.selector.matchLabels)" \
        "$(rendered Service '.metadata.labels | del(.["app.kubernetes.io/version"])')"
    assert_equal "$(rendered NetworkPolicy 'select(.spec.egress) | [.metadata.namespace, .spec.podSelector]')" \
        '["garden",{"matchLabels":{"app":"prometheus","name":"aggregate"}}]'
    assert_equal "$(rendered NetworkPolicy '.spec.ingress // empty | .[].from[].podSelector')" \
        '{"matchLabels":{"app":"prometheus","name":"aggregate"}}'

    assert_equal "$(rendered ConfigMap '.metadata | [.namespace, .labels["dashboard.monitoring.gardener.cloud/seed"]]')" \
        '["garden","true"]'
    assert_equal "$(rendered ConfigMap '.data[] | fromjson')" "$(jq -cS . config/monitoring/dashboard.json)"
}

test_what_is_meant_does_not_alert() {
    render_with 'monitoring: {alerts: true}, dryRun: true'
    assert_equal "$(rendered PrometheusRule '.spec.groups[].rules[].alert')" \
        "$(grep -oP -- '- alert: \K(?!.*StockControllerActive).*' config/monitoring/alerts.yaml)"
    # A scrape job without targets fails Gardener's health check of that Prometheus.
    render_with 'monitoring: {alerts: true}, replicaCount: 0'
    assert_equal "$(rendered ServiceMonitor .kind)$(rendered PrometheusRule .kind)" ""
}

test_the_switchs_values_file_is_valid() {
    local -x VALUES=$scratch/values.yaml METAL_SECRET=keys
    sed -n '/^cat >>\?values.yaml/,/^EOF/{//!p}' docs/gardener.md >"$VALUES"
    hack/registration.sh "$scratch"
    render_registration
    assert_contains "$(rendered Deployment .spec.template.spec.containers[0].args)" --dry-run
    assert_equal "$(rendered Secret '.data | keys')" '["METAL_API_HMAC","METAL_API_HMAC_AUTH_TYPE","METAL_API_URL"]'
}

test_the_chart_has_the_programs_version() {
    version=$(sed -n 's/^VERSION := //p' Makefile)
    assert_equal "$(grep -cx -e "version: $version" -e "appVersion: $version" config/chart/Chart.yaml)" 2
}

test_bad_input_is_named_and_nothing_is_written() {
    echo 'dryrun: true' >"$scratch/values.yaml"
    VALUES=$scratch/values.yaml assert_fails dryrun hack/registration.sh "$scratch/out"
    IMAGE=registry.example:5000/untagged assert_fails "IMAGE must be" hack/registration.sh "$scratch/out"
    SEED_SELECTOR='a in (b)' assert_fails "SEED_SELECTOR must be" hack/registration.sh "$scratch/out"
    [[ ! -e $scratch/out ]] || fail "something was written"
}

run_cases
