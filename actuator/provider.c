#include "actuator/provider.h"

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

struct provider *providers_find(struct providers providers, const char *kind)
{
    FOR_EACH (provider, providers)
        if (text_equal((*provider)->resource->kind, kind))
            return *provider;
    return NULL;
}

bool providers_list_clusters(struct providers providers, const struct context *ctx, const char *id,
                             struct entries *entries, struct error *err)
{
    FOR_EACH (provider, providers)
        if (!(*provider)->list_clusters(*provider, ctx, id, entries, err))
            return false;
    return true;
}

char *entry_key(struct arena *arena, const struct entry *entry)
{
    return text_format(arena, "%s/%s", entry->namespace, entry->name);
}
