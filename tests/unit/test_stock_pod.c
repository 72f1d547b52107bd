#include "providers/gardener/stock.h"
#include "tests/support/check.h"

#define PROGRAM "/gardener-extension-metal-hyper provider-metal-controller-manager "
#define OFF "--disable-controllers=infrastructure"

/* Words are separated by spaces. */
static void add_container(struct arena *arena, json *pod, const char *command, const char *args)
{
    json *container = json_append_object(json_ensure_array(pod, "spec.containers"));
    json_set_strings(container, "command", text_split(arena, command, ' '));
    json_set_strings(container, "args", text_split(arena, args, ' '));
}

static void the_command_line_decides(void **state)
{
    (void)state;
    static const struct {
        const char *command, *args;
        bool active;
    } cases[] = {
        {"", "", true},
        {PROGRAM, "", true},
        {PROGRAM "--disable-controllers=", "", true},
        {PROGRAM "--disable-controllers", "", true},
        {PROGRAM "--disable-controllers=worker,infrastructure-x", "", true},
        {PROGRAM "--disable-controllers-x=infrastructure", "", true},
        {PROGRAM "--disable-webhooks=infrastructure", "", true},
        {PROGRAM "--disable-controllers=$(OFF)", "", true},
        {PROGRAM "--controllers=worker,infrastructure", "", true},
        {PROGRAM "--controllers=worker --controllers infrastructure", "", true},
        {PROGRAM "--controllers=$(ON)", "", true},
        {PROGRAM "--config-file=/admission-metal", "", true},
        {PROGRAM "--verbose -- " OFF, "", true},
        {PROGRAM OFF, "", false},
        {PROGRAM, OFF, false},
        {"tini -- " PROGRAM OFF, "", false},
        {PROGRAM "--disable-controllers", "worker,infrastructure", false},
        {PROGRAM OFF, "--disable-controllers=worker", false},
        {PROGRAM "--controllers=infrastructure", OFF, false},
        {PROGRAM "--controllers=worker,controlplane", "", false},
        {"/gardener-extension-metal-hyper admission-metal --health-bind-address=:1", "", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_ARENA(arena);
        json *pod = json_new_object(arena);
        add_container(arena, pod, cases[i].command, cases[i].args);
        if (stock_pod_is_active(pod) != cases[i].active)
            FAIL_TEST("misjudged: %s | %s", cases[i].command, cases[i].args);
    }
}

static void a_sidecar_changes_nothing(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    json *off = json_new_object(arena), *on = json_new_object(arena);
    add_container(arena, off, "/proxy", "");
    add_container(arena, off, PROGRAM OFF, "");
    add_container(arena, on, "/proxy " OFF, "");
    add_container(arena, on, PROGRAM, "");
    assert_false(stock_pod_is_active(off));
    assert_true(stock_pod_is_active(on));
}

static void a_pod_counts_until_it_has_terminated(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    json *pod = json_new_object(arena);
    add_container(arena, pod, PROGRAM, "");
    json_set_string(pod, "metadata.deletionTimestamp", "2020-01-01T00:00:00Z");
    const struct strings living = STRINGS("Pending", "Running", "Unknown");
    const struct strings phases = STRINGS("Pending", "Running", "Unknown", "Succeeded", "Failed");
    FOR_EACH (phase, phases) {
        json_set_string(pod, "status.phase", *phase);
        assert_int_equal(stock_pod_is_active(pod), strings_contain(living, *phase));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_command_line_decides),
        cmocka_unit_test(a_sidecar_changes_nothing),
        cmocka_unit_test(a_pod_counts_until_it_has_terminated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
