/* Help and the manual say what the programs do. Fields and values are read from the sources, since
 * no one run prints them all. */
#include <string.h>

#include "base/file.h"
#include "base/flags.h"
#include "base/format/yaml.h"
#include "inspect/audit/row.h"
#include "tests/support/check.h"
#include "tests/support/process.h"

static const char *read_file(struct arena *arena, const char *path)
{
    const char *text = NULL;
    MUST(file_read(arena, path, YAML_MAX_BYTES, &text, &err));
    return text;
}

static const char *output_of(struct arena *arena, const char *path, struct strings arguments)
{
    const struct outcome outcome =
        process_run(arena, (struct command){.path = path, .arguments = arguments});
    if (outcome.status != 0)
        FAIL_TEST("%s exited with %d: %s", path, outcome.status, outcome.errors);
    return outcome.output;
}

static const char *up_to(struct arena *arena, const char *text, const char *end)
{
    const char *found = strstr(text, end);
    return found != NULL ? text_slice(arena, text, (size_t)(found - text)) : text;
}

static void the_generated_pages_are_current(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct strings pages =
        STRINGS("docs/cli.md", "docs/reference.md", "docs/kubectl-teardown.1");
    FOR_EACH (page, pages)
        if (!text_equal(read_file(arena, *page),
                        output_of(arena, built_program(arena, "generate-manual"), STRINGS(*page))))
            FAIL_TEST("%s is stale; run `make manual`", *page);
}

/* Prose starts in the first column, and a flag's help in the ninth. The lines between are commands
 * and lists, which are not wrapped. */
static void assert_wrapped_once(struct arena *arena, const char *what, const char *help)
{
    const struct strings lines = text_wrap(arena, help, SIZE_MAX);
    assert_contains(help, "--help");
    FOR_EACH (line, lines) {
        const size_t indent = strspn(*line, " "), width = text_width(*line);
        if (width == 0 || (indent > 0 && indent < 8))
            continue;
        if (width > HELP_WIDTH)
            FAIL_TEST("%s: this line is too long: %s", what, *line);
        const char *next = line + 1 < lines.items + lines.count ? line[1] : "";
        if (!text_is_empty(next) && strspn(next, " ") == indent &&
            width + 1 + text_width(up_to(arena, next + indent, " ")) <= HELP_WIDTH)
            FAIL_TEST("%s: this line ends early: %s", what, *line);
    }
}

static void all_help_is_wrapped_once(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const char *plugin = built_program(arena, "kubectl-teardown");
    const char *controller = built_program(arena, "metal-teardown");
    assert_wrapped_once(arena, controller, output_of(arena, controller, STRINGS("--help")));
    assert_wrapped_once(arena, plugin, output_of(arena, plugin, STRINGS("--help")));
    const char *offer = up_to(arena, output_of(arena, plugin, STRINGS("__complete", "")), "\n:");
    const struct strings verbs = text_split(arena, offer, '\n');
    assert_contains(offer, "\nwhois\t");
    FOR_EACH (line, verbs) {
        const char *verb = up_to(arena, *line, "\t");
        assert_wrapped_once(arena, verb, output_of(arena, plugin, STRINGS(verb, "--help")));
    }
}

/* What stands between each `mark` and the next. */
static struct strings spans(struct arena *arena, const char *text, const char *mark)
{
    struct strings found = {0};
    while ((text = strstr(text, mark)) != NULL && strstr(text + 1, mark) != NULL) {
        const char *span = up_to(arena, text + 1, mark);
        strings_add(arena, &found, span);
        text += strlen(span) + 2;
    }
    return found;
}

/* What a page sets as code under a heading, up to the next of any level. */
static struct strings code_under(struct arena *arena, const char *page, const char *heading)
{
    const char *start = strstr(read_file(arena, page), text_format(arena, "# %s\n", heading));
    if (start == NULL)
        FAIL_TEST("%s has no heading \"%s\"", page, heading);
    return spans(arena, text_replace(arena, up_to(arena, start, "\n#"), "```", ""), "`");
}

/* Whether a documented path, such as items[].id, has `path` as some of its members. */
static bool has_path(struct arena *arena, struct strings documented, const char *path)
{
    FOR_EACH (entry, documented)
        if (text_contains(text_format(arena, ".%s.", text_replace(arena, *entry, "[]", "")),
                          text_format(arena, ".%s.", path)))
            return true;
    return false;
}

/* Each match of a Perl pattern in the C files at `paths`, on one line and after "FILE:". */
static struct strings matches(struct arena *arena, const char *pattern, const char *paths)
{
    const char *script = text_format(
        arena, "set -o pipefail; grep -rHzoP --include='*.c' \"$0\" %s | tr '\\n\\0' ' \\n'",
        paths);
    return text_split(arena, output_of(arena, "bash", STRINGS("-c", script, pattern)), '\n');
}

/* The heading of cli.md that has the file's fields. NULL if they are not public output. */
static const char *heading_for(const char *file)
{
    static const char *const headings[][2] = {
        {"cmd/kubectl-teardown/verbs/list.c", "Output of list"},
        {"inspect/listing.c", "Output of list"},
        {"cmd/kubectl-teardown/view/leftovers.c", "Output of list --leftovers"},
        {"inspect/leftovers.c", "Output of list --leftovers"},
        {"inspect/explain/json.c", "Output of explain"},
        {"inspect/shoots/locate.c", "Output of explain"},
        {"inspect/snapshot/plan.c", "Output of plan"},
        {"inspect/preflight/findings.c", "Output of plan"},
        {"inspect/outlook/", "Output of plan"},
        {"inspect/claims_json.c", "Output of whois"},
        {"inspect/orphans.c", "Output of orphans"},
        {"cmd/kubectl-teardown/view/audit.c", "Output of apply"},
        {"inspect/snapshot/file.c", NULL},
        {"inspect/preflight/", NULL}, /* these two ask the API server */
        {"intervene/signature.c", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        if (text_has_prefix(file, headings[i][0]))
            return headings[i][1];
    FAIL_TEST("%s writes JSON; name the heading that describes it in this test", file);
}

static void every_field_of_the_output_is_described(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const struct strings shared = code_under(arena, "docs/cli.md", "Shared fields");
    const struct strings writes =
        matches(arena, "json_(set|ensure|put)_\\w+\\(\\s*\\w+,\\s*\"[^\"]+\"",
                "inspect intervene cmd/kubectl-teardown");
    FOR_EACH (write, writes) {
        const char *file = up_to(arena, *write, ":"), *heading = heading_for(file);
        const char *field = spans(arena, *write, "\"").items[0];
        if (heading != NULL && !has_path(arena, shared, field) &&
            !has_path(arena, code_under(arena, "docs/cli.md", heading), field))
            FAIL_TEST("%s writes %s, which \"%s\" in docs/cli.md lacks", file, field, heading);
    }
}

static void the_audits_columns_are_described_in_their_order(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    const char *section = strstr(read_file(arena, "docs/cli.md"), "# Output of audit\n");
    const struct strings lines = text_split(arena, up_to(arena, text_or(section, ""), "\n#"), '\n');
    struct strings columns = {0};
    FOR_EACH (line, lines)
        if (text_has_prefix(*line, "| `"))
            strings_add(arena, &columns,
                        strings_join(arena, spans(arena, up_to(arena, *line, " | "), "`"), ","));
    assert_string_equal(strings_join(arena, columns, ","),
                        strings_join(arena, audit_columns(), ","));
}

/* The values stand in static tables of names. */
static void every_value_of_the_output_is_described(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    /* An action that no plan shows, and what a later version's intervention reads as. */
    const struct strings never_written = STRINGS("none", "other");
    const struct strings pages =
        STRINGS("docs/cli.md", "docs/reference.md", "docs/ownership.md", "docs/runbook.md");
    const char *manual = "";
    FOR_EACH (page, pages)
        manual = text_format(arena, "%s%s", manual, read_file(arena, *page));
    const struct strings tables =
        matches(arena, "(names|conclusions|causes)\\[\\w*\\] = \\{[^;]*",
                "inspect intervene actuator/cluster.c actuator/record actuator/release "
                "actuator/rules/verdict.c actuator/rules/blocker.c");
    FOR_EACH (table, tables) {
        const struct strings values = spans(arena, *table, "\"");
        FOR_EACH (value, values)
            if (!strings_contain(never_written, *value) &&
                !text_contains(manual, text_format(arena, "`%s`", *value)))
                FAIL_TEST("the manual lacks the value %s of %s", *value, up_to(arena, *table, ":"));
    }
}

/* A list with a heading of its own has its fields there. NOLINTNEXTLINE(misc-no-recursion) */
static void assert_described(struct arena *arena, const json *schema, const char *heading,
                             const char *prefix)
{
    const struct strings documented = code_under(arena, "docs/reference.md", heading);
    JSON_EACH (field, json_at(schema, "properties")) {
        const char *path = text_format(arena, "%s%s", prefix, json_name(field));
        const json *items = json_at(field, "items");
        const json *inner = items != NULL ? items : field;
        if (json_at(inner, "properties") == NULL && !strings_contain(documented, path))
            FAIL_TEST("\"%s\" in docs/reference.md lacks the field %s", heading, path);
        JSON_EACH (value, json_at(field, "enum"))
            if (!strings_contain(documented, json_string(value, "")))
                FAIL_TEST("docs/reference.md lacks the %s %s", path, json_string(value, ""));
        if (strings_contain(STRINGS("resources", "steps"), path))
            assert_described(arena, inner, path, "");
        else
            assert_described(arena, inner, heading,
                             text_format(arena, "%s%s.", path, items != NULL ? "[]" : ""));
    }
}

static void every_field_of_a_record_is_described(void **state)
{
    (void)state;
    SCOPED_ARENA(arena);
    json *crd = NULL;
    const struct yaml_source source = {.text = read_file(arena, "config/crd/teardowns.yaml")};
    MUST(yaml_parse(arena, source, &crd, &err));
    const json *root = json_at(crd, "spec.versions[0].schema.openAPIV3Schema.properties");
    const struct strings parts = STRINGS("spec", "status");
    FOR_EACH (part, parts) {
        assert_true(json_count(json_at(json_at(root, *part), "properties")) > 0);
        assert_described(arena, json_at(root, *part), *part, "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_generated_pages_are_current),
        cmocka_unit_test(all_help_is_wrapped_once),
        cmocka_unit_test(every_field_of_the_output_is_described),
        cmocka_unit_test(the_audits_columns_are_described_in_their_order),
        cmocka_unit_test(every_value_of_the_output_is_described),
        cmocka_unit_test(every_field_of_a_record_is_described),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
