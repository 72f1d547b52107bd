/* Label selectors, and what a sweep or a scaleDown accepts and matches. */
#include "base/format/yaml.h"
#include "policy/internal.h"
#include "tests/support/refusal.h"

#define PODS "apiVersion: v1, kind: Pod, "
#define HOME "namespace: '${teardown.namespace}', "

static const struct step_scope alone = {"alpha", "home", "id-1", "p", false};
static const struct step_scope sharing = {"alpha", "home", "id-1", "p", true};

static const json *mapping(struct arena *arena, const char *members)
{
    json *value = NULL;
    struct yaml_source source = {.file = "test", .text = text_format(arena, "{%s}", members)};
    MUST(yaml_parse(arena, source, &value, &err));
    return value;
}

static bool accepts(const struct step_action *action, const struct step_scope *scope,
                    const char *spec, struct error *err)
{
    SCOPED_ARENA(arena);
    struct policy_problems problems = {0};
    const struct step step = {.spec = mapping(arena, spec)};
    const bool passed =
        action->check((struct place){arena, &problems, "", step.spec}, &step, scope);
    assert_int_equal(problems.count, passed ? 0 : 1);
    return problems_are_none(problems, err);
}

#define REFUSED(scope, spec, part) \
    MUST_FAIL(accepts(&sweep_action, &(scope), (spec), &err), ERROR_INVALID, (part))

static bool selects(const char *text, const char *labels)
{
    SCOPED_ARENA(arena);
    struct selector selector;
    MUST(selector_parse(arena, text, &selector, &err));
    return selector_matches(selector, mapping(arena, labels));
}

static bool sweeps(const char *spec, const char *object)
{
    SCOPED_ARENA(arena);
    struct sweep_filter filter;
    struct step step = {.spec = mapping(arena, spec), .for_one_cluster = true};
    MUST(sweep_filter_read(arena, &step, &alone, &filter, &err));
    return sweep_filter_matches(&filter, mapping(arena, object));
}

static void a_selector_is_printed_in_one_spelling(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    struct selector selector;
    MUST(selector_parse(arena, " a == b, x.io/c!=d,e in(f , g),h,! i,j notin (k,l),m=,in in (n)",
                        &selector, &err));
    MUST(selector_check(selector, &err));
    assert_string_equal(selector_format(arena, selector),
                        "a=b,x.io/c!=d,e in (f,g),h,!i,j notin (k,l),m=,in=n");
}

static void broken_selectors_are_refused_with_a_position(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    static const char *const broken[] = {",",   "a,",  "=b",     "a=b=c",   "a=b c",   "!a=b",
                                         "a>1", "a b", "a in b", "a in ()", "a in (b", "!"};
    struct selector selector;
    for (size_t i = 0; i < COUNT_OF(broken); i++)
        MUST_FAIL(selector_parse(arena, broken[i], &selector, &err), ERROR_INVALID, "at character");
}

static void selectors_match_as_on_the_api_server(void **state)
{
    (void)state;
    assert_true(selects("a=b,c", "a: b, c: d"));
    assert_false(selects("a=b,c", "a: b"));
    assert_false(selects("a=b", "a: bb"));
    assert_false(selects("a=", ""));
    assert_true(selects("a=", "a: ''"));
    assert_true(selects("a!=b,!c,d notin (e,f)", ""));
    assert_false(selects("a notin (b,c)", "a: c"));
    assert_true(selects("a in (b,c)", "a: c"));
    assert_false(selects("!a", "a: ''"));
}

static void a_sweep_that_would_take_everything_is_refused(void **state)
{
    (void)state;
    REFUSED(alone, PODS HOME, "needs a name");
    REFUSED(alone, PODS HOME "name: '', labelSelector: ' ', match: {}", "needs a name");
    REFUSED(alone, PODS HOME "labelSelector: 'a!=b,!c,d notin (e)'", "needs a name");
    REFUSED(alone, PODS HOME "match: {metadata.namespace: home}", "needs a name");
    MUST(accepts(&sweep_action, &alone, PODS HOME "match: {spec.dnsName: a}", &err));
}

static void only_equality_ties_a_sweep_to_a_cluster(void **state)
{
    (void)state;
    MUST(accepts(&sweep_action, &alone, PODS "labelSelector: 'a=${teardown.id}'", &err));
    MUST(accepts(&sweep_action, &alone, PODS "labelSelector: 'a in (${teardown.id})'", &err));
    MUST(accepts(&sweep_action, &sharing, PODS HOME "match: {a: '${teardown.name}.org'}", &err));
    REFUSED(alone, PODS "labelSelector: 'b,a!=${teardown.id}'", "not tied");
    REFUSED(alone, PODS "labelSelector: 'b,a notin (${teardown.id})'", "not tied");
    REFUSED(alone, PODS "labelSelector: 'a in (${teardown.id},other)'", "not tied");
    REFUSED(alone, PODS "namespace: shared, name: '${teardown.name}'", "not tied");
    REFUSED(sharing, PODS HOME "labelSelector: a=b", "not tied");
}

static void a_variable_cannot_add_selector_terms(void **state)
{
    (void)state;
    const struct step_scope odd = {"x,y", "home", "x),b notin (y", "p", false};
    REFUSED(odd, PODS HOME "labelSelector: 'a in (${teardown.name})'", "cannot be a label's value");
    REFUSED(odd, PODS "labelSelector: 'a in (${teardown.id})'", "cannot be a label's value");
    REFUSED(odd, PODS HOME "labelSelector: '${teardown.name}=a'", "cannot be a label's key");
}

static void a_wrong_field_is_named(void **state)
{
    (void)state;
    REFUSED(alone, PODS HOME "name: a, selector: b", "selector: unknown field");
    REFUSED(alone, "kind: Pod, name: a", "apiVersion: is required");
    REFUSED(alone, "apiVersion: a/b/c, kind: Pod, name: a", "apiVersion: must be");
    REFUSED(alone, PODS HOME "name: '${teardown.nam}'", "name: unknown variable");
    REFUSED(alone, PODS HOME "labelSelector: {a: b}", "labelSelector: must be a string");
    REFUSED(alone, PODS HOME "match: {'a[x]': b}", "is not a path");
    REFUSED(alone, PODS HOME "match: {a: [b]}", "must be a string");
}

static void every_condition_must_hold_and_an_absent_field_never_does(void **state)
{
    (void)state;
    const char *host = PODS "match: {'spec.rules[0].host': '${teardown.name}.org'}";
    assert_true(sweeps(host, "spec: {rules: [{host: alpha.org}]}"));
    assert_false(sweeps(host, "spec: {rules: [{host: b.org}, {host: alpha.org}]}"));
    assert_false(sweeps(PODS "match: {spec.a: ''}", "spec: {}"));
    assert_false(sweeps(PODS "match: {spec.a: ''}", "spec: {a: {}}"));
    assert_true(sweeps(PODS "match: {spec.a: '1'}", "spec: {a: 1}"));

    const char *all = PODS HOME "name: a, labelSelector: b=c";
    assert_true(sweeps(all, "metadata: {namespace: home, name: a, labels: {b: c}}"));
    assert_false(sweeps(all, "metadata: {namespace: away, name: a, labels: {b: c}}"));
    assert_false(sweeps(all, "metadata: {namespace: home, name: aa, labels: {b: c}}"));
    assert_false(sweeps(all, "metadata: {namespace: home, name: a}"));
}

static void a_scale_down_needs_a_scalable_kind_and_a_tie(void **state)
{
    (void)state;
    const struct step_action *action = &scale_down_action;
    MUST(accepts(action, &alone, HOME "kind: StatefulSet, name: a", &err));
    MUST_FAIL(accepts(action, &alone, HOME "kind: DaemonSet, name: a", &err), ERROR_INVALID,
              "kind: must be");
    MUST_FAIL(accepts(action, &alone, "kind: Deployment, namespace: b, name: a", &err),
              ERROR_INVALID, "not tied");
    MUST_FAIL(accepts(action, &sharing, HOME "kind: Deployment, name: a", &err), ERROR_INVALID,
              "not tied");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_selector_is_printed_in_one_spelling),
        cmocka_unit_test(broken_selectors_are_refused_with_a_position),
        cmocka_unit_test(selectors_match_as_on_the_api_server),
        cmocka_unit_test(a_sweep_that_would_take_everything_is_refused),
        cmocka_unit_test(only_equality_ties_a_sweep_to_a_cluster),
        cmocka_unit_test(a_variable_cannot_add_selector_terms),
        cmocka_unit_test(a_wrong_field_is_named),
        cmocka_unit_test(every_condition_must_hold_and_an_absent_field_never_does),
        cmocka_unit_test(a_scale_down_needs_a_scalable_kind_and_a_tie),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
