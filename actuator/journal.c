#include "actuator/journal.h"

#include "kubeclient/object.h"

/* The annotation is a comma-separated list of these words and the addresses of unconfirmed frees.
 */
#define SAW_OWN_NETWORK "saw-own-network"
#define BLOCKED_RETRY "blocked-retry="
#define MOST_WORDS 100

struct journal {
    struct arena *arena;
    struct kube_client *kube;
    struct subject *subject;
    struct kube_ref ref;
    const json *stored; /* the record as we last saw it; NULL if there is none */
    bool lacks_crd;
};

static void load_annotation(struct arena *arena, const json *object, struct teardown_state *state)
{
    const struct strings words = text_split(arena, kube_annotation(object, STATE_ANNOTATION), ',');
    FOR_EACH (word, words) {
        if (text_equal(*word, SAW_OWN_NETWORK))
            state->saw_own_network = true;
        else if (text_has_prefix(*word, BLOCKED_RETRY))
            state->blocked_retry = *word + sizeof BLOCKED_RETRY - 1;
        else
            state_note_resource(
                arena, state,
                (struct resource_entry){.kind = ITEM_IP,
                                        .id = *word,
                                        .verdict = {ACTION_FREE, REASON_ONLY_OURS, ""},
                                        .outcome = OUTCOME_UNCONFIRMED});
    }
}

static bool save_annotation(const struct journal *journal, const struct context *ctx,
                            const struct teardown_state *state, struct error *err)
{
    struct subject *subject = journal->subject;
    struct strings words = {0};
    if (state->saw_own_network)
        strings_add(ctx->arena, &words, SAW_OWN_NETWORK);
    if (!text_is_empty(state->blocked_retry) && !text_contains(state->blocked_retry, ","))
        strings_add(ctx->arena, &words,
                    text_format(ctx->arena, BLOCKED_RETRY "%s", state->blocked_retry));
    FOR_EACH (entry, state->resources)
        if (entry->outcome == OUTCOME_UNCONFIRMED && words.count < MOST_WORDS)
            strings_add(ctx->arena, &words, entry->id);
    const char *value = strings_join(ctx->arena, words, ",");
    return text_equal(value, kube_annotation(subject->object, STATE_ANNOTATION)) ||
           kube_annotate(ctx, journal->kube, subject->resource, &subject->object, STATE_ANNOTATION,
                         text_or(value, NULL), err);
}

bool journal_open(const struct context *ctx, struct kube_client *kube, struct subject *subject,
                  struct teardown_state *state, struct journal **journal, struct error *err)
{
    struct target *target = &subject->target;
    const struct kube_ref ref =
        KUBE_REF(&teardown_records, NULL, record_name(ctx->arena, &target->source));
    const json *stored = NULL;
    if (!kube_find(ctx, kube, ref, &stored, err))
        return false;
    if (stored == NULL) {
        load_annotation(ctx->arena, subject->object, state);
    } else {
        const struct record record = record_decode(ctx->arena, stored);
        if (!text_equal(record.target.source.uid, target->source.uid))
            return FAIL(err, ERROR_CONFLICT, "Teardown %s records another object", ref.name);
        *state = record.state;
        target->skips = record.target.skips;
        if (record.target.mode == MODE_FORCE_DELETE)
            target->mode = MODE_FORCE_DELETE;
    }
    target->saw_own_network = state->saw_own_network;
    state->cluster_may_live =
        !subject->cluster_is_deleted && (stored == NULL || state->cluster_may_live);
    *journal = ARENA_NEW(ctx->arena, struct journal);
    **journal = (struct journal){ctx->arena, kube, subject, ref, stored, false};
    return true;
}

bool journal_has_new_skips(const struct journal *journal)
{
    JSON_EACH (skip, json_at(journal->stored, "spec.skips"))
        if (target_skip(&journal->subject->target, json_string(skip, "id")) == NULL)
            return true;
    return false;
}

bool journal_has_record(const struct journal *journal)
{
    return journal->stored != NULL;
}

/* A spec field can be set only once, so a half-resolved target, which an operator may yet correct,
 * is written only when the teardown ends. */
static struct target target_to_record(const struct journal *journal,
                                      const struct teardown_state *state)
{
    const struct target *target = &journal->subject->target;
    struct target known = target_decode(journal->arena, json_at(journal->stored, "spec"));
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

static bool update_record(struct journal *journal, const struct context *ctx,
                          const struct target *target, const struct teardown_state *state,
                          struct error *err)
{
    const struct record old = record_decode(ctx->arena, journal->stored);
    json *patch = record_encode(ctx->arena, target, state);
    if (text_equal(json_print(ctx->arena, patch),
                   json_print(ctx->arena, record_encode(ctx->arena, &old.target, &old.state))))
        return true;
    if ((!text_is_empty(old.target.cluster_id) || old.target.deletion_began != 0) &&
        !text_equal(identity_of(ctx->arena, old.target), identity_of(ctx->arena, *target))) {
        /* An operator has corrected the target, and the spec is immutable: start a new record. */
        if (!kube_delete(ctx, journal->kube, journal->ref,
                         (struct kube_delete_options){.resource_version = old.version}, err))
            return false;
        return FAIL(err, ERROR_NOT_FOUND, "replaced");
    }
    /* Operators write these two at any time. */
    json_remove(json_ensure_object(patch, "spec"), "skips");
    if (target->mode != MODE_FORCE_DELETE)
        json_remove(json_ensure_object(patch, "spec"), "mode");
    return kube_merge_patch(ctx, journal->kube, journal->ref, patch, &journal->stored, err);
}

bool journal_save(struct journal *journal, const struct context *caller,
                  const struct teardown_state *state, struct error *err)
{
    const struct context ctx = context_with_arena(caller, journal->arena);
    const struct target target = target_to_record(journal, state);
    if (journal->stored != NULL) {
        if (update_record(journal, &ctx, &target, state, err))
            return true;
        if (err->kind != ERROR_NOT_FOUND)
            return false;
        journal->stored = NULL;
    }
    if (!journal->lacks_crd) {
        if (kube_create(&ctx, journal->kube, journal->ref, record_encode(ctx.arena, &target, state),
                        &journal->stored, err))
            return true;
        if (err->kind != ERROR_NOT_FOUND)
            return false;
        journal->lacks_crd = true;
    }
    return save_annotation(journal, &ctx, state, err);
}

bool journal_discard(const struct context *ctx, struct kube_client *kube,
                     const struct source_object *source, struct error *err)
{
    return kube_delete(ctx, kube,
                       KUBE_REF(&teardown_records, NULL, record_name(ctx->arena, source)),
                       (struct kube_delete_options){0}, err) ||
           err->kind == ERROR_NOT_FOUND;
}
