/* Teardown records that no running teardown holds: reading, changing and discarding them. */
#pragma once

#include "actuator/record/record.h"
#include "kubeclient/list.h"

struct records {
    VECTOR_OF(struct record);
};

/* Knows the names of some records without asking the API server. Safe from any thread. */
struct record_names {
    /* Of one source kind, namespace and name. It may miss any, and name one that has gone. */
    struct strings (*find)(const struct record_names *names, struct arena *arena,
                           const struct source_ref *source);
};

/* Appends the record of that name, if there is one. */
MUST_CHECK bool records_get(const struct context *ctx, struct kube_client *kube, const char *name,
                            struct records *records, struct error *err);
/* The same for many, several at a time. */
MUST_CHECK bool records_get_each(const struct context *ctx, struct kube_client *kube,
                                 struct strings names, struct records *records, struct error *err);
/* All of them, or those of one source kind, namespace and name. None if the CRD is not installed.
 * Either way the API server goes through all records, so prefer records_get(). */
MUST_CHECK bool records_list(const struct context *ctx, struct kube_client *kube,
                             const struct source_ref *source, struct records *records,
                             struct error *err);
/* Those of `sources`, which are values of RECORD_SOURCE_LABEL. `with_others` adds the rest, but of
 * a Done one only its name, source, ids, phase and times. */
MUST_CHECK bool records_list_of(const struct context *ctx, struct kube_client *kube,
                                struct strings sources, bool with_others, struct records *records,
                                struct error *err);
/* Writes the record's state. ERROR_CONFLICT if the record has changed since it was read. */
MUST_CHECK bool record_update(const struct context *ctx, struct kube_client *kube,
                              struct record *record, struct error *err);
/* Changes a record that was just read. Returns false to leave it as it is. */
struct amendment {
    bool (*change)(const struct amendment *amendment, struct arena *arena, struct record *record);
};

/* Writes what operators may change: the skips, the interventions, and an end to the collector's
 * claim. Starts over if someone else writes meanwhile. `record` needs
 * only its name, and becomes what is stored. */
MUST_CHECK bool record_amend(const struct context *ctx, struct kube_client *kube,
                             const struct amendment *amendment, struct record *record,
                             struct error *err);

/* Deletes the records of this very object, whose deletion turned out to be a move. One that has a
 * doubt about an address ends Abandoned instead. */
MUST_CHECK bool records_discard(const struct context *ctx, struct kube_client *kube,
                                const struct source_ref *source, struct error *err);
