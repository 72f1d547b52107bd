/* Random projects torn down under faults. SIM_SEEDS says how many, and SIM_JOBS in how many
 * processes; SIM_SEED replays one. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "tests/support/check.h"
#include "tests/support/sim.h"

#define USUAL_SEEDS 100
/* A long run goes on past a failure, so that one run shows several. */
#define MOST_FAILURES 10
/* Neighbours aim at the window, and hit it with about 3 writes in a hundred. */
#define MOST_HARM_PERCENT 5

static uint64_t setting(const char *name, int64_t fallback)
{
    const char *text = getenv(name);
    int64_t number = fallback;
    if (!text_is_empty(text) && (!text_to_integer(text, &number) || number < 1))
        FAIL_TEST("%s must be a number above 0, not \"%s\"", name, text);
    return (uint64_t)number;
}

static bool run_share(uint64_t first, uint64_t step, uint64_t last, struct sim_totals *totals)
{
    const int most_failures = step == 1 ? 1 : MOST_FAILURES;
    int failures = 0;
    for (uint64_t seed = first; seed <= last && failures < most_failures; seed += step)
        failures += !sim_run(seed, totals, stderr);
    return failures == 0;
}

static bool run_in_processes(uint64_t jobs, uint64_t last, struct sim_totals *totals)
{
    const size_t size = jobs * sizeof(*totals);
    struct sim_totals *shares =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(shares != MAP_FAILED);
    for (uint64_t job = 0; job < jobs; job++) {
        const pid_t child = fork();
        assert_true(child >= 0);
        if (child > 0)
            continue;
        /* cmocka would catch a crash, and go on in this copy. */
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        _exit(run_share(job + 1, jobs, last, &shares[job]) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    bool passed = true;
    for (int status = 0; wait(&status) > 0;)
        passed &= status == 0;
    for (uint64_t job = 0; job < jobs; job++)
        for (enum sim_count count = 0; count < SIM_COUNTS; count++)
            totals->of[count] += shares[job].of[count];
    munmap(shares, size);
    return passed;
}

static void nothing_foreign_is_changed_and_nothing_of_ours_remains(void **state)
{
    (void)state;
    const uint64_t only = setting("SIM_SEED", 0);
    const uint64_t last = only != 0 ? only : setting("SIM_SEEDS", USUAL_SEEDS);
    const uint64_t jobs = only != 0 ? 1 : setting("SIM_JOBS", 1);
    struct sim_totals totals = {0};
    if (only != 0)
        sim_replay(only, stderr);
    if (!(jobs > 1 ? run_in_processes(jobs, last, &totals)
                   : run_share(only != 0 ? only : 1, 1, last, &totals)))
        FAIL_TEST("the simulation failed; replay a seed with: make soak SEED=n");
    for (enum sim_count count = 0; count < SIM_COUNTS; count++)
        printf("%9zu  %s\n", totals.of[count], sim_count_name(count));
    /* A simulation that exercises nothing would pass too. */
    for (enum sim_count count = 0; count <= SIM_WINDOW_ADDRESSES; count++)
        if (totals.of[SIM_SEEDS] >= USUAL_SEEDS && totals.of[count] == 0)
            FAIL_TEST("this never happened: %s", sim_count_name(count));
    const size_t harm = totals.of[SIM_WINDOW_ADDRESSES] + totals.of[SIM_WINDOW_NETWORKS];
    if (totals.of[SIM_SEEDS] >= USUAL_SEEDS &&
        100 * harm > MOST_HARM_PERCENT * totals.of[SIM_WRITES])
        FAIL_TEST("%zu of %zu writes did harm inside the window", harm, totals.of[SIM_WRITES]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_foreign_is_changed_and_nothing_of_ours_remains),
    };
    log_configure(LOG_LEVEL_OFF, LOG_FORMAT_TEXT);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
