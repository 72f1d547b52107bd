#include "actuator/cluster.h"

static const char *const standing_names[] = {
    [STANDING_LIVE] = "Live",         [STANDING_MOVING] = "Moving",
    [STANDING_AWAITED] = "Awaited",   [STANDING_DELETING] = "Deleting",
    [STANDING_RELEASED] = "Released",
};

bool standing_is_live(enum standing standing)
{
    return standing == STANDING_LIVE || standing == STANDING_MOVING;
}

const char *standing_name(enum standing standing)
{
    return standing_names[standing];
}

enum standing standing_from_name(const char *name)
{
    return (enum standing)names_index(standing_names, COUNT_OF(standing_names), name,
                                      STANDING_LIVE);
}

bool cluster_open_store(const struct context *ctx, struct kube_client *kube,
                        struct cluster *cluster, struct record_status *state, struct store **store,
                        struct error *err)
{
    if (!store_open(ctx, kube, &cluster->source, &cluster->target, state, store, err))
        return false;
    state->cluster_may_live =
        !cluster->cluster_is_deleted && (!store_has_record(*store) || state->cluster_may_live);
    state->turn_came |= cluster->standing == STANDING_DELETING;
    return true;
}
