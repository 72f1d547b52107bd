/* The built programs against a metal-api that fails halfway, hangs, or is not what answers. */
#include <signal.h>

#include "tests/support/crds.h"
#include "tests/support/leftovers.h"
#include "tests/support/plugin.h"
#include "tests/support/shoot_status.h"

#define FREES "/v1/ip/free/"

static void add_addresses(const struct shoot *shoot, int count)
{
    for (int i = 0; i < count; i++)
        ADD_IP(shoot->world, .tags = STRINGS(service_tag(shoot, TEXT(shoot->world, "s%d", i))));
}

static struct outcome run_with_url(struct world *world, const char *url, struct strings arguments)
{
    return RUN_PLUGIN(world, arguments,
                      .environment = STRINGS(TEXT(world, "METAL_API_URL=%s", url),
                                             "METAL_API_HMAC=" MOCK_ADMIN_KEY));
}

static void
an_outage_strands_one_address_of_three_shoots_and_its_record_says_so(struct world *world)
{
    struct shoot *shoots[] = {NEW_SHOOT(world, "alpha"), NEW_SHOOT(world, "beta"),
                              NEW_SHOOT(world, "gamma")};
    mock_set_latency(world->mock, 5);
    ADD_FAULT(world, .path = FREES, .skip = 4, .count = 1, .effect = MOCK_IPAM_OUTAGE,
              .ipam = MOCK_IPAM_DATABASE_DOWN, .delay = SECONDS(2));
    for (size_t i = 0; i < COUNT_OF(shoots); i++) {
        add_addresses(shoots[i], 6);
        delete_shoot(shoots[i]);
    }

    start_controller(world, "--requeue-after=1s");

    size_t reports = 0;
    for (size_t i = 0; i < COUNT_OF(shoots); i++) {
        await_torn_down(shoots[i]);
        const json *record = find_record(world, shoots[i]->namespace, shoots[i]->name);
        JSON_EACH (entry, json_at(record, "status.resources")) {
            if (!text_equal(json_string(entry, "outcome"), "PossiblyStranded"))
                continue;
            reports++;
            assert_non_null(
                mock_get(world->mock, world->arena, MOCK_STRANDED, json_string(entry, "id")));
            assert_string_equal(json_string(record, "status.phase"), "Abandoned");
        }
    }
    assert_int_equal(mock_count(world->mock, MOCK_STRANDED), 1);
    assert_int_equal(reports, 1);
    assert_int_equal(mock_peak_frees(world->mock, PUBLIC_NETWORK), 1);
}

static void kill_after_a_stranding_free(struct world *world, struct shoot *shoot)
{
    const int strand = ADD_FAULT(world, .path = FREES, .effect = MOCK_HOLD, .after = true);
    struct controller_process *controller = start_controller(world, "");
    delete_shoot(shoot);
    EVENTUALLY(mock_fault_hits(world->mock, strand) > 0);
    process_signal(controller->process, SIGKILL);
    await_exit(controller);
    mock_remove_fault(world->mock, strand);
    merge_metal(world, TEXT(world, "stranded: [{ipaddress: %s, networkid: " PUBLIC_NETWORK "}]",
                            shoot->address));

    start_controller(world, QUICK_RETRY);

    await_torn_down(shoot);
    await_event(shoot, "Warning", "LeftBehind",
                TEXT(world, "%s: possibly stranded", shoot->address));
}

static void a_kill_right_after_a_stranding_free_loses_no_report(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    kill_after_a_stranding_free(world, shoot);
    assert_string_equal(recorded_resource(world, await_record(shoot, "Abandoned"), shoot->address),
                        "free OnlyOurs PossiblyStranded");
}

static void nor_does_it_without_the_record_crd(struct world *world)
{
    remove_crd(world, &teardown_records);
    kill_after_a_stranding_free(world, NEW_SHOOT(world, "alpha"));
}

static void sigterm_lets_a_sent_free_finish_and_records_it(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const int hold = ADD_FAULT(world, .path = FREES, .effect = MOCK_HOLD);
    struct controller_process *controller = start_controller(world, "");
    delete_shoot(shoot);
    EVENTUALLY(mock_fault_hits(world->mock, hold) > 0);

    process_signal(controller->process, SIGTERM);
    EVENTUALLY(text_contains(controller_log(controller), "stopping"));
    mock_remove_fault(world->mock, hold);

    assert_int_equal(await_exit(controller), 0);
    assert_string_equal(recorded_resource(world, await_record(shoot, "Releasing"), shoot->address),
                        "free OnlyOurs Done");
    start_controller(world, "");
    await_record(shoot, "Done");
}

/* Were each to wait out its own timeout, the healthy shoot's turn would not come in time. */
static void shoots_whose_frees_hang_leave_the_workers_to_others(struct world *world)
{
    const int hang = ADD_FAULT(world, .path = FREES "203.0.113.", .effect = MOCK_HANG);
    struct mock *elsewhere = mock_new(world->arena);
    for (int i = 0; i < 10; i++)
        delete_shoot(NEW_SHOOT(world, TEXT(world, "hangs-%d", i), .without_webhooks = true));
    struct shoot *healthy =
        NEW_SHOOT(world, "healthy", .endpoint = serve_metal(world, elsewhere, SERVE_HTTP));
    start_controller(world, "--infrastructure-max-concurrent-reconciles=2 --metal-timeout=1h");
    EVENTUALLY(mock_fault_hits(world->mock, hang) > 0);

    delete_shoot(healthy);

    await_gone(healthy);
    assert_int_equal(mock_fault_hits(world->mock, hang), 1);
    mock_remove_fault(world->mock, hang);
}

static void a_gateways_403_sets_no_code(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    ADD_FAULT(world, .status = 403, .body = "{\"message\":\"Your IP address is not allowed\"}");
    start_controller(world, "");

    delete_shoot(shoot);

    await_stuck(shoot, NO_CODE, "something other than metal-api");
}

static void the_collector_stops_at_a_stranding_and_records_it(struct world *world)
{
    const char *address = add_leftover(world, "gone");
    const char *other = ADD_IP(world, .tags = STRINGS(claim_of(world, "gone")));
    ADD_FAULT(world, .path = FREES, .effect = MOCK_IPAM_OUTAGE, .ipam = MOCK_IPAM_DATABASE_DOWN);

    start_collector(world, QUICK_PASSES);

    EVENTUALLY(text_contains(json_print(world->arena, stored_record(world, "gone")),
                             "\"outcome\":\"PossiblyStranded\""));
    await_pass(world);
    assert_int_equal(has_ip(world, address) + has_ip(world, other), 1);
}

static void orphans_release_exits_with_3_if_it_has_stranded_an_address(struct world *world)
{
    const char *id = "0badc0de-0000-4000-8000-000000000001";
    ADD_IP(world, .tags = STRINGS(claim_of(world, id)));
    ADD_FAULT(world, .path = FREES, .effect = MOCK_IPAM_OUTAGE, .ipam = MOCK_IPAM_DATABASE_DOWN);

    const struct outcome outcome =
        run_with_url(world, world->metal_url,
                     STRINGS("orphans", "--project", TEST_PROJECT, "--yes", "--release", id));

    assert_status(outcome, 3);
    assert_contains(outcome.output, "StrandedAddress");
}

static void a_url_without_its_base_path_is_an_error_that_names_it(struct world *world)
{
    const char *address = ADD_IP(world, .is_static = true);
    mock_set_base_path(world->mock, "/metal");

    const struct outcome outcome = run_with_url(world, world->metal_url, STRINGS("whois", address));

    assert_status(outcome, 1);
    assert_contains(outcome.errors, TEXT(world, "%s/v1/ip/%s", world->metal_url, address));
    assert_lacks(outcome.output, "no longer");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(an_outage_strands_one_address_of_three_shoots_and_its_record_says_so),
        WORLD_TEST(a_kill_right_after_a_stranding_free_loses_no_report),
        WORLD_TEST(nor_does_it_without_the_record_crd),
        WORLD_TEST(sigterm_lets_a_sent_free_finish_and_records_it),
        WORLD_TEST(shoots_whose_frees_hang_leave_the_workers_to_others),
        WORLD_TEST(a_gateways_403_sets_no_code),
        WORLD_TEST(the_collector_stops_at_a_stranding_and_records_it),
        WORLD_TEST(orphans_release_exits_with_3_if_it_has_stranded_an_address),
        WORLD_TEST(a_url_without_its_base_path_is_an_error_that_names_it),
    };
    return RUN_WORLD_TESTS(tests);
}
