/* An operator's skips as JSON: in the record, and in a copy on the source object that outlives the
 * record. Pure. */
#pragma once

#include "actuator/rules/target.h"
#include "base/format/json.h"

/* On the source object. Writing it must not wake the controller. */
#define SKIPS_ANNOTATION "metal-teardown.dev/skips"

/* The result is a copy. */
struct skips skips_decode(struct arena *arena, const json *list);
void skips_encode(struct skips skips, json *list);

/* Replaces the skip with this id, or adds one. */
void skips_put(struct arena *arena, struct skips *skips, struct skip skip);
/* A new list. */
struct skips skips_without(struct arena *arena, struct skips skips, const char *id);
/* Adds those of `more` whose id is new. */
void skips_merge(struct arena *arena, struct skips *skips, struct skips more);

/* The annotation's value; NULL if there are no skips. */
const char *skips_annotation(struct arena *arena, struct skips skips, const char *source_uid,
                             const char *record_uid);
/* The copy on `source`, unless it was made from the record with this UID: that one is the
 * authority, so that a skip can be taken out of it. A copy made for another object is ignored. */
struct skips skips_of_lost_record(struct arena *arena, const json *source, const char *record_uid);
