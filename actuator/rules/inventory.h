/* What the APIs hold for one target: everything that the planner reads, and nothing secret. */
#pragma once

#include "actuator/rules/target.h"
#include "metalclient/metal.h"

enum inventory_source {
    SOURCE_MACHINES,
    SOURCE_NETWORKS,
    SOURCE_IPS,
    SOURCE_NEIGHBOURS, /* the other clusters here; the only source that is not metal-api */
    SOURCE_COUNT,
};

struct inventory_network {
    struct metal_network network;
    struct strings users;  /* other live clusters here whose node network it is */
    const char *successor; /* a newer network that was given one of its prefixes */
    /* These two are read only if network_machines_matter(). */
    struct strings machine_ids;      /* of all machines in it */
    struct metal_machines strangers; /* those of them without our tag */
};

/* An address that other live clusters here name in their specs, which no tag shows. */
struct named_address {
    const char *address;
    struct strings users;
};

struct named_addresses {
    VECTOR_OF(struct named_address);
};

struct inventory_networks {
    VECTOR_OF(struct inventory_network);
};

struct inventory {
    struct metal_machines machines;
    struct inventory_networks networks; /* with our label or a node CIDR */
    struct metal_ips ips;               /* with a claim of ours, or in one of those networks */
    struct named_addresses named;       /* some of `ips` */
    struct strings lost_prefixes;       /* of half-freed networks, which cannot be read */
    /* Machines that an address's tag names, and that are not in its network. They only explain. */
    struct metal_machines allocated_elsewhere;
    struct strings unread_machines;
    bool saw_own_network;              /* read one with our label; the record remembers that */
    bool may_have_own_network;         /* the search by label met a half-freed one */
    struct error errors[SOURCE_COUNT]; /* ERROR_NONE where the source was read */
};

const struct inventory_network *inventory_network(const struct inventory *inventory,
                                                  const char *id);
const struct metal_ip *inventory_ip(const struct inventory *inventory, const char *address);

struct strings inventory_address_users(const struct inventory *inventory, const char *address);

/* In metal-api's own shapes. */
void inventory_encode(const struct inventory *inventory, json *object);
MUST_CHECK bool inventory_decode(struct arena *arena, const json *object,
                                 struct inventory *inventory, struct error *err);
