#include "collector/doubt.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/metrics.h"

static const char *const doubt_names[DOUBT_COUNT] = {
    [DOUBT_LIST_FAILED] = "ListFailed",           [DOUBT_CACHE_NOT_SYNCED] = "CacheNotSynced",
    [DOUBT_NO_CREDENTIALS] = "NoCredentials",     [DOUBT_OTHER_ENDPOINT] = "OtherEndpoint",
    [DOUBT_METAL_UNREADABLE] = "MetalUnreadable", [DOUBT_INCOMPLETE_RECORD] = "IncompleteRecord",
    [DOUBT_CLUSTER_MAY_LIVE] = "ClusterMayLive",  [DOUBT_UNKNOWN_KIND] = "UnknownKind",
    [DOUBT_INVALID_RULE] = "InvalidRule",
};

static struct metric doubts_total = {
    .name = "metal_teardown_collector_doubts_total",
    .help = "Times that the collector left something alone because it could not be sure.",
    .labels = {"reason"},
};

void doubts_declare(void)
{
    for (size_t doubt = 0; doubt < DOUBT_COUNT; doubt++)
        metric_add(&doubts_total, LABELS(doubt_names[doubt]), 0);
}

void doubt_note(enum doubt doubt, const char *subject, const char *detail)
{
    static _Atomic millis quiet_until[DOUBT_COUNT];
    const millis now = system_clock.monotonic(&system_clock);
    const bool warns = now >= quiet_until[doubt];
    if (warns)
        quiet_until[doubt] = now + MINUTES(10);
    metric_add(&doubts_total, LABELS(doubt_names[doubt]), 1);
    LOG_AT(warns ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG, "in doubt, so not collecting",
           {"reason", doubt_names[doubt]}, {"subject", subject}, {"detail", detail}, {NULL, NULL});
}
