/* Whose missing right a failed step reports. */
#include "actuator/steps.h"
#include "tests/support/check.h"

#define REFUSAL \
    "pods is forbidden: User \"someone\" cannot list resource \"pods\" in API group \"\""

static enum cause cause_of(const char *refused_step)
{
    SCOPED_ARENA(arena);
    const struct frozen_step step = {.id = "p/s",
                                     .state = STEP_FAILING,
                                     .message = "Job a/b failed; the log of pod c ends: " REFUSAL};
    struct blocker known = {.cause = CAUSE_MISSING_RIGHT, .resource = refused_step};
    return step_blocker(arena, &step, (struct blockers){.items = &known, .count = 1}).cause;
}

static void a_refusal_in_a_hooks_log_is_not_the_controllers(void **state)
{
    (void)state;
    assert_int_equal(cause_of("p/s"), CAUSE_MISSING_RIGHT);
    assert_int_equal(cause_of("p/other"), CAUSE_STEP_FAILED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refusal_in_a_hooks_log_is_not_the_controllers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
