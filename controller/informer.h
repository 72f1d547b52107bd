/* A cache of one kind of object, kept current by list and watch.
 *
 * It holds a small summary of each object, never its JSON. Summaries are immutable, and one that a
 * reader got stays valid for the life of the reader's arena. A relist replaces the cache only once
 * it is complete. The cache may lag, so a reconcile reads its own object from the API server.
 *
 * The informer's thread runs the handler; any thread may read. */
#pragma once

#include "controller/cache.h"
#include "kubeclient/list.h"

struct informer_handler {
    summarizer *summarize;
    /* After the cache changed, with no lock held. `before` is NULL for a new object and `after`
     * for one that is gone; one re-created under the same name is reported as gone, then as new.
     * A relist reports every object. May be NULL. */
    void (*changed)(struct informer_handler *handler, const struct summary *before,
                    const struct summary *after);
    bool kind_is_optional; /* that it is not installed is no cause for a warning */
};

struct informer;

/* Releasing `arena` joins the thread, so cancel its context first. */
struct informer *informer_new(struct arena *arena, struct kube_client *client,
                              struct kube_query query, struct informer_handler *handler);
/* Lists and watches on a new thread until the context is cancelled. */
void informer_start(struct informer *informer, const struct context *ctx);
/* Joins the thread; cancel its context first. The cache stays readable. Accepts NULL. */
void informer_stop(struct informer *informer);
/* Instead of informer_start(): one list on this thread, for a short-lived program. */
MUST_CHECK bool informer_list_once(struct informer *informer, const struct context *ctx,
                                   struct error *err);

/* Whether a complete list has arrived and the handler has heard all of it, so that it wakes no key
 * that is already being worked on. If not, `err` says what is in the way. Enough to start work, but
 * not to believe that something is absent. */
bool informer_has_synced(struct informer *informer, struct error *err);
/* It holds a list, and its latest list or watch did not fail. A watch that resumes after a failure
 * first gets a second to deliver what was missed. Ask before reading the cache. */
bool informer_is_current(struct informer *informer, struct error *err);

/* Fails with the names of the objects that have `doubt`, a TERM_ of cache.h. */
MUST_CHECK bool informer_rules_out(struct informer *informer, const char *doubt, struct error *err);
/* Always false: fills `err` with the names and flaws of these summaries. */
bool informer_blame(const struct informer *informer, struct summaries unreadable,
                    struct error *err);

/* NULL if absent. */
const struct summary *informer_get(struct informer *informer, struct arena *arena, const char *key);
/* Sorted by key. */
struct summaries informer_find(struct informer *informer, struct arena *arena, const char *term);
struct summaries informer_all(struct informer *informer, struct arena *arena);
