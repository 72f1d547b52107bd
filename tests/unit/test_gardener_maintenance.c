/* Gardener's effective maintenance window. */
#include "providers/gardener/provision/internal.h"
#include "tests/support/check.h"

static millis at(const char *utc)
{
    SCOPED_ARENA(arena);
    millis wall = 0;
    MUST(time_parse(text_format(arena, "2024-03-10T%sZ", utc), &wall, &err));
    return wall;
}

static void both_ends_count_and_the_last_15_minutes_do_not(void **state)
{
    (void)state;
    const char *begin = "100000+0000", *end = "110000+0000";
    assert_false(maintenance_window_contains(begin, end, at("09:59:59")));
    assert_true(maintenance_window_contains(begin, end, at("10:00:00")));
    assert_true(maintenance_window_contains(begin, end, at("10:45:00.9")));
    assert_false(maintenance_window_contains(begin, end, at("10:45:01")));
}

static void each_end_has_its_own_offset(void **state)
{
    (void)state;
    const char *begin = "003000+0130", *end = "203000-0330";
    assert_false(maintenance_window_contains(begin, end, at("22:59:59")));
    assert_true(maintenance_window_contains(begin, end, at("23:00:00")));
    assert_true(maintenance_window_contains(begin, end, at("23:45:00")));
    assert_false(maintenance_window_contains(begin, end, at("23:45:01")));
    assert_false(maintenance_window_contains(begin, end, at("00:00:00")));
}

static void a_window_may_wrap_midnight(void **state)
{
    (void)state;
    const char *begin = "230000+0000", *end = "010000+0000";
    assert_true(maintenance_window_contains(begin, end, at("23:59:59")));
    assert_true(maintenance_window_contains(begin, end, at("00:45:00")));
    assert_false(maintenance_window_contains(begin, end, at("00:45:01")));
    assert_false(maintenance_window_contains(begin, end, at("12:00:00")));
}

static void a_missing_or_unparsable_window_is_always(void **state)
{
    (void)state;
    struct strings unusable = STRINGS("", "100000", "10:00:00Z", "250000+0000", "106000+0000",
                                      "100000+0000x", "100000 0000", "1e0000+0000");
    FOR_EACH (text, unusable) {
        assert_true(maintenance_window_contains(*text, "110000+0000", at("23:59:59")));
        assert_true(maintenance_window_contains("090000+0000", *text, at("05:00:00")));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_ends_count_and_the_last_15_minutes_do_not),
        cmocka_unit_test(each_end_has_its_own_offset),
        cmocka_unit_test(a_window_may_wrap_midnight),
        cmocka_unit_test(a_missing_or_unparsable_window_is_always),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
