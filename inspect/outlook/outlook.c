#include "inspect/outlook/outlook.h"

#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "inspect/outlook/addresses.h"

static bool has_nothing_ahead(const struct snapshot *snapshot)
{
    return snapshot->standing == STANDING_MOVING || snapshot->standing == STANDING_RELEASED;
}

struct stock_comparison snapshot_compare_stock(struct arena *arena, const struct snapshot *snapshot,
                                               const struct plan *plan)
{
    const struct survey *survey = &snapshot->survey;
    const struct provider_type *type =
        registry_find(text_or(snapshot->kind, survey->target.source.kind));
    if (type == NULL || !type->replaces_stock || has_nothing_ahead(snapshot))
        return (struct stock_comparison){.state = STOCK_NOT_INVOLVED};
    if (survey->inventory == NULL || !plan->is_complete)
        return (struct stock_comparison){.state = STOCK_NOT_COMPARED};
    return (struct stock_comparison){
        STOCK_COMPARED, stock_compare(arena, &survey->target, survey->inventory, survey->nearby)};
}

static void add_blocker(struct arena *arena, struct outlook *outlook, struct blocker blocker)
{
    blocker.resource = text_copy(arena, blocker.resource);
    blocker.holder = text_copy(arena, blocker.holder);
    blocker.message = text_copy(arena, blocker.message);
    VECTOR_PUSH(arena, outlook->blockers, blocker);
}

static void judge(struct arena *arena, const struct snapshot *snapshot, const struct plan *plan,
                  struct outlook *outlook)
{
    struct error err;
    if (has_nothing_ahead(snapshot)) {
        outlook->prospect = PROSPECT_NONE;
        return;
    }
    outlook->writes = plan_write_count(plan);
    FOR_EACH (blocker, plan->blockers)
        add_blocker(arena, outlook, *blocker);
    FOR_EACH (finding, snapshot->preflight.findings)
        if (finding->kind == FINDING_PROBLEM)
            add_blocker(
                arena, outlook,
                (struct blocker){.cause = CAUSE_STEP_FAILED,
                                 .resource = finding->subject,
                                 .message = text_format(arena, "step %s would fail: %s",
                                                        finding->subject, finding->message)});
    outlook->prospect = snapshot_is_blocked(snapshot, plan) ? PROSPECT_BLOCKED : PROSPECT_CLEAN;
    if (snapshot_check_plan(snapshot, plan, &err))
        return;
    /* No script must take an empty list for a clean bill. */
    outlook->prospect = PROSPECT_UNKNOWN;
    FOR_EACH (blocker, snapshot->set_aside)
        add_blocker(arena, outlook, *blocker);
    if (outlook->blockers.count == 0)
        add_blocker(arena, outlook, blocker_from_error(arena, CAUSE_KUBERNETES_ERROR, NULL, &err));
}

/* What was read for one cluster goes before the next is looked at. */
static struct outlook look_at(struct site *site, const struct entry *entry, struct map *warned)
{
    struct arena *arena = site->ctx->arena;
    SCOPED_CONTEXT(scratch, site->ctx);
    struct site brief = *site;
    brief.ctx = &scratch;
    brief.unread = (struct strings){0};
    const struct snapshot *snapshot = snapshot_take_with_preflight(&brief, *entry);
    const struct plan plan = snapshot_plan(scratch.arena, snapshot);
    const struct target *target = &snapshot->survey.target;
    struct outlook outlook = {
        .key = entry->key,
        .short_name = entry->short_name,
        .cluster_id = entry->ids.count > 0 ? entry->ids.items[0] : "",
        .project_id = text_copy(arena, target->project_id),
        .standing = snapshot->standing,
        .stock = snapshot_compare_stock(arena, snapshot, &plan),
    };
    judge(arena, snapshot, &plan, &outlook);
    FOR_EACH (sentence, snapshot->unread) {
        if (map_get(warned, *sentence) != NULL)
            continue;
        char *warning = text_copy(arena, *sentence);
        map_put(warned, warning, warning);
        VECTOR_PUSH(arena, site->unread, warning);
    }
    return outlook;
}

static int compare_keys(const void *left, const void *right)
{
    return strcmp(((const struct outlook *)left)->key, ((const struct outlook *)right)->key);
}

bool outlooks_take(struct site *site, struct outlooks *outlooks, struct error *err)
{
    struct arena *arena = site->ctx->arena;
    CLEANUP(map_done) struct map warned = {0};
    struct roster clusters = {0};
    const struct roster roster =
        roster_in_namespace(arena, roster_take(site), site->options.namespace);
    *outlooks = (struct outlooks){.saw_all_clusters = providers_list_clusters(
                                      site->actuator.providers, site->ctx, NULL, &clusters, err)};
    site->address_lists = address_lists_new(arena);
    FOR_EACH (entry, roster) {
        if (entry->provider != NULL)
            VECTOR_PUSH(arena, *outlooks, look_at(site, entry, &warned));
        if (context_is_cancelled(site->ctx))
            return FAIL(err, ERROR_CANCELLED, "interrupted");
    }
    if (outlooks->count > 0)
        qsort(outlooks->items, outlooks->count, sizeof(struct outlook), compare_keys);
    return true;
}

size_t outlooks_count(struct outlooks outlooks, enum prospect prospect)
{
    size_t count = 0;
    FOR_EACH (outlook, outlooks)
        count += outlook->prospect == prospect;
    return count;
}

const char *prospect_name(enum prospect prospect)
{
    static const char *const names[PROSPECT_COUNT] = {"Clean", "Blocked", "Unknown", "NothingToDo"};
    return names[prospect];
}

void stock_comparison_encode(const struct stock_comparison *comparison, json *object)
{
    stock_differences_encode(comparison->differences, json_ensure_array(object, "stock"));
    json_set_bool(object, "stockCompared", comparison->state == STOCK_COMPARED);
}

json *outlooks_encode(const struct site *site, struct outlooks outlooks, bool with_stock)
{
    json *document = json_new_object(site->ctx->arena);
    json *items = json_ensure_array(document, "items");
    FOR_EACH (outlook, outlooks) {
        json *item = json_append_object(items);
        json_set_string(item, "cluster", outlook->key);
        json_set_string(item, "clusterID", outlook->cluster_id);
        json_set_string(item, "projectID", outlook->project_id);
        json_set_string(item, "standing", standing_name(outlook->standing));
        json_set_string(item, "outlook", prospect_name(outlook->prospect));
        json_set_integer(item, "writes", (int64_t)outlook->writes);
        blockers_encode(outlook->blockers, json_ensure_array(item, "blockers"));
        if (with_stock)
            stock_comparison_encode(&outlook->stock, item);
    }
    json_set_strings(document, "warnings", site->unread);
    return document;
}
