/* All that one metal-api holds for some projects, from a handful of lists. Only reads. */
#pragma once

#include "actuator/record/records.h"
#include "metalclient/api.h"

/* A half-freed network cannot be read, so this is all that is known of it. */
struct broken_network {
    const char *prefix, *project_id;
    const char *id, *cluster_id; /* each may be NULL */
};

struct stranding {
    const struct metal_network *network;
    int64_t count;
};

struct landscape {
    const char *endpoint;
    struct strings projects;
    struct metal_ips ips;     /* theirs */
    struct metal_ips lodgers; /* other projects' addresses in their networks */
    struct metal_networks networks;
    struct metal_machines machines; /* with firewalls; only those that are allocated */
    struct {
        VECTOR_OF(struct broken_network);
    } broken;
    struct {
        VECTOR_OF(struct stranding);
    } strandings;
    struct strings missed; /* sentences on what half-freed networks hide */
    struct strings unread; /* sentences on lists that failed */
};

struct landscape_query {
    struct strings projects; /* empty: all, and the networks that belong to none */
    struct records records;  /* their ids are looked for where a list of networks fails */
    void (*progress)(const char *line);
};

/* Fails if the projects cannot be listed, and with ERROR_NOT_FOUND if one is unknown, which is then
 * all of `projects`. The result lives in the client's arena. */
MUST_CHECK bool landscape_read(struct metal_client *metal, struct landscape_query query,
                               struct landscape *landscape, struct error *err);
