/* The list-and-watch loop on a virtual clock, against a server that follows a script. */
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "controller/internal.h"
#include "kubeclient/object.h"
#include "tests/support/check.h"
#include "tests/support/fake_kube.h"

/* One letter for each watch. */
enum {
    HEALTHY = 'h',
    CUT = 'c', /* after ten idle seconds */
    CUT_IN_AN_EVENT = 'e',
    CUT_AT_ONCE = '0',
    SILENT = 's',
};

static struct {
    struct arena *arena;
    struct context ctx;
    const char *script;
    struct http_exchange *running;
    millis now, first_trouble;
    struct error trouble;
    /* L for a list, the letter of a watch, ! when trouble begins and + when it ends. */
    struct buffer story;
} bench;

static millis read_clock(const struct clock *clock)
{
    (void)clock;
    return bench.now;
}

static void start(struct transport *transport, struct http_exchange *exchange)
{
    (void)transport;
    bench.running = exchange;
}

static void stop(struct transport *transport, struct http_exchange *exchange)
{
    (void)transport;
    exchange->finished = true;
    exchange->transport = NULL;
    exchange->ended = bench.now;
    bench.running = NULL;
}

static void play(char step, struct http_exchange *exchange)
{
    const char *asked = strstr(exchange->request.url, "timeoutSeconds=");
    assert_non_null(asked);
    if (step == HEALTHY)
        bench.now += SECONDS(strtol(asked + strlen("timeoutSeconds="), NULL, 10));
    else if (step == SILENT)
        bench.now += exchange->request.timeout;
    else if (step != CUT_AT_ONCE)
        bench.now += SECONDS(10);
    if (step == CUT_IN_AN_EVENT)
        buffer_add(&exchange->reply, "{\"type\":\"ADD");
    else if (step != HEALTHY)
        error_set(&exchange->failure, ERROR_UNREACHABLE, "no more came");
    buffer_format(&bench.story, "%c", step);
}

static void run(struct transport *transport, const struct context *ctx, millis timeout)
{
    (void)ctx;
    struct http_exchange *exchange = bench.running;
    if (exchange == NULL) {
        bench.now += timeout;
    } else if (!text_contains(exchange->request.url, "watch=")) {
        exchange->status = 200;
        buffer_add(&exchange->reply, "{\"metadata\":{\"resourceVersion\":\"1\"},\"items\":[]}");
        stop(transport, exchange);
    } else if (*bench.script == '\0') {
        cancellation_trigger(bench.ctx.cancellation);
    } else if (exchange->status == 0) {
        exchange->status = 200;
    } else {
        play(*bench.script++, exchange);
        stop(transport, exchange);
    }
}

static bool replace(struct reflector_store *store, struct kube_listing *listing, struct error *err)
{
    (void)store;
    buffer_add(&bench.story, "L");
    return kube_list_next(listing) == NULL && kube_list_finish(listing, err);
}

static void set_trouble(struct reflector_store *store, const struct error *trouble)
{
    (void)store;
    if ((trouble != NULL) != (bench.trouble.kind != ERROR_NONE))
        buffer_add(&bench.story, trouble != NULL ? "!" : "+");
    if (trouble != NULL && bench.first_trouble == 0)
        bench.first_trouble = bench.now;
    bench.trouble = trouble != NULL ? *trouble : (struct error){0};
}

static const char *story_of(struct arena *arena, const char *script)
{
    static const struct clock clock = {read_clock, read_clock};
    static struct transport transport = {.start = start, .run = run, .abort = stop};
    struct reflector_store store = {.replace = replace, .set_trouble = set_trouble};
    struct fake_kube kube;
    fake_kube_init(&kube, arena);
    memset(&bench, 0, sizeof(bench));
    bench.script = script;
    bench.ctx = (struct context){.arena = arena,
                                 .clock = &clock,
                                 .transport = &transport,
                                 .cancellation = cancellation_new(arena)};
    reflector_run(&bench.ctx, kube.client, (struct kube_query){.resource = &kube_pods}, &store);
    return buffer_finish(&bench.story, arena);
}

static void a_cut_stream_resumes_at_once_and_is_no_trouble(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    assert_string_equal(story_of(arena, "c0ce"), "Lc0ce");
    assert_int_equal(bench.now, SECONDS(30));
}

static void streams_that_are_always_cut_unheard_must_pass_a_short_trial(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    assert_string_equal(story_of(arena, "ccchccch"), "Lccchccch");
    assert_contains(story_of(arena, "cccc"), "Lcccc!");
}

static void streams_that_are_cut_as_they_open_are_trouble(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    assert_string_equal(story_of(arena, "00h"), "L00!+h");
}

static void silence_is_noticed_within_90_seconds_and_named(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    assert_string_equal(story_of(arena, "cs"), "Lcs!");
    assert_in_range(bench.first_trouble, 1, SECONDS(90));
    assert_contains(bench.trouble.message, "watch pods: the stream has gone silent");
}

static void after_silence_a_watch_must_prove_itself_and_lists_stand_in(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    assert_string_equal(story_of(arena, "ssshh"), "Ls!sLsLh+h");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_stream_resumes_at_once_and_is_no_trouble),
        cmocka_unit_test(streams_that_are_always_cut_unheard_must_pass_a_short_trial),
        cmocka_unit_test(streams_that_are_cut_as_they_open_are_trouble),
        cmocka_unit_test(silence_is_noticed_within_90_seconds_and_named),
        cmocka_unit_test(after_silence_a_watch_must_prove_itself_and_lists_stand_in),
    };
    log_configure(LOG_LEVEL_OFF, LOG_FORMAT_TEXT);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
