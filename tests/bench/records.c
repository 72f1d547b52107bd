/* What old records and a large seed cost the collector, the janitor and `list`. */
#include "kubeclient/object.h"
#include "tests/bench/benchmarks.h"
#include "tests/bench/bulk.h"
#include "tests/bench/figures.h"
#include "tests/bench/fleet.h"
#include "tests/bench/gauges.h"
#include "tests/support/leftovers.h"

#define RECORDS 20000
#define ONE_IN 100 /* records is Abandoned, and clusters is being deleted */
#define PROJECTS 27
#define FREED_EACH 5
#define CLUSTERS 10000
#define FOREIGN_IPS 100000
#define COLLECTED 20
#define PASSES "controller_runtime_reconcile_total{controller=\"leftovers\""

static const char *id_of(struct arena *arena, int number)
{
    return text_format(arena, "0dead000-0000-4000-8000-%012d", number);
}

static const char *namespace_of(struct arena *arena, int number)
{
    return text_format(arena, "shoot--bench--s%d", number);
}

static const char *project_of(struct arena *arena, int number)
{
    return text_format(arena, "project-%d", number % PROJECTS);
}

static bool create(const struct world *world, const struct context *ctx,
                   const struct kube_resource *resource, json *object, struct error *err)
{
    struct kube_ref ref = kube_ref_to(resource, object);
    ref.metadata_only = true;
    json_set_string(object, "apiVersion", resource->api_version);
    json_set_string(object, "kind", resource->kind);
    return kube_create(ctx, world->admin, ref, object, NULL, err);
}

/* They ended between one and 29 days ago. */
static bool create_record(const struct world *world, const struct context *ctx, int number,
                          struct error *err)
{
    struct arena *arena = ctx->arena;
    const char *id = id_of(arena, number);
    const millis ended = context_wall(ctx) - HOURS(24) - MINUTES(2) * number;
    const struct target target = {
        .source = {infrastructure_objects.api_version, infrastructure_objects.kind,
                   namespace_of(arena, number), text_format(arena, "s%d", number), id},
        .cluster_id = id,
        .project_id = project_of(arena, number),
        .partition_id = TEST_PARTITION,
        .endpoint = world->metal_url,
        .node_cidrs = STRINGS(text_format(arena, "10.%d.%d.0/24", number / 256, number % 256)),
        .mode = MODE_DELETE,
        .deletion_began = ended - MINUTES(5)};
    struct record_status state = {.phase = number % ONE_IN == 0 ? PHASE_ABANDONED : PHASE_DONE,
                                  .ended_at = ended,
                                  .turn_came = true,
                                  .ledger.could_look = true};
    for (int i = 1; i <= FREED_EACH; i++)
        VECTOR_PUSH(arena, state.ledger.resources,
                    (struct resource_entry){
                        .kind = ITEM_IP,
                        .id = text_format(arena, "100.%d.%d.%d", number / 256, number % 256, i),
                        .verdict = {ACTION_FREE, REASON_ONLY_OURS, "only this cluster claims it"},
                        .outcome = OUTCOME_DONE,
                        .former_tags = strings_copy(
                            arena, STRINGS(text_format(
                                       arena, CLUSTER_ID_KEY "/namespace/service=%s/default/web-%d",
                                       id, i))),
                        .network_id = "internet",
                        .name = "metallb-abcde"});
    return create(world, ctx, &teardown_records, record_encode(arena, &target, &state), err);
}

static bool create_cluster(const struct world *world, const struct context *ctx, int number,
                           struct error *err)
{
    struct arena *arena = ctx->arena;
    const char *home = namespace_of(arena, number), *name = text_format(arena, "s%d", number);
    json *namespace = json_new_object(arena), *cluster = json_new_object(arena);
    json *infrastructure = json_new_object(arena);
    json_set_string(namespace, "metadata.name", home);
    json_set_string(cluster, "metadata.name", home);
    json_set_string(cluster, "spec.cloudProfile.kind", "CloudProfile");
    json_set_string(cluster, "spec.seed.kind", "Seed");
    json *shoot = json_ensure_object(cluster, "spec.shoot");
    json_set_string(shoot, "apiVersion", "core.gardener.cloud/v1beta1");
    json_set_string(shoot, "kind", "Shoot");
    json_set_string(shoot, "metadata.name", name);
    json_set_string(shoot, "metadata.namespace", "garden-bench");
    json_set_string(shoot, "metadata.uid", id_of(arena, number));
    json_set_string(shoot, "spec.provider.type", "metal");
    if (number % ONE_IN == 0)
        json_set_time(shoot, "metadata.deletionTimestamp", context_wall(ctx));
    json_set_string(infrastructure, "metadata.name", name);
    json_set_string(infrastructure, "metadata.namespace", home);
    json_set_string(infrastructure, "spec.type", "metal");
    json_set_string(infrastructure, "spec.region", "test");
    json_set_string(infrastructure, "spec.secretRef.name", "cloudprovider");
    return create(world, ctx, &kube_namespaces, namespace, err) &&
           create(world, ctx, &cluster_objects, cluster, err) &&
           create(world, ctx, &infrastructure_objects, infrastructure, err);
}

static void await_passes(const struct controller_process *controller, double count)
{
    WITHIN(MINUTES(5), metric_sum(controller, PASSES) >= count);
    await_rest(controller);
}

/* A machine that nobody frees keeps each Abandoned record open. */
static void add_stuck_machines(struct world *world)
{
    for (int i = 0; i < RECORDS; i += ONE_IN)
        merge_metal(world, TEXT(world,
                                "machines: [{id: machine-%d, tags: ['" CLUSTER_ID_KEY
                                "=%s'], allocation: {project: %s}}]",
                                i, id_of(world->arena, i), project_of(world->arena, i)));
}

static void measure_idle_minute(struct world *world)
{
    /* The first controller writes the machines into the records, as it would have days ago. */
    struct controller_process *controller = start_measured(world, "");
    await_passes(controller, 1);
    stop_controller(controller);

    controller = start_measured(world, "");
    await_passes(controller, 1);
    const double cpu = usage_of(controller).cpu, kube = kube_requests(controller);
    const size_t metal = mock_read_stats(world->mock).requests;
    /* Polling the metrics all that time would cost it CPU. */
    assert_true(context_sleep(&world->ctx, MINUTES(1) + SECONDS(1)));
    await_passes(controller, 2);
    const struct usage usage = usage_of(controller);
    assert_true(metric_sum(controller, "metal_teardown_abandoned_records") * ONE_IN == RECORDS);
    print_limit("20,000 records, 1% Abandoned: an idle minute", kube_requests(controller) - kube,
                "Kubernetes requests", 55);
    print_limit("The same, to metal-api", (double)(mock_read_stats(world->mock).requests - metal),
                "requests", 82);
    print_limit("The same, processor", (usage.cpu - cpu) / 1000, "CPU s", 0.39);
    print_limit("The same, peak memory since the start", usage.peak_rss, "MiB", 40);
    stop_controller(controller);
}

void bench_records(struct world *world)
{
    create_in_bulk(world, 0, RECORDS, create_record);
    add_stuck_machines(world);
    measure_idle_minute(world);

    create_in_bulk(world, RECORDS, RECORDS + 10 * ONE_IN, create_cluster);
    const struct plugin_cost list = measure_plugin(world, "list");
    assert_int_equal(list.lines, 1 + 10);
    print_limit("list with those records, and 10 of 1,000 clusters being deleted", list.seconds,
                "CPU s", 1);
    print_limit("The same, peak memory", list.mebibytes, "MiB", 40);
    const struct plugin_cost all = measure_plugin(world, "list --all");
    assert_int_equal(all.lines, 1 + RECORDS + 10 * ONE_IN);
    print_row("The same with --all, which prints every record",
              TEXT(world, "%.1f CPU s, %.0f MiB", all.seconds, all.mebibytes), "", "", "none",
              true);
}

void bench_many_clusters(struct world *world)
{
    create_in_bulk(world, 0, CLUSTERS / 10, create_cluster);
    const struct plugin_cost few = measure_plugin(world, "list --all");
    create_in_bulk(world, CLUSTERS / 10, CLUSTERS, create_cluster);
    const struct plugin_cost many = measure_plugin(world, "list --all");
    assert_int_equal(few.lines, 1 + CLUSTERS / 10);
    assert_int_equal(many.lines, 1 + CLUSTERS);
    print_comparison((struct comparison){"list --all with 10,000 clusters, against 1,000", "CPU ms",
                                         many.seconds * 1000, few.seconds * 1000, 12});
}

/* In the project that add_foreign_ips() fills. */
static const char *add_leftover_among_foreign(struct world *world, const char *id)
{
    struct record record = ended_record(world, id);
    record.target.project_id = project_of(world->arena, 0);
    store_record(world, record);
    return ADD_IP(world, .tags = STRINGS(claim_of(world, id)), .project = record.target.project_id);
}

void bench_collector_pass(struct world *world)
{
    struct strings leftovers = {0};
    for (int i = 0; i < COLLECTED; i++)
        VECTOR_PUSH(world->arena, leftovers,
                    add_leftover_among_foreign(world, TEXT(world, "gone-%d", i)));
    add_foreign_ips(world, FOREIGN_IPS);
    const struct controller_process *controller = start_measured(world, "");
    await_passes(controller, 1);
    FOR_EACH (address, leftovers)
        assert_false(has_ip(world, *address));
    assert_int_equal(mock_count(world->mock, MOCK_IP), FOREIGN_IPS);
    print_limit("A collector pass for 20 records among 100,000 foreign addresses",
                usage_of(controller).peak_rss, "MiB", 30);
}
