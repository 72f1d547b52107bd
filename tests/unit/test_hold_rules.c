#include "providers/clusterapi/hold/rules.h"
#include "tests/support/check.h"

static const struct held_machine held = {.life.deleted_at = 1, .has_hook = true};

static struct hold_facts deleting(const struct record *record)
{
    return (struct hold_facts){.owner = {.presence = OWNER_PRESENT, .life.deleted_at = 1},
                               .cluster.has_finalizer = true,
                               .progress = hold_progress_of(record, 2)};
}

static void a_record_that_never_appears_holds_for_a_limited_time(void **state)
{
    (void)state;
    struct hold_facts facts = deleting(NULL);
    assert_int_equal(facts.progress, HOLD_STEPS_STALLED);
    assert_true(hold_decide(&facts, &held));
    facts.stalled_for = HOLD_STALL_LIMIT;
    assert_false(hold_decide(&facts, &held));
}

static void a_forced_deletion_holds_nothing(void **state)
{
    (void)state;
    const struct hold_facts facts = deleting(&(struct record){.target.mode = MODE_FORCE_DELETE});
    assert_false(hold_decide(&facts, &held));
}

static void a_hook_stays_as_it_is_while_moving_or_externally_managed(void **state)
{
    (void)state;
    struct hold_facts facts = {.owner.presence = OWNER_PRESENT};
    assert_false(hold_decide(&facts, &held));
    assert_true(hold_decide(&facts, &(struct held_machine){{.is_moving = true}, true}));
    facts.cluster.is_external = true;
    assert_true(hold_decide(&facts, &held));
    facts.cluster = (struct metal_stack_cluster){.life.is_moving = true};
    assert_true(hold_decide(&facts, &held));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_that_never_appears_holds_for_a_limited_time),
        cmocka_unit_test(a_forced_deletion_holds_nothing),
        cmocka_unit_test(a_hook_stays_as_it_is_while_moving_or_externally_managed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
