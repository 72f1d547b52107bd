/* Teardown records that no running teardown holds: reading, changing and discarding them. */
#pragma once

#include "actuator/record/record.h"
#include "kubeclient/list.h"

struct records {
    VECTOR_OF(struct record);
};

/* All of them, or those of one source kind, namespace and name. None if the CRD is not installed.
 */
MUST_CHECK bool records_list(const struct context *ctx, struct kube_client *kube,
                             const struct source_ref *source, struct records *records,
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
