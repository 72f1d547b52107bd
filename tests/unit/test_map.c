#include "base/map.h"
#include "tests/support/check.h"

static void a_key_has_the_value_last_put(void **state)
{
    (void)state;
    struct map map = {0};
    int first = 0, second = 0;
    char key[] = "a";
    assert_null(map_get(&map, "a"));
    assert_null(map_remove(&map, "a"));
    assert_null(map_put(&map, key, &first));
    assert_ptr_equal(map_put(&map, "a", &second), &first);
    key[0] = 'b'; /* the first key is no longer in use */
    assert_ptr_equal(map_get(&map, "a"), &second);
    assert_null(map_get(&map, "A"));
    assert_int_equal(map.count, 1);
    map_done(&map);
}

static void it_grows_visits_everything_and_shrinks_again(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    struct map map = {0};
    for (int i = 0; i < 5000; i++) {
        char *key = text_format(arena, "key-%d", i);
        map_put(&map, key, key);
    }
    size_t visited = 0;
    MAP_EACH (entry, &map)
        visited += map_get(&map, entry->key) == entry->value;
    assert_int_equal(visited, 5000);
    for (int i = 1; i < 5000; i++) {
        const char *key = text_format(arena, "key-%d", i);
        assert_string_equal(map_remove(&map, key), key);
    }
    assert_string_equal(map_get(&map, "key-0"), "key-0");
    assert_in_range(map.bucket_count, 1, 8);
    map_done(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_key_has_the_value_last_put),
        cmocka_unit_test(it_grows_visits_everything_and_shrinks_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
