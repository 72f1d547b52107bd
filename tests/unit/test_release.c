/* The rules for applying a plan, against the mock on a virtual clock. */
#include "base/log.h"
#include "tests/mock/server.h"
#include "tests/support/release_bench.h"

TEST(a_release_frees_untags_and_releases_and_a_second_one_writes_nothing)
{
    add_node_network();
    add_own_ips(1, "203.0.113.", "internet", "ephemeral");
    put_ip(SECOND, "internet", "static", "'" EGRESS_KEY "=a'");
    put_ip("203.0.113.3", "internet", "ephemeral", "'x=y','" OURS "','" THEIRS "'");
    put_ip("203.0.113.4", "internet", "ephemeral", "");
    put_ip("2001:db8::5", "n", "ephemeral", "");
    assert_string_equal(attempt(), "");
    assert_false(exists(MOCK_IP, FIRST) || exists(MOCK_NETWORK, "n"));
    assert_string_equal(tags_of(SECOND), "");
    assert_string_equal(tags_of("203.0.113.3"), THEIRS " x=y");
    assert_int_equal(requests_to("/v1/ip/203.0.113.4"), 0);
    assert_string_equal(attempt(), "");
    assert_int_equal(mock_read_stats(mock).writes, 5);
    assert_int_equal(status_final_phase(&progress), PHASE_DONE);
}

TEST(an_address_that_was_allocated_anew_is_not_written_on_the_old_plan)
{
    add_own_ips(1, "203.0.113.", "internet", "ephemeral");
    change_before(FIRST, "{'ips':[{'ipaddress':'" FIRST "','allocationuuid':'another'}]}");
    FAULT(.path = "/v1/ip/find", .skip = 1, .status = 500);
    assert_contains(attempt(), "MetalError");
    assert_int_equal(mock_read_stats(mock).writes, 0);
}

TEST(an_address_that_a_neighbour_began_to_share_is_untagged_instead)
{
    add_own_ips(1, "203.0.113.", "internet", "ephemeral");
    change_before(FIRST, "{'ips':[{'ipaddress':'" FIRST "','tags':['" OURS "','" THEIRS "']}]}");
    assert_string_equal(attempt(), "");
    assert_string_equal(tags_of(FIRST), THEIRS);
}

TEST(an_untag_keeps_a_tag_that_came_after_the_inventory)
{
    add_own_ips(1, "203.0.113.", "internet", "static");
    change_before(FIRST, "{'ips':[{'ipaddress':'" FIRST "','tags':['" OURS "','new=tag']}]}");
    assert_string_equal(attempt(), "");
    assert_string_equal(tags_of(FIRST), "new=tag");
}

TEST(a_read_made_ahead_is_repeated_only_after_a_slow_write)
{
    add_own_ips(3, "203.0.113.", "internet", "ephemeral");
    FAULT(.path = FREES FIRST, .effect = MOCK_DELAY, .delay = 1100);
    FAULT(.path = FREES SECOND, .effect = MOCK_DELAY, .delay = 900);
    assert_string_equal(attempt(), "");
    assert_int_equal(requests_to("/v1/ip/" SECOND), 2);
    assert_int_equal(requests_to("/v1/ip/203.0.113.3"), 1);
}

#define NEW_TENANT "{'ips':[{'ipaddress':'" FIRST "','allocationuuid':'b','tags':['" THEIRS "']}]}"

static void change_tenant_after_the_look(struct virtual_net *on, const struct http_request *request)
{
    if (requests_to("/v1/ip/" FIRST) == 0)
        return;
    on->before_request = NULL;
    on->now += request->writes ? SECONDS(12) : 0;
    merge(NEW_TENANT);
}

TEST(a_look_that_arrives_late_is_repeated)
{
    add_own_ips(1, "203.0.113.", "internet", "ephemeral");
    FAULT(.path = "/v1/ip/" FIRST, .count = 1, .effect = MOCK_DELAY, .delay = SECONDS(12),
          .after = true);
    net.before_request = change_tenant_after_the_look;
    assert_string_equal(attempt(), "");
    assert_int_equal(requests_to("/v1/ip/" FIRST), 2);
    assert_int_equal(mock_read_stats(mock).writes, 0);
}

TEST(a_second_look_that_is_much_later_than_the_first_is_repeated_too)
{
    add_own_ips(1, "203.0.113.", "internet", "ephemeral");
    FAULT(.path = "/v1/ip/" FIRST, .count = 1, .effect = MOCK_DELAY, .delay = 1100);
    FAULT(.path = "/v1/ip/" FIRST, .count = 1, .effect = MOCK_DELAY, .delay = SECONDS(12));
    assert_string_equal(attempt(), "");
    assert_int_equal(requests_to("/v1/ip/" FIRST), 3);
}

TEST(a_pause_between_the_look_and_the_write_repeats_the_look)
{
    add_own_ips(1, "203.0.113.", "internet", "ephemeral");
    net.before_request = change_tenant_after_the_look;
    assert_string_equal(attempt(), "");
    assert_int_equal(mock_read_stats(mock).writes, 0);
}

TEST(an_endpoint_that_is_always_slow_is_written_after_the_second_look)
{
    add_node_network();
    add_own_ips(2, "203.0.113.", "internet", "ephemeral");
    put_ip(THIRD, "internet", "static", "'" OURS "'");
    mock_set_latency(mock, 1500);
    assert_string_equal(attempt(), "");
    assert_int_equal(mock_read_stats(mock).writes, 4);
    assert_int_equal(requests_to("/v1/ip/" FIRST) + requests_to("/v1/ip/" SECOND), 4);
    assert_int_equal(requests_to("/v1/ip/" THIRD) + requests_to("/v1/network/n"), 4);
}

TEST(frees_go_one_at_a_time_in_a_network_and_eight_requests_at_once_in_all)
{
    add_node_network();
    add_own_ips(10, "203.0.113.", "internet", "ephemeral");
    add_own_ips(10, "10.0.0.", "n", "ephemeral");
    add_own_ips(9, "203.0.113.10", "internet", "static");
    const millis began = net.now;
    assert_string_equal(attempt(), "");
    assert_int_equal(mock_read_stats(mock).peak_frees, 1);
    assert_int_equal(mock_read_stats(mock).peak_requests, 8);
    /* On the virtual clock: the 20 frees alone would take this long in a row. */
    assert_true(net.now - began < (millis)20 * 20);
}

TEST(the_node_network_does_not_wait_for_frees_in_another_network)
{
    add_node_network();
    add_own_ips(200, "203.0.113.", "internet", "ephemeral");
    add_own_ips(2, "10.0.0.", "n", "ephemeral");
    assert_string_equal(attempt(), "");
    const struct mock_log log = mock_read_log(mock, arena);
    size_t frees_before = 0;
    FOR_EACH (request, log) {
        if (text_equal(request->path, "/v1/network/free/n"))
            break;
        frees_before += text_has_prefix(request->path, FREES "203.");
    }
    assert_in_range(frees_before, 0, 5);
}

static void run_neighbour_inside_our_window(struct virtual_net *on,
                                            const struct http_request *request)
{
    if (!request->writes)
        return;
    on->before_request = NULL;
    struct virtual_net other;
    struct record_status theirs = {0};
    virtual_net_init(&other, arena, mock, on->now);
    assert_contains(attempt_as(&other, "b", &theirs), "another teardown is still writing");
}

TEST(two_teardowns_never_lose_each_others_untag)
{
    put_ip(FIRST, "internet", "ephemeral", "'" OURS "','" THEIRS "'");
    net.before_request = run_neighbour_inside_our_window;
    assert_string_equal(attempt(), "");
    assert_string_equal(attempt_as(&net, "b", &(struct record_status){0}), "");
    assert_false(exists(MOCK_IP, FIRST));
}

static void free_behind_our_back(struct virtual_net *on, const struct http_request *request)
{
    if (request->writes)
        mock_remove(on->mock, MOCK_IP, FIRST);
}

TEST(a_404_on_a_free_means_done)
{
    add_own_ips(1, "203.0.113.", "internet", "ephemeral");
    net.before_request = free_behind_our_back;
    assert_string_equal(attempt(), "");
    assert_int_equal(requests_to(FREES FIRST), 1);
    assert_int_equal(status_final_phase(&progress), PHASE_DONE);
}

TEST(what_is_allocated_during_the_release_goes_too)
{
    add_own_ips(1, "203.0.113.", "internet", "ephemeral");
    change_before(FREES FIRST, "{'ips':[{'ipaddress':'" SECOND "','networkid':'internet',"
                               "'projectid':'p','tags':['" OURS "']}]}");
    assert_string_equal(attempt(), "");
    assert_int_equal(mock_count(mock, MOCK_IP), 0);
}

TEST(a_pass_without_progress_ends_the_attempt)
{
    add_own_ips(1, "203.0.113.", "internet", "ephemeral");
    put_ip(SECOND, "internet", "ephemeral", "'" OURS "'");
    FAULT(.path = FREES FIRST, .status = 200, .body = "{\"ipaddress\":\"" FIRST "\"}");
    FAULT(.path = "/v1/ip/" SECOND, .status = 404,
          .body = "{\"statuscode\":404,\"message\":\"NotFound no ip with id\"}");
    assert_contains(attempt(), "NoProgress: ip " FIRST);
    assert_int_equal(requests_to(FREES FIRST), 1);
    assert_int_equal(requests_to("/v1/ip/find"), 3);
}

TEST(a_network_that_filled_after_the_inventory_is_never_probed_with_a_free)
{
    add_node_network();
    change_before("/v1/network/n", "{'ips':[{'ipaddress':'2001:db8::9','networkid':'n',"
                                   "'projectid':'other','type':'static'}]}");
    assert_contains(attempt(), "holds IP 2001:db8::9, which belongs to project other");
    assert_int_equal(mock_read_stats(mock).writes, 0);
}

TEST(a_network_that_was_marked_after_the_inventory_is_kept)
{
    add_node_network();
    change_before("/v1/network/n", "{'networks':[{'id':'n','labels':{'" KEEP_KEY "':''}}]}");
    assert_string_equal(attempt(), "");
    assert_true(exists(MOCK_NETWORK, "n"));
}

static bool find_late_user(const struct neighbours *self, const struct context *ctx,
                           const struct target *target, struct usable resource,
                           struct strings *users, struct error *err)
{
    (void)self, (void)target, (void)err;
    if (resource.network != NULL && requests_to(FREES FIRST) > 0)
        strings_add(ctx->arena, users, "newcomer");
    return true;
}

TEST(a_network_that_a_cluster_took_up_after_the_inventory_is_kept)
{
    static const struct neighbours late = {find_late_user};
    neighbours = &late;
    add_node_network();
    add_own_ips(1, "203.0.113.", "internet", "ephemeral");
    add_own_ips(3, "10.0.0.", "n", "ephemeral");
    assert_string_equal(attempt(), "");
    assert_true(exists(MOCK_NETWORK, "n"));
}

TEST(a_network_whose_prefix_went_to_a_newer_one_is_not_released)
{
    add_node_network();
    merge("{'networks':[{'id':'newer','projectid':'other','partitionid':'here','parentnetworkid':"
          "'super','prefixes':['2001:db8::/64'],'created':'2029-01-01T00:00:00Z'}]}");
    assert_contains(attempt(), "HalfFreedNetwork: network n is half freed");
    assert_int_equal(mock_read_stats(mock).writes, 0);
}

TEST(a_neighbours_half_freed_network_is_not_remembered_as_ours)
{
    merge("{'networks':[{'id':'n','projectid':'p','partitionid':'here','parentnetworkid':'s',"
          "'prefixes':['10.0.0.0/22'],'created':'2020-01-01T00:00:00Z'},"
          "{'id':'broken','projectid':'p','partitionid':'here','parentnetworkid':'s',"
          "'prefixes':['10.4.0.0/22'],'released_prefixes':['10.4.0.0/22']}]}");
    FAULT(.path = "/v1/network/find", .count = 1, .effect = MOCK_IGNORE_FILTER);
    assert_contains(attempt(), "HalfFreedNetwork");
    assert_true(exists(MOCK_NETWORK, "n"));
    assert_string_equal(attempt(), "");
    assert_false(exists(MOCK_NETWORK, "n"));
}

TEST(a_server_that_ignores_filters_costs_nobody_anything)
{
    merge("{'networks':[{'id':'x','projectid':'other','partitionid':'here','parentnetworkid':'s',"
          "'prefixes':['10.0.0.0/22'],'labels':{'" CLUSTER_ID_KEY "':'a'}}],"
          "'ips':[{'ipaddress':'" FIRST "','networkid':'internet','projectid':'other',"
          "'tags':['" OURS "']}],'machines':[{'id':'m','allocation':{'project':'p'}}]}");
    FAULT(.effect = MOCK_IGNORE_FILTER);
    assert_string_equal(attempt(), "");
    assert_int_equal(mock_read_stats(mock).writes, 0);
}

TEST(an_endpoint_that_falls_silent_is_not_waited_for_once_an_address)
{
    add_own_ips(50, "203.0.113.", "internet", "ephemeral");
    FAULT(.method = "GET", .effect = MOCK_HANG);
    const millis began = net.now;
    assert_contains(attempt(), "MetalUnreachable");
    assert_true(net.now - began < MINUTES(2));
}

TEST(a_silent_endpoint_gets_one_client_at_a_time_until_it_answers)
{
    FAULT(.effect = MOCK_HANG);
    assert_contains(attempt(), "MetalUnreachable");
    struct metal_client *probe = NULL, *second = NULL;
    struct error refusal;
    MUST(metal_client_open(&net.ctx, endpoints, metal_access, &probe, &err));
    assert_false(metal_client_open(&net.ctx, endpoints, metal_access, &second, &refusal));
    assert_contains(refusal.message, "stopped answering");
    mock_clear_faults(mock);
    MUST(metal_finish(FIND_IPS(probe, .project = "p"), NULL, &err));
    MUST(metal_client_open(&net.ctx, endpoints, metal_access, &second, &err));
}

TEST(the_signature_matches_metal_stacks_known_answer)
{
    assert_string_equal(
        metal_signature(arena, "metal-test-admin", "2019-05-29T09:26:39Z", "GET", ""),
        "dd864d767ca9eec0337727e6ae69a30c47fa1501d1df9c7f2c4caaa83cf2f9f3");
}

TEST(a_write_is_not_resent_when_a_reused_connection_dies)
{
    add_own_ips(1, "203.0.113.", "internet", "ephemeral");
    SCOPED_ARENA(scope);
    struct metal_access real = metal_access;
    struct mock_server *server = NULL;
    MUST(mock_server_start(scope, mock, &(struct mock_server_options){0}, &server, &err));
    real.endpoint = mock_server_url(server);
    const struct context ctx = context_new(scope);
    struct metal_client *client = NULL;
    struct error failure;
    MUST(metal_client_open(&ctx, endpoints, real, &client, &err));
    MUST(metal_finish(metal_get_ip(client, FIRST), NULL, &err));
    FAULT(.path = FREES, .count = 1, .effect = MOCK_DROP);
    assert_false(metal_finish(metal_free_ip(client, &(struct metal_ip){.address = FIRST}, 0), NULL,
                              &failure));
    assert_int_equal(requests_to(FREES FIRST), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_release_frees_untags_and_releases_and_a_second_one_writes_nothing),
        CASE(an_address_that_was_allocated_anew_is_not_written_on_the_old_plan),
        CASE(an_address_that_a_neighbour_began_to_share_is_untagged_instead),
        CASE(an_untag_keeps_a_tag_that_came_after_the_inventory),
        CASE(a_read_made_ahead_is_repeated_only_after_a_slow_write),
        CASE(a_look_that_arrives_late_is_repeated),
        CASE(a_second_look_that_is_much_later_than_the_first_is_repeated_too),
        CASE(a_pause_between_the_look_and_the_write_repeats_the_look),
        CASE(an_endpoint_that_is_always_slow_is_written_after_the_second_look),
        CASE(frees_go_one_at_a_time_in_a_network_and_eight_requests_at_once_in_all),
        CASE(the_node_network_does_not_wait_for_frees_in_another_network),
        CASE(two_teardowns_never_lose_each_others_untag),
        CASE(a_404_on_a_free_means_done),
        CASE(what_is_allocated_during_the_release_goes_too),
        CASE(a_pass_without_progress_ends_the_attempt),
        CASE(a_network_that_filled_after_the_inventory_is_never_probed_with_a_free),
        CASE(a_network_that_was_marked_after_the_inventory_is_kept),
        CASE(a_network_that_a_cluster_took_up_after_the_inventory_is_kept),
        CASE(a_network_whose_prefix_went_to_a_newer_one_is_not_released),
        CASE(a_neighbours_half_freed_network_is_not_remembered_as_ours),
        CASE(a_server_that_ignores_filters_costs_nobody_anything),
        CASE(an_endpoint_that_falls_silent_is_not_waited_for_once_an_address),
        CASE(a_silent_endpoint_gets_one_client_at_a_time_until_it_answers),
        CASE(the_signature_matches_metal_stacks_known_answer),
        CASE(a_write_is_not_resent_when_a_reused_connection_dies),
    };
    http_global_init();
    log_configure(LOG_LEVEL_OFF, LOG_FORMAT_TEXT);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
