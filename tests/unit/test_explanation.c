/* From a snapshot to its blockers, its tree and its advice. */
#include "inspect/explain/explanation.h"
#include "tests/support/check.h"
#include "tests/support/saved_snapshot.h"

static const json *explain_at(struct arena *arena, const json *document, struct site_options site)
{
    struct snapshot snapshot;
    MUST(snapshot_decode(arena, document, &snapshot, &err));
    const struct explanation explanation = explanation_make(arena, &site, &snapshot);
    return json_at(explanation_encode(arena, &explanation), "tree.children");
}

static const json *explain(struct arena *arena, const json *document)
{
    return explain_at(arena, document, (struct site_options){0});
}

/* The leaf below the node network's address, once that has this tag. */
static const json *explain_tagged(struct arena *arena, const char *tag)
{
    json *snapshot = saved_snapshot(arena);
    json *ip = json_ensure_array(snapshot, "survey.inventory.ips")->child;
    json_set_string(ip, "type", "ephemeral");
    json_set_strings(ip, "tags", STRINGS(tag));
    return json_at(explain(arena, snapshot), "[0].children[0].children[0]");
}

static void a_foreign_address_leads_to_its_cluster_with_a_warning(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const json *leaf = explain_tagged(arena, "cluster.metal-stack.io/id=neighbour");

    assert_string_equal(json_string(leaf, "id"), "neighbour");
    assert_string_equal(json_string(leaf, "blocker.cause"), "ForeignAddress");
    assert_string_equal(json_string(leaf, "next[0].command"),
                        "kubectl teardown whois " SAVED_HOLDER);
    assert_true(json_is_true(leaf, "next[1].destructive"));
    assert_contains(json_string(leaf, "next[1].purpose"), "neighbour");
}

static void an_address_of_a_gone_machine_leads_to_that_machine(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const json *leaf = explain_tagged(arena, "machine.metal-stack.io/id=m-gone");

    assert_string_equal(json_string(leaf, "id"), "m-gone");
    assert_string_equal(json_string(leaf, "blocker.cause"), "StaleMachineAddress");
    assert_string_equal(json_string(leaf, "next[1].command"),
                        "metalctl network ip edit " SAVED_HOLDER);
}

static void only_commands_for_this_site_name_it(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const json *tree =
        explain_at(arena, saved_snapshot(arena),
                   (struct site_options){.kubeconfig = "my file", .context = "seed"});

    assert_string_equal(json_string(tree, "[0].children[0].next[0].command"),
                        "metalctl network ip describe " SAVED_HOLDER);
    assert_contains(json_string(tree, "[0].children[0].next[2].command"),
                    " --kubeconfig 'my file' --context seed");
}

static void a_recorded_blocker_stands_until_a_look_proves_it_over(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    static const struct {
        const char *cause, *resource;
        bool stands;
    } cases[] = {
        {"StaticAddress", SAVED_NETWORK, false},
        {"Interrupted", "", false},
        {"Paused", "", false},
        {"KeyRefused", "", false},
        {"MetalError", SAVED_NETWORK, true},
        {"MetalError", "203.0.113.9", false},
        {"RoleTooWeak", SAVED_NETWORK, true},
        {"ClockSkew", "", true},
        {"ClockSkew", "203.0.113.9", false},
        {"MissingRight", "", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json *snapshot = unblocked_snapshot(arena);
        snapshot_edit(
            arena, snapshot, "record",
            text_format(
                arena,
                "{spec: {}, status: {phase: Releasing, blockers: [{cause: %s, resource: '%s'}]}}",
                cases[i].cause, cases[i].resource));
        assert_int_equal(json_count(explain(arena, snapshot)), cases[i].stands);

        json_remove(json_ensure_object(snapshot, "survey"), "inventory");
        assert_int_equal(json_count(explain(arena, snapshot)),
                         !text_equal(cases[i].cause, "Interrupted"));
    }
}

static const char *rules_for(struct arena *arena, const char *action)
{
    json *snapshot = unblocked_snapshot(arena);
    snapshot_edit(
        arena, snapshot, "survey.status.steps",
        text_format(arena,
                    "[{id: p/s, phase: PreDelete, state: Failing, definition: {name: s, %s}}]",
                    action));
    snapshot_edit(arena, snapshot, "findings", "[{cause: MissingRight, resource: p/s}]");
    return strings_join(
        arena, json_strings(arena, explain(arena, snapshot), "[0].blocker.extraRules"), "\n");
}

static void the_rights_of_a_denied_step_come_from_its_definition(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    assert_string_equal(
        rules_for(arena, "sweep: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, name: a}"),
        "{apiGroups: [\"networking.k8s.io\"], resources: [networkpolicies], verbs: [list, "
        "delete]}");
    assert_string_equal(rules_for(arena, "scaleDown: {kind: Deployment, namespace: a, name: b}"),
                        "{apiGroups: [\"apps\"], resources: [deployments], verbs: [get]}\n"
                        "{apiGroups: [\"apps\"], resources: [deployments/scale], verbs: [patch]}");
    assert_string_equal(
        rules_for(arena, "scaleDown: {in: Workload, kind: Deployment, namespace: a, name: b}"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_foreign_address_leads_to_its_cluster_with_a_warning),
        cmocka_unit_test(an_address_of_a_gone_machine_leads_to_that_machine),
        cmocka_unit_test(only_commands_for_this_site_name_it),
        cmocka_unit_test(a_recorded_blocker_stands_until_a_look_proves_it_over),
        cmocka_unit_test(the_rights_of_a_denied_step_come_from_its_definition),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
