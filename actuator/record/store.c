#include "actuator/record/store.h"

#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "kubeclient/events.h"
#include "kubeclient/object.h"

/* The annotation is a comma-separated list of these words and the addresses of unconfirmed frees.
 * An announced free is FREEING "address network". */
#define FREEING "freeing="
#define STRANDED "stranded="
#define SAW_OWN_NETWORK "saw-own-network"
#define BLOCKED_RETRY "blocked-retry="
#define MOST_WORDS 100

struct store {
    struct arena *arena;
    struct kube_client *kube;
    struct source *source;
    const struct target *target;
    struct kube_ref ref;
    const json *stored; /* the record as we last saw it; NULL if there is none */
    bool lacks_crd;
    struct arena *holder; /* of the last update's answer; a large release makes many */
};

static void destroy_store(void *store)
{
    arena_unref(((struct store *)store)->holder);
}

static struct resource_entry doubt_from_word(struct arena *arena, const char *word)
{
    struct resource_entry entry = {.kind = ITEM_IP,
                                   .id = word,
                                   .verdict = {ACTION_FREE, REASON_ONLY_OURS, ""},
                                   .outcome = OUTCOME_UNCONFIRMED};
    const char *space = strchr(word, ' ');
    if (text_has_prefix(word, STRANDED)) {
        entry.id += strlen(STRANDED);
        entry.outcome = OUTCOME_POSSIBLY_STRANDED;
    } else if (text_has_prefix(word, FREEING) && space != NULL) {
        entry.id += strlen(FREEING);
        entry.id = text_slice(arena, entry.id, (size_t)(space - entry.id));
        entry.network_id = space + 1;
        entry.outcome = OUTCOME_PENDING;
        entry.is_announced = true;
    }
    return entry;
}

static const char *doubt_as_word(struct arena *arena, const struct resource_entry *entry)
{
    if (entry->outcome == OUTCOME_POSSIBLY_STRANDED)
        return text_format(arena, STRANDED "%s", entry->id);
    return entry->outcome == OUTCOME_UNCONFIRMED
               ? entry->id
               : text_format(arena, FREEING "%s %s", entry->id, entry->network_id);
}

static void load_annotation(struct arena *arena, const json *object, struct record_status *state)
{
    const struct strings words = text_split(arena, kube_annotation(object, STATE_ANNOTATION), ',');
    FOR_EACH (word, words) {
        if (text_equal(*word, SAW_OWN_NETWORK))
            state->ledger.saw_own_network = true;
        else if (text_has_prefix(*word, BLOCKED_RETRY))
            state->blocked_retry = *word + sizeof BLOCKED_RETRY - 1;
        else
            ledger_note_resource(arena, &state->ledger, doubt_from_word(arena, *word));
    }
}

static bool save_annotation(const struct store *store, const struct context *ctx,
                            const struct record_status *state, struct error *err)
{
    struct source *source = store->source;
    struct strings words = {0};
    if (state->ledger.saw_own_network)
        strings_add(ctx->arena, &words, SAW_OWN_NETWORK);
    if (!text_is_empty(state->blocked_retry) && !text_contains(state->blocked_retry, ","))
        strings_add(ctx->arena, &words,
                    text_format(ctx->arena, BLOCKED_RETRY "%s", state->blocked_retry));
    FOR_EACH (entry, state->ledger.resources)
        if (resource_is_in_doubt(entry) && words.count < MOST_WORDS)
            strings_add(ctx->arena, &words, doubt_as_word(ctx->arena, entry));
    const char *value = strings_join(ctx->arena, words, ",");
    return text_equal(value, kube_annotation(source->object, STATE_ANNOTATION)) ||
           kube_annotate(ctx, store->kube, source->resource, &source->object, STATE_ANNOTATION,
                         text_or(value, NULL), err);
}

static struct skips recorded_skips(struct arena *arena, const json *record)
{
    return target_decode(arena, json_at(record, "spec")).skips;
}

/* The record's, and those that `latest` remembers of a record that has gone. */
static struct skips known_skips(const struct store *store, const json *latest)
{
    struct skips skips = recorded_skips(store->arena, store->stored);
    skips_merge(store->arena, &skips,
                skips_of_lost_record(store->arena, latest, kube_uid(store->stored)));
    return skips;
}

static bool has_all(struct strings list, struct strings wanted)
{
    FOR_EACH (item, wanted)
        if (!strings_contain(list, *item))
            return false;
    return true;
}

static bool is_same_place(const struct target *one, const struct target *other)
{
    return text_equal(one->endpoint, other->endpoint) &&
           text_equal(one->project_id, other->project_id) &&
           text_equal(one->partition_id, other->partition_id);
}

/* Whether a teardown of `target` would miss something that the record's target covers. A node CIDR
 * stops counting once a network with the cluster's label has been seen. */
static bool is_left_behind(struct arena *arena, const struct record *record,
                           const struct target *target)
{
    const struct target *old = &record->target;
    if (text_is_empty(old->endpoint) || text_is_empty(old->project_id) ||
        text_is_empty(target->endpoint))
        return false;
    return !is_same_place(old, target) ||
           !has_all(target_ids(arena, target), target_ids(arena, old)) ||
           (!record->state.ledger.saw_own_network && !has_all(target->node_cidrs, old->node_cidrs));
}

/* What was learnt about the old target's resources says nothing about the new one's. */
static struct record_status start_over(const struct record *record, const struct target *target)
{
    const struct record_status *old = &record->state;
    return (struct record_status){
        .phase = PHASE_PRE_DELETE,
        .cluster_may_live = old->cluster_may_live,
        .turn_came = old->turn_came,
        .ledger.saw_own_network =
            old->ledger.saw_own_network && is_same_place(&record->target, target),
        .steps_are_frozen = old->steps_are_frozen,
        .steps = old->steps,
        .reload = old->reload,
    };
}

struct kube_call *store_read_ahead(const struct context *ctx, struct kube_client *kube,
                                   const json *object)
{
    const struct source_ref source = {
        .namespace = kube_namespace(object), .name = kube_name(object), .uid = kube_uid(object)};
    return kube_start_get(ctx, kube,
                          KUBE_REF(&teardown_records, NULL, record_name(ctx->arena, &source)));
}

bool source_await_status(struct source *source, struct error *err)
{
    struct kube_call *call = source->status_write;
    const json *answer = NULL;
    source->status_write = NULL;
    if (call == NULL)
        return true;
    if (!kube_finish(call, &answer, err))
        return false;
    if (!text_equal(kube_uid(answer), kube_uid(source->object)))
        return FAIL(err, ERROR_CONFLICT, "the %s was replaced by one of the same name",
                    source->resource->kind);
    source->object = answer;
    return true;
}

bool store_open(const struct context *ctx, struct kube_client *kube, struct source *source,
                struct target *target, struct record_status *state, struct store **store,
                struct error *err)
{
    const struct kube_ref ref =
        KUBE_REF(&teardown_records, NULL, record_name(ctx->arena, &target->source));
    const json *stored = NULL;
    struct kube_call *ahead = source->record_read;
    source->record_read = NULL;
    if (!(ahead != NULL ? kube_finish_find(ahead, &stored, err)
                        : kube_find(ctx, kube, ref, &stored, err)))
        return false;
    if (stored == NULL) {
        load_annotation(ctx->arena, source->object, state);
    } else {
        const struct record record = record_decode(ctx->arena, stored);
        if (!text_equal(record.target.source.uid, target->source.uid))
            return FAIL(err, ERROR_CONFLICT, "Teardown %s records another object", ref.name);
        *state = is_left_behind(ctx->arena, &record, target) ? start_over(&record, target)
                                                             : record.state;
        if (record.target.mode == MODE_FORCE_DELETE)
            target->mode = MODE_FORCE_DELETE;
    }
    target->saw_own_network = state->ledger.saw_own_network;
    target->node_network_id = text_or(target->node_network_id, state->node_network_id);
    state->node_network_id = text_copy(ctx->arena, target->node_network_id);
    *store = ARENA_NEW(ctx->arena, struct store);
    **store = (struct store){ctx->arena, kube, source, target, ref, stored, false, arena_new()};
    arena_adopt(ctx->arena, *store, destroy_store);
    target->skips = known_skips(*store, source->object);
    return true;
}

bool store_has_new_skips(const struct store *store)
{
    JSON_EACH (skip, json_at(store->stored, "spec.skips"))
        if (target_skip(store->target, json_string(skip, "id")) == NULL)
            return true;
    return false;
}

bool store_has_record(const struct store *store)
{
    return store->stored != NULL;
}

/* A spec field can be set only once, so a half-resolved target, which an operator may yet correct,
 * is written only when the teardown ends. */
static struct target target_to_record(const struct store *store, const struct record_status *state)
{
    const struct target *target = store->target;
    struct target known = target_decode(store->arena, json_at(store->stored, "spec"));
    if (!text_is_empty(target->endpoint) ||
        (text_is_empty(known.endpoint) && text_is_empty(known.cluster_id) &&
         phase_has_ended(state->phase)))
        return *target;
    known.source = target->source;
    known.webhook_namespace = target->webhook_namespace;
    known.id_is_reusable = target->id_is_reusable;
    known.mode = target->mode;
    return known;
}

/* Of a target with neither mode nor skips, which are all that may change. */
static const char *identity_of(struct arena *arena, struct target target)
{
    json *spec = json_new_object(arena);
    target.mode = MODE_DELETE;
    target.skips = (struct skips){0};
    target_encode(&target, spec);
    return json_print(arena, spec);
}

/* A merge patch replaces the whole list, so it is made conditional on the version that was read. */
static bool write_skips(struct store *store, const struct context *ctx, struct skips skips,
                        struct error *err)
{
    json *patch = json_new_object(ctx->arena);
    json_set_string(patch, "metadata.resourceVersion",
                    json_string(store->stored, "metadata.resourceVersion"));
    skips_encode(skips, json_ensure_array(patch, "spec.skips"));
    return kube_merge_patch(ctx, store->kube, store->ref, patch, &store->stored, err);
}

/* Onto the source object, of which `latest` is the latest view. */
static bool copy_skips(const struct store *store, const struct context *ctx, const json *latest,
                       struct error *err)
{
    struct source *source = store->source;
    const char *value = skips_annotation(ctx->arena, recorded_skips(ctx->arena, store->stored),
                                         kube_uid(source->object), kube_uid(store->stored));
    return text_equal(value, kube_annotation(latest, SKIPS_ANNOTATION)) ||
           kube_annotate(ctx, store->kube, source->resource, &source->object, SKIPS_ANNOTATION,
                         value, err) ||
           err->kind == ERROR_NOT_FOUND;
}

/* Gives the record the skips of one that it succeeds, and the source object a copy of them all.
 * `before` is the record that the store held before this one, which may be the same. */
static bool secure_skips(struct store *store, const struct context *ctx, const json *before,
                         struct error *err)
{
    const struct source *source = store->source;
    const bool is_new = !text_equal(kube_uid(before), kube_uid(store->stored));
    const json *latest = source->object;
    /* A skip may have been added to the record that went, after we had read the source object. */
    if (is_new && !kube_find(ctx, store->kube, kube_ref_to(source->resource, latest), &latest, err))
        return false;
    if (!text_equal(kube_uid(latest), kube_uid(source->object)))
        latest = source->object;
    struct skips skips = known_skips(store, latest);
    if (is_new)
        skips_merge(ctx->arena, &skips, recorded_skips(ctx->arena, before));
    return (skips.count == json_count(json_at(store->stored, "spec.skips")) ||
            write_skips(store, ctx, skips, err)) &&
           copy_skips(store, ctx, latest, err);
}

/* Files a copy of the record under a name of its own, where the collector and operators find it. */
static bool abandon_target(const struct store *store, const struct context *ctx, struct record old,
                           struct error *err)
{
    const char *name = text_format(ctx->arena, "%s-%06" PRIx64, old.name,
                                   text_hash(TEXT_HASH_SEED, old.uid) >> 40);
    old.state.phase = PHASE_ABANDONED;
    old.state.ended_at = context_wall(ctx);
    old.state.cluster_may_live |= !old.state.turn_came && store->source->deleted_at == 0;
    old.state.message = text_format(
        ctx->arena, "the cluster's target changed during the teardown, which goes on in record %s",
        old.name);
    json *copy = record_encode(ctx->arena, &old.target, &old.state);
    json_set_string(copy, "metadata.name", name);
    /* It exists if an earlier attempt got this far. */
    if (!kube_create(ctx, store->kube, KUBE_REF(&teardown_records, NULL, name), copy, NULL, err))
        return err->kind == ERROR_CONFLICT;
    const char *message = text_printable(
        ctx->arena,
        text_format(ctx->arena,
                    "the target changed during the teardown; what cluster %s holds in project %s "
                    "at %s may be left, see the Abandoned record %s",
                    old.target.cluster_id, old.target.project_id, old.target.endpoint, name));
    LOG_WARNING("a teardown was abandoned", {"record", name}, {"detail", message});
    kube_emit_event(ctx, store->kube, store->source->resource, store->source->object, EVENT_WARNING,
                    "TargetChanged", message);
    return true;
}

/* The spec is immutable, so another target needs another record. */
static bool remove_record(struct store *store, const struct context *ctx,
                          const struct target *target, struct error *err)
{
    if (!secure_skips(store, ctx, store->stored, err))
        return false;
    const struct record old = record_decode(ctx->arena, store->stored);
    return (!is_left_behind(ctx->arena, &old, target) || abandon_target(store, ctx, old, err)) &&
           kube_delete(ctx, store->kube, store->ref,
                       (struct kube_delete_options){.resource_version = old.version}, err);
}

/* An announced free is always news, which spares a checkpoint the comparison. */
static bool is_stored(struct arena *arena, const json *stored, const struct record_status *state,
                      const json *encoded)
{
    FOR_EACH (entry, state->ledger.resources)
        if (entry->is_announced)
            return false;
    const struct record old = record_decode(arena, stored);
    return text_equal(json_print(arena, encoded),
                      json_print(arena, record_encode(arena, &old.target, &old.state)));
}

/* ERROR_NOT_FOUND if the record has to be created again. */
static bool update_record(struct store *store, const struct context *caller,
                          const struct target *target, const struct record_status *state,
                          struct error *err)
{
    SCOPED_CONTEXT(ctx, caller);
    const struct target old = target_decode(ctx.arena, json_at(store->stored, "spec"));
    json *patch = record_encode(ctx.arena, target, state);
    const bool is_same = is_stored(ctx.arena, store->stored, state, patch);
    const json *answer = NULL;
    if (!is_same && (!text_is_empty(old.cluster_id) || old.deletion_began != 0) &&
        !text_equal(identity_of(ctx.arena, old), identity_of(ctx.arena, *target)))
        return remove_record(store, caller, target, err) && FAIL(err, ERROR_NOT_FOUND, "replaced");
    /* Operators write these two at any time. */
    json_remove(json_ensure_object(patch, "spec"), "skips");
    if (target->mode != MODE_FORCE_DELETE)
        json_remove(json_ensure_object(patch, "spec"), "mode");
    /* Even with nothing to write, a skip that was added meanwhile must be seen. */
    if (!(is_same ? kube_get(&ctx, store->kube, store->ref, &answer, err)
                  : kube_merge_patch(&ctx, store->kube, store->ref, patch, &answer, err)))
        return false;
    arena_unref(store->holder);
    store->holder = arena_new();
    arena_keep(store->holder, ctx.arena);
    store->stored = answer;
    return true;
}

/* Once the cluster's own network has gone, only this knowledge protects an unlabelled one with its
 * CIDR. So where there is such a network, it must outlive a record that someone deletes. */
static bool secure_own_network(const struct store *store, const struct context *ctx,
                               const struct record_status *state, struct error *err)
{
    struct source *source = store->source;
    bool keeps_a_network = false;
    FOR_EACH (entry, state->ledger.resources)
        keeps_a_network |= entry->kind == ITEM_NETWORK && !verdict_leaves_ours(entry->verdict);
    if (!state->ledger.saw_own_network || !keeps_a_network || phase_has_ended(state->phase) ||
        text_contains(kube_annotation(source->object, STATE_ANNOTATION), SAW_OWN_NETWORK))
        return true;
    return kube_annotate(ctx, store->kube, source->resource, &source->object, STATE_ANNOTATION,
                         SAW_OWN_NETWORK, err) ||
           err->kind == ERROR_NOT_FOUND;
}

bool store_save(struct store *store, const struct context *caller,
                const struct record_status *state, struct error *err)
{
    const struct context ctx = context_with_arena(caller, store->arena);
    const struct target target = target_to_record(store, state);
    const json *before = store->stored;
    SCOPED_ARENA(keeps_before);
    arena_keep(keeps_before, store->holder);
    if (before != NULL) {
        if (update_record(store, &ctx, &target, state, err))
            return secure_skips(store, &ctx, before, err) &&
                   secure_own_network(store, &ctx, state, err);
        if (err->kind != ERROR_NOT_FOUND)
            return false;
        store->stored = NULL;
    }
    if (!store->lacks_crd) {
        if (kube_create(&ctx, store->kube, store->ref, record_encode(ctx.arena, &target, state),
                        &store->stored, err))
            return secure_skips(store, &ctx, before, err) &&
                   secure_own_network(store, &ctx, state, err);
        if (err->kind != ERROR_NOT_FOUND)
            return false;
        store->lacks_crd = true;
    }
    return save_annotation(store, &ctx, state, err);
}

bool store_add_skip(struct store *store, const struct context *caller, struct skip skip,
                    struct error *err)
{
    const struct context ctx = context_with_arena(caller, store->arena);
    struct skips skips = {0};
    skips_merge(ctx.arena, &skips, known_skips(store, store->source->object));
    skips_put(ctx.arena, &skips, skip);
    return write_skips(store, &ctx, skips, err) &&
           copy_skips(store, &ctx, store->source->object, err);
}
