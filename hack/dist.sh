#!/usr/bin/env bash
# dist.sh VERSION OUTPUT ARCH...
# Replaces the folder OUTPUT with a release, from what `make static` and `make deb` have built:
#   PROGRAM_VERSION_linux_ARCH                    the static programs
#   kubectl-teardown_VERSION_linux_ARCH.tar.gz    the plugin for krew, and teardown.yaml, its manifest
#   metal-teardown-image.tar                      the image for amd64; -image-arm64.tar is the other
#   metal-teardown-VERSION.tgz                    the chart
#   metal-teardown_VERSION_ARCH.deb               for this machine's architecture and release
#   SHA256SUMS
# It reads:
#   DIST_URL            where the files will be served; without it, krew needs --archive
#   SOURCE_DATE_EPOCH   the date in the image and the krew archives (the last commit's)
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

SUMMARY="Gives back what a deleted cluster held on metal-stack"

digest() {
    sha256sum <"$1" | cut -d' ' -f1
}

# pack FOLDER: prints a tar that depends on nothing but the files' names and contents.
pack() {
    find "$1" -mindepth 1 -maxdepth 1 -printf '%f\n' | LC_ALL=C sort |
        tar --create --format ustar --sort name --mtime "@$epoch" --owner 0 --group 0 \
            --numeric-owner --directory "$1" --files-from -
}

# add_blob LAYOUT TYPE: stores standard input, and prints its descriptor.
add_blob() {
    local sum
    cat >"$work/blob"
    sum=$(digest "$work/blob")
    jq -nc --arg type "application/vnd.oci.image.$2" --arg digest "sha256:$sum" \
        --argjson size "$(stat -c %s "$work/blob")" '{mediaType: $type, $digest, $size}'
    install -D -m 644 "$work/blob" "$1/blobs/sha256/$sum"
}

# image_config ARCH LAYER-TAR. The Dockerfile says the same, and a test compares the two.
image_config() {
    jq -nc --arg architecture "$1" --arg layer "sha256:$(digest "$2")" --arg version "$version" \
        --arg revision "$revision" --arg description "$SUMMARY" --argjson epoch "$epoch" '
        ($epoch | todate) as $created
        | {$created, $architecture, os: "linux", rootfs: {type: "layers", diff_ids: [$layer]},
           history: [{$created, created_by: "make dist"}],
           config: {User: "65532:65532", Entrypoint: ["/usr/bin/metal-teardown"],
                    Env: ["PATH=/usr/bin"], ExposedPorts: {"8080/tcp": {}, "8081/tcp": {}},
                    Labels: {title: "metal-teardown", $description, $version, $revision, $created}
                            | with_entries(.key |= "org.opencontainers.image." + .)}}'
}

# write_image ARCH FILE: an OCI layout, with the manifest.json that `docker load` looks for.
write_image() {
    local layout=$work/layout-$1 name=metal-teardown:$version layer config manifest
    "$HACK/image-root.sh" "build/static/$1" "$work/root"
    pack "$work/root" >"$work/layer.tar"
    layer=$(gzip -9n <"$work/layer.tar" | add_blob "$layout" layer.v1.tar+gzip)
    config=$(image_config "$1" "$work/layer.tar" | add_blob "$layout" config.v1+json)
    manifest=$(jq -nc --argjson config "$config" --argjson layer "$layer" '
        {schemaVersion: 2, mediaType: "application/vnd.oci.image.manifest.v1+json", $config,
         layers: [$layer]}' | add_blob "$layout" manifest.v1+json)
    jq -c --arg architecture "$1" --arg name "$name" '
        {schemaVersion: 2, mediaType: "application/vnd.oci.image.index.v1+json",
         manifests: [. + {platform: {$architecture, os: "linux"},
                          annotations: {"org.opencontainers.image.ref.name": $name}}]}' \
        <<<"$manifest" >"$layout/index.json"
    jq -nc --argjson config "$config" --argjson layer "$layer" --arg name "$name" '
        def file: "blobs/" + (.digest | sub(":"; "/"));
        [{Config: $config | file, RepoTags: [$name], Layers: [$layer | file]}]' >"$layout/manifest.json"
    echo '{"imageLayoutVersion":"1.0.0"}' >"$layout/oci-layout"
    pack "$layout" >"$2"
}

plugin_archive() {
    echo "kubectl-teardown_${version}_linux_$1.tar.gz"
}

# krew unpacks only plain files and folders.
write_plugin_archive() {
    install -D -t "$work/plugin" "build/static/$1/bin/kubectl-teardown"
    install -m 644 -t "$work/plugin" "build/static/$1/libraries.txt" docs/kubectl-teardown.1
    pack "$work/plugin" | gzip -9n >"$stage/$(plugin_archive "$1")"
}

# krew wants the file to be named as the plugin, and a v before the version.
print_krew_manifest() {
    local arch
    cat <<MANIFEST
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: teardown
spec:
  version: v$version
  shortDescription: Explain and unblock deletions on metal-stack
  description: |
    Shows what deleting a cluster gives back to metal-stack and why a deletion
    is stuck, and finds what dead clusters have left behind.
  platforms:
MANIFEST
    for arch; do
        cat <<MANIFEST
  - selector:
      matchLabels: {os: linux, arch: $arch}
    uri: $(jq -n --arg uri "${DIST_URL:+${DIST_URL%/}/}$(plugin_archive "$arch")" '$uri')
    sha256: "$(digest "$stage/$(plugin_archive "$arch")")"
    bin: kubectl-teardown
MANIFEST
    done
}

# Quiet unless it fails: helm remarks on each of the chart's links.
write_chart() {
    local assets output
    assets=$("$HACK/assets.sh" helm)
    output=$("$assets/helm" package config/chart --version "$version" --app-version "$version" \
        --destination "$stage" 2>&1) || die "$output"
}

[[ $# -ge 3 && -n $2 ]] || die "usage: dist.sh VERSION OUTPUT ARCH..."
version=$1 output=$(realpath -m "$2")
shift 2
[[ $version =~ ^(0|[1-9][0-9]*)(\.(0|[1-9][0-9]*)){2}(-[0-9A-Za-z.-]+)?$ ]] ||
    die "VERSION must look like 1.2.3 or 1.2.3-rc.1 to suit krew, Helm and an image tag, not '$version'"
cd "$HACK/.."
revision=$(git describe --always --dirty --abbrev=40 --exclude '*' 2>/dev/null) || revision=unknown
epoch=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || echo "$EPOCHSECONDS")}
[[ $epoch =~ ^[0-9]+$ ]] || die "SOURCE_DATE_EPOCH must be a number of seconds, not '$epoch'"
umask 022
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
stage=$work/dist
mkdir "$stage"

for arch; do
    for program in {metal,kubectl}-teardown; do
        install "build/static/$arch/bin/$program" "$stage/${program}_${version}_linux_$arch"
    done
    write_plugin_archive "$arch"
    suffix=-$arch
    write_image "$arch" "$stage/metal-teardown-image${suffix#-amd64}.tar"
done
print_krew_manifest "$@" >"$stage/teardown.yaml"
write_chart
cp "build/metal-teardown_${version}_$(dpkg --print-architecture).deb" "$stage"
(cd "$stage" && sha256sum -- *) >"$work/SHA256SUMS"
mv "$work/SHA256SUMS" "$stage"
rm -rf "$output"
mv "$stage" "$output"
say "wrote $output:"
(cd "$output" && du --apparent-size --human-readable -- *) >&2
