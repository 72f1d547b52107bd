/* An audit's verdicts and actions, and what of a reviewed file may be written. */
#include "actuator/rules/tags.h"
#include "inspect/audit/judge.h"
#include "intervene/cleanup/match.h"
#include "tests/support/refusal.h"

#define NOW HOURS(1000)
#define OLD HOURS(1)
#define DEAD "0dead000-0000-4000-8000-000000000001"
#define DEAD_TOO "0dead000-0000-4000-8000-000000000002"
#define LIVE "0a11fe00-0000-4000-8000-000000000003"
#define NETWORK "0e700000-0000-4000-8000-000000000004"
#define CLAIM(id) CLUSTER_ID_KEY "=" id
#define ON_MACHINE(id) "machine.metal-stack.io/id=" id
#define ENDPOINT "http://metal"

/* One site and one garden, which both have the shoot LIVE. */
struct scene {
    struct arena *arena;
    struct fleet fleet;
    struct landscape landscape;
    struct records records;
    struct audit_rows rows;
};

static void add_cluster(struct scene *s, const char *id, enum standing standing)
{
    static struct provider provider;
    VECTOR_PUSH(s->arena, s->fleet.sites.items[0].roster,
                (struct entry){.provider = &provider,
                               .key = "ns/name",
                               .standing = standing,
                               .ids = id != NULL ? strings_copy(s->arena, STRINGS(id))
                                                 : (struct strings){0}});
}

static struct scene *scene_new(struct arena *arena)
{
    struct scene *s = ARENA_NEW(arena, struct scene);
    struct garden garden = {.name = "garden", .is_listed = true};
    *s = (struct scene){.arena = arena, .landscape.endpoint = ENDPOINT};
    VECTOR_PUSH(arena, garden.shoots, (struct garden_shoot){.uid = LIVE, .key = "garden-a/live"});
    VECTOR_PUSH(arena, s->fleet.gardens, garden);
    VECTOR_PUSH(arena, s->fleet.sites, (struct fleet_site){.name = "seed", .is_whole = true});
    add_cluster(s, LIVE, STANDING_LIVE);
    return s;
}
#define SCENE(name)      \
    SCOPED_ARENA(arena); \
    struct scene *name = scene_new(arena)

static void add_ip(struct scene *s, struct metal_ip ip)
{
    ip.project_id = "p";
    ip.allocation_uuid = "a1";
    ip.network_id = text_or(ip.network_id, "internet");
    ip.created = ip.created != 0 ? ip.created : OLD;
    VECTOR_PUSH(s->arena, s->landscape.ips, metal_ip_copy(s->arena, &ip));
}
#define IP(s, ...) add_ip((s), (struct metal_ip){.address = __VA_ARGS__})

static struct metal_network *add_network(struct scene *s, const char *id, const char *label,
                                         int used)
{
    struct metal_network network = {.id = id,
                                    .project_id = "p",
                                    .partition_id = "rack",
                                    .parent_id = "super",
                                    .used_ipv4 = 2 + used,
                                    .created = OLD};
    strings_add(s->arena, &network.prefixes,
                text_format(s->arena, "10.%zu.0.0/24", s->landscape.networks.count));
    if (label != NULL)
        VECTOR_PUSH(s->arena, network.labels, (struct metal_label){CLUSTER_ID_KEY, label});
    VECTOR_PUSH(s->arena, s->landscape.networks, network);
    return &s->landscape.networks.items[s->landscape.networks.count - 1];
}

static struct metal_machine *add_machine(struct scene *s, const char *id, const char *network,
                                         struct strings tags)
{
    VECTOR_PUSH(s->arena, s->landscape.machines,
                (struct metal_machine){.id = id,
                                       .project_id = "p",
                                       .created = OLD,
                                       .tags = strings_copy(s->arena, tags),
                                       .network_ids = strings_copy(s->arena, STRINGS(network))});
    return &s->landscape.machines.items[s->landscape.machines.count - 1];
}

static struct record *add_record(struct scene *s, const char *id)
{
    struct record *record = ARENA_NEW(s->arena, struct record);
    *record = (struct record){.name = "rec",
                              .target = {.source.kind = "Example",
                                         .cluster_id = id,
                                         .project_id = "p",
                                         .partition_id = "rack",
                                         .endpoint = ENDPOINT,
                                         .deletion_began = 2 * OLD,
                                         .id_is_reusable = !is_shoot_uid(id)},
                              .state = {.phase = PHASE_DONE, .ended_at = 2 * OLD}};
    VECTOR_PUSH(s->arena, s->fleet.sites.items[0].roster,
                (struct entry){.record = record, .is_gone = true});
    return record;
}

static const struct audit_row *row_of(struct scene *s, const char *id)
{
    static const struct audit_row none = {.reason = "", .evidence = ""};
    const struct context ctx = {.arena = s->arena};
    const struct strings unread = s->landscape.unread;
    s->records = (struct records){0};
    FOR_EACH (entry, s->fleet.sites.items[0].roster)
        if (entry->record != NULL)
            VECTOR_PUSH(s->arena, s->records, *entry->record);
    const struct census_basis basis = {&s->fleet, ENDPOINT,
                                       unread.count > 0 ? unread.items[0] : NULL, NOW, HOURS(24)};
    s->rows = audit_judge(&ctx, &s->landscape, census_take(s->arena, basis), s->records);
    FOR_EACH (row, s->rows)
        if (text_equal(row->id, id))
            return row;
    return &none;
}

static const char *said(struct scene *s, const char *id)
{
    const struct audit_row *row = row_of(s, id);
    return row->id == NULL ? "no row"
                           : text_format(s->arena, "%s %s", audit_verdict_name(row->verdict),
                                         audit_action_name(row->action));
}
#define assert_said(s, id, expected) assert_string_equal(said((s), (id)), (expected))

static void assert_unknown(struct scene *s, const char *lacking)
{
    IP(s, "1.1.1.1", .tags = STRINGS(CLAIM(DEAD)));
    assert_said(s, "1.1.1.1", "Unknown review");
    assert_contains(row_of(s, "1.1.1.1")->evidence, lacking);
}

static void without_a_record_every_condition_is_needed(void **state)
{
    (void)state;
    SCENE(s);
    IP(s, "1.1.1.1", .tags = STRINGS(CLAIM(DEAD)));
    assert_said(s, "1.1.1.1", "Dead free");

    (s = scene_new(arena))->fleet.gardens.count = 0;
    assert_unknown(s, "no garden was given");
    (s = scene_new(arena))->fleet.gardens.items[0].is_listed = false;
    assert_unknown(s, "garden garden could not be read");
    s = scene_new(arena);
    VECTOR_PUSH(arena, s->fleet.gardens, (struct garden){.name = "other", .is_listed = true});
    assert_unknown(s, "garden other has no Shoot");
    (s = scene_new(arena))->fleet.sites.items[0].is_whole = false;
    assert_unknown(s, "site seed could not be read");
    add_cluster(s = scene_new(arena), DEAD_TOO, STANDING_MOVING);
    assert_unknown(s, "a garden is missing");
    add_cluster(s = scene_new(arena), NULL, STANDING_LIVE);
    assert_unknown(s, "whose id cannot be read");
    add_machine(s = scene_new(arena), "m", "n", STRINGS(CLAIM(DEAD)))->created = NOW - HOURS(23);
    assert_unknown(s, "only 23h old");
    add_network(s = scene_new(arena), "n", DEAD, 0)->created = 0;
    assert_unknown(s, "no creation time");
    s = scene_new(arena);
    strings_add(arena, &s->landscape.unread, "machines failed");
    assert_unknown(s, "machines failed");
    add_record(s = scene_new(arena), DEAD)->state.phase = PHASE_RELEASING;
    assert_unknown(s, "has not ended");
}

static void a_site_or_a_garden_makes_an_id_live_in_any_state(void **state)
{
    (void)state;
    SCENE(s);
    IP(s, "1.1.1.1", .tags = STRINGS(CLAIM(DEAD)));
    IP(s, "1.1.1.2", .tags = STRINGS(CLAIM(DEAD_TOO)));
    add_record(s, DEAD);
    add_record(s, DEAD_TOO);
    add_cluster(s, DEAD, STANDING_RELEASED);
    VECTOR_PUSH(arena, s->fleet.gardens.items[0].shoots,
                (struct garden_shoot){.uid = DEAD_TOO, .key = "a/b", .is_deleting = true});
    assert_said(s, "1.1.1.1", "Live keep");
    assert_said(s, "1.1.1.2", "Live keep");
}

static void only_a_teardowns_own_finished_record_is_proof(void **state)
{
    (void)state;
    SCENE(s);
    s->fleet.gardens.count = 0;
    IP(s, "1.1.1.1", .tags = STRINGS(CLAIM("ns.web")));
    IP(s, "1.1.1.2", .tags = STRINGS(CLAIM("ns.web")), .created = 3 * OLD);
    assert_said(s, "1.1.1.1", "Unknown review");
    struct record *record = add_record(s, "ns.web");
    assert_said(s, "1.1.1.1", "Dead free");
    assert_said(s, "1.1.1.2", "Unknown review");

    const struct record proof = *record;
    record->state.cluster_may_live = true;
    assert_said(s, "1.1.1.1", "Unknown review");
    *record = proof;
    record->target.source.kind = RECORD_CLEANUP_KIND;
    assert_said(s, "1.1.1.1", "Unknown review");
    *record = proof;
    record->target.project_id = "q";
    assert_said(s, "1.1.1.1", "Unknown review");
    *record = proof;
    struct record *later = add_record(s, "ns.web");
    later->state = (struct record_status){
        .phase = PHASE_ABANDONED, .ended_at = 4 * OLD, .cluster_may_live = true};
    assert_said(s, "1.1.1.2", "Unknown review");
    later->state.ended_at = OLD;
    assert_said(s, "1.1.1.1", "Dead free");
    add_machine(s, "m", "n", STRINGS(CLAIM("ns.web")))->created = 3 * OLD;
    assert_said(s, "1.1.1.1", "Unknown review");
}

static void a_node_networks_id_is_no_orphaned_shoot(void **state)
{
    (void)state;
    SCENE(s);
    add_machine(s, "bare", NETWORK, STRINGS(CLAIM(NETWORK)));
    add_machine(s, "named", NETWORK, STRINGS(CLAIM(NETWORK), CLUSTER_RESOURCE_KEY "=ns.web"));
    IP(s, "1.1.1.1", .tags = STRINGS(CLAIM(NETWORK)));
    assert_said(s, "bare", "Unknown review");
    assert_said(s, "1.1.1.1", "Unknown review");
    assert_string_equal(row_of(s, "named")->cluster, "ns.web");

    struct metal_network *home = add_network(s, NETWORK, DEAD, 0);
    assert_said(s, "bare", "Unknown review");
    assert_said(s, NETWORK, "Dead keep");

    home->labels.items[0].value = "ns.web";
    add_cluster(s, "ns.web", STANDING_LIVE);
    assert_said(s, "bare", "Live keep");
}

static void dead_ids_are_planned_together_as_if_their_machines_were_gone(void **state)
{
    (void)state;
    SCENE(s);
    add_network(s, "n", DEAD, 3);
    add_machine(s, "m", "n", STRINGS(CLAIM(DEAD)))->is_locked = true;
    IP(s, "10.0.0.1", .network_id = "n", .tags = STRINGS(ON_MACHINE("m")));
    IP(s, "10.0.0.2", .network_id = "n");
    IP(s, "10.0.0.3", .network_id = "n", .tags = STRINGS(CLAIM(DEAD_TOO)));
    IP(s, "1.1.1.1", .tags = STRINGS(CLAIM(DEAD_TOO), EGRESS_KEY "=" DEAD));
    IP(s, "1.1.1.2", .tags = STRINGS(CLAIM(DEAD), EGRESS_KEY "=" LIVE));
    IP(s, "1.1.1.3", .tags = STRINGS(CLAIM(DEAD), EGRESS_KEY "=ns.unknown"));
    IP(s, "1.1.1.4", .tags = STRINGS(CLAIM(DEAD)), .is_static = true);

    assert_said(s, "m", "Dead manual");
    assert_string_equal(row_of(s, "m")->command,
                        "metalctl machine lock m --remove && metalctl machine delete m");
    assert_said(s, "n", "Dead release");
    assert_said(s, "10.0.0.1", "Dead keep");
    assert_said(s, "10.0.0.2", "Dead free");
    assert_string_equal(row_of(s, "10.0.0.3")->cluster, DEAD_TOO);
    assert_said(s, "1.1.1.1", "Dead free");
    assert_string_equal(row_of(s, "1.1.1.1")->cluster, DEAD_TOO "," DEAD);
    assert_non_null(row_of(s, "1.1.1.1")->basis->machine);
    assert_said(s, "1.1.1.2", "Dead untag");
    assert_said(s, "1.1.1.3", "Dead untag");
    assert_said(s, "1.1.1.4", "Dead untag");

    add_machine(s, "stranger", "n", (struct strings){0});
    assert_said(s, "1.1.1.1", "Dead keep");
    assert_said(s, "n", "Dead keep");
    assert_said(s, "stranger", "Unclaimed review");
    add_network(s, "lively", LIVE, 0);
    add_machine(s, "bastion", "lively", (struct strings){0});
    assert_said(s, "bastion", "no row");
}

static void skips_and_dismissals_are_heeded(void **state)
{
    (void)state;
    SCENE(s);
    IP(s, "1.1.1.1", .tags = STRINGS(CLAIM(DEAD)));
    IP(s, "1.1.1.2", .tags = STRINGS(CLAIM(DEAD_TOO)));
    IP(s, "1.1.1.3", .tags = STRINGS(CLAIM(DEAD), EGRESS_KEY "=" DEAD_TOO));
    struct record *record = add_record(s, DEAD_TOO);
    VECTOR_PUSH(arena, record->target.skips, (struct skip){"1.1.1.1", "wanted"});
    VECTOR_PUSH(arena, record->state.interventions,
                (struct intervention){INTERVENTION_DISMISS, .by = "ops", .reason = "stays"});
    assert_said(s, "1.1.1.1", "Dead keep");
    assert_said(s, "1.1.1.2", "Dead keep");
    assert_said(s, "1.1.1.3", "Dead untag");
}

static void what_no_cluster_claims_is_unclaimed_unless_it_is_plainly_wanted(void **state)
{
    (void)state;
    SCENE(s);
    IP(s, "1.1.1.1", .tags = STRINGS("team=a"));
    IP(s, "1.1.1.2", .is_static = true);
    IP(s, "1.1.1.3", .tags = STRINGS(KEEP_KEY));
    IP(s, "1.1.1.4", .tags = STRINGS(ON_MACHINE("gone")));
    IP(s, "1.1.1.5", .tags = STRINGS(ON_MACHINE("moved")));
    add_machine(s, "moved", "elsewhere", STRINGS(CLAIM(LIVE)));
    add_network(s, "hibernated", NULL, 0);
    add_network(s, "empty", NULL, 0);
    add_network(s, "busy", NULL, 1);
    strings_add(arena, &s->fleet.gardens.items[0].shoots.items[0].node_cidrs, "10.0.0.0/24");

    assert_said(s, "1.1.1.1", "Unclaimed review");
    assert_said(s, "1.1.1.2", "no row");
    assert_said(s, "1.1.1.3", "no row");
    assert_said(s, "1.1.1.4", "Unclaimed review");
    assert_said(s, "1.1.1.5", "Unclaimed review");
    assert_said(s, "hibernated", "Live keep");
    assert_said(s, "empty", "Unclaimed review");
    assert_said(s, "busy", "no row");

    strings_add(arena, &s->fleet.unread, "garden other: refused");
    assert_said(s, "empty", "Unknown review");
    s->fleet.unread.count = 0;

    strings_add(arena, &add_record(s, DEAD)->target.node_cidrs, "10.1.0.0/24");
    assert_said(s, "empty", "Dead release");
}

static void a_network_whose_prefix_was_given_away_is_never_released(void **state)
{
    (void)state;
    SCENE(s);
    add_network(s, "old", DEAD, 0);
    struct metal_network *successor = add_network(s, "new", LIVE, 0);
    successor->prefixes = s->landscape.networks.items[0].prefixes;
    successor->created = 2 * OLD;
    assert_said(s, "old", "Dead manual");
    assert_said(s, "new", "Live keep");
}

/* `rows` follow the header "project,id,allocation,action,cluster,verdict". */
static struct cleanup_rows match(struct scene *s, const char *rows)
{
    struct reviewed_rows reviewed = {0};
    MUST(reviewed_parse(
        s->arena, text_format(s->arena, "project,id,allocation,action,cluster,verdict\n%s", rows),
        &reviewed, &err));
    row_of(s, "");
    return cleanup_match(s->arena, reviewed,
                         (struct fresh_audit){&s->landscape, s->rows, s->records, NOW});
}

static const char *matched(struct scene *s, const char *rows)
{
    const struct cleanup_rows found = match(s, rows);
    struct strings lines = {0};
    FOR_EACH (row, found)
        VECTOR_PUSH(
            s->arena, lines,
            text_format(s->arena, "%s: %s", cleanup_outcome_name(row->outcome), row->message));
    return strings_join(s->arena, lines, "\n");
}

static void only_what_both_say_is_due(void **state)
{
    (void)state;
    SCENE(s);
    IP(s, "1.1.1.1", .tags = STRINGS(CLAIM(DEAD)));
    IP(s, "1.1.1.2", .tags = STRINGS(CLAIM(DEAD)), .is_static = true);
    IP(s, "1.1.1.3", .tags = STRINGS(CLAIM(LIVE)));
    IP(s, "1.1.1.4");
    IP(s, "1.1.1.5", .is_static = true);
    assert_contains(matched(s, "P,1.1.1.1,A1,FREE"), "Due");
    assert_string_equal(matched(s, "p,1.1.1.1,a1,keep\np,1.1.1.4,a1,review"), "");
    assert_contains(matched(s, "p,1.1.1.1,a1,free\np,1.1.1.1,a1,keep"),
                    "Refused: line 3 says to keep");
    assert_contains(matched(s, "p,1.1.1.1,a0,free"), "Refused: it has been allocated anew");
    assert_contains(matched(s, "p,1.1.1.1,,free"), "Refused: the row names no allocation");
    assert_contains(matched(s, "q,1.1.1.1,a1,free"), "Refused: it is in project p");
    assert_contains(matched(s, "p,1.1.1.2,a1,free"), "Refused: the audit says untag");
    assert_contains(matched(s, "p,1.1.1.3,a1,untag," LIVE), "Refused: it is Live");
    assert_contains(matched(s, "p,1.1.1.4,a1,free"), "Refused: it is Unclaimed");
    assert_contains(matched(s, "p,1.1.1.5,a1,free"), "Refused: the audit does not list it");
    assert_contains(matched(s, "p,1.1.1.5,a1,untag," DEAD), "Gone");
    assert_contains(matched(s, "p,1.1.1.9,a1,free"), "Gone");

    struct record *earlier = add_record(s, DEAD);
    earlier->target.source.kind = RECORD_CLEANUP_KIND;
    VECTOR_PUSH(arena, earlier->state.ledger.resources,
                (struct resource_entry){.id = "1.1.1.3",
                                        .allocation = "a0",
                                        .verdict.action = ACTION_FREE,
                                        .outcome = OUTCOME_DONE});
    assert_contains(matched(s, "p,1.1.1.3,a0,free"), "Gone: an earlier run");

    earlier->state.ledger.resources.items[0].id = "1.1.1.9";
    earlier->state.ledger.resources.items[0].outcome = OUTCOME_POSSIBLY_STRANDED;
    assert_contains(matched(s, "p,1.1.1.9,a0,free"), "Left: possibly stranded");
    VECTOR_PUSH(arena, earlier->state.interventions,
                (struct intervention){INTERVENTION_DISMISS, .by = "ops", .reason = "released"});
    assert_contains(matched(s, "p,1.1.1.9,a0,free"), "Gone");
}

static void what_has_died_since_the_review_was_not_reviewed(void **state)
{
    (void)state;
    SCENE(s);
    IP(s, "1.1.1.1", .tags = STRINGS(CLAIM(DEAD)));
    IP(s, "1.1.1.2", .tags = STRINGS(CLAIM(DEAD), EGRESS_KEY "=" DEAD_TOO), .is_static = true);
    assert_contains(matched(s, "p,1.1.1.1,a1,free," DEAD ",DEAD"), "Due");
    assert_contains(matched(s, "p,1.1.1.1,a1,free," DEAD ",Unknown"),
                    "Refused: the row's verdict is Unknown");
    assert_contains(matched(s, "p,1.1.1.2,a1,keep,,Dead\np,1.1.1.1,a1,free"),
                    "Refused: the row's verdict is empty");
    assert_contains(matched(s, "p,1.1.1.2,a1,untag,\"" DEAD_TOO ", " DEAD "\""), "Due");
    assert_contains(matched(s, "p,1.1.1.2,a1,untag," DEAD),
                    "Refused: it is also cluster " DEAD_TOO);
}

static void a_yes_covers_only_what_was_shown_as_due(void **state)
{
    (void)state;
    SCENE(s);
    const char *file = "p,1.1.1.1,a1,free\np,1.1.1.2,a1,free";
    IP(s, "1.1.1.1", .tags = STRINGS(CLAIM(DEAD)));
    IP(s, "1.1.1.2", .tags = STRINGS(CLAIM(DEAD_TOO)));
    add_machine(s, "m", "n", STRINGS(CLAIM(DEAD_TOO)));
    const struct cleanup_rows shown = match(s, file);
    s->landscape.machines.count = 0;
    const struct cleanup_rows now = match(s, file);
    cleanup_limit_to(now, shown);
    assert_int_equal(now.items[0].outcome, CLEANUP_DUE);
    assert_int_equal(now.items[1].outcome, CLEANUP_LEFT);
}

static void what_is_in_the_way_is_named_before_any_write(void **state)
{
    (void)state;
    SCENE(s);
    add_network(s, "n", DEAD, 1);
    IP(s, "10.0.0.1", .network_id = "n");
    assert_lacks(matched(s, "p,n,,release\np,10.0.0.1,a1,free"), "Left");
    assert_contains(matched(s, "p,n,,release"), "Left: it cannot go while it holds IP 10.0.0.1");
    add_record(s, DEAD)->state.collecting_until = NOW + MINUTES(5);
    assert_contains(matched(s, "p,10.0.0.1,a1,free"), "Left: the collector is working on it");
    add_machine(s, "m", "n", STRINGS(CLAIM(DEAD)));
    assert_contains(matched(s, "p,10.0.0.1,a1,free"), "Left: machines come first");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_a_record_every_condition_is_needed),
        cmocka_unit_test(a_site_or_a_garden_makes_an_id_live_in_any_state),
        cmocka_unit_test(only_a_teardowns_own_finished_record_is_proof),
        cmocka_unit_test(a_node_networks_id_is_no_orphaned_shoot),
        cmocka_unit_test(dead_ids_are_planned_together_as_if_their_machines_were_gone),
        cmocka_unit_test(skips_and_dismissals_are_heeded),
        cmocka_unit_test(what_no_cluster_claims_is_unclaimed_unless_it_is_plainly_wanted),
        cmocka_unit_test(a_network_whose_prefix_was_given_away_is_never_released),
        cmocka_unit_test(only_what_both_say_is_due),
        cmocka_unit_test(what_has_died_since_the_review_was_not_reviewed),
        cmocka_unit_test(a_yes_covers_only_what_was_shown_as_due),
        cmocka_unit_test(what_is_in_the_way_is_named_before_any_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
