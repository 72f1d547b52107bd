#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "controller/informer.h"
#include "tests/support/meddler.h"
#include "tests/support/process.h"
#include "tests/support/relay.h"
#include "tests/support/sandbox.h"

struct journal {
    struct informer_handler handler;
    struct informer *informer;
    pthread_mutex_t lock;
    char text[1024];
};

/* An object's only term is its value. */
static struct summary *summarize(struct arena *arena, const json *object)
{
    const char *value = text_or(json_string(object, "data.value"), "none");
    if (text_equal(value, "ignored"))
        return NULL;
    struct summary *summary = ARENA_NEW(arena, struct summary);
    strings_add(arena, &summary->terms, text_copy(arena, value));
    return summary;
}

static void changed(struct informer_handler *handler, const struct summary *before,
                    const struct summary *after)
{
    struct journal *journal = CONTAINER_OF(handler, struct journal, handler);
    SCOPED_ARENA(arena);
    pthread_mutex_lock(&journal->lock);
    snprintf(journal->text, sizeof(journal->text), "%s[%s>%s]", text_copy(arena, journal->text),
             before != NULL ? before->terms.items[0] : "",
             after != NULL ? after->terms.items[0] : "");
    pthread_mutex_unlock(&journal->lock);
}

static bool has(struct journal *journal, const char *entries)
{
    pthread_mutex_lock(&journal->lock);
    bool found = text_contains(journal->text, entries);
    pthread_mutex_unlock(&journal->lock);
    return found;
}

static struct journal *journal_new(const struct sandbox *box)
{
    struct journal *journal = ARENA_NEW(box->arena, struct journal);
    journal->handler = (struct informer_handler){.summarize = summarize, .changed = changed};
    pthread_mutex_init(&journal->lock, NULL);
    journal->informer = informer_new(box->arena, box->client, box->query, &journal->handler);
    return journal;
}

static void the_cache_and_the_handler_follow_every_change(void **state)
{
    struct sandbox *box = *state;
    sandbox_create(box, "b", "1");
    struct journal *journal = journal_new(box);
    struct error err = {0};
    assert_false(informer_has_synced(journal->informer, &err));
    assert_contains(err.message, "first list of configmaps");
    informer_start(journal->informer, &box->ctx);
    EVENTUALLY(informer_is_current(journal->informer, &err));

    sandbox_update(box, "b", "2");
    sandbox_update(box, "b", "ignored");
    sandbox_update(box, "b", "3");
    const json *kept = sandbox_create(box, "a", "3");
    sandbox_create(box, "c", "4");
    sandbox_delete(box, "c");
    EVENTUALLY(has(journal, "[>1][1>2][2>][>3][>3][>4][4>]"));
    struct summaries found = informer_find(journal->informer, box->arena, "3");
    assert_int_equal(found.count, 2);
    assert_string_equal(found.items[0]->uid, kube_uid(kept));
    assert_ptr_equal(found.items[0],
                     informer_get(journal->informer, box->arena, kube_key(box->arena, kept)));
    assert_int_equal(informer_all(journal->informer, box->arena).count, 2);
}

static void a_relist_reports_what_vanished_or_was_created_anew(void **state)
{
    struct sandbox *box = *state;
    sandbox_create(box, "a", "same");
    sandbox_create(box, "b", "gone");
    sandbox_create(box, "c", "old");
    struct journal *journal = journal_new(box);
    MUST(informer_list_once(journal->informer, &box->ctx, &err));
    sandbox_delete(box, "b");
    sandbox_delete(box, "c");
    sandbox_create(box, "c", "new");
    MUST(informer_list_once(journal->informer, &box->ctx, &err));
    assert_true(has(journal, "[same>same]"));
    assert_true(has(journal, "[gone>]"));
    assert_true(has(journal, "[old>][>new]"));
}

static void note_sync(struct informer_handler *handler, const struct summary *before,
                      const struct summary *after)
{
    (void)before;
    (void)after;
    struct journal *journal = CONTAINER_OF(handler, struct journal, handler);
    struct error err;
    snprintf(journal->text, sizeof(journal->text), "%s",
             informer_has_synced(journal->informer, &err) ? "synced" : "not yet");
}

static void it_has_synced_only_once_the_handler_has_heard_the_first_list(void **state)
{
    struct sandbox *box = *state;
    sandbox_create(box, "a", "1");
    struct journal *journal = journal_new(box);
    journal->handler.changed = note_sync;
    MUST(informer_list_once(journal->informer, &box->ctx, &err));
    assert_string_equal(journal->text, "not yet");
    MUST(informer_has_synced(journal->informer, &err));
}

static void a_list_that_breaks_off_leaves_the_cache_as_it_was(void **state)
{
    struct sandbox *box = *state;
    sandbox_create(box, "a", "1");
    sandbox_create(box, "b", "1");
    box->query.page_size = 1;
    struct journal *journal = journal_new(box);
    struct meddling expiry = {"continue=", .rewrite = sandbox_token_expirer(box)};
    struct meddler *meddler = meddler_install(&box->ctx);
    meddler_add(meddler, expiry);
    MUST(informer_list_once(journal->informer, &box->ctx, &err));

    sandbox_update(box, "a", "2");
    meddler_add(meddler, (struct meddling){"continue=", .status = 0});
    struct error err = {0};
    assert_false(informer_list_once(journal->informer, &box->ctx, &err));
    assert_int_equal(informer_find(journal->informer, box->arena, "1").count, 2);
    assert_true(informer_has_synced(journal->informer, &err));
    assert_false(informer_is_current(journal->informer, &err));
}

static void an_item_that_is_not_json_is_named_and_the_rest_is_read(void **state)
{
    struct sandbox *box = *state;
    const struct meddling page = {
        "configmaps", .status = 200,
        .body = "{\"metadata\":{\"resourceVersion\":\"1\"},\"items\":["
                "{\"x\":\"\xFF\",\"metadata\":{\"namespace\":\"n\",\"name\":\"odd\"}},"
                "{\"metadata\":{\"namespace\":\"n\",\"name\":\"fine\"}}]}"};
    struct meddler *meddler = meddler_install(&box->ctx);
    meddler_add(meddler, page);
    meddler_add(meddler, page);
    struct informer *informer = journal_new(box)->informer;
    MUST(informer_list_once(informer, &box->ctx, &err));
    assert_int_equal(informer_all(informer, box->arena).count, 2);
    struct error err = {0};
    assert_false(informer_rules_out(informer, TERM_UNREADABLE, &err));
    assert_string_equal(err.message, "ConfigMap n/odd cannot be read: invalid UTF-8");

    struct kube_listing *listing = kube_list(&box->ctx, box->client, box->query);
    assert_string_equal(json_string(kube_list_next(listing), "metadata.name"), "fine");
    assert_null(kube_list_next(listing));
    assert_false(kube_list_finish(listing, &err));
    assert_contains(err.message, "n/odd cannot be read");
}

/* Stands still on the thread that sets this. */
static _Thread_local millis stopped_at;

static millis stoppable_monotonic(const struct clock *clock)
{
    (void)clock;
    return stopped_at != 0 ? stopped_at : system_clock.monotonic(&system_clock);
}

static struct relay *reach_through_relay(struct sandbox *box)
{
    const char *folder = required_env("TEST_CLUSTER"), *url = NULL, *config = NULL;
    const char *path = text_format(box->arena, "%s/relayed-kubeconfig", folder);
    MUST(file_read(box->arena, text_format(box->arena, "%s/server-url", folder), 1 << 20, &url,
                   &err));
    MUST(file_read(box->arena, text_format(box->arena, "%s/kubeconfig", folder), 1 << 20, &config,
                   &err));
    url = text_trim(box->arena, url);
    struct relay *relay = relay_start(box->arena, url);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text_replace(box->arena, config, url,
                       text_format(box->arena, "https://%s", relay_address(relay))),
          file);
    fclose(file);
    MUST(kube_client_open(box->arena, (struct kube_client_options){.kubeconfig = path},
                          &box->client, &err));
    return relay;
}

static void a_resumed_watch_is_not_current_at_once(void **state)
{
    static struct clock clock;
    struct sandbox *box = *state;
    struct sandbox relayed = *box;
    struct relay *relay = reach_through_relay(&relayed);
    struct journal *journal = journal_new(&relayed);
    struct error err = {0};
    clock = (struct clock){stoppable_monotonic, system_clock.wall};
    relayed.ctx.clock = &clock;
    informer_start(journal->informer, &relayed.ctx);
    EVENTUALLY(informer_is_current(journal->informer, &err));
    const millis before = check_now();
    EVENTUALLY(!informer_is_current(journal->informer, &err) || (relay_reset(relay), false));
    sandbox_create(box, "a", "1");
    EVENTUALLY(has(journal, "[>1]"));
    stopped_at = before;
    const bool was_current = informer_is_current(journal->informer, &err);
    stopped_at = 0;
    assert_false(was_current);
    EVENTUALLY(informer_is_current(journal->informer, &err));
}

static size_t lines_with(struct arena *arena, FILE *log, const char *part)
{
    const char *text;
    MUST(file_read(arena, text_format(arena, "/proc/self/fd/%d", fileno(log)), 1 << 20, &text,
                   &err));
    struct strings lines = text_split(arena, text, '\n');
    size_t count = 0;
    FOR_EACH (line, lines)
        count += text_contains(*line, part);
    return count;
}

static void a_missing_kind_is_logged_once_and_picked_up_when_installed(void **state)
{
    static const struct kube_resource definitions = {
        "apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", false};
    struct sandbox *box = *state;
    const char *group = text_format(box->arena, "%s.example.org", box->namespace);
    struct kube_resource *gadgets = ARENA_NEW(box->arena, struct kube_resource);
    *gadgets =
        (struct kube_resource){text_format(box->arena, "%s/v1", group), "Gadget", "gadgets", true};
    box->query.resource = gadgets;
    struct journal *journal = journal_new(box);

    /* Two seconds hold at least two attempts. */
    FILE *log = tmpfile();
    int real_stderr = dup(STDERR_FILENO);
    dup2(fileno(log), STDERR_FILENO);
    informer_start(journal->informer, &box->ctx);
    context_sleep(&box->ctx, SECONDS(2));
    struct error why = {0};
    for (millis deadline = check_now() + PATIENCE;
         lines_with(box->arena, log, "Gadget") == 0 && check_pause(deadline);)
        continue;
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    assert_int_equal(lines_with(box->arena, log, "is not installed"), 1);
    fclose(log);
    assert_false(informer_has_synced(journal->informer, &why));
    assert_contains(why.message, "is not installed");

    const char *definition = text_format(
        box->arena,
        "{'metadata':{'name':'gadgets.%s'},'spec':{'group':'%s','scope':'Namespaced','names':{"
        "'kind':'Gadget','plural':'gadgets'},'versions':[{'name':'v1','served':true,'storage':true,"
        "'schema':{'openAPIV3Schema':{'type':'object'}}}]}}",
        group, group);
    MUST(kube_create(&box->ctx, box->client, KUBE_REF(&definitions, NULL, NULL),
                     sandbox_json(box, definition), NULL, &err));
    EVENTUALLY(informer_has_synced(journal->informer, &why));

    /* Custom resources take another path through the server's patch code than ConfigMaps. */
    json *body = sandbox_json(box, "{'kind':'Gadget','metadata':{'name':'g'}}");
    json_set_string(body, "apiVersion", gadgets->api_version);
    const json *gadget;
    MUST(kube_create(&box->ctx, box->client, KUBE_REF(gadgets, box->namespace, NULL), body, &gadget,
                     &err));
    MUST(kube_add_finalizer(&box->ctx, box->client, gadgets, &gadget, "x.io/ours", &err));
    MUST(kube_delete(&box->ctx, box->client, kube_ref_to(gadgets, gadget),
                     (struct kube_delete_options){0}, &err));
    MUST(kube_remove_finalizer(&box->ctx, box->client, gadgets, &gadget, "x.io/ours", &err));
    EVENTUALLY(has(journal, "[none>]"));
}

static void changes_arrive_again_after_the_api_server_restarts(void **state)
{
    struct sandbox *box = *state;
    sandbox_create(box, "a", "1");
    struct journal *journal = journal_new(box);
    informer_start(journal->informer, &box->ctx);
    EVENTUALLY(has(journal, "[>1]"));
    struct process *restart = process_start(
        box->arena,
        (struct command){.path = "hack/cluster.sh",
                         .arguments = STRINGS("restart", required_env("TEST_CLUSTER"))});
    struct error err = {0};
    EVENTUALLY(!informer_is_current(journal->informer, &err));
    assert_int_equal(informer_all(journal->informer, box->arena).count, 1);
    WITHIN(MINUTES(2), !process_is_running(restart));
    assert_int_equal(process_wait(restart), 0);
    sandbox_update(box, "a", "2");
    WITHIN(MINUTES(1), has(journal, "[1>2]"));
}

int main(void)
{
    http_global_init();
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(the_cache_and_the_handler_follow_every_change),
        SANDBOX_TEST(a_relist_reports_what_vanished_or_was_created_anew),
        SANDBOX_TEST(it_has_synced_only_once_the_handler_has_heard_the_first_list),
        SANDBOX_TEST(a_list_that_breaks_off_leaves_the_cache_as_it_was),
        SANDBOX_TEST(a_missing_kind_is_logged_once_and_picked_up_when_installed),
        SANDBOX_TEST(an_item_that_is_not_json_is_named_and_the_rest_is_read),
        SANDBOX_TEST(a_resumed_watch_is_not_current_at_once),
        SANDBOX_TEST(changes_arrive_again_after_the_api_server_restarts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
