#!/usr/bin/env bash
# hack/deps.sh, with stand-ins for the system's package tools that record their calls.
# shellcheck source=tests/scripts/harness.sh
source tests/scripts/harness.sh

# pretend UID MISSING-PACKAGE
pretend() {
    calls=$scratch/calls
    touch "$calls"
    write_program "$scratch/bin/id" "echo $1"
    write_program "$scratch/bin/dpkg-query" "[[ \${*: -1} != '$2' ]] && echo installed"
    write_program "$scratch/bin/apt-get" "echo apt-get \"\$*\" >>'$calls'"
    write_program "$scratch/bin/sudo" "printf 'sudo ' >>'$calls'" "exec \"\$@\""
    PATH=$scratch/bin:$PATH
}

test_apt_is_left_alone_when_nothing_is_missing() {
    pretend 1000 none
    hack/deps.sh build cluster test lint
    assert_equal "$(<"$calls")" ""
}

test_root_installs_only_what_is_missing() {
    pretend 0 libyaml-dev
    hack/deps.sh build test
    assert_equal "$(sed -n 's/^apt-get .*--no-install-recommends //p' "$calls")" libyaml-dev
}

test_other_users_go_through_sudo() {
    pretend 1000 jq
    hack/deps.sh cluster
    assert_equal "$(cut -d' ' -f1,2 "$calls" | uniq)" "sudo apt-get"
}

test_a_failed_installation_fails() {
    pretend 0 jq
    write_program "$scratch/bin/apt-get" "echo no such package; exit 100"
    assert_fails "no such package" hack/deps.sh cluster
}

test_an_unknown_group_is_refused() {
    pretend 0 none
    assert_fails "unknown group 'biuld'" hack/deps.sh biuld
}

run_cases
