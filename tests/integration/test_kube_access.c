/* Every way to reach and trust a server, against the real kube-apiserver. */
#include <stdlib.h>
#include <string.h>

#include "base/format/base64.h"
#include "base/format/json.h"
#include "kubeclient/object.h"
#include "kubeclient/rest.h"
#include "kubeclient/watch.h"
#include "tests/support/home.h"
#include "tests/support/process.h"
#include "tests/support/refusal.h"

#define TRUSTED "certificate-authority: ca.crt"

/* A home with copies of the cluster's files. */
static struct home home_with_cluster_files(struct arena *arena)
{
    struct home home = home_new(arena), cluster = {arena, required_env("TEST_CLUSTER")};
    struct strings names = STRINGS("ca.crt", "client.crt", "client.key", "token", "server-url");
    FOR_EACH (name, names)
        home_write(home, *name, home_read(cluster, *name));
    return home;
}

static const char *line_of(struct home home, const char *name)
{
    return text_trim(home.arena, home_read(home, name));
}

static const char *encoded(struct home home, const char *name)
{
    return base64_encode(home.arena, home_read(home, name));
}

static struct kube_client *client_for(struct home home, const char *cluster, const char *user)
{
    const char *text = text_format(
        home.arena,
        "current-context: x\ncontexts: [{name: x, context: {cluster: c, user: u}}]\n"
        "clusters: [{name: c, cluster: {server: '%s', %s}}]\nusers: [{name: u, user: {%s}}]\n",
        line_of(home, "server-url"), cluster, user);
    struct kube_client_options options = {.kubeconfig = home_write(home, "config", text)};
    struct kube_client *client = NULL;
    MUST(kube_client_open(home.arena, options, &client, &err));
    return client;
}

/* The name that the server knows the client by, or else what went wrong. */
static const char *who_am_i(const struct context *ctx, struct kube_client *client)
{
    struct http_request request = {
        .method = HTTP_POST,
        .url = text_format(ctx->arena, "%s/apis/authentication.k8s.io/v1/selfsubjectreviews",
                           kube_client_server(client)),
        .headers = STRINGS("Content-Type: application/json"),
        .body = "{}",
    };
    MUST(kube_client_authorize(ctx, client, &request, &err));
    struct http_exchange *exchange = NULL;
    struct error failure;
    if (!http_send(ctx, &request, &exchange, &failure))
        return text_copy(ctx->arena, failure.message);
    json *reply = NULL;
    MUST(json_parse(ctx->arena, buffer_text(&exchange->reply), exchange->reply.length, &reply,
                    &err));
    return text_or(json_string(reply, "status.userInfo.username"), json_string(reply, "reason"));
}

static const char *identity(struct home home, const char *cluster, const char *user)
{
    const struct context ctx = context_new(home.arena);
    return who_am_i(&ctx, client_for(home, cluster, user));
}

/* Makes a plugin that prints `status`, and returns the user who runs it. */
static const char *plugin_user(struct home home, const json *status)
{
    home_write(home, "reply",
               text_format(home.arena,
                           "{\"apiVersion\":\"client.authentication.k8s.io/"
                           "v1beta1\",\"kind\":\"ExecCredential\",\"status\":%s}",
                           json_print(home.arena, status)));
    return text_format(
        home.arena,
        "exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: cat, args: ['%s']}",
        home_path(home, "reply"));
}

static void a_token_works_inline_and_from_a_file(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    struct home home = home_with_cluster_files(arena);
    assert_string_equal(identity(home, TRUSTED, "tokenFile: token"), "admin");
    assert_string_equal(
        identity(home,
                 text_format(arena, "certificate-authority-data: %s", encoded(home, "ca.crt")),
                 text_format(arena, "token: %s", line_of(home, "token"))),
        "admin");
    assert_string_equal(identity(home, TRUSTED, "token: wrong"), "Unauthorized");
}

static void a_client_certificate_works_inline_and_from_files(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    struct home home = home_with_cluster_files(arena);
    const char *files = "client-certificate: client.crt, client-key: client.key";
    assert_string_equal(identity(home, TRUSTED, files), "certificate-admin");
    assert_string_equal(
        identity(home, TRUSTED,
                 text_format(arena, "client-certificate-data: %s, client-key-data: %s",
                             encoded(home, "client.crt"), encoded(home, "client.key"))),
        "certificate-admin");

    struct strings names = STRINGS("ca.crt", "client.crt", "client.key");
    FOR_EACH (name, names)
        home_write(home, *name,
                   text_format(arena, "\xEF\xBB\xBF%s",
                               text_replace(arena, home_read(home, *name), "\n", "\r\n")));
    assert_string_equal(identity(home, TRUSTED, files), "certificate-admin");
}

static void a_plugin_can_switch_between_a_certificate_and_a_token(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct context ctx = context_new(arena);
    struct home home = home_with_cluster_files(arena);
    json *certificate = json_new_object(arena), *token = json_new_object(arena);
    json_set_string(certificate, "clientCertificateData", home_read(home, "client.crt"));
    json_set_string(certificate, "clientKeyData", home_read(home, "client.key"));
    json_set_string(token, "token", line_of(home, "token"));

    struct kube_client *client = client_for(home, TRUSTED, plugin_user(home, certificate));
    assert_string_equal(who_am_i(&ctx, client), "certificate-admin");
    /* The open connection still carries the old certificate, so it must not be used again. */
    plugin_user(home, token);
    assert_true(kube_client_forget_credentials(client));
    assert_string_equal(who_am_i(&ctx, client), "admin");
}

static void a_server_is_refused_unless_the_given_authority_signed_it(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    struct home home = home_with_cluster_files(arena);
    const char *user = "tokenFile: token", *refusal = "SSL certificate problem";
    assert_contains(identity(home, "", user), refusal);
    assert_contains(identity(home, "certificate-authority: client.crt", user), refusal);
    assert_contains(
        identity(home,
                 text_format(arena, "certificate-authority-data: %s", encoded(home, "client.crt")),
                 user),
        refusal);
    assert_string_equal(identity(home, "insecure-skip-tls-verify: true", user), "admin");
}

static void the_server_name_is_what_gets_verified(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    struct home home = home_with_cluster_files(arena);
    assert_string_equal(identity(home, TRUSTED ", tls-server-name: localhost", "tokenFile: token"),
                        "admin");
    assert_contains(
        identity(home, TRUSTED ", tls-server-name: other.localhost", "tokenFile: token"),
        "matches target host name");
}

static void a_named_proxy_is_used_whatever_the_environment_exempts(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    struct home home = home_with_cluster_files(arena);
    setenv("no_proxy", "*", 1);
    const char *closed = reserve_address(arena);
    assert_contains(identity(home, text_format(arena, TRUSTED ", proxy-url: 'http://%s'", closed),
                             "tokenFile: token"),
                    text_format(arena, "port %s", strrchr(closed, ':') + 1));
}

static void a_pod_connects_and_picks_up_its_rotated_token(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct context ctx = context_new(arena);
    struct home home = home_with_cluster_files(arena);
    home_write(home, "serviceaccount/ca.crt", home_read(home, "ca.crt"));
    home_write(home, "serviceaccount/namespace", "garden\n");
    home_write(home, "serviceaccount/token", "expired");
    setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1", 1);
    setenv("KUBERNETES_SERVICE_PORT", strrchr(line_of(home, "server-url"), ':') + 1, 1);
    struct kube_client *client = NULL;
    MUST(kube_client_open(arena, (struct kube_client_options){0}, &client, &err));
    assert_string_equal(kube_client_namespace(client), "garden");
    assert_string_equal(who_am_i(&ctx, client), "Unauthorized");

    home_write(home, "serviceaccount/token", home_read(home, "token"));
    assert_true(kube_client_forget_credentials(client));
    assert_string_equal(who_am_i(&ctx, client), "admin");
}

static void a_kubeconfig_impersonates_as_it_does_for_kubectl(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct context ctx = context_new(arena);
    struct home home = home_with_cluster_files(arena);
    struct kube_client *client =
        client_for(home, TRUSTED,
                   "tokenFile: token, as: 'jo bloggs', as-uid: '7', as-groups: [a, 'b,c'], "
                   "as-user-extra: {'example.com/why%': [one, two]}");
    static const struct kube_resource reviews = {"authentication.k8s.io/v1", "SelfSubjectReview",
                                                 "selfsubjectreviews", false};
    const json *ours = NULL;
    MUST(kube_create(&ctx, client, KUBE_REF(&reviews, NULL, NULL), json_new_object(arena), &ours,
                     &err));
    const struct command kubectl = {
        .path = text_format(arena, "%s/kubectl", required_env("KUBEBUILDER_ASSETS")),
        .arguments = STRINGS("auth", "whoami", "-ojson", "--kubeconfig", home_path(home, "config"),
                             "--cache-dir", home_path(home, "cache"))};
    const char *printed = process_run(arena, kubectl).output;
    json *theirs = NULL;
    MUST(json_parse(arena, printed, strlen(printed), &theirs, &err));
    assert_string_equal(json_string(ours, "status.userInfo.extra[\"example.com/why%\"][1]"), "two");
    assert_string_equal(json_print(arena, json_at(ours, "status")),
                        json_print(arena, json_at(theirs, "status")));

    const struct kube_query secrets = {.resource = &kube_secrets};
    MUST_FAIL(kube_watch_open(kube_watch_new(&ctx, client, secrets, "1", SECONDS(5)), &err),
              ERROR_FORBIDDEN, "\"jo bloggs\" cannot watch");
}

static void an_oidc_login_is_sent_as_a_bearer_token(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    struct home home = home_with_cluster_files(arena);
    assert_string_equal(
        identity(home, TRUSTED,
                 text_format(arena, "auth-provider: {name: oidc, config: {id-token: %s}}",
                             line_of(home, "token"))),
        "admin");
}

int main(void)
{
    http_global_init();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_token_works_inline_and_from_a_file),
        cmocka_unit_test(a_client_certificate_works_inline_and_from_files),
        cmocka_unit_test(a_plugin_can_switch_between_a_certificate_and_a_token),
        cmocka_unit_test(a_server_is_refused_unless_the_given_authority_signed_it),
        cmocka_unit_test(the_server_name_is_what_gets_verified),
        cmocka_unit_test(a_named_proxy_is_used_whatever_the_environment_exempts),
        cmocka_unit_test(a_pod_connects_and_picks_up_its_rotated_token),
        cmocka_unit_test(a_kubeconfig_impersonates_as_it_does_for_kubectl),
        cmocka_unit_test(an_oidc_login_is_sent_as_a_bearer_token),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
