#include "actuator/ages.h"

#include <sys/param.h>

#include "actuator/provider.h"
#include "base/map.h"
#include "base/metrics.h"

struct ages {
    struct metric_source source;
    struct providers providers;
    /* When each began, as of the last exposition: a move's objects may not say, or only when its
     * latest attempt did. */
    struct map began;
    struct arena *arena; /* of what is in the map */
};

static struct metric deletion_age = {
    .name = "metal_teardown_deletion_age_seconds",
    .help = "How long each running deletion or migration has taken so far.",
    .type = METRIC_GAUGE,
    .labels = {"kind", "namespace", "name", "standing"},
};

static void forget(struct ages *ages)
{
    map_done(&ages->began);
    arena_unref(ages->arena);
}

static void refresh(struct metric_source *source)
{
    struct ages *ages = CONTAINER_OF(source, struct ages, source);
    SCOPED_ARENA(scratch);
    const struct context ctx = {.arena = scratch, .clock = &system_clock};
    const millis now = context_wall(&ctx);
    struct arena *kept = arena_new();
    struct map began = {0};
    struct roster entries = {0};
    struct error stale;
    /* A cache that lags still knows of the old deletions, which are those that matter. */
    const bool is_current = providers_list_clusters(ages->providers, &ctx, NULL, &entries, &stale);
    (void)is_current;
    metric_clear(&deletion_age);
    FOR_EACH (entry, entries) {
        if (entry->standing == STANDING_LIVE)
            continue;
        const char *kind = entry->provider->type->resource->kind;
        const char *key = text_format(kept, "%s/%s", kind, entry_key(scratch, entry));
        const millis *known =
            entry->standing == STANDING_MOVING ? map_get(&ages->began, key) : NULL;
        millis *since = ARENA_NEW(kept, millis);
        *since = time_earliest(entry->since, known != NULL ? *known : now);
        map_put(&began, key, since);
        metric_set(&deletion_age,
                   LABELS(kind, entry->namespace, entry->name, standing_name(entry->standing)),
                   (double)MAX(now - *since, 0) / 1000);
    }
    forget(ages);
    ages->began = began;
    ages->arena = kept;
}

static void destroy_ages(void *resource)
{
    struct ages *ages = resource;
    metrics_remove_source(&ages->source);
    forget(ages);
}

void ages_expose(struct arena *arena, struct providers providers)
{
    struct ages *ages = ARENA_NEW(arena, struct ages);
    *ages = (struct ages){.source.refresh = refresh, .providers = providers};
    metrics_add_source(&ages->source);
    arena_adopt(arena, ages, destroy_ages);
}
