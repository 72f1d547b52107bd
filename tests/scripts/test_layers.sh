#!/usr/bin/env bash
# hack/check-layers.sh on small made-up trees.
# shellcheck source=tests/scripts/harness.sh
source tests/scripts/harness.sh

# check FILE INCLUDED
check() {
    cd "$scratch" || return
    mkdir -p "${1%/*}"
    printf '#include <sys/types.h>\n#include %s\n' "$2" >"$1"
    "$HACK/check-layers.sh" "$1"
}

test_includes_may_point_down_or_sideways() {
    check base/a.c '"base/a.h"'
    check actuator/a.c '"webhooks/a.h"'
    check providers/gardener/a.c '"controller/a.h"'
    check tests/unit/a.c '"cmd/metal-teardown/a.h"'
}

test_includes_against_the_table_are_named() {
    assert_fails "base/a.c:2: base/ may not include kubeclient/a.h" check base/a.c '"kubeclient/a.h"'
    assert_fails "may not include" check controller/a.h '"metalclient/a.h"'
    assert_fails "may not include" check actuator/a.c '"controller/a.h"'
    assert_fails "may not include" check cmd/x/a.c '"tests/mock/mock.h"'
}

test_a_subfolder_with_a_row_has_rights_of_its_own() {
    check actuator/rules/a.c '"metalclient/metal.h"'
    check actuator/a.c '"actuator/rules/a.h"'
    check policy/hooks/a.c '"policy/a.h"'
    check cmd/x/a.c '"providers/registry.h"'
    check providers/registry.c '"providers/gardener/provider.h"'
    check providers/gardener/provision/a.c '"providers/gardener/a.h"'
    assert_fails "may not include" check actuator/rules/a.c '"metalclient/client.h"'
    assert_fails "may not include" check actuator/release/a.c '"actuator/a.h"'
    assert_fails "may not include" check providers/gardener/a.c '"providers/clusterapi/a.h"'
    assert_fails "may not include" check cmd/x/a.c '"providers/gardener/provider.h"'
    assert_fails "may not include" check collector/a.c '"providers/registry.h"'
}

test_a_circle_inside_a_folder_is_named() {
    check base/a.c '"base/b.h"'
    check base/b.c '"base/a.h"'
    assert_fails "include each other in a circle" "$HACK/check-layers.sh" base/a.c base/b.c
}

test_other_spellings_of_a_path_are_caught() {
    mkdir "$scratch/policy"
    touch "$scratch/policy/a.h"
    assert_fails "may not include" check base/a.c '<policy/a.h>'
    assert_fails "from the repository's root" check base/a.c '"base/../policy/a.h"'
}

test_a_new_folder_must_be_added_to_the_table() {
    assert_fails "not in the table" check extras/a.c '"base/a.h"'
}

run_cases
