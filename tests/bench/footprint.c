/* What the process costs while it only watches, and after long use. */
#include <stdio.h>
#include <sys/param.h>

#include "kubeclient/list.h"
#include "tests/bench/benchmarks.h"
#include "tests/bench/figures.h"
#include "tests/bench/fleet.h"
#include "tests/bench/gauges.h"

#define SHOOTS 1000
#define MOST_IDLE_RSS 25
/* Takes in one pass of the collector at its default interval. */
#define IDLE_PERIOD SECONDS(62)
#define CYCLES 1000
#define CYCLES_A_READING 100
/* For glibc's bounded caches of freed blocks, which fill slowly. */
#define MOST_GROWTH 1.03
#define CYCLES_AT_ONCE 20

static const char *describe_memory(struct world *world, double rss, struct usage usage)
{
    return TEXT(world, "%.2f MiB (%.2f private dirty)", rss, usage.private_dirty);
}

/* The lists are the collector's. Namespaces are the owners of webhook configurations. */
static bool is_expected_when_idle(const char *kind)
{
    return text_has_prefix(kind, "WATCH ") || text_has_suffix(kind, " leases") ||
           strings_contain(STRINGS("LIST teardowns", "LIST namespaces", "LIST orphanrules",
                                   "LIST mutatingwebhookconfigurations",
                                   "LIST validatingwebhookconfigurations"),
                           kind);
}

static double count_unexpected_requests(const struct controller_process *controller)
{
    struct world *world = controller->world;
    const struct request_counts before = served_since(world, (struct request_counts){0});
    const double sent = kube_requests(controller);
    mock_clear_log(world->mock);
    assert_true(context_sleep(&world->ctx, IDLE_PERIOD));
    const struct request_counts served = served_since(world, before);
    printf("while idle, the controller sent %.0f Kubernetes requests; the API server served:\n",
           kube_requests(controller) - sent);
    double unexpected = 0;
    FOR_EACH (entry, served) {
        const bool expected = is_expected_when_idle(entry->kind);
        printf("%6.0f %s%s\n", entry->count, entry->kind, expected ? "" : " (unexpected)");
        unexpected += expected ? 0 : entry->count;
    }
    /* With no finished teardown, the collector has nothing to ask metal-api. */
    const size_t metal_requests = mock_read_log(world->mock, world->arena).count;
    printf("%6zu requests to metal-api\n", metal_requests);
    return unexpected + (double)metal_requests;
}

void bench_idle(struct world *world)
{
    struct controller_process *controller = start_measured(world, "--leader-election=true");
    await_rest(controller);
    const struct usage empty = usage_of(controller);
    stop_controller(controller);

    add_fleet(world, SHOOTS, (struct fleet_options){.projects = 20, .cluster_bytes = 50000});
    controller = start_measured(world, "--leader-election=true");
    await_rest(controller);
    printf("start-up: %.0f ms of CPU, %.0f Kubernetes requests\n", usage_of(controller).cpu,
           kube_requests(controller));
    const double unexpected = count_unexpected_requests(controller);
    const struct usage full = usage_of(controller);
    print_row("Idle, 1,000 shoots: peak RSS", describe_memory(world, full.peak_rss, full),
              describe_memory(world, empty.peak_rss, empty),
              TEXT(world, "%.2f", full.peak_rss / empty.peak_rss),
              TEXT(world, "at most %d MiB", MOST_IDLE_RSS), full.peak_rss <= MOST_IDLE_RSS);
    print_row("Idle, 1,000 shoots: other requests", TEXT(world, "%.0f", unexpected), NULL, NULL,
              "none", unexpected == 0);
}

struct start_up {
    double time, cpu, peak_rss;
};

static struct start_up measure_start_up(struct world *world)
{
    const millis began = check_now();
    struct controller_process *controller = start_measured(world, "");
    const double time = (double)(await_rest(controller) - began);
    const struct usage usage = usage_of(controller);
    printf("start-up with %d shoots: %.0f Kubernetes requests\n", world->shoot_count,
           kube_requests(controller));
    stop_controller(controller);
    return (struct start_up){time, usage.cpu, usage.peak_rss};
}

/* What any client would need to read the objects once, in pages. */
static double time_listing(struct world *world, const struct shoot *sample)
{
    const struct kube_resource *kinds[] = {sample->infrastructure.resource,
                                           sample->cluster.resource};
    const millis began = check_now();
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        SCOPED_CONTEXT(ctx, &world->ctx);
        struct kube_listing *listing =
            kube_list(&ctx, world->admin, (struct kube_query){.resource = kinds[i]});
        int count = 0;
        while (kube_list_next(listing) != NULL)
            count++;
        assert_int_equal(count, world->shoot_count);
    }
    return (double)(check_now() - began);
}

void bench_more_shoots(struct world *world)
{
    const struct fleet_options options = {.projects = 20, .cluster_bytes = 5000, .is_bare = true};
    const struct fleet fleet = add_fleet(world, SHOOTS, options);
    const struct start_up usual = measure_start_up(world);
    add_fleet(world, 9 * SHOOTS, options);
    const double listing = time_listing(world, fleet.items[0]);
    const struct start_up large = measure_start_up(world);
    print_comparison((struct comparison){"10,000 shoots: start-up, against listing them once", "ms",
                                         large.time, listing, 1.5});
    print_comparison((struct comparison){"10,000 shoots: start-up CPU, against that listing's time",
                                         "ms", large.cpu, listing, 0.5});
    print_comparison((struct comparison){"10,000 shoots: peak RSS, against 1,000", "MiB",
                                         large.peak_rss, usual.peak_rss, 2.5});
}

static bool is_provisioned(const struct shoot *shoot)
{
    return text_equal(
        json_string(get_object(shoot->world, shoot->infrastructure), "status.lastOperation.state"),
        "Succeeded");
}

/* Its connections and code are loaded once, so every reading must follow a pass. */
static void await_collector_pass(const struct controller_process *controller)
{
    const char *passes = "controller_runtime_reconcile_total{controller=\"leftovers\"";
    const double before = metric_sum(controller, passes);
    WITHIN(MINUTES(2),
           context_sleep(&controller->world->ctx, 200) && metric_sum(controller, passes) > before);
}

/* Each shoot has a new name, so that anything kept by key adds up. */
static struct usage run_cycles(const struct controller_process *controller, int count)
{
    struct world *world = controller->world;
    for (int done = 0; done < count; done += CYCLES_AT_ONCE) {
        const struct fleet fleet =
            add_fleet(world, CYCLES_AT_ONCE,
                      (struct fleet_options){
                          .projects = 20, .service_ips = 3, .cluster_bytes = 5000, .is_new = true});
        FOR_EACH (shoot, fleet) {
            EVENTUALLY(is_provisioned(*shoot));
            mark_shoot_deleted(*shoot);
        }
        time_deletion(world, fleet);
        FOR_EACH (shoot, fleet)
            delete_object(world, (*shoot)->cluster);
        assert_int_equal(mock_count(world->mock, MOCK_IP), 0);
    }
    await_collector_pass(controller);
    await_rest(controller);
    return usage_of(controller);
}

void bench_cycles(struct world *world)
{
    mock_set_logging(world->mock, false);
    /* Each record has a summary in memory until it expires, so the plateau comes only then. */
    const struct controller_process *controller =
        start_measured(world, "--collect-interval=5s --collect-window=10s --record-ttl=15s");
    struct usage highest[2] = {0}; /* in each half */
    for (int done = 0; done < CYCLES; done += CYCLES_A_READING) {
        const struct usage now = run_cycles(controller, CYCLES_A_READING);
        struct usage *half = &highest[done >= CYCLES / 2];
        half->rss = MAX(half->rss, now.rss);
        half->open_files = MAX(half->open_files, now.open_files);
        printf("after %d cycles: %s, %d open files\n", done + CYCLES_A_READING,
               describe_memory(world, now.rss, now), now.open_files);
    }
    print_comparison((struct comparison){"The second 500 cycles against the first: RSS", "MiB",
                                         highest[1].rss, highest[0].rss, MOST_GROWTH});
    print_comparison((struct comparison){"The same: open files", "files", highest[1].open_files,
                                         highest[0].open_files, MOST_GROWTH});
}
