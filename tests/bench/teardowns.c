/* How long teardowns take, beside the round trips that they cannot avoid. */
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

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
#define BUSY_IPS 100000
#define BUSY_SHOOTS 20
#define LARGE_SHOOT_IPS 2000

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

/* The longest chain of requests of which each began after the one before had ended. */
static double logged_round_trips(struct world *world)
{
    SCOPED_ARENA(arena);
    const struct mock_log log = mock_read_log(world->mock, arena);
    double trips = 0;
    millis ended = 0;
    FOR_EACH (request, log) {
        const bool is_next = request->started >= ended;
        trips += is_next;
        ended = is_next ? request->ended : time_earliest(ended, request->ended);
    }
    return trips;
}

struct one_shoot {
    double time, trips;
    size_t writes; /* of a run that had too many or too few, if there was one */
};

static struct one_shoot time_one_shoot(const struct controller_process *controller,
                                       const char *address, const char *work, double most_ratio)
{
    struct world *world = controller->world;
    double times[RUNS], floors[RUNS], trips[RUNS];
    size_t writes = ONE_SHOOT_WRITES;
    for (size_t i = 0; i < RUNS; i++) {
        floors[i] = time_round_trips(world, address, ONE_SHOOT_TRIPS);
        const struct sample sample = tear_down_one(controller);
        times[i] = sample.time;
        trips[i] = logged_round_trips(world);
        if (sample.writes != ONE_SHOOT_WRITES)
            writes = sample.writes;
        if (i == RUNS - 1)
            print_cost(world, sample, 1);
    }
    /* Two for the inventory, one for the first look, 20 frees, and the inventory that ends it. */
    print_left_target(
        (struct comparison){work, "ms", median(times, RUNS), median(floors, RUNS), most_ratio},
        "no, left: with the guards, metal-api alone takes 24");
    return (struct one_shoot){median(times, RUNS), median(trips, RUNS), writes};
}

/* For timing round trips. No project of a fleet has it. */
static const char *add_bystander(struct world *world)
{
    return ADD_IP(world, .is_static = true);
}

void bench_one_shoot(struct world *world)
{
    const char *address = add_bystander(world);
    mock_set_latency(world->mock, LATENCY);
    const struct controller_process *controller = start_measured(world, "");
    const struct one_shoot alone =
        time_one_shoot(controller, address, "One shoot alone, against 24 round trips", 1.0);
    add_foreign_ips(world, OTHER_IPS);
    const struct one_shoot crowded =
        time_one_shoot(controller, address, "The same among 1,000 foreign addresses", 1.03);
    print_comparison((struct comparison){"The same, against the shoot alone", "ms", crowded.time,
                                         alone.time, 1.1});
    print_limit("One shoot: metal-api requests in a row", MAX(alone.trips, crowded.trips),
                "round trips", ONE_SHOOT_TRIPS);
    const size_t writes = alone.writes != ONE_SHOOT_WRITES ? alone.writes : crowded.writes;
    print_row("One shoot: writes", TEXT(world, "%zu", writes), NULL, NULL,
              TEXT(world, "exactly %d", ONE_SHOOT_WRITES), writes == ONE_SHOOT_WRITES);
}

static double time_many_shoots(const struct controller_process *controller, bool has_one_network,
                               double floor)
{
    const struct sample sample =
        tear_down(controller, MANY_SHOOTS,
                  (struct fleet_options){.projects = 20,
                                         .has_one_network = has_one_network,
                                         .service_ips = 3,
                                         .cluster_bytes = 5000});
    assert_int_equal(sample.writes, 4 * MANY_SHOOTS);
    print_cost(controller->world, sample, MANY_SHOOTS);
    printf("%.0f ms against %.0f ms\n", sample.time, floor);
    return sample.time;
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
    double times[3], floors[COUNT_OF(times)];
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        floors[i] = time_round_trips(world, address, MANY_SHOOTS_TRIPS * MANY_SHOOTS / workers);
        times[i] = time_many_shoots(controller, false, floors[i]);
    }
    print_comparison((struct comparison){TEXT(world, "200 shoots, %d workers: time", workers), "ms",
                                         median(times, COUNT_OF(times)),
                                         median(floors, COUNT_OF(floors)), 1.5});
}

static double time_frees(struct world *world, int count)
{
    struct strings addresses = {0};
    for (int i = 0; i < count; i++)
        VECTOR_PUSH(world->arena, addresses, add_foreign_ips(world, 1));
    return time_requests(world, HTTP_DELETE, "/v1/ip/free/", addresses);
}

void bench_one_network(struct world *world)
{
    mock_set_latency(world->mock, LATENCY);
    const struct controller_process *controller = start_measured(world, "");
    double times[3], floors[COUNT_OF(times)];
    size_t peak = 0;
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        floors[i] = time_frees(world, 3 * MANY_SHOOTS);
        times[i] = time_many_shoots(controller, true, floors[i]);
        peak = MAX(peak, mock_read_stats(world->mock).peak_frees);
    }
    print_comparison((struct comparison){"200 shoots in one network, against 600 frees in a row",
                                         "ms", median(times, COUNT_OF(times)),
                                         median(floors, COUNT_OF(floors)), 1.1});
    print_row("The same: most frees at once in that network", TEXT(world, "%zu", peak), NULL, NULL,
              "1", peak == 1);
}

static size_t logged_project_lists(struct world *world)
{
    SCOPED_ARENA(arena);
    const struct mock_log log = mock_read_log(world->mock, arena);
    size_t lists = 0;
    FOR_EACH (request, log)
        lists += text_equal(request->path, "/v1/ip/find") &&
                 !text_contains(request->body, "\"networkid\":\"") &&
                 !text_contains(request->body, "\"tags\":[\"");
    return lists;
}

void bench_busy_project(struct world *world)
{
    const char *address = add_foreign_ips(world, BUSY_IPS);
    printf("a foreign address has %zu bytes\n",
           strlen(json_print(world->arena, mock_get(world->mock, world->arena, MOCK_IP, address))));
    mock_set_latency(world->mock, LATENCY);
    const struct controller_process *controller = start_measured(world, "");
    const struct sample sample =
        tear_down(controller, BUSY_SHOOTS,
                  (struct fleet_options){.projects = 1, .service_ips = 3, .cluster_bytes = 5000});
    assert_int_equal(sample.writes, 4 * BUSY_SHOOTS);
    printf("the deletions took %.0f ms\n", sample.time);
    print_limit("20 deletions among 100,000 foreign addresses: peak RSS",
                usage_of(controller).peak_rss, "MiB", 30);
    print_limit("The same: lists of the project", (double)logged_project_lists(world), "lists", 20);
    print_limit("The same: CPU", sample.cpu / 1000, "s", 5);
}

static double cpu_of_shoot(const struct controller_process *controller, int addresses)
{
    const struct sample sample = tear_down(
        controller, 1,
        (struct fleet_options){.projects = 1, .service_ips = addresses, .cluster_bytes = 5000});
    assert_int_equal(sample.writes, addresses + 1);
    return sample.cpu;
}

void bench_large_shoot(struct world *world)
{
    const struct controller_process *controller = start_measured(world, "");
    double small[RUNS], large[RUNS];
    for (size_t i = 0; i < RUNS; i++) {
        small[i] = cpu_of_shoot(controller, LARGE_SHOOT_IPS / 10);
        large[i] = cpu_of_shoot(controller, LARGE_SHOOT_IPS);
    }
    print_comparison((struct comparison){"A shoot with 2,000 addresses: CPU, against 200", "ms",
                                         median(large, RUNS), median(small, RUNS), 12});
    print_limit("The same: peak RSS", usage_of(controller).peak_rss, "MiB", 64);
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
    print_comparison((struct comparison){"10,000 foreign addresses: time, against 1,000", "ms",
                                         large.time, usual.time, 1.25});
    print_comparison((struct comparison){"The same: CPU", "ms", large.cpu, usual.cpu, 3});
    print_comparison(
        (struct comparison){"The same: peak RSS", "MiB", large.peak_rss, usual.peak_rss, 1.1});
}
