#include "actuator/waits.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/map.h"
#include "base/metrics.h"

struct wait {
    millis since[CAUSE_COUNT]; /* 0 for a cause that does not apply */
    struct arena *arena;
};

struct waits {
    struct metric_source source;
    pthread_mutex_t lock;
    struct map by_key;
};

static struct metric blocked = {
    .name = "metal_teardown_blocked",
    .help = "Teardowns that are blocked, by cause.",
    .type = METRIC_GAUGE,
    .labels = {"cause"},
};

static struct metric oldest_blocked = {
    .name = "metal_teardown_oldest_blocked_seconds",
    .help = "How long the longest blocked teardown has waited, by cause.",
    .type = METRIC_GAUGE,
    .labels = {"cause"},
};

static void refresh(struct metric_source *source)
{
    struct waits *waits = CONTAINER_OF(source, struct waits, source);
    const millis now = system_clock.wall(&system_clock);
    millis longest[CAUSE_COUNT] = {0};
    int count[CAUSE_COUNT] = {0};
    pthread_mutex_lock(&waits->lock);
    MAP_EACH (entry, &waits->by_key) {
        const struct wait *wait = entry->value;
        for (size_t cause = 0; cause < CAUSE_COUNT; cause++) {
            count[cause] += wait->since[cause] != 0;
            if (wait->since[cause] != 0 && now - wait->since[cause] > longest[cause])
                longest[cause] = now - wait->since[cause];
        }
    }
    pthread_mutex_unlock(&waits->lock);
    for (size_t cause = 0; cause < CAUSE_INTERRUPTED; cause++) {
        const struct label_values labels = LABELS(cause_name((enum cause)cause));
        metric_set(&blocked, labels, count[cause]);
        metric_set(&oldest_blocked, labels, (double)longest[cause] / 1000);
    }
}

static void destroy_waits(void *resource)
{
    struct waits *waits = resource;
    metrics_remove_source(&waits->source);
    MAP_EACH (entry, &waits->by_key)
        arena_unref(((struct wait *)entry->value)->arena);
    map_done(&waits->by_key);
}

struct waits *waits_new(struct arena *arena)
{
    struct waits *waits = ARENA_NEW(arena, struct waits);
    *waits = (struct waits){.source.refresh = refresh, .lock = PTHREAD_MUTEX_INITIALIZER};
    metrics_add_source(&waits->source);
    arena_adopt(arena, waits, destroy_waits);
    return waits;
}

void waits_note(struct waits *waits, const char *key, struct blockers blockers, millis now)
{
    pthread_mutex_lock(&waits->lock);
    const struct wait *before = map_remove(&waits->by_key, key);
    if (blockers.count > 0) {
        struct arena *arena = arena_new();
        struct wait *wait = ARENA_NEW(arena, struct wait);
        wait->arena = arena;
        FOR_EACH (blocker, blockers) {
            millis *since = &wait->since[blocker->cause];
            *since = time_earliest(time_earliest(*since, now), blocker->since);
            *since = time_earliest(*since, before != NULL ? before->since[blocker->cause] : 0);
        }
        map_put(&waits->by_key, text_copy(arena, key), wait);
    }
    pthread_mutex_unlock(&waits->lock);
    arena_unref(before != NULL ? before->arena : NULL);
}
