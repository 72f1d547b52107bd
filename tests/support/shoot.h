/* A Gardener shoot as gardenlet and the stock extension leave it, and their moves on it.
 *
 * In the seed it has a Namespace, a Cluster, the cloudprovider Secret, a ready Infrastructure and
 * both webhook configurations. In metal-api it has a labelled node network and one ephemeral
 * service address. All shoots of a world share a project. Patches are YAML merge patches. */
#pragma once

#include "tests/support/metal.h"
#include "tests/support/objects.h"

#define HEARTBEAT_LEASE "gardener-extension-heartbeat"
#define STOCK_FINALIZER "extensions.gardener.cloud/infrastructure"

struct shoot_options {
    const char *name;
    const char *endpoint;    /* default: world->metal_url */
    const char *credentials; /* the Secret's stringData; default: the admin HMAC key */
    const char *type;        /* default: metal */
    const char *class;
    bool without_webhooks;
    /* As gardenlet first writes it: Create is requested, and there is no status, finalizer, node
     * network or address. */
    bool is_new;
};

struct shoot {
    struct world *world;
    const char *name, *namespace;
    const char *id;  /* the cluster id in metal-api's tags */
    const char *uid; /* the Infrastructure's */
    int number;
    const char *network, *node_cidr, *address;
    struct kube_ref infrastructure, cluster, secret, mutating_webhooks, validating_webhooks;
};

/* Only the names and ids: nothing is created. */
struct shoot *name_shoot(struct world *world, const char *name);
struct shoot *new_shoot(struct world *world, struct shoot_options options);
/* NEW_SHOOT(world, "alpha") or NEW_SHOOT(world, "alpha", .type = "aws") */
#define NEW_SHOOT(world, ...) new_shoot((world), (struct shoot_options){.name = __VA_ARGS__})

/* Makes the Infrastructure anew, with no status and no finalizer, and this operation annotation. */
void deploy_infrastructure(struct shoot *shoot, const char *operation);

/* The Shoot that the Cluster embeds. */
void patch_shoot(const struct shoot *shoot, const char *patch);
void set_shoot_operation(const struct shoot *shoot, const char *type, const char *state);
/* Gardener's operation annotation on the Infrastructure; "null" removes it. */
void request_operation(const struct shoot *shoot, const char *operation);

/* `rules` is a YAML list of {networkID, ips}. */
void set_egress_rules(const struct shoot *shoot, const char *rules);
/* A FirewallDeployment as the stock worker controller names it. */
struct kube_ref add_firewall_deployment(const struct shoot *shoot);

/* The first sign of a deletion, which only the Cluster shows. */
void mark_shoot_deleted(const struct shoot *shoot);
void delete_infrastructure(const struct shoot *shoot);
/* Both, in gardenlet's order. */
void delete_shoot(const struct shoot *shoot);
void force_delete_shoot(const struct shoot *shoot);

const char *service_tag(const struct shoot *shoot, const char *service);
const char *egress_tag(const struct shoot *shoot);
/* These two add to the shoot's node network. The first returns the address. */
const char *add_static_node_ip(const struct shoot *shoot);
void add_machine(const struct shoot *shoot, const char *id);
