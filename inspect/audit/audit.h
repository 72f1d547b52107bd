/* An audit: whose is each resource of some projects, and what of it can go. Only reads. */
#pragma once

#include "inspect/audit/judge.h"

struct audit_request {
    const struct site_options *options;
    struct strings projects; /* empty: all */
    millis min_age;
    void (*progress)(const char *line);
};

struct audit {
    struct fleet fleet;
    struct records records;          /* of all sites */
    struct site *site;               /* the first that could be opened, or NULL */
    const struct actuator *actuator; /* for metal-api only */
    struct metal_access access;
    struct landscape landscape;
    const struct census *census;
    struct audit_rows rows;
    struct strings unread;   /* sentences on sources that could not be read */
    struct strings warnings; /* those, and what else was missed */
};

/* Fails only if metal-api cannot be asked at all, or as landscape_read() does. It uses the
 * operator's own credentials, or else a cluster's. `ctx` and `audit` must stay in place. */
MUST_CHECK bool audit_take(const struct context *ctx, struct audit_request request,
                           struct audit *audit, struct error *err);
/* Fails if a source could not be read. */
MUST_CHECK bool audit_check_whole(const struct audit *audit, struct error *err);
