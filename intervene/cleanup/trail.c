#include "intervene/cleanup/trail.h"

#include <ctype.h>
#include <inttypes.h>
#include <unistd.h>

#include "kubeclient/object.h"

#define MOST_ALIASES 32 /* that the CRD takes */

static bool create(struct trail *trail, const struct context *ctx, struct error *err)
{
    struct record *record = &trail->record;
    const json *stored = NULL;
    if (!kube_create(ctx, trail->site->actuator.kube, KUBE_REF(&teardown_records, NULL, NULL),
                     record_encode(ctx->arena, &record->target, &record->state), &stored, err))
        return WRAP(err, "making the record");
    record->version = json_string(stored, "metadata.resourceVersion");
    return true;
}

static bool store(struct trail *trail, const struct context *ctx, struct error *err)
{
    struct record_status *state = &trail->record.state;
    state->ledger.could_look = true;
    state->phase = status_final_phase(state);
    state->ended_at = context_wall(ctx);
    return trail->record.version == NULL
               ? create(trail, ctx, err)
               : record_update(ctx, trail->site->actuator.kube, &trail->record, err);
}

/* With the site's context: a consent covers what is written to metal-api, not its record. */
static bool save(struct checkpoint *checkpoint, const struct context *release, struct error *err)
{
    (void)release;
    struct trail *trail = CONTAINER_OF(checkpoint, struct trail, checkpoint);
    if (trail->why_absent != NULL || store(trail, trail->site->ctx, err))
        return true;
    if (trail->is_optional && trail->record.version == NULL &&
        (err->kind == ERROR_FORBIDDEN || err->kind == ERROR_NOT_FOUND))
        trail->why_absent = text_copy(trail->site->ctx->arena, err->message);
    return trail->why_absent != NULL;
}

struct trail *trail_resume(const struct site *site, const struct record *record,
                           struct intervention signature)
{
    struct arena *arena = site->ctx->arena;
    struct trail *trail = ARENA_NEW(arena, struct trail);
    *trail = (struct trail){.checkpoint = {save}, .site = site, .record = *record};
    VECTOR_PUSH(arena, trail->record.state.interventions, signature);
    trail->record.state.message = text_format(arena, "cleaned up by %s: %s", signature.by,
                                              text_or(signature.reason, "no reason given"));
    return trail;
}

static const char *as_name(struct arena *arena, const char *id)
{
    char *name = text_format(arena, "%.100s", id);
    for (char *next = name; *next != '\0'; next++)
        *next = isalnum((unsigned char)*next) ? (char)tolower((unsigned char)*next) : '-';
    name[0] = name[0] == '-' ? 'x' : name[0];
    return name;
}

struct trail *trail_new(const struct site *site, const struct target *target,
                        struct intervention signature)
{
    static unsigned made; /* the plugin has one thread */
    struct arena *arena = site->ctx->arena;
    const char *uid = text_format(arena, "%" PRId64 "-%d-%u", signature.at, (int)getpid(), made++);
    struct record record = {
        .target = {.source = {teardown_records.api_version, RECORD_CLEANUP_KIND, "cleanup",
                              as_name(arena, target->cluster_id), uid},
                   .cluster_id = target->cluster_id,
                   .aliases = target->aliases,
                   .project_id = target->project_id,
                   .partition_id = target->partition_id,
                   .endpoint = target->endpoint,
                   .id_is_reusable = target->id_is_reusable},
        /* Even a controller of an earlier release then takes nothing on its strength. */
        .state.cluster_may_live = true};
    if (record.target.aliases.count > MOST_ALIASES)
        record.target.aliases.count = MOST_ALIASES;
    record.name = record_name(arena, &record.target.source);
    return trail_resume(site, &record, signature);
}

bool trail_close(struct trail *trail, struct error *err)
{
    const struct context closing = context_for_closing(trail->site->ctx);
    return trail->record.version == NULL || store(trail, &closing, err) ||
           WRAP(err, "record %s does not say how it ended", trail->record.name);
}
