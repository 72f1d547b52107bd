#include "providers/clusterapi/hold/rules.h"
#include "providers/clusterapi/templates/rules.h"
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

static void a_template_is_not_written_while_paused_or_too_late(void **state)
{
    (void)state;
    assert_true(template_decide(&(struct template_facts){.is_needed = true}));
    assert_false(
        template_decide(&(struct template_facts){.life.deleted_at = 1, .is_needed = true}));
    assert_false(
        template_decide(&(struct template_facts){.life.is_moving = true, .is_needed = true}));
    assert_true(
        template_decide(&(struct template_facts){.life.is_paused = true, .has_finalizer = true}));
}

static void a_deployment_that_waits_for_its_dependents_needs_no_template(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    json *deployment = json_new_object(arena);
    json_set_string(deployment, "spec.firewallTemplateRef.name", "small");
    json_set_time(deployment, "metadata.deletionTimestamp", SECONDS(1));
    json_set_strings(deployment, "metadata.finalizers",
                     STRINGS("foregroundDeletion", FIREWALL_FINALIZER));
    assert_string_equal(template_needed_by(deployment), "small");
    json_set_strings(deployment, "metadata.finalizers", STRINGS("foregroundDeletion"));
    assert_string_equal(template_needed_by(deployment), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_that_never_appears_holds_for_a_limited_time),
        cmocka_unit_test(a_forced_deletion_holds_nothing),
        cmocka_unit_test(a_hook_stays_as_it_is_while_moving_or_externally_managed),
        cmocka_unit_test(a_template_is_not_written_while_paused_or_too_late),
        cmocka_unit_test(a_deployment_that_waits_for_its_dependents_needs_no_template),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
