/* Which clusters a policy selects, and how a step is read. */
#include "base/format/yaml.h"
#include "policy/policy.h"
#include "tests/support/check.h"

#define SCALE_DOWN "scaleDown: {in: Workload, kind: Deployment, namespace: a, name: b}"

static const json *parse(struct arena *arena, const char *text)
{
    json *document = NULL;
    MUST(yaml_parse(arena, (struct yaml_source){.file = "test", .text = text}, &document, &err));
    return document;
}

static const json *policy_with(struct arena *arena, const char *spec)
{
    return parse(arena, text_format(arena, "{metadata: {name: p}, spec: {%s}}", spec));
}

#define EXPRESSION(text) "clusterSelector: {matchExpressions: [{" text "}]}"

static void a_policy_selects_by_name_labels_and_expressions(void **state)
{
    (void)state;
    static const struct {
        const char *spec;
        bool applies;
    } cases[] = {
        {"", true},
        {"clusterSelector: {}", true},
        {"cluster: garden-a/web", true},
        {"cluster: shoot--a--web/web", true},
        {"cluster: garden-a/we", false},
        {"clusterSelector: {matchLabels: {a.io/team: a, empty: ''}}", true},
        {"clusterSelector: {matchLabels: {a.io/team: b, empty: ''}}", false},
        {"clusterSelector: {matchLabels: {absent: ''}}", false},
        {EXPRESSION("key: a.io/team, operator: In, values: [b, a]"), true},
        {EXPRESSION("key: a.io/team, operator: In, values: [b]"), false},
        {EXPRESSION("key: absent, operator: In, values: ['']"), false},
        {EXPRESSION("key: a.io/team, operator: NotIn, values: [a, b]"), false},
        {EXPRESSION("key: absent, operator: NotIn, values: ['']"), true},
        {EXPRESSION("key: empty, operator: Exists"), true},
        {EXPRESSION("key: absent, operator: Exists"), false},
        {EXPRESSION("key: empty, operator: DoesNotExist"), false},
        {EXPRESSION("key: absent, operator: DoesNotExist"), true},
        {EXPRESSION("key: absent, operator: Exists}, {key: empty, operator: Exists"), false},
    };
    SCOPED_ARENA(arena);
    const struct policy_subject subject = {STRINGS("shoot--a--web/web", "garden-a/web"),
                                           parse(arena, "{a.io/team: a, empty: ''}")};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bool applies = !cases[i].applies;
        MUST(policy_applies(policy_with(arena, cases[i].spec), &subject, &applies, &err));
        if (applies != cases[i].applies)
            FAIL_TEST("wrong answer for %s", cases[i].spec);
    }
}

static void an_invalid_selector_selects_nothing_and_says_why(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    struct error err = {0};
    bool applies = true;
    assert_false(
        policy_applies(policy_with(arena, EXPRESSION("key: 'a b', operator: DoesNotExist")),
                       &(struct policy_subject){0}, &applies, &err));
    assert_false(applies);
    assert_string_equal(err.message,
                        "spec.clusterSelector.matchExpressions[0].key: is not a valid label key");
}

static void a_step_blocks_and_has_five_minutes_by_default(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct step_scope scope = scope_example(false);
    struct step step;
    MUST(step_read(parse(arena, "{name: stop, " SCALE_DOWN "}"), STEP_PRE_DELETE, false, &scope,
                   &step, &err));
    assert_false(step.continues_on_failure);
    assert_int_equal(step.timeout, MINUTES(5));
    assert_true(step.in_workload);
    assert_ptr_equal(step.action, &scale_down_action);
}

static void an_invalid_step_keeps_what_could_be_read(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct step_scope scope = scope_example(false);
    struct step step;
    struct error err = {0};
    const json *definition =
        parse(arena, "{name: stop, onFailure: Continue, timeout: 90s, " SCALE_DOWN "}");
    assert_false(step_read(definition, STEP_POST_DELETE, false, &scope, &step, &err));
    assert_int_equal(err.kind, ERROR_INVALID);
    assert_contains(err.message, "scaleDown.in: Workload is not allowed in postDelete");
    assert_string_equal(step.name, "stop");
    assert_true(step.continues_on_failure);
    assert_int_equal(step.timeout, SECONDS(90));
}

static void a_shared_namespace_ties_a_step_only_with_the_name(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const json *policy =
        policy_with(arena, "preDelete: [{name: a, sweep: {apiVersion: v1, kind: "
                           "Secret, namespace: '${teardown.namespace}', name: b}}]");
    assert_int_equal(policy_check(arena, policy, false).count, 0);
    const struct policy_problems problems = policy_check(arena, policy, true);
    assert_int_equal(problems.count, 1);
    assert_contains(problems.items[0].message, "${teardown.name}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_policy_selects_by_name_labels_and_expressions),
        cmocka_unit_test(an_invalid_selector_selects_nothing_and_says_why),
        cmocka_unit_test(a_step_blocks_and_has_five_minutes_by_default),
        cmocka_unit_test(an_invalid_step_keeps_what_could_be_read),
        cmocka_unit_test(a_shared_namespace_ties_a_step_only_with_the_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
