#include "collector/notes.h"

#include <string.h>

#define FIRST_LIST_PATIENCE MINUTES(1)
#define FIRST_LIST_POLL 20
/* A worker asks for a record's name just after its end. An index of the older ones would double
 * their memory. */
#define NAMED_AFTER_END HOURS(1)

uint64_t note_version(const struct record *record)
{
    return text_hash(text_hash(TEXT_HASH_SEED, record->uid), record->version);
}

static struct strings copy_all(struct arena *arena, struct strings texts)
{
    struct strings copies = {0};
    FOR_EACH (text, texts)
        VECTOR_PUSH(arena, copies, text_copy(arena, *text));
    return copies;
}

static struct strings networks_of(struct arena *arena, const struct record *record)
{
    struct strings ids = {0};
    if (record->state.phase == PHASE_DONE)
        return ids;
    strings_add(arena, &ids, record->state.node_network_id);
    FOR_EACH (entry, record->state.ledger.resources)
        if (entry->kind == ITEM_NETWORK)
            strings_add(arena, &ids, entry->id);
    return ids;
}

static const struct note_extras *extras_of(struct arena *arena, const struct record *record)
{
    static const struct note_extras none;
    SCOPED_ARENA(scratch);
    struct note_extras extras = {.restored = copy_all(arena, record_restored(scratch, record)),
                                 .aliases = copy_all(arena, record->target.aliases),
                                 .networks = copy_all(arena, networks_of(scratch, record))};
    FOR_EACH (skip, record->target.skips)
        VECTOR_PUSH(arena, extras.skips,
                    (struct skip){text_copy(arena, skip->id), text_copy(arena, skip->reason)});
    if (extras.skips.count + extras.aliases.count + extras.networks.count == 0)
        return &none;
    struct note_extras *kept = ARENA_NEW(arena, struct note_extras);
    *kept = extras;
    return kept;
}

/* One block for the note and its ids, as there may be tens of thousands. */
static struct note *note_of(struct arena *arena, const struct record *record)
{
    const struct target *target = &record->target;
    const struct record_status *state = &record->state;
    const size_t project_size = strlen(target->project_id) + 1;
    const size_t id_size = strlen(target->cluster_id) + 1;
    struct note *note = arena_alloc(arena, 1, sizeof(struct note) + project_size + id_size);
    *note = (struct note){
        .version = note_version(record),
        .ended_at = state->ended_at,
        .created = record->created,
        .phase = state->phase,
        .needs_follow_up = status_needs_follow_up(state),
        .holds_secret = status_holds_secret(state),
        .may_be_collected = record_may_be_collected(record),
        .extras = extras_of(arena, record),
    };
    memcpy(note->project_id, target->project_id, project_size);
    note->cluster_id = memcpy(note->project_id + project_size, target->cluster_id, id_size);
    return note;
}

static struct summary *summarize(struct arena *arena, const json *object)
{
    SCOPED_ARENA(scratch);
    const struct record record = record_decode_without_addresses(scratch, object);
    struct note *note = note_of(arena, &record);
    if (!phase_has_ended(note->phase) ||
        system_clock.wall(&system_clock) - note->ended_at < NAMED_AFTER_END)
        strings_add(arena, &note->summary.terms, record_source_label(arena, &record.target.source));
    return &note->summary;
}

struct informer *notes_watch_new(struct arena *arena, struct kube_client *kube)
{
    static struct informer_handler handler = {.summarize = summarize, .kind_is_optional = true};
    return informer_new(arena, kube, (struct kube_query){.resource = &teardown_records}, &handler);
}

void notes_await(struct informer *watch, const struct context *ctx)
{
    const millis deadline = context_monotonic(ctx) + FIRST_LIST_PATIENCE;
    struct error err;
    while (!informer_has_synced(watch, &err) && err.kind == ERROR_TRANSIENT &&
           context_monotonic(ctx) < deadline && context_sleep(ctx, FIRST_LIST_POLL))
        continue;
}

struct watched_names {
    struct record_names names;
    struct informer *watch;
};

static struct strings find_names(const struct record_names *names, struct arena *arena,
                                 const struct source_ref *source)
{
    struct informer *watch = CONTAINER_OF(names, struct watched_names, names)->watch;
    struct strings found = {0};
    struct error err;
    if (!informer_is_current(watch, &err))
        return found;
    const struct summaries all = informer_find(watch, arena, record_source_label(arena, source));
    FOR_EACH (summary, all)
        VECTOR_PUSH(arena, found, (*summary)->key);
    return found;
}

const struct record_names *notes_as_names(struct arena *arena, struct informer *watch)
{
    struct watched_names *watched = ARENA_NEW(arena, struct watched_names);
    *watched = (struct watched_names){{find_names}, watch};
    return &watched->names;
}

static bool list_notes(const struct context *ctx, struct kube_client *kube, bool needs_skips,
                       struct notes *notes, struct error *err)
{
    struct kube_listing *listing =
        kube_list(ctx, kube, (struct kube_query){.resource = &teardown_records});
    bool saw_any = false;
    notes->is_fresh = true;
    for (const json *object; (object = kube_list_next(listing)) != NULL; saw_any = true) {
        if (needs_skips && json_at(object, "spec.skips") == NULL)
            continue;
        SCOPED_ARENA(scratch);
        const struct record record = record_decode_without_addresses(scratch, object);
        struct note *note = note_of(ctx->arena, &record);
        note->summary.key = text_copy(ctx->arena, record.name);
        VECTOR_PUSH(ctx->arena, *notes, note);
    }
    /* Without the CRD there are no records. A 404 is a failed list on a later page, and for skips,
     * which are wanted only once a record has been read. */
    return kube_list_finish(listing, err) ||
           (err->kind == ERROR_NOT_FOUND && !saw_any && !needs_skips);
}

bool notes_take(struct informer *watch, const struct context *ctx, struct kube_client *kube,
                struct notes *notes, struct error *err)
{
    if (watch == NULL || !informer_is_current(watch, err) ||
        !informer_rules_out(watch, TERM_UNREADABLE, err))
        return list_notes(ctx, kube, false, notes, err);
    const struct summaries all = informer_all(watch, ctx->arena);
    FOR_EACH (summary, all)
        VECTOR_PUSH(ctx->arena, *notes, CONTAINER_OF(*summary, struct note, summary));
    return true;
}

bool notes_list_skips(const struct context *ctx, struct kube_client *kube, struct notes *notes,
                      struct error *err)
{
    return list_notes(ctx, kube, true, notes, err);
}
