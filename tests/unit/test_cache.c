#include "controller/cache.h"
#include "tests/support/check.h"

#define SCOPED_CACHE(name) CLEANUP(cache_done) struct cache name = {0}

static struct summary *summarize(struct arena *arena, const json *object)
{
    struct summary *summary = ARENA_NEW(arena, struct summary);
    summary->terms = text_split(arena, json_string(object, "terms"), ',');
    return summary;
}

static void put(struct cache *cache, const char *name, const char *terms)
{
    SCOPED_ARENA(arena);
    json *object = json_new_object(arena);
    json_set_string(object, "metadata.name", name);
    json_set_string(object, "terms", terms);
    cache_entry_free(cache_replace(cache, name, cache_entry_new(summarize, object, NULL)));
}

static void terms_follow_their_objects(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    SCOPED_CACHE(cache);
    put(&cache, "a", "red,round,red");
    put(&cache, "b", "red");
    assert_int_equal(cache_find(&cache, arena, "red").count, 2);
    put(&cache, "a", "blue,round");
    struct summaries red = cache_find(&cache, arena, "red");
    assert_int_equal(red.count, 1);
    assert_string_equal(red.items[0]->key, "b");
    assert_ptr_equal(cache_find(&cache, arena, "round").items[0], cache_get(&cache, arena, "a"));
    assert_int_equal(cache_all(&cache, arena).count, 2);
}

static void a_removed_object_leaves_nothing_behind(void **state)
{
    (void)state;
    SCOPED_CACHE(cache);
    put(&cache, "a", "red,round");
    cache_entry_free(cache_replace(&cache, "a", NULL));
    assert_null(cache_replace(&cache, "a", NULL));
    assert_int_equal(cache.entries.count + cache.terms.count, 0);
}

static void a_readers_summary_outlives_the_cache(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    SCOPED_CACHE(cache);
    put(&cache, "a", "red");
    const struct summary *summary = cache_get(&cache, arena, "a");
    put(&cache, "a", "blue");
    cache_done(&cache);
    assert_string_equal(summary->terms.items[0], "red");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(terms_follow_their_objects),
        cmocka_unit_test(a_removed_object_leaves_nothing_behind),
        cmocka_unit_test(a_readers_summary_outlives_the_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
