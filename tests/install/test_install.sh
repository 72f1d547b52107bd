#!/usr/bin/env bash
# Installed away from their sources, the programs do the main job. Run by `make test-install`.
# shellcheck source=tests/scripts/harness.sh
source tests/scripts/harness.sh

# assert_does_the_job BIN-FOLDER
assert_does_the_job() {
    local program checkout=$PWD
    assert_equal "$(find "$1" -type f ! -name kubectl_complete-teardown -printf "%f\n" | sort)" \
        "$(ls cmd)"
    mkdir "$scratch/bin"
    ln -s "$1"/* "$checkout/build/bin/metal-api-mock" "$scratch/bin"
    (
        cd "$scratch"
        for program in "$1"/*; do PATH=$1:$PATH "$program" --help >/dev/null; done
        DEMO_BIN=bin DEMO_DIR=demo "$checkout/hack/demo.sh" run
    )
}

# Leaves the path of the package in $deb and its files in $root.
unpack_package() {
    make --silent deb
    deb=build/metal-teardown_$(sed -n 's/^VERSION := //p' Makefile)_$(dpkg --print-architecture).deb
    root=$scratch/root
    dpkg-deb --extract "$deb" "$root"
}

test_the_programs_in_the_package_tear_shoots_down() {
    unpack_package
    dpkg-deb --ctrl-tarfile "$deb" | tar -xO ./md5sums | (cd "$root" && md5sum --check --quiet)
    assert_equal "$(dpkg-deb --contents "$deb" | awk '{print $2}' | sort -u)" root/root
    assert_does_the_job "$root/usr/bin"
}

test_the_programs_are_hardened() {
    local program facts wanted
    for program in build/bin/{metal,kubectl}-teardown; do
        facts=$(readelf --wide --program-headers --dynamic --dyn-syms "$program")
        for wanted in 'NOW PIE' GNU_RELRO __stack_chk_fail printf_chk; do
            assert_contains "$facts" "$wanted"
        done
        assert_contains "$(grep GNU_STACK <<<"$facts")" ' RW '
    done
}

test_the_package_depends_on_each_library_that_it_loads() {
    local depends libraries library owner
    unpack_package
    depends=$(dpkg-deb --field "$deb" Depends | sed 's/ ([^)]*)//g')
    libraries=$(objdump -p "$root"/usr/bin/{metal,kubectl}-teardown | awk '$1 == "NEEDED" {print $2}' | sort -u)
    assert_contains "$libraries" libcurl
    for library in $libraries; do
        owner=$(dpkg-query --search "*/$(gcc -print-multiarch)/$library" | cut -d: -f1)
        assert_contains " $depends," " $owner,"
    done
    assert_contains "$depends" ca-certificates
    apt-get install --simulate "./$deb" >/dev/null
}

test_the_programs_installed_from_a_clone_tear_shoots_down() {
    git clone --quiet "file://$PWD" "$scratch/clone"
    make --silent -C "$scratch/clone" -j"$(nproc)" install PREFIX="$scratch/prefix"
    rm -rf "$scratch/clone"
    assert_does_the_job "$scratch/prefix/bin"
}

test_uninstall_removes_what_install_staged_and_nothing_else() {
    local where=(DESTDIR="$scratch/a stage" PREFIX=/opt/teardown) bin="$scratch/a stage/opt/teardown/bin"
    write_program "$bin/neighbour"
    make --silent install "${where[@]}"
    assert_equal "$(stat -c %a "$bin/metal-teardown")" 755
    make --silent uninstall "${where[@]}"
    assert_equal "$(find "$scratch" -type f)" "$bin/neighbour"
}

test_a_target_that_cannot_be_written_fails_the_installation() {
    touch "$scratch/file"
    assert_fails "$scratch/file" make --silent install PREFIX="$scratch/file"
}

run_cases
