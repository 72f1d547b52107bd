/* The metal-api operations that we use. Each starts a call; the metal_read_* functions wait for
 * it and decode its answer.
 *
 * A filter only narrows what is sent: callers check each object that comes back. An answer of the
 * wrong shape is an error, never an empty list. */
#pragma once

#include "metalclient/client.h"
#include "metalclient/metal.h"

/* What is set must all hold. With nothing set, metal-api answers with everything. */
struct metal_query {
    const char *project, *network, *tag; /* the last two are not for networks */
    const char *prefix;                  /* only for networks, like the label */
    struct metal_label label;
};

/* Machines include firewalls. A find of networks fails as a whole if one of them is half freed. */
struct metal_call *metal_find(struct metal_client *client, enum metal_operation find,
                              struct metal_query query);
#define FIND_IPS(client, ...) metal_find((client), METAL_IP_FIND, (struct metal_query){__VA_ARGS__})
#define FIND_NETWORKS(client, ...) \
    metal_find((client), METAL_NETWORK_FIND, (struct metal_query){__VA_ARGS__})
#define FIND_MACHINES(client, ...) \
    metal_find((client), METAL_MACHINE_FIND, (struct metal_query){__VA_ARGS__})

struct metal_call *metal_list_projects(struct metal_client *client);
struct metal_call *metal_get_ip(struct metal_client *client, const char *address);
struct metal_call *metal_get_network(struct metal_client *client, const char *id);
struct metal_call *metal_get_machine(struct metal_client *client, const char *id);

/* `send_by` is the metal_call_good_until() of the read that a write rests on. */
struct metal_call *metal_free_ip(struct metal_client *client, const struct metal_ip *ip,
                                 millis send_by);
/* Replaces all tags of an address that was just read. `verb` is "tag" or "untag", for write gates.
 */
struct metal_call *metal_set_ip_tags(struct metal_client *client, const char *verb,
                                     const struct metal_ip *ip, struct strings tags,
                                     millis send_by);
/* Asks for this very address, with the network, project, name, type and tags of `wanted`. */
struct metal_call *metal_allocate_ip(struct metal_client *client, const struct metal_ip *wanted);
/* Takes the name, project, partition and labels from `wanted`. */
struct metal_call *metal_allocate_network(struct metal_client *client,
                                          const struct metal_network *wanted,
                                          const char *description);
struct metal_call *metal_free_network(struct metal_client *client, const char *id, millis send_by);

/* Lets a reader of a huge project keep only what concerns it. It is asked while the list arrives,
 * so it must not use the client, and what it has seen counts only if the read succeeds. */
struct metal_ip_filter {
    bool (*wants)(struct metal_ip_filter *filter, const struct metal_ip *ip);
};

/* These append to the list, and nothing if the answer is cut off. A NULL filter wants everything.
 * They read on past a row that cannot be read, and then fail with its name, unless enough of it is
 * left for the filter to turn it down. Each call can be read once. */
MUST_CHECK bool metal_read_ips(struct metal_call *call, struct arena *arena,
                               struct metal_ip_filter *filter, struct metal_ips *ips,
                               struct error *err);
MUST_CHECK bool metal_read_networks(struct metal_call *call, struct arena *arena,
                                    struct metal_networks *networks, struct error *err);
MUST_CHECK bool metal_read_machines(struct metal_call *call, struct arena *arena,
                                    struct metal_machines *machines, struct error *err);
MUST_CHECK bool metal_read_project_ids(struct metal_call *call, struct arena *arena,
                                       struct strings *ids, struct error *err);
MUST_CHECK bool metal_read_ip(struct metal_call *call, struct arena *arena, struct metal_ip *ip,
                              struct error *err);
MUST_CHECK bool metal_read_machine(struct metal_call *call, struct arena *arena,
                                   struct metal_machine *machine, struct error *err);
MUST_CHECK bool metal_read_network(struct metal_call *call, struct arena *arena,
                                   struct metal_network *network, struct error *err);
