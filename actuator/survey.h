/* A look at one cluster that writes nothing: all that its plan is made from, and no credential. */
#pragma once

#include "actuator/provider.h"

struct survey {
    struct target target;              /* with the record's skips */
    struct record_status state;        /* from the record */
    struct blockers blockers;          /* what kept us from looking */
    const struct inventory *inventory; /* NULL if metal-api was not asked */
    struct strings unread;             /* what else could not be read, in sentences */
    struct strings webhooks;           /* the ids of those that exist */
    struct metal_ips nearby;           /* what address_lists gave, if there were any; never saved */
};

/* For surveys of many clusters, in place of listing a project for each. */
struct address_lists {
    /* Adds at least the project's addresses that the target claims. False if it cannot, and the
     * survey then asks for itself. */
    bool (*find)(struct address_lists *lists, struct metal_client *metal,
                 const struct target *target, struct metal_ips *ips);
};

/* The result lives in the context's arena. */
struct survey survey_take(const struct actuator *actuator, const struct context *ctx,
                          const struct cluster *cluster);
/* The same. `lists` may be NULL. */
struct survey survey_take_from(const struct actuator *actuator, const struct context *ctx,
                               const struct cluster *cluster, struct address_lists *lists);
/* Pure. The metal release's plan, and what the teardown does around it. */
struct plan survey_plan(struct arena *arena, const struct survey *survey);
