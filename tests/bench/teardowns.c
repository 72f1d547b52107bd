/* How long teardowns take, beside the round trips that they cannot avoid. */
#include <stdio.h>

#include "tests/bench/benchmarks.h"
#include "tests/bench/figures.h"
#include "tests/bench/fleet.h"
#include "tests/bench/gauges.h"

#define LATENCY 20
#define RUNS 7
#define OTHER_IPS 1000
#define ONE_SHOOT_TRIPS 24
#define ONE_SHOOT_WRITES 23
#define MANY_SHOOTS 200
#define MANY_SHOOTS_TRIPS 8

struct sample {
    double time, cpu, kube_requests;
    size_t writes;
};

static size_t logged_writes(struct world *world)
{
    SCOPED_ARENA(arena);
    const struct mock_log log = mock_read_log(world->mock, arena);
    size_t writes = 0;
    FOR_EACH (request, log)
        writes += request->writes;
    return writes;
}

/* gardenlet marks the Cluster minutes before it deletes the Infrastructure, so that is not timed.
 */
static struct sample tear_down(const struct controller_process *controller, int count,
                               struct fleet_options options)
{
    struct world *world = controller->world;
    const size_t ips = mock_count(world->mock, MOCK_IP);
    const struct fleet fleet = add_fleet(world, count, options);
    FOR_EACH (shoot, fleet)
        mark_shoot_deleted(*shoot);
    await_rest(controller);
    mock_clear_log(world->mock);
    const double requests = kube_requests(controller), cpu = usage_of(controller).cpu;

    struct sample sample = {.time = time_deletion(world, fleet)};
    await_rest(controller);
    sample.cpu = usage_of(controller).cpu - cpu;
    sample.kube_requests = kube_requests(controller) - requests;
    sample.writes = logged_writes(world);
    assert_int_equal(mock_count(world->mock, MOCK_IP), ips + (size_t)(count * options.egress_ips));
    assert_int_equal(mock_count(world->mock, MOCK_STRANDED), 0);
    FOR_EACH (shoot, fleet)
        assert_false(has_network(world, (*shoot)->network));
    return sample;
}

static struct sample tear_down_one(const struct controller_process *controller)
{
    return tear_down(controller, 1,
                     (struct fleet_options){
                         .projects = 1, .service_ips = 20, .egress_ips = 2, .cluster_bytes = 5000});
}

static void print_cost(struct world *world, struct sample sample, int shoots)
{
    printf("a teardown: %.1f ms of CPU, %.1f Kubernetes requests, %.1f metal-api requests\n",
           sample.cpu / shoots, sample.kube_requests / shoots,
           (double)mock_read_stats(world->mock).requests / shoots);
}

void bench_one_shoot(struct world *world)
{
    const char *address = add_foreign_ips(world, OTHER_IPS);
    mock_set_latency(world->mock, LATENCY);
    const struct controller_process *controller = start_measured(world, "");
    double times[RUNS], floors[RUNS];
    size_t writes = ONE_SHOOT_WRITES;
    for (size_t i = 0; i < RUNS; i++) {
        floors[i] = time_round_trips(world, address, ONE_SHOOT_TRIPS);
        const struct sample sample = tear_down_one(controller);
        times[i] = sample.time;
        if (sample.writes != ONE_SHOOT_WRITES)
            writes = sample.writes;
        if (i == RUNS - 1)
            print_cost(world, sample, 1);
    }
    print_comparison((struct comparison){"One shoot: time", "ms", median(times, RUNS),
                                         median(floors, RUNS), 1.25});
    print_row("One shoot: writes", TEXT(world, "%zu", writes), NULL, NULL,
              TEXT(world, "exactly %d", ONE_SHOOT_WRITES), writes == ONE_SHOOT_WRITES);
}

void bench_many_shoots(struct world *world)
{
    const char *address = add_foreign_ips(world, 1);
    mock_set_latency(world->mock, LATENCY);
    const struct controller_process *controller = start_measured(world, "");
    const int workers = (int)metric_sum(
        controller, "controller_runtime_max_concurrent_reconciles{controller=\"infrastructure\"");
    if (workers < 1)
        FAIL_TEST("the metrics do not give the number of workers");
    const double floor =
        time_round_trips(world, address, MANY_SHOOTS_TRIPS * MANY_SHOOTS / workers);
    const struct sample sample =
        tear_down(controller, MANY_SHOOTS,
                  (struct fleet_options){.projects = 20, .service_ips = 3, .cluster_bytes = 5000});
    assert_int_equal(sample.writes, 4 * MANY_SHOOTS);
    print_cost(world, sample, MANY_SHOOTS);
    print_comparison((struct comparison){TEXT(world, "200 shoots, %d workers: time", workers), "ms",
                                         sample.time, floor, 1.5});
}

struct cost {
    double time, cpu, peak_rss;
};

static struct cost cost_of_one_shoot(struct world *world)
{
    struct controller_process *controller = start_measured(world, "");
    double times[3], cpus[COUNT_OF(times)];
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        const struct sample sample = tear_down_one(controller);
        assert_int_equal(sample.writes, ONE_SHOOT_WRITES);
        times[i] = sample.time;
        cpus[i] = sample.cpu;
    }
    const struct cost cost = {median(times, COUNT_OF(times)), median(cpus, COUNT_OF(cpus)),
                              usage_of(controller).peak_rss};
    stop_controller(controller);
    return cost;
}

void bench_more_ips(struct world *world)
{
    mock_set_latency(world->mock, LATENCY);
    add_foreign_ips(world, OTHER_IPS);
    const struct cost usual = cost_of_one_shoot(world);
    add_foreign_ips(world, 9 * OTHER_IPS);
    const struct cost large = cost_of_one_shoot(world);
    print_comparison((struct comparison){"10,000 IPs: time", "ms", large.time, usual.time, 10});
    print_comparison((struct comparison){"10,000 IPs: CPU", "ms", large.cpu, usual.cpu, 10});
    print_comparison(
        (struct comparison){"10,000 IPs: peak RSS", "MiB", large.peak_rss, usual.peak_rss, 10});
}
