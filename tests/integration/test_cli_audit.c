/* `audit` and `apply`, with one API server as both garden and site. */
#include "tests/support/garden.h"
#include "tests/support/harness.h"
#include "tests/support/plugin.h"

#define DEAD "0dead000-0000-4000-8000-000000000001"
#define DEAD_TOO "0dead000-0000-4000-8000-000000000002"
#define CLAIM(id) CLUSTER_ID_KEY "=" id
#define AUDIT "audit --project " TEST_PROJECT

static struct outcome run_as(struct world *world, const char *type, const char *key,
                             const char *arguments)
{
    const char *line =
        TEXT(world, "%s --garden-kubeconfig %s", arguments, cluster_file(world, "kubeconfig"));
    return RUN_PLUGIN(world, text_split(world->arena, line, ' '),
                      .environment = STRINGS(TEXT(world, "METAL_API_URL=%s", world->metal_url),
                                             TEXT(world, "METAL_API_HMAC=%s", key),
                                             TEXT(world, "METAL_API_HMAC_AUTH_TYPE=%s", type)));
}

static struct outcome view(struct world *world, const char *arguments)
{
    return run_as(world, "Metal-View", MOCK_VIEW_KEY, arguments);
}

static struct outcome apply(struct world *world, const char *file, const char *flags)
{
    return run_as(world, "Metal-Edit", MOCK_EDIT_KEY,
                  TEXT(world, "apply %s --reason tidy %s", write_scratch_file(world, file), flags));
}

static void add_network(struct world *world, const char *name, int number, const char *id,
                        const char *fields)
{
    merge_metal(world,
                TEXT(world,
                     "networks: [{id: %s, projectid: " TEST_PROJECT ", partitionid: " TEST_PARTITION
                     ", prefixes: [10.%d.0.0/24], labels: {" CLUSTER_ID_KEY ": %s}, %s}]",
                     name, number, id, fields));
}

static const char *said(struct world *world, struct outcome outcome, const char *kind,
                        const char *id)
{
    JSON_EACH (item, json_at(parse_yaml(world, outcome.output), "items"))
        if (text_equal(json_string(item, "id"), id) && text_equal(json_string(item, "kind"), kind))
            return TEXT(world, "%s %s", json_string(item, "verdict"), json_string(item, "action"));
    return "no row";
}

static struct records records_now(struct world *world)
{
    struct records records = {0};
    struct error err;
    if (!records_list(&world->ctx, world->admin, NULL, &records, &err))
        FAIL_TEST("%s", err.message);
    return records;
}

static const char *open_garden(struct world *world)
{
    become_a_garden(world);
    return add_garden_shoot(world, "far", "");
}

static void an_audit_reads_a_landscape_with_a_handful_of_lists(struct world *world)
{
    const char *live =
        ADD_IP(world, .tags = STRINGS(TEXT(world, CLUSTER_ID_KEY "=%s", open_garden(world))));
    const char *other = ADD_IP(world, .project = "project-b", .tags = STRINGS(CLAIM(DEAD_TOO)));
    add_network(world, "nodes", 90, DEAD, "name: '=cmd()'");
    merge_metal(world, "machines: [{id: fw, tags: ['" CLAIM(
                           DEAD) "'], allocation: {role: firewall, project: " TEST_PROJECT
                                 ", networks: [{networkid: nodes}]}}]");

    struct outcome outcome = view(world, "audit --all-projects -o json");

    assert_status(outcome, 0);
    assert_int_equal(mock_read_log(world->mock, world->arena).count, 4);
    assert_string_equal(said(world, outcome, "firewall", "fw"), "Dead manual");
    assert_string_equal(said(world, outcome, "network", "nodes"), "Dead release");
    assert_string_equal(said(world, outcome, "ip", other), "Dead free");
    assert_string_equal(said(world, outcome, "ip", live), "no row");
    assert_lacks(outcome.output, "user-data");
    outcome = view(world, AUDIT " --all -o yaml");
    assert_string_equal(said(world, outcome, "ip", live), "Live keep");
    assert_string_equal(said(world, outcome, "ip", other), "no row");
    outcome = view(world, AUDIT " -o csv");
    assert_true(text_has_prefix(outcome.output, "project,cluster,verdict,kind,id,allocation,name,"
                                                "created,action,reason,evidence,command\n"));
    assert_contains(outcome.output, ",nodes,,'=cmd(),");
    outcome = view(world, AUDIT);
    assert_true(text_has_prefix(outcome.output, "Checked:"));
    assert_contains(outcome.output, "  metalctl machine delete fw\n");

    outcome = view(world, AUDIT " --site nowhere -o json");
    assert_status(outcome, 1);
    assert_string_equal(said(world, outcome, "network", "nodes"), "Unknown review");
    assert_contains(view(world, "audit --project typo").errors, "has no project \"typo\"");
    assert_status(view(world, "audit"), 2);
    assert_int_equal(metal_writes(world), 0);
    stop_being_a_garden(world);
}

static void broken_networks_are_rows_and_hide_little(struct world *world)
{
    open_garden(world);
    add_network(world, "nodes", 90, DEAD, "shared: true");
    ADD_IP(world, .project = "project-b", .network = "nodes", .address = "10.90.0.5");
    ADD_IP(world, .tags = STRINGS(CLAIM(DEAD)));
    assert_string_equal(said(world, view(world, AUDIT " -o json"), "stranded", "nodes"), "no row");
    merge_metal(world, "stranded: [{ipaddress: 10.90.0.6, networkid: nodes}]");
    add_network(world, "broken", 91, DEAD_TOO, "released_prefixes: [10.91.0.0/24]");

    const struct strings scopes = STRINGS(AUDIT, "audit --all-projects");
    FOR_EACH (scope, scopes) {
        const struct outcome outcome = view(world, TEXT(world, "%s -o json", *scope));
        assert_status(outcome, 0);
        assert_string_equal(said(world, outcome, "stranded", "nodes"), "Dead manual");
        assert_contains(outcome.output, "\"1 address(es) stranded");
        assert_string_equal(said(world, outcome, "network", "nodes"), "Dead keep");
        assert_string_equal(said(world, outcome, "network", "10.91.0.0/24"), "Unknown manual");
        assert_contains(outcome.errors, "missed are its empty networks");
    }
    assert_contains(apply(world, view(world, AUDIT " -o csv").output, "--dry-run -o json").output,
                    "missed are its empty networks");
    stop_being_a_garden(world);
}

static void apply_writes_only_what_was_reviewed_and_records_it(struct world *world)
{
    const char *live_claim = TEXT(world, CLUSTER_ID_KEY "/egress=%s", open_garden(world));
    const char *both =
        ADD_IP(world, .tags = STRINGS(CLAIM(DEAD), CLUSTER_ID_KEY "/egress=" DEAD_TOO));
    const char *shared = ADD_IP(world, .tags = STRINGS(CLAIM(DEAD), live_claim));
    const char *unclaimed = ADD_IP(world, .is_static = false);
    add_network(world, "goes", 90, DEAD, "");
    add_network(world, "stays", 91, DEAD_TOO, "");
    ADD_IP(world, .network = "goes", .address = "10.90.0.5");
    ADD_IP(world, .network = "stays", .address = "10.91.0.5", .tags = STRINGS(CLAIM(DEAD_TOO)));
    const struct strings lines =
        text_split(world->arena, view(world, AUDIT " -o csv").output, '\n');
    struct strings kept = {0};
    FOR_EACH (line, lines)
        if (!text_contains(*line, ",10.91.0.5,"))
            strings_add(world->arena, &kept,
                        text_replace(world->arena, *line, ",review,", ",free,"));
    const char *file = strings_join(world->arena, kept, "\r\n");
    const char *late = ADD_IP(world, .tags = STRINGS(CLAIM(DEAD)));
    assert_contains(apply(world, file, "--dry-run").output, "Dry run: 4 Due, 1 Refused, 1 Left.");
    assert_contains(apply(world, file, "").errors, "not confirmed");
    assert_int_equal(metal_writes(world) + records_now(world).count, 0);

    const struct outcome outcome = apply(world, file, "--yes");

    assert_status(outcome, 3);
    assert_contains(outcome.output, "holds IP 10.91.0.5, which the file leaves out");
    assert_contains(outcome.output, "4 Done, 1 Refused, 1 Left.");
    assert_false(has_ip(world, both) || has_network(world, "goes"));
    assert_string_equal(ip_tags(world, shared), live_claim);
    assert_true(has_ip(world, unclaimed) && has_ip(world, late) && has_network(world, "stays"));
    const struct records records = records_now(world);
    assert_int_equal(records.count, 2);
    FOR_EACH (record, records) {
        assert_int_equal(record->state.phase, PHASE_DONE);
        assert_contains(record->state.message, "admin: tidy");
    }
    assert_int_equal(
        json_integer(parse_yaml(world, apply(world, file, "--yes -o json").output), "totals.Gone"),
        4);
    assert_int_equal(metal_writes(world), 4);

    const struct strings own = STRINGS(TEXT(world, "METAL_API_URL=%s", world->metal_url),
                                       "METAL_API_HMAC=" MOCK_ADMIN_KEY);
    assert_string_equal(
        said(world,
             RUN_PLUGIN(world, STRINGS("audit", "--all-projects", "-ojson"), .environment = own),
             "ip", late),
        "Unknown review");
    assert_status(RUN_PLUGIN(world, STRINGS("restore", DEAD, both, "--yes", "--reason=oops"),
                             .environment = own),
                  0);
    assert_string_equal(said(world, view(world, AUDIT " --min-age 0s -o json"), "ip", both),
                        "Dead keep");
    stop_being_a_garden(world);
}

static void a_second_run_finishes_what_the_first_could_not(struct world *world)
{
    open_garden(world);
    const char *first = ADD_IP(world, .tags = STRINGS(CLAIM(DEAD)));
    const char *second = ADD_IP(world, .tags = STRINGS(CLAIM(DEAD_TOO)));
    const char *file = view(world, AUDIT " -o json").output;
    assert_status(apply(world, file, "--yes --site nowhere"), 1);

    assert_status(
        view(world, TEXT(world, "apply %s --yes --reason tidy", write_scratch_file(world, file))),
        3);
    assert_int_equal(records_now(world).count, 1);
    assert_int_equal(records_now(world).items[0].state.phase, PHASE_ABANDONED);

    assert_status(apply(world, file, "--yes"), 0);
    assert_false(has_ip(world, first) || has_ip(world, second));
    const struct records records = records_now(world);
    assert_int_equal(records.count, 2);
    FOR_EACH (record, records)
        assert_int_equal(record->state.phase, PHASE_DONE);
    stop_being_a_garden(world);
}

static void orphans_lists_all_that_its_release_takes_and_records_it(struct world *world)
{
    open_garden(world);
    add_network(world, "nodes", 90, DEAD, "");
    const char *untagged = ADD_IP(world, .network = "nodes", .address = "10.90.0.5");
    assert_contains(view(world, "orphans -o wide --project " TEST_PROJECT).output, untagged);

    assert_status(run_as(world, "Metal-Edit", MOCK_EDIT_KEY,
                         "orphans -y --project " TEST_PROJECT " --release " DEAD),
                  0);

    const struct records records = records_now(world);
    assert_int_equal(records.count, 1);
    assert_true(record_is_of_a_cleanup(&records.items[0]));
    assert_int_equal(records.items[0].state.phase, PHASE_DONE);
    assert_int_equal(records.items[0].state.ledger.resources.count, 2);
    stop_being_a_garden(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(an_audit_reads_a_landscape_with_a_handful_of_lists),
        WORLD_TEST(broken_networks_are_rows_and_hide_little),
        WORLD_TEST(apply_writes_only_what_was_reviewed_and_records_it),
        WORLD_TEST(a_second_run_finishes_what_the_first_could_not),
        WORLD_TEST(orphans_lists_all_that_its_release_takes_and_records_it),
    };
    return RUN_WORLD_TESTS(tests);
}
