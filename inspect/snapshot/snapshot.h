/* All that `plan` and `explain` know about one cluster, and no credential. A snapshot is a dossier
 * as JSON, so what they print offline is what they printed live. */
#pragma once

#include "actuator/survey.h"
#include "inspect/site.h"

struct dossier {
    millis taken;
    const char *key;  /* namespace/name */
    const char *kind; /* of its source object; empty in older snapshots */
    bool is_gone;     /* nothing of it is left here but its record */
    enum standing standing;
    millis since;    /* when its deletion began; 0 if it has not */
    bool has_survey; /* false if its source object is gone */
    struct survey survey;
    const struct record *record; /* may be NULL */
    struct blockers findings;    /* what holds it up besides the plan's own blockers */
    struct strings unread;
};

/* Writes nothing. What cannot be read goes to `unread`. A cluster whose turn has not come is
 * surveyed in MODE_PREVIEW. */
struct dossier *dossier_take(struct session *session, struct named_cluster named);
/* From --from if that is given, else for the first operand. */
MUST_CHECK bool dossier_obtain(const struct invocation *invocation, struct dossier **dossier,
                               struct error *err);
/* Pure. The survey's plan, with its blockers dated by the record; without a survey, the resources
 * that the record lists. */
struct plan dossier_plan(struct arena *arena, const struct dossier *dossier);

json *dossier_encode(struct arena *arena, const struct dossier *dossier);
/* `snapshot` comes from yaml_parse(). An error reads "<line>: <cause>". */
MUST_CHECK bool dossier_decode(struct arena *arena, const json *snapshot, struct dossier *dossier,
                               struct error *err);
