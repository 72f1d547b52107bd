#include "controller/informer.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/metrics.h"
#include "controller/internal.h"
#include "controller/thread.h"
#include "kubeclient/object.h"

enum {
    LIST_ONCE_ATTEMPTS = 3
};

/* The server does not say when a resumed watch has caught up, and may yet refuse its version. */
#define CATCH_UP SECONDS(1)

struct informer {
    struct reflector_store store;
    struct kube_client *client;
    struct kube_query query;
    struct informer_handler *handler;
    struct context parent;
    pthread_t thread;
    bool started;
    bool counts_as_failing; /* in the gauge */

    /* Guards what follows. The informer's thread is the only writer, so it reads without it. */
    pthread_mutex_t lock;
    struct cache cache;
    bool filled, synced; /* by the first list; once the handler has heard of that too */
    struct error trouble;
    millis trouble_ends; /* monotonic; 0 until a watch has resumed */
};

static struct metric unreadable_objects = {
    .name = "metal_teardown_unreadable_objects",
    .help = "Watched Kubernetes objects of which a part cannot be read.",
    .type = METRIC_GAUGE,
    .labels = {"kind"},
};
static struct metric failing_watches = {
    .name = "metal_teardown_watches_failing",
    .help = "Watches that have failed or gone silent, and have not resumed.",
    .type = METRIC_GAUGE,
    .labels = {"kind"},
};

static void report_flaw(const struct informer *informer, const struct summary *before,
                        const struct summary *after)
{
    const char *kind = informer->query.resource->kind;
    const char *old = before != NULL ? before->flaw : NULL;
    const char *new = after != NULL ? after->flaw : NULL;
    if (text_equal(old, new))
        return;
    metric_add(&unreadable_objects, LABELS(kind), (new != NULL) - (old != NULL));
    if (new != NULL)
        LOG_WARNING("cannot read an object", {"kind", kind}, {"object", after->key},
                    {"error", new});
}

static void notify(struct informer *informer, const struct cache_entry *former,
                   const struct cache_entry *current)
{
    struct informer_handler *handler = informer->handler;
    const struct summary *before = cache_entry_summary(former);
    const struct summary *after = cache_entry_summary(current);
    report_flaw(informer, before, after);
    if (handler->changed == NULL || (before == NULL && after == NULL))
        return;
    if (before != NULL && after != NULL && !text_equal(before->uid, after->uid)) {
        handler->changed(handler, before, NULL);
        before = NULL;
    }
    handler->changed(handler, before, after);
}

static void notify_relist(struct informer *informer, const struct cache *former)
{
    MAP_EACH (entry, &former->entries)
        if (map_get(&informer->cache.entries, entry->key) == NULL)
            notify(informer, entry->value, NULL);
    MAP_EACH (entry, &informer->cache.entries)
        notify(informer, map_get(&former->entries, entry->key), entry->value);
}

static bool replace(struct reflector_store *store, struct kube_listing *listing, struct error *err)
{
    struct informer *informer = CONTAINER_OF(store, struct informer, store);
    CLEANUP(cache_done) struct cache side = {0};
    const char *flaw = NULL;
    for (const json *item; (item = kube_list_salvage(listing, &flaw)) != NULL;) {
        struct cache_entry *entry = cache_entry_new(informer->handler->summarize, item, flaw);
        if (entry != NULL)
            cache_entry_free(cache_replace(&side, entry->summary->key, entry));
    }
    if (!kube_list_finish(listing, err))
        return false;

    pthread_mutex_lock(&informer->lock);
    struct cache former = informer->cache;
    informer->cache = side;
    side = former;
    informer->filled = true;
    informer->trouble.kind = ERROR_NONE;
    pthread_mutex_unlock(&informer->lock);
    notify_relist(informer, &side);

    pthread_mutex_lock(&informer->lock);
    informer->synced = true;
    pthread_mutex_unlock(&informer->lock);
    return true;
}

static void apply(struct reflector_store *store, const struct watch_event *event)
{
    struct informer *informer = CONTAINER_OF(store, struct informer, store);
    SCOPED_ARENA(arena);
    const char *key = kube_key(arena, event->object);
    struct cache_entry *entry =
        event->type == WATCH_DELETED
            ? NULL
            : cache_entry_new(informer->handler->summarize, event->object, event->flaw);

    pthread_mutex_lock(&informer->lock);
    struct cache_entry *former = cache_replace(&informer->cache, key, entry);
    pthread_mutex_unlock(&informer->lock);
    notify(informer, former, entry);
    cache_entry_free(former);
}

static void set_trouble(struct reflector_store *store, const struct error *trouble)
{
    struct informer *informer = CONTAINER_OF(store, struct informer, store);
    pthread_mutex_lock(&informer->lock);
    if (trouble != NULL) {
        informer->trouble = *trouble;
        informer->trouble_ends = 0;
    } else if (informer->trouble_ends == 0) {
        informer->trouble_ends = context_monotonic(&informer->parent) + CATCH_UP;
    }
    pthread_mutex_unlock(&informer->lock);
    const bool failing =
        trouble != NULL && !(trouble->kind == ERROR_NOT_FOUND && store->kind_is_optional);
    metric_add(&failing_watches, LABELS(informer->query.resource->kind),
               failing - informer->counts_as_failing);
    informer->counts_as_failing = failing;
}

static void destroy(void *resource)
{
    struct informer *informer = resource;
    informer_stop(informer);
    cache_done(&informer->cache);
    pthread_mutex_destroy(&informer->lock);
}

struct informer *informer_new(struct arena *arena, struct kube_client *client,
                              struct kube_query query, struct informer_handler *handler)
{
    query.namespace = text_copy(arena, query.namespace);
    query.label_selector = text_copy(arena, query.label_selector);
    query.field_selector = text_copy(arena, query.field_selector);
    struct informer *informer = ARENA_NEW(arena, struct informer);
    *informer = (struct informer){
        .store = {.replace = replace,
                  .apply = apply,
                  .set_trouble = set_trouble,
                  .kind_is_optional = handler->kind_is_optional},
        .client = client,
        .query = query,
        .handler = handler,
    };
    pthread_mutex_init(&informer->lock, NULL);
    arena_adopt(arena, informer, destroy);
    return informer;
}

static void *run(void *argument)
{
    struct informer *informer = argument;
    SCOPED_ARENA(arena);
    struct context ctx = context_for_thread(&informer->parent, arena);
    reflector_run(&ctx, informer->client, informer->query, &informer->store);
    return NULL;
}

void informer_start(struct informer *informer, const struct context *ctx)
{
    informer->parent = *ctx;
    metric_add(&unreadable_objects, LABELS(informer->query.resource->kind), 0);
    informer->thread = thread_start(informer->query.resource->plural, run, informer);
    informer->started = true;
}

void informer_stop(struct informer *informer)
{
    if (informer == NULL || !informer->started)
        return;
    pthread_join(informer->thread, NULL);
    informer->started = false;
}

bool informer_list_once(struct informer *informer, const struct context *ctx, struct error *err)
{
    for (int attempt = 0; attempt < LIST_ONCE_ATTEMPTS; attempt++) {
        SCOPED_CONTEXT(scoped, ctx);
        if (replace(&informer->store, kube_list(&scoped, informer->client, informer->query), err))
            return true;
        if (err->kind != ERROR_EXPIRED)
            break;
    }
    set_trouble(&informer->store, err);
    return false;
}

static bool check(struct informer *informer, bool must_be_current, struct error *err)
{
    pthread_mutex_lock(&informer->lock);
    bool troubled = informer->trouble.kind != ERROR_NONE &&
                    (informer->trouble_ends == 0 ||
                     context_monotonic(&informer->parent) < informer->trouble_ends);
    bool good = must_be_current ? informer->filled && !troubled : informer->synced;
    if (!good && troubled)
        *err = informer->trouble;
    else if (!good)
        error_set(err, ERROR_TRANSIENT, "the first list of %s has not arrived yet",
                  informer->query.resource->plural);
    pthread_mutex_unlock(&informer->lock);
    return good;
}

bool informer_has_synced(struct informer *informer, struct error *err)
{
    return check(informer, false, err);
}

bool informer_is_current(struct informer *informer, struct error *err)
{
    return check(informer, true, err);
}

bool informer_blame(const struct informer *informer, struct summaries unreadable, struct error *err)
{
    SCOPED_ARENA(arena);
    struct strings sentences = {0};
    FOR_EACH (summary, unreadable)
        VECTOR_PUSH(arena, sentences,
                    text_format(arena, "%s %s cannot be read: %s", informer->query.resource->kind,
                                (*summary)->key, (*summary)->flaw));
    return FAIL(err, ERROR_MALFORMED, "%s", strings_join(arena, sentences, "; "));
}

bool informer_rules_out(struct informer *informer, const char *doubt, struct error *err)
{
    SCOPED_ARENA(arena);
    const struct summaries found = informer_find(informer, arena, doubt);
    return found.count == 0 || informer_blame(informer, found, err);
}

const struct summary *informer_get(struct informer *informer, struct arena *arena, const char *key)
{
    pthread_mutex_lock(&informer->lock);
    const struct summary *summary = cache_get(&informer->cache, arena, key);
    pthread_mutex_unlock(&informer->lock);
    return summary;
}

static int compare_keys(const void *left, const void *right)
{
    return strcmp((*(const struct summary *const *)left)->key,
                  (*(const struct summary *const *)right)->key);
}

static struct summaries sorted(struct summaries summaries)
{
    if (summaries.count > 1)
        qsort(summaries.items, summaries.count, sizeof(const struct summary *), compare_keys);
    return summaries;
}

struct summaries informer_find(struct informer *informer, struct arena *arena, const char *term)
{
    pthread_mutex_lock(&informer->lock);
    struct summaries summaries = cache_find(&informer->cache, arena, term);
    pthread_mutex_unlock(&informer->lock);
    return sorted(summaries);
}

struct summaries informer_all(struct informer *informer, struct arena *arena)
{
    pthread_mutex_lock(&informer->lock);
    struct summaries summaries = cache_all(&informer->cache, arena);
    pthread_mutex_unlock(&informer->lock);
    return sorted(summaries);
}
