#include "inspect/audit/judge.h"

#include <inttypes.h>

#include "actuator/rules/tags.h"
#include "base/shell.h"
#include "inspect/audit/internal.h"

#define UNCLAIMED "no tag or label names a cluster"

static const char *metalctl(const struct holdings *holdings, struct strings words)
{
    SCOPED_ARENA(scratch);
    return text_format(holdings->ctx->arena, "metalctl %s", shell_command(scratch, words));
}

static void set_verdict(struct audit_row *row, enum audit_verdict verdict, const char *reason,
                        const char *evidence)
{
    row->verdict = verdict;
    row->action =
        verdict == AUDIT_UNKNOWN || verdict == AUDIT_UNCLAIMED ? AUDIT_REVIEW : AUDIT_KEEP;
    row->reason = reason;
    row->evidence = evidence;
}

static void set_owner(struct audit_row *row, const struct owner *owner)
{
    static const char *const reasons[] = {[AUDIT_DEAD] = "its cluster is gone",
                                          [AUDIT_UNKNOWN] = "its cluster may be live elsewhere",
                                          [AUDIT_LIVE] = "its cluster is live"};
    row->cluster = owner->id;
    set_verdict(row, owner->fate.verdict, reasons[owner->fate.verdict], owner->fate.evidence);
}

/* What was not read may be what claims it. */
static void set_unclaimed(const struct holdings *holdings, struct audit_row *row,
                          const char *reason)
{
    const struct strings unread = holdings->landscape->unread.count > 0
                                      ? holdings->landscape->unread
                                      : census_unread(holdings->census);
    set_verdict(row, unread.count > 0 ? AUDIT_UNKNOWN : AUDIT_UNCLAIMED, reason,
                unread.count > 0 ? unread.items[0] : UNCLAIMED);
}

static const struct owner *first_with(struct owners owners, enum audit_verdict verdict)
{
    FOR_EACH (owner, owners)
        if ((*owner)->fate.verdict == verdict)
            return *owner;
    return NULL;
}

/* `first` if one has that verdict, else the other of Live and Unknown, else Dead. */
static const struct owner *speaker(struct owners owners, enum audit_verdict first)
{
    const struct owner *owner = first_with(owners, first);
    owner = owner != NULL ? owner
                          : first_with(owners, first == AUDIT_LIVE ? AUDIT_UNKNOWN : AUDIT_LIVE);
    return owner != NULL ? owner : owners.items[0];
}

static const struct held_network *dead_home(const struct holdings *holdings,
                                            const struct metal_machine *machine)
{
    FOR_EACH (id, machine->network_ids) {
        const struct held_network *home = map_get(&holdings->by_network, *id);
        if (home != NULL && !home->network->shared && home->owner != NULL &&
            home->owner->fate.verdict == AUDIT_DEAD)
            return home;
    }
    return NULL;
}

static void judge_machine(const struct holdings *holdings, const struct held_machine *held)
{
    const struct metal_machine *machine = held->machine;
    struct audit_row *row = held->row;
    const struct held_network *home = dead_home(holdings, machine);
    if (held->owners.count == 0 && home == NULL)
        return;
    *row = (struct audit_row){.project = machine->project_id,
                              .kind = machine->is_firewall ? AUDIT_FIREWALL : AUDIT_MACHINE,
                              .id = machine->id,
                              .allocation = machine->allocation_uuid,
                              .name = machine->name,
                              .created = machine->created};
    if (held->owners.count == 0) {
        set_unclaimed(
            holdings, row,
            text_format(holdings->ctx->arena,
                        "untagged, and in network %s of the dead cluster %s, which waits for it",
                        home->network->id, home->owner->id));
        return;
    }
    const struct owner *owner = speaker(held->owners, AUDIT_LIVE);
    const struct skip *skip = census_skip(holdings->census, machine->id);
    set_owner(row, owner);
    if (row->verdict != AUDIT_DEAD)
        return;
    if (owner->fate.dismissal != NULL) {
        row->reason = owner->fate.dismissal;
        return;
    }
    row->action = AUDIT_MANUAL;
    row->reason = text_format(
        holdings->ctx->arena, "still allocated%s; freeing it wipes its disks%s%s",
        machine->is_locked ? " and locked" : "", skip != NULL ? "; skipped by an operator: " : "",
        skip != NULL ? skip->reason : "");
    row->command = metalctl(holdings, STRINGS("machine", "delete", machine->id));
    if (machine->is_locked)
        row->command = text_format(
            holdings->ctx->arena, "%s && %s",
            metalctl(holdings, STRINGS("machine", "lock", machine->id, "--remove")), row->command);
}

/* A machine keeps its id from one allocation to the next. */
static bool machine_has(const struct metal_machine *machine, const struct metal_ip *ip)
{
    return text_equal(machine->project_id, ip->project_id) &&
           strings_contain(machine->network_ids, ip->network_id) &&
           (machine->addresses.count == 0 || strings_contain(machine->addresses, ip->address));
}

static void judge_machine_address(const struct holdings *holdings, const struct held_ip *held,
                                  const char *first_id)
{
    SCOPED_ARENA(scratch);
    struct arena *arena = holdings->ctx->arena;
    const struct strings ids = ip_machine_ids(scratch, held->ip);
    FOR_EACH (id, ids) {
        const struct held_machine *user = map_get(&holdings->by_machine, *id);
        if (user == NULL || !machine_has(user->machine, held->ip))
            continue;
        if (user->row->id == NULL)
            return;
        row_describe_ip(held->row, held->ip);
        held->row->cluster = user->row->cluster;
        set_verdict(held->row, user->row->verdict,
                    text_format(arena,
                                held->ip->is_static ? "static, and used by machine %s"
                                                    : "goes with machine %s",
                                *id),
                    user->row->evidence);
        return;
    }
    row_describe_ip(held->row, held->ip);
    set_unclaimed(holdings, held->row, text_format(arena, "its machine %s is gone", first_id));
}

static void judge_ip(const struct holdings *holdings, const struct held_ip *held)
{
    const struct metal_ip *ip = held->ip;
    const struct ip_marks marks = ip_marks_of(&(struct target){0}, ip);
    struct audit_row *row = held->row;
    if (row->id != NULL)
        return;
    if (held->owners.count > 0) {
        row_describe_ip(row, ip);
        set_owner(row, speaker(held->owners, AUDIT_UNKNOWN));
        row->cluster = owners_ids(holdings->ctx->arena, held->owners);
        if (row->verdict == AUDIT_UNKNOWN && first_with(held->owners, AUDIT_LIVE) != NULL)
            row->reason = "a live cluster uses it, and another claim may be stale";
    } else if (marks.foreign) {
        row_describe_ip(row, ip);
        set_verdict(row, AUDIT_UNKNOWN, "claimed", "its claim names no cluster");
    } else if (marks.machine_id != NULL) {
        judge_machine_address(holdings, held, marks.machine_id);
    } else if (!ip->is_static && marks.keep == NULL) {
        row_describe_ip(row, ip);
        set_unclaimed(holdings, row, "ephemeral, and no cluster or machine claims it");
    }
}

/* A spec may name what no tag or label shows. */
static void heed_users(const struct holdings *holdings, struct audit_row *row,
                       struct usable resource)
{
    SCOPED_CONTEXT(scratch, holdings->ctx);
    struct arena *arena = holdings->ctx->arena;
    const struct neighbours *neighbours = census_neighbours(holdings->census);
    struct strings users = {0};
    struct error err;
    const bool is_known = neighbours->find_users(
        neighbours, &scratch, &(struct target){.project_id = row->project}, resource, &users, &err);
    if (users.count > 0)
        set_verdict(row, AUDIT_LIVE, "a live cluster uses it",
                    text_format(arena, "named by %s", strings_join(scratch.arena, users, ", ")));
    else if (!is_known && row->verdict == AUDIT_UNCLAIMED)
        set_verdict(row, AUDIT_UNKNOWN, row->reason, text_copy(arena, err.message));
}

static void judge_unlabelled_network(const struct holdings *holdings,
                                     const struct held_network *held)
{
    const struct metal_network *network = held->network;
    int64_t in_use = 0;
    bool is_candidate = metal_network_addresses_in_use(network, &in_use) && in_use == 0 &&
                        held->machines.count == 0;
    if (text_is_empty(network->parent_id) || network->private_super || network->underlay)
        return;
    FOR_EACH (label, network->labels)
        is_candidate &= !is_keep_mark(label->key);
    row_describe_network(held->row, network);
    set_unclaimed(holdings, held->row, "private and empty, and no cluster uses it");
    heed_users(holdings, held->row, (struct usable){.network = network});
    if (!is_candidate && held->row->verdict != AUDIT_LIVE)
        held->row->id = NULL;
}

/* No cluster can use what is broken, so a live one's is listed too. */
static void set_manual(struct audit_row *row, const struct owner *owner, const char *reason)
{
    const bool is_named = owner != NULL && owner->fate.verdict != AUDIT_LIVE;
    row->cluster = owner != NULL ? owner->id : NULL;
    set_verdict(row, is_named ? owner->fate.verdict : AUDIT_UNCLAIMED, reason,
                owner != NULL ? owner->fate.evidence : UNCLAIMED);
    row->action = AUDIT_MANUAL;
}

static void judge_network(const struct holdings *holdings, const struct held_network *held)
{
    if (held->successor != NULL) {
        row_describe_network(held->row, held->network);
        set_manual(held->row, held->owner,
                   text_format(holdings->ctx->arena,
                               "half freed: one of its prefixes now belongs to network %s, which a "
                               "release would take it from",
                               held->successor));
    } else if (held->row->id == NULL && held->owner != NULL) {
        row_describe_network(held->row, held->network);
        set_owner(held->row, held->owner);
    } else if (held->row->id == NULL) {
        judge_unlabelled_network(holdings, held);
    }
}

static void add_broken(struct holdings *holdings, const struct broken_network *broken)
{
    struct audit_row row = {.project = broken->project_id,
                            .kind = AUDIT_NETWORK,
                            .id = text_or(broken->id, broken->prefix)};
    set_manual(&row, holdings_owner(holdings, broken->project_id, text_or(broken->cluster_id, "")),
               text_format(holdings->ctx->arena,
                           "half freed: metal-api lists the prefix %s, which IPAM has released",
                           broken->prefix));
    if (broken->cluster_id == NULL) {
        row.verdict = AUDIT_UNKNOWN;
        row.evidence = "its label cannot be read";
    }
    VECTOR_PUSH(holdings->ctx->arena, holdings->rows, row);
}

static void add_stranding(struct holdings *holdings, const struct stranding *stranding)
{
    const struct held_network *held = map_get(&holdings->by_network, stranding->network->id);
    struct audit_row row;
    if (stranding->count <= 0 || held->successor != NULL)
        return;
    row_describe_network(&row, stranding->network);
    row.kind = AUDIT_STRANDED;
    set_manual(&row, held->owner,
               text_format(holdings->ctx->arena,
                           "%" PRId64 " address(es) stranded: IPAM counts them, and metal-api has "
                           "no row for them",
                           stranding->count));
    VECTOR_PUSH(holdings->ctx->arena, holdings->rows, row);
}

static const char *command_to_look(const struct holdings *holdings, const struct audit_row *row)
{
    if (row->kind == AUDIT_IP)
        return metalctl(holdings, STRINGS("network", "ip", "describe", row->id));
    if (row->kind == AUDIT_MACHINE || row->kind == AUDIT_FIREWALL)
        return metalctl(holdings, STRINGS("machine", "describe", row->id));
    return text_contains(row->id, "/")
               ? NULL
               : metalctl(holdings, STRINGS("network", "describe", row->id));
}

struct audit_rows audit_judge(const struct context *ctx, const struct landscape *landscape,
                              const struct census *census, struct records records)
{
    CLEANUP(holdings_done)
    struct holdings holdings = {.ctx = ctx, .landscape = landscape, .census = census};
    holdings_index(&holdings, records);
    FOR_EACH (owner, holdings.owners)
        if ((*owner)->fate.verdict == AUDIT_DEAD)
            holdings_plan(&holdings, *owner);
    FOR_EACH (held, holdings.machines)
        judge_machine(&holdings, *held);
    FOR_EACH (held, holdings.ips) {
        struct audit_row *row = (*held)->row;
        judge_ip(&holdings, *held);
        if (row->id != NULL && row->verdict == AUDIT_UNCLAIMED)
            heed_users(&holdings, row, (struct usable){.ip = (*held)->ip});
    }
    FOR_EACH (held, holdings.networks)
        judge_network(&holdings, *held);
    FOR_EACH (broken, landscape->broken)
        add_broken(&holdings, broken);
    FOR_EACH (stranding, landscape->strandings)
        add_stranding(&holdings, stranding);

    struct audit_rows rows = {.items = holdings.rows.items};
    FOR_EACH (row, holdings.rows) {
        if (row->id == NULL)
            continue;
        if (row->command == NULL && (row->action == AUDIT_MANUAL || row->action == AUDIT_REVIEW))
            row->command = command_to_look(&holdings, row);
        rows.items[rows.count++] = *row;
    }
    audit_rows_sort(rows);
    return rows;
}
