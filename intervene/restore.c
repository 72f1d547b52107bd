#include "intervene/restore.h"

#include "inspect/claims.h"
#include "intervene/signature.h"
#include "metalclient/api.h"

#define SKIP_REASON_LIMIT 1024

/* The operator's own credentials, else those of a cluster here in the same project. */
static bool find_access(struct restore *restore, struct error *err)
{
    const struct site *site = restore->site;
    const struct target *target = &restore->loss.record->target;
    if (text_is_empty(target->endpoint) || text_is_empty(target->project_id))
        return FAIL(err, ERROR_INVALID, "record %s lacks its endpoint or project",
                    restore->loss.record->name);
    restore->access = site->actuator.own_access;
    if (text_equal(restore->access.endpoint, target->endpoint))
        return true;
    struct roster here = {0};
    if (!providers_list_clusters(site->actuator.providers, site->ctx, NULL, &here, err))
        return false;
    FOR_EACH (entry, here) {
        struct cluster cluster;
        if (provider_resolve(entry->provider, site->ctx, entry_key(site->ctx->arena, entry),
                             &cluster, err) &&
            text_equal(cluster.access.endpoint, target->endpoint) &&
            text_equal(cluster.target.project_id, target->project_id) &&
            !text_is_empty(text_or(cluster.access.hmac_key, cluster.access.token))) {
            restore->access = cluster.access;
            return true;
        }
    }
    return FAIL(err, ERROR_INVALID, "no credentials for %s, which the record names; %s",
                target->endpoint,
                text_or(site->actuator.own_access_problem,
                        "set METAL_API_URL to it, with METAL_API_HMAC or METAL_API_TOKEN"));
}

/* What a write rests on. */
struct sighting {
    struct metal_client *client;
    millis good_until;
};

static bool look(struct restore *restore, struct sighting *sighting, struct error *err)
{
    const struct context *ctx = restore->site->ctx;
    struct metal_ip today;
    if (!actuator_connect(&restore->site->actuator, ctx, restore->access, &sighting->client, err))
        return false;
    struct metal_call *read = metal_get_ip(sighting->client, restore->loss.entry->id);
    const bool exists = metal_read_ip(read, ctx->arena, &today, err);
    if (!exists && err->kind != ERROR_NOT_FOUND)
        return false;
    sighting->good_until = metal_call_good_until(read, read);
    return restoration_plan(ctx->arena, restore->loss, restore->network, exists ? &today : NULL,
                            &restore->plan, err);
}

bool restore_prepare(struct restore *restore, const char *cluster, const char *id,
                     struct error *err)
{
    struct arena *arena = restore->site->ctx->arena;
    struct query query;
    struct sighting sighting;
    struct error not_an_address;
    if (query_parse(arena, id, &query, &not_an_address))
        id = query.text;
    return dossier_open(restore->site, cluster, &restore->dossier, err) &&
           loss_find(arena, restore->dossier.records, id, &restore->loss, err) &&
           find_access(restore, err) && look(restore, &sighting, err);
}

struct guard {
    struct amendment amendment;
    struct intervention signature;
};

static bool add_guard(const struct amendment *amendment, struct arena *arena, struct record *record)
{
    const struct intervention signature =
        CONTAINER_OF(amendment, const struct guard, amendment)->signature;
    const char *reason =
        text_format(arena, "restored by %s%s%s", signature.by,
                    text_is_empty(signature.reason) ? "" : ": ", text_or(signature.reason, ""));
    skips_put(arena, &record->target.skips,
              (struct skip){signature.id, text_shorten(arena, reason, SKIP_REASON_LIMIT)});
    VECTOR_PUSH(arena, record->state.interventions, signature);
    return true;
}

static bool remove_guard(const struct amendment *amendment, struct arena *arena,
                         struct record *record)
{
    const char *id = CONTAINER_OF(amendment, const struct guard, amendment)->signature.id;
    struct interventions *all = &record->state.interventions;
    record->target.skips = skips_without(arena, record->target.skips, id);
    if (all->count > 0 && all->items[all->count - 1].verb == INTERVENTION_RESTORE &&
        text_equal(all->items[all->count - 1].id, id))
        all->count--;
    return true;
}

/* A skip in one record holds for all, but only a change to its own record stops a pass or an
 * attempt that is under way. */
static bool guard_records(const struct restore *restore, const struct guard *guard,
                          struct records *guarded, struct error *err)
{
    const struct site *site = restore->site;
    FOR_EACH (listed, restore->dossier.records) {
        struct record record = *listed;
        if (target_skip(&record.target, guard->signature.id) != NULL ||
            (record_is_of_a_cleanup(listed) && listed != restore->loss.record))
            continue;
        if (!record_amend(site->ctx, site->actuator.kube, &guard->amendment, &record, err))
            return WRAP(err, "nothing was restored, since record %s cannot protect it",
                        listed->name);
        VECTOR_PUSH(site->ctx->arena, *guarded, record);
    }
    return true;
}

static void unguard_records(const struct site *site, struct guard guard, struct records guarded,
                            struct error *err)
{
    const struct context closing = context_for_closing(site->ctx);
    struct error trouble;
    guard.amendment.change = remove_guard;
    FOR_EACH (record, guarded)
        if (!record_amend(&closing, site->actuator.kube, &guard.amendment, record, &trouble))
            error_set(err, err->kind, "%s; its skip stays in record %s, for `unskip` to remove: %s",
                      err->message, record->name, trouble.message);
}

static bool write_address(const struct restore *restore, struct sighting sighting,
                          struct error *err)
{
    const struct metal_ip *wanted = &restore->plan.wanted;
    struct arena *arena = restore->site->ctx->arena;
    struct metal_ip written;
    if (restore->plan.remedy == REMEDY_NONE)
        return true;
    if (restore->plan.remedy == REMEDY_RETAG)
        return metal_read_ip(
            metal_set_ip_tags(sighting.client, "tag", wanted, wanted->tags, sighting.good_until),
            arena, &written, err);
    if (metal_read_ip(metal_allocate_ip(sighting.client, wanted), arena, &written, err))
        return true;
    if (err->http_status == 409)
        return WRAP(err, "someone else has just taken %s, or it is stranded in IPAM",
                    wanted->address);
    return WRAP(err, "cannot have %s in network %s again", wanted->address, wanted->network_id);
}

bool restore_run(struct restore *restore, struct error *err)
{
    struct guard guard = {{add_guard},
                          intervention_sign(restore->site, INTERVENTION_RESTORE, restore->reason)};
    struct records guarded = {0};
    struct sighting sighting;
    guard.signature.id = restore->loss.entry->id;
    if (guard_records(restore, &guard, &guarded, err) && look(restore, &sighting, err)) {
        if (write_address(restore, sighting, err))
            return true;
        const bool was_refused = err->http_status >= 400 && err->http_status < 500;
        if (!was_refused && err->kind != ERROR_EXPIRED)
            return WRAP(err, "it may or may not be restored, so its skip stays; run this again");
    }
    unguard_records(restore->site, guard, guarded, err);
    return false;
}
