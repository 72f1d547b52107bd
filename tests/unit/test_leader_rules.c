#include "controller/leader_rules.h"
#include "tests/support/check.h"

#define FALLBACK SECONDS(15)

static const struct lease theirs = {.exists = true,
                                    .version = "7",
                                    .holder = "them",
                                    .duration = SECONDS(4),
                                    .acquired = 10,
                                    .renewed = 20,
                                    .transitions = 3};

static bool may_take(struct lease_sighting *sighting, struct lease lease, millis now)
{
    return lease_may_take(sighting, &lease, "us", FALLBACK, now);
}

static void an_absent_free_or_own_lease_is_taken_at_once(void **state)
{
    (void)state;
    assert_true(may_take(&(struct lease_sighting){0}, (struct lease){0}, 1));
    assert_true(may_take(&(struct lease_sighting){0}, lease_resigned(&theirs, 30), 1));
    assert_true(may_take(&(struct lease_sighting){0}, lease_claimed(&theirs, "us", 4000, 30), 1));
}

static void a_lease_expires_by_our_clock_whatever_its_own_times_say(void **state)
{
    (void)state;
    const millis renewed[] = {0, HOURS(1), HOURS(1000000)};
    for (size_t i = 0; i < COUNT_OF(renewed); i++) {
        struct lease_sighting sighting = {0};
        struct lease lease = theirs;
        lease.renewed = renewed[i];
        assert_false(may_take(&sighting, lease, HOURS(1)));
        assert_false(may_take(&sighting, lease, HOURS(1) + 3999));
        assert_true(may_take(&sighting, lease, HOURS(1) + 4000));
    }
}

static void a_renewal_starts_the_wait_over_and_a_new_version_alone_does_not(void **state)
{
    (void)state;
    struct lease_sighting sighting = {0};
    struct lease lease = theirs;
    assert_false(may_take(&sighting, lease, 0));
    assert_int_equal(sighting.renewals, 0);
    lease.renewed--;
    assert_false(may_take(&sighting, lease, 3000));
    lease.version = "8";
    assert_false(may_take(&sighting, lease, 6999));
    assert_true(may_take(&sighting, lease, 7000));
    assert_int_equal(sighting.renewals, 1);
}

static void a_held_lease_that_is_deleted_still_has_to_run_out(void **state)
{
    (void)state;
    struct lease_sighting sighting = {0};
    assert_false(may_take(&sighting, theirs, 0));
    assert_false(may_take(&sighting, (struct lease){0}, 3999));
    assert_true(may_take(&sighting, (struct lease){0}, 4000));
}

static void a_lease_without_a_duration_lasts_as_long_as_ours(void **state)
{
    (void)state;
    struct lease_sighting sighting = {0};
    const struct lease lease = {.exists = true, .holder = "them"};
    assert_false(may_take(&sighting, lease, 0));
    assert_false(may_take(&sighting, lease, FALLBACK - 1));
    assert_true(may_take(&sighting, lease, FALLBACK));
}

static void only_a_takeover_counts_as_a_transition(void **state)
{
    (void)state;
    const struct lease taken = lease_claimed(&theirs, "us", FALLBACK, 100);
    const struct lease renewed = lease_claimed(&taken, "us", FALLBACK, 200);
    assert_string_equal(renewed.version, "7");
    assert_int_equal(renewed.transitions, 4);
    assert_int_equal(renewed.acquired, 100);
    assert_int_equal(renewed.renewed, 200);
    assert_int_equal(lease_claimed(&(struct lease){0}, "us", FALLBACK, 100).transitions, 0);
}

static void timings_that_could_give_two_leaders_are_refused(void **state)
{
    (void)state;
    const struct leader_timing refused[] = {
        {10000, 10000, 2000}, {15000, 2400, 2000}, {15000, 10000, 0}, {1500, 1200, 100}};
    struct error err;
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(leader_timing_check(refused[i], &err));
    assert_true(leader_timing_check((struct leader_timing)LEADER_DEFAULT_TIMING, &err));
    assert_true(leader_timing_check((struct leader_timing){15000, 2401, 2000}, &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_absent_free_or_own_lease_is_taken_at_once),
        cmocka_unit_test(a_lease_expires_by_our_clock_whatever_its_own_times_say),
        cmocka_unit_test(a_renewal_starts_the_wait_over_and_a_new_version_alone_does_not),
        cmocka_unit_test(a_held_lease_that_is_deleted_still_has_to_run_out),
        cmocka_unit_test(a_lease_without_a_duration_lasts_as_long_as_ours),
        cmocka_unit_test(only_a_takeover_counts_as_a_transition),
        cmocka_unit_test(timings_that_could_give_two_leaders_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
