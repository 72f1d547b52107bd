/* When credentials are renewed, and how plugins are run. Nothing here opens a connection. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/format/json.h"
#include "base/log.h"
#include "kubeclient/client.h"
#include "tests/support/home.h"
#include "tests/support/id_token.h"
#include "tests/support/refusal.h"

#define PLUGIN "exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, "

static millis now;

static millis read_now(const struct clock *clock)
{
    (void)clock;
    return now;
}

static struct context context_with_stopped_clock(struct arena *arena)
{
    static const struct clock stopped = {.monotonic = read_now, .wall = read_now};
    now = time_or_zero("2030-01-01T00:00:00Z");
    return (struct context){.arena = arena, .clock = &stopped};
}

static struct kube_client *client_for(struct home home, const char *user)
{
    const char *text =
        text_format(home.arena,
                    "current-context: x\ncontexts: [{name: x, context: {cluster: c, user: u}}]\n"
                    "clusters: [{name: c, cluster: {server: 'https://127.0.0.1:1', extensions: "
                    "[{name: client.authentication.k8s.io/exec, extension: {audience: a, ttl: 900, "
                    "cache: true, pin: '010', ids: [9007199254740993, 1.5, ~]}}]}}]\n"
                    "users: [{name: u, user: {%s}}]\n",
                    user);
    struct kube_client_options options = {.kubeconfig = home_write(home, "config", text),
                                          .user_agent = "test"};
    struct kube_client *client = NULL;
    MUST(kube_client_open(home.arena, options, &client, &err));
    return client;
}

/* In `script`, `reply STATUS` prints an ExecCredential and $run counts the runs. */
static struct kube_client *client_with_plugin(struct home home, const char *script,
                                              const char *settings)
{
    home_write(home, "plugin",
               text_format(home.arena,
                           "#!/bin/sh\ncd \"$HOME\"\necho >>runs\nrun=$(wc -l <runs)\n"
                           "reply() { printf '{\"apiVersion\":\"client.authentication.k8s.io/v1\","
                           "\"kind\":\"ExecCredential\",\"status\":{%%s}}' \"$1\"; }\n%s\n",
                           script));
    return client_for(home, text_format(home.arena, PLUGIN "command: ./plugin, %s}", settings));
}

static const char *token_of(const struct context *ctx, struct kube_client *client)
{
    struct http_request request = {0};
    MUST(kube_client_authorize(ctx, client, &request, &err));
    return text_replace(ctx->arena, strings_join(ctx->arena, request.headers, ";"),
                        "User-Agent: test;Authorization: Bearer ", "");
}

static void authorizing_twice_keeps_one_header_of_each_kind(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct context ctx = context_with_stopped_clock(arena);
    struct kube_client *client = client_for(home_new(arena), "token: t");
    struct http_request request = {.headers = STRINGS("Accept: x")};
    MUST(kube_client_authorize(&ctx, client, &request, &err));
    assert_false(kube_client_forget_credentials(client));
    MUST(kube_client_authorize(&ctx, client, &request, &err));
    assert_string_equal(strings_join(arena, request.headers, ";"),
                        "Accept: x;User-Agent: test;Authorization: Bearer t");
}

static void a_token_file_is_read_again_after_fifty_seconds_or_a_refusal(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct context ctx = context_with_stopped_clock(arena);
    struct home home = home_new(arena);
    home_write(home, "token", "\xEF\xBB\xBFone\r\n");
    struct kube_client *client = client_for(home, "tokenFile: token, token: inline");
    assert_string_equal(token_of(&ctx, client), "one");
    home_write(home, "token", "two");
    now += SECONDS(49);
    assert_string_equal(token_of(&ctx, client), "one");
    now += SECONDS(1);
    assert_string_equal(token_of(&ctx, client), "two");
    home_write(home, "token", "three");
    assert_true(kube_client_forget_credentials(client));
    assert_string_equal(token_of(&ctx, client), "three");
}

static void an_empty_or_missing_token_file_keeps_the_token_in_use(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct context ctx = context_with_stopped_clock(arena);
    struct home home = home_new(arena);
    struct kube_client *client = client_for(home, "tokenFile: token, token: inline");
    assert_string_equal(token_of(&ctx, client), "inline");
    struct strings contents = STRINGS("one", "", "two\nlines");
    FOR_EACH (content, contents) {
        home_write(home, "token", *content);
        now += MINUTES(1);
        assert_string_equal(token_of(&ctx, client), "one");
    }
}

static void a_plugin_runs_again_only_after_expiry_or_a_refusal(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct context ctx = context_with_stopped_clock(arena);
    struct kube_client *client = client_with_plugin(
        home_new(arena),
        "reply '\"token\":\"t'$run'\",\"expirationTimestamp\":\"2030-01-01T0'$run':00:00Z\"'", "");
    assert_string_equal(token_of(&ctx, client), "t1");
    now += MINUTES(59);
    assert_string_equal(token_of(&ctx, client), "t1");
    now += MINUTES(1);
    assert_string_equal(token_of(&ctx, client), "t2");
    assert_true(kube_client_forget_credentials(client));
    assert_string_equal(token_of(&ctx, client), "t3");
}

static void a_plugin_gets_its_arguments_and_environment_unexpanded(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct context ctx = context_with_stopped_clock(arena);
    struct home home = home_new(arena);
    setenv("REGION", "ours", 1);
    struct kube_client *client = client_with_plugin(
        home,
        "printf '%s|' \"$@\" \"$REGION\" >seen; echo \"$KUBERNETES_EXEC_INFO\" >info\n"
        "reply '\"token\":\"t\"'",
        "args: ['a b', '$HOME', '', 010], env: [{name: REGION, value: its}], provideClusterInfo: "
        "true");
    assert_string_equal(token_of(&ctx, client), "t");
    assert_string_equal(home_read(home, "seen"), "a b|$HOME||010|its|");
    assert_string_equal(getenv("REGION"), "ours");
    assert_string_equal(text_replace(arena, home_read(home, "info"), "\"", "'"),
                        "{'apiVersion':'client.authentication.k8s.io/"
                        "v1','kind':'ExecCredential','spec':{'interactive':false,"
                        "'cluster':{'server':'https://"
                        "127.0.0.1:1','config':{'audience':'a','ttl':900,'cache':true,'pin':'010','"
                        "ids':[9007199254740993,1.5,null]}}}}\n");
}

static void a_plugin_inherits_no_blocked_or_ignored_signal(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct context ctx = context_with_stopped_clock(arena);
    struct http_request request = {0};
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    struct kube_client *client = client_with_plugin(home_new(arena), "kill -PIPE $$", "");
    MUST_FAIL(kube_client_authorize(&ctx, client, &request, &err), ERROR_UNAUTHENTICATED,
              "signal 13");
    pthread_sigmask(SIG_UNBLOCK, &blocked, NULL);
}

static void a_failing_plugin_is_explained_without_its_output(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct context ctx = context_with_stopped_clock(arena);
    static const char *const cases[][2] = {
        {"reply '\"token\":\"s3cret\"'; exit 3", "exited with status 3"},
        {"echo s3cret", "its output is not JSON"},
        {"echo '{\"token\":\"s3cret\"}'", "not an ExecCredential"},
        {"reply ''", "neither a token nor a certificate"},
        {"reply '\"token\":[\"s3cret\"]'", "status.token is not a string"},
        {"reply '\"token\":\"s3cret\\nx\"'", "line break"},
        {"reply '\"clientKeyData\":\"s3cret\"'", "only one of certificate and key"},
        {"reply '\"token\":\"t\",\"expirationTimestamp\":\"s3cret\"'", "not an RFC 3339 time"},
        {"yes s3cret", "more than 1 MiB"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct http_request request = {0};
        struct error err = {0};
        assert_false(kube_client_authorize(
            &ctx, client_with_plugin(home_new(arena), cases[i][0], ""), &request, &err));
        assert_contains(err.message, cases[i][1]);
        assert_lacks(err.message, "s3cret");
    }
}

static void a_missing_plugin_shows_its_hint_and_is_no_missing_object(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct context ctx = context_with_stopped_clock(arena);
    struct kube_client *client =
        client_for(home_new(arena), PLUGIN "command: ./none, installHint: get it}");
    struct http_request request = {0};
    MUST_FAIL(kube_client_authorize(&ctx, client, &request, &err), ERROR_UNAUTHENTICATED,
              "No such file or directory; get it");
}

static void a_hanging_plugin_ends_with_the_deadline_or_a_cancellation(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    struct context ctx = context_new(arena);
    struct kube_client *client = client_with_plugin(home_new(arena), "exec sleep 600", "");
    struct http_request request = {0};
    const struct context hurried = context_with_timeout(&ctx, 100);
    MUST_FAIL(kube_client_authorize(&hurried, client, &request, &err), ERROR_UNREACHABLE,
              "in time");
    ctx.cancellation = cancellation_new(arena);
    cancellation_trigger(ctx.cancellation);
    MUST_FAIL(kube_client_authorize(&ctx, client, &request, &err), ERROR_CANCELLED, "cancelled");
}

/* Returns its argument if it succeeds. */
static void *authorize_once(void *client)
{
    SCOPED_ARENA(arena);
    const struct context ctx = {.arena = arena, .clock = &system_clock};
    struct http_request request = {0};
    struct error err;
    bool authorized = kube_client_authorize(&ctx, client, &request, &err);
    return authorized && strings_contain(request.headers, "Authorization: Bearer t") ? client
                                                                                     : NULL;
}

static void many_threads_share_one_run_of_a_plugin(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    struct home home = home_new(arena);
    struct kube_client *client = client_with_plugin(home, "sleep 0.1; reply '\"token\":\"t\"'", "");
    pthread_t threads[8];
    void *results[COUNT_OF(threads)];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, authorize_once, client), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], &results[i]);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_non_null(results[i]);
    assert_string_equal(home_read(home, "runs"), "\n");
}

static struct kube_client *reopened(struct home home, struct kube_client_options options)
{
    struct kube_client *client = NULL;
    options.kubeconfig = home_path(home, "config");
    options.user_agent = "test";
    MUST(kube_client_open(home.arena, options, &client, &err));
    return client;
}

static millis an_hour_later(const struct clock *clock)
{
    (void)clock;
    return now += HOURS(1);
}

static void only_for_a_person_a_plugin_has_no_time_limit(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    static const struct clock racing = {.monotonic = an_hour_later, .wall = read_now};
    const struct context ctx = {.arena = arena, .clock = &racing};
    struct home home = home_new(arena);
    struct http_request request = {0};
    MUST_FAIL(
        kube_client_authorize(&ctx, client_with_plugin(home, "exec sleep 600", ""), &request, &err),
        ERROR_UNREACHABLE, "in time");
    (void)client_with_plugin(home, "sleep 0.1; reply '\"token\":\"t\"'", "");
    assert_string_equal(
        token_of(&ctx, reopened(home, (struct kube_client_options){.is_attended = true})), "t");
}

static void an_id_token_is_used_until_it_expires(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct context ctx = context_with_stopped_clock(arena);
    struct home home = home_new(arena);
    struct kube_client *client = client_for(
        home, "auth-provider: {name: oidc, config: {id-token: " ID_TOKEN_UNTIL_2030 "}}");
    struct http_request request = {0};
    MUST_FAIL(kube_client_authorize(&ctx, client, &request, &err), ERROR_UNAUTHENTICATED,
              "config:4: the OIDC id-token expired at 2030-01-01T00:00:00Z; log in again");
    assert_string_equal(
        token_of(&ctx, reopened(home, (struct kube_client_options){.overrides.token = "t"})), "t");
    now -= SECONDS(1);
    assert_string_equal(token_of(&ctx, client), ID_TOKEN_UNTIL_2030);
    client = client_for(
        home, "token: t, auth-provider: {name: oidc, config: {id-token: " ID_TOKEN_EXPIRED "}}");
    assert_string_equal(token_of(&ctx, client), "t");
}

static void the_request_timeout_spares_a_watch_and_lengthens_nothing(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct context ctx = context_with_stopped_clock(arena);
    struct home home = home_new(arena);
    (void)client_for(home, "token: t");
    struct kube_client *client = reopened(home, (struct kube_client_options){.timeout = 70});
    struct http_request requests[] = {{0},
                                      {.streams = true},
                                      {.timeout = 5},
                                      {.timeout = 900},
                                      {.streams = true, .timeout = 900}};
    const millis expected[] = {70, 70, 5, 70, 900};
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        MUST(kube_client_authorize(&ctx, client, &requests[i], &err));
        assert_int_equal(requests[i].timeout, expected[i]);
    }
}

int main(void)
{
    log_configure(LOG_LEVEL_OFF, LOG_FORMAT_TEXT);
    http_global_init();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(authorizing_twice_keeps_one_header_of_each_kind),
        cmocka_unit_test(a_token_file_is_read_again_after_fifty_seconds_or_a_refusal),
        cmocka_unit_test(an_empty_or_missing_token_file_keeps_the_token_in_use),
        cmocka_unit_test(a_plugin_runs_again_only_after_expiry_or_a_refusal),
        cmocka_unit_test(a_plugin_gets_its_arguments_and_environment_unexpanded),
        cmocka_unit_test(a_plugin_inherits_no_blocked_or_ignored_signal),
        cmocka_unit_test(a_failing_plugin_is_explained_without_its_output),
        cmocka_unit_test(a_missing_plugin_shows_its_hint_and_is_no_missing_object),
        cmocka_unit_test(a_hanging_plugin_ends_with_the_deadline_or_a_cancellation),
        cmocka_unit_test(many_threads_share_one_run_of_a_plugin),
        cmocka_unit_test(only_for_a_person_a_plugin_has_no_time_limit),
        cmocka_unit_test(an_id_token_is_used_until_it_expires),
        cmocka_unit_test(the_request_timeout_spares_a_watch_and_lengthens_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
