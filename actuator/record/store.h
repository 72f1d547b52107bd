/* Where a teardown's state is kept between attempts: its Teardown record or, where that CRD is not
 * installed, an annotation with the little that safety depends on.
 *
 * A store serves one attempt on one thread, and lives in the arena of the context that opened it.
 */
#pragma once

#include "actuator/record/record.h"
#include "actuator/record/skips.h"

/* On the source object. Writing it must not wake the controller. */
#define STATE_ANNOTATION "metal-teardown.dev/state"

/* The Kubernetes object whose deletion is the teardown. */
struct source {
    const struct kube_resource *resource;
    const json *object; /* as last read or written */
    int64_t generation; /* of the object that the attempt started from */
    millis deleted_at;  /* 0 unless it is deleting */
    const char *finalizer;

    /* Requests that are under way; each may be NULL. */
    struct kube_call *record_read;  /* for the next store_open() */
    struct kube_call *status_write; /* for source_await_status() */
};

/* Starts the read that store_open() would make for this source object. */
struct kube_call *store_read_ahead(const struct context *ctx, struct kube_client *kube,
                                   const json *object);
/* Takes the answer to the status write, if one is under way. Nothing may be written before. */
MUST_CHECK bool source_await_status(struct source *source, struct error *err);

struct store;

/* Only reads. Loads `state`, and gives `target` the record's skips and mode. If the
 * record is of a target that the cluster has since left, `state` starts over, but for its steps. */
MUST_CHECK bool store_open(const struct context *ctx, struct kube_client *kube,
                           struct source *source, struct target *target,
                           struct record_status *state, struct store **store, struct error *err);
/* Writes only if something has changed. A target that the cluster has left gets an Abandoned
 * record of its own. */
MUST_CHECK bool store_save(struct store *store, const struct context *ctx,
                           const struct record_status *state, struct error *err);
/* Needs a record. ERROR_CONFLICT if that has changed since the last load or save. */
MUST_CHECK bool store_add_skip(struct store *store, const struct context *ctx, struct skip skip,
                               struct error *err);
/* Whether the last save found that an operator has skipped something since the store was opened.
 */
bool store_has_new_skips(const struct store *store);
/* Whether the state is in a record, as of the last load or save. */
bool store_has_record(const struct store *store);
