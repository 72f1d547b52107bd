/* What blocked shoots cost: at each retry, and to a healthy deletion beside them. */
#include <stdio.h>

#include "tests/bench/benchmarks.h"
#include "tests/bench/figures.h"
#include "tests/bench/fleet.h"
#include "tests/bench/gauges.h"

#define LATENCY 20
#define OTHER_IPS 1000
#define RETRIES 10
#define BLOCKED_SHOOTS 300
#define FRESH_LIMIT SECONDS(2)
#define FAILED_RUNS "controller_runtime_reconcile_errors_total{controller=\"infrastructure\""

static const struct fleet_options small_shoot = {
    .projects = 1, .service_ips = 3, .cluster_bytes = 5000};

static bool has_failed(const struct shoot *shoot)
{
    SCOPED_CONTEXT(ctx, &shoot->world->ctx);
    const json *object = NULL;
    MUST(kube_get(&ctx, shoot->world->admin, shoot->infrastructure, &object, &err));
    return text_equal(json_string(object, "status.lastOperation.state"), "Error");
}

/* Each has a static address in its node network. Returns once all have reported that. */
static struct controller_process *block_shoots(struct world *world, int count, const char *flags)
{
    add_foreign_ips(world, OTHER_IPS);
    const struct fleet fleet = add_fleet(world, count, small_shoot);
    FOR_EACH (each, fleet) {
        const struct shoot *shoot = *each;
        ADD_IP(world, .is_static = true, .network = shoot->network, .project = "project-0",
               .address = text_replace(world->arena, shoot->node_cidr, ".0/24", ".7"));
        delete_shoot(shoot);
    }
    struct controller_process *controller = start_measured(world, flags);
    FOR_EACH (shoot, fleet)
        WITHIN(MINUTES(2), has_failed(*shoot));
    return controller;
}

/* The heartbeat's Lease is renewed whatever the shoots do. */
static double count_kube_writes(struct request_counts served)
{
    double writes = 0;
    FOR_EACH (entry, served)
        if (!text_has_prefix(entry->kind, "GET ") && !text_has_prefix(entry->kind, "LIST ") &&
            !text_has_prefix(entry->kind, "WATCH ") && !text_has_suffix(entry->kind, " leases"))
            writes += entry->count;
    return writes;
}

static void print_each(struct world *world, const char *work, double count, double retries,
                       int most)
{
    print_row(work, TEXT(world, "%.1f", count / retries), NULL, NULL,
              most > 0 ? TEXT(world, "at most %d", most) : "none", count <= most * retries);
}

void bench_blocked_retry(struct world *world)
{
    const struct controller_process *controller = block_shoots(world, 1, "--requeue-after=1s");
    const struct request_counts served = served_since(world, (struct request_counts){0});
    await_fresh_run(controller, "infrastructure");
    mock_clear_log(world->mock);
    const double before = metric_sum(controller, FAILED_RUNS);
    WITHIN(MINUTES(1), metric_sum(controller, FAILED_RUNS) >= before + RETRIES);
    const struct mock_log log = mock_read_log(world->mock, world->arena);
    const double retries = metric_sum(controller, FAILED_RUNS) - before;

    double lists = 0;
    FOR_EACH (request, log)
        lists +=
            text_equal(request->path, "/v1/ip/find") && !text_contains(request->body, "networkid");
    print_each(world, "A blocked retry: metal-api requests", (double)log.count, retries, 2);
    print_each(world, "A blocked retry: lists of the project", lists, retries, 0);
    print_each(world, "A blocked retry: Kubernetes writes",
               count_kube_writes(served_since(world, served)), retries, 0);
}

static void print_time(struct world *world, const char *work, double took)
{
    print_row(work, TEXT(world, "%.0f ms", took), NULL, NULL,
              TEXT(world, "at most %d ms", (int)FRESH_LIMIT), took <= FRESH_LIMIT);
}

void bench_restart(struct world *world)
{
    stop_controller(block_shoots(world, BLOCKED_SHOOTS, ""));
    const struct fleet early = add_fleet(world, 1, small_shoot);
    const struct fleet late = add_fleet(world, 1, small_shoot);
    mark_shoot_deleted(late.items[0]);
    mock_set_latency(world->mock, LATENCY);

    struct controller_process *controller = start_measured(world, "");
    const millis ready = check_now();
    print_time(world, "A deletion just after a restart, beside 300 blocked",
               time_deletion(world, late));
    assert_false(has_network(world, late.items[0]->network));
    WITHIN(MINUTES(2), metric_sum(controller, FAILED_RUNS) >= BLOCKED_SHOOTS);
    printf("the blocked ones had all had their attempt after %d ms\n", (int)(check_now() - ready));
    stop_controller(controller);

    delete_shoot(early.items[0]);
    start_measured(world, "");
    const millis ready_again = check_now();
    WITHIN(MINUTES(2), find_object(world, early.items[0]->infrastructure) == NULL);
    print_time(world, "The same, deleted before the restart", (double)(check_now() - ready_again));
    assert_false(has_network(world, early.items[0]->network));
}
