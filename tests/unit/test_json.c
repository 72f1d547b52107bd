#include <string.h>

#include "base/buffer.h"
#include "base/format/json.h"
#include "tests/support/refusal.h"

/* JSON in this file is written with single quotes. */
static const char *quoted(struct arena *arena, const char *text)
{
    return text_replace(arena, text, "'", "\"");
}

static bool try_parse(struct arena *arena, const char *text, json **value, struct error *err)
{
    return json_parse(arena, quoted(arena, text), strlen(text), value, err);
}

static json *parse(struct arena *arena, const char *text)
{
    json *value = NULL;
    MUST(try_parse(arena, text, &value, &err));
    return value;
}

/* The elements joined by spaces, or NULL if the list is refused. */
static const char *walk(struct arena *arena, const char *text)
{
    struct json_reader elements;
    struct strings seen = {0};
    struct error err;
    if (!json_elements_open(&elements, quoted(arena, text), strlen(text), &err))
        return NULL;
    for (json *element; json_elements_next(&elements, arena, &element, &err);) {
        if (element == NULL)
            return strings_join(arena, seen, " ");
        VECTOR_PUSH(arena, seen, json_print(arena, element));
    }
    return NULL;
}

static void what_cjson_would_misread_is_refused(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    static const char *const cases[][2] = {
        {"", "a value is missing"},
        {"{'a':1}\n{'a':2}", "line 2: not valid JSON: text after the document"},
        {"1 2", "unexpected text"},
        {"<html>", "unexpected text"},
        {"[1,]", "unexpected text"},
        {"[1}", "unexpected text"},
        {"{'a':[1", "cut off"},
        {"'a\\", "cut off"},
        {"'a\\uZZZZb'", "bad \\u escape"},
        {"'a\\u00'", "not valid JSON"},
        {"'a\nb'", "control character"},
        {"'\xC0\x80'", "invalid UTF-8"},
        {"'\xED\xA0\x80'", "invalid UTF-8"},
    };
    json *value = NULL;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        MUST_FAIL(try_parse(arena, cases[i][0], &value, &err), ERROR_MALFORMED, cases[i][1]);
    MUST_FAIL(json_parse(arena, "[1]\0", 4, &value, &err), ERROR_MALFORMED, "text after");
    assert_string_equal(json_string(parse(arena, " '\\\\u0000\\u00e9]' \r\n"), ""),
                        "\\u0000\xC3\xA9]");
}

static void the_reader_gives_the_same_tokens_however_the_text_arrives(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const char *text = quoted(arena, " {'a\\\\' : ['\\']', 1]} ");
    for (size_t first = 0; first <= strlen(text); first++) {
        struct json_reader reader = {.next = text, .end = text + first};
        SCOPED_BUFFER(seen);
        for (int chunk = 0; chunk < 2; chunk++, reader.end = text + strlen(text))
            while (json_reader_next(&reader))
                buffer_format(&seen, "%.*s%ld ", (int)(reader.next - reader.token), reader.token,
                              reader.depth);
        assert_string_equal(buffer_text(&seen),
                            quoted(arena, "{1 'a\\\\'1 :1 [2 '\\']'2 ,2 12 ]1 }0 "));
    }
}

static void any_depth_is_read_and_written_back(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    static const int depths[] = {JSON_MAX_DEPTH - 1, JSON_MAX_DEPTH, 130, 100000};
    for (size_t i = 0; i < COUNT_OF(depths); i++) {
        SCOPED_BUFFER(text);
        buffer_add(&text, "{'deep':");
        for (int level = 0; level < depths[i]; level++)
            buffer_add(&text, "[");
        buffer_add(&text, "'a\\u0000]'");
        for (int level = 0; level < depths[i]; level++)
            buffer_add(&text, "]");
        buffer_add(&text, ",'id':'x'}");
        const json *value = json_copy(arena, parse(arena, buffer_text(&text)));
        assert_string_equal(json_string(value, "id"), "x");
        assert_string_equal(json_print(arena, value), quoted(arena, buffer_text(&text)));
        assert_true(strlen(json_print_pretty(arena, value)) < text.length + 100000);
    }
}

static void a_nul_stays_distinct_and_is_written_back(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const char *text = "{'id':'a\\u0000b','id\\u0000':'a\\u0000','c':'\\\\\\u0000'}";
    const json *value = parse(arena, text);
    const char *id = json_string(value, "id");
    assert_string_not_equal(id, "a");
    assert_string_not_equal(id, "ab");
    assert_string_equal(text_printable(arena, id), "a\\x00b");
    assert_true(text_has_control(id)); /* which keeps it out of headers and endpoints */
    assert_string_equal(json_print(arena, value), quoted(arena, text));
}

static void other_valid_json_that_cjson_refuses_is_read_as_in_go(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    assert_string_equal(json_string(parse(arena, "'\\ud800\\ud83d\\ude00\\udc00'"), ""),
                        "\xEF\xBF\xBD\xF0\x9F\x98\x80\xEF\xBF\xBD");
    assert_int_equal(json_integer(parse(arena, text_format(arena, "[1, 7.%0100d]", 0)), "[1]"), 7);
}

static void a_list_is_walked_to_its_end_or_refused(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    assert_string_equal(walk(arena, " [ ] "), "");
    assert_string_equal(walk(arena, "[1 , [2,3],'],' ,null]\n"), "1 [2,3] \"],\" null");
    struct strings broken = STRINGS("", "null", "{}", "[", "[1", "[1,", "[1,]", "[,1]", "[{} {}]",
                                    "[{}}", "[]x", "[1]]");
    FOR_EACH (text, broken)
        assert_null(walk(arena, *text));
}

static void paths_are_exact_and_reach_elements_and_dotted_names(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const json *value =
        parse(arena, "{'App':1,'apple':2,'a':[{'x.y/z':'found'}],'twice':1,'twice':2}");
    assert_null(json_at(value, "app"));
    assert_string_equal(json_string(value, "a[0][\"x.y/z\"]"), "found");
    assert_null(json_at(value, "a[1]"));
    assert_null(json_at(value, "App.deeper"));
    assert_int_equal(json_integer(value, "twice"), 2);
    assert_true(json_path_is_valid("a[0].b[\"c.d\"]"));
    struct strings invalid = STRINGS(".a", "a.", "a..b", "a[", "a[]", "a[-1]", "a[0]b", "a[\"b]");
    FOR_EACH (path, invalid)
        assert_false(json_path_is_valid(*path));
}

static void strict_readers_never_take_a_wrong_type_for_nothing(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const json *value =
        parse(arena, "{'o':{},'empty':'','none':null,'mixed':['a',1],'half':1.5,'huge':1e300}");
    const json *found = NULL;
    const char *text = NULL;
    struct strings list;
    int64_t number = 0;
    bool flag = false;
    MUST_FAIL(json_read_array(value, "o", JSON_OPTIONAL, &found, &err), ERROR_MALFORMED,
              "o is not a list");
    MUST_FAIL(json_read_array(value, "none", JSON_REQUIRED, &found, &err), ERROR_MALFORMED,
              "none is missing");
    MUST_FAIL(json_read_string(value, "mixed.id", JSON_OPTIONAL, &text, &err), ERROR_MALFORMED,
              "mixed is not an object");
    MUST_FAIL(json_read_string(value, "empty", JSON_REQUIRED, &text, &err), ERROR_MALFORMED,
              "empty is empty");
    MUST_FAIL(json_read_strings(arena, value, "mixed", &list, &err), ERROR_MALFORMED,
              "not a string");
    MUST_FAIL(json_read_integer(value, "half", JSON_OPTIONAL, &number, &err), ERROR_MALFORMED,
              "whole number");
    MUST_FAIL(json_read_integer(value, "huge", JSON_OPTIONAL, &number, &err), ERROR_MALFORMED,
              "whole number");
    MUST_FAIL(json_read_bool(value, "empty", &flag, &err), ERROR_MALFORMED, "true or false");
    MUST(json_read_string(value, "none.id", JSON_OPTIONAL, &text, &err));
    assert_string_equal(text, "");
}

static void setters_make_the_path_and_replace(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    json *value = json_new_object(arena);
    json_set_string(value, "a.b", "old");
    json_set_integer(value, "a.b", 4294967296);
    json_set_nonempty(value, "skipped", "");
    json_append_string(json_ensure_array(value, "list"), "x");
    json_append_string(json_ensure_array(value, "list"), "y");
    json_put_string(value, "c.d", NULL);
    json_set_copy(value, "a", json_at(value, "a.b"));
    assert_string_equal(json_print(arena, value),
                        quoted(arena, "{'list':['x','y'],'c.d':null,'a':4294967296}"));
}

static void pretty_printing_leaves_strings_alone(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    assert_string_equal(json_print_pretty(arena, parse(arena, "{'a':['\\',:{',{}]}")),
                        quoted(arena, "{\n  'a': [\n    '\\',:{',\n    {}\n  ]\n}"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_cjson_would_misread_is_refused),
        cmocka_unit_test(the_reader_gives_the_same_tokens_however_the_text_arrives),
        cmocka_unit_test(any_depth_is_read_and_written_back),
        cmocka_unit_test(a_nul_stays_distinct_and_is_written_back),
        cmocka_unit_test(other_valid_json_that_cjson_refuses_is_read_as_in_go),
        cmocka_unit_test(a_list_is_walked_to_its_end_or_refused),
        cmocka_unit_test(paths_are_exact_and_reach_elements_and_dotted_names),
        cmocka_unit_test(strict_readers_never_take_a_wrong_type_for_nothing),
        cmocka_unit_test(setters_make_the_path_and_replace),
        cmocka_unit_test(pretty_printing_leaves_strings_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
