/* When the collector is in doubt it writes nothing, and says why here. Safe from any thread. */
#pragma once

/* The names are public: they are the values of a metric's label. */
enum doubt {
    DOUBT_LIST_FAILED, /* a Kubernetes list or read */
    DOUBT_CACHE_NOT_SYNCED,
    DOUBT_NO_CREDENTIALS,
    DOUBT_OTHER_ENDPOINT,
    DOUBT_METAL_UNREADABLE,
    DOUBT_INCOMPLETE_RECORD,
    DOUBT_CLUSTER_MAY_LIVE,
    DOUBT_UNKNOWN_KIND,
    DOUBT_INVALID_RULE,
    DOUBT_COUNT,
};

/* Makes every reason's counter exist. */
void doubts_declare(void);
/* Counts it, and logs it: as a warning at most once in ten minutes for each reason. */
void doubt_note(enum doubt doubt, const char *subject, const char *detail);
