/* The Teardown resource: the record of one deletion, which outlives the cluster. Pure; its JSON
 * form is public and defined by config/crd/teardowns.yaml. */
#pragma once

#include "actuator/record/status.h"
#include "kubeclient/rest.h"

/* The status lists resources up to this many bytes, leftovers first, and this many blockers. */
#define RECORD_RESOURCE_BYTES ((size_t)256 << 10)
#define RECORD_MOST_BLOCKERS 50
/* Its value is the same for all source objects of one kind, namespace and name. */
#define RECORD_SOURCE_LABEL "metal-teardown.dev/source"
/* The source kind of a record that `apply` or `orphans --release` wrote. No such object exists. */
#define RECORD_CLEANUP_KIND "Cleanup"

extern const struct kube_resource teardown_records;

struct record {
    const char *name, *uid, *version;
    millis created;
    struct target target; /* with the skips; incomplete if it has no endpoint */
    struct record_status state;
};

/* Readable, and unique to the source object's UID. */
char *record_name(struct arena *arena, const struct source_ref *source);
/* It says what an operator gave back, and is no evidence that the cluster is gone. */
bool record_is_of_a_cleanup(const struct record *record);
/* It has ended, and is neither dismissed nor of a cleanup. */
bool record_may_be_collected(const struct record *record);
/* The restored addresses that its skips keep from being untagged. */
struct strings record_restored(struct arena *arena, const struct record *record);
char *record_source_label(struct arena *arena, const struct source_ref *source);

/* The result is a copy. */
struct record record_decode(struct arena *arena, const json *object);
/* Addresses are the bulk of a large record. The result must never be stored. */
struct record record_decode_without_addresses(struct arena *arena, const json *object);
/* Only its name, source, ids, phase and times. */
struct record record_outline(struct arena *arena, const json *object);
json *record_encode(struct arena *arena, const struct target *target,
                    const struct record_status *state);

struct target target_decode(struct arena *arena, const json *spec);
void target_encode(const struct target *target, json *spec);
/* Every field is set, to null if it is empty, so that the result serves as a merge patch. */
void status_encode(const struct record_status *state, json *status);
/* The same for people to see: even while the record is open, it holds no Secret's data. */
void status_show(const struct record_status *state, json *status);
/* Whether a step's definition holds a Secret's data, which only an open record needs. */
bool status_holds_secret(const struct record_status *state);
struct blockers blockers_decode(struct arena *arena, const json *list);
void blockers_encode(struct blockers blockers, json *list);
/* Sets nothing if there are none. */
void interventions_encode(struct interventions interventions, json *status);
