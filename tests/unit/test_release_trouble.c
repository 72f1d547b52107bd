/* The release on a bad day: outages, refusals, hangs, rivals for a network, and crashes. */
#include "actuator/record/record.h"
#include "base/log.h"
#include "tests/support/release_bench.h"

#define PAUSED "FreesPaused: frees at " VIRTUAL_ENDPOINT " are paused"

static size_t frees(void)
{
    size_t count = 0;
    const struct mock_log log = mock_read_log(mock, arena);
    FOR_EACH (entry, log)
        count += text_has_prefix(entry->path, FREES);
    return count;
}

static const char *with_outcome(const struct record_status *state, enum resource_outcome outcome)
{
    struct strings ids = {0};
    FOR_EACH (entry, state->ledger.resources)
        if (entry->outcome == outcome)
            VECTOR_PUSH(arena, ids, entry->id);
    return strings_join(arena, ids, " ");
}

static void assert_ends_well(void)
{
    mock_clear_faults(mock);
    net.now += MINUTES(1);
    assert_string_equal(attempt(), "");
    assert_int_equal(mock_count(mock, MOCK_IP), 0);
    assert_int_equal(status_final_phase(&progress), PHASE_DONE);
}

static const char *neighbours_attempt(void)
{
    put_ip("203.0.113.200", "internet", "ephemeral", "'" THEIRS "'");
    return attempt_as(&net, "b", &(struct record_status){0});
}

static void outage_strands_one(enum mock_ipam ipam)
{
    add_own_ips(20, "203.0.113.", "internet", "ephemeral");
    FAULT(.path = FREES, .skip = 2, .count = 1, .effect = MOCK_IPAM_OUTAGE, .ipam = ipam,
          .delay = SECONDS(20));
    const char *blockers = attempt();
    assert_contains(blockers, "possibly stranded");
    assert_lacks(blockers, "{");
    for (int retry = 0; retry < 30 && attempt()[0] != '\0'; retry++)
        net.now += SECONDS(1);
    assert_int_equal(mock_count(mock, MOCK_IP), 0);
    assert_int_equal(mock_count(mock, MOCK_STRANDED), 1);
    assert_true(exists(MOCK_STRANDED, with_outcome(&progress, OUTCOME_POSSIBLY_STRANDED)));
    assert_int_equal(status_final_phase(&progress), PHASE_ABANDONED);
}

TEST(an_outage_of_ipams_database_strands_one_address_and_says_which)
{
    outage_strands_one(MOCK_IPAM_DATABASE_DOWN);
}

TEST(an_outage_of_ipam_strands_one_address_and_says_which)
{
    outage_strands_one(MOCK_IPAM_DOWN);
}

TEST(no_free_is_sent_into_an_outage_even_without_a_network)
{
    add_own_ips(3, "203.0.113.", "internet", "ephemeral");
    mock_set_ipam(mock, MOCK_IPAM_DATABASE_DOWN);
    assert_contains(attempt(), "no address is freed until IPAM answers");
    assert_int_equal(frees(), 0);
    mock_set_ipam(mock, MOCK_IPAM_UP);
    assert_string_equal(attempt(), "");
}

TEST(a_network_that_an_outage_hides_is_not_half_freed)
{
    add_node_network();
    add_own_ips(1, "203.0.113.", "internet", "static");
    for (enum mock_ipam ipam = MOCK_IPAM_DOWN; ipam <= MOCK_IPAM_DATABASE_DOWN; ipam++) {
        mock_set_ipam(mock, ipam);
        const char *blockers = attempt();
        assert_contains(blockers, "MetalError");
        assert_lacks(blockers, "HalfFreed");
    }
    assert_int_equal(mock_read_stats(mock).writes, 0);
}

TEST(an_address_that_is_merely_refused_stops_no_other_and_leaves_no_doubt)
{
    add_own_ips(3, "203.0.113.", "internet", "ephemeral");
    FAULT(.path = FREES FIRST, .status = 500);
    assert_contains(attempt(), "MetalError: freeing IP " FIRST);
    assert_int_equal(requests_to(FREES FIRST), 1);
    assert_int_equal(requests_to("/v1/ip/" FIRST), 2);
    assert_int_equal(mock_count(mock, MOCK_IP), 1);
    mock_remove(mock, MOCK_IP, FIRST);
    assert_ends_well();
}

TEST(a_refusal_while_ipam_is_down_pauses_every_teardown)
{
    add_own_ips(3, "203.0.113.", "internet", "ephemeral");
    FAULT(.path = FREES FIRST, .status = 500);
    FAULT(.path = "/v1/network/internet", .skip = 1, .count = 1, .status = 422);
    attempt();
    assert_contains(neighbours_attempt(), PAUSED);
    assert_int_equal(frees(), 1);
}

TEST(an_address_that_vanishes_after_a_failed_free_is_possibly_stranded)
{
    add_own_ips(2, "203.0.113.", "internet", "ephemeral");
    FAULT(.path = FREES FIRST, .status = 500, .after = true);
    assert_contains(attempt(),
                    "IP " FIRST " vanished after a failed free and is possibly stranded");
    assert_int_equal(frees(), 1);
}

TEST(the_pause_holds_for_all_and_grows_while_strandings_repeat)
{
    add_own_ips(4, "203.0.113.", "internet", "ephemeral");
    FAULT(.path = FREES, .effect = MOCK_STRAND);
    for (size_t strandings = 1; strandings <= 3; strandings++) {
        attempt();
        assert_int_equal(frees(), strandings);
        net.now += (SECONDS(5) << (strandings - 1)) - SECONDS(1);
        assert_contains(neighbours_attempt(), PAUSED ": a free has possibly stranded");
        net.now += SECONDS(1);
    }
    assert_int_equal(mock_count(mock, MOCK_STRANDED), 3);
}

TEST(after_a_timeout_the_network_gets_no_other_free_and_the_address_goes_last)
{
    add_own_ips(3, "203.0.113.", "internet", "ephemeral");
    FAULT(.path = FREES FIRST, .effect = MOCK_HANG);
    const char *blockers = attempt();
    assert_contains(blockers, "MetalUnreachable: freeing IP " FIRST);
    assert_contains(blockers, "if the address vanishes now, it is possibly stranded");
    assert_int_equal(frees(), 1);
    assert_string_equal(with_outcome(&progress, OUTCOME_UNCONFIRMED), FIRST);
    net.now += MINUTES(1);
    attempt();
    assert_int_equal(mock_count(mock, MOCK_IP), 1);
    assert_ends_well();
}

TEST(an_unconfirmed_address_that_became_anothers_is_not_stranded)
{
    add_own_ips(1, "203.0.113.", "internet", "ephemeral");
    FAULT(.path = FREES, .effect = MOCK_DROP);
    attempt();
    merge("{'ips':[{'ipaddress':'" FIRST "','tags':['" THEIRS "']}]}");
    assert_string_equal(attempt(), "");
    assert_int_equal(status_final_phase(&progress), PHASE_DONE);
}

TEST(a_401_a_403_or_a_429_leaves_no_doubt)
{
    static const int statuses[] = {401, 403, 429};
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        add_own_ips(1, "203.0.113.", "internet", "ephemeral");
        FAULT(.path = FREES, .status = statuses[i]);
        FAULT(.path = "/v1/ip/" FIRST, .skip = 1, .status = statuses[i]);
        assert_contains(attempt(), "freeing IP " FIRST);
        mock_remove(mock, MOCK_IP, FIRST);
        assert_ends_well();
    }
}

TEST(a_429_stops_all_requests_until_retry_after)
{
    add_own_ips(50, "203.0.113.", "internet", "ephemeral");
    FAULT(.path = FREES, .count = 1, .status = 429, .retry_after = 20);
    assert_contains(attempt(), "429");
    const size_t requests = mock_read_stats(mock).requests;
    net.now += SECONDS(19);
    assert_contains(attempt(), "asked for fewer requests");
    assert_int_equal(mock_read_stats(mock).requests, requests);
    assert_int_equal(frees(), 1);
    net.now += SECONDS(1);
    assert_string_equal(attempt(), "");
}

TEST(a_proxys_200_is_a_failure)
{
    add_node_network();
    add_own_ips(1, "203.0.113.", "internet", "ephemeral");
    put_ip(SECOND, "internet", "static", "'" OURS "'");
    FAULT(.method = "DELETE", .status = 200, .body = "<html>Log in</html>");
    FAULT(.method = "POST", .body_contains = SECOND, .status = 200, .body = "{}");
    assert_contains(attempt(), "a body that is not metal-api's answer");
    assert_int_equal(mock_read_stats(mock).writes, 3);
    assert_string_equal(with_outcome(&progress, OUTCOME_DONE), "");
}

static const char *rivals_blockers;
static millis rival_waited;

/* The rival runs on a clock of its own, for which our free never ends. */
static void run_rival_during_our_free(struct virtual_net *on, const struct http_request *request)
{
    struct virtual_net other;
    if (!request->writes)
        return;
    on->before_request = NULL;
    virtual_net_init(&other, arena, mock, on->now);
    put_ip("203.0.113.200", "internet", "ephemeral", "'" THEIRS "'");
    rivals_blockers = attempt_as(&other, "b", &(struct record_status){0});
    rival_waited = other.now - on->now;
}

TEST(a_rival_waits_for_its_turn_in_a_network_but_not_for_long)
{
    add_own_ips(1, "203.0.113.", "internet", "ephemeral");
    net.before_request = run_rival_during_our_free;
    assert_string_equal(attempt(), "");
    assert_contains(rivals_blockers, PAUSED ": those of another teardown");
    assert_int_equal(frees(), 1);
    assert_in_range(rival_waited, SECONDS(4), SECONDS(6));
}

TEST(once_a_free_has_hung_nobody_waits_behind_the_next)
{
    add_own_ips(1, "203.0.113.", "internet", "ephemeral");
    FAULT(.path = FREES, .effect = MOCK_HANG);
    attempt();
    net.now += MINUTES(1);
    net.before_request = run_rival_during_our_free;
    attempt();
    assert_contains(rivals_blockers, PAUSED);
    assert_in_range(rival_waited, 0, 200);
}

TEST(a_gateway_that_gives_up_on_a_free_is_a_hang_too)
{
    struct metal_client *client = NULL;
    add_own_ips(1, "203.0.113.", "internet", "ephemeral");
    MUST(metal_client_open(&net.ctx, endpoints, metal_access, &client, &err));
    mock_set_latency(mock, SECONDS(6));
    FAULT(.path = FREES, .status = 504, .body = "<html>");
    attempt();
    assert_true(endpoint_frees(metal_client_visit(client)).hang);
    assert_string_equal(with_outcome(&progress, OUTCOME_UNCONFIRMED), FIRST);
}

TEST(frees_that_have_hung_are_retried_by_one_teardown_at_a_time)
{
    struct resource_lock another;
    add_own_ips(1, "203.0.113.", "internet", "ephemeral");
    FAULT(.path = FREES, .effect = MOCK_DROP);
    attempt();
    net.now += MINUTES(1);
    assert_true(resource_lock_try(locks, VIRTUAL_ENDPOINT, "frees that have hung", &another));
    assert_contains(attempt(), PAUSED ": another teardown is retrying");
    resource_lock_unlock(&another);
    assert_ends_well();
}

TEST(a_failed_release_makes_everyone_ask_ipam_again)
{
    struct metal_client *client = NULL;
    add_node_network();
    MUST(metal_client_open(&net.ctx, endpoints, metal_access, &client, &err));
    FAULT(.path = "/v1/network/free/", .status = 422);
    assert_contains(attempt(), "releasing network n");
    assert_int_equal(endpoint_frees(metal_client_visit(client)).troubles, 1);
}

TEST(a_lock_holds_for_one_endpoint)
{
    struct resource_lock here, elsewhere, again;
    assert_true(resource_lock_try(locks, "http://one", FIRST, &here));
    assert_true(resource_lock_try(locks, "http://other", FIRST, &elsewhere));
    assert_false(resource_lock_try(locks, "http://one", FIRST, &again));
}

static int wakes;

static void count_wake(struct transport *transport)
{
    (void)transport;
    wakes++;
}

TEST(a_lock_that_goes_wakes_those_behind_it_in_its_line)
{
    struct transport waiter = {.wake = count_wake};
    struct resource_lock first, second, third, elsewhere;
    resource_lock_request(locks, "http://one", FIRST, &waiter, &first);
    resource_lock_request(locks, "http://one", FIRST, &waiter, &second);
    resource_lock_request(locks, "http://other", FIRST, &waiter, &elsewhere);
    resource_lock_request(locks, "http://one", FIRST, &waiter, &third);
    resource_lock_unlock(&second);
    assert_int_equal(wakes, 1);
    assert_int_equal(resource_lock_place(&third).ahead, 1);
}

static void shut_down_during_a_free(struct virtual_net *on, const struct http_request *request)
{
    (void)request;
    if (frees() == 2)
        cancellation_trigger(on->ctx.cancellation);
}

TEST(a_shutdown_lets_a_sent_free_finish)
{
    add_own_ips(3, "203.0.113.", "internet", "ephemeral");
    FAULT(.path = FREES SECOND, .effect = MOCK_DELAY, .delay = SECONDS(3));
    net.ctx.cancellation = cancellation_new(arena);
    net.before_request = shut_down_during_a_free;
    assert_contains(attempt(), "Interrupted");
    assert_string_equal(with_outcome(&progress, OUTCOME_DONE), FIRST " " SECOND);
    assert_string_equal(with_outcome(&progress, OUTCOME_UNCONFIRMED), "");
}

/* Keeps what a record would, until the process is "killed" just after a free has left. */
#define RECORDED ((struct target){.source = {"", "", "n", "a", "u"}})
static const json *stored;
static size_t saves_left;

static bool store(struct checkpoint *self, const struct context *ctx, struct error *err)
{
    (void)self, (void)ctx, (void)err;
    if (saves_left > 0) {
        saves_left--;
        stored = record_encode(arena, &RECORDED, &progress);
    }
    return true;
}

static void attempt_and_lose_all_but(size_t saves)
{
    static struct checkpoint storing = {store};
    checkpoint = &storing;
    saves_left = saves;
    attempt();
    progress = record_decode(arena, stored).state;
    checkpoint = NULL;
    net.now += MINUTES(1);
}

TEST(a_stranding_is_saved_at_once)
{
    add_own_ips(3, "203.0.113.", "internet", "ephemeral");
    FAULT(.path = FREES SECOND, .effect = MOCK_STRAND);
    attempt_and_lose_all_but(2);
    assert_string_equal(with_outcome(&progress, OUTCOME_POSSIBLY_STRANDED), SECOND);
}

TEST(a_crash_right_after_a_stranding_free_still_reports_that_address_alone)
{
    add_own_ips(5, "203.0.113.", "internet", "ephemeral");
    FAULT(.path = FREES THIRD, .effect = MOCK_STRAND);
    attempt_and_lose_all_but(1);
    FAULT(.path = "/v1/ip/" THIRD, .count = 1, .status = 500);
    assert_contains(attempt(), "finding out whether the free of " THIRD);
    assert_int_equal(frees(), 3);
    assert_contains(attempt(), "possibly stranded");
    assert_string_equal(with_outcome(&progress, OUTCOME_POSSIBLY_STRANDED), THIRD);
    assert_contains(json_print(arena, record_encode(arena, &RECORDED, &progress)),
                    "passes to " SECOND ", then " FIRST);
    assert_int_equal(frees(), 3);
    net.now += MINUTES(1);
    assert_string_equal(attempt(), "");
    assert_int_equal(mock_count(mock, MOCK_IP), 0);
}

TEST(a_crash_after_frees_that_worked_raises_no_alarm)
{
    add_node_network();
    add_own_ips(2, "10.0.0.", "n", "ephemeral");
    add_own_ips(3, "203.0.113.", "internet", "ephemeral");
    attempt_and_lose_all_but(1);
    assert_ends_well();
}

TEST(a_large_release_is_announced_in_batches)
{
    add_own_ips(200, "203.0.113.", "internet", "ephemeral");
    attempt_and_lose_all_but(2);
    size_t announced = 0;
    FOR_EACH (entry, progress.ledger.resources)
        announced += entry->is_announced;
    assert_int_equal(announced, 64);
    assert_int_equal(mock_count(mock, MOCK_IP), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(an_outage_of_ipams_database_strands_one_address_and_says_which),
        CASE(an_outage_of_ipam_strands_one_address_and_says_which),
        CASE(no_free_is_sent_into_an_outage_even_without_a_network),
        CASE(a_network_that_an_outage_hides_is_not_half_freed),
        CASE(an_address_that_is_merely_refused_stops_no_other_and_leaves_no_doubt),
        CASE(a_refusal_while_ipam_is_down_pauses_every_teardown),
        CASE(an_address_that_vanishes_after_a_failed_free_is_possibly_stranded),
        CASE(the_pause_holds_for_all_and_grows_while_strandings_repeat),
        CASE(after_a_timeout_the_network_gets_no_other_free_and_the_address_goes_last),
        CASE(an_unconfirmed_address_that_became_anothers_is_not_stranded),
        CASE(a_401_a_403_or_a_429_leaves_no_doubt),
        CASE(a_429_stops_all_requests_until_retry_after),
        CASE(a_proxys_200_is_a_failure),
        CASE(a_rival_waits_for_its_turn_in_a_network_but_not_for_long),
        CASE(once_a_free_has_hung_nobody_waits_behind_the_next),
        CASE(a_gateway_that_gives_up_on_a_free_is_a_hang_too),
        CASE(frees_that_have_hung_are_retried_by_one_teardown_at_a_time),
        CASE(a_failed_release_makes_everyone_ask_ipam_again),
        CASE(a_lock_holds_for_one_endpoint),
        CASE(a_lock_that_goes_wakes_those_behind_it_in_its_line),
        CASE(a_shutdown_lets_a_sent_free_finish),
        CASE(a_stranding_is_saved_at_once),
        CASE(a_crash_right_after_a_stranding_free_still_reports_that_address_alone),
        CASE(a_crash_after_frees_that_worked_raises_no_alarm),
        CASE(a_large_release_is_announced_in_batches),
    };
    log_configure(LOG_LEVEL_OFF, LOG_FORMAT_TEXT);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
