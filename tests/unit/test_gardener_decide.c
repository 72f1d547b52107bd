/* What is done with an Infrastructure, row by row, and what the status calls it. */
#include "providers/gardener/decide.h"
#include "tests/support/check.h"

#define OURS(...) ((struct infrastructure){.is_ours = true, .has_finalizer = true, __VA_ARGS__})
#define DELETING(...) OURS(.deleted_at = 1, __VA_ARGS__)
#define LAST(kind, result) .last = {.type = OPERATION_##kind, .state = STATE_##result}
#define READY LAST(RECONCILE, SUCCEEDED), .generation_is_observed = true
#define SHOOT(...) ((struct shoot){.is_known = true, __VA_ARGS__})
#define LIVE SHOOT(LAST(RECONCILE, PROCESSING))
#define DELETED SHOOT(.deleted_at = 1, LAST(DELETE, PROCESSING))
#define FORCED SHOOT(.deleted_at = 1, .force_deletion = true, LAST(DELETE, PROCESSING))
#define FAILED SHOOT(LAST(RECONCILE, FAILED))

static enum decision decided(struct infrastructure infrastructure, struct shoot shoot)
{
    return gardener_decide(&infrastructure, &shoot, (struct reconcile_policy){0});
}

static void another_providers_object_is_left_alone(void **state)
{
    (void)state;
    struct infrastructure foreign = DELETING(.request = REQUEST_MIGRATE);
    foreign.is_ours = false;
    assert_int_equal(decided(foreign, FORCED), DECIDE_NOTHING);
}

static void a_failed_shoot_waits_unless_its_deletion_is_abandoned(void **state)
{
    (void)state;
    assert_int_equal(decided(OURS(READY, .request = REQUEST_RECONCILE), FAILED), DECIDE_NOTHING);
    assert_int_equal(decided(OURS(READY, .request = REQUEST_MIGRATE), FAILED), DECIDE_NOTHING);
    assert_int_equal(decided(DELETING(READY), FAILED), DECIDE_NOTHING);
    assert_int_equal(decided(OURS(.is_abandoned = true, .request = REQUEST_RECONCILE), FAILED),
                     DECIDE_NOTHING);
    assert_int_equal(decided(DELETING(READY, .is_abandoned = true), FAILED), DECIDE_FORCE_DELETE);
}

static void an_object_that_waits_for_its_state_is_left_alone(void **state)
{
    (void)state;
    assert_int_equal(decided(OURS(.request = REQUEST_WAIT_FOR_STATE), LIVE), DECIDE_NOTHING);
    assert_int_equal(decided(DELETING(.request = REQUEST_WAIT_FOR_STATE), FORCED), DECIDE_NOTHING);
}

static void a_migrate_request_comes_before_any_deletion(void **state)
{
    (void)state;
    assert_int_equal(decided(OURS(READY, .request = REQUEST_MIGRATE), LIVE), DECIDE_MIGRATE);
    assert_int_equal(decided(DELETING(READY, .request = REQUEST_MIGRATE), FORCED), DECIDE_MIGRATE);
    assert_int_equal(decided(OURS(LAST(MIGRATE, ERROR)), LIVE), DECIDE_MIGRATE);
}

static void a_migrated_object_wakes_only_for_a_restore(void **state)
{
    (void)state;
    assert_int_equal(decided(OURS(LAST(MIGRATE, SUCCEEDED)), LIVE), DECIDE_NOTHING);
    assert_int_equal(decided(OURS(LAST(MIGRATE, SUCCEEDED), .request = REQUEST_RECONCILE), LIVE),
                     DECIDE_NOTHING);
    assert_int_equal(decided(OURS(LAST(MIGRATE, SUCCEEDED), .request = REQUEST_RESTORE), LIVE),
                     DECIDE_PROVISION);
}

static void a_deletion_that_is_part_of_a_move_only_lets_go(void **state)
{
    (void)state;
    assert_int_equal(decided(DELETING(LAST(MIGRATE, SUCCEEDED)), FORCED), DECIDE_LET_GO);
    assert_int_equal(decided(DELETING(READY), SHOOT(LAST(MIGRATE, PROCESSING))), DECIDE_LET_GO);
    assert_int_equal(decided(DELETING(READY, .is_abandoned = true), SHOOT(LAST(MIGRATE, FAILED))),
                     DECIDE_LET_GO);
    assert_int_equal(decided(DELETING(READY), SHOOT(.deleted_at = 1, LAST(MIGRATE, PROCESSING))),
                     DECIDE_LET_GO);
    assert_int_equal(decided(DELETING(READY), SHOOT(.deleted_at = 1, LAST(MIGRATE, SUCCEEDED))),
                     DECIDE_DELETE);
}

static void only_a_deletion_can_be_forced(void **state)
{
    (void)state;
    assert_int_equal(decided(DELETING(READY), FORCED), DECIDE_FORCE_DELETE);
    assert_int_equal(decided(DELETING(READY, .is_abandoned = true), DELETED), DECIDE_FORCE_DELETE);
    assert_int_equal(decided(OURS(READY), FORCED), DECIDE_NOTHING);
    assert_int_equal(decided(OURS(READY, .is_abandoned = true), LIVE), DECIDE_NOTHING);
}

static void a_deletion_comes_before_a_reconcile_request(void **state)
{
    (void)state;
    assert_int_equal(decided(DELETING(READY), DELETED), DECIDE_DELETE);
    assert_int_equal(decided(DELETING(READY, .request = REQUEST_RECONCILE), DELETED),
                     DECIDE_DELETE);
}

static void a_live_object_is_provisioned_when_asked_or_unfinished(void **state)
{
    (void)state;
    assert_int_equal(decided(OURS(READY), LIVE), DECIDE_NOTHING);
    assert_int_equal(decided(OURS(LAST(CREATE, SUCCEEDED)), LIVE), DECIDE_NOTHING);
    assert_int_equal(decided((struct infrastructure){.is_ours = true}, LIVE), DECIDE_PROVISION);
    assert_int_equal(decided(OURS(READY, .request = REQUEST_RECONCILE), LIVE), DECIDE_PROVISION);
    assert_int_equal(decided(OURS(LAST(CREATE, PROCESSING)), LIVE), DECIDE_PROVISION);
    assert_int_equal(decided(OURS(LAST(RECONCILE, ERROR)), LIVE), DECIDE_PROVISION);
}

static void ignoring_the_annotation_reconciles_once_a_start_and_generation(void **state)
{
    (void)state;
    const struct reconcile_policy policy = {.ignore_operation_annotation = true, .started = 5500};
    struct infrastructure object = OURS(READY);
    object.last.updated = SECONDS(4);
    assert_int_equal(gardener_decide(&object, &LIVE, policy), DECIDE_PROVISION);
    object.last.updated = SECONDS(5); /* a status has whole seconds */
    assert_int_equal(gardener_decide(&object, &LIVE, policy), DECIDE_NOTHING);
    object.generation_is_observed = false;
    assert_int_equal(gardener_decide(&object, &LIVE, policy), DECIDE_PROVISION);
    object.last.type = OPERATION_MIGRATE;
    assert_int_equal(gardener_decide(&object, &LIVE, policy), DECIDE_NOTHING);
}

static void an_unfinished_create_or_restore_keeps_its_name(void **state)
{
    (void)state;
    assert_int_equal(provision_type(&OURS(.request = REQUEST_RECONCILE)), OPERATION_CREATE);
    assert_int_equal(provision_type(&OURS(.request = REQUEST_RESTORE)), OPERATION_RESTORE);
    assert_int_equal(provision_type(&OURS(LAST(CREATE, ERROR))), OPERATION_CREATE);
    assert_int_equal(provision_type(&OURS(LAST(RESTORE, PROCESSING))), OPERATION_RESTORE);
    assert_int_equal(provision_type(&OURS(LAST(CREATE, SUCCEEDED))), OPERATION_RECONCILE);
    assert_int_equal(provision_type(&OURS(LAST(RESTORE, SUCCEEDED))), OPERATION_RECONCILE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_providers_object_is_left_alone),
        cmocka_unit_test(a_failed_shoot_waits_unless_its_deletion_is_abandoned),
        cmocka_unit_test(an_object_that_waits_for_its_state_is_left_alone),
        cmocka_unit_test(a_migrate_request_comes_before_any_deletion),
        cmocka_unit_test(a_migrated_object_wakes_only_for_a_restore),
        cmocka_unit_test(a_deletion_that_is_part_of_a_move_only_lets_go),
        cmocka_unit_test(only_a_deletion_can_be_forced),
        cmocka_unit_test(a_deletion_comes_before_a_reconcile_request),
        cmocka_unit_test(a_live_object_is_provisioned_when_asked_or_unfinished),
        cmocka_unit_test(ignoring_the_annotation_reconciles_once_a_start_and_generation),
        cmocka_unit_test(an_unfinished_create_or_restore_keeps_its_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
