/* Joining clusters with their records, finding one by name, and what a watch shows. */
#include "inspect/claims.h"
#include "inspect/listing.h"
#include "tests/support/refusal.h"

#define LIST(type, element, ...)                                                  \
    (struct type)                                                                 \
    {                                                                             \
        .items = (struct element[]){__VA_ARGS__},                                 \
        .count = sizeof((struct element[]){__VA_ARGS__}) / sizeof(struct element) \
    }
#define NO_RECORDS   \
    (struct records) \
    {                \
        0            \
    }

static struct entry shoot(struct arena *arena, const char *project, const char *name,
                          enum standing standing)
{
    struct provider *provider = ARENA_NEW(arena, struct provider);
    provider->type = registry_find("Infrastructure");
    return (struct entry){
        .provider = provider,
        .namespace = text_format(arena, "shoot--%s", project),
        .name = name,
        .ids = strings_copy(arena, STRINGS(text_format(arena, "id-%s-%s", project, name))),
        .standing = standing,
        .since = 100};
}

static struct record record_of(struct entry cluster, const char *name, millis created)
{
    return (struct record){.name = name,
                           .created = created,
                           .state.phase = PHASE_RELEASING,
                           .target = {.source = {.kind = "Infrastructure",
                                                 .namespace = cluster.namespace,
                                                 .name = cluster.name},
                                      .cluster_id = cluster.ids.items[0]}};
}

static struct entry find(struct arena *arena, struct roster roster, const char *name)
{
    struct entry found = {0};
    MUST(roster_find(arena, roster, name, &found, &err));
    return found;
}

static void only_a_deleting_cluster_gets_a_record_and_that_is_the_newest(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct entry live = shoot(arena, "a", "web", STANDING_LIVE),
                       going = shoot(arena, "b", "db", STANDING_DELETING);
    const struct records records = LIST(records, record, record_of(live, "earlier", 1),
                                        record_of(going, "new", 3), record_of(going, "old", 2));

    const struct roster roster =
        roster_join(arena, LIST(roster, entry, live, going), records, true);

    assert_int_equal(roster.count, 4);
    assert_null(roster.items[0].record);
    assert_string_equal(roster.items[1].record->name, "new");
    assert_true(roster.items[2].is_gone);
    assert_false(roster_join(arena, (struct roster){0}, records, false).items[0].is_gone);
    assert_non_null(find(arena, roster, "web").provider);
    assert_null(find(arena, roster, "earlier").provider);
    assert_non_null(find(arena, roster, "new").provider);
    assert_string_equal(
        find(arena, roster_join(arena, (struct roster){0}, records, true), "db").record->name,
        "new");
}

static void a_name_finds_one_cluster_or_gets_help(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct roster roster = roster_join(
        arena,
        LIST(roster, entry, shoot(arena, "a", "web", STANDING_LIVE),
             shoot(arena, "b", "web", STANDING_LIVE), shoot(arena, "b", "store", STANDING_LIVE)),
        NO_RECORDS, true);
    const struct strings names = STRINGS("shoot--a", "shoot--a/web", "id-a-web");
    struct entry found;

    FOR_EACH (name, names)
        assert_string_equal(find(arena, roster, *name).short_name, "shoot--a");
    assert_string_equal(find(arena, roster, "store").short_name, "shoot--b/store");
    MUST_FAIL(roster_find(arena, roster, "web", &found, &err), ERROR_INVALID,
              "shoot--a/web, shoot--b/web");
    MUST_FAIL(roster_find(arena, roster, "stroe", &found, &err), ERROR_NOT_FOUND,
              "did you mean \"store\"");
}

static void a_shoot_answers_to_its_name_in_the_garden(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    struct entry here = shoot(arena, "a--web", "web", STANDING_LIVE);
    struct entry old = shoot(arena, "old", "web", STANDING_LIVE);
    here.garden_key = "chosen/web";
    old.namespace = "shoot-my-team-web";
    const struct roster roster = roster_join(
        arena, LIST(roster, entry, here, old),
        LIST(records, record, record_of(shoot(arena, "b--web", "web", STANDING_LIVE), "r", 1)),
        true);

    assert_string_equal(find(arena, roster, "chosen/web").key, "shoot--a--web/web");
    assert_string_equal(find(arena, roster, "garden-my-team/web").key, "shoot-my-team-web/web");
    assert_string_equal(find(arena, roster, "garden-b/web").record->name, "r");
    assert_non_null(find(arena, roster_in_namespace(arena, roster, "garden-b"), "web").record);
    assert_int_equal(roster_in_namespace(arena, roster, "shoot--a--web").count, 1);
    assert_int_equal(roster_in_namespace(arena, roster, "garden-a").count, 0);
    assert_int_equal(roster_in_namespace(arena, roster, "garden").count, 0);
}

static void a_cleanup_is_found_last_and_proves_no_death(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct entry cluster = shoot(arena, "a", "web", STANDING_DELETING);
    const struct records records =
        LIST(records, record, record_of(cluster, "first", 2), record_of(cluster, "second", 3),
             record_of(cluster, "own", 1));
    records.items[0].target.source.kind = records.items[1].target.source.kind = RECORD_CLEANUP_KIND;
    const struct records cleanups = {.items = records.items, .count = 2};
    const struct roster none = {0}, alone = roster_join(arena, none, cleanups, false);
    const struct roster beside = roster_join(arena, LIST(roster, entry, cluster), cleanups, true);

    assert_null(find(arena, beside, "id-a-web").record);
    assert_string_equal(find(arena, beside, "first").record->name, "first");
    assert_string_equal(
        find(arena, roster_join(arena, none, records, true), "id-a-web").record->name, "own");
    assert_string_equal(find(arena, alone, "id-a-web").record->name, "second");
    assert_false(entry_is_leaving(&alone.items[0]));
    assert_string_equal(claimant_state(&alone.items[0]), "Unknown");
    assert_string_equal(listed_state(&alone.items[0]), "Cleanup");
}

static const char *changes(struct arena *arena, const struct roster *last, struct roster now)
{
    struct strings states = {0};
    const struct roster rows = listing_changes(arena, last, now, false);
    FOR_EACH (row, rows)
        VECTOR_PUSH(arena, states, listed_state(row));
    return strings_join(arena, states, " ");
}

static void a_watch_shows_each_change_once(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct entry cluster = shoot(arena, "a", "web", STANDING_DELETING);
    const struct records records = LIST(records, record, record_of(cluster, "r", 1));
    const struct roster none = {0};
    const struct roster live = roster_join(
        arena, LIST(roster, entry, shoot(arena, "a", "web", STANDING_LIVE)), NO_RECORDS, true);
    const struct roster begun = roster_join(arena, LIST(roster, entry, cluster), NO_RECORDS, true);
    const struct roster recorded = roster_join(arena, begun, records, true);
    const struct roster gone = roster_join(arena, none, records, true);

    assert_string_equal(changes(arena, NULL, live), "");
    assert_string_equal(changes(arena, NULL, gone), "");
    assert_string_equal(changes(arena, &live, begun), "Deleting");
    assert_string_equal(changes(arena, &begun, recorded), "Deleting");
    assert_string_equal(changes(arena, &recorded, recorded), "");
    assert_string_equal(changes(arena, &recorded, gone), "Deleted");
    assert_string_equal(changes(arena, &begun, gone), "Deleted");
    assert_string_equal(changes(arena, &begun, none), "Deleted");
    assert_string_equal(changes(arena, &gone, gone), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_deleting_cluster_gets_a_record_and_that_is_the_newest),
        cmocka_unit_test(a_name_finds_one_cluster_or_gets_help),
        cmocka_unit_test(a_shoot_answers_to_its_name_in_the_garden),
        cmocka_unit_test(a_cleanup_is_found_last_and_proves_no_death),
        cmocka_unit_test(a_watch_shows_each_change_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
