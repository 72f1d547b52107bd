/* After a teardown: `list --leftovers`, `unskip`, `dismiss` and `restore`. */
#include "actuator/record/skips.h"
#include "tests/support/leftovers.h"
#include "tests/support/operator.h"
#include "tests/support/plugin.h"

#define KEEP_MARK "metal-teardown.dev/keep"

static struct outcome run_restore(struct world *world, const char *arguments)
{
    return RUN_PLUGIN(world, text_split(world->arena, TEXT(world, "restore %s", arguments), ' '),
                      .environment = STRINGS(TEXT(world, "METAL_API_URL=%s", world->metal_url),
                                             "METAL_API_HMAC=" MOCK_ADMIN_KEY));
}

static void a_skipped_network_goes_after_the_listed_unskip(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *holder = add_static_node_ip(shoot);
    start_collector(world, "");
    delete_shoot(shoot);
    await_failed(shoot, "Delete", holder);
    assert_status(run_plugin(world, TEXT(world, "skip alpha %s --reason=db", shoot->network)), 0);
    await_gone(shoot);
    const char *command =
        TEXT(world, "unskip %s %s", record_field(shoot, "metadata.name"), shoot->network);
    const struct outcome listed = run_plugin(world, "list --leftovers");
    assert_contains(listed.output, "skipped by an operator: db");
    assert_contains(listed.output, command);
    assert_contains(run_plugin(world, "explain alpha").output, command);
    assert_status(run_plugin(world, "retry alpha --wait"), 1);
    mock_remove(world->mock, MOCK_IP, holder);

    assert_status(run_plugin(world, command), 0);

    await_record(shoot, "Done");
    assert_false(has_network(world, shoot->network));
    assert_string_equal(record_field(shoot, "status.interventions[0].verb"), "unskip");
    assert_lacks(run_plugin(world, "list --leftovers").output, "alpha");
}

static void an_open_teardown_forgets_a_skip_even_of_a_lost_record(struct world *world)
{
    struct shoot *shoot = unattended_deletion(world, "alpha");
    assert_status(run_plugin(world, TEXT(world, "skip alpha %s --reason=x", shoot->address)), 0);
    const struct outcome unknown = run_plugin(world, "unskip alpha other");
    assert_status(unknown, 1);
    assert_contains(unknown.errors, shoot->address);
    assert_status(run_plugin(world, "dismiss alpha --reason=x"), 1);
    clear_objects(world, &teardown_records);

    assert_status(run_plugin(world, TEXT(world, "unskip alpha %s", shoot->address)), 0);

    assert_string_equal(kube_annotation(get_object(world, shoot->infrastructure), SKIPS_ANNOTATION),
                        "");
    assert_status(run_plugin(world, "release alpha --yes"), 0);
    await_torn_down(shoot);
}

static struct record freeing(struct world *world, struct record record, const char *address,
                             enum resource_outcome outcome)
{
    VECTOR_PUSH(world->arena, record.state.ledger.resources,
                (struct resource_entry){
                    .id = address,
                    .verdict = {ACTION_FREE, REASON_ONLY_OURS, "ours"},
                    .outcome = outcome,
                    .former_tags = strings_copy(
                        world->arena, STRINGS(claim_of(world, record.target.cluster_id)))});
    return record;
}

static struct record cleanup_of(struct world *world, const char *id)
{
    struct record record = ended_record(world, "cleanup");
    record.target.source.kind = RECORD_CLEANUP_KIND;
    record.target.cluster_id = id;
    record.state.cluster_may_live = true;
    return record;
}

static void dismissing_closes_every_record_of_the_id(struct world *world)
{
    const char *address = ADD_IP(world, .tags = STRINGS(claim_of(world, "old")));
    struct record record = freeing(world, ended_record(world, "old"), address, OUTCOME_PENDING);
    record.state.collecting_until = context_wall(&world->ctx) + HOURS(1);
    store_record(world, record);
    store_record(world, freeing(world, cleanup_of(world, "old"), address, OUTCOME_PENDING));
    const json *listed = parse_yaml(world, run_plugin(world, "list --leftovers -o json").output);
    assert_int_equal(json_count(json_at(listed, "items")), 2);
    assert_string_equal(json_string(listed, "items[0].leftovers[0].id"), address);
    assert_contains(json_print(world->arena, listed), "audit --project " TEST_PROJECT);
    assert_status(run_plugin(world, "dismiss old"), 2);

    assert_status(run_plugin(world, "dismiss old --reason=theirs"), 0);

    assert_contains(run_plugin(world, "dismiss old --reason=again").output, "theirs");
    assert_string_equal(run_plugin(world, "list --leftovers").output, "");
    assert_null(json_at(stored_record(world, "old"), "status.collectingUntil"));
    const struct outcome explained = run_plugin(world, "explain ended/old");
    assert_contains(explained.output, "theirs");
    assert_contains(explained.output, address);
    start_collector(world, "");
    await_pass(world);
    assert_int_equal(metal_writes(world), 0);
}

static void what_is_restored_stays_whole(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const char *claim = service_tag(shoot, "shared");
    const char *shared = ADD_IP(world, .tags = STRINGS(claim, "team=x"), .is_static = true);
    merge_metal(world, TEXT(world, "ips: [{ipaddress: '%s', name: shop}]", shoot->address));
    const char *former = ip_tags(world, shoot->address);
    start_collector(world, "");
    delete_shoot(shoot);
    await_torn_down(shoot);
    assert_status(run_plugin(world, "retry alpha --wait"), 0);
    const struct outcome unconfirmed = run_restore(world, TEXT(world, "alpha %s", shoot->address));
    assert_status(unconfirmed, 1);
    assert_contains(unconfirmed.output, "a race and no undo");
    assert_false(has_ip(world, shoot->address));
    assert_contains(run_restore(world, TEXT(world, "alpha %s", shoot->network)).errors,
                    "a network cannot be restored");

    assert_status(run_restore(world, TEXT(world, "alpha %s --yes", shoot->address)), 0);
    assert_status(run_restore(world, TEXT(world, "%s %s --yes", shoot->id, shared)), 0);

    assert_contains(run_restore(world, TEXT(world, "alpha %s", shoot->address)).output, "already");
    await_pass(world);
    assert_string_equal(ip_tags(world, shoot->address), TEXT(world, "%s," KEEP_MARK, former));
    assert_string_equal(ip_tags(world, shared), TEXT(world, "%s," KEEP_MARK ",team=x", claim));
    assert_string_equal(
        json_string(mock_get(world->mock, world->arena, MOCK_IP, shoot->address), "name"), "shop");
    assert_string_equal(record_field(shoot, "status.phase"), "Done");
}

static void a_lost_race_leaves_no_skip_and_a_lost_answer_does(struct world *world)
{
    const char *address = ADD_IP(world, .tags = STRINGS("team=y"));
    const char *arguments = TEXT(world, "old %s --yes --network " PUBLIC_NETWORK, address);
    store_record(world, ended_record(world, "old"));
    store_record(world, freeing(world, cleanup_of(world, "old"), address, OUTCOME_DONE));
    assert_contains(run_restore(world, arguments).errors, "someone else has");
    mock_remove(world->mock, MOCK_IP, address);
    assert_contains(run_restore(world, TEXT(world, "old %s --yes", address)).errors, "--network");
    assert_contains(run_plugin(world, TEXT(world, "restore %s", arguments)).errors,
                    "no credentials");

    ADD_FAULT(world, .path = "/v1/ip/allocate", .status = 409, .count = 1);
    assert_status(run_restore(world, arguments), 1);
    assert_lacks(json_print(world->arena, json_at(stored_record(world, "old"), "spec")), address);

    ADD_FAULT(world, .path = "/v1/ip/allocate", .status = 502, .count = 1, .after = true);
    assert_contains(run_restore(world, arguments).errors, "run this again");
    assert_string_equal(json_string(stored_record(world, "old"), "spec.skips[0].id"), address);
    assert_status(run_restore(world, arguments), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_skipped_network_goes_after_the_listed_unskip),
        WORLD_TEST(an_open_teardown_forgets_a_skip_even_of_a_lost_record),
        WORLD_TEST(dismissing_closes_every_record_of_the_id),
        WORLD_TEST(what_is_restored_stays_whole),
        WORLD_TEST(a_lost_race_leaves_no_skip_and_a_lost_answer_does),
    };
    return RUN_WORLD_TESTS(tests);
}
