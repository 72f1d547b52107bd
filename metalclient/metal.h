/* metal-api's objects, reduced to what ownership depends on, and their wire form.
 *
 * Decoding is strict: a field of the wrong type is an error, never a default, because a lost tag
 * or label could make a neighbour's resource look like ours. Decoded values are copies. */
#pragma once

#include "base/clock.h"
#include "base/format/json.h"

struct metal_ip {
    const char *address;
    const char *allocation_uuid; /* tells allocations of one address apart */
    const char *name, *network_id, *project_id;
    bool is_static;
    struct strings tags;
    millis created; /* 0 if unknown */
};

struct metal_label {
    const char *key, *value;
};

struct metal_labels {
    VECTOR_OF(struct metal_label);
};

struct metal_network {
    const char *id, *name, *project_id, *partition_id, *parent_id;
    struct strings prefixes;
    struct metal_labels labels;
    bool shared, private_super, underlay;
    int64_t used_ipv4, used_ipv6; /* as IPAM counts them; 0 if not reported */
    millis created;               /* 0 if unknown */
};

/* Never holds user data or VPN keys. */
struct metal_machine {
    const char *id, *name;
    const char *project_id; /* empty unless allocated */
    bool is_firewall, is_locked;
    struct strings tags;
    struct strings network_ids;
    /* Of its allocation. No plan rests on these, so snapshots lack them. */
    const char *allocation_uuid;
    struct strings addresses;
    millis created; /* 0 if unknown */
};

struct metal_ips {
    VECTOR_OF(struct metal_ip);
};

struct metal_networks {
    VECTOR_OF(struct metal_network);
};

struct metal_machines {
    VECTOR_OF(struct metal_machine);
};

MUST_CHECK bool metal_ip_decode(struct arena *arena, const json *value, struct metal_ip *ip,
                                struct error *err);
/* Only what tells whose address it is: the address, its network, its project and its tags. */
MUST_CHECK bool metal_ip_decode_claims(struct arena *arena, const json *value, struct metal_ip *ip,
                                       struct error *err);
MUST_CHECK bool metal_network_decode(struct arena *arena, const json *value,
                                     struct metal_network *network, struct error *err);
MUST_CHECK bool metal_machine_decode(struct arena *arena, const json *value,
                                     struct metal_machine *machine, struct error *err);

/* 0 if unknown. */
millis metal_creation_time(const char *text);

void metal_ip_encode(const struct metal_ip *ip, json *object);
void metal_network_encode(const struct metal_network *network, json *object);
void metal_machine_encode(const struct metal_machine *machine, json *object);

struct metal_ip metal_ip_copy(struct arena *arena, const struct metal_ip *ip);
/* NULL if the network has no such label. */
const char *metal_network_label(const struct metal_network *network, const char *key);
/* How many addresses IPAM holds in the network beyond those that an empty one counts. False if
 * the reply did not say, for any family that the network has. */
bool metal_network_addresses_in_use(const struct metal_network *network, int64_t *count);
