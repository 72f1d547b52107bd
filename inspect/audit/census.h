/* Which cluster ids a fleet knows to be live, and which it proves dead. It asks no server. */
#pragma once

#include "actuator/release/read.h"
#include "inspect/audit/row.h"
#include "inspect/fleet.h"

struct census;

struct census_basis {
    const struct fleet *fleet;
    const char *endpoint;
    const char *metal_gap; /* what could not be read of metal-api, or NULL */
    millis now, min_age;
};

/* What metal-api shows of an id in one project. */
struct sighting {
    const char *id, *project_id;
    millis newest; /* of its resources in all projects; CREATED_UNKNOWN if one has no time */
    millis newest_machine; /* likewise; 0 without machines */
    bool is_network_id;
};
#define CREATED_UNKNOWN INT64_MAX

struct fate {
    enum audit_verdict verdict; /* never AUDIT_UNCLAIMED */
    const char *evidence;
    /* The rest is set only for a dead id. */
    struct target target;                 /* without skips; see census_skip() */
    const char *dismissal;                /* why all that it has is to stay, or NULL */
    const struct record *being_collected; /* the record by which the collector has it, or NULL */
};

struct census *census_take(struct arena *arena, struct census_basis basis);
struct fate census_judge(const struct census *census, struct sighting sighting);
/* What any record says about leaving this resource alone, or NULL. */
const struct skip *census_skip(const struct census *census, const char *id);
/* The clusters of all sites, and the shoots of all gardens. */
const struct neighbours *census_neighbours(const struct census *census);
/* Why absence from the gardens proves nothing, or NULL. */
const char *census_garden_gap(const struct census *census);
/* Sentences on the sites and gardens that could not be read. */
struct strings census_unread(const struct census *census);
