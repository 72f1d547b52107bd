/* What a retry of a blocked teardown costs, and what makes it a full attempt. */
#include "actuator/reconcile.h"
#include "tests/support/driver_bench.h"

#define HOLDER "10.0.0.7"
#define MACHINE_TAG "'machine.metal-stack.io/id=other'"

/* One attempt, after the usual wait. The log and the count of writes are its own. */
static bool retry(void)
{
    SCOPED_CONTEXT(ctx, &net.ctx);
    struct error err;
    millis again_after = 0;
    net.now += SECONDS(30);
    mock_clear_log(mock);
    kube.writes = 0;
    return teardown_reconcile(&fake.provider, &ctx, FAKE_NAMESPACE "/a", &again_after, &err);
}

static bool listed_the_project(void)
{
    const struct mock_log log = mock_read_log(mock, arena);
    FOR_EACH (request, log)
        if (text_equal(request->path, "/v1/ip/find") && text_contains(request->body, "projectid"))
            return true;
    return false;
}

static void block(void)
{
    add_cluster("a");
    fake_provider_patch(&fake, "a", "{'status':{'clusterDeleted':true}}");
    fake_kube_delete(&kube, FAKE_REF("a"), net.now);
    assert_false(retry());
}

static void block_on_address(const char *type, const char *tags)
{
    add_node_network();
    put_ip(HOLDER, "n", type, tags);
    block();
}

static void assert_cheap_retry(size_t reads)
{
    assert_false(retry());
    assert_false(listed_the_project());
    assert_int_equal(mock_read_stats(mock).requests, reads);
    assert_int_equal(kube.writes + metal_write_count(), 0);
}

static void assert_one_full_retry(void)
{
    assert_false(retry());
    assert_true(listed_the_project());
    assert_cheap_retry(2);
}

TEST(an_address_in_the_way_costs_two_reads_until_it_goes)
{
    block_on_address("static", "");
    assert_cheap_retry(2);
    mock_remove(mock, MOCK_IP, HOLDER);
    assert_true(retry());
    assert_string_equal(phase_of("a"), "Done");
}

TEST(a_machine_costs_two_reads_until_it_goes)
{
    add_machine_of("a");
    add_address(FIRST, "a");
    block();
    assert_cheap_retry(2);
    mock_remove(mock, MOCK_MACHINE, "m");
    assert_true(retry());
    assert_false(exists(MOCK_IP, FIRST));
}

TEST(the_address_of_a_machine_that_has_gone_costs_two_reads)
{
    block_on_address("ephemeral", MACHINE_TAG);
    assert_cheap_retry(2);
}

TEST(a_new_leak_and_the_next_event_wait_ten_minutes)
{
    block_on_address("static", "");
    add_address(FIRST, "a");
    for (int i = 0; i < 19; i++)
        assert_cheap_retry(2);
    kube.events.count = 0;
    assert_false(retry());
    assert_false(exists(MOCK_IP, FIRST));
    assert_true(strings_contain(kube.events, "Blocked"));
    assert_cheap_retry(2);
}

TEST(a_write_that_the_last_attempt_left_does_not_wait_behind_a_blocker)
{
    add_address(FIRST, "a");
    /* The second look disagrees with the list, so the free is put off without a failure. */
    const int fault = FAULT(.method = "GET", .path = "/v1/ip/" FIRST, .status = 200,
                            .body = "{\"ipaddress\":\"" FIRST "\",\"networkid\":\"internet\","
                                    "\"projectid\":\"p\",\"type\":\"static\"}");
    block_on_address("static", "");
    assert_true(exists(MOCK_IP, FIRST));
    mock_remove_fault(mock, fault);
    assert_false(retry());
    assert_false(exists(MOCK_IP, FIRST));
    assert_cheap_retry(2);
}

TEST(any_change_gives_one_full_attempt)
{
    block_on_address("static", "");
    put_ip("10.0.0.8", "n", "static", "");
    assert_one_full_retry();
    put_ip(HOLDER, "n", "static", "'" THEIRS "'");
    assert_one_full_retry();
    put_ip("10.0.0.9", "n", "ephemeral", "'" OURS "'");
    assert_one_full_retry();
    fake_provider_patch(&fake, "a", "{'metadata':{'annotations':{'" RETRY_ANNOTATION "':'1'}}}");
    assert_one_full_retry();
    fake_kube_delete(&kube, record_ref("a"), net.now);
    assert_one_full_retry();

    json *patch = json_new_object(arena);
    struct skip skip = {FIRST, "it stays"};
    skips_encode((struct skips){.items = &skip, .count = 1},
                 json_ensure_array(patch, "spec.skips"));
    fake_kube_patch(&kube, record_ref("a"), patch);
    assert_false(retry());
    assert_true(listed_the_project());
}

TEST(a_neighbour_that_moves_in_ends_the_wait)
{
    block_on_address("static", "");
    strings_add(arena, &fake.used_networks, "n");
    assert_true(retry());
    assert_true(exists(MOCK_NETWORK, "n"));
}

TEST(a_glance_that_fails_proves_nothing)
{
    block_on_address("static", "");
    FAULT(.path = "/v1/network/n", .status = 500);
    assert_false(retry());
    assert_true(listed_the_project());
}

TEST(an_event_that_could_not_be_written_is_tried_again)
{
    kube.fault = (struct fake_kube_fault){.method = HTTP_POST, .url_part = "events", .status = 500};
    block_on_address("static", "");
    kube.fault.status = 0;
    kube.events.count = 0;
    assert_false(retry());
    assert_true(strings_contain(kube.events, "Blocked"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_CASE(an_address_in_the_way_costs_two_reads_until_it_goes),
        DRIVER_CASE(a_machine_costs_two_reads_until_it_goes),
        DRIVER_CASE(the_address_of_a_machine_that_has_gone_costs_two_reads),
        DRIVER_CASE(a_new_leak_and_the_next_event_wait_ten_minutes),
        DRIVER_CASE(a_write_that_the_last_attempt_left_does_not_wait_behind_a_blocker),
        DRIVER_CASE(any_change_gives_one_full_attempt),
        DRIVER_CASE(a_neighbour_that_moves_in_ends_the_wait),
        DRIVER_CASE(a_glance_that_fails_proves_nothing),
        DRIVER_CASE(an_event_that_could_not_be_written_is_tried_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
