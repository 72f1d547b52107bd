#include "base/buffer.h"
#include "base/format/yaml.h"
#include "tests/support/refusal.h"

static json *parse(struct arena *arena, const char *text, enum yaml_scalars scalars)
{
    json *document = NULL;
    MUST(yaml_parse(arena, (struct yaml_source){"f.yaml", text, scalars}, &document, &err));
    return document;
}

/* `expected` is JSON with single quotes. */
static void assert_reads_as(const char *text, const char *expected)
{
    SCOPED_ARENA(arena);
    assert_string_equal(
        text_replace(arena, json_print(arena, parse(arena, text, YAML_TYPED)), "\"", "'"),
        expected);
}

static void assert_refused(const char *text, const char *part)
{
    SCOPED_ARENA(arena);
    json *document = NULL;
    struct error err = {0};
    assert_false(
        yaml_parse(arena, (struct yaml_source){"f.yaml", text, YAML_TYPED}, &document, &err));
    assert_int_equal(err.kind, ERROR_INVALID);
    assert_contains(err.message, part);
    assert_lacks(err.message, "s3cret");
}

static const char *repeat(struct arena *arena, const char *text, size_t times)
{
    SCOPED_BUFFER(out);
    for (size_t i = 0; i < times; i++)
        buffer_add(&out, text);
    return buffer_finish(&out, arena);
}

static void a_nul_is_kept_in_data_and_refused_in_settings(void **state)
{
    (void)state;
    assert_reads_as("{\"a\\u0000\": \"\\0b\\0\"}", "{'a\\u0000':'\\u0000b\\u0000'}");
    SCOPED_ARENA(arena);
    json *document = NULL;
    struct error err = {0};
    const struct yaml_source settings = {"f.yaml", "a: \"b\\0\"", YAML_AS_STRINGS};
    assert_false(yaml_parse(arena, settings, &document, &err));
    assert_contains(err.message, "f.yaml:1: a string holds a NUL");
}

static void plain_scalars_are_typed_as_kubectl_types_them(void **state)
{
    (void)state;
    assert_reads_as("[true, No, on, y, ~, null]", "[true,false,true,true,null,null]");
    assert_reads_as("[0, -7, +3, 010, 0x1F, 0o17, 0b11, 1_000, 09]", "[0,-7,3,8,31,15,3,1000,9]");
    assert_reads_as("[1.5, -.5, 1e3]", "[1.5,-0.5,1000]");
    assert_reads_as("[10.0.0.1, 30s, 2024-01-02, 12e4567, 0x, ., nan, _1]",
                    "['10.0.0.1','30s','2024-01-02','12e4567','0x','.','nan','_1']");
    assert_reads_as("['1', \"true\", '', !!str 2, !!int '3']", "['1','true','','2',3]");
    assert_reads_as("on: |\n  1\n2:\n", "{'on':'1\\n','2':null}");
}

static void string_mode_keeps_everything_but_null_as_written(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const json *list = parse(arena, "[010, no, 1e3, 12345678901234567890, null]", YAML_AS_STRINGS);
    assert_string_equal(json_print(arena, list),
                        "[\"010\",\"no\",\"1e3\",\"12345678901234567890\",null]");
}

static void every_way_of_saving_a_file_reads_the_same(void **state)
{
    (void)state;
    struct strings spellings =
        STRINGS("a:\n- b: x\n", "a:\r\n- b: x\r\n", "\357\273\277a:\n- b: x", "{a: [{b: x}]}",
                "# note\n---\na:  # why\n\n    -   b: 'x'  \n...\n", "---\n---\na:\n- b: x\n---\n",
                "{\n\t\"a\":[\n\t\t{\"b\":\"\\u0078\"}\n\t]\n}\n");
    FOR_EACH (text, spellings)
        assert_reads_as(*text, "{'a':[{'b':'x'}]}");
}

static void aliases_and_merge_keys_are_expanded(void **state)
{
    (void)state;
    assert_reads_as("{a: &x [1], b: *x, c: [*x]}", "{'a':[1],'b':[1],'c':[[1]]}");
    assert_reads_as("[&x 1, &x 2, *x]", "[1,2,2]");
    assert_reads_as("[&p {a: 1, b: 1}, &q {b: 2, c: 2}, {<<: [*p, *q], a: 0}]",
                    "[{'a':1,'b':1},{'b':2,'c':2},{'a':0,'b':1,'c':2}]");
    assert_reads_as("{<<: &x {a: 1}, b: *x, '<<': 2}", "{'b':{'a':1},'<<':2,'a':1}");
}

static void many_documents_are_read_without_the_empty_ones(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    struct yaml_source source = {"f.yaml", "a: 1\n---\n# none\n---\nb: 2\n", YAML_TYPED};
    struct yaml_documents documents;
    MUST(yaml_parse_all(arena, source, &documents, &err));
    assert_int_equal(documents.count, 2);
    assert_int_equal(json_integer(documents.items[1], "b"), 2);
    assert_refused(source.text, "f.yaml:5: a second document");
    assert_null(parse(arena, "# nothing\n", YAML_TYPED));
}

static void nodes_and_their_copies_know_their_lines(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const json *copy = json_copy(arena, parse(arena, "\na: 70\nb:\n  - x\n  - 5\n", YAML_TYPED));
    assert_int_equal(yaml_line(json_at(copy, "a")), 2);
    assert_int_equal(yaml_line(json_at(copy, "b")), 3);
    assert_int_equal(yaml_line(json_at(copy, "b[1]")), 5);
    assert_int_equal(yaml_line(json_at(copy, "absent")), 0);
    assert_int_equal(json_integer(copy, "a"), 70);
}

static void mistakes_name_file_line_and_cause_but_no_value(void **state)
{
    (void)state;
    assert_refused("a: s3cret\nb: 1\na: s3cret\n", "f.yaml:3: the key \"a\" is already on line 1");
    assert_refused("a:\n\tb: s3cret\n", "f.yaml:2: found a tab");
    assert_refused("a: 1\nb: 's3cret\n", "quoted scalar that starts on line 2");
    assert_refused("a: 1\nb: s3cret: x\n", "f.yaml:2: mapping values are not allowed");
    assert_refused("a: 1\nb: s3cret\xFF\n", "f.yaml:2: invalid leading UTF-8");
    assert_refused("a: *s3cret", "no earlier, complete anchor");
    assert_refused("&a [*a]", "no earlier, complete anchor");
    assert_refused("--- &a 1\n--- *a", "no earlier, complete anchor");
    assert_refused("a: !s3cret x", "tag is not supported");
    assert_refused("a: !!set {x}", "tag is not supported");
    assert_refused("a: {{ s3cret }}", "a key must be a string");
    assert_refused("<<: s3cret", "<< takes a mapping");
    assert_refused("{<<: {}, <<: {}}", "a second <<");
    assert_refused("a: 9007199254740993", "cannot hold this number");
    assert_refused("a: -.inf", "cannot hold this number");
}

static void size_and_depth_are_limited(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const char *deepest = text_format(arena, "%s%s", repeat(arena, "[", YAML_MAX_DEPTH - 1),
                                      repeat(arena, "]", YAML_MAX_DEPTH - 1));
    assert_non_null(parse(arena, text_format(arena, "[%s]", deepest), YAML_TYPED));
    assert_refused(text_format(arena, "[&a %s, [*a]]", deepest), "nested more than 64 deep");
    assert_refused(repeat(arena, "[", 100000), "nested more than 64 deep");
    assert_refused(repeat(arena, repeat(arena, " ", 1 << 14), 1025), "longer than 16 MiB");
    assert_refused(repeat(arena, "- &a 1\n", 1001), "f.yaml:1001: more than 1000 anchors");
}

static void aliases_cannot_expand_past_the_limits(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    assert_refused(
        text_format(arena, "[&a [%s], %s]", repeat(arena, "~,", 1000), repeat(arena, "*a,", 1000)),
        "with aliases expanded");
    assert_refused(
        text_format(arena, "[&a %s, %s]", repeat(arena, "x", 1 << 16), repeat(arena, "*a,", 300)),
        "with aliases expanded");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_nul_is_kept_in_data_and_refused_in_settings),
        cmocka_unit_test(plain_scalars_are_typed_as_kubectl_types_them),
        cmocka_unit_test(string_mode_keeps_everything_but_null_as_written),
        cmocka_unit_test(every_way_of_saving_a_file_reads_the_same),
        cmocka_unit_test(aliases_and_merge_keys_are_expanded),
        cmocka_unit_test(many_documents_are_read_without_the_empty_ones),
        cmocka_unit_test(nodes_and_their_copies_know_their_lines),
        cmocka_unit_test(mistakes_name_file_line_and_cause_but_no_value),
        cmocka_unit_test(size_and_depth_are_limited),
        cmocka_unit_test(aliases_cannot_expand_past_the_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
