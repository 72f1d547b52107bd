/* Finding the operator's own credentials where metalctl does. Nothing here opens a connection. */
#include <stdlib.h>
#include <unistd.h>

#include "base/format/base64.h"
#include "metalclient/metalctl.h"
#include "tests/support/home.h"
#include "tests/support/id_token.h"
#include "tests/support/refusal.h"

#define URL "https://127.0.0.1:1/metal"
#define OTHER "https://127.0.0.1:2/metal"
#define CONTEXT(fields) "current: prod\ncontexts:\n  prod: {url: '" URL "', " fields "}\n"
#define LOGIN(context, token)                                             \
    "contexts: [{name: " context ", context: {cluster: '', user: me}}]\n" \
    "users: [{name: me, user: {auth-provider: {name: oidc, config: {id-token: " token "}}}}]\n"

/* Its folder "here" becomes the current one. */
static struct home clean_home(struct arena *arena)
{
    const struct strings variables =
        STRINGS("METAL_API_URL", "METAL_API_HMAC", "METAL_API_TOKEN", "METALCTL_CONFIG",
                "METALCTL_API_URL", "METALCTL_HMAC", "METALCTL_HMAC_AUTH_TYPE",
                "METALCTL_API_TOKEN", "METALCTL_KUBECONFIG", "METALCTL_CERTIFICATE_AUTHORITY_DATA");
    FOR_EACH (name, variables)
        unsetenv(*name);
    const struct home home = home_new(arena);
    home_write(home, "here/nothing", "");
    assert_int_equal(chdir(home_path(home, "here")), 0);
    return home;
}

static bool find(struct home home, struct metal_access *access, struct error *err)
{
    return operator_access_find(home.arena, NULL, time_or_zero("2029-01-01T00:00:00Z"), access,
                                err);
}

static struct metal_access found(struct home home)
{
    struct metal_access access = {0};
    MUST(find(home, &access, &err));
    return access;
}

static void assert_refused(struct home home, const char *config, const char *part)
{
    struct metal_access access;
    struct error err = {0};
    const char *path = home_write(home, ".metalctl/config.yml", config);
    assert_false(find(home, &access, &err));
    assert_contains(err.message, path);
    assert_contains(err.message, part);
    assert_lacks(err.message, "s3cret");
}

static void the_file_is_looked_for_in_metalctls_order(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct home home = clean_home(arena);
    assert_null(found(home).endpoint);
    const struct strings rising =
        STRINGS("here/config", "here/config.yml", "here/config.yaml", "here/config.json",
                ".metalctl/config", ".metalctl/config.yml", ".metalctl/config.yaml",
                ".metalctl/config.json");
    FOR_EACH (name, rising) {
        home_write(home, *name, text_format(arena, CONTEXT("hmac: %s"), *name));
        assert_string_equal(found(home).hmac_key, *name);
    }
    setenv("METALCTL_CONFIG", home_write(home, "named", CONTEXT("hmac: named")), 1);
    assert_string_equal(found(home).hmac_key, "named");
}

static void another_programs_file_in_the_current_directory_does_no_harm(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct home home = clean_home(arena);
    home_write(home, "here/config/file", "");
    home_write(home, "here/config.toml", "[table]\nkey = 1\n");
    home_write(home, "here/config.json", "{\"port\": 1}");
    home_write(home, "here/config.yaml", "port: 1\n---\nport: 2\n");
    assert_null(found(home).endpoint);
    home_write(home, "here/config.yaml", CONTEXT("hmac: k"));
    assert_string_equal(found(home).hmac_key, "k");
}

static void another_programs_yaml_file_does_not_stop_the_variables(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct home home = clean_home(arena);
    setenv("METALCTL_API_URL", URL, 1);
    setenv("METALCTL_HMAC", "variable", 1);
    const struct strings others = STRINGS(LOGIN("x", "t"), "- a list", "kubeconfig: {a: b}");
    FOR_EACH (other, others) {
        home_write(home, "here/config.yaml", *other);
        assert_string_equal(found(home).hmac_key, "variable");
    }
    struct error err = {0};
    home_write(home, "here/config.yaml", "contexts: {");
    assert_false(find(home, &(struct metal_access){0}, &err));
    assert_contains(err.message, "./config.yaml:");
    unsetenv("METALCTL_HMAC");
    home_write(home, "here/config.yaml", "hmac: file");
    assert_string_equal(found(home).hmac_key, "file");
}

static void a_variable_beats_a_top_level_key_beats_the_context(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct home home = clean_home(arena);
    home_write(home, ".metalctl/config.yaml",
               text_format(arena,
                           "API-URL: " OTHER "\nhmac: 0123\nhmac-auth-type: Metal-View\n"
                           "api-token: t\ncertificate-authority-data: %s\n" CONTEXT("hmac: k"),
                           base64_encode(arena, "top")));
    struct metal_access access = found(home);
    assert_string_equal(access.endpoint, OTHER);
    assert_string_equal(access.hmac_key, "0123");
    assert_string_equal(access.hmac_type, "Metal-View");
    assert_string_equal(access.token, "t");
    assert_string_equal(access.ca_pem, "top");

    home_write(home, ".metalctl/config.yaml",
               "hmac: top\n" CONTEXT("hmac: k, hmac_auth_type: Metal-Edit"));
    access = found(home);
    assert_string_equal(access.endpoint, URL);
    assert_string_equal(access.hmac_key, "top");
    assert_string_equal(access.hmac_type, "Metal-Edit");
    setenv("METALCTL_HMAC", "variable", 1);
    assert_string_equal(found(home).hmac_key, "variable");
    setenv("METALCTL_API_URL", OTHER, 1);
    assert_string_equal(found(home).endpoint, OTHER);
}

static void what_a_file_holds_goes_only_to_its_own_url(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct home home = clean_home(arena);
    home_write(home, ".kube/config", LOGIN("cloudctl-prod", "s3cret"));
    assert_refused(home, "api-url: " OTHER "\n" CONTEXT("hmac: s3cret"), "for another URL");
    assert_refused(home, "api-url: " OTHER "\n" CONTEXT(""), "for another URL");
    const struct strings urls = STRINGS(OTHER, "http://127.0.0.1:1/metal");
    FOR_EACH (url, urls) {
        setenv("METALCTL_API_URL", *url, 1);
        assert_refused(home, CONTEXT("hmac: s3cret"), "for another URL");
        assert_refused(home, "api-token: s3cret\n" CONTEXT(""), "for another URL");
        assert_refused(home, "api-url: " URL "\nhmac: s3cret", "for another URL");
    }
    home_write(home, ".metalctl/config.yml", "hmac: anywhere");
    assert_string_equal(found(home).hmac_key, "anywhere");
}

static void an_oidc_context_uses_its_login_or_asks_for_one(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct home home = clean_home(arena);
    const char *config = CONTEXT("issuer_url: 'https://127.0.0.1:3', hmac: null");
    assert_refused(home, config, "no login in a context cloudctl-prod; run `metalctl login`");
    home_write(home, ".kube/config", "users: [");
    assert_refused(home, config, ".kube/config:2: ");
    home_write(home, ".kube/config", LOGIN("cloudctl-prod", ID_TOKEN_EXPIRED));
    assert_refused(home, config, "expired at 2017-07-14T02:40:00Z; log in again");
    home_write(home, ".kube/config", "users: []\n" LOGIN("cloudctl-prod", ID_TOKEN_UNTIL_2030));
    assert_string_equal(found(home).token, ID_TOKEN_UNTIL_2030);

    home_write(home, ".metalctl/config.yml",
               text_format(arena, "api-url: " URL "\nkubeconfig: %s",
                           home_write(home, "login", LOGIN("cloudctl", "opaque"))));
    assert_string_equal(found(home).token, "opaque");
}

static void a_broken_file_is_named_with_its_cause(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct home home = clean_home(arena);
    static const char *const cases[][2] = {
        {"hmac: 's3cret\n", "config.yml:2: "},
        {"s3cret", "config.yml:1: it must be a mapping"},
        {CONTEXT("hmac: s3cret, hmac: s3cret"), "already on line 3"},
        {CONTEXT("hmac: [s3cret]"), "config.yml:3: hmac must be a string"},
        {"current: prod\ncontexts: [prod]", "contexts must be a mapping"},
        {"current: prod\ncontexts: {prod: s3cret}", "prod must be a mapping"},
        {"current: test\ncontexts: {prod: {}}", "config.yml:1: there is no context \"test\""},
        {"current: prod\ncontexts: {prod: {hmac: s3cret}}", "context \"prod\" has no url"},
        {"contexts: {prod: {}}", "current is not set"},
        {"hmac: s3cret", "neither api-url nor a context"},
        {"api-url: 'https://me:s3cret@127.0.0.1'", "user name or password"},
        {CONTEXT("hmac: s3cret, certificate_authority_data: '?'"), "not valid base64"},
        {CONTEXT("hmac: s3cret, hmac_auth_type: admin"), "the HMAC type is not"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(home, cases[i][0], cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_file_is_looked_for_in_metalctls_order),
        cmocka_unit_test(another_programs_file_in_the_current_directory_does_no_harm),
        cmocka_unit_test(another_programs_yaml_file_does_not_stop_the_variables),
        cmocka_unit_test(a_variable_beats_a_top_level_key_beats_the_context),
        cmocka_unit_test(what_a_file_holds_goes_only_to_its_own_url),
        cmocka_unit_test(an_oidc_context_uses_its_login_or_asks_for_one),
        cmocka_unit_test(a_broken_file_is_named_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
