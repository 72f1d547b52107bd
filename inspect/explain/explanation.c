#include "inspect/explain/explanation.h"

#include "actuator/rules/tags.h"

struct growth {
    struct arena *arena;
    struct explanation_node *root;
    const struct inventory *inventory; /* empty if metal-api was not asked */
    struct frozen_steps steps;
    bool is_awaited;
    struct advice_scope scope; /* of the blocker being placed */
};

static struct explanation_node *add_node(struct growth *growth, struct explanation_node *parent,
                                         const char *kind, const char *id)
{
    struct explanation_node *node = ARENA_NEW(growth->arena, struct explanation_node);
    *node = (struct explanation_node){.kind = kind, .id = id};
    VECTOR_PUSH(growth->arena, parent->children, node);
    return node;
}

/* Blockers in one network, or on one object, share a branch. */
static struct explanation_node *branch(struct growth *growth, const char *kind, const char *id)
{
    FOR_EACH (child, growth->root->children)
        if ((*child)->seen == NULL && text_equal((*child)->kind, kind) &&
            text_equal((*child)->id, id))
            return *child;
    return add_node(growth, growth->root, kind, id);
}

static struct explanation_node *network_branch(struct growth *growth, const char *id)
{
    struct explanation_node *node = branch(growth, "network", id);
    const struct inventory_network *entry = inventory_network(growth->inventory, id);
    if (entry != NULL)
        node->detail = strings_join(growth->arena, entry->network.prefixes, ", ");
    return node;
}

static struct explanation_node *place_machine(struct growth *growth,
                                              struct explanation_node *parent, const char *id)
{
    struct explanation_node *node = add_node(growth, parent, "machine", id);
    growth->scope.machine = id;
    FOR_EACH (machine, growth->inventory->machines) {
        if (!text_equal(machine->id, id))
            continue;
        node->kind = machine->is_firewall ? "firewall" : "machine";
        node->detail = machine->name;
        growth->scope.machine_is_locked = machine->is_locked;
    }
    return node;
}

/* Goes on to whoever holds the address, if that is known. */
static struct explanation_node *place_address(struct growth *growth, const struct blocker *blocker)
{
    struct explanation_node *node =
        add_node(growth, network_branch(growth, blocker->resource), "ip", blocker->holder);
    const struct metal_ip *ip = inventory_ip(growth->inventory, blocker->holder);
    if (ip == NULL)
        return node;
    node->detail = ip->name;
    node->created = ip->created;
    const struct ip_marks marks = ip_marks_of(growth->scope.target, ip);
    growth->scope.holder_has_machine_tag = marks.machine_id != NULL;
    if (blocker->cause == CAUSE_MACHINE_ADDRESS || blocker->cause == CAUSE_STALE_MACHINE_ADDRESS)
        return place_machine(growth, node, marks.machine_id);
    if (blocker->cause != CAUSE_FOREIGN_ADDRESS)
        return node;
    if (marks.foreign)
        return add_node(
            growth, node, "cluster",
            text_slice(growth->arena, marks.first_foreign.id, marks.first_foreign.length));
    if (!text_equal(ip->project_id, growth->scope.target->project_id))
        return add_node(growth, node, "project", ip->project_id);
    return node;
}

static struct explanation_node *place_on_object(struct growth *growth,
                                                const struct blocker *blocker, const char *kind)
{
    struct explanation_node *parent = text_is_empty(blocker->resource)
                                          ? growth->root
                                          : branch(growth, "object", blocker->resource);
    return add_node(growth, parent, kind, blocker->holder);
}

static struct explanation_node *place_request(struct growth *growth, const struct blocker *blocker)
{
    struct explanation_node *parent = growth->root;
    if (inventory_ip(growth->inventory, blocker->resource) != NULL)
        parent = branch(growth, "ip", blocker->resource);
    else if (inventory_network(growth->inventory, blocker->resource) != NULL)
        parent = network_branch(growth, blocker->resource);
    return add_node(growth, parent, "metal-api", growth->scope.target->endpoint);
}

/* Returns the leaf that stands for the culprit. */
static struct explanation_node *place(struct growth *growth, const struct blocker *blocker)
{
    if (growth->scope.step != NULL) {
        struct explanation_node *node = add_node(growth, growth->root, "step", blocker->resource);
        node->detail = step_phase_key(growth->scope.step->phase);
        growth->scope.is_our_turn |= growth->is_awaited;
        return node;
    }
    switch (cause_topic(blocker->cause)) {
    case ABOUT_MACHINE:
        return place_machine(growth,
                             text_is_empty(blocker->resource)
                                 ? growth->root
                                 : network_branch(growth, blocker->resource),
                             blocker->holder);
    case ABOUT_ADDRESS:
        return place_address(growth, blocker);
    case ABOUT_IPAM:
        return add_node(growth, network_branch(growth, blocker->resource), "IPAM", NULL);
    case ABOUT_NETWORK:
        return add_node(growth, growth->root, "network", blocker->resource);
    case ABOUT_ACCESS:
    case ABOUT_REQUEST:
        return place_request(growth, blocker);
    case ABOUT_PARTITION:
        return add_node(growth, growth->root, "partition", blocker->resource);
    case ABOUT_SHOOT:
        return add_node(growth, growth->root, "shoot", blocker->holder);
    case ABOUT_FINALIZER:
        return place_on_object(growth, blocker, "finalizer");
    case ABOUT_WEBHOOK:
        return place_on_object(growth, blocker, "webhook");
    case ABOUT_CONTROLLER:
        return add_node(growth, growth->root, "controller", blocker->holder);
    default:
        return add_node(growth, growth->root, "object",
                        text_or(blocker->resource, growth->scope.cluster));
    }
}

static void add_seen_blocker(struct growth growth, const struct seen_blocker *seen)
{
    growth.scope.step = frozen_steps_find(growth.steps, seen->blocker.resource);
    struct explanation_node *leaf = place(&growth, &seen->blocker);
    leaf->seen = seen;
    leaf->advice = advice_for_blocker(growth.arena, &growth.scope, &seen->blocker);
}

/* `record` may be NULL. The advice on it as a whole follows that on its last leftover. */
static void add_leftovers(struct growth *growth, const struct ledger *ledger,
                          const struct record *record)
{
    struct explanation_node *leaf = NULL;
    FOR_EACH (entry, ledger->resources) {
        if (!resource_is_left(entry))
            continue;
        const bool is_skipped = record != NULL && status_needs_follow_up(&record->state) &&
                                target_skip(&record->target, entry->id) != NULL;
        growth->scope.skipper = is_skipped ? record->name : NULL;
        leaf = add_node(growth, growth->root, item_kind_name(entry->kind), entry->id);
        leaf->leftover = entry;
        leaf->advice.steps =
            advice_for_leftover(growth->arena, &growth->scope, entry->kind, entry->id);
    }
    if (leaf == NULL || record == NULL)
        return;
    const struct suggestions closing = advice_for_record(growth->arena, &growth->scope, record);
    FOR_EACH (step, closing)
        VECTOR_PUSH(growth->arena, leaf->advice.steps, *step);
}

static enum conclusion conclude(const struct snapshot *snapshot, const struct plan *plan,
                                struct seen_blockers all_seen)
{
    if (snapshot->is_gone)
        return CONCLUSION_DELETED;
    if (snapshot->standing == STANDING_LIVE)
        return CONCLUSION_LIVE;
    FOR_EACH (entry, all_seen)
        if (!entry->is_ahead && !cause_is_notice(entry->blocker.cause))
            return CONCLUSION_BLOCKED;
    if (snapshot->standing == STANDING_MOVING)
        return CONCLUSION_LIVE;
    if (snapshot->standing == STANDING_DELETING && !plan->is_complete && snapshot->record == NULL &&
        !snapshot_has_rival(snapshot))
        return CONCLUSION_UNKNOWN;
    return CONCLUSION_PROGRESSING;
}

struct explanation explanation_make(struct arena *arena, const struct site_options *site,
                                    const struct snapshot *snapshot)
{
    static const struct inventory nothing_read;
    const struct record *record = snapshot->record;
    const struct survey *survey = &snapshot->survey;
    const struct plan plan = snapshot_plan(arena, snapshot);
    const bool record_knows_more = record != NULL && text_is_empty(survey->target.cluster_id);
    struct explanation explanation = {
        .snapshot = snapshot,
        .target = record_knows_more ? &record->target : &survey->target,
        .pending_writes = plan_write_count(&plan),
        .root = {.kind = "cluster", .id = snapshot->key},
        .unread = strings_copy(arena, snapshot->unread),
    };
    FOR_EACH (sentence, survey->unread)
        strings_add(arena, &explanation.unread, *sentence);
    struct growth growth = {
        .arena = arena,
        .root = &explanation.root,
        .inventory = survey->inventory != NULL ? survey->inventory : &nothing_read,
        .steps = record != NULL && record->state.steps_are_frozen ? record->state.steps
                                                                  : survey->state.steps,
        .is_awaited = snapshot->standing == STANDING_AWAITED && !snapshot_has_rival(snapshot),
        .scope = {.site = site,
                  .type = registry_find(text_or(snapshot->kind, explanation.target->source.kind)),
                  .cluster = snapshot->key,
                  .step_rules = snapshot->step_rules,
                  .target = explanation.target,
                  .is_live = !snapshot->is_gone && snapshot->standing == STANDING_LIVE,
                  .namespace_is_terminating =
                      blockers_have(snapshot->outside_blockers, CAUSE_NAMESPACE_TERMINATING),
                  .is_our_turn = !snapshot->is_gone && snapshot->standing == STANDING_DELETING &&
                                 !snapshot_has_rival(snapshot)},
    };
    const struct seen_blockers all_seen =
        seen_blockers_collect(arena, snapshot, &plan, &explanation.unread);
    FOR_EACH (seen, all_seen)
        growth.scope.id_is_ambiguous |= seen->blocker.cause == CAUSE_AMBIGUOUS_ID;
    FOR_EACH (seen, all_seen)
        if (growth.scope.stopper == NULL && cause_stops_provider(seen->blocker.cause))
            growth.scope.stopper = &seen->blocker;
    FOR_EACH (machine, growth.inventory->machines)
        if (machine->is_firewall)
            growth.scope.firewall = machine->id;
    FOR_EACH (seen, all_seen)
        add_seen_blocker(growth, seen);
    if (record != NULL && record->state.phase == PHASE_ABANDONED)
        add_leftovers(&growth, &record->state.ledger, record);
    if (blockers_have(snapshot->outside_blockers, CAUSE_FINALIZER_STRIPPED)) {
        struct ledger left = {0};
        ledger_note_plan(arena, &left, growth.inventory, &plan);
        add_leftovers(&growth, &left, NULL);
    }
    explanation.conclusion = conclude(snapshot, &plan, all_seen);
    return explanation;
}
