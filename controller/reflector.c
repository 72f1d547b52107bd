#include "controller/internal.h"

#include <stdlib.h>
#include <sys/random.h>

#include "base/log.h"
#include "controller/backoff.h"

/* Nothing obliges the server to speak on a quiet watch but its end. So watches are short: silence
 * shows soon, and each ends with a bookmark before a proxy finds it idle. */
#define SHORTEST_WATCH_TIMEOUT SECONDS(20)
#define TRIAL_WATCH_TIMEOUT SECONDS(2)
#define SHORTEST_HEALTHY_WATCH 900 /* just under the smallest timeout that can be asked for */
#define REMINDER_INTERVAL MINUTES(10)
#define LONGEST_RETRY_AFTER MINUTES(5)

#define MOST_MUTE_CUTS 3

struct reflector {
    int mute_cuts; /* watches in a row that were cut with nothing heard */
    struct kube_client *client;
    struct kube_query query;
    struct reflector_store *store;
    millis fixed_timeout; /* 0: random */

    struct buffer version; /* where to resume; empty if a list is needed */
    bool on_trial;         /* a watch went silent, and none has been heard since */
    bool was_cut_at_once;  /* the latest watch */
    struct backoff backoff;
    millis retry_after;
    struct error logged; /* ERROR_NONE unless the log last spoke of trouble */
    millis logged_at;
};

/* From 0 to 1. It only spreads load, so 0 will do if the kernel has nothing to give. */
static double chance(void)
{
    uint16_t bits;
    if (getrandom(&bits, sizeof(bits), GRND_NONBLOCK) != (ssize_t)sizeof(bits))
        return 0;
    return (double)bits / UINT16_MAX;
}

static millis timeout_from_environment(void)
{
    const char *text = getenv("METAL_TEARDOWN_WATCH_TIMEOUT");
    millis timeout = 0;
    struct error err = {0};
    if (text_is_empty(text) || duration_parse(text, &timeout, &err))
        return timeout;
    LOG_WARNING("ignoring METAL_TEARDOWN_WATCH_TIMEOUT", {"error", err.message});
    return 0;
}

static millis watch_timeout(const struct reflector *reflector)
{
    if (reflector->fixed_timeout > 0)
        return reflector->fixed_timeout;
    if (reflector->on_trial)
        return TRIAL_WATCH_TIMEOUT;
    return (millis)((double)SHORTEST_WATCH_TIMEOUT * (1 + chance() / 2));
}

static void set_version(struct reflector *reflector, const char *version)
{
    buffer_done(&reflector->version);
    buffer_add(&reflector->version, version);
}

/* Messages differ in details such as timings, so kind and status decide what counts as news. */
static void log_trouble(struct reflector *reflector, millis now, const struct error *err)
{
    const char *kind = reflector->query.resource->kind;
    if (err->kind == ERROR_EXPIRED) {
        LOG_INFO("listing again", {"kind", kind}, {"reason", err->message});
    } else if (err->kind == ERROR_NOT_FOUND && reflector->store->kind_is_optional) {
        LOG_DEBUG("not installed", {"kind", kind});
    } else if (err->kind == reflector->logged.kind &&
               err->http_status == reflector->logged.http_status &&
               now - reflector->logged_at < REMINDER_INTERVAL) {
        LOG_DEBUG("still cannot watch", {"kind", kind}, {"error", err->message});
    } else {
        LOG_WARNING("cannot watch, and will keep trying", {"kind", kind}, {"error", err->message});
        reflector->logged = *err;
        reflector->logged_at = now;
    }
}

static void note_watching(struct reflector *reflector)
{
    reflector->on_trial = false;
    reflector->store->set_trouble(reflector->store, NULL);
    if (reflector->logged.kind != ERROR_NONE)
        LOG_INFO("watching again", {"kind", reflector->query.resource->kind});
    reflector->logged.kind = ERROR_NONE;
}

static bool list(struct reflector *reflector, const struct context *parent, struct error *err)
{
    SCOPED_CONTEXT(ctx, parent);
    struct kube_listing *listing = kube_list(&ctx, reflector->client, reflector->query);
    if (!reflector->store->replace(reflector->store, listing, err)) {
        reflector->retry_after = kube_list_retry_after(listing);
        return false;
    }
    set_version(reflector, kube_list_version(listing));
    return true;
}

/* Whether to resume at once. */
static bool judge_end(struct reflector *reflector, enum watch_event_type end, bool heard,
                      bool lasted, struct error *err)
{
    const bool was_brief = !heard && !lasted;
    const char *plural = reflector->query.resource->plural;
    const bool may_be_chance = end == WATCH_CUT && !reflector->was_cut_at_once;
    reflector->was_cut_at_once = was_brief;
    if (end == WATCH_SILENT || (end == WATCH_CUT && reflector->on_trial)) {
        /* Where no watch gets through, lists still tell of a deletion. */
        if (reflector->on_trial)
            buffer_done(&reflector->version);
        reflector->on_trial = true;
        return FAIL(err, ERROR_UNREACHABLE,
                    "watch %s: the stream has gone silent; check the way to the API server",
                    plural);
    }
    /* Resuming at once would spin against a server that hangs up on every watch. */
    if (was_brief)
        return may_be_chance ||
               FAIL(err, ERROR_UNREACHABLE, "watch %s: the server ended it at once", plural);
    note_watching(reflector);
    /* A hop that cuts idle streams would hide a dead one for ever. A trial ends before it can. */
    reflector->mute_cuts = end == WATCH_CUT && !heard ? reflector->mute_cuts + 1 : 0;
    reflector->on_trial = reflector->mute_cuts >= MOST_MUTE_CUTS;
    return true;
}

static bool follow(struct reflector *reflector, const struct context *ctx, struct kube_watch *watch,
                   struct error *err)
{
    millis opened = context_monotonic(ctx);
    for (bool heard = false;; heard = true) {
        SCOPED_ARENA(arena);
        struct watch_event event;
        if (!kube_watch_next(watch, arena, &event, err))
            return false;
        if (event.object == NULL) {
            const bool lasted = context_monotonic(ctx) - opened >= SHORTEST_HEALTHY_WATCH;
            if (!judge_end(reflector, event.type, heard, lasted, err))
                return false;
            if (lasted)
                reflector->backoff = (struct backoff){0};
            return true;
        }
        if (reflector->on_trial)
            note_watching(reflector);
        if (event.type != WATCH_BOOKMARK)
            reflector->store->apply(reflector->store, &event);
        set_version(reflector, event.version);
    }
}

static bool watch_once(struct reflector *reflector, const struct context *parent, struct error *err)
{
    SCOPED_CONTEXT(ctx, parent);
    struct kube_watch *watch =
        kube_watch_new(&ctx, reflector->client, reflector->query, buffer_text(&reflector->version),
                       watch_timeout(reflector));
    if (kube_watch_open(watch, err)) {
        if (!reflector->on_trial)
            note_watching(reflector);
        if (follow(reflector, &ctx, watch, err))
            return true;
    }
    reflector->retry_after = kube_watch_retry_after(watch);
    /* Only a lost connection or a busy server leaves no doubt about the version. */
    if (err->kind != ERROR_UNREACHABLE && err->http_status != 429)
        buffer_done(&reflector->version);
    return false;
}

static void pause_after(struct reflector *reflector, const struct context *ctx,
                        const struct error *err)
{
    millis now = context_monotonic(ctx);
    reflector->store->set_trouble(reflector->store, err);
    log_trouble(reflector, now, err);
    millis pause = backoff_next(&reflector->backoff, now, chance());
    millis asked =
        reflector->retry_after < LONGEST_RETRY_AFTER ? reflector->retry_after : LONGEST_RETRY_AFTER;
    context_sleep(ctx, asked > pause ? asked : pause);
}

void reflector_run(const struct context *ctx, struct kube_client *client, struct kube_query query,
                   struct reflector_store *store)
{
    struct reflector reflector = {
        .client = client,
        .query = query,
        .store = store,
        .fixed_timeout = timeout_from_environment(),
    };
    while (!context_is_cancelled(ctx)) {
        struct error err = {0};
        bool succeeded = reflector.version.length == 0 ? list(&reflector, ctx, &err)
                                                       : watch_once(&reflector, ctx, &err);
        if (!succeeded && !context_is_cancelled(ctx))
            pause_after(&reflector, ctx, &err);
    }
    buffer_done(&reflector.version);
}
