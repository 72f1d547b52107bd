/* Random projects torn down under faults. SIM_SEEDS says how many; SIM_SEED replays one. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "tests/support/check.h"
#include "tests/support/sim.h"

#define USUAL_SEEDS 200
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

static void nothing_foreign_is_changed_and_nothing_of_ours_remains(void **state)
{
    (void)state;
    const uint64_t only = setting("SIM_SEED", 0);
    const uint64_t last = only != 0 ? only : setting("SIM_SEEDS", USUAL_SEEDS);
    struct sim_totals totals = {0};
    for (uint64_t seed = only != 0 ? only : 1; seed <= last; seed++)
        if (!sim_run(seed, &totals, stderr))
            FAIL_TEST("the simulation failed with seed %" PRIu64, seed);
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
