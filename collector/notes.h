/* A short note on each Teardown record, kept current by a watch, so that a pass reads only the
 * records that need it. Notes may lag: they say where to look, and no write rests on them. Safe
 * from any thread. */
#pragma once

#include "actuator/record/records.h"
#include "controller/informer.h"

struct note {
    struct summary summary; /* its key is the record's name */
    uint64_t version;       /* as note_version() gives it */
    millis ended_at, created;
    enum teardown_phase phase;
    bool needs_follow_up, holds_secret;
    bool may_be_collected; /* it has ended, and is neither dismissed nor of a cleanup */
    const struct note_extras *extras;
    const char *cluster_id;
    char project_id[];
};

/* What most records lack. */
struct note_extras {
    struct skips skips;
    struct strings restored, aliases;
    struct strings networks; /* that it has seen, unless it is Done */
};

struct notes {
    VECTOR_OF(const struct note *);
    bool is_fresh; /* they are from a list that was just made */
};

uint64_t note_version(const struct record *record);

/* Start it like any informer. */
struct informer *notes_watch_new(struct arena *arena, struct kube_client *kube);
/* Waits a while for its first list, which saves making another. */
void notes_await(struct informer *watch, const struct context *ctx);
/* Tells the names of records that are open or have lately ended. */
const struct record_names *notes_as_names(struct arena *arena, struct informer *watch);

/* From `watch`, or by a list if that is NULL or not current. None if the CRD is not installed.
 * After a failure, `notes` holds those that could be read. */
MUST_CHECK bool notes_take(struct informer *watch, const struct context *ctx,
                           struct kube_client *kube, struct notes *notes, struct error *err);
/* Always by a list, and only of the records that have skips. Fails without the CRD. */
MUST_CHECK bool notes_list_skips(const struct context *ctx, struct kube_client *kube,
                                 struct notes *notes, struct error *err);
