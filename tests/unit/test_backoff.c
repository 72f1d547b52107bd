#include "controller/backoff.h"
#include "tests/support/check.h"

static void pauses_double_up_to_thirty_seconds(void **state)
{
    (void)state;
    const millis expected[] = {800, 1600, 3200, 6400, 12800, 25600, 30000, 30000, 30000, 30000};
    struct backoff backoff = {0};
    millis now = HOURS(1);
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_int_equal(backoff_next(&backoff, now, 0), expected[i]);
        now += expected[i];
    }
}

static void chance_takes_off_at_most_half(void **state)
{
    (void)state;
    assert_int_equal(backoff_next(&(struct backoff){0}, 0, 1), 400);
}

static void two_quiet_minutes_start_it_over(void **state)
{
    (void)state;
    struct backoff backoff = {0};
    millis now = backoff_next(&backoff, 0, 0) + MINUTES(2) - 1;
    assert_int_equal(backoff_next(&backoff, now, 0), 1600);
    assert_int_equal(backoff_next(&backoff, now + 1600 + MINUTES(2), 0), 800);
}

static void endless_failures_do_not_overflow(void **state)
{
    (void)state;
    assert_int_equal(backoff_exponential(5, SECONDS(1000), UINT32_MAX), SECONDS(1000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pauses_double_up_to_thirty_seconds),
        cmocka_unit_test(chance_takes_off_at_most_half),
        cmocka_unit_test(two_quiet_minutes_start_it_over),
        cmocka_unit_test(endless_failures_do_not_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
