/* Bad objects and bad replies get a clear error on the shoot concerned, and no write. */
#include "tests/support/harness.h"

#define CONFIGURATION "ERR_CONFIGURATION_PROBLEM"

enum part {
    PROVIDER_CONFIG,
    CONTROL_PLANES,
    EMBEDDED_SHOOT,
    SECRET,
};

struct bad_object {
    enum part part;
    const char *patch; /* NULL deletes the Secret */
    const char *culprit;
};

static const struct bad_object bad_objects[] = {
    {PROVIDER_CONFIG, "null", "providerConfig"},
    {PROVIDER_CONFIG, "{projectID: null}", "projectID"},
    {PROVIDER_CONFIG, "{projectID: ''}", "projectID"},
    {PROVIDER_CONFIG, "{projectID: 7}", "projectID"},
    {PROVIDER_CONFIG, "{partitionID: null}", "partitionID"},
    {PROVIDER_CONFIG, "{partitionID: ''}", "partitionID"},
    {PROVIDER_CONFIG, "{partitionID: [a]}", "partitionID"},
    {PROVIDER_CONFIG, "{partitionID: atlantis}", "atlantis"},
    {CONTROL_PLANES, "null", "metalControlPlanes"},
    {CONTROL_PLANES, "[a]", "metalControlPlanes"},
    {CONTROL_PLANES, "{test: {endpoint: null}}", "endpoint"},
    {CONTROL_PLANES, "{test: {endpoint: 7}}", "endpoint"},
    {CONTROL_PLANES, "{test: {endpoint: 'file:///nonexistent'}}", "endpoint"},
    {EMBEDDED_SHOOT, "{metadata: {uid: null}}", "uid"},
    {EMBEDDED_SHOOT, "{metadata: {uid: ''}}", "uid"},
    {EMBEDDED_SHOOT, "{metadata: {uid: 7}}", "uid"},
    {EMBEDDED_SHOOT, "{spec: {networking: {nodes: 7}}}", "nodes"},
    {EMBEDDED_SHOOT, "{status: {lastOperation: Migrate}}", "lastOperation"},
    {SECRET, NULL, "cloudprovider"},
    {SECRET, "{data: {metalAPIHMac: null}}", "metalAPIHMac"},
    {SECRET, "{data: {metalAPIHMac: ''}}", "metalAPIHMac"},
    {SECRET, "{data: null, stringData: {metalAPIKey: \"a\\r\\nb\"}}", "cloudprovider"},
};

static void spoil(const struct shoot *shoot, const struct bad_object *bad)
{
    struct world *world = shoot->world;
    switch (bad->part) {
    case PROVIDER_CONFIG:
        patch_object(world, shoot->infrastructure,
                     TEXT(world, "spec: {providerConfig: %s}", bad->patch));
        break;
    case CONTROL_PLANES:
        patch_object(
            world, shoot->cluster,
            TEXT(world, "spec: {cloudProfile: {spec: {providerConfig: {metalControlPlanes: %s}}}}",
                 bad->patch));
        break;
    case EMBEDDED_SHOOT:
        patch_shoot(shoot, bad->patch);
        break;
    case SECRET:
        if (bad->patch != NULL)
            patch_object(world, shoot->secret, bad->patch);
        else
            delete_object(world, shoot->secret);
        break;
    }
}

static void bad_objects_are_refused_before_any_query(struct world *world)
{
    struct shoot *shoots[COUNT_OF(bad_objects)];
    for (size_t i = 0; i < COUNT_OF(bad_objects); i++) {
        shoots[i] = NEW_SHOOT(world, TEXT(world, "bad-%zu", i));
        mark_shoot_deleted(shoots[i]);
        spoil(shoots[i], &bad_objects[i]);
        delete_infrastructure(shoots[i]);
    }

    start_controller(world, "");

    for (size_t i = 0; i < COUNT_OF(bad_objects); i++) {
        await_stuck(shoots[i], CONFIGURATION, bad_objects[i].culprit);
        assert_lost_nothing(shoots[i]);
    }
    assert_int_equal(mock_read_stats(world->mock).requests, 0);
    await_idle(world);
}

/* Gardenlet writes the Cluster at each attempt, so no person has to act. */
static void a_missing_cluster_is_named_and_sets_no_code(struct world *world)
{
    struct shoot *shoot = NEW_SHOOT(world, "alpha");
    delete_shoot(shoot);
    delete_object(world, shoot->cluster);

    start_controller(world, "");

    await_stuck(shoot, NO_CODE, TEXT(world, "Cluster %s", shoot->namespace));
    assert_lost_nothing(shoot);
}

struct bad_reply {
    struct mock_fault fault;
    const char *culprit;
};

#define HTML "<html><body><h1>Bad Gateway</h1></body></html>"

static const struct bad_reply bad_replies[] = {
    {{.status = 502, .body = HTML}, "502"},
    {{.status = 404, .body = HTML}, "404"},
    {{.status = 302, .body = ""}, "302"},
    {{.status = 200, .body = HTML}, "JSON"},
    {{.status = 200, .body = ""}, "JSON"},
    {{.status = 200, .body = "[{\"id\":\"a"}, "JSON"},
    {{.status = 200, .body = "null"}, "list"},
    {{.status = 200, .body = "{}"}, "list"},
    {{.status = 200, .body = "[null]"}, "missing"},
    {{.status = 200, .body = "[{\"id\":7,\"ipaddress\":7}]"}, "string"},
    {{.status = 200, .body = "[{\"id\":\"\",\"ipaddress\":\"\"}]"}, "empty"},
    {{.effect = MOCK_CUT_OFF}, "127.0.0.1"},
};

/* Each shoot has a metal-api of its own, which spoils one kind of find. All of them hold the
 * shoot's resources, so a reply that was taken for an empty list would show as a write. */
static void assert_bad_replies_stop_all_writes(struct world *world, const char *path)
{
    struct shoot *shoots[COUNT_OF(bad_replies)];
    struct mock *mocks[COUNT_OF(bad_replies)];
    for (size_t i = 0; i < COUNT_OF(bad_replies); i++) {
        mocks[i] = mock_new(world->arena);
        shoots[i] = NEW_SHOOT(world, TEXT(world, "bad-%zu", i),
                              .endpoint = serve_metal(world, mocks[i], SERVE_HTTP));
        MUST(mock_merge_text(mocks[i], mock_dump(world->mock, world->arena), &err));
        struct mock_fault fault = bad_replies[i].fault;
        fault.path = path;
        mock_add_fault(mocks[i], &fault);
        delete_shoot(shoots[i]);
    }

    start_controller(world, "");

    for (size_t i = 0; i < COUNT_OF(bad_replies); i++) {
        await_stuck(shoots[i], NO_CODE, bad_replies[i].culprit);
        assert_int_equal(mock_read_stats(mocks[i]).writes, 0);
        assert_non_null(find_object(world, shoots[i]->mutating_webhooks));
    }
}

static void a_bad_list_of_ips_is_an_error(struct world *world)
{
    assert_bad_replies_stop_all_writes(world, "/v1/ip/find");
}

static void a_bad_list_of_networks_is_an_error(struct world *world)
{
    assert_bad_replies_stop_all_writes(world, "/v1/network/find");
}

static void a_bad_list_of_machines_is_an_error(struct world *world)
{
    assert_bad_replies_stop_all_writes(world, "/v1/machine/find");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(bad_objects_are_refused_before_any_query),
        WORLD_TEST(a_missing_cluster_is_named_and_sets_no_code),
        WORLD_TEST(a_bad_list_of_ips_is_an_error),
        WORLD_TEST(a_bad_list_of_networks_is_an_error),
        WORLD_TEST(a_bad_list_of_machines_is_an_error),
    };
    return RUN_WORLD_TESTS(tests);
}
