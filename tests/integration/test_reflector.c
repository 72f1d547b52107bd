/* The list-and-watch loop against the real API server, with trouble made on the way there. */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "controller/internal.h"
#include "controller/thread.h"
#include "tests/support/meddler.h"
#include "tests/support/sandbox.h"

struct observer {
    struct reflector_store store;
    const struct sandbox *box;
    struct context ctx;
    struct meddler *meddler;
    pthread_t thread;
    atomic_int lists, listed, events, troubles;
    atomic_bool watching;
    atomic_int trouble_kind;
};

static bool replace(struct reflector_store *store, struct kube_listing *listing, struct error *err)
{
    struct observer *observer = CONTAINER_OF(store, struct observer, store);
    int count = 0;
    while (kube_list_next(listing) != NULL)
        count++;
    if (!kube_list_finish(listing, err))
        return false;
    observer->listed = count;
    observer->lists++;
    return true;
}

static void apply(struct reflector_store *store, const struct watch_event *event)
{
    (void)event;
    CONTAINER_OF(store, struct observer, store)->events++;
}

static void set_trouble(struct reflector_store *store, const struct error *trouble)
{
    struct observer *observer = CONTAINER_OF(store, struct observer, store);
    observer->watching = trouble == NULL;
    if (trouble != NULL) {
        observer->trouble_kind = (int)trouble->kind;
        observer->troubles++;
    }
}

static void *run(void *argument)
{
    struct observer *observer = argument;
    reflector_run(&observer->ctx, observer->box->client, observer->box->query, &observer->store);
    return NULL;
}

static void join(void *resource)
{
    pthread_join(((struct observer *)resource)->thread, NULL);
}

static struct observer *observe(const struct sandbox *box, const char *timeout,
                                struct meddling rule)
{
    setenv("METAL_TEARDOWN_WATCH_TIMEOUT", timeout, 1);
    struct observer *observer = ARENA_NEW(box->arena, struct observer);
    observer->store =
        (struct reflector_store){.replace = replace, .apply = apply, .set_trouble = set_trouble};
    observer->box = box;
    observer->ctx = context_for_thread(&box->ctx, box->arena);
    observer->meddler = meddler_install(&observer->ctx);
    meddler_add(observer->meddler, rule);
    observer->thread = thread_start("reflector", run, observer);
    arena_adopt(box->arena, observer, join);
    return observer;
}

/* One spell of trouble, after which events flow again. */
static void assert_recovers(struct observer *observer, enum error_kind trouble, int lists)
{
    EVENTUALLY(observer->troubles > 0);
    assert_int_equal(observer->trouble_kind, trouble);
    EVENTUALLY(observer->watching);
    sandbox_create(observer->box, "afterwards", "1");
    EVENTUALLY(observer->events == 1);
    assert_int_equal(observer->lists, lists);
}

static const char *from_the_first_version(struct arena *arena, const char *url)
{
    return text_replace(arena, url, "resourceVersion=", "resourceVersion=1&was=");
}

static const char *without_server_timeout(struct arena *arena, const char *url)
{
    return text_replace(arena, url, "timeoutSeconds=", "timeoutSeconds=600&was=");
}

static const char *unchanged(struct arena *arena, const char *url)
{
    (void)arena;
    return url;
}

static void a_410_inside_the_stream_leads_to_a_new_list(void **state)
{
    struct meddling rule = {"watch=", .rewrite = from_the_first_version};
    assert_recovers(observe(*state, "", rule), ERROR_EXPIRED, 2);
}

static void a_410_as_the_status_leads_to_a_new_list(void **state)
{
    struct meddling rule = {"watch=", .status = 410,
                            .body = "{\"kind\":\"Status\",\"reason\":\"Gone\",\"code\":410}"};
    assert_recovers(observe(*state, "", rule), ERROR_EXPIRED, 2);
}

static void an_expired_continue_token_starts_the_list_over_in_pages(void **state)
{
    struct sandbox *box = *state;
    sandbox_create(box, "a", "1");
    sandbox_create(box, "b", "1");
    box->query.page_size = 1;
    struct meddling rule = {"continue=", .rewrite = sandbox_token_expirer(box)};
    struct observer *observer = observe(box, "", rule);
    assert_recovers(observer, ERROR_EXPIRED, 1);
    assert_int_equal(observer->listed, 2);
    assert_int_equal(meddler_count(observer->meddler, "limit=1"), 4);
}

static void a_dropped_connection_resumes_without_a_list(void **state)
{
    assert_recovers(observe(*state, "", (struct meddling){"watch=", .status = 0}),
                    ERROR_UNREACHABLE, 1);
}

static void a_watch_that_ends_at_once_is_not_resumed_at_once(void **state)
{
    assert_recovers(observe(*state, "", (struct meddling){"watch=", .status = 200}),
                    ERROR_UNREACHABLE, 1);
}

static void a_busy_server_is_left_alone_for_as_long_as_it_asks(void **state)
{
    struct meddling rule = {"watch=", .status = 429, .retry_after = MINUTES(1)};
    struct observer *observer = observe(*state, "", rule);
    EVENTUALLY(observer->troubles == 1);
    /* Time is the subject: without Retry-After, the next request would come within this. */
    THROUGHOUT(1200, meddler_count(observer->meddler, "configmaps") == 2);
}

static void a_429_resumes_without_a_list(void **state)
{
    assert_recovers(observe(*state, "", (struct meddling){"watch=", .status = 429}),
                    ERROR_TRANSIENT, 1);
}

static void a_silent_watch_is_given_up_and_resumed(void **state)
{
    struct meddling rule = {"watch=", .rewrite = without_server_timeout};
    assert_recovers(observe(*state, "1s", rule), ERROR_UNREACHABLE, 1);
}

/* The API server makes a few writes of its own meanwhile. */
static bool resumed_at_or_after(struct observer *observer, int64_t version)
{
    SCOPED_ARENA(arena);
    for (int64_t later = version; later < version + 20; later++)
        if (meddler_count(observer->meddler,
                          text_format(arena, "resourceVersion=%" PRId64, later)) > 0)
            return true;
    return false;
}

static void a_bookmark_advances_the_version_and_changes_no_object(void **state)
{
    struct sandbox *box = *state;
    struct observer *observer = observe(box, "3s", (struct meddling){"/", .rewrite = unchanged});
    EVENTUALLY(observer->watching);
    /* A change outside the watch moves the version on, and only a bookmark can tell of that. */
    struct sandbox *elsewhere;
    sandbox_set_up((void **)&elsewhere);
    int64_t version;
    assert_true(text_to_integer(
        json_string(sandbox_create(elsewhere, "a", "1"), "metadata.resourceVersion"), &version));
    sandbox_tear_down((void **)&elsewhere);
    EVENTUALLY(resumed_at_or_after(observer, version));
    assert_int_equal(observer->lists, 1);
    assert_int_equal(observer->events + observer->troubles, 0);
}

int main(void)
{
    http_global_init();
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(a_410_inside_the_stream_leads_to_a_new_list),
        SANDBOX_TEST(a_410_as_the_status_leads_to_a_new_list),
        SANDBOX_TEST(an_expired_continue_token_starts_the_list_over_in_pages),
        SANDBOX_TEST(a_dropped_connection_resumes_without_a_list),
        SANDBOX_TEST(a_watch_that_ends_at_once_is_not_resumed_at_once),
        SANDBOX_TEST(a_busy_server_is_left_alone_for_as_long_as_it_asks),
        SANDBOX_TEST(a_429_resumes_without_a_list),
        SANDBOX_TEST(a_silent_watch_is_given_up_and_resumed),
        SANDBOX_TEST(a_bookmark_advances_the_version_and_changes_no_object),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
