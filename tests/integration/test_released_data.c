/* What the released programs stored opens whole, finishes and replays. */
#include <inttypes.h>
#include <string.h>

#include "tests/support/harness.h"
#include "tests/support/operator.h"
#include "tests/support/plugin.h"
#include "tests/support/record_checks.h"
#include "tests/support/released.h"
#include "tests/support/step_bench.h"

#define SOURCE_LABEL "metadata.labels[\"metal-teardown.dev/source\"]"

static json *stored(struct world *world, const char *name)
{
    return released_json(world, TEXT(world, "stored/%s.json", name));
}

static const json *printed(struct world *world, struct outcome outcome, int status)
{
    assert_status(outcome, status);
    return parse_yaml(world, outcome.output);
}

static const json *read_back(struct world *world, const json *object)
{
    return printed(world,
                   run_kubectl(world, STRINGS("get", json_string(object, "kind"), kube_name(object),
                                              "--output=json")),
                   0);
}

static void assert_keeps_content(struct world *world, const json *object, const json *today)
{
    assert_keeps(world, "spec", json_at(object, "spec"), json_at(today, "spec"), SAME_VALUES);
    assert_keeps(world, "status", json_at(object, "status"), json_at(today, "status"), SAME_VALUES);
}

/* Today's CRD must take every field. */
static void restore(struct world *world, json *object)
{
    json_remove(json_ensure_object(object, "metadata"), "resourceVersion");
    const char *text = json_print(world->arena, object);
    const char *file = write_scratch_file(world, text);
    assert_status(run_kubectl(world, STRINGS("create", "--validate=strict", "-f", file)), 0);
    if (!text_equal(json_string(object, "kind"), "Teardown")) {
        const char *status = json_print(world->arena, json_at(object, "status"));
        assert_status(
            run_kubectl(world, STRINGS("patch", "-f", file, "--subresource=status", "--type=merge",
                                       "--patch", TEXT(world, "{\"status\": %s}", status))),
            0);
    }
    assert_keeps_content(world, object, read_back(world, object));
}

/* The API server picks UIDs, so this repeats how the release ends a record's name: with 40 bits of
 * the FNV-1a of the UID and its terminator. */
static const char *name_for_uid(struct world *world, const json *record, const char *uid)
{
    uint64_t hash = UINT64_C(14695981039346656037);
    for (size_t i = 0; i <= strlen(uid); i++)
        hash = (hash ^ (unsigned char)uid[i]) * UINT64_C(1099511628211);
    const char *name = kube_name(record);
    return TEXT(world, "%.*s%010" PRIx64, (int)strlen(name) - 10, name, hash >> 24);
}

static void every_record_opens_whole(struct world *world)
{
    const struct strings names = STRINGS("teardown-done", "teardown-abandoned", "teardown-open");
    FOR_EACH (name, names) {
        json *record = stored(world, *name);
        restore(world, record);
        const struct outcome snapshot = RUN_PLUGIN(world, STRINGS("snapshot", kube_name(record)));
        assert_keeps_content(world, record, json_at(printed(world, snapshot, 0), "record"));
    }
}

static void records_are_named_and_labelled_as_they_were(struct world *world)
{
    const json *plain = stored(world, "teardown-done"), *cut = stored(world, "teardown-long-name");
    struct shoot *shoots[] = {NEW_SHOOT(world, "done"), NEW_SHOOT(world, "long")};
    struct shoot *renamed = shoots[1];
    patch_object(world, renamed->infrastructure, "{metadata: {finalizers: null}}");
    delete_infrastructure(renamed);
    renamed->name = renamed->infrastructure.name = json_string(cut, "spec.source.name");
    deploy_infrastructure(renamed, "null");
    patch_object(world, renamed->infrastructure, "{metadata: {finalizers: [" STOCK_FINALIZER "]}}");
    start_controller(world, "");

    for (size_t i = 0; i < COUNT_OF(shoots); i++) {
        const json *released = shoots[i] == renamed ? cut : plain;
        assert_string_equal(name_for_uid(world, released, json_string(released, "spec.source.uid")),
                            kube_name(released));
        delete_shoot(shoots[i]);
        const json *today = await_record(shoots[i], "Done");
        assert_string_equal(kube_name(today), name_for_uid(world, released, shoots[i]->uid));
        assert_string_equal(json_string(today, SOURCE_LABEL), json_string(released, SOURCE_LABEL));
    }
}

/* The policy is gone and so is the address that blocked, so only the record knows of the step. */
static void an_open_teardown_finishes_with_its_frozen_step_and_its_skip(struct world *world)
{
    allow_sweeps(world);
    json *record = stored(world, "teardown-open");
    struct shoot *shoot = NEW_SHOOT(world, "open");
    const char *skipped = ADD_IP(world, .address = json_string(record, "spec.skips[0].id"),
                                 .tags = STRINGS(service_tag(shoot, "mail")));
    const struct kube_ref swept = add_swept(shoot, "post", "cache");
    delete_shoot(shoot);
    /* Only what this run's servers decide is changed. */
    json_set_string(record, "metadata.name", name_for_uid(world, record, shoot->uid));
    json_set_string(record, "spec.source.uid", shoot->uid);
    json_set_string(record, "spec.endpoint", world->metal_url);
    json_set_string(
        record, "spec.deletionBegan",
        json_string(get_object(world, shoot->cluster), "spec.shoot.metadata.deletionTimestamp"));
    restore(world, record);
    const char *uid = kube_uid(read_back(world, record));

    start_controller(world, "");

    await_torn_down(shoot);
    const json *ended = await_record(shoot, "Abandoned");
    assert_int_equal(record_count(world), 1);
    assert_string_equal(kube_uid(ended), uid);
    assert_keeps(world, "spec", json_at(record, "spec"), json_at(ended, "spec"), SAME_VALUES);
    assert_string_equal(step_field(shoot, "tidy/post", "state"), "Succeeded");
    assert_null(find_object(world, swept));
    assert_string_equal(recorded_resource(world, ended, skipped), "keep Skipped Pending");
    assert_true(has_ip(world, skipped));
    assert_int_equal(writes_naming(world, skipped), 0);
}

static void a_policy_and_an_orphan_rule_open_whole_and_work(struct world *world)
{
    json *policy = stored(world, "policy"), *rule = stored(world, "orphan-rule");
    use_chart_values(world, "rbac.extraRules[0].apiGroups[0]=,"
                            "rbac.extraRules[0].resources={configmaps,namespaces},"
                            "rbac.extraRules[0].verbs={get,list,patch,delete}");
    restore(world, policy);
    restore(world, rule);
    assert_status(run_plugin(world, "check tests/released/stored/policy.json"), 0);
    struct shoot *shoot = NEW_SHOOT(world, "governed");
    const struct kube_ref swept = add_swept(shoot, "post", "cache");
    const struct kube_ref note = KUBE_REF(swept.resource, "default", "default.note");
    apply_objects(world, "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default,"
                         " name: default.note, labels: {kind: note}}}");
    delete_shoot(shoot);

    start_controller(world, "--collect-interval=200ms");

    const json *record = await_record(shoot, "Done");
    assert_keeps(world, "the step", json_at(policy, "spec.postDelete[0]"),
                 json_at(record, "status.steps[0].definition"), SAME_VALUES);
    assert_null(find_object(world, swept));
    EVENTUALLY(text_equal(json_string(get_object(world, note), "metadata.ownerReferences[0].name"),
                          "default"));
    delete_object(world, note);
    assert_string_equal(json_string(read_back(world, policy), "status.conditions[0].status"),
                        "True");
}

/* It says that a labelled network was seen, and that a free of an address went unconfirmed. */
static void the_state_annotation_is_honoured(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "noted");
    merge_metal(world, TEXT(world,
                            "networks: [{id: %s, prefixes: [%s], projectid: " TEST_PROJECT
                            ", partitionid: " TEST_PARTITION ", labels: {}}]",
                            shoot->network, shoot->node_cidr));
    patch_object(world, shoot->infrastructure,
                 TEXT(world, "{metadata: {annotations: %s}}",
                      json_print(world->arena, stored(world, "annotations"))));
    delete_shoot(shoot);
    const json *snapshot = printed(world, run_plugin(world, "snapshot noted"), 0);
    assert_string_equal(json_string(snapshot, "survey.status.blockedRetry"), "first");

    start_controller(world, "");

    await_failed(shoot, "Delete", "203.0.113.2");
    const json *record = find_shoot_record(shoot);
    assert_contains(recorded_resource(world, record, "203.0.113.2"), "PossiblyStranded");
    assert_true(json_is_true(record, "status.sawOwnNetwork"));
    assert_true(has_network(world, shoot->network));
}

static void assert_replays(struct world *world, const char *name, const char *verb, int status)
{
    const struct outcome outcome = run_plugin(
        world, TEXT(world, "%s --from tests/released/snapshots/%s.snapshot -o json", verb, name));
    assert_keeps_file(world, TEXT(world, "snapshots/%s.%s.json", name, verb),
                      printed(world, outcome, status), SAME_VALUES);
}

static void snapshots_replay_with_the_same_output(struct world *world)
{
    assert_replays(world, "blocked", "plan", 3);
    assert_replays(world, "blocked", "explain", 3);
    assert_replays(world, "gone", "plan", 0);
    assert_replays(world, "gone", "explain", 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(every_record_opens_whole),
        WORLD_TEST(records_are_named_and_labelled_as_they_were),
        WORLD_TEST(an_open_teardown_finishes_with_its_frozen_step_and_its_skip),
        WORLD_TEST(a_policy_and_an_orphan_rule_open_whole_and_work),
        WORLD_TEST(the_state_annotation_is_honoured),
        WORLD_TEST(snapshots_replay_with_the_same_output),
    };
    return RUN_WORLD_TESTS(tests);
}
