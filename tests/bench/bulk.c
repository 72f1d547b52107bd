#include "tests/bench/bulk.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "base/file.h"
#include "base/net/http.h"
#include "controller/thread.h"
#include "tests/bench/figures.h"
#include "tests/support/plugin.h"

#define THREADS 8
#define RUNS 3
#define REPORT_LIMIT 256

struct share {
    const struct world *world;
    bulk_creator *create;
    int first, end;
    pthread_t thread;
    bool has_failed;
    struct error failure;
};

static void *create_share(void *argument)
{
    struct share *share = argument;
    SCOPED_ARENA(arena);
    const struct context own = context_for_thread(&share->world->ctx, arena);
    for (int i = share->first; i < share->end && !share->has_failed; i += THREADS) {
        SCOPED_CONTEXT(ctx, &own);
        share->has_failed = !share->create(share->world, &ctx, i, &share->failure);
    }
    return NULL;
}

void create_in_bulk(struct world *world, int first, int end, bulk_creator *create)
{
    struct share shares[THREADS];
    for (int i = 0; i < THREADS; i++) {
        shares[i] =
            (struct share){.world = world, .create = create, .first = first + i, .end = end};
        shares[i].thread = thread_start("bulk", create_share, &shares[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(shares[i].thread, NULL);
    for (int i = 0; i < THREADS; i++)
        if (shares[i].has_failed)
            FAIL_TEST("%s", shares[i].failure.message);
}

/* Finer than the hundredths that GNU time prints. */
static double children_seconds(void)
{
    struct rusage used;
    assert_int_equal(getrusage(RUSAGE_CHILDREN, &used), 0);
    return (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
           (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
}

struct plugin_cost measure_plugin(struct world *world, const char *arguments)
{
    struct arena *arena = world->arena;
    const char *report = write_scratch_file(world, "");
    /* GNU time, since a child of this large process would inherit its peak. */
    struct command command = {
        .path = "/usr/bin/time",
        .arguments = strings_copy(
            arena, STRINGS("-o", report, "-f", "%M", built_program(arena, "kubectl-teardown"))),
        .environment = STRINGS(TEXT(world, "KUBECONFIG=%s", cluster_file(world, "kubeconfig")))};
    const struct strings words = text_split(arena, arguments, ' ');
    FOR_EACH (word, words)
        VECTOR_PUSH(arena, command.arguments, *word);
    double seconds[RUNS], mebibytes[RUNS];
    size_t lines = 0;
    for (size_t i = 0; i < RUNS; i++) {
        const double before = children_seconds();
        struct process *process = process_start(arena, command);
        WITHIN(MINUTES(5), !process_is_running(process));
        const char *peak = NULL;
        seconds[i] = children_seconds() - before;
        assert_int_equal(process_wait(process), 0);
        MUST(file_read(arena, report, REPORT_LIMIT, &peak, &err));
        mebibytes[i] = strtod(peak, NULL) / 1024;
        lines = 0;
        for (const char *at = process_output(process); *at != '\0'; at++)
            lines += *at == '\n';
    }
    return (struct plugin_cost){median(seconds, RUNS), median(mebibytes, RUNS), lines};
}
