/* Strings, times, durations, base64 and URLs. */
#include "base/format/base64.h"
#include "base/net/url.h"
#include "tests/support/refusal.h"

static void integers_are_whole_and_in_range(void **state)
{
    (void)state;
    int64_t number = 0;
    assert_true(text_to_integer("-010", &number));
    assert_int_equal(number, -10);
    struct strings invalid = STRINGS("", "-", " 1", "1 ", "1.0", "0x1", "9223372036854775808");
    FOR_EACH (text, invalid)
        assert_false(text_to_integer(*text, &number));
}

static void strings_are_split_replaced_and_compared(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    assert_string_equal(strings_join(arena, text_split(arena, " a ,,b c,", ','), "|"), "a|b c");
    assert_string_equal(text_replace(arena, "aXa", "a", "aa"), "aaXaa");
    assert_true(text_equal(NULL, ""));
    assert_false(text_has_suffix("a", "ba"));
    assert_int_not_equal(text_hash(text_hash(TEXT_HASH_SEED, "ab"), "c"),
                         text_hash(text_hash(TEXT_HASH_SEED, "a"), "bc"));
}

static void shortening_cuts_between_characters_and_keeps_the_limit(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    assert_string_equal(text_shorten(arena, "abcde", 5), "abcde");
    assert_string_equal(text_shorten(arena, "a\xC3\xA9xyz", 5), "a...");
    assert_string_equal(text_shorten(arena, "abcde", 2), "..");
}

static void text_wraps_at_spaces_and_keeps_its_own_breaks(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    static const char *const cases[][2] = {
        {"", ""},
        {"ab cd ef", "ab cd|ef"},
        {"abc de", "abc|de"},
        {"\xC3\xA9\xC3\xA9 \xC3\xA9\xC3\xA9", "\xC3\xA9\xC3\xA9 \xC3\xA9\xC3\xA9"},
        {"a toolong b c", "a|toolong|b c"},
        {"a\n\n  b\n", "a||  b"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(strings_join(arena, text_wrap(arena, cases[i][0], 5), "|"),
                            cases[i][1]);
}

static void printable_text_cannot_steer_a_terminal(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    assert_string_equal(text_printable(arena, "\x1B[2J\n\xC3\xA9\xFF\xC2\x9B"),
                        "\\x1b[2J\\x0a\xC3\xA9\\xff\\xc2\\x9b");
}

static void times_take_any_offset_and_fraction(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    assert_int_equal(time_or_zero("2001-09-09T01:46:40Z"), 1000000000000);
    assert_int_equal(time_or_zero("2001-09-08T23:16:40.123456789-02:30"), 1000000000123);
    assert_string_equal(time_format(arena, time_or_zero("2024-02-29T00:00:00.9+01:00")),
                        "2024-02-28T23:00:00Z");
    assert_string_equal(time_format_micro(arena, 1000000000012), "2001-09-09T01:46:40.012000Z");
}

static void times_that_do_not_exist_are_refused(void **state)
{
    (void)state;
    struct strings invalid =
        STRINGS("", "2024-01-01", "2024-01-01T00:00:00", "2023-02-29T00:00:00Z",
                "2024-00-10T00:00:00Z", "2024-01-00T00:00:00Z", "2024-01-01T24:00:00Z",
                "2024-01-01T00:00:00.Z", "2024-01-01T00:00:00+01", "2024-01-01T00:00:00Zx");
    millis wall = 0;
    FOR_EACH (text, invalid)
        MUST_FAIL(time_parse(*text, &wall, &err), ERROR_INVALID, "RFC 3339");
}

static void durations_follow_go(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    static const char *const cases[][2] = {{"0", "0s"},       {"90s", "1m30s"},   {"1.5h", "1h30m"},
                                           {".25s", "250ms"}, {"1m1ms", "1m1ms"}, {"2000us", "2ms"},
                                           {"1ns", "1ms"}};
    millis duration = 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        MUST(duration_parse(cases[i][0], &duration, &err));
        assert_string_equal(duration_format(arena, duration), cases[i][1]);
    }
    struct strings invalid = STRINGS("", "30", "-1s", "1d", "s", ".s", "1m 1s", "1min", "9999999h");
    FOR_EACH (text, invalid)
        MUST_FAIL(duration_parse(*text, &duration, &err), ERROR_INVALID, "not a duration");
}

static void ages_are_rounded_down(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    assert_string_equal(duration_format_age(arena, -5000), "0s");
    assert_string_equal(duration_format_age(arena, 45900), "45s");
    assert_string_equal(duration_format_age(arena, MINUTES(200) + SECONDS(59)), "3h20m");
    assert_string_equal(duration_format_age(arena, HOURS(143)), "5d");
}

static void base64_handles_padding_and_wrapped_lines(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    static const char *const cases[][2] = {
        {"", ""}, {"f", "Zg=="}, {"fo", "Zm8="}, {"foo", "Zm9v"}};
    const char *text = NULL;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(base64_encode(arena, cases[i][0]), cases[i][1]);
        MUST(base64_decode(arena, cases[i][1], &text, &err));
        assert_string_equal(text, cases[i][0]);
    }
    MUST(base64_decode(arena, " Zm\r\n9vYg==\n", &text, &err));
    assert_string_equal(text, "foob");
    struct strings invalid = STRINGS("Zg", "Z===", "Zg==Zg==", "Zm=v", "Zm9*", "Zm9v----");
    FOR_EACH (encoded, invalid)
        MUST_FAIL(base64_decode(arena, *encoded, &text, &err), ERROR_INVALID, "not valid base64");
    MUST_FAIL(base64_decode(arena, "YQBi", &text, &err), ERROR_INVALID, "NUL");
}

static void a_name_cannot_leave_its_path_segment(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const char *segment = NULL;
    MUST(url_segment(arena, "../a b?%:\xC3\xA9", &segment, &err));
    assert_string_equal(segment, "..%2Fa%20b%3F%25%3A%C3%A9");
    struct strings invalid = STRINGS("", ".", "..");
    FOR_EACH (name, invalid)
        MUST_FAIL(url_segment(arena, *name, &segment, &err), ERROR_INVALID, "not a usable name");
}

static void a_base_url_is_plain_http_or_https(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const char *base = NULL;
    MUST(url_base(arena, " https://[::1]:8443/metal//\n", &base, &err));
    assert_string_equal(base, "https://[::1]:8443/metal");
    assert_string_equal(url_authority(arena, base), "[::1]:8443");
    struct strings invalid =
        STRINGS("", "host", "ftp://host", "https://", "https:///x", "https://:1",
                "https://u:p@host", "https://host?x", "https://host/#x");
    FOR_EACH (url, invalid)
        MUST_FAIL(url_base(arena, *url, &base, &err), ERROR_INVALID, "the URL");
}

static void only_this_machine_is_loopback(void **state)
{
    (void)state;
    struct strings local =
        STRINGS("localhost", "localhost:1", "127.0.0.1", "127.0.1.1:1", "[::1]:1");
    FOR_EACH (host, local)
        assert_true(url_host_is_loopback(*host));
    struct strings other =
        STRINGS("", "localhost.example", "127.0.0.1.example:1", "[::1]x", "[::12]");
    FOR_EACH (host, other)
        assert_false(url_host_is_loopback(*host));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_are_whole_and_in_range),
        cmocka_unit_test(strings_are_split_replaced_and_compared),
        cmocka_unit_test(shortening_cuts_between_characters_and_keeps_the_limit),
        cmocka_unit_test(text_wraps_at_spaces_and_keeps_its_own_breaks),
        cmocka_unit_test(printable_text_cannot_steer_a_terminal),
        cmocka_unit_test(times_take_any_offset_and_fraction),
        cmocka_unit_test(times_that_do_not_exist_are_refused),
        cmocka_unit_test(durations_follow_go),
        cmocka_unit_test(ages_are_rounded_down),
        cmocka_unit_test(base64_handles_padding_and_wrapped_lines),
        cmocka_unit_test(a_name_cannot_leave_its_path_segment),
        cmocka_unit_test(only_this_machine_is_loopback),
        cmocka_unit_test(a_base_url_is_plain_http_or_https),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
