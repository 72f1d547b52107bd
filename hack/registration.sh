#!/usr/bin/env bash
# registration.sh DIR: writes what registers the chart with Gardener.
#   metal-teardown-VERSION.tgz     the chart
#   controller-registration.yaml   a ControllerDeployment that embeds it, and a ControllerRegistration
#   extension.yaml                 the same for gardener-operator; only with CHART_REF
# It reads:
#   IMAGE           the controller's image, as repository:tag or repository@sha256:...
#   VALUES          a file of chart values
#   SEED_SELECTOR   key=value[,key=value]: only seeds with these labels
#   METAL_SECRET    a Secret in the namespace garden, for "{{ .resources.metal.data.KEY }}" in the values
#   CHART_REF       where the chart will be pushed, as repository:tag
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

[[ $# == 1 && -n $1 ]] || die "usage: registration.sh DIR"
out=$1 chart=$HACK/../config/chart
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Quiet unless it fails: helm remarks on the chart's links at every call.
helm() {
    "$assets/helm" "$@" 2>"$work/errors" || die "$(grep -v 'found symbolic link' "$work/errors")"
}

read_options() {
    options=()
    [[ -z ${VALUES:-} ]] || options+=(--values "$VALUES")
    [[ ${IMAGE:-} =~ ^([^@,]+)@(sha256:[0-9a-f]{64})$ || ${IMAGE:-} =~ ^([^@,]+):([^@,:/]+)$ ]] ||
        die "IMAGE must be repository:tag or repository@sha256:..., not '${IMAGE:-}'"
    options+=(--set-string "image.repository=${BASH_REMATCH[1]},image.tag=${BASH_REMATCH[2]}")
}

# Prints the given values, without the chart's defaults, as one line of JSON.
given_values() {
    mkdir -p "$work/echo/templates"
    echo '{apiVersion: v2, name: echo, version: 1.0.0}' >"$work/echo/Chart.yaml"
    echo '{{ toJson (dict "values" .Values) }}' >"$work/echo/templates/values.yaml"
    helm template "$work/echo" "${options[@]}" | sed -n 's/^{"values":\(.*\)}$/\1/p'
}

# An empty selector means every seed.
seed_selector() {
    local label='[A-Za-z0-9._/-]+=[A-Za-z0-9._-]*'
    if [[ -z ${SEED_SELECTOR:-} ]]; then
        echo '{}'
        return
    fi
    [[ $SEED_SELECTOR =~ ^$label(,$label)*$ ]] ||
        die "SEED_SELECTOR must be key=value[,key=value], not '$SEED_SELECTOR'"
    echo "{matchLabels: {$(sed -E 's/([^,=]+)=([^,]*)/"\1": "\2"/g' <<<"$SEED_SELECTOR")}}"
}

# Gardener fills the values in from these. Without them, the placeholder itself would be the key.
referenced_resources() {
    if [[ -z ${METAL_SECRET:-} ]]; then
        [[ $values != *.resources.*.data.* ]] || die "the values refer to a Secret, so set METAL_SECRET"
        return 0
    fi
    [[ $METAL_SECRET =~ ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$ ]] ||
        die "METAL_SECRET must be the name of a Secret, not '$METAL_SECRET'"
    [[ $values == *.resources.metal.data.* ]] ||
        die "METAL_SECRET is set, but no value refers to {{ .resources.metal.data.KEY }}"
    echo "resources: [{name: metal, resourceRef: {apiVersion: v1, kind: Secret, name: \"$METAL_SECRET\"}}]"
}

# The stock extension keeps the one primary registration that a kind and type may have. With a
# selector we name no kind: up to v1.140, gardenlet would look for us on the other seeds too, and
# drop their shoots' extension conditions.
print_registered_kinds() {
    local kinds='{kind: Infrastructure, type: metal, primary: false}'
    [[ -z ${SEED_SELECTOR:-} ]] || kinds=
    cat <<EOF
metadata:
  name: metal-teardown
  annotations:
    security.gardener.cloud/pod-security-enforce: restricted
spec:
  resources: [$kinds]
EOF
}

print_registration() {
    cat <<EOF
apiVersion: core.gardener.cloud/v1
kind: ControllerDeployment
metadata:
  name: metal-teardown
$references
helm:
  values: $values
  rawChart: $(base64 -w0 "$work"/*.tgz)
---
apiVersion: core.gardener.cloud/v1beta1
kind: ControllerRegistration
$(print_registered_kinds)
  deployment:
    policy: Always
    seedSelector: $selector
    deploymentRefs:
    - name: metal-teardown
EOF
}

print_extension() {
    cat <<EOF
apiVersion: operator.gardener.cloud/v1alpha1
kind: Extension
$(print_registered_kinds)
  deployment:
    $references
    extension:
      policy: Always
      seedSelector: $selector
      helm:
        ociRepository:
          ref: "$CHART_REF"
      values: $values
EOF
}

read_options
selector=$(seed_selector)
assets=$("$HACK/assets.sh" helm)
# Bad values should fail here, not on every seed.
helm template "$chart" "${options[@]}" >/dev/null
values=$(given_values)
references=$(referenced_resources)
helm package "$chart" --destination "$work" >/dev/null

# The values may hold credentials.
umask 077
mkdir -p "$out"
rm -f "$out"/{controller-registration.yaml,extension.yaml,metal-teardown-*.tgz}
cp "$work"/*.tgz "$out"
print_registration >"$out/controller-registration.yaml"
if [[ -n ${CHART_REF:-} ]]; then
    print_extension >"$out/extension.yaml"
else
    say "no extension.yaml for gardener-operator, since CHART_REF is not set"
fi
say "wrote $out"
