/* `bench NAME` runs one benchmark; `bench` lists the names. */
#include <stdio.h>

#include "tests/bench/benchmarks.h"

static const struct benchmark {
    const char *name;
    void (*run)(struct world *world);
} benchmarks[] = {
    {"one-shoot", bench_one_shoot},
    {"many-shoots", bench_many_shoots},
    {"one-network", bench_one_network},
    {"busy-project", bench_busy_project},
    {"large-shoot", bench_large_shoot},
    {"idle", bench_idle},
    {"more-shoots", bench_more_shoots},
    {"more-ips", bench_more_ips},
    {"cycles", bench_cycles},
    {"audit", bench_audit},
    {"records", bench_records},
    {"many-clusters", bench_many_clusters},
    {"collector-pass", bench_collector_pass},
    {"blocked-retry", bench_blocked_retry},
    {"restart", bench_restart},
};

static int run(const struct benchmark *benchmark)
{
    struct world_test test = {.run = benchmark->run};
    const struct CMUnitTest tests[] = {
        {benchmark->name, world_run, world_setup, world_teardown, &test}};
    return RUN_WORLD_TESTS(tests);
}

int main(int argc, char **argv)
{
    for (size_t i = 0; i < COUNT_OF(benchmarks); i++) {
        if (argc == 1)
            puts(benchmarks[i].name);
        else if (text_equal(argv[1], benchmarks[i].name))
            return run(&benchmarks[i]);
    }
    if (argc > 1)
        fprintf(stderr, "bench: there is no benchmark named \"%s\"\n", argv[1]);
    return argc > 1;
}
