#include "providers/gardener/provision/internal.h"

#include "actuator/rules/tags.h"
#include "base/log.h"

static bool is_own(const struct target *target, const struct metal_network *network)
{
    return network_has_our_label(target, network) && network->prefixes.count > 0 &&
           text_equal(network->project_id, target->project_id) &&
           text_equal(network->partition_id, target->partition_id);
}

/* metal-api lists a dual-stack network's prefixes in any order. */
static const char *node_prefix(const struct metal_network *network)
{
    FOR_EACH (prefix, network->prefixes)
        if (!text_contains(*prefix, ":"))
            return *prefix;
    return network->prefixes.items[0];
}

static bool allocate(const struct provisioning *provisioning, const char **cidr, struct error *err)
{
    const struct target *target = provisioning->target;
    const char *name =
        json_string(provisioning->resolved->cluster_object, "spec.shoot.metadata.name");
    struct metal_label label = {CLUSTER_ID_KEY, target->cluster_id};
    struct metal_network network = {.name = text_or(name, target->source.name),
                                    .project_id = target->project_id,
                                    .partition_id = target->partition_id,
                                    .labels = {.items = &label, .count = 1}};
    if (provision_only_logs(provisioning, "allocate a network", network.name))
        return true;
    if (!metal_read_network(
            metal_allocate_network(provisioning->metal, &network, target->cluster_id),
            provisioning->ctx->arena, &network, err))
        return false;
    if (!is_own(target, &network))
        return FAIL(err, ERROR_MALFORMED, "the allocated network %s is not the one we asked for",
                    network.id);
    *cidr = node_prefix(&network);
    LOG_INFO("allocated a node network", {"cluster", target->cluster_id}, {"id", network.id},
             {"prefix", *cidr});
    return true;
}

bool node_network_ensure(const struct provisioning *provisioning, const char **cidr,
                         struct error *err)
{
    const struct target *target = provisioning->target;
    const char *declared =
        json_string(provisioning->resolved->cluster_object, "spec.shoot.spec.networking.nodes");
    const char *recorded =
        json_string(provisioning->resolved->cluster.source.object, "status.nodesCIDR");
    if (!text_is_empty(declared)) {
        *cidr = declared;
        return true;
    }
    struct metal_networks found = {0};
    const struct metal_label label = {CLUSTER_ID_KEY, target->cluster_id};
    if (!metal_read_networks(
            FIND_NETWORKS(provisioning->metal, .project = target->project_id, .label = label),
            provisioning->ctx->arena, &found, err))
        return false;
    const struct metal_network *oldest = NULL;
    FOR_EACH (network, found)
        if (is_own(target, network) && (oldest == NULL || network->created < oldest->created))
            oldest = network;
    if (oldest != NULL) {
        *cidr = text_or(recorded, node_prefix(oldest));
        return true;
    }
    if (!text_is_empty(recorded))
        return FAIL(err, ERROR_NOT_FOUND,
                    "the node network %s is gone: no network of project %s has the label %s=%s",
                    recorded, target->project_id, label.key, label.value);
    return allocate(provisioning, cidr, err);
}
