/* Finds one address or network, or all of a project, in every metal-api that a site can reach,
 * and the clusters that claim it. Only reads. */
#pragma once

#include "inspect/roster.h"

enum query_kind {
    QUERY_ADDRESS,
    QUERY_PREFIX,
    QUERY_NETWORK_ID,
    QUERY_PROJECT, /* asked only with the credentials of the operator or of its own clusters */
};

struct query {
    enum query_kind kind;
    const char *text; /* an address or prefix is in metal-api's spelling */
};

MUST_CHECK bool query_parse(struct arena *arena, const char *text, struct query *query,
                            struct error *err);

struct claimant {
    const char *id;
    const char *by;            /* "tag", "machine", "label" or "node CIDR" */
    const struct entry *entry; /* NULL if it is unknown here */

    /* From inspect/shoots/whois.h; each may be NULL. */
    const char *site;   /* that has the entry */
    const char *garden; /* the name of the gardens' answer */
    const char *shoot;  /* its namespace/name there */
    bool shoot_is_deleting;
};

/* As claimant_state(), but a garden's Shoot counts for more than a record. */
const char *claimant_verdict(const struct claimant *claimant);

/* "Live", "Deleting", "Deleted", or "Unknown" for NULL. */
const char *claimant_state(const struct entry *entry);

struct match {
    const char *endpoint;
    const struct metal_ip *ip; /* one of these two is set */
    const struct metal_network *network;
    struct {
        VECTOR_OF(struct claimant);
    } claimants;
    struct strings machine_ids;     /* that an address is tagged for */
    struct metal_machines machines; /* those of them that are in its network */
    bool machines_are_unread;
};

/* What one teardown's record says about the resource. */
struct mention {
    const struct entry *entry;
    const struct resource_entry *resource;
};

struct lookup {
    struct query query;
    struct {
        VECTOR_OF(struct match);
    } matches;
    struct {
        VECTOR_OF(struct mention);
    } mentions; /* not for QUERY_PROJECT */
    struct {
        VECTOR_OF(struct metal_access);
    } answered;       /* for QUERY_PROJECT: one for each endpoint */
    bool is_complete; /* there was an endpoint to ask, and each one answered */
};

/* Asks the operator's own endpoint if there is one, else those of the clusters here. What cannot be
 * read goes to the site's `unread`. */
struct lookup lookup_run(struct site *site, struct roster roster, struct query query);
/* NULL if it has left the address's network, or could not be read. */
const struct metal_machine *match_machine(const struct match *match, const char *id);
/* Fails unless metal-api has it, or is known not to while a record does. */
MUST_CHECK bool lookup_check_found(const struct lookup *lookup, struct error *err);
/* The public form of `whois`. */
json *lookup_encode(const struct site *site, const struct lookup *lookup);
