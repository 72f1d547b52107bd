/* `orphans` lists a project's claims, and releases only those of a cluster that nothing speaks for.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "actuator/record/records.h"
#include "tests/support/crds.h"
#include "tests/support/harness.h"
#include "tests/support/plugin.h"

#define LOST "0badc0de-0000-4000-8000-000000000001"
#define ORPHANS "orphans --project " TEST_PROJECT

static const struct kube_resource garden_shoots = {"core.gardener.cloud/v1beta1", "Shoot", "shoots",
                                                   true};

static const char *claim(struct world *world, const char *id)
{
    return ADD_IP(world, .tags = STRINGS(TEXT(world, CLUSTER_ID_KEY "=%s", id)));
}

static void add_network(struct world *world, const char *name, const char *id, const char *fields)
{
    merge_metal(world, TEXT(world,
                            "networks: [{id: %s, projectid: " TEST_PROJECT
                            ", labels: {" CLUSTER_ID_KEY ": %s}, %s}]",
                            name, id, fields));
}

static struct strings own_credentials(struct world *world)
{
    return strings_copy(world->arena, STRINGS(TEXT(world, "METAL_API_URL=%s", world->metal_url),
                                              "METAL_API_HMAC=" MOCK_ADMIN_KEY));
}

static struct outcome orphans(struct world *world, const char *flags)
{
    return RUN_PLUGIN(world, text_split(world->arena, TEXT(world, ORPHANS " %s", flags), ' '),
                      .environment = own_credentials(world));
}

static struct outcome release(struct world *world, const char *id)
{
    return orphans(world, TEXT(world, "--yes --release %s", id));
}

static void assert_refused(struct world *world, struct outcome outcome, const char *why)
{
    assert_status(outcome, 1);
    assert_contains(outcome.errors, why);
    assert_int_equal(metal_writes(world), 0);
}

static const char *listed(struct world *world, struct outcome outcome, const char *id,
                          const char *field)
{
    JSON_EACH (cluster, json_at(parse_yaml(world, outcome.output), "clusters"))
        if (text_equal(json_string(cluster, "clusterID"), id))
            return json_string(cluster, field);
    return "not listed";
}

/* The record of a cluster that is gone. */
static void add_record(struct world *world, struct target target, struct record_status state)
{
    target.source =
        (struct source_ref){"example.org/v1", "Example", "gone", "gone", target.cluster_id};
    target.project_id = TEST_PROJECT;
    target.partition_id = TEST_PARTITION;
    target.endpoint = world->metal_url;
    state.phase = PHASE_ABANDONED;
    struct error err;
    if (!kube_create(&world->ctx, world->admin, KUBE_REF(&teardown_records, NULL, NULL),
                     record_encode(world->arena, &target, &state), NULL, &err))
        FAIL_TEST("%s", err.message);
}

static void claims_are_grouped_by_id_with_a_verdict(struct world *world)
{
    const struct shoot *live = NEW_SHOOT(world, "live");
    add_record(world, (struct target){.cluster_id = "gone"}, (struct record_status){0});
    claim(world, "gone");
    const char *address = claim(world, LOST);
    ADD_IP(world, .project = "project-b", .tags = STRINGS(CLUSTER_ID_KEY "=elsewhere"));

    const struct outcome outcome = run_plugin(world, ORPHANS " -o yaml");

    assert_status(outcome, 0);
    assert_string_equal(listed(world, outcome, live->id, "verdict"), "Live");
    assert_string_equal(listed(world, outcome, live->id, "resources[1].id"), live->network);
    assert_string_equal(listed(world, outcome, "gone", "verdict"), "Deleted");
    assert_string_equal(listed(world, outcome, LOST, "verdict"), "Unknown");
    assert_contains(listed(world, outcome, LOST, "created"), "T");
    assert_lacks(outcome.output, "elsewhere");
    assert_contains(run_plugin(world, ORPHANS).output, "may be alive on another seed");
    assert_contains(run_plugin(world, ORPHANS " -o wide").output, address);
    assert_status(run_plugin(world, "orphans"), 2);
    assert_status(orphans(world, "--release="), 2);
    assert_status(orphans(world, "--garden-kubeconfig="), 2);
    assert_int_equal(metal_writes(world), 0);
}

static void a_neighbours_half_freed_network_hides_and_stops_nothing_else(struct world *world)
{
    claim(world, LOST);
    add_network(world, "ours", LOST, "prefixes: [10.90.0.0/22], partitionid: " TEST_PARTITION);
    add_network(world, "broken", "neighbour",
                "prefixes: [10.91.0.0/22], released_prefixes: [10.91.0.0/22], "
                "partitionid: " TEST_PARTITION);

    const struct outcome outcome = orphans(world, "-o json");

    assert_contains(outcome.errors, "half-freed");
    assert_string_equal(listed(world, outcome, LOST, "resources[1].id"), "ours");
    assert_status(release(world, LOST), 0);
    assert_false(has_network(world, "ours"));
}

static void a_release_covers_every_partition_and_spares_what_is_not_its_own(struct world *world)
{
    const struct shoot *live = NEW_SHOOT(world, "live");
    const char *address = claim(world, LOST), *skipped = claim(world, LOST);
    const char *shared = ADD_IP(world, .tags = STRINGS(CLUSTER_ID_KEY "=" LOST, egress_tag(live)));
    add_network(world, "here", LOST, "prefixes: [10.90.0.0/22], partitionid: " TEST_PARTITION);
    add_network(world, "there", LOST, "prefixes: [10.91.0.0/22], partitionid: partition-b");
    mock_remove(world->mock, MOCK_NETWORK, live->network);
    add_network(world, "inherited", LOST,
                TEXT(world, "prefixes: [%s], partitionid: " TEST_PARTITION, live->node_cidr));
    struct target other = {.cluster_id = "other"};
    VECTOR_PUSH(world->arena, other.skips, (struct skip){skipped, "wanted"});
    add_record(world, other, (struct record_status){0});
    assert_refused(world, orphans(world, "--release " LOST), "not confirmed");

    const struct outcome outcome = RUN_PLUGIN(
        world, STRINGS("orphans", "--project", TEST_PROJECT, "--release", LOST), .input = "yes\n");

    assert_status(outcome, 0);
    assert_contains(outcome.errors, "may be alive on another seed");
    assert_false(has_ip(world, address));
    assert_false(has_network(world, "here"));
    assert_false(has_network(world, "there"));
    assert_true(has_network(world, "inherited"));
    assert_string_equal(ip_tags(world, shared), egress_tag(live));
    assert_int_equal(writes_naming(world, skipped), 0);
    assert_true(has_ip(world, live->address));
}

static void a_reusable_id_loses_only_what_is_older_than_its_records_end(struct world *world)
{
    merge_metal(world, "ips: [{ipaddress: 203.0.113.200, networkid: " PUBLIC_NETWORK
                       ", projectid: " TEST_PROJECT
                       ", type: ephemeral, created: '2020-01-01T00:00:00Z', tags: ['" CLUSTER_ID_KEY
                       "=org.web']}]");
    const char *later = "203.0.113.201";
    merge_metal(world,
                TEXT(world,
                     "ips: [{ipaddress: %s, networkid: " PUBLIC_NETWORK ", projectid: " TEST_PROJECT
                     ", type: ephemeral, created: '%s', tags: ['" CLUSTER_ID_KEY "=org.web']}]",
                     later, time_format(world->arena, context_wall(&world->ctx))));
    add_record(world, (struct target){.cluster_id = "org.web", .id_is_reusable = true},
               (struct record_status){.ended_at = context_wall(&world->ctx) - MINUTES(60)});

    assert_status(release(world, "org.web"), 0);

    assert_false(has_ip(world, "203.0.113.200"));
    assert_true(has_ip(world, later));
}

static void
clusters_that_are_here_have_machines_or_are_being_collected_are_refused(struct world *world)
{
    struct shoot *live = NEW_SHOOT(world, "live"), *moving = NEW_SHOOT(world, "moving");
    struct shoot *going = NEW_SHOOT(world, "going"), *remote = NEW_SHOOT(world, "remote");
    set_shoot_operation(moving, "Migrate", "Processing");
    delete_shoot(going);
    add_machine(remote, "worker-1");
    patch_object(world, remote->infrastructure, "{metadata: {finalizers: null}}");
    delete_infrastructure(remote);
    delete_object(world, remote->cluster);
    claim(world, LOST);
    add_record(world, (struct target){.cluster_id = LOST},
               (struct record_status){.collecting_until = context_wall(&world->ctx) + MINUTES(10)});

    assert_refused(world, release(world, live->id), "it is live here");
    assert_refused(world, release(world, moving->id), "it is moving here");
    assert_refused(world, release(world, going->id), "it is being deleted here");
    assert_refused(world, release(world, remote->id), "still has machines");
    assert_refused(world, release(world, LOST), "the collector is working on it");
}

static void what_cannot_be_checked_is_refused(struct world *world)
{
    claim(world, LOST);
    ADD_FAULT(world, .path = "/v1/machine/find", .status = 500);
    assert_refused(world, release(world, LOST), "cannot check it");

    const struct shoot *nameless = NEW_SHOOT(world, "nameless");
    delete_object(world, nameless->cluster);
    assert_refused(world, release(world, LOST), "whose id cannot be read");
}

static void the_garden_speaks_only_for_shoot_uids_and_only_if_it_was_listed(struct world *world)
{
    const char *garden = TEXT(world, "--garden-kubeconfig=%s", cluster_file(world, "kubeconfig"));
    const char *address = claim(world, LOST);
    claim(world, "org.web");
    uninstall_crd(world, &garden_shoots);
    assert_string_equal(
        listed(world, orphans(world, TEXT(world, "%s -o json", garden)), LOST, "garden"),
        "Unchecked");
    assert_refused(world, release(world, TEXT(world, LOST " %s", garden)),
                   "cannot check the garden");

    install_crd(world, &garden_shoots);
    EVENTUALLY(text_contains(orphans(world, garden).errors, "no Shoot at all"));
    assert_refused(world, release(world, TEXT(world, LOST " %s", garden)), "no Shoot at all");
    apply_objects(world, "{apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, metadata: "
                         "{namespace: default, name: far}}");
    const char *uid =
        json_string(get_object(world, KUBE_REF(&garden_shoots, "default", "far")), "metadata.uid");
    const char *far = claim(world, uid);

    const struct outcome outcome = orphans(world, TEXT(world, "%s -o json", garden));
    assert_string_equal(listed(world, outcome, uid, "garden"), "Present");
    assert_string_equal(listed(world, outcome, LOST, "garden"), "Absent");
    assert_string_equal(listed(world, outcome, "org.web", "garden"), "NotAShootUID");
    assert_refused(world, release(world, TEXT(world, "%s %s", uid, garden)),
                   "a Shoot in the garden");

    struct shoot *live = NEW_SHOOT(world, "live");
    assert_refused(world, release(world, TEXT(world, LOST " %s", garden)), live->namespace);
    assert_string_equal(
        listed(world, orphans(world, TEXT(world, "%s -o json", garden)), LOST, "garden"),
        "Unchecked");
    delete_shoot(live);
    assert_status(release(world, TEXT(world, LOST " %s", garden)), 0);
    assert_false(has_ip(world, address));
    assert_true(has_ip(world, far));
    uninstall_crd(world, &garden_shoots);
}

struct question {
    struct process *plugin;
    int answers;
};

static struct question await_question(struct world *world)
{
    const char *fifo = write_scratch_file(world, "");
    assert_int_equal(unlink(fifo), 0);
    assert_int_equal(mkfifo(fifo, S_IRUSR | S_IWUSR), 0);
    struct command command = {
        .path = "/bin/sh",
        .arguments = STRINGS("-c", "exec \"$0\" " ORPHANS " --release " LOST " <\"$1\"",
                             built_program(world->arena, "kubectl-teardown"), fifo),
        .environment = own_credentials(world)};
    strings_add(world->arena, &command.environment,
                TEXT(world, "KUBECONFIG=%s", cluster_file(world, "kubeconfig")));
    const struct question question = {process_start(world->arena, command),
                                      open(fifo, O_RDWR | O_CLOEXEC)};
    EVENTUALLY(text_contains(process_errors(question.plugin), "[y/N]"));
    return question;
}

static struct outcome say_yes(struct question question)
{
    assert_int_equal(write(question.answers, "y\n", 2), 2);
    const int status = process_wait(question.plugin);
    close(question.answers);
    return (struct outcome){status, process_output(question.plugin),
                            process_errors(question.plugin)};
}

static void it_checks_again_after_the_question(struct world *world)
{
    claim(world, LOST);
    const struct question question = await_question(world);
    add_record(world, (struct target){.cluster_id = LOST},
               (struct record_status){.collecting_until = context_wall(&world->ctx) + MINUTES(10)});

    assert_refused(world, say_yes(question), "the collector is working on it");
}

static void it_does_only_what_it_showed_while_a_controller_runs(struct world *world)
{
    start_controller(world, "--leader-election=true");
    const char *shown = claim(world, LOST);
    const struct question question = await_question(world);
    const char *late = claim(world, LOST);

    const struct outcome outcome = say_yes(question);

    assert_status(outcome, 1);
    assert_contains(outcome.errors, "see the new plan");
    assert_false(has_ip(world, shown));
    assert_true(has_ip(world, late));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(claims_are_grouped_by_id_with_a_verdict),
        WORLD_TEST(a_neighbours_half_freed_network_hides_and_stops_nothing_else),
        WORLD_TEST(a_release_covers_every_partition_and_spares_what_is_not_its_own),
        WORLD_TEST(a_reusable_id_loses_only_what_is_older_than_its_records_end),
        WORLD_TEST(clusters_that_are_here_have_machines_or_are_being_collected_are_refused),
        WORLD_TEST(what_cannot_be_checked_is_refused),
        WORLD_TEST(the_garden_speaks_only_for_shoot_uids_and_only_if_it_was_listed),
        WORLD_TEST(it_checks_again_after_the_question),
        WORLD_TEST(it_does_only_what_it_showed_while_a_controller_runs),
    };
    return RUN_WORLD_TESTS(tests);
}
