#!/usr/bin/env bash
# hack/registration.sh, and the packaged chart that it embeds.
# shellcheck source=tests/scripts/harness.sh
source tests/scripts/harness.sh

assets=$(hack/assets.sh helm kubectl)
unset VALUES SEED_SELECTOR CHART_REF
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

test_both_forms_are_secondary_and_select_the_same_seeds() {
    local digest secondary='[{"kind":"Infrastructure","primary":false,"type":"metal"}]'
    local selector='{"matchLabels":{"a.example/canary":"true","zone":"1"}}'
    digest=sha256:$(printf '%064d' 7)
    IMAGE=teardown@$digest SEED_SELECTOR=a.example/canary=true,zone=1 CHART_REF=registry.example/chart:1 \
        hack/registration.sh "$scratch"
    assert_equal "$(query "$scratch/controller-registration.yaml" ControllerRegistration \
        '.spec | .resources, .deployment.seedSelector' | xargs -d '\n')" "$secondary $selector"
    assert_equal "$(query "$scratch/extension.yaml" Extension '.spec | .resources, (.deployment.extension
        | .seedSelector, .policy, .helm.ociRepository.ref, .values.image.tag)' | xargs -d '\n')" \
        "$secondary $selector Always registry.example/chart:1 $digest"
    render_registration
    assert_contains "$(<"$scratch/rendered.yaml")" "\"teardown@$digest\""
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
