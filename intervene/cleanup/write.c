/* The rows that are due go through the release that teardowns use: a fresh plan, a record, and a
 * last look before each write. */
#include "base/map.h"
#include "intervene/cleanup/cleanup.h"
#include "intervene/cleanup/trail.h"
#include "intervene/signature.h"

/* Of a record, with room to spare. */
#define JOB_BYTES (RECORD_RESOURCE_BYTES / 2)
#define ENTRY_BYTES 400

/* The rows that share a target and a record. */
struct job {
    struct target target;
    struct trail *trail;
    size_t bytes;
    struct {
        VECTOR_OF(struct cleanup_row *);
    } rows;
};

struct run {
    const struct context *ctx;
    struct cleanup *cleanup;
    struct intervention signature;
    struct {
        VECTOR_OF(struct job *);
    } jobs;
    struct map open_jobs, resumed; /* by what they have in common; by their record's name */
    struct map ips;                /* the audit's, by address */
    const char *why_stopped;
};

static void run_done(struct run *run)
{
    map_done(&run->open_jobs);
    map_done(&run->resumed);
    map_done(&run->ips);
}

static const struct site *site_of(const struct audit *audit, const struct record *record)
{
    FOR_EACH (site, audit->fleet.sites)
        FOR_EACH (entry, site->roster)
            if (entry->record != NULL && text_equal(entry->record->uid, record->uid))
                return site->site;
    return audit->site;
}

static struct job *add_job(struct run *run, const struct target *target, struct trail *trail)
{
    struct job *job = ARENA_NEW(run->ctx->arena, struct job);
    *job = (struct job){.target = *target, .trail = trail};
    VECTOR_PUSH(run->ctx->arena, run->jobs, job);
    return job;
}

static const char *key_of(struct arena *arena, const struct target *target)
{
    return text_format(arena, "%s/%s/%s", target->project_id, text_or(target->partition_id, ""),
                       strings_join(arena, target_ids(arena, target), "/"));
}

/* An earlier run's record is settled even if nothing of it is due: a free may have been cut short.
 */
static struct job *resumed_job(struct run *run, const struct record *record)
{
    struct job *job = map_get(&run->resumed, record->name);
    if (job == NULL) {
        job = add_job(run, &record->target,
                      trail_resume(site_of(&run->cleanup->audit, record), record, run->signature));
        map_put(&run->resumed, record->name, job);
    }
    return job;
}

static struct job *job_for(struct run *run, const struct cleanup_row *row)
{
    struct arena *arena = run->ctx->arena;
    struct job *job = row->record != NULL ? resumed_job(run, row->record) : NULL;
    if (row->outcome != CLEANUP_DUE)
        return job;
    const struct target *target = &row->audited->basis->target;
    const char *key = key_of(arena, target);
    if (job != NULL && text_equal(key, key_of(arena, &job->target))) {
        job->target = *target;
        return job;
    }
    job = map_get(&run->open_jobs, key);
    if (job == NULL || job->bytes > JOB_BYTES) {
        job = add_job(run, target, trail_new(run->cleanup->audit.site, target, run->signature));
        map_put(&run->open_jobs, key, job);
    }
    job->bytes += ENTRY_BYTES;
    if (row->ip != NULL)
        FOR_EACH (tag, row->ip->tags)
            job->bytes += text_width(*tag);
    return job;
}

static enum item_kind kind_of(const struct cleanup_row *row)
{
    return row->reviewed.action == AUDIT_RELEASE ? ITEM_NETWORK : ITEM_IP;
}

static bool is_due(const struct cleanup_row *row, enum item_kind kind)
{
    return row->outcome == CLEANUP_DUE && kind_of(row) == kind;
}

static void leave(const struct run *run, struct cleanup_row *row, const char *why)
{
    row->outcome = CLEANUP_LEFT;
    row->message = text_copy(run->ctx->arena, why);
}

/* All that the plan needs of the project's addresses: the last look checks each of them. */
static struct metal_ips ips_of(const struct run *run, struct arena *arena, const struct job *job)
{
    struct strings addresses = {0};
    struct metal_ips ips = {0};
    FOR_EACH (row, job->rows)
        if (is_due(*row, ITEM_IP))
            strings_add(arena, &addresses, (*row)->audited->id);
    FOR_EACH (entry, job->trail->record.state.ledger.resources)
        if (entry->outcome == OUTCOME_PENDING || entry->outcome == OUTCOME_UNCONFIRMED)
            strings_add(arena, &addresses, entry->id);
    FOR_EACH (address, addresses) {
        const struct metal_ip *ip = map_get(&run->ips, *address);
        if (ip != NULL)
            VECTOR_PUSH(arena, ips, *ip);
    }
    return ips;
}

static const struct plan_item *item_for(const struct plan *plan, const char *id)
{
    FOR_EACH (item, plan->items)
        if (text_equal(item->id, id))
            return item;
    return NULL;
}

/* Why the fresh plan does not write the row, or NULL. */
static const char *objection(struct arena *arena, const struct plan *plan,
                             const struct inventory *inventory, const struct cleanup_row *row)
{
    const struct plan_item *item = item_for(plan, row->audited->id);
    if (!plan->is_complete || (item != NULL && item->verdict.action == ACTION_BLOCKED))
        return blockers_summary(arena, plan->blockers);
    if (item == NULL)
        return "it has changed since the audit";
    if (audit_action_of(item->verdict.action) != row->reviewed.action)
        return item->verdict.message;
    FOR_EACH (ip, inventory->ips)
        if (item->kind == ITEM_NETWORK && text_equal(ip->network_id, item->id))
            return text_format(arena, "it cannot go while it holds IP %s", ip->address);
    return NULL;
}

/* The record lists only what was reviewed. What it lists, and the plan no longer does, has gone. */
static void note_plan(struct arena *arena, struct ledger *ledger, const struct inventory *inventory,
                      const struct plan *plan, struct plan_items writes)
{
    struct plan listed = {.is_complete = plan->is_complete};
    FOR_EACH (item, plan->items)
        if (ledger_find_unsettled(ledger, item->kind, item->id) != NULL ||
            item_for(&(struct plan){.items = writes}, item->id) != NULL)
            VECTOR_PUSH(arena, listed.items, *item);
    ledger_note_plan(arena, ledger, inventory, &listed);
}

static const struct resource_entry *latest_entry(const struct ledger *ledger, const char *id)
{
    for (size_t i = ledger->resources.count; i-- > 0;)
        if (text_equal(ledger->resources.items[i].id, id))
            return &ledger->resources.items[i];
    return NULL;
}

static const char *failure_of(struct arena *arena, struct blockers failures, const char *id)
{
    FOR_EACH (failure, failures)
        if (text_equal(failure->resource, id))
            return failure->message;
    return failures.count > 0 ? text_format(arena, "not tried: %s", failures.items[0].message)
                              : "it changed or went just before the write; run apply again";
}

static void settle_rows(const struct run *run, const struct job *job, enum item_kind kind,
                        struct blockers failures)
{
    FOR_EACH (one, job->rows) {
        struct cleanup_row *row = *one;
        const struct resource_entry *entry =
            latest_entry(&job->trail->record.state.ledger,
                         row->audited != NULL ? row->audited->id : row->reviewed.id);
        const enum resource_outcome outcome = entry != NULL ? entry->outcome : OUTCOME_PENDING;
        if (outcome == OUTCOME_POSSIBLY_STRANDED)
            leave(run, row, "it vanished after a failed free, and is possibly stranded in IPAM");
        else if (is_due(row, kind) && outcome == OUTCOME_DONE)
            row->outcome = CLEANUP_DONE;
        else if (is_due(row, kind))
            leave(run, row,
                  context_is_cancelled(run->ctx)
                      ? "interrupted"
                      : failure_of(run->ctx->arena, failures, row->audited->id));
    }
}

/* Going on would only meet the same trouble, and leave a record for each id. */
static void stop_if_general(struct run *run, const struct job *job, struct blockers failures)
{
    bool has_doubt = false;
    FOR_EACH (entry, job->trail->record.state.ledger.resources)
        has_doubt |= resource_is_in_doubt(entry);
    FOR_EACH (failure, failures)
        if (run->why_stopped == NULL && (has_doubt || cause_topic(failure->cause) != ABOUT_REQUEST))
            run->why_stopped = text_format(run->ctx->arena, "not tried: %s", failure->message);
}

static struct blockers write_kind(const struct run *run, struct job *job, enum item_kind kind)
{
    const struct context *ctx = run->ctx;
    const struct audit *audit = &run->cleanup->audit;
    struct ledger *ledger = &job->trail->record.state.ledger;
    const struct metal_ips ips = ips_of(run, ctx->arena, job);
    struct release release = {{NULL, census_neighbours(audit->census), &ips},
                              audit->actuator->locks,
                              &job->trail->checkpoint,
                              &job->target};
    const struct inventory *inventory = NULL;
    struct plan_items writes = {0};
    struct blockers failures = {0};
    struct error err;
    if (!actuator_connect(audit->actuator, ctx, audit->access, &release.sources.metal, &err)) {
        VECTOR_PUSH(ctx->arena, failures, blocker_from_metal_error(ctx->arena, NULL, &err));
        return failures;
    }
    const struct plan plan = release_plan(ctx, &release, ledger, &inventory);
    FOR_EACH (row, job->rows) {
        if (!is_due(*row, kind))
            continue;
        const char *why = objection(ctx->arena, &plan, inventory, *row);
        if (why != NULL)
            leave(run, *row, why);
        else
            VECTOR_PUSH(ctx->arena, writes, *item_for(&plan, (*row)->audited->id));
    }
    note_plan(ctx->arena, ledger, inventory, &plan, writes);
    return plan.is_complete ? release_write(ctx, &release, inventory, writes, ledger)
                            : plan.blockers;
}

static void run_job(struct run *run, struct job *job, enum item_kind kind)
{
    bool has_work = kind == ITEM_IP && job->trail->record.version != NULL;
    struct error err;
    FOR_EACH (row, job->rows)
        has_work |= is_due(*row, kind);
    if (!has_work || run->why_stopped != NULL || context_is_cancelled(run->ctx))
        return;
    const struct blockers failures = write_kind(run, job, kind);
    settle_rows(run, job, kind, failures);
    stop_if_general(run, job, failures);
    if (!trail_close(job->trail, &err))
        strings_add(run->ctx->arena, &run->cleanup->warnings,
                    text_copy(run->ctx->arena, err.message));
}

void cleanup_write(struct cleanup *cleanup, const char *reason, void (*progress)(const char *line))
{
    const struct site *site = cleanup->audit.site;
    if (site == NULL)
        return;
    struct arena *arena = site->ctx->arena;
    CLEANUP(run_done)
    struct run run = {.ctx = site->ctx,
                      .cleanup = cleanup,
                      .signature = intervention_sign(site, INTERVENTION_APPLY, reason)};
    FOR_EACH (ip, cleanup->audit.landscape.ips)
        map_put(&run.ips, ip->address, ip);
    FOR_EACH (row, cleanup->rows) {
        struct job *job = job_for(&run, row);
        if (job != NULL)
            VECTOR_PUSH(arena, job->rows, row);
    }
    const enum item_kind kinds[] = {ITEM_IP, ITEM_NETWORK};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        FOR_EACH (job, run.jobs) {
            progress(text_format(arena, "Giving back %s: cluster %zu of %zu",
                                 i == 0 ? "addresses" : "networks",
                                 (size_t)(job - run.jobs.items) + 1, run.jobs.count));
            run_job(&run, *job, kinds[i]);
        }
    FOR_EACH (row, cleanup->rows)
        if (row->outcome == CLEANUP_DUE)
            leave(&run, row, text_or(run.why_stopped, "interrupted"));
    FOR_EACH (job, run.jobs)
        if ((*job)->trail->record.version != NULL)
            VECTOR_PUSH(arena, cleanup->records, (*job)->trail->record.name);
}
