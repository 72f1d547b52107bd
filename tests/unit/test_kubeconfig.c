/* Reading, merging and finding kubeconfigs. Nothing here opens a connection. */
#include <stdlib.h>

#include "base/format/base64.h"
#include "kubeclient/auth/internal.h"
#include "kubeclient/client.h"
#include "tests/support/home.h"
#include "tests/support/refusal.h"

#define SERVER "server: 'https://127.0.0.1:1'"
#define PEM "-----BEGIN CERTIFICATE-----\n"
#define EXEC "exec: {apiVersion: client.authentication.k8s.io/v1, "

/* The cluster is on line 3 and the user on line 4. */
static const char *config_with(struct arena *arena, const char *cluster, const char *user)
{
    return text_format(arena,
                       "current-context: x\n"
                       "contexts: [{name: x, context: {cluster: c, user: u}}]\n"
                       "clusters: [{name: c, cluster: {%s}}]\n"
                       "users: [{name: u, user: {%s}}]\n",
                       cluster, user);
}

static bool read_text(struct arena *arena, const char *text, struct kube_access *access,
                      struct error *err)
{
    struct kubeconfig config = {0};
    return kubeconfig_add(arena, &config, "/k/config", text, err) &&
           kubeconfig_select(arena, &config, &(struct kube_client_options){0}, access, err);
}

static struct kube_access access_of(struct arena *arena, const char *text)
{
    struct kube_access access = {0};
    MUST(read_text(arena, text, &access, &err));
    return access;
}

static void assert_refused(const char *text, const char *part)
{
    SCOPED_ARENA(arena);
    struct kube_access access;
    struct error err = {0};
    assert_false(read_text(arena, text, &access, &err));
    assert_contains(err.message, part);
    assert_lacks(err.message, "s3cret");
}

static struct kube_access load(struct arena *arena, struct kube_client_options options)
{
    struct kube_access access = {0};
    MUST(kube_access_load(arena, &options, &access, &err));
    return access;
}

static const char *config_for_port(struct arena *arena, int port)
{
    return config_with(arena, text_format(arena, "server: 'https://127.0.0.1:%d'", port), "");
}

static void cluster_settings_are_read(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const char *settings =
        text_format(arena,
                    "server: 'https://127.0.0.1:1/base/', certificate-authority-data: %s, "
                    "tls-server-name: localhost, proxy-url: 'socks5://127.0.0.1:2'",
                    base64_encode(arena, PEM));
    struct kube_cluster cluster = access_of(arena, config_with(arena, settings, "")).cluster;
    assert_string_equal(cluster.server, "https://127.0.0.1:1/base");
    assert_string_equal(cluster.ca.text, PEM);
    assert_string_equal(cluster.server_name, "localhost");
    assert_string_equal(cluster.proxy_url, "socks5://127.0.0.1:2");
    assert_false(cluster.skip_verification);
    assert_true(access_of(arena, config_with(arena, SERVER ", insecure-skip-tls-verify: true", ""))
                    .cluster.skip_verification);
}

static void a_token_stays_as_written_without_its_line_break(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    assert_string_equal(access_of(arena, config_with(arena, SERVER, "token: 0123")).user.token,
                        "0123");
    assert_string_equal(
        access_of(arena, config_with(arena, SERVER, "token: \"t\\r\\n\"")).user.token, "t");
}

static void json_reads_like_yaml(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const char *text =
        "{'kind':'Config','current-context':'x','users':null,'contexts':[{'name':'x',"
        "'context':{'cluster':'c','user':'','namespace':'garden'}}],'clusters':[{'name':'c',"
        "'cluster':{'server':'https:\\/\\/127.0.0.1:1'}}]}";
    struct kube_access access = access_of(arena, text_replace(arena, text, "'", "\""));
    assert_string_equal(access.cluster.server, "https://127.0.0.1:1");
    assert_string_equal(access.namespace, "garden");
    assert_null(access.user.token);
}

static void relative_paths_start_at_the_kubeconfig(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    struct kube_access access =
        access_of(arena, config_with(arena, SERVER ", certificate-authority: ca",
                                     "tokenFile: ../t, client-certificate: c, client-key: /key"));
    assert_string_equal(access.cluster.ca.file, "/k/ca");
    assert_string_equal(access.user.token_file, "/k/../t");
    assert_string_equal(access.user.certificate.file, "/k/c");
    assert_string_equal(access.user.key.file, "/key");
    access = access_of(arena, config_with(arena, SERVER, EXEC "command: bin/login}"));
    assert_string_equal(access.user.exec.command, "/k/bin/login");
    access = access_of(arena, config_with(arena, SERVER, EXEC "command: login}"));
    assert_string_equal(access.user.exec.command, "login");
}

static void a_fixed_credential_beats_a_plugin(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    assert_null(access_of(arena, config_with(arena, SERVER, "token: t, " EXEC "command: x}"))
                    .user.exec.command);
}

static void the_first_file_wins_and_entries_are_taken_whole(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    struct home home = home_new(arena);
    const char *first = home_write(home, "a/config",
                                   "current-context: x\nusers: [{name: u, user: {tokenFile: t}}]");
    const char *second = home_write(
        home, "b/config",
        text_replace(arena,
                     config_with(arena, SERVER ", certificate-authority: ca", "token: other"),
                     "current-context: x", "current-context: other"));
    setenv("KUBECONFIG",
           text_format(arena, ":%s:%s:%s:%s:%s", home_path(home, "missing"),
                       home_write(home, "empty", ""), first, second, first),
           1);
    struct kube_access access = load(arena, (struct kube_client_options){0});
    assert_string_equal(access.user.token_file, home_path(home, "a/t"));
    assert_null(access.user.token);
    assert_string_equal(access.cluster.ca.file, home_path(home, "b/ca"));

    home_write(home, "empty", "[");
    MUST_FAIL(kube_access_load(arena, &(struct kube_client_options){0}, &access, &err),
              ERROR_INVALID, "/empty:");
}

static void the_flag_beats_the_variable_beats_the_pod_beats_the_home(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    struct home home = home_new(arena);
    struct kube_client_options options = {0};
    home_write(home, ".kube/config", config_for_port(arena, 1));
    assert_string_equal(load(arena, options).cluster.server, "https://127.0.0.1:1");
    assert_string_equal(load(arena, options).namespace, "default");
    setenv("KUBERNETES_SERVICE_HOST", "::1", 1);
    setenv("KUBERNETES_SERVICE_PORT", "2", 1);
    assert_string_equal(load(arena, options).cluster.server, "https://[::1]:2");
    assert_string_equal(load(arena, (struct kube_client_options){.context = "x"}).cluster.server,
                        "https://127.0.0.1:1");
    setenv("KUBECONFIG", home_write(home, "listed", config_for_port(arena, 3)), 1);
    assert_string_equal(load(arena, options).cluster.server, "https://127.0.0.1:3");
    options.kubeconfig = home_write(home, "named", config_for_port(arena, 4));
    assert_string_equal(load(arena, options).cluster.server, "https://127.0.0.1:4");
}

static void a_missing_kubeconfig_never_falls_back_to_another_cluster(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    struct home home = home_new(arena);
    struct kube_client *client = NULL;
    struct kube_client_options options = {0};
    MUST_FAIL(kube_client_open(arena, options, &client, &err), ERROR_INVALID, "pass --kubeconfig");
    home_write(home, ".kube/config", config_for_port(arena, 1));
    setenv("KUBECONFIG", home_path(home, "typo"), 1);
    MUST_FAIL(kube_client_open(arena, options, &client, &err), ERROR_INVALID, "/typo");
    setenv("KUBECONFIG", home_path(home, ".kube/config"), 1);
    options.kubeconfig = home_path(home, "mistake");
    MUST_FAIL(kube_client_open(arena, options, &client, &err), ERROR_INVALID, "/mistake");
    options = (struct kube_client_options){.context = "other"};
    MUST_FAIL(kube_client_open(arena, options, &client, &err), ERROR_INVALID,
              "no context \"other\"");
}

static void opening_refuses_missing_files_and_unencrypted_tokens(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    struct home home = home_new(arena);
    home_write(home, "blank", "\n");
    static const struct {
        const char *cluster, *user, *message;
    } cases[] = {
        {SERVER ", certificate-authority: none", "", "reading the certificate authority"},
        {SERVER ", certificate-authority: blank", "", "holds no PEM text"},
        {SERVER, "tokenFile: none", "reading the token"},
        {SERVER, "tokenFile: blank", "is empty"},
        {SERVER, "client-certificate: none, client-key: none", "reading the client certificate"},
        {"server: 'http://api.invalid'", "token: t", "unencrypted"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct kube_client *client = NULL;
        struct kube_client_options options = {
            .kubeconfig =
                home_write(home, "config", config_with(arena, cases[i].cluster, cases[i].user))};
        MUST_FAIL(kube_client_open(arena, options, &client, &err), ERROR_INVALID, cases[i].message);
    }
}

static void a_bad_cluster_is_named_by_file_line_and_cause(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    static const char *const cases[][2] = {
        {"", "/k/config:3: server is missing"},
        {"server: [s3cret]", "/k/config:3: server must be a string"},
        {"server: 'https://me:s3cret@127.0.0.1'", "user name or password"},
        {SERVER ", certificate-authority-data: s3cret", "must be PEM text encoded in base64"},
        {SERVER ", certificate-authority-data: s3cret, certificate-authority: f", "both set"},
        {SERVER ", insecure-skip-tls-verify: s3cret", "must be true or false"},
        {SERVER ", insecure-skip-tls-verify: true, certificate-authority: f", "contradicts"},
        {SERVER ", proxy-url: 'me:s3cret@127.0.0.1'", "proxy-url must start with"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(config_with(arena, cases[i][0], ""), cases[i][1]);
}

static void a_bad_or_unsupported_user_is_refused_not_ignored(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    static const char *const cases[][2] = {
        {"auth-provider: {name: gcp}", "/k/config:4: auth-provider is not supported"},
        {"auth-provider: {name: oidc}", "has no id-token; log in again"},
        {"auth-provider: {name: oidc, config: {id-token: s3cret}}, " EXEC "command: x}",
         "both set"},
        {"token: s3cret, as: ' '", "the user to impersonate is blank"},
        {"token: s3cret, as-groups: [us]", "needs a user too"},
        {"token: s3cret, as: me, as-groups: us", "as-groups must be a list"},
        {"token: s3cret, as: me, as-user-extra: {k: v}", "k must be a list"},
        {"password: s3cret", "password is not supported"},
        {"token: \"s3cret\\r\\nmore\"", "token holds a line break"},
        {"client-key: k", "must be given together"},
        {EXEC "args: [s3cret]}", "command is missing"},
        {EXEC "command: x, args: s3cret}", "args must be a list"},
        {EXEC "command: x, env: [{value: s3cret}]}", "name is missing"},
        {EXEC "command: x, interactiveMode: Maybe}", "interactiveMode must be"},
        {"exec: {command: x, apiVersion: client.authentication.k8s.io/v1alpha1}",
         "apiVersion must"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(config_with(arena, SERVER, cases[i][0]), cases[i][1]);
}

static void a_bad_layout_is_refused(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    assert_refused("", "current-context is not set");
    assert_refused("s3cret", "/k/config:1: a kubeconfig must be a mapping");
    assert_refused("kind: Secret", "kind must be Config");
    assert_refused("users: {name: u}", "users must be a list");
    assert_refused("users:\n- name: u\n- name: u\n", "/k/config:3: users has a second entry");
    const char *good = config_with(arena, SERVER, "");
    assert_refused(text_replace(arena, good, "name: u", "name: v"),
                   "/k/config:2: there is no user \"u\"");
    assert_refused(text_replace(arena, good, "user: {}", "token: s3cret"),
                   "/k/config:4: user is missing");
}

static void an_unsupported_user_of_another_context_does_no_harm(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const char *text = text_replace(arena, config_with(arena, SERVER, "token: t"), "users: [",
                                    "users: [{name: old, user: {auth-provider: {name: gcp}}}, ");
    assert_string_equal(access_of(arena, text).user.token, "t");
}

static void a_kubeconfig_is_read_as_leniently_as_by_kubectl(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const char *text = config_with(arena, SERVER, "token: first, token: last");
    assert_string_equal(access_of(arena, text).user.token, "last");
    assert_string_equal(
        access_of(arena, config_with(arena, SERVER, "token: !!binary YWJj")).user.token, "abc");
    /* The last of two lists is taken whole. */
    assert_refused(text_format(arena, "%susers: [{name: v, user: {}}]", text), "no user \"u\"");
    const struct strings rests = STRINGS(config_with(arena, SERVER, "token: second"), "a: [", "");
    FOR_EACH (rest, rests)
        assert_string_equal(
            access_of(arena, text_format(arena, "%s---\n%s", text, *rest)).user.token, "last");
    assert_refused(text_format(arena, "---\n---\n%s", text), "current-context is not set");
}

static void a_repeated_key_hides_no_program_in_a_kubeconfig_from_a_secret(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    struct kube_client *client = NULL;
    MUST_FAIL(kube_client_open_data(arena, "secret",
                                    config_with(arena, SERVER, "exec: null, " EXEC "command: x}"),
                                    &client, &err),
              ERROR_INVALID, "is an exec plugin");
}

static void for_a_person_the_home_beats_the_pod(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    struct home home = home_new(arena);
    const struct kube_client_options options = {.is_attended = true, .as.user = "me"};
    setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1", 1);
    setenv("KUBERNETES_SERVICE_PORT", "2", 1);
    home_write(home, "serviceaccount/namespace", "pods");
    assert_string_equal(load(arena, options).cluster.server, "https://127.0.0.1:2");
    assert_string_equal(load(arena, options).user.as.user, "me");
    home_write(home, ".kube/config", "contexts: [{name: cloudctl, context: {user: u}}]");
    assert_string_equal(load(arena, options).cluster.server, "https://127.0.0.1:2");
    assert_string_equal(load(arena, options).namespace, "pods");

    home_write(
        home, ".kube/config",
        text_replace(arena, config_for_port(arena, 1), "user: u", "user: u, namespace: own"));
    assert_string_equal(load(arena, options).cluster.server, "https://127.0.0.1:1");
    assert_string_equal(load(arena, options).namespace, "own");
    assert_null(load(arena, options).user.token_file);

    struct kube_access access;
    home_write(home, ".kube/config", "current-context: gone");
    MUST_FAIL(kube_access_load(arena, &options, &access, &err), ERROR_INVALID, "no context");
    home_write(home, ".kube/config", "[");
    assert_string_equal(load(arena, (struct kube_client_options){0}).namespace, "pods");
}

static void flags_replace_parts_of_the_context(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    struct home home = home_new(arena);
    home_write(home, ".kube/config",
               config_with(arena, SERVER ", certificate-authority: /ca, tls-server-name: n",
                           "as: file, as-uid: '7', as-groups: [a, b], " EXEC "command: x}"));
    struct kube_client_options options = {.as.user = "flag",
                                          .overrides = {.token = "t", .ca_file = "ca"}};
    struct kube_access access = load(arena, options);
    assert_string_equal(access.user.as.user, "flag");
    assert_string_equal(access.user.as.uid, "7");
    assert_string_equal(strings_join(arena, access.user.as.groups, ","), "a,b");
    assert_string_equal(access.user.token, "t");
    assert_null(access.user.exec.command);
    assert_string_equal(access.cluster.ca.file, "ca");
    assert_string_equal(access.cluster.server_name, "n");

    options = (struct kube_client_options){
        .as.groups = STRINGS("c"),
        .overrides = {.server = "https://127.0.0.1:1/", .skip_verification = true}};
    access = load(arena, options);
    assert_string_equal(strings_join(arena, access.user.as.groups, ","), "c");
    assert_string_equal(access.user.exec.command, "x");
    assert_true(access.cluster.skip_verification);
    assert_null(access.cluster.ca.file);
    assert_null(access.cluster.server_name);

    static const struct {
        struct kube_overrides given;
        const char *message;
    } bad[] = {
        {{.ca_file = "ca", .skip_verification = true}, "contradicts"},
        {{.key_file = "key"}, "must be given together"},
        {{.token = " "}, "--token is blank"},
        {{.server = "127.0.0.1:1"}, "--server: the URL does not start"},
        {{.cluster = "d"}, "config: there is no cluster \"d\""},
        {{.user = "v"}, "config: there is no user \"v\""},
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        MUST_FAIL(kube_access_load(arena, &(struct kube_client_options){.overrides = bad[i].given},
                                   &access, &err),
                  ERROR_INVALID, bad[i].message);
}

static void another_server_gets_only_the_credentials_named_for_it(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    struct home home = home_new(arena);
    const char *other = "https://127.0.0.1:3";
    struct kube_access access;
    setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1", 1);
    setenv("KUBERNETES_SERVICE_PORT", "2", 1);
    assert_null(
        load(arena, (struct kube_client_options){.overrides.server = other}).user.token_file);

    home_write(home, ".kube/config",
               text_replace(arena,
                            config_with(arena, SERVER, "client-certificate: /c, client-key: /k"),
                            "clusters: [",
                            "clusters: [{name: d, cluster: {server: 'https://127.0.0.1:3'}}, "));
    const struct kube_overrides ways[] = {{.server = other}, {.cluster = "d"}};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        struct kube_client_options options = {.overrides = ways[i]};
        MUST_FAIL(kube_access_load(arena, &options, &access, &err), ERROR_INVALID, "--user u");
        options.overrides.token = "t";
        assert_string_equal(load(arena, options).cluster.server, other);
        assert_null(load(arena, options).user.key.file);
        options.overrides.user = "u";
        assert_string_equal(load(arena, options).user.key.file, "/k");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cluster_settings_are_read),
        cmocka_unit_test(a_token_stays_as_written_without_its_line_break),
        cmocka_unit_test(json_reads_like_yaml),
        cmocka_unit_test(relative_paths_start_at_the_kubeconfig),
        cmocka_unit_test(a_fixed_credential_beats_a_plugin),
        cmocka_unit_test(the_first_file_wins_and_entries_are_taken_whole),
        cmocka_unit_test(the_flag_beats_the_variable_beats_the_pod_beats_the_home),
        cmocka_unit_test(a_missing_kubeconfig_never_falls_back_to_another_cluster),
        cmocka_unit_test(opening_refuses_missing_files_and_unencrypted_tokens),
        cmocka_unit_test(a_bad_cluster_is_named_by_file_line_and_cause),
        cmocka_unit_test(a_bad_or_unsupported_user_is_refused_not_ignored),
        cmocka_unit_test(a_bad_layout_is_refused),
        cmocka_unit_test(an_unsupported_user_of_another_context_does_no_harm),
        cmocka_unit_test(a_kubeconfig_is_read_as_leniently_as_by_kubectl),
        cmocka_unit_test(a_repeated_key_hides_no_program_in_a_kubeconfig_from_a_secret),
        cmocka_unit_test(for_a_person_the_home_beats_the_pod),
        cmocka_unit_test(flags_replace_parts_of_the_context),
        cmocka_unit_test(another_server_gets_only_the_credentials_named_for_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
