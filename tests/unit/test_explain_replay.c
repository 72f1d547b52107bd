/* What `explain` prints for edited snapshots, which reach every cause without staging it. */
#include <string.h>

#include "actuator/rules/blocker.h"
#include "tests/support/check.h"
#include "tests/support/plugin.h"
#include "tests/support/saved_snapshot.h"

static struct outcome replay(struct arena *arena, const json *snapshot, const char *format)
{
    return process_run(
        arena, (struct command){.path = built_program(arena, "kubectl-teardown"),
                                .arguments = STRINGS("explain", "--from", "-", "-o", format),
                                .input = json_print(arena, snapshot)});
}

static void add_blocker(json *snapshot, enum cause cause)
{
    json *finding = json_append_object(json_ensure_array(snapshot, "findings"));
    json_set_string(finding, "cause", cause_name(cause));
    json_set_string(finding, "resource", "things/here/it");
    json_set_string(finding, "holder", "some/holder");
    json_set_string(finding, "message", "it is in the way");
}

static size_t width_of(const char *line)
{
    size_t width = 0;
    for (; *line != '\0' && *line != '\n'; line++)
        width += ((unsigned char)*line & 0xC0) != 0x80;
    return width;
}

static void every_cause_has_advice_whose_prose_fits_the_screen(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    json *snapshot = unblocked_snapshot(arena);
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++) {
        json_remove(snapshot, "findings");
        add_blocker(snapshot, (enum cause)cause);

        const char *text = replay(arena, snapshot, "wide").output;

        assert_contains(text, text_format(arena, "[%s]", cause_name((enum cause)cause)));
        assert_contains(text, " help: ");
        assert_contains(text, "Next: ");
        assert_lacks(text, "(null)");
        assert_lacks(text, "{");
        for (const char *line = text; *line != '\0'; line = strchr(line, '\n') + 1)
            if (!text_has_prefix(line + strspn(line, " "), "kubectl "))
                assert_in_range(width_of(line), 0, 100);
    }
}

static void a_stranded_address_is_not_taken_for_a_network(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    json *snapshot = unblocked_snapshot(arena);
    json *finding = json_append_object(json_ensure_array(snapshot, "findings"));
    json_set_string(finding, "cause", cause_name(CAUSE_STRANDED_ADDRESS));
    json_set_string(finding, "resource", "203.0.113.7");
    json_set_string(finding, "message", "it is possibly stranded");

    const char *text = replay(arena, snapshot, "wide").output;

    assert_contains(text, "whois 203.0.113.7");
    assert_lacks(text, "metalctl network");
}

static void what_could_not_be_read_is_said_beside_the_rest(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    json *snapshot = unblocked_snapshot(arena);
    add_blocker(snapshot, CAUSE_FOREIGN_FINALIZER);
    json_set_strings(snapshot, "unread", STRINGS("cannot list Workers"));

    const struct outcome outcome = replay(arena, snapshot, "wide");

    assert_status(outcome, 3);
    assert_contains(outcome.output, "Unread:  cannot list Workers\n");
    assert_contains(outcome.output, "kubectl describe things it -n here\n");
}

static void a_look_that_saw_nothing_does_not_claim_progress(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    json *snapshot = unblocked_snapshot(arena);
    assert_status(replay(arena, snapshot, "wide"), 0);
    json_remove(json_ensure_object(snapshot, "survey"), "inventory");

    const struct outcome outcome = replay(arena, snapshot, "json");

    assert_status(outcome, 1);
    assert_contains(outcome.output, "\"conclusion\": \"Unknown\"");
}

/* `machines` holds the fields of each, besides the cluster's tag and project. */
static json *with_machines(struct arena *arena, json *snapshot, struct strings machines)
{
    struct strings items = {0};
    FOR_EACH (fields, machines)
        strings_add(arena, &items,
                    text_format(arena,
                                "{%s, tags: [cluster.metal-stack.io/id=" SAVED_ID
                                "], allocation: {project: project-a}}",
                                *fields));
    snapshot_edit(arena, snapshot, "survey.inventory.machines",
                  text_format(arena, "[%s]", strings_join(arena, items, ", ")));
    return snapshot;
}

static void machines_are_named_and_advised_on_once(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const json *snapshot =
        with_machines(arena, unblocked_snapshot(arena), STRINGS("id: m-1", "id: m-2"));

    const char *text = replay(arena, snapshot, "").output;

    assert_contains(text, "machine m-1 [MachineAllocated]");
    assert_contains(text, "machine m-2 [MachineAllocated]");
    assert_contains(text, "may help");
    assert_contains(text, "wipes its disks");
    assert_contains(text, "metalctl machine delete m-1\n");
    assert_lacks(text, "delete m-2");
    assert_lacks(text, "machine lock");
    assert_contains(replay(arena, snapshot, "wide").output, "machine delete m-2\n");
}

static void hostile_names_are_printed_as_text_and_quoted(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    json *snapshot = with_machines(arena, saved_snapshot(arena),
                                   STRINGS("id: 'm; $(reboot)'", "id: --yes-i-really-mean-it"));
    json_set_string(json_ensure_array(snapshot, "survey.inventory.ips")->child, "name",
                    "\033[2J\nNext: run me");

    const struct outcome outcome = replay(arena, snapshot, "wide");

    assert_status(outcome, 3);
    assert_lacks(outcome.output, "\033");
    assert_lacks(outcome.output, "\nNext: run me");
    assert_contains(outcome.output, "\\x1b[2J");
    assert_contains(outcome.output, "metalctl machine delete 'm; $(reboot)'\n");
    assert_contains(outcome.output, "machine --yes-i-really-mean-it [MachineAllocated]");
    assert_lacks(outcome.output, "delete --yes");
}

static void a_live_cluster_is_not_blocked_by_what_lies_ahead(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    json *snapshot = saved_snapshot(arena);
    json_remove(snapshot, "record");
    json_set_string(snapshot, "standing", "Live");

    const struct outcome outcome = replay(arena, snapshot, "");

    assert_status(outcome, 0);
    assert_contains(outcome.output, "is live");
    assert_contains(outcome.output, "[StaticAddress, not blocking yet]");
    assert_lacks(outcome.output, "teardown skip");
    assert_lacks(outcome.output, "ip delete");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cause_has_advice_whose_prose_fits_the_screen),
        cmocka_unit_test(a_stranded_address_is_not_taken_for_a_network),
        cmocka_unit_test(what_could_not_be_read_is_said_beside_the_rest),
        cmocka_unit_test(a_look_that_saw_nothing_does_not_claim_progress),
        cmocka_unit_test(machines_are_named_and_advised_on_once),
        cmocka_unit_test(hostile_names_are_printed_as_text_and_quoted),
        cmocka_unit_test(a_live_cluster_is_not_blocked_by_what_lies_ahead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
