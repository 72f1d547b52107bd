/* Which CA roots are trusted when no CA is given. */
#include "base/net/ca_roots.h"
#include "base/text.h"
#include "tests/support/check.h"

#define DEBIAN "/etc/ssl/certs/ca-certificates.crt"
#define FEDORA "/etc/pki/tls/certs/ca-bundle.crt"

static struct strings present;

static bool is_present(const char *path)
{
    return strings_contain(present, path);
}

static void each_distributions_bundle_is_found(void **state)
{
    (void)state;
    const struct strings bundles =
        STRINGS(DEBIAN, FEDORA, "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
                "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem");
    FOR_EACH (bundle, bundles) {
        present = STRINGS(*bundle);
        const struct ca_roots roots = ca_roots_choose(NULL, NULL, is_present);
        assert_string_equal(text_or(roots.file, "none"), *bundle);
        assert_null(roots.directory);
        assert_null(roots.remark);
    }
}

static void of_two_bundles_the_first_wins_and_empty_variables_are_unset(void **state)
{
    (void)state;
    present = STRINGS(FEDORA, DEBIAN);
    const struct ca_roots roots = ca_roots_choose("", "", is_present);
    assert_string_equal(roots.file, DEBIAN);
    assert_null(roots.directory);
}

static void a_named_file_replaces_the_bundle_even_if_it_is_missing(void **state)
{
    (void)state;
    present = STRINGS(DEBIAN);
    const struct ca_roots roots = ca_roots_choose("/missing.pem", NULL, is_present);
    assert_string_equal(roots.file, "/missing.pem");
    assert_contains(roots.remark, "SSL_CERT_FILE");
}

static void a_named_file_leaves_the_systems_directory_trusted(void **state)
{
    (void)state;
    present = STRINGS(DEBIAN);
    assert_string_equal(text_or(ca_roots_choose("/own.pem", NULL, is_present).directory, "none"),
                        "/etc/ssl/certs");
    assert_string_equal(ca_roots_choose("/own.pem", "/certs", is_present).directory, "/certs");
}

static void a_named_directory_is_trusted_beside_the_bundle(void **state)
{
    (void)state;
    present = STRINGS(FEDORA);
    const struct ca_roots roots = ca_roots_choose(NULL, "/certs", is_present);
    assert_string_equal(roots.file, FEDORA);
    assert_string_equal(roots.directory, "/certs");
}

static void a_system_without_roots_is_told_so(void **state)
{
    (void)state;
    present = (struct strings){0};
    const struct ca_roots roots = ca_roots_choose(NULL, NULL, is_present);
    assert_null(roots.file);
    assert_contains(roots.remark, "no CA roots");
    assert_null(ca_roots_choose(NULL, "/certs", is_present).remark);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_distributions_bundle_is_found),
        cmocka_unit_test(of_two_bundles_the_first_wins_and_empty_variables_are_unset),
        cmocka_unit_test(a_named_file_replaces_the_bundle_even_if_it_is_missing),
        cmocka_unit_test(a_named_file_leaves_the_systems_directory_trusted),
        cmocka_unit_test(a_named_directory_is_trusted_beside_the_bundle),
        cmocka_unit_test(a_system_without_roots_is_told_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
