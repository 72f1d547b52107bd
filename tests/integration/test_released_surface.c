/* What users and their scripts rely on is still as the release had it. */
#include <string.h>

#include "tests/support/examples.h"
#include "tests/support/harness.h"
#include "tests/support/operator.h"
#include "tests/support/plugin.h"
#include "tests/support/record_checks.h"
#include "tests/support/released.h"
#include "tests/support/step_bench.h"

static void every_verb_and_flag_is_offered(struct world *world)
{
    JSON_EACH (command, released_json(world, "flags.json")) {
        struct strings words =
            text_split(world->arena, TEXT(world, "%s --help", json_name(command)), ' ');
        const struct outcome help = process_run(
            world->arena,
            (struct command){.path = built_program(world->arena, words.items[0]),
                             .arguments = {.items = words.items + 1, .count = words.count - 1}});
        assert_status(help, 0);
        if (words.count > 2)
            assert_contains(help.output,
                            TEXT(world, "Usage:\n  kubectl teardown %s ", words.items[1]));
        JSON_EACH (entry, command) {
            const char *flag = json_string(entry, "");
            if (!text_contains(help.output, TEXT(world, " %s\n", flag)) &&
                !text_contains(help.output, TEXT(world, " %s (default ", flag)))
                FAIL_TEST("%s has lost %s", json_name(command), flag);
        }
    }
}

static void every_make_target_has_a_rule(struct world *world)
{
    const struct command make = {.path = "/usr/bin/env",
                                 .arguments = STRINGS("make", "-pqrR", "clean")};
    const char *rules = process_run(world->arena, make).output;
    JSON_EACH (target, released_json(world, "make-targets.json")) {
        const char *head = TEXT(world, "\n%s:", json_string(target, ""));
        const char *rule = strstr(rules, head);
        const char *end = rule != NULL ? strstr(rule, "\n\n") : NULL;
        /* .PHONY alone gives a name an entry, with neither prerequisites nor a recipe. */
        if (end == NULL ||
            (rule[strlen(head)] == '\n' &&
             !text_contains(text_slice(world->arena, rule, (size_t)(end - rule)), "\n\t")))
            FAIL_TEST("make has lost %s", json_string(target, ""));
    }
}

static void every_chart_value_is_taken(struct world *world)
{
    assert_keeps_file(world, "values.yaml",
                      parse_yaml(world, read_text(world, "config/chart/values.yaml")), SAME_TYPES);
    assert_status(
        run_helm_template(world, "config/chart", STRINGS("--values", "tests/released/values.yaml")),
        0);
}

static void the_controller_exits_as_it_did(struct world *world)
{
    struct command command = {.path = built_program(world->arena, "metal-teardown")};
    command.arguments = STRINGS("--version");
    assert_status(process_run(world->arena, command), 0);
    command.arguments = STRINGS("--kubeconfig=tests/released/absent");
    assert_status(process_run(world->arena, command), 1);
    command.arguments = STRINGS("--no-such-flag");
    assert_status(process_run(world->arena, command), 2);
}

/* {family: {type}, series: {label: {value: ""}}}, without the values that vary between runs. */
static json *metrics_outline(struct world *world, const char *exposition)
{
    json *outline = json_new_object(world->arena);
    const struct strings lines = text_split(world->arena, exposition, '\n');
    FOR_EACH (line, lines) {
        if (text_has_prefix(*line, "# TYPE ")) {
            const struct strings words = text_split(world->arena, *line, ' ');
            json_set_string(outline, TEXT(world, "%s.type", words.items[2]), words.items[3]);
        }
        if (**line == '#')
            continue;
        const size_t length = strcspn(*line, "{ ");
        json *series = json_ensure_object(outline, text_slice(world->arena, *line, length));
        for (const char *at = *line + length; *at == '{' || *at == ',';) {
            const char *name = text_slice(world->arena, at + 1, strcspn(at + 1, "="));
            const char *start = at + strlen(name) + strlen(",=\"");
            const char *value = text_slice(world->arena, start, strcspn(start, "\""));
            json *values = json_ensure_object(series, TEXT(world, "labels.%s", name));
            if (!text_contains(" code host le method ", TEXT(world, " %s ", name)))
                json_put_string(values, value, "");
            at = start + strlen(value) + 1;
        }
    }
    return outline;
}

static void assert_prints(struct world *world, const char *file, int status, const char *arguments)
{
    const struct outcome outcome = run_plugin(world, TEXT(world, "%s -o json", arguments));
    assert_status(outcome, status);
    assert_keeps_file(world, TEXT(world, "output/%s.json", file), parse_yaml(world, outcome.output),
                      SAME_TYPES);
}

static void assert_exit_codes(struct world *world)
{
    assert_status(run_plugin(world, "--version"), 0);
    assert_status(run_plugin(world, "completion bash"), 0);
    assert_status(run_plugin(world, "check config/examples/sweep-harbor.yaml"), 0);
    assert_status(RUN_PLUGIN(world, STRINGS("check", "-"), .input = "kind: TeardownPolicy"), 1);
    assert_status(run_plugin(world, "explain nobody"), 1);
    assert_status(run_plugin(world, "whois 198.51.100.1"), 1);
    assert_status(RUN_PLUGIN(world, STRINGS("abandon", "open", "--reason=x"), .input = "no\n"), 1);
    assert_status(run_plugin(world, "no-such-verb"), 2);
    assert_status(run_plugin(world, "list --no-such-flag"), 2);
    assert_status(run_plugin(world, "plan"), 2);
    assert_status(run_plugin(world, "retry open --wait"), 3);
}

static void output_exit_codes_and_metrics_are_kept(struct world *world)
{
    allow_sweeps(world);
    add_policy(world, "tidy", "postDelete: [" SWEEP("post", "timeout: 5m,") "]");
    struct shoot *open = NEW_SHOOT(world, "open"), *done = NEW_SHOOT(world, "done");
    struct shoot *left = NEW_SHOOT(world, "left"), *live = NEW_SHOOT(world, "live");
    const char *holder = add_static_node_ip(open);
    const char *shared =
        ADD_IP(world, .tags = STRINGS(service_tag(done, "web"), service_tag(live, "web")));
    add_static_node_ip(left);
    add_machine(open, "worker-1");
    add_swept(live, "post", "cache");
    delete_shoot(open);
    delete_shoot(done);
    force_delete_shoot(left);
    struct controller_process *controller = start_controller(world, ELECTED);
    await_failed(open, "Delete", "worker-1");
    await_gone(done);
    await_gone(left);
    delete_object(world, left->cluster);
    assert_status(RUN_PLUGIN(world, STRINGS("skip", "open", open->address, "--reason=ticket-1")),
                  0);
    assert_exit_codes(world);

    assert_prints(world, "list", 0, "list --all");
    assert_prints(world, "explain-open", 3, "explain open");
    assert_prints(world, "explain-left", 0, "explain left");
    assert_prints(world, "explain-live", 0, "explain live");
    assert_prints(world, "plan-open", 3, "plan open");
    assert_prints(world, "plan-done", 0, "plan done");
    assert_prints(world, "plan-live", 0, "plan live");
    assert_prints(world, "whois-shared", 0, TEXT(world, "whois %s", shared));
    assert_prints(world, "whois-static", 0, TEXT(world, "whois %s", holder));
    assert_prints(world, "whois-network", 0, TEXT(world, "whois %s", live->network));
    assert_prints(world, "orphans", 0, "orphans --project " TEST_PROJECT);
    /* The chart's account may list no Shoots. */
    assert_prints(world, "orphans-garden", 1,
                  TEXT(world, "orphans --project " TEST_PROJECT " --garden-kubeconfig %s",
                       chart_kubeconfig(world)));

    add_policy(world, "denied",
               "preDelete: [{name: pre, sweep: {apiVersion: v1, kind: Service,"
               " namespace: '${teardown.namespace}', labelSelector: 'swept-by=pre'}}]");
    mark_shoot_deleted(live);
    await_step(live, "denied/pre", "Failing");
    assert_prints(world, "explain-step", 3, "explain live");

    assert_keeps_file(world, "metrics.json", metrics_outline(world, controller_metrics(controller)),
                      SAME_VALUES);
    stop_controller(controller);
    assert_status(run_plugin(world, "release open --yes"), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(every_verb_and_flag_is_offered),
        WORLD_TEST(every_make_target_has_a_rule),
        WORLD_TEST(every_chart_value_is_taken),
        WORLD_TEST(the_controller_exits_as_it_did),
        WORLD_TEST(output_exit_codes_and_metrics_are_kept),
    };
    return RUN_WORLD_TESTS(tests);
}
