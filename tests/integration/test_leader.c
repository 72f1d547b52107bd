/* Leader election and the heartbeat, between real processes. */
#include "controller/leader.h"
#include "tests/support/harness.h"

#define SHORT_LEASE                                          \
    "--leader-election --leader-election-lease-duration=3s " \
    "--leader-election-renew-deadline=2s --leader-election-retry-period=200ms"
/* Far beyond a test's patience, so only a release can explain a takeover. */
#define LONG_LEASE "--leader-election --leader-election-lease-duration=1h"
#define MASTER_STATUS "leader_election_master_status{name=\"" LEADER_DEFAULT_LEASE "\"} "
#define ELECTION KUBE_REF(&kube_leases, CHART_NAMESPACE, LEADER_DEFAULT_LEASE)
#define HEARTBEAT KUBE_REF(&kube_leases, CHART_NAMESPACE, HEARTBEAT_LEASE)

static struct lease lease_at(struct world *world, struct kube_ref ref)
{
    struct lease lease;
    MUST(lease_read(&world->ctx, world->admin, ref, &lease, &err));
    return lease;
}

static void give_lease_to_stranger(struct world *world, int seconds, const char *renewed)
{
    apply_objects(world, TEXT(world,
                              "{apiVersion: coordination.k8s.io/v1, kind: Lease,"
                              " metadata: {namespace: %s, name: %s},"
                              " spec: {holderIdentity: stranger, leaseDurationSeconds: %d,"
                              " renewTime: '%s-01-01T00:00:00.000000Z'}}",
                              CHART_NAMESPACE, LEADER_DEFAULT_LEASE, seconds, renewed));
}

static bool leads(const struct controller_process *controller)
{
    return text_contains(controller_metrics(controller), MASTER_STATUS "1\n");
}

static struct controller_process *start_leader(struct world *world, const char *flags)
{
    struct controller_process *controller = start_controller(world, flags);
    EVENTUALLY(leads(controller));
    return controller;
}

static struct controller_process *start_standby(struct world *world, const char *flags)
{
    struct controller_process *controller = start_controller(world, flags);
    EVENTUALLY(text_contains(controller_log(controller), "standing by"));
    assert_contains(controller_metrics(controller), MASTER_STATUS "0\n");
    return controller;
}

/* Once ready, a standby reads nothing but the lease. The first read may have begun earlier, and
 * the third shows that it has acted on the second. */
static void await_look_at_lease(const struct controller_process *standby)
{
    const char *reads = "rest_client_requests_total{code=\"200\",method=\"GET\"";
    const double wanted = metric_sum(standby, reads) + 3;
    EVENTUALLY(leads(standby) || metric_sum(standby, reads) >= wanted);
}

static void sigterm_hands_over_without_waiting_for_the_lease(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    struct controller_process *leader = start_leader(world, LONG_LEASE);
    struct controller_process *standby = start_standby(world, LONG_LEASE);

    stop_controller(leader);

    EVENTUALLY(leads(standby));
    assert_int_equal(lease_at(world, ELECTION).transitions, 1);
    delete_shoot(shoot);
    await_torn_down(shoot);
    stop_controller(standby);
    assert_string_equal(lease_at(world, ELECTION).holder, "");
    assert_int_equal(lease_at(world, ELECTION).duration, SECONDS(1));
}

static void a_standby_writes_nothing_and_leaves_the_lease_alone(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    delete_shoot(shoot);
    give_lease_to_stranger(world, 3600, "2001");
    const char *version = lease_at(world, ELECTION).version;

    struct controller_process *standby = start_standby(world, SHORT_LEASE);

    await_look_at_lease(standby);
    stop_controller(standby);
    assert_int_equal(mock_read_stats(world->mock).requests, 0);
    assert_contains(controller_log(standby), "held by stranger");
    assert_string_equal(lease_at(world, ELECTION).version, version);
    assert_false(lease_at(world, HEARTBEAT).exists);
}

static void the_standby_finishes_for_a_killed_leader_and_frees_nothing_twice(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    const struct strings addresses =
        STRINGS(shoot->address, ADD_IP(world, .tags = STRINGS(service_tag(shoot, "b"))),
                ADD_IP(world, .tags = STRINGS(service_tag(shoot, "c"))));
    /* The second free takes effect, and the leader never hears of it. */
    int hold = ADD_FAULT(world, .path = "/v1/ip/free/", .skip = 1, .count = 1, .effect = MOCK_HOLD,
                         .after = true);
    struct controller_process *leader = start_leader(world, SHORT_LEASE);
    struct controller_process *standby = start_standby(world, SHORT_LEASE);
    delete_shoot(shoot);
    EVENTUALLY(mock_fault_hits(world->mock, hold) > 0 && mock_count(world->mock, MOCK_IP) == 1);

    process_signal(leader->process, SIGKILL);

    assert_int_equal(await_exit(leader), 128 + SIGKILL);
    mock_remove_fault(world->mock, hold);
    await_torn_down(shoot);
    assert_true(leads(standby));
    FOR_EACH (address, addresses) {
        assert_false(has_ip(world, *address));
        assert_int_equal(writes_naming(world, *address), 1);
    }
    assert_int_equal(writes_naming(world, shoot->network), 1);
}

/* Returns the fault that holds the teardown at its last reads before it frees. */
static int hold_before_the_free(struct shoot *shoot)
{
    struct world *world = shoot->world;
    int hold = ADD_FAULT(world, .method = "GET", .effect = MOCK_HOLD);
    delete_shoot(shoot);
    EVENTUALLY(mock_fault_hits(world->mock, hold) > 0);
    return hold;
}

static void a_displaced_leader_exits_and_leaves_the_lease_to_its_holder(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    struct controller_process *leader = start_leader(world, SHORT_LEASE);
    hold_before_the_free(shoot);

    give_lease_to_stranger(world, 3600, "2001");

    assert_int_equal(await_exit(leader), 1);
    assert_contains(controller_log(leader), "now held by stranger");
    assert_lacks(controller_log(leader), "not renewed within");
    assert_string_equal(lease_at(world, ELECTION).holder, "stranger");
    assert_lost_nothing(shoot);
}

static void a_leader_that_cannot_renew_exits(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    struct controller_process *leader = start_leader(world, SHORT_LEASE);
    hold_before_the_free(shoot);

    apply_objects(world,
                  TEXT(world,
                       "{apiVersion: admissionregistration.k8s.io/v1,"
                       " kind: ValidatingWebhookConfiguration, metadata: {name: no-renewals},"
                       " webhooks: [{name: leases.example.org, sideEffects: None,"
                       " admissionReviewVersions: [v1], clientConfig: {url: 'https://%s'},"
                       " namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}},"
                       " rules: [{apiGroups: [coordination.k8s.io], apiVersions: [v1],"
                       " operations: [UPDATE], resources: [leases]}]}]}",
                       reserve_address(world->arena), CHART_NAMESPACE));

    assert_int_equal(await_exit(leader), 1);
    assert_contains(controller_log(leader), "not renewed within 2s");
    assert_lost_nothing(shoot);
}

static void a_leader_that_wakes_after_its_time_writes_nothing_more(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    struct controller_process *leader = start_leader(world, SHORT_LEASE);
    int hold = hold_before_the_free(shoot);

    process_signal(leader->process, SIGSTOP);
    mock_remove_fault(world->mock, hold);
    /* Time is the subject: the renew deadline passes while the leader is stopped. */
    THROUGHOUT(2100, metal_writes(world) == 0);
    const char *version = lease_at(world, ELECTION).version;
    process_signal(leader->process, SIGCONT);

    assert_int_equal(await_exit(leader), 1);
    assert_lost_nothing(shoot);
    assert_string_equal(lease_at(world, ELECTION).version, version);
}

static void a_leader_outlives_edits_to_its_lease_and_its_deletion(struct world *world)
{
    struct controller_process *leader = start_leader(world, SHORT_LEASE);
    const char *holder = lease_at(world, ELECTION).holder;

    patch_object(world, ELECTION, "{metadata: {labels: {a: b}}}");
    const millis renewed = lease_at(world, ELECTION).renewed;
    EVENTUALLY(lease_at(world, ELECTION).renewed != renewed);
    delete_object(world, ELECTION);

    EVENTUALLY(text_equal(lease_at(world, ELECTION).holder, holder));
    assert_true(leads(leader));
}

static void a_holder_with_a_wrong_clock_keeps_the_lease_only_while_it_renews(struct world *world)
{
    give_lease_to_stranger(world, 3600, "2001");
    struct controller_process *standby = start_standby(world, SHORT_LEASE);
    await_look_at_lease(standby);
    assert_false(leads(standby));

    give_lease_to_stranger(world, 1, "2201");

    EVENTUALLY(leads(standby));
    assert_int_equal(lease_at(world, ELECTION).duration, SECONDS(3));
}

static void the_leader_sends_gardeners_heartbeat(struct world *world)
{
    const millis before = context_wall(&world->ctx);
    struct controller_process *first = start_leader(world, LONG_LEASE);
    EVENTUALLY(lease_at(world, HEARTBEAT).exists);
    const struct lease beat = lease_at(world, HEARTBEAT);
    assert_string_equal(beat.holder, "metal-teardown");
    assert_int_equal(beat.duration, SECONDS(30));
    assert_in_range(beat.renewed, before, context_wall(&world->ctx));

    stop_controller(first);
    start_leader(world, LONG_LEASE);

    EVENTUALLY(lease_at(world, HEARTBEAT).renewed > beat.renewed);
}

static void a_dry_run_takes_no_lease_and_writes_nothing(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    delete_shoot(shoot);
    const json *before = get_object(world, shoot->infrastructure);

    struct controller_process *controller = start_controller(world, LONG_LEASE " --dry-run");

    EVENTUALLY(text_contains(controller_log(controller), shoot->namespace));
    stop_controller(controller);
    assert_false(lease_at(world, ELECTION).exists);
    assert_false(lease_at(world, HEARTBEAT).exists);
    assert_lost_nothing(shoot);
    assert_string_equal(
        json_string(get_object(world, shoot->infrastructure), "metadata.resourceVersion"),
        json_string(before, "metadata.resourceVersion"));
}

static struct leader *new_borrower(struct world *world)
{
    return leader_new(world->arena, world->admin,
                      (struct leader_options){.namespace = CHART_NAMESPACE,
                                              .name = LEADER_DEFAULT_LEASE,
                                              .role = "borrower",
                                              .timing = LEADER_DEFAULT_TIMING});
}

static void a_short_lived_program_is_refused_a_live_lease(struct world *world)
{
    struct leader *borrower = new_borrower(world);
    struct controller_process *leader = start_leader(world, SHORT_LEASE);
    struct error refusal = {0};

    assert_false(leader_try_acquire(borrower, &world->ctx, HOURS(1), &refusal));
    assert_int_equal(refusal.kind, ERROR_CONFLICT);
    assert_contains(refusal.message, lease_at(world, ELECTION).holder);

    stop_controller(leader);
    give_lease_to_stranger(world, 3600, "2001");
    assert_false(leader_try_acquire(borrower, &world->ctx, 100, &refusal));
    assert_contains(refusal.message, "stranger");
}

static void a_short_lived_program_writes_only_while_it_holds_an_expired_lease(struct world *world)
{
    struct leader *borrower = new_borrower(world);
    struct write_gate *gate = leader_gate(borrower);
    const struct http_request write = {.writes = true};
    struct error refusal = {0};
    give_lease_to_stranger(world, 1, "2201");
    assert_false(gate->permits(gate, &write, &refusal));

    MUST(leader_try_acquire(borrower, &world->ctx, PATIENCE, &err));
    MUST(gate->permits(gate, &write, &err));
    assert_contains(lease_at(world, ELECTION).holder, "borrower@");
    MUST(leader_resign(borrower, &world->ctx, &err));

    assert_false(gate->permits(gate, &write, &refusal));
    assert_int_equal(refusal.kind, ERROR_WRITE_GATED);
    assert_string_equal(lease_at(world, ELECTION).holder, "");
}

static void bad_election_and_controller_flags_are_usage_errors(struct world *world)
{
    const struct strings mistakes =
        STRINGS("--leader-election-lease-duration=5s", "--leader-election-lease-duration=15.5s",
                "--leader-election-renew-deadline=2s", "--leader-election-retry-period=0s",
                "--leader-election-id=", "--leader-election-id=A/b", "--namespace=a.b",
                "--leader-election-namespace=-a", "--controllers=", "--controllers=worker");
    FOR_EACH (mistake, mistakes) {
        struct controller_process *controller =
            launch_controller(world, *mistake, (struct strings){0});
        assert_int_equal(await_exit(controller), 2);
        assert_contains(controller_log(controller),
                        text_split(world->arena, *mistake, '=').items[0]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(sigterm_hands_over_without_waiting_for_the_lease),
        WORLD_TEST(a_standby_writes_nothing_and_leaves_the_lease_alone),
        WORLD_TEST(the_standby_finishes_for_a_killed_leader_and_frees_nothing_twice),
        WORLD_TEST(a_displaced_leader_exits_and_leaves_the_lease_to_its_holder),
        WORLD_TEST(a_leader_that_cannot_renew_exits),
        WORLD_TEST(a_leader_that_wakes_after_its_time_writes_nothing_more),
        WORLD_TEST(a_leader_outlives_edits_to_its_lease_and_its_deletion),
        WORLD_TEST(a_holder_with_a_wrong_clock_keeps_the_lease_only_while_it_renews),
        WORLD_TEST(the_leader_sends_gardeners_heartbeat),
        WORLD_TEST(a_dry_run_takes_no_lease_and_writes_nothing),
        WORLD_TEST(a_short_lived_program_is_refused_a_live_lease),
        WORLD_TEST(a_short_lived_program_writes_only_while_it_holds_an_expired_lease),
        WORLD_TEST(bad_election_and_controller_flags_are_usage_errors),
    };
    return RUN_WORLD_TESTS(tests);
}
