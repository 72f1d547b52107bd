/* From "this id is dead" to a target. */
#include "actuator/rules/evidence.h"
#include "tests/support/check.h"

static struct arena *arena;
static struct evidence evidence;
static struct target target;

static int set_up(void **state)
{
    (void)state;
    arena = arena_new();
    evidence = (struct evidence){.subject = {.cluster_id = "a", .project_id = "p"}};
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    arena_unref(arena);
    return 0;
}

/* Empty if there is none. */
static const char *objection(void)
{
    struct error err;
    return evidence_to_target(arena, &evidence, &target, &err) ? "" : text_copy(arena, err.message);
}

static void records_give_aliases_skips_and_the_latest_end(void **state)
{
    (void)state;
    const struct target recorded = {
        .cluster_id = "b", .aliases = STRINGS("a", "c"), .id_is_reusable = true};
    VECTOR_PUSH(arena, evidence.endings, (struct ending){"late", &recorded, true, HOURS(2)});
    VECTOR_PUSH(arena, evidence.endings, (struct ending){"early", &recorded, true, HOURS(1)});
    VECTOR_PUSH(arena, evidence.subject.skips, (struct skip){"1", "its own"});
    VECTOR_PUSH(arena, evidence.skips, (struct skip){"2", "another record's"});
    assert_string_equal(objection(), "");
    assert_string_equal(strings_join(arena, target.aliases, " "), "b c");
    assert_int_equal(target.created_before, HOURS(2));
    assert_non_null(target_skip(&target, "1"));
    assert_non_null(target_skip(&target, "2"));
    assert_true(target.is_gone);
}

static void a_record_must_have_ended_and_for_a_reusable_id_say_when(void **state)
{
    (void)state;
    struct target recorded = {.cluster_id = "a", .id_is_reusable = true};
    VECTOR_PUSH(arena, evidence.endings, (struct ending){"r", &recorded, false, 0});
    assert_contains(objection(), "record r has not ended");
    evidence.endings.items[0].has_ended = true;
    assert_contains(objection(), "record r does not say when it ended");
    recorded.id_is_reusable = false;
    evidence.endings.items[0].ended_at = HOURS(1);
    assert_string_equal(objection(), "");
    assert_int_equal(target.created_before, 0);
}

static void a_cluster_here_objects_if_it_has_an_alias_or_no_readable_id(void **state)
{
    (void)state;
    const struct target recorded = {.cluster_id = "a", .aliases = STRINGS("b")};
    VECTOR_PUSH(
        arena, evidence.remnants,
        (struct remnant){.key = "ns/x", .ids = strings_copy(arena, STRINGS("b")), .is_live = true});
    assert_string_equal(objection(), "");
    VECTOR_PUSH(arena, evidence.endings, (struct ending){"r", &recorded, true, HOURS(1)});
    assert_string_equal(objection(), "it is live here, as ns/x");
    evidence.remnants.items[0].ids = (struct strings){0};
    assert_contains(objection(), "cannot tell whether it is ns/x");
}

static void what_another_provider_still_holds_is_left_to_it(void **state)
{
    (void)state;
    VECTOR_PUSH(arena, evidence.remnants,
                (struct remnant){.ids = strings_copy(arena, STRINGS("a")),
                                 .is_let_go = true,
                                 .provider_hold = "it deletes",
                                 .held_addresses = strings_copy(arena, STRINGS("1"))});
    assert_string_equal(objection(), "");
    assert_string_equal(target.provider_hold, "it deletes");
    assert_true(strings_contain(target.held_addresses, "1"));
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(records_give_aliases_skips_and_the_latest_end),
        CASE(a_record_must_have_ended_and_for_a_reusable_id_say_when),
        CASE(a_cluster_here_objects_if_it_has_an_alias_or_no_readable_id),
        CASE(what_another_provider_still_holds_is_left_to_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
