/* A landscape indexed by who holds what, while its rows are made. */
#pragma once

#include "base/map.h"
#include "inspect/audit/census.h"
#include "inspect/audit/landscape.h"

struct owners {
    VECTOR_OF(struct owner *);
};

/* Each of these three has its row, of which `id` stays NULL if the resource gets none. */
struct held_ip {
    const struct metal_ip *ip;
    struct owners owners; /* that claim it */
    struct audit_row *row;
};

struct held_machine {
    const struct metal_machine *machine;
    struct owners owners;
    struct audit_row *row;
};

struct held_ips {
    VECTOR_OF(struct held_ip *);
};

struct held_machines {
    VECTOR_OF(struct held_machine *);
};

struct held_network {
    const struct metal_network *network;
    struct owner *owner;   /* by its label; may be NULL */
    const char *successor; /* as in struct inventory_network */
    struct held_ips ips;
    struct held_machines machines;
    struct audit_row *row;
};

struct held_networks {
    VECTOR_OF(struct held_network *);
};

/* A cluster id in one project. */
struct owner {
    const char *id, *project_id;
    struct fate fate;
    struct held_ips ips;
    struct held_networks networks;
    struct held_machines machines;
};

struct holdings {
    const struct context *ctx;
    const struct landscape *landscape;
    const struct census *census;
    struct owners owners;
    struct held_ips ips;
    struct held_networks networks;
    struct held_machines machines;
    struct audit_rows rows; /* with room for all */
    struct map by_owner, by_network, by_machine;
    struct map by_prefix; /* to struct held_networks */
};

/* Judges each id, and leaves the rows blank. */
void holdings_index(struct holdings *holdings, struct records records);
void holdings_done(struct holdings *holdings);
/* NULL if it holds nothing there. */
struct owner *holdings_owner(const struct holdings *holdings, const char *project, const char *id);
/* Fills the rows of what a dead id would give back or keep, by the planner. */
void holdings_plan(const struct holdings *holdings, const struct owner *owner);

/* Fill in what the resource says of itself. */
void row_describe_ip(struct audit_row *row, const struct metal_ip *ip);
void row_describe_network(struct audit_row *row, const struct metal_network *network);
/* Joined by commas. */
const char *owners_ids(struct arena *arena, struct owners owners);
