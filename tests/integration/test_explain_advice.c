/* `explain` on edited snapshots, which reach every cause without staging it. */
#include <string.h>

#include "actuator/rules/blocker.h"
#include "tests/support/harness.h"
#include "tests/support/plugin.h"

static json *snapshot_of_deletion(struct world *world)
{
    delete_shoot(NEW_SHOOT(world, "alpha"));
    json *snapshot = parse_yaml(world, run_plugin(world, "snapshot alpha").output);
    json_remove(snapshot, "findings");
    return snapshot;
}

static struct outcome replay(struct world *world, const json *snapshot, const char *format)
{
    const char *file = write_scratch_file(world, json_print(world->arena, snapshot));
    return RUN_PLUGIN(world, STRINGS("explain", "--from", file, "-o", format));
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

static void every_cause_has_advice_whose_prose_fits_the_screen(struct world *world)
{
    json *snapshot = snapshot_of_deletion(world);
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++) {
        json_remove(snapshot, "findings");
        add_blocker(snapshot, (enum cause)cause);

        const char *text = replay(world, snapshot, "wide").output;

        assert_contains(text, TEXT(world, "[%s]", cause_name((enum cause)cause)));
        assert_contains(text, " help: ");
        assert_contains(text, "Next: ");
        assert_lacks(text, "(null)");
        assert_lacks(text, "{");
        for (const char *line = text; *line != '\0'; line = strchr(line, '\n') + 1)
            if (!text_has_prefix(line + strspn(line, " "), "kubectl "))
                assert_in_range(width_of(line), 0, 100);
    }
}

static void a_stranded_address_is_not_taken_for_a_network(struct world *world)
{
    json *snapshot = snapshot_of_deletion(world);
    json *finding = json_append_object(json_ensure_array(snapshot, "findings"));
    json_set_string(finding, "cause", cause_name(CAUSE_STRANDED_ADDRESS));
    json_set_string(finding, "resource", "203.0.113.7");
    json_set_string(finding, "message", "it is possibly stranded");

    const char *text = replay(world, snapshot, "wide").output;

    assert_contains(text, "whois 203.0.113.7");
    assert_lacks(text, "metalctl network");
}

static void what_could_not_be_read_is_said_beside_the_rest(struct world *world)
{
    json *snapshot = snapshot_of_deletion(world);
    add_blocker(snapshot, CAUSE_FOREIGN_FINALIZER);
    json_set_strings(snapshot, "unread", STRINGS("cannot list Workers"));

    const struct outcome outcome = replay(world, snapshot, "wide");

    assert_status(outcome, 3);
    assert_contains(outcome.output, "Unread:  cannot list Workers\n");
    assert_contains(outcome.output, "kubectl describe things it -n here\n");
}

static void a_look_that_saw_nothing_does_not_claim_progress(struct world *world)
{
    json *snapshot = snapshot_of_deletion(world);
    assert_status(replay(world, snapshot, "wide"), 0);
    json_remove(json_ensure_object(snapshot, "survey"), "inventory");

    const struct outcome outcome = replay(world, snapshot, "json");

    assert_status(outcome, 1);
    assert_string_equal(json_string(parse_yaml(world, outcome.output), "conclusion"), "Unknown");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(every_cause_has_advice_whose_prose_fits_the_screen),
        WORLD_TEST(a_stranded_address_is_not_taken_for_a_network),
        WORLD_TEST(what_could_not_be_read_is_said_beside_the_rest),
        WORLD_TEST(a_look_that_saw_nothing_does_not_claim_progress),
    };
    return RUN_WORLD_TESTS(tests);
}
