/* An audit's file on its way through a spreadsheet. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/format/csv.h"
#include "intervene/cleanup/reviewed.h"
#include "tests/support/refusal.h"

#define HEADER "project,kind,id,allocation,name,action\n"

static const char *read_back(struct arena *arena, const char *text)
{
    struct reviewed_rows rows = {0};
    struct strings parts = {0};
    struct error err;
    if (!reviewed_parse(arena, text, &rows, &err))
        return text_copy(arena, err.message);
    FOR_EACH (row, rows)
        VECTOR_PUSH(arena, parts,
                    text_format(arena, "%s %s %s %s", row->project, row->id, row->allocation,
                                audit_action_name(row->action)));
    return strings_join(arena, parts, "|");
}

static void every_way_of_saving_gives_the_same_rows(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct strings files = STRINGS(
        HEADER "p,ip,2001:db8::1,a1,\"x,\"\"y\"\"\nz\",free\np,network,n,,,keep\n",
        "\xEF\xBB\xBFproject,id,allocation,action\r\np,2001:db8::1,a1,free\r\np,n,,keep",
        "project;id;allocation;action;note\rp;2001:DB8:0::1;a1;Free;1,5\r;;;;only a "
        "note\rp;n;;KEEP\r",
        "[draft] Leaks, \"Q3\nsep=\t\n\nNote\tACTION\t ID \tAllocation\tProject\n\t\t\t\t\n"
        "ok\t free\xC2\xA0\t\"2001:db8::1\"\ta1\tp\n\tkeep\tn\t\tp\n\n",
        "{\"items\": [{\"project\": \"p\", \"id\": \"2001:db8::1\", \"allocation\": \"a1\", "
        "\"action\": "
        "\"free\"}, {\"project\": \"p\", \"id\": \"n\", \"action\": \"keep\"}], \"warnings\": []}");
    FOR_EACH (file, files)
        assert_string_equal(read_back(arena, *file), "p 2001:db8::1 a1 free|p n  keep");
}

static void a_mangled_cell_is_an_error_with_its_line(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const char *const cases[][2] = {
        {"Title\n" HEADER "p,ip,1.1.1.1,a,\"x\ny\",free\np,ip,203100113110,a,,keep",
         "line 5: \"203100113110\" cannot be the address"},
        {HEADER "p,ip,1.1.1.1,\"1,23E+31\",,free", "line 2: \"1,23E+31\" cannot be the allocation"},
        {HEADER "p,network,#NAME?,,,release", "line 2: \"#NAME?\" cannot be the id"},
        {"project,id,allocation,action,cluster\np,m,,keep,#x\np,n,,release,#NAME?",
         "line 3: \"#NAME?\" cannot be the cluster"},
        {HEADER "p,ip,1.1.1.1,a,,", "line 2: the action \"\" is none"},
        {HEADER "p,ip,1.1.1.1,a,x,y,free", "line 2: the action \"y\" is none"},
        {HEADER "p,ip,1.1.1.1,a,\"x,free\n", "line 2: a quote is never closed"},
        {"project,id,action\n", "line 1: the header lacks the column allocation"},
        {"project,id,allocation,action,Action\n", "line 1: the header has the column action twice"},
        {"", "no line names the columns"},
        {"{\"items\": [{\"id\": 7}]}", "item 1: "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(read_back(arena, cases[i][0]), cases[i][1]);
}

static void a_formula_stays_text(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(out);
    struct csv_rows rows = {0};
    csv_add_row(&out, STRINGS("a", "b", "c"));
    csv_add_row(&out, STRINGS("=cmd()", " @x;\"y\"", "a-b"));
    assert_string_equal(buffer_text(&out), "a,b,c\n'=cmd(),\"' @x;\"\"y\"\"\",a-b\n");
    MUST(csv_read(arena, buffer_text(&out), STRINGS("a", "b"), 2, &rows, &err));
    assert_string_equal(rows.items[0].cells.items[0], "=cmd()");
}

static const char *from_bytes(struct arena *arena, const char *bytes, size_t length)
{
    char path[] = "/tmp/reviewed-XXXXXX";
    const int descriptor = mkstemp(path);
    const char *text = NULL;
    struct error err;
    assert_int_equal(write(descriptor, bytes, length), length);
    close(descriptor);
    const bool was_read = file_read(arena, path, 100, &text, &err);
    unlink(path);
    return was_read ? text : text_copy(arena, err.message);
}

static void utf16_is_read_in_either_order(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const char *expected = "a\xC3\xA4\xE2\x82\xAC\xF0\x9F\x98\x80";
    assert_string_equal(from_bytes(arena, "\xFF\xFE\x61\0\xE4\0\xAC\x20\x3D\xD8\0\xDE", 12),
                        expected);
    assert_string_equal(from_bytes(arena, "\xFE\xFF\0\x61\0\xE4\x20\xAC\xD8\x3D\xDE\0", 12),
                        expected);
    assert_contains(from_bytes(arena, "\xFF\xFE\x3D\xD8\x61\0", 6), "starts as UTF-16, but is not");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_saving_gives_the_same_rows),
        cmocka_unit_test(a_mangled_cell_is_an_error_with_its_line),
        cmocka_unit_test(a_formula_stays_text),
        cmocka_unit_test(utf16_is_read_in_either_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
