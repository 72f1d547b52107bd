/* Whose missing right a failed step reports. */
#include "actuator/steps.h"
#include "tests/support/check.h"

#define REFUSAL \
    "pods is forbidden: User \"someone\" cannot list resource \"pods\" in API group \"\""

static enum cause cause_of(const char *message)
{
    SCOPED_ARENA(arena);
    const struct frozen_step step = {.id = "p/s", .state = STEP_FAILING, .message = message};
    return step_blocker(arena, &step).cause;
}

static void a_refusal_in_a_hooks_log_is_not_the_controllers(void **state)
{
    (void)state;
    assert_int_equal(cause_of("list Pod: " REFUSAL), CAUSE_MISSING_RIGHT);
    assert_int_equal(cause_of("Job a/b failed; the log of pod c ends: " REFUSAL),
                     CAUSE_STEP_FAILED);
    assert_int_equal(cause_of("Job a/b failed; no log: " REFUSAL), CAUSE_STEP_FAILED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refusal_in_a_hooks_log_is_not_the_controllers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
