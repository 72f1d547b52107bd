/* What operators see of a process: flags, metrics and logs. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/flags.h"
#include "base/format/json.h"
#include "base/log.h"
#include "base/metrics.h"
#include "tests/support/refusal.h"

struct settings {
    bool elect;
    const char *namespace;
    millis delay;
    int64_t workers;
};

static struct flags flags_for(struct arena *arena, struct settings *settings)
{
    *settings = (struct settings){.elect = true, .delay = SECONDS(30), .workers = 4};
    struct flags flags = {0};
    VECTOR_PUSH(arena, flags,
                (struct flag){
                    .name = "elect", .letter = 'e', .help = "Elect.", .boolean = &settings->elect});
    VECTOR_PUSH(
        arena, flags,
        (struct flag){
            .name = "namespace", .letter = 'n', .help = "Where.", .text = &settings->namespace});
    VECTOR_PUSH(arena, flags,
                (struct flag){.name = "delay", .help = "Wait.", .duration = &settings->delay});
    VECTOR_PUSH(arena, flags,
                (struct flag){.name = "workers", .help = "Many.", .integer = &settings->workers});
    return flags;
}

/* The settings and operands after `line`, or the error. */
static const char *after(struct arena *arena, const char *line)
{
    struct settings settings;
    struct strings operands;
    struct error err;
    if (!flags_parse(arena, flags_for(arena, &settings), text_split(arena, line, ' '), &operands,
                     &err))
        return text_copy(arena, err.message);
    return text_format(arena, "%d %s %s %d [%s]", settings.elect, text_or(settings.namespace, "-"),
                       duration_format(arena, settings.delay), (int)settings.workers,
                       strings_join(arena, operands, " "));
}

static const char *contents(struct arena *arena, FILE *file)
{
    char text[4096];
    rewind(file);
    size_t length = fread(text, 1, sizeof(text), file);
    fclose(file);
    return text_slice(arena, text, length);
}

static const char *logged(struct arena *arena, enum log_format format)
{
    FILE *file = must_have(tmpfile());
    int original = dup(STDERR_FILENO);
    dup2(fileno(file), STDERR_FILENO);
    log_configure(LOG_LEVEL_INFO, format);
    LOG_DEBUG("too fine");
    LOG_WARNING("stuck", {"id", "a"}, {"absent", NULL}, {"why", "two\n\"lines\""});
    dup2(original, STDERR_FILENO);
    close(original);
    return contents(arena, file);
}

static const char *rendered(struct arena *arena)
{
    SCOPED_BUFFER(out);
    metrics_render(&out);
    return buffer_finish(&out, arena);
}

static void flags_take_every_spelling_and_mix_with_operands(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    assert_string_equal(after(arena, ""), "1 - 30s 4 []");
    assert_string_equal(after(arena, "a --elect=false --delay 1m b --workers=9 -n x"),
                        "0 x 1m 9 [a b]");
    assert_string_equal(after(arena, "-nx --elect false"), "1 x 30s 4 [false]");
    assert_string_equal(after(arena, "-n=a=b - -- --delay --"), "1 a=b 30s 4 [- --delay --]");
}

static void a_short_switch_may_be_joined_to_the_next_flag(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    assert_string_equal(after(arena, "--elect=false -en x a"), "1 x 30s 4 [a]");
    assert_string_equal(after(arena, "-eenx"), "1 x 30s 4 []");
    assert_string_equal(after(arena, "-en=e"), "1 e 30s 4 []");
    assert_string_equal(after(arena, "-ee=false -ne"), "0 e 30s 4 []");
    assert_string_equal(after(arena, "-efalse"), "0 - 30s 4 []");
    assert_string_equal(after(arena, "-en"), "--namespace needs a value");
    assert_string_equal(after(arena, "-ez"), "unknown flag -z");
    assert_contains(after(arena, "-e-delay=1m"), "is neither true nor false");
}

static void a_bad_flag_is_named(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    assert_string_equal(after(arena, "--token=s3cret"), "unknown flag --token");
    assert_string_equal(after(arena, "--work=1"), "unknown flag --work");
    assert_string_equal(after(arena, "--delay"), "--delay needs a value");
    assert_contains(after(arena, "--delay=30"), "--delay: \"30\" is not a duration");
    assert_contains(after(arena, "--workers=many"), "--workers: \"many\" is not a whole number");
    assert_contains(after(arena, "--elect=maybe"), "--elect: \"maybe\" is neither");
}

static void help_shows_the_defaults(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    struct settings settings;
    FILE *file = must_have(tmpfile());
    flags_print(file, flags_for(arena, &settings));
    const char *help = contents(arena, file);
    assert_contains(help, "--delay duration (default 30s)");
    assert_contains(help, "-n, --namespace string\n");
}

static void counters_add_up_by_escaped_label(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    static struct metric frees = {.name = "frees_total", .help = "Frees.", .labels = {"kind"}};
    metric_add(&frees, LABELS("ip"), 1);
    metric_add(&frees, LABELS("a\"\\\n"), 0);
    metric_add(&frees, LABELS("ip"), 1234567);
    assert_contains(rendered(arena),
                    "# HELP frees_total Frees.\n# TYPE frees_total counter\n"
                    "frees_total{kind=\"ip\"} 1234568\nfrees_total{kind=\"a\\\"\\\\\\n\"} 0\n");
}

static void histogram_buckets_are_cumulative_and_include_their_bound(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    static const double bounds[] = {0.5, 2};
    static struct metric wait = {.name = "wait",
                                 .help = "Wait.",
                                 .type = METRIC_HISTOGRAM,
                                 .bounds = bounds,
                                 .bound_count = 2};
    metric_observe(&wait, NO_LABELS, 0.5);
    metric_observe(&wait, NO_LABELS, 1);
    metric_observe(&wait, NO_LABELS, 9);
    assert_contains(rendered(arena), "wait_bucket{le=\"0.5\"} 1\nwait_bucket{le=\"2\"} 2\n"
                                     "wait_bucket{le=\"+Inf\"} 3\nwait_sum 10.5\nwait_count 3\n");
}

static void refresh_age(struct metric_source *source)
{
    (void)source;
    static struct metric age = {.name = "age", .help = "Age.", .type = METRIC_GAUGE};
    static int refreshes;
    metric_set(&age, NO_LABELS, ++refreshes);
}

static void a_source_refreshes_before_each_exposition_until_removed(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    static struct metric_source source = {.refresh = refresh_age};
    metrics_add_source(&source);
    assert_contains(rendered(arena), "\nage 1\n");
    assert_contains(rendered(arena), "\nage 2\n");
    metrics_remove_source(&source);
    assert_contains(rendered(arena), "\nage 2\n");
}

static void a_log_record_is_one_line_in_either_format(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const char *line = logged(arena, LOG_FORMAT_JSON);
    json *record = NULL;
    MUST(json_parse(arena, line, strlen(line), &record, &err));
    assert_string_equal(json_string(record, "level"), "warning");
    assert_string_equal(json_string(record, "msg"), "stuck");
    assert_string_equal(json_string(record, "id"), "a");
    assert_int_not_equal(time_or_zero(json_string(record, "ts")), 0);
    assert_null(json_at(record, "absent"));
    assert_int_equal(text_split(arena, line, '\n').count, 1);

    line = logged(arena, LOG_FORMAT_TEXT);
    assert_contains(line, "warning stuck id=a why=\"two");
    assert_int_equal(text_split(arena, line, '\n').count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_take_every_spelling_and_mix_with_operands),
        cmocka_unit_test(a_short_switch_may_be_joined_to_the_next_flag),
        cmocka_unit_test(a_bad_flag_is_named),
        cmocka_unit_test(help_shows_the_defaults),
        cmocka_unit_test(counters_add_up_by_escaped_label),
        cmocka_unit_test(histogram_buckets_are_cumulative_and_include_their_bound),
        cmocka_unit_test(a_source_refreshes_before_each_exposition_until_removed),
        cmocka_unit_test(a_log_record_is_one_line_in_either_format),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
