/* One odd row of a metal-api list concerns only the teardown that depends on it. */
#include <string.h>

#include "base/log.h"
#include "base/metrics.h"
#include "metalclient/plain_ip.h"
#include "tests/support/release_bench.h"

static const char *extra_row;

static void append_row(struct virtual_net *on, const struct http_exchange *ended)
{
    (void)on;
    struct buffer *reply = &((struct http_exchange *)ended)->reply;
    if (!text_has_suffix(ended->request.url, "/v1/ip/find"))
        return;
    const char *rest = text_trim(arena, buffer_text(reply) + 1);
    buffer_done(reply);
    buffer_format(reply, "[%s%s%s", extra_row, rest[0] == ']' ? "" : ",", rest);
}

static const char *attempt_beside(const char *tag, const char *members)
{
    const char *row = text_format(arena,
                                  "{'ipaddress':'" THIRD "','networkid':'internet','projectid':'p',"
                                  "'tags':['%s'],%s}",
                                  tag, members);
    extra_row = text_replace(arena, row, "'", "\"");
    net.on_end = append_row;
    put_ip(FIRST, "internet", "ephemeral", "'" OURS "'");
    return attempt();
}

TEST(a_description_is_not_needed_whatever_it_holds)
{
    assert_string_equal(attempt_beside(THEIRS, "'type':'static','description':'a\\u0000b\xFF'"),
                        "");
    assert_false(exists(MOCK_IP, FIRST));
}

TEST(a_neighbours_unreadable_row_is_counted_and_blocks_nothing)
{
    assert_string_equal(attempt_beside(THEIRS, "'type':'floating'"), "");
    assert_false(exists(MOCK_IP, FIRST));
    SCOPED_BUFFER(metrics);
    metrics_render(&metrics);
    assert_contains(buffer_text(&metrics), "metal_teardown_unreadable_rows_total{kind=\"ip\"}");
    assert_lacks(buffer_text(&metrics), "metal_teardown_unreadable_rows_total{kind=\"ip\"} 0\n");
}

TEST(our_own_unreadable_row_is_named_and_blocks)
{
    assert_contains(attempt_beside(OURS, "'type':'static','allocationuuid':'\xFF'"), "IP " THIRD);
    assert_true(exists(MOCK_IP, FIRST));
}

static const char *written;

static void note_update(struct virtual_net *on, const struct http_request *request)
{
    (void)on;
    if (request->writes)
        written = text_copy(arena, request->body);
}

TEST(an_untag_writes_a_nul_back_and_no_id_matches_cut_short)
{
    const char *lookalike = "'" CLUSTER_ID_KEY "/namespace/service=a\\u0000/default/web'";
    put_ip(FIRST, "internet", "static", "'" OURS "','note=x\\u0000y'");
    put_ip(SECOND, "internet", "ephemeral", lookalike);
    net.before_request = note_update;
    assert_string_equal(attempt(), "");
    assert_contains(written, "\"tags\":[\"note=x\\u0000y\"]");
    assert_true(exists(MOCK_IP, SECOND));
}

static const char *encoded(const struct metal_ip *ip)
{
    json *object = json_new_object(arena);
    metal_ip_encode(ip, object);
    return json_print(arena, object);
}

/* Whether the short cut took the row. */
static bool check_short_cut(const char *text)
{
    struct json_reader reader = {.next = text, .end = text + strlen(text)};
    struct plain_ip plain;
    if (!plain_ip_read(&reader, &plain))
        return false;
    json *tree = NULL;
    struct metal_ip ip;
    MUST(json_parse(arena, text, (size_t)(reader.next - text), &tree, &err) &&
         metal_ip_decode(arena, tree, &ip, &err));
    assert_string_equal(encoded(&plain.ip), encoded(&ip));
    return true;
}

TEST(the_short_cut_agrees_with_the_decoder_whatever_byte_is_changed)
{
    const char *row = text_replace(
        arena,
        "{'ipaddress':'" FIRST "', 'allocationuuid':'u','name':'n','namx':'m','description':null,"
        "'networkid':'i','projectid':'p','type':'static','tags':['a=n','','b'],'tagx':null,"
        "'created':'2030-01-01T00:00:00.5Z'\n}",
        "'", "\"");
    assert_true(check_short_cut(row));
    for (size_t i = 0; row[i] != '\0'; i++) {
        assert_false(check_short_cut(text_slice(arena, row, i)));
        check_short_cut(text_format(arena, "%.*s%s", (int)i, row, row + i + 1));
        for (const char *byte = "\"\\,:[]{} es1\n\x7F\xFF"; *byte != '\0'; byte++)
            check_short_cut(text_format(arena, "%.*s%c%s", (int)i, row, *byte, row + i + 1));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(the_short_cut_agrees_with_the_decoder_whatever_byte_is_changed),
        CASE(a_description_is_not_needed_whatever_it_holds),
        CASE(a_neighbours_unreadable_row_is_counted_and_blocks_nothing),
        CASE(our_own_unreadable_row_is_named_and_blocks),
        CASE(an_untag_writes_a_nul_back_and_no_id_matches_cut_short),
    };
    log_configure(LOG_LEVEL_OFF, LOG_FORMAT_TEXT);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
