/* Which snapshot files are read, and what is said of the others. */
#include "inspect/snapshot/snapshot.h"
#include "tests/support/home.h"
#include "tests/support/refusal.h"
#include "tests/support/saved_snapshot.h"

static bool reads(struct arena *arena, const char *text, const char *name, struct error *err)
{
    const struct context ctx = context_new(arena);
    struct snapshot *snapshot = NULL;
    return snapshot_obtain(&ctx, &(struct site_options){0}, name,
                           home_write(home_new(arena), "saved", text), &snapshot, err);
}

static void a_snapshot_of_the_release_answers_to_its_own_names(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const char *text = json_print(arena, saved_snapshot(arena));
    const struct strings names = STRINGS("open", SAVED_KEY, SAVED_ID);
    FOR_EACH (name, names)
        MUST(reads(arena, text, *name, &err));
    MUST_FAIL(reads(arena, text, "beta", &err), ERROR_INVALID, "not of beta");
}

static void a_misshapen_part_is_named_with_the_file(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    static const struct {
        const char *path, *value, *cause;
    } cases[] = {
        {"kind", "Config", "not a snapshot"},
        {"version", "2", "the snapshot has version 2"},
        {"standing", "live", "standing cannot be \"live\""},
        {"gone", "'yes'", "gone"},
        {"cluster", "3", "cluster"},
        {"findings", "{a: 1}", "findings"},
        {"record", "[]", "record"},
        {"survey.spec", "x", "survey: spec"},
        {"survey.obstacles", "x", "survey: obstacles"},
        {"survey.inventory", "[]", "survey.inventory: "},
        {"survey.inventory", "{}", "survey.inventory: "},
        {"survey.inventory.ips", "{}", "survey.inventory: ips"},
        {"survey.inventory.ips", "[7]", "survey.inventory: ips"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json *snapshot = saved_snapshot(arena);
        snapshot_edit(arena, snapshot, cases[i].path, cases[i].value);
        MUST_FAIL(reads(arena, json_print(arena, snapshot), NULL, &err), ERROR_INVALID,
                  text_format(arena, "/saved: %s", cases[i].cause));
    }
}

static void what_is_no_snapshot_is_refused(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct strings files =
        STRINGS("", "[1]", "kind: TeardownSnapshot\n",
                text_slice(arena, json_print(arena, saved_snapshot(arena)), 500));
    FOR_EACH (file, files)
        MUST_FAIL(reads(arena, *file, NULL, &err), ERROR_INVALID, "/saved:");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_snapshot_of_the_release_answers_to_its_own_names),
        cmocka_unit_test(a_misshapen_part_is_named_with_the_file),
        cmocka_unit_test(what_is_no_snapshot_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
