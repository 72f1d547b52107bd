/* teardown_reconcile() and the phases behind it, on a fake store. */
#include "actuator/reconcile.h"
#include "actuator/steps.h"
#include "collector/notes.h"
#include "kubeclient/object.h"
#include "tests/support/driver_bench.h"

#define STRIP "{'metadata':{'finalizers':null}}"
#define FORCE "{'metadata':{'annotations':{'" ABANDON_ANNOTATION "':'it is lost'}}}"

static const struct kube_resource deployments = {"apps/v1", "Deployment", "deployments", true};
static millis again_after;

static bool reconcile(void)
{
    SCOPED_CONTEXT(ctx, &net.ctx);
    struct error err;
    fake.milestones.count = 0;
    return teardown_reconcile(&fake.provider, &ctx, FAKE_NAMESPACE "/a", &again_after, &err);
}

static void change(const char *patch)
{
    fake_provider_patch(&fake, "a", patch);
}

static void add_awaited_cluster(void)
{
    add_cluster("a");
    add_address(FIRST, "a");
    change("{'status':{'clusterDeleted':true}}");
}

static void add_deleted_cluster(void)
{
    add_awaited_cluster();
    fake_kube_delete(&kube, FAKE_REF("a"), net.now);
}

static void add_blocked_cluster(void)
{
    add_deleted_cluster();
    add_machine_of("a");
    assert_false(reconcile());
}

static bool is_held(void)
{
    return kube_has_finalizer(fake_kube_get(&kube, FAKE_REF("a")), FAKE_FINALIZER);
}

static const char *milestones(void)
{
    return strings_join(arena, fake.milestones, " ");
}

static const char *first_cause(void)
{
    return text_or(json_string(record_of("a"), "status.blockers[0].cause"), "none");
}

static void refuse(enum http_method method, const char *url_part)
{
    kube.fault = (struct fake_kube_fault){.method = method, .url_part = url_part, .status = 500};
}

static void add_scale_down(json *policy, const char *phase, const char *name)
{
    json *step = json_append_object(json_ensure_array(json_ensure_object(policy, "spec"), phase));
    json_set_string(step, "name", name);
    json_set_string(step, "scaleDown.kind", "Deployment");
    json_set_string(step, "scaleDown.namespace", "${teardown.namespace}");
    json_set_string(step, "scaleDown.name", name);
    json *deployment = json_new_object(arena);
    json_set_string(deployment, "metadata.namespace", FAKE_NAMESPACE);
    json_set_string(deployment, "metadata.name", name);
    json_set_integer(deployment, "spec.replicas", 0);
    json_set_integer(deployment, "status.replicas", 1);
    fake_kube_create(&kube, &deployments, deployment, net.now);
}

/* Each step waits until its Deployment has gone. */
static void add_steps(void)
{
    json *policy = json_new_object(arena);
    json_set_string(policy, "metadata.name", "steps");
    json_ensure_object(policy, "spec.selector");
    add_scale_down(policy, "preDelete", "before");
    add_scale_down(policy, "postDelete", "after");
    fake_kube_create(&kube, &teardown_policies, policy, net.now);
}

static void end_step(const char *name)
{
    fake_kube_delete(&kube, KUBE_REF(&deployments, FAKE_NAMESPACE, name), net.now);
}

/* As Gardener's, it leaves its first write under way. */
static bool publish_ahead(struct provider *provider, const struct context *ctx,
                          struct cluster *cluster, enum milestone milestone,
                          struct blockers blockers, struct error *err)
{
    (void)blockers, (void)err;
    if (milestone == MILESTONE_BEGUN)
        cluster->source.status_write = kube_start_merge_patch(
            ctx, provider->actuator->kube, FAKE_REF("a"), json_new_object(ctx->arena));
    return true;
}

TEST(nothing_goes_unless_the_status_write_under_way_succeeds)
{
    struct provider_type type = *fake.provider.type;
    type.publish = publish_ahead;
    fake.provider.type = &type;
    add_deleted_cluster();
    refuse(HTTP_PATCH, "/fakes/a");
    /* Before the steps are frozen, after that, and with nothing left to free. */
    for (int i = 0; i < 3; i++) {
        assert_false(reconcile());
        assert_string_equal(first_cause(), "KubernetesError");
        assert_int_equal(metal_write_count(), 0);
        assert_string_not_equal(phase_of("a"), "Done");
        if (i == 0) {
            change("{'status':{'failed':true}}");
            assert_true(reconcile());
            change("{'status':{'failed':false}}");
        } else {
            mock_remove(mock, MOCK_IP, FIRST);
        }
    }
    kube.fault.status = 0;
    assert_true(reconcile());
    assert_string_equal(phase_of("a"), "Done");
}

TEST(a_live_cluster_is_only_read)
{
    add_cluster("a");
    add_address(FIRST, "a");
    assert_true(reconcile());
    assert_int_equal(kube.writes + mock_read_stats(mock).requests, 0);
}

TEST(the_phases_come_in_order_and_a_last_look_follows_them)
{
    add_steps();
    add_deleted_cluster();
    assert_true(reconcile());
    assert_string_equal(phase_of("a"), "PreDelete");
    assert_string_equal(milestones(), "begun waiting");
    assert_true(exists(MOCK_IP, FIRST) && again_after > 0);

    end_step("before");
    assert_true(reconcile());
    assert_string_equal(phase_of("a"), "PostDelete");
    assert_true(!exists(MOCK_IP, FIRST) && is_held());

    add_address(SECOND, "a");
    end_step("after");
    assert_true(reconcile());
    assert_string_equal(phase_of("a"), "Done");
    assert_string_equal(milestones(), "begun ended");
    assert_false(exists(MOCK_IP, SECOND) || is_held());
}

TEST(before_our_turn_only_the_pre_delete_steps_run)
{
    add_steps();
    add_awaited_cluster();
    end_step("before");
    assert_true(reconcile());
    assert_string_equal(json_string(record_of("a"), "status.steps[0].state"), "Succeeded");
    assert_string_equal(phase_of("a"), "PreDelete");
    assert_string_equal(milestones(), "");
    assert_true(exists(MOCK_IP, FIRST) && is_held());
}

TEST(a_blocked_teardown_says_why_everywhere)
{
    add_blocked_cluster();
    assert_string_equal(first_cause(), cause_name(CAUSE_MACHINE_ALLOCATED));
    assert_string_equal(milestones(), "begun blocked");
    assert_true(strings_contain(kube.events, "Blocked") && is_held());
    assert_int_equal(again_after, fake.actuator.requeue_after);
}

TEST(an_end_that_is_not_stored_keeps_the_finalizer)
{
    add_blocked_cluster();
    mock_remove(mock, MOCK_MACHINE, "m");
    mock_remove(mock, MOCK_IP, FIRST);
    refuse(HTTP_PATCH, "/teardowns/");
    assert_false(reconcile());
    assert_true(is_held());
}

TEST(a_stored_done_does_not_let_go)
{
    add_deleted_cluster();
    refuse(HTTP_PATCH, "/fakes/a");
    assert_false(reconcile());
    assert_string_equal(phase_of("a"), "Done");

    kube.fault.status = 0;
    add_machine_of("a");
    assert_false(reconcile());
    assert_string_equal(phase_of("a"), "Releasing");
    assert_true(is_held());
}

TEST(a_stored_abandoned_reopens)
{
    add_blocked_cluster();
    json *patch = json_new_object(arena);
    json_set_string(patch, "status.phase", "Abandoned");
    json_set_string(patch, "status.endedAt", time_format(arena, net.now));
    fake_kube_patch(&kube, record_ref("a"), patch);

    assert_false(reconcile());
    assert_string_equal(phase_of("a"), "Releasing");
    assert_null(json_at(record_of("a"), "status.endedAt"));
    assert_true(is_held());
}

TEST(a_hold_is_recorded_and_releases_nothing)
{
    add_deleted_cluster();
    change("{'status':{'failed':true}}");
    assert_true(reconcile());
    assert_string_equal(first_cause(), cause_name(CAUSE_SHOOT_FAILED));
    assert_string_equal(milestones(), "");
    assert_true(strings_contain(kube.events, "Blocked") && exists(MOCK_IP, FIRST) && is_held());
}

TEST(a_paused_cluster_gets_no_record)
{
    add_deleted_cluster();
    change("{'status':{'paused':true}}");
    assert_true(reconcile());
    assert_null(record_of("a"));
    assert_true(exists(MOCK_IP, FIRST) && is_held());
}

TEST(a_move_lets_go_and_voids_the_record)
{
    add_blocked_cluster();
    mock_remove(mock, MOCK_MACHINE, "m");
    change("{'status':{'moving':true}}");
    refuse(HTTP_DELETE, "/teardowns/");
    assert_false(reconcile());
    assert_true(is_held());

    kube.fault.status = 0;
    assert_true(reconcile());
    assert_string_equal(milestones(), "moved");
    assert_null(record_of("a"));
    assert_true(exists(MOCK_IP, FIRST) && !is_held());
}

TEST(a_forced_teardown_lets_go_and_says_what_is_left)
{
    add_blocked_cluster();
    change(FORCE);
    assert_true(reconcile());
    assert_string_equal(phase_of("a"), "Abandoned");
    assert_string_equal(json_string(record_of("a"), "status.message"), "it is lost");
    assert_contains(json_print(arena, json_at(record_of("a"), "status.resources")), FIRST);
    assert_true(strings_contain(kube.events, "LeftBehind") && exists(MOCK_IP, FIRST) && !is_held());
}

TEST(a_dry_run_looks_and_writes_nothing)
{
    fake.actuator.dry_run = true;
    add_deleted_cluster();
    assert_true(reconcile());
    assert_true(mock_read_stats(mock).requests > 0);
    change("{'status':{'failed':true}}");
    assert_true(reconcile());
    change("{'status':{'moving':true}}");
    assert_true(reconcile());
    assert_null(record_of("a"));
    assert_int_equal(kube.writes - kube.events.count + metal_write_count(), 0);
}

TEST(a_lone_provider_hold_is_a_wait_and_no_failure)
{
    add_deleted_cluster();
    add_node_network();
    change("{'status':{'providerHold':'its controller has not let go'}}");
    assert_true(reconcile());
    assert_string_equal(first_cause(), cause_name(CAUSE_PROVIDER_HOLD));
    assert_string_equal(milestones(), "begun waiting");
    assert_int_equal(again_after, fake.actuator.requeue_after);
    assert_true(exists(MOCK_NETWORK, "n") && !strings_contain(kube.events, "Blocked"));

    change("{'status':{'providerHold':null}}");
    assert_true(reconcile());
    assert_false(exists(MOCK_NETWORK, "n") || is_held());
}

TEST(a_wait_for_the_provider_becomes_a_warning_only_with_age)
{
    add_deleted_cluster();
    add_machine_of("a");
    change("{'status':{'providerHold':'its controller has not let go'}}");
    assert_true(reconcile());
    assert_true(strings_contain(kube.events, "Waiting") &&
                !strings_contain(kube.events, "Blocked"));

    net.now += SECONDS(16 * 60);
    assert_false(reconcile());
    assert_true(strings_contain(kube.events, "Blocked"));
}

TEST(a_stripped_finalizer_abandons_the_record)
{
    add_blocked_cluster();
    change(STRIP);
    assert_true(reconcile());
    assert_string_equal(phase_of("a"), "Abandoned");
    assert_false(json_is_true(record_of("a"), "status.clusterMayLive"));
}

TEST(a_stripped_record_is_found_without_a_list)
{
    add_blocked_cluster();
    struct informer *watch = notes_watch_new(arena, kube.client);
    MUST(informer_list_once(watch, &net.ctx, &err));
    fake.actuator.record_names = notes_as_names(arena, watch);
    change(STRIP);
    kube.fault = (struct fake_kube_fault){.url_part = "/teardowns?", .status = 500};
    assert_true(reconcile());
    assert_string_equal(phase_of("a"), "Abandoned");
}

TEST(a_finalizer_stripped_before_our_turn_may_have_been_a_move)
{
    add_awaited_cluster();
    assert_true(reconcile());
    change(STRIP);
    fake_kube_delete(&kube, FAKE_REF("a"), net.now);
    assert_true(reconcile());
    assert_string_equal(phase_of("a"), "Abandoned");
    assert_true(json_is_true(record_of("a"), "status.clusterMayLive"));
}

TEST(a_lost_record_does_not_make_an_unlabelled_network_ours)
{
    add_deleted_cluster();
    merge("{'networks':[{'id':'own','projectid':'p','partitionid':'here','prefixes':"
          "['10.1.0.0/22'],'labels':{'" CLUSTER_ID_KEY "':'a'}},"
          "{'id':'other','projectid':'p','partitionid':'here','prefixes':['10.0.0.0/22']}]}");
    FAULT(.path = FREES, .status = 403, .count = 1);
    assert_false(reconcile());
    assert_false(exists(MOCK_NETWORK, "own"));

    fake_kube_delete(&kube, record_ref("a"), net.now);
    net.now += MINUTES(1);
    assert_true(reconcile());
    assert_true(exists(MOCK_NETWORK, "other"));
}

#define POLICY KUBE_REF(&teardown_policies, NULL, "steps")
#define RELOAD(request) "{'metadata':{'annotations':{'" RELOAD_ANNOTATION "':'" request "'}}}"

static const char *recorded(const char *path)
{
    return json_string(json_at(record_of("a"), "status"), path);
}

static void patch_number(struct kube_ref ref, const char *path, int64_t number)
{
    json *patch = json_new_object(arena);
    json_set_integer(patch, path, number);
    fake_kube_patch(&kube, ref, patch);
}

TEST(a_reload_replaces_only_the_unfinished_steps_and_only_once)
{
    add_steps();
    add_deleted_cluster();
    end_step("before");
    assert_true(reconcile());
    json *mended = json_new_object(arena);
    add_scale_down(mended, "preDelete", "late");
    add_scale_down(mended, "postDelete", "other");
    fake_kube_patch(&kube, POLICY, mended);
    change(RELOAD("1"));
    refuse(HTTP_GET, "teardownpolicies");
    assert_false(reconcile());
    assert_string_equal(recorded("steps[1].id"), "steps/after");

    kube.fault.status = 0;
    assert_true(reconcile());
    assert_string_equal(recorded("reload.message"),
                        "removed steps/after, added steps/late, added steps/other");
    assert_string_equal(recorded("steps[0].state"), "Succeeded");
    assert_string_equal(recorded("steps[1].state"), "Missed");
    assert_string_equal(recorded("steps[2].state"), "Running");

    const char *started = text_copy(arena, recorded("steps[2].startedAt"));
    json_set_string(json_ensure_array(mended, "spec.postDelete")->child, "timeout", "1h");
    fake_kube_patch(&kube, POLICY, mended);
    net.now += SECONDS(1);
    assert_true(reconcile());
    assert_string_equal(recorded("steps[2].definition.timeout"), "");
    change(RELOAD("2"));
    assert_true(reconcile());
    assert_string_equal(recorded("reload.message"), "updated steps/other");
    assert_string_equal(recorded("steps[2].startedAt"), started);
}

TEST(a_reload_waits_for_a_policy_that_the_mending_broke)
{
    add_steps();
    add_deleted_cluster();
    assert_true(reconcile());
    json *broken = json_new_object(arena);
    json_set_integer(broken, "spec.cluster", 1);
    fake_kube_patch(&kube, POLICY, broken);
    change(RELOAD("1"));
    (void)reconcile();
    assert_true(text_contains(recorded("blockers[0].message"), "policy steps"));
    assert_string_equal(recorded("steps[0].id"), "steps/before");
    assert_true(exists(MOCK_IP, FIRST));
}

TEST(a_started_step_starts_afresh_behind_one_that_a_reload_puts_first)
{
    add_steps();
    add_deleted_cluster();
    assert_true(reconcile());
    json *earlier = json_new_object(arena);
    add_scale_down(earlier, "preDelete", "first");
    json_append_copy(json_ensure_array(earlier, "spec.preDelete"),
                     json_at(record_of("a"), "status.steps[0].definition"));
    fake_kube_patch(&kube, POLICY, earlier);
    change(RELOAD("1"));
    assert_true(reconcile());
    assert_string_equal(recorded("reload.message"), "added steps/first, replaced steps/before");
    assert_string_equal(recorded("steps[1].state"), "Pending");
}

TEST(a_scale_down_that_is_reverted_after_its_step_is_shown)
{
    const struct kube_ref deployment = KUBE_REF(&deployments, FAKE_NAMESPACE, "before");
    add_steps();
    add_awaited_cluster();
    patch_number(deployment, "status.replicas", 0);
    patch_number(deployment, "status.observedGeneration", 100);
    assert_true(reconcile());
    assert_string_equal(recorded("steps[0].state"), "Succeeded");
    assert_true(again_after > 0);

    patch_number(deployment, "spec.replicas", 2);
    fake_kube_delete(&kube, FAKE_REF("a"), net.now);
    assert_true(reconcile());
    assert_true(text_contains(recorded("steps[0].message"), "was reverted"));
    assert_true(strings_contain(kube.events, "StepUndone"));
    assert_false(exists(MOCK_IP, FIRST));
}

TEST(a_policy_whose_time_is_over_adds_no_step_though_it_is_still_there)
{
    add_steps();
    json *patch = json_new_object(arena);
    json_set_string(patch, "spec.lingerFor", "1m");
    json_set_strings(patch, "metadata.finalizers", STRINGS("example.org/hold"));
    fake_kube_patch(&kube, POLICY, patch);
    fake_kube_delete(&kube, POLICY, net.now - MINUTES(2));
    add_deleted_cluster();
    assert_true(reconcile());
    assert_string_equal(phase_of("a"), "Done");
}

TEST(a_policy_lingers_for_a_deletion_that_began_in_time_and_is_seen_late)
{
    add_steps();
    json *patch = json_new_object(arena);
    json_set_string(patch, "spec.lingerFor", "1m");
    json_set_strings(patch, "metadata.finalizers", STRINGS("example.org/hold"));
    fake_kube_patch(&kube, POLICY, patch);
    fake_kube_delete(&kube, POLICY, net.now);
    add_deleted_cluster();
    net.now += MINUTES(2);
    assert_true(reconcile());
    assert_string_equal(recorded("steps[0].state"), "Running");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_CASE(a_live_cluster_is_only_read),
        DRIVER_CASE(nothing_goes_unless_the_status_write_under_way_succeeds),
        DRIVER_CASE(the_phases_come_in_order_and_a_last_look_follows_them),
        DRIVER_CASE(before_our_turn_only_the_pre_delete_steps_run),
        DRIVER_CASE(a_blocked_teardown_says_why_everywhere),
        DRIVER_CASE(an_end_that_is_not_stored_keeps_the_finalizer),
        DRIVER_CASE(a_stored_done_does_not_let_go),
        DRIVER_CASE(a_stored_abandoned_reopens),
        DRIVER_CASE(a_hold_is_recorded_and_releases_nothing),
        DRIVER_CASE(a_paused_cluster_gets_no_record),
        DRIVER_CASE(a_move_lets_go_and_voids_the_record),
        DRIVER_CASE(a_forced_teardown_lets_go_and_says_what_is_left),
        DRIVER_CASE(a_dry_run_looks_and_writes_nothing),
        DRIVER_CASE(a_lone_provider_hold_is_a_wait_and_no_failure),
        DRIVER_CASE(a_wait_for_the_provider_becomes_a_warning_only_with_age),
        DRIVER_CASE(a_stripped_finalizer_abandons_the_record),
        DRIVER_CASE(a_stripped_record_is_found_without_a_list),
        DRIVER_CASE(a_finalizer_stripped_before_our_turn_may_have_been_a_move),
        DRIVER_CASE(a_lost_record_does_not_make_an_unlabelled_network_ours),
        DRIVER_CASE(a_reload_replaces_only_the_unfinished_steps_and_only_once),
        DRIVER_CASE(a_reload_waits_for_a_policy_that_the_mending_broke),
        DRIVER_CASE(a_started_step_starts_afresh_behind_one_that_a_reload_puts_first),
        DRIVER_CASE(a_scale_down_that_is_reverted_after_its_step_is_shown),
        DRIVER_CASE(a_policy_lingers_for_a_deletion_that_began_in_time_and_is_seen_late),
        DRIVER_CASE(a_policy_whose_time_is_over_adds_no_step_though_it_is_still_there),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
