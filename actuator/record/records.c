#include "actuator/record/records.h"

#include "actuator/record/skips.h"
#include "base/map.h"
#include "kubeclient/object.h"

#define MOST_TRIES 10
/* More would make a URL that some proxies refuse. */
#define MOST_SELECTED 200
#define READS_AT_ONCE 16

bool records_get(const struct context *ctx, struct kube_client *kube, const char *name,
                 struct records *records, struct error *err)
{
    const json *object = NULL;
    if (!kube_find(ctx, kube, KUBE_REF(&teardown_records, NULL, name), &object, err))
        return false;
    if (object != NULL)
        VECTOR_PUSH(ctx->arena, *records, record_decode(ctx->arena, object));
    return true;
}

bool records_get_each(const struct context *ctx, struct kube_client *kube, struct strings names,
                      struct records *records, struct error *err)
{
    for (size_t next = 0; next < names.count;) {
        SCOPED_CONTEXT(batch, ctx);
        struct kube_call *calls[READS_AT_ONCE];
        size_t count = 0;
        while (count < READS_AT_ONCE && next < names.count)
            calls[count++] = kube_start_get(&batch, kube,
                                            KUBE_REF(&teardown_records, NULL, names.items[next++]));
        for (size_t i = 0; i < count; i++) {
            const json *object = NULL;
            if (!kube_finish_find(calls[i], &object, err))
                return false;
            if (object != NULL)
                VECTOR_PUSH(ctx->arena, *records, record_decode(ctx->arena, object));
        }
    }
    return true;
}

bool records_list(const struct context *ctx, struct kube_client *kube,
                  const struct source_ref *source, struct records *records, struct error *err)
{
    struct kube_query query = {.resource = &teardown_records};
    if (source != NULL)
        query.label_selector = text_format(ctx->arena, RECORD_SOURCE_LABEL "=%s",
                                           record_source_label(ctx->arena, source));
    struct kube_listing *listing = kube_list(ctx, kube, query);
    for (const json *object; (object = kube_list_next(listing)) != NULL;)
        VECTOR_PUSH(ctx->arena, *records, record_decode(ctx->arena, object));
    return kube_list_finish(listing, err) || err->kind == ERROR_NOT_FOUND;
}

static bool is_of_any(const struct map *sources, const json *object)
{
    SCOPED_ARENA(arena);
    const json *named = json_at(object, "spec.source");
    const struct source_ref source = {.kind = json_string(named, "kind"),
                                      .namespace = json_string(named, "namespace"),
                                      .name = json_string(named, "name")};
    return map_get(sources, record_source_label(arena, &source)) != NULL;
}

static bool is_plainly_done(const json *object)
{
    return phase_from_name(json_string(object, "status.phase")) == PHASE_DONE &&
           text_is_empty(json_string(object, "status.message"));
}

bool records_list_of(const struct context *ctx, struct kube_client *kube, struct strings sources,
                     bool with_others, struct records *records, struct error *err)
{
    struct kube_query query = {.resource = &teardown_records};
    if (!with_others && sources.count == 0)
        return true;
    if (!with_others && sources.count <= MOST_SELECTED)
        query.label_selector = text_format(ctx->arena, RECORD_SOURCE_LABEL " in (%s)",
                                           strings_join(ctx->arena, sources, ","));
    CLEANUP(map_done) struct map wanted = {0};
    FOR_EACH (source, sources)
        map_put(&wanted, *source, &wanted);
    struct kube_listing *listing = kube_list(ctx, kube, query);
    for (const json *object; (object = kube_list_next(listing)) != NULL;)
        if (is_of_any(&wanted, object) || (with_others && !is_plainly_done(object)))
            VECTOR_PUSH(ctx->arena, *records, record_decode(ctx->arena, object));
        else if (with_others)
            VECTOR_PUSH(ctx->arena, *records, record_outline(ctx->arena, object));
    return kube_list_finish(listing, err) || err->kind == ERROR_NOT_FOUND;
}

bool record_update(const struct context *ctx, struct kube_client *kube, struct record *record,
                   struct error *err)
{
    json *patch = json_new_object(ctx->arena);
    const json *stored = NULL;
    json_set_string(patch, "metadata.resourceVersion", record->version);
    status_encode(&record->state, json_ensure_object(patch, "status"));
    if (!kube_merge_patch(ctx, kube, KUBE_REF(&teardown_records, NULL, record->name), patch,
                          &stored, err))
        return false;
    record->version = json_string(stored, "metadata.resourceVersion");
    return true;
}

static json *amendment_patch(struct arena *arena, const struct record *record)
{
    json *patch = json_new_object(arena);
    json *status = json_ensure_object(patch, "status");
    json_set_string(patch, "metadata.resourceVersion", record->version);
    skips_encode(record->target.skips, json_ensure_array(patch, "spec.skips"));
    json_ensure_array(status, "interventions");
    interventions_encode(record->state.interventions, status);
    if (record->state.collecting_until == 0)
        json_set_null(status, "collectingUntil");
    return patch;
}

bool record_amend(const struct context *ctx, struct kube_client *kube,
                  const struct amendment *amendment, struct record *record, struct error *err)
{
    const struct kube_ref ref = KUBE_REF(&teardown_records, NULL, record->name);
    const json *stored = NULL;
    for (int tries = 1;; tries++) {
        if (!kube_get(ctx, kube, ref, &stored, err))
            return false;
        struct record fresh = record_decode(ctx->arena, stored);
        if (!amendment->change(amendment, ctx->arena, &fresh) ||
            kube_merge_patch(ctx, kube, ref, amendment_patch(ctx->arena, &fresh), &stored, err))
            break;
        if (err->kind != ERROR_CONFLICT || tries == MOST_TRIES)
            return false;
    }
    *record = record_decode(ctx->arena, stored);
    return true;
}

/* Nothing else tells of a stranded address, so such a record stays, but proves no cluster dead. */
static bool discard(const struct context *ctx, struct kube_client *kube, struct record *record,
                    struct error *err)
{
    struct record_status *state = &record->state;
    bool has_doubt = false;
    FOR_EACH (entry, state->ledger.resources)
        has_doubt |= resource_is_in_doubt(entry);
    if (!has_doubt)
        return kube_delete(ctx, kube, KUBE_REF(&teardown_records, NULL, record->name),
                           (struct kube_delete_options){0}, err);
    if (state->phase == PHASE_ABANDONED && state->cluster_may_live)
        return true;
    state->phase = PHASE_ABANDONED;
    state->cluster_may_live = true;
    state->ended_at = context_wall(ctx);
    state->message = "the cluster has moved, after a free that may have stranded an address";
    return record_update(ctx, kube, record, err);
}

bool records_discard(const struct context *ctx, struct kube_client *kube,
                     const struct source_ref *source, struct error *err)
{
    struct records records = {0};
    if (!records_list(ctx, kube, source, &records, err))
        return false;
    FOR_EACH (record, records)
        if (text_equal(record->target.source.uid, source->uid) &&
            !discard(ctx, kube, record, err) && err->kind != ERROR_NOT_FOUND)
            return false;
    return true;
}
