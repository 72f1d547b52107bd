/* Single passes of the collector and the janitor, on a fake store. */
#include "base/metrics.h"
#include "collector/doubt.h"
#include "collector/janitor.h"
#include "collector/leftovers/leftovers.h"
#include "tests/support/driver_bench.h"
#include "tests/support/leftovers.h"

#define WINDOW HOURS(1)
#define TTL HOURS(24)

static struct leftovers leftovers;

static int set_up(void **state)
{
    driver_set_up(state);
    doubts_declare();
    leftovers = (struct leftovers){
        .actuator = &fake.actuator, .window = WINDOW, .interval = MINUTES(1), .most_writes = 100};
    return 0;
}

static void collect(void)
{
    SCOPED_CONTEXT(ctx, &net.ctx);
    leftovers_pass(&leftovers, &ctx);
    net.now += leftovers.interval;
}

static bool tidy(void)
{
    SCOPED_CONTEXT(ctx, &net.ctx);
    struct error err;
    return janitor_pass(&fake.actuator, leftovers.watch, &ctx, TTL, &err);
}

static struct record record_in(enum teardown_phase phase, const char *id)
{
    return (struct record){.target = target_with_id(id),
                           .state = {.phase = phase, .ended_at = net.now}};
}

static void store(struct record record)
{
    fake_kube_create(&kube, &teardown_records, record_encode(arena, &record.target, &record.state),
                     net.now);
}

static void abandon(const char *id, const char *address)
{
    store(record_in(PHASE_ABANDONED, id));
    add_address(address, id);
}

static long doubts(const char *reason)
{
    SCOPED_BUFFER(metrics);
    metrics_render(&metrics);
    return doubts_in(buffer_text(&metrics), reason);
}

static void assert_pass_doubts(const char *reason)
{
    const long before = doubts(reason);
    collect();
    assert_int_equal(doubts(reason), before + 1);
    assert_int_equal(metal_write_count(), 0);
}

static void assert_is_no_evidence(struct record record, const char *reason)
{
    store(record);
    add_address(FIRST, "a");
    assert_pass_doubts(reason);
    assert_int_equal(mock_read_stats(mock).requests, 0);
    fake_kube_delete(&kube, record_ref("a"), net.now);
}

static void refuse_free(const char *address)
{
    FAULT(.path = text_format(arena, FREES "%s", address), .status = 500);
}

TEST(a_record_turns_done_after_a_look_that_finds_nothing)
{
    abandon("a", FIRST);
    add_address(SECOND, "elsewhere");
    collect();
    assert_true(!exists(MOCK_IP, FIRST) && exists(MOCK_IP, SECOND));
    assert_string_equal(phase_of("a"), "Abandoned");
    collect();
    assert_string_equal(phase_of("a"), "Done");
}

TEST(a_done_record_is_looked_after_only_within_the_window)
{
    store(record_in(PHASE_DONE, "a"));
    add_address(FIRST, "a");
    collect();
    collect();
    assert_false(exists(MOCK_IP, FIRST));
    assert_string_equal(phase_of("a"), "Done");

    net.now += WINDOW;
    add_address(SECOND, "a");
    collect();
    assert_true(exists(MOCK_IP, SECOND));
}

TEST(an_open_record_is_left_to_its_teardown)
{
    store(record_in(PHASE_RELEASING, "a"));
    add_address(FIRST, "a");
    collect();
    assert_int_equal(kube.writes + mock_read_stats(mock).requests, 0);
}

TEST(a_doubtful_record_is_no_evidence)
{
    struct record record = record_in(PHASE_ABANDONED, "a");
    record.state.cluster_may_live = true;
    assert_is_no_evidence(record, "ClusterMayLive");

    record = record_in(PHASE_ABANDONED, "a");
    record.target.endpoint = "http://other.invalid";
    assert_is_no_evidence(record, "OtherEndpoint");

    record = record_in(PHASE_ABANDONED, "a");
    record.target.id_is_reusable = true;
    record.state.ended_at = 0;
    assert_is_no_evidence(record, "IncompleteRecord");
}

TEST(a_record_of_an_unknown_kind_is_no_evidence)
{
    struct record record = record_in(PHASE_ABANDONED, "a");
    record.target.source.kind = "Stranger";
    assert_is_no_evidence(record, "UnknownKind");
}

TEST(without_credentials_it_asks_nothing)
{
    fake.actuator.own_access = (struct metal_access){0};
    assert_is_no_evidence(record_in(PHASE_ABANDONED, "a"), "NoCredentials");
}

TEST(a_live_id_or_an_unsynced_cache_means_no_write)
{
    abandon("a", FIRST);
    fake.is_unsynced = true;
    assert_pass_doubts("CacheNotSynced");
    fake.is_unsynced = false;
    add_cluster("a");
    assert_pass_doubts("ClusterMayLive");
}

TEST(what_cannot_be_read_means_no_write)
{
    abandon("a", FIRST);
    kube.fault = (struct fake_kube_fault){.url_part = "/teardowns", .status = 500};
    assert_pass_doubts("ListFailed");
    kube.fault.status = 0;
    FAULT(.path = "/v1/machine", .status = 500);
    assert_pass_doubts("MetalUnreadable");
    assert_string_equal(phase_of("a"), "Abandoned");
}

TEST(keep_marks_and_the_skips_of_any_record_hold)
{
    put_ip(FIRST, "internet", "ephemeral", "'" OURS "','metal-teardown.dev/keep'");
    put_ip(SECOND, "internet", "ephemeral", "'" OURS "'");
    put_ip(THIRD, "internet", "ephemeral", "'" OURS "','" THEIRS "'");
    struct record record = record_in(PHASE_ABANDONED, "a");
    VECTOR_PUSH(arena, record.target.skips, (struct skip){SECOND, "in use"});
    VECTOR_PUSH(arena, record.target.skips, (struct skip){THIRD, "in use"});
    store(record);
    store(record_in(PHASE_ABANDONED, "b"));
    collect();
    collect();
    assert_string_equal(tags_of(FIRST), "metal-teardown.dev/keep");
    assert_int_equal(metal_write_count(), 1);
    assert_string_equal(phase_of("a"), "Abandoned");
}

static void add_address_created(const char *address, millis created)
{
    add_address(address, "a");
    merge(text_format(arena, "{'ips':[{'ipaddress':'%s','created':'%s'}]}", address,
                      time_format(arena, created)));
}

TEST(a_reusable_id_takes_only_what_is_older_than_the_records_end)
{
    struct record record = record_in(PHASE_ABANDONED, "a");
    record.target.id_is_reusable = true;
    store(record);
    add_address_created(FIRST, net.now - SECONDS(5));
    add_address_created(SECOND, net.now + SECONDS(5));
    collect();
    collect();
    assert_true(!exists(MOCK_IP, FIRST) && exists(MOCK_IP, SECOND));
    assert_string_equal(phase_of("a"), "Done");
}

TEST(a_pass_keeps_to_its_cap_and_lists_a_project_once)
{
    leftovers.most_writes = 2;
    abandon("a", FIRST);
    abandon("b", SECOND);
    abandon("c", THIRD);
    collect();
    assert_int_equal(metal_write_count(), 2);
    assert_int_equal(requests_to("/v1/ip/find"), 1);
    collect();
    assert_int_equal(mock_count(mock, MOCK_IP), 0);
}

TEST(a_pass_goes_on_past_failures_and_records_them)
{
    struct record unreadable = record_in(PHASE_ABANDONED, "unreadable");
    unreadable.target.project_id = "a-project";
    store(unreadable);
    FAULT(.body_contains = "a-project", .status = 500);
    abandon("a", FIRST);
    add_address(SECOND, "a");
    abandon("b", THIRD);
    refuse_free(FIRST);
    collect();
    assert_false(exists(MOCK_IP, SECOND) || exists(MOCK_IP, THIRD));
    assert_contains(json_print(arena, json_at(record_of("a"), "status.blockers")), FIRST);
}

TEST(writes_that_always_fail_do_not_use_up_every_cap)
{
    leftovers.most_writes = 1;
    abandon("a", FIRST);
    abandon("b", SECOND);
    refuse_free(FIRST);
    refuse_free(SECOND);
    add_address(THIRD, "a");
    add_address("203.0.113.4", "b");
    for (int i = 0; i < 4; i++)
        collect();
    assert_int_equal(mock_count(mock, MOCK_IP), 2);
}

TEST(an_address_taken_by_a_machine_as_it_went_is_not_missed)
{
    leftovers.window = 0;
    store(record_in(PHASE_ABANDONED, "a"));
    add_machine_of("a");
    collect();
    mock_remove(mock, MOCK_MACHINE, "m");
    collect();
    add_address(FIRST, "a");
    collect();
    assert_false(exists(MOCK_IP, FIRST));
}

TEST(a_dry_run_looks_and_writes_nothing)
{
    fake.actuator.dry_run = true;
    abandon("a", FIRST);
    collect();
    assert_true(mock_read_stats(mock).requests > 0);
    assert_int_equal(kube.writes + metal_write_count(), 0);
}

TEST(done_records_expire_and_abandoned_ones_stay)
{
    store(record_in(PHASE_DONE, "a"));
    store(record_in(PHASE_ABANDONED, "b"));
    net.now += TTL;
    assert_true(tidy());
    assert_non_null(record_of("a"));
    net.now += SECONDS(1);
    assert_true(tidy());
    assert_null(record_of("a"));
    assert_non_null(record_of("b"));
}

static bool shows(const char *sample)
{
    SCOPED_BUFFER(metrics);
    metrics_render(&metrics);
    return text_contains(buffer_text(&metrics), text_format(arena, "\n%s\n", sample));
}

TEST(abandoned_records_are_counted_by_each_whole_list)
{
    store(record_in(PHASE_DONE, "a"));
    store(record_in(PHASE_ABANDONED, "b"));
    store(record_in(PHASE_ABANDONED, "c"));
    assert_true(tidy());
    assert_true(shows("metal_teardown_abandoned_records 2"));
    fake_kube_delete(&kube, record_ref("c"), net.now);
    assert_true(tidy());
    assert_true(shows("metal_teardown_abandoned_records 1"));
    kube.fault = (struct fake_kube_fault){.url_part = "/teardowns", .status = 403};
    assert_false(tidy());
    assert_true(shows("metal_teardown_abandoned_records 1"));
}

TEST(the_janitor_closes_only_stripped_records_and_goes_on_past_a_failure)
{
    add_cluster("a");
    store(record_in(PHASE_RELEASING, "a"));
    store(record_in(PHASE_RELEASING, "b"));
    store(record_in(PHASE_RELEASING, "c"));
    kube.fault = (struct fake_kube_fault){.url_part = "/fakes/fakes/b", .status = 500};
    assert_false(tidy());
    assert_string_equal(phase_of("a"), "Releasing");
    assert_string_equal(phase_of("b"), "Releasing");
    assert_string_equal(phase_of("c"), "Abandoned");
}

TEST(the_janitor_takes_secrets_out_of_ended_records_only)
{
    add_cluster("c");
    const struct record records[] = {record_in(PHASE_DONE, "a"), record_in(PHASE_ABANDONED, "b"),
                                     record_in(PHASE_RELEASING, "c")};
    for (size_t i = 0; i < COUNT_OF(records); i++) {
        json *object = record_encode(arena, &records[i].target, &records[i].state);
        json_set_string(json_append_object(json_ensure_array(object, "status.steps")),
                        "definition.hooks.manifests", "{kind: Secret, stringData: {a: hunter2}}");
        fake_kube_create(&kube, &teardown_records, object, net.now);
    }
    assert_true(tidy());
    assert_false(text_contains(json_print(arena, record_of("a")), "hunter2"));
    assert_false(text_contains(json_print(arena, record_of("b")), "hunter2"));
    assert_contains(json_print(arena, record_of("c")), "hunter2");
    assert_string_equal(phase_of("a"), "Done");
    const size_t writes = kube.writes;
    assert_true(tidy());
    assert_int_equal(kube.writes, writes);
}

static struct record signed_as(struct record record, enum intervention_verb verb, const char *id)
{
    VECTOR_PUSH(arena, record.state.interventions, (struct intervention){.verb = verb, .id = id});
    return record;
}

TEST(cleanups_and_dismissed_records_are_passed_over_in_silence)
{
    struct record open = record_in(PHASE_ABANDONED, "a"), done = record_in(PHASE_DONE, "b");
    open.target.source.kind = done.target.source.kind = RECORD_CLEANUP_KIND;
    open.state.cluster_may_live = done.state.cluster_may_live = true;
    store(open);
    store(done);
    store(signed_as(record_in(PHASE_ABANDONED, "c"), INTERVENTION_DISMISS, NULL));
    add_address(FIRST, "a");
    add_address(SECOND, "c");
    const long before = doubts("ClusterMayLive");
    collect();
    assert_true(tidy());
    assert_int_equal(doubts("ClusterMayLive"), before);
    assert_int_equal(kube.writes + mock_read_stats(mock).requests, 0);
    assert_true(shows("metal_teardown_abandoned_records 1"));

    net.now += 2 * TTL;
    assert_true(tidy());
    assert_null(record_of("b"));
    assert_true(record_of("a") != NULL && record_of("c") != NULL);
}

TEST(a_restored_address_is_left_whole_and_keeps_its_record_done)
{
    put_ip(FIRST, "internet", "ephemeral", "'" OURS "','" KEEP_KEY "'");
    struct record record = signed_as(record_in(PHASE_DONE, "a"), INTERVENTION_RESTORE, FIRST);
    VECTOR_PUSH(arena, record.target.skips, (struct skip){FIRST, "restored"});
    store(record);
    collect();
    assert_int_equal(metal_write_count(), 0);
    assert_string_equal(phase_of("a"), "Done");
    net.now += 2 * TTL;
    assert_true(tidy());
    assert_non_null(record_of("a"));
}

static bool is_claimed(const char *id)
{
    return !text_is_empty(json_string(record_of(id), "status.collectingUntil"));
}

TEST(the_claim_lasts_only_while_the_collector_gets_somewhere)
{
    struct record skipping = record_in(PHASE_ABANDONED, "skipping");
    VECTOR_PUSH(arena, skipping.target.skips, (struct skip){FIRST, "in use"});
    skipping.state.collecting_until = net.now + HOURS(1);
    store(skipping);
    add_address(FIRST, "skipping");
    abandon("failing", SECOND);
    refuse_free(SECOND);
    abandon("working", THIRD);
    for (int i = 0; i < 3 && exists(MOCK_IP, THIRD); i++)
        collect();
    assert_false(is_claimed("skipping"));
    assert_false(is_claimed("failing"));
    assert_true(is_claimed("working"));
}

/* The notes stay as they are now, until the next call. */
static void watch_records(void)
{
    if (leftovers.watch == NULL) {
        leftovers.watch = notes_watch_new(arena, kube.client);
        leftovers.rests = rests_new(arena, leftovers.interval);
    }
    MUST(informer_list_once(leftovers.watch, &net.ctx, &err));
}

static struct record skipping(struct record record, const char *id)
{
    VECTOR_PUSH(arena, record.target.skips, (struct skip){id, "in use"});
    return record;
}

TEST(a_skip_that_the_watch_has_missed_holds)
{
    abandon("a", FIRST);
    add_address(SECOND, "a");
    watch_records();
    store(skipping(record_in(PHASE_RELEASING, "b"), FIRST));
    kube.fault = (struct fake_kube_fault){.url_part = "/teardowns?", .status = 500};
    assert_pass_doubts("ListFailed");
    kube.fault.status = 0;
    collect();
    assert_true(exists(MOCK_IP, FIRST) && !exists(MOCK_IP, SECOND));
}

TEST(a_list_that_answers_404_does_not_void_the_skips)
{
    abandon("a", FIRST);
    add_address(SECOND, "a");
    store(skipping(record_in(PHASE_RELEASING, "b"), FIRST));
    watch_records();
    kube.fault = (struct fake_kube_fault){.url_part = "/teardowns?", .status = 404};
    const long before = doubts("ListFailed");
    collect();
    assert_true(exists(MOCK_IP, FIRST) && exists(MOCK_IP, SECOND));
    assert_int_equal(doubts("ListFailed"), before + 1);
}

TEST(passes_with_nothing_to_write_list_no_records)
{
    store(skipping(record_in(PHASE_ABANDONED, "a"), FIRST));
    add_address(FIRST, "a");
    store(record_in(PHASE_ABANDONED, "b"));
    watch_records();
    kube.fault = (struct fake_kube_fault){.url_part = "/teardowns?", .status = 500};
    assert_true(tidy());
    collect();
    assert_string_equal(phase_of("b"), "Done");
}

TEST(the_janitor_deletes_on_the_word_of_the_record_and_not_of_its_note)
{
    store(record_in(PHASE_DONE, "a"));
    watch_records();
    json *patch = json_new_object(arena);
    json_set_string(patch, "status.phase", "Abandoned");
    fake_kube_patch(&kube, record_ref("a"), patch);
    net.now += 2 * TTL;
    assert_true(tidy());
    assert_non_null(record_of("a"));
}

static size_t looks_in(int passes)
{
    const size_t before = requests_to("/v1/ip/find");
    for (int i = 0; i < passes; i++) {
        watch_records();
        collect();
    }
    return requests_to("/v1/ip/find") - before;
}

/* Then the next look is as far off as it can be. */
static void rest_for_long(void)
{
    looks_in(2 * MOST_REST_PASSES);
    while (looks_in(1) == 0)
        continue;
}

TEST(an_unchanged_record_is_looked_at_less_and_less_often)
{
    store(record_in(PHASE_ABANDONED, "a"));
    add_machine_of("a");
    assert_int_equal(looks_in(2), 2);
    assert_in_range(looks_in(2 * MOST_REST_PASSES), 4, 8);
    assert_int_equal(looks_in(2 * MOST_REST_PASSES), 2);
    mock_remove(mock, MOCK_MACHINE, "m");
    looks_in(MOST_REST_PASSES + 1);
    assert_string_equal(phase_of("a"), "Done");
}

TEST(a_change_of_the_record_ends_its_rest)
{
    store(record_in(PHASE_ABANDONED, "a"));
    add_machine_of("a");
    rest_for_long();
    json *patch = json_new_object(arena);
    json_set_string(patch, "metadata.annotations.look", "again");
    fake_kube_patch(&kube, record_ref("a"), patch);
    assert_int_equal(looks_in(1), 1);
}

TEST(the_end_of_a_skip_in_another_record_ends_a_rest)
{
    abandon("a", FIRST);
    store(skipping(record_in(PHASE_RELEASING, "b"), FIRST));
    rest_for_long();
    fake_kube_delete(&kube, record_ref("b"), net.now);
    looks_in(1);
    assert_false(exists(MOCK_IP, FIRST));
}

TEST(a_cluster_that_goes_ends_a_rest)
{
    abandon("a", FIRST);
    add_cluster("a");
    looks_in(2 * MOST_REST_PASSES);
    for (const long before = doubts("ClusterMayLive"); doubts("ClusterMayLive") == before;)
        looks_in(1);
    const long before = doubts("ClusterMayLive");
    looks_in(1);
    assert_int_equal(doubts("ClusterMayLive"), before);
    fake_provider_patch(&fake, "a", "{'metadata':{'finalizers':null}}");
    fake_kube_delete(&kube, FAKE_REF("a"), net.now);
    fake_provider_sync(&fake);
    looks_in(1);
    assert_false(exists(MOCK_IP, FIRST));
}

TEST(a_record_does_not_rest_after_a_failure)
{
    store(record_in(PHASE_ABANDONED, "a"));
    add_machine_of("a");
    rest_for_long();
    FAULT(.path = "/v1/machine", .status = 403);
    while (looks_in(1) == 0)
        continue;
    assert_int_equal(looks_in(3), 3);
}

TEST(a_network_that_the_record_does_not_know_is_seen_with_all_its_addresses)
{
    add_node_network();
    strings_add(arena, &fake.used_networks, "n");
    put_ip("10.0.0.5", "n", "ephemeral", "");
    store(record_in(PHASE_ABANDONED, "a"));
    add_machine_of("a");
    assert_int_equal(looks_in(1), 2);
    /* Now the record names the network. */
    assert_int_equal(looks_in(1), 1);
}

#define COLLECTOR_CASE(name) cmocka_unit_test_setup_teardown(name, set_up, release_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        COLLECTOR_CASE(a_record_turns_done_after_a_look_that_finds_nothing),
        COLLECTOR_CASE(a_done_record_is_looked_after_only_within_the_window),
        COLLECTOR_CASE(an_open_record_is_left_to_its_teardown),
        COLLECTOR_CASE(a_doubtful_record_is_no_evidence),
        COLLECTOR_CASE(a_record_of_an_unknown_kind_is_no_evidence),
        COLLECTOR_CASE(without_credentials_it_asks_nothing),
        COLLECTOR_CASE(a_live_id_or_an_unsynced_cache_means_no_write),
        COLLECTOR_CASE(what_cannot_be_read_means_no_write),
        COLLECTOR_CASE(keep_marks_and_the_skips_of_any_record_hold),
        COLLECTOR_CASE(a_reusable_id_takes_only_what_is_older_than_the_records_end),
        COLLECTOR_CASE(a_pass_keeps_to_its_cap_and_lists_a_project_once),
        COLLECTOR_CASE(a_pass_goes_on_past_failures_and_records_them),
        COLLECTOR_CASE(writes_that_always_fail_do_not_use_up_every_cap),
        COLLECTOR_CASE(an_address_taken_by_a_machine_as_it_went_is_not_missed),
        COLLECTOR_CASE(a_dry_run_looks_and_writes_nothing),
        COLLECTOR_CASE(done_records_expire_and_abandoned_ones_stay),
        COLLECTOR_CASE(abandoned_records_are_counted_by_each_whole_list),
        COLLECTOR_CASE(the_janitor_takes_secrets_out_of_ended_records_only),
        COLLECTOR_CASE(the_janitor_closes_only_stripped_records_and_goes_on_past_a_failure),
        COLLECTOR_CASE(cleanups_and_dismissed_records_are_passed_over_in_silence),
        COLLECTOR_CASE(a_restored_address_is_left_whole_and_keeps_its_record_done),
        COLLECTOR_CASE(the_claim_lasts_only_while_the_collector_gets_somewhere),
        COLLECTOR_CASE(a_skip_that_the_watch_has_missed_holds),
        COLLECTOR_CASE(a_list_that_answers_404_does_not_void_the_skips),
        COLLECTOR_CASE(passes_with_nothing_to_write_list_no_records),
        COLLECTOR_CASE(the_janitor_deletes_on_the_word_of_the_record_and_not_of_its_note),
        COLLECTOR_CASE(an_unchanged_record_is_looked_at_less_and_less_often),
        COLLECTOR_CASE(a_change_of_the_record_ends_its_rest),
        COLLECTOR_CASE(the_end_of_a_skip_in_another_record_ends_a_rest),
        COLLECTOR_CASE(a_cluster_that_goes_ends_a_rest),
        COLLECTOR_CASE(a_record_does_not_rest_after_a_failure),
        COLLECTOR_CASE(a_network_that_the_record_does_not_know_is_seen_with_all_its_addresses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
