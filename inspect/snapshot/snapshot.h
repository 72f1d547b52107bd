/* All that `plan` and `explain` know about one cluster, and no credential. It can be saved as
 * JSON, so what they print offline is what they printed live. */
#pragma once

#include "actuator/survey.h"
#include "inspect/preflight/findings.h"
#include "inspect/roster.h"

struct snapshot {
    millis taken;
    const char *key;  /* namespace/name */
    const char *kind; /* of its source object; empty in older snapshots */
    bool is_gone;     /* nothing of it is left here but its record */
    enum standing standing;
    millis since;    /* when its deletion began; 0 if it has not */
    bool has_survey; /* false if its source object is gone */
    struct survey survey;
    const struct record *record;      /* may be NULL */
    struct blockers outside_blockers; /* what holds it up besides the plan's own blockers */
    struct strings
        step_rules; /* what a failing step needs in the chart's rbac.extraRules, as YAML */
    struct preflight_report preflight; /* of the steps to come, if it was asked for */
    struct strings unread;
    struct blockers set_aside; /* the survey's that went to `unread`; never saved */
};

/* Writes nothing. What cannot be read goes to `unread`. A cluster whose turn has not come is
 * surveyed in MODE_PREVIEW. */
struct snapshot *snapshot_take(struct site *site, struct entry entry);
/* The same, and it asks whether the steps to come would work. */
struct snapshot *snapshot_take_with_preflight(struct site *site, struct entry entry);
/* Part of snapshot_take(): adds what can hold up any provider's source object. */
void snapshot_diagnose(const struct site *site, struct provider *provider,
                       const struct cluster *cluster, struct snapshot *snapshot);
/* Likewise. `site` is NULL for a file that has none. */
void snapshot_find_step_rules(struct arena *arena, const struct site *site,
                              struct snapshot *snapshot);
/* From `file` if that is given, else of the cluster `name`. Either may be NULL. */
MUST_CHECK bool snapshot_obtain(const struct context *ctx, const struct site_options *options,
                                const char *name, const char *file, struct snapshot **snapshot,
                                struct error *err);
/* The same, and for a cluster it also asks whether the steps to come would work. */
MUST_CHECK bool snapshot_obtain_with_preflight(const struct context *ctx,
                                               const struct site_options *options, const char *name,
                                               const char *file, struct snapshot **snapshot,
                                               struct error *err);
/* Pure. The survey's plan, with its blockers dated by the record; without a survey, the resources
 * that the record lists. */
struct plan snapshot_plan(struct arena *arena, const struct snapshot *snapshot);
/* By a blocker of that plan, or by a step that would fail. */
bool snapshot_is_blocked(const struct snapshot *snapshot, const struct plan *plan);
/* Whether another controller is in charge, so that ours does none of that plan. */
bool snapshot_has_rival(const struct snapshot *snapshot);
/* Whether that plan is what a teardown did, and not what one would do. */
bool snapshot_is_history(const struct snapshot *snapshot);
/* Fails if too little could be read for the plan to say anything. */
MUST_CHECK bool snapshot_check_plan(const struct snapshot *snapshot, const struct plan *plan,
                                    struct error *err);
/* The rest of a sentence that starts with the cluster. */
const char *snapshot_outlook(const struct snapshot *snapshot, const struct plan *plan);
/* NULL unless the item is a step that is still to run. */
const struct frozen_step *plan_item_step(const struct plan_item *item, struct frozen_steps steps);
/* The public form of `plan`. */
json *snapshot_encode_plan(struct arena *arena, const struct snapshot *snapshot,
                           const struct plan *plan);

json *snapshot_encode(struct arena *arena, const struct snapshot *snapshot);
/* Fields that it does not know are passed over, and those of later releases may be absent. */
MUST_CHECK bool snapshot_decode(struct arena *arena, const json *document,
                                struct snapshot *snapshot, struct error *err);
