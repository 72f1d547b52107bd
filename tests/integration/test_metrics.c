/* What /metrics shows, and that the alerts, the dashboard and the manual agree with it. */
#include <string.h>

#include "base/file.h"
#include "base/net/http.h"
#include "tests/support/harness.h"
#include "tests/support/leftovers.h"

#define MANUAL "docs/monitoring.md"

static const char *scrape(const struct controller_process *controller)
{
    struct world *world = controller->world;
    SCOPED_CONTEXT(ctx, &world->ctx);
    const struct http_request request = {
        .url = text_format(ctx.arena, "http://%s/metrics", controller->metrics_address),
        .timeout = PATIENCE,
    };
    struct http_exchange *exchange = NULL;
    MUST(http_send(&ctx, &request, &exchange, &err));
    assert_int_equal(exchange->status, 200);
    return text_copy(world->arena, buffer_text(&exchange->reply));
}

static bool shows(const struct controller_process *controller, const char *sample)
{
    return text_contains(scrape(controller), TEXT(controller->world, "\n%s\n", sample));
}

static const char *read_project_file(struct world *world, const char *path)
{
    const char *text = NULL;
    MUST(file_read(world->arena, path, 1U << 20, &text, &err));
    return text;
}

static struct strings metrics_named_in(struct arena *arena, const char *text)
{
    static const char *const prefixes[] = {"metal_teardown_", "controller_runtime_", "workqueue_",
                                           "rest_client_", "leader_election_"};
    struct strings names = {0};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        for (const char *at = strstr(text, prefixes[i]); at; at = strstr(at + 1, prefixes[i]))
            strings_add(arena, &names,
                        text_slice(arena, at, strspn(at, "abcdefghijklmnopqrstuvwxyz_")));
    assert_true(names.count > 0);
    return names;
}

static void assert_exposes_all_in(struct world *world, const char *exposition, const char *path)
{
    const struct strings names = metrics_named_in(world->arena, read_project_file(world, path));
    FOR_EACH (name, names)
        if (!text_contains(exposition, TEXT(world, "\n%s{", *name)) &&
            !text_contains(exposition, TEXT(world, " %s ", *name)))
            FAIL_TEST("%s names %s, which is not exposed", path, *name);
}

static void assert_all_documented(struct world *world, const char *exposition)
{
    const char *manual = read_project_file(world, MANUAL);
    const struct strings lines = text_split(world->arena, exposition, '\n');
    FOR_EACH (line, lines) {
        if (!text_has_prefix(*line, "# TYPE "))
            continue;
        const struct strings words = text_split(world->arena, *line, ' ');
        if (!text_contains(manual, TEXT(world, "| `%s` | %s |", words.items[2], words.items[3])))
            FAIL_TEST(MANUAL " lacks the %s %s", words.items[3], words.items[2]);
    }
}

static void assert_promtool_accepts(struct world *world, const char *exposition)
{
    const struct command check = {
        .path = "hack/promtool.sh", .arguments = STRINGS("check", "metrics"), .input = exposition};
    const struct outcome outcome = process_run(world->arena, check);
    if (outcome.status != 0)
        FAIL_TEST("promtool: %s%s", outcome.output, outcome.errors);
}

/* Only the age of a running deletion says whose it is. */
static void assert_no_trace_of(const struct shoot *shoot, const char *exposition)
{
    const struct strings traces = STRINGS(shoot->name, shoot->namespace, shoot->id, shoot->network,
                                          shoot->address, TEST_PROJECT, shoot->world->metal_url);
    const struct strings lines = text_split(shoot->world->arena, exposition, '\n');
    FOR_EACH (line, lines)
        FOR_EACH (trace, traces)
            if (!text_has_prefix(*line, "metal_teardown_deletion_age_seconds{"))
                assert_lacks(*line, *trace);
}

static void a_finished_and_a_blocked_teardown_show_as_documented(struct world *world)
{
    struct shoot *finished = NEW_SHOOT(world, "alpha");
    struct shoot *blocked = NEW_SHOOT(world, "beta");
    const char *holder = add_static_node_ip(blocked);
    struct controller_process *controller = start_controller(world, "--leader-election=true");

    delete_shoot(finished);
    delete_shoot(blocked);

    await_torn_down(finished);
    await_stuck(blocked, "ERR_RETRYABLE_INFRA_DEPENDENCIES", holder);
    EVENTUALLY(shows(controller, "metal_teardown_duration_seconds_count{phase=\"Done\"} 1"));
    EVENTUALLY(shows(controller, "metal_teardown_blocked{cause=\"StaticAddress\"} 1"));
    assert_true(shows(controller, "metal_teardown_resources_total{kind=\"ip\",action=\"free\"} 2"));

    const char *exposition = scrape(controller);
    assert_promtool_accepts(world, exposition);
    assert_no_trace_of(finished, exposition);
    assert_no_trace_of(blocked, exposition);
    assert_lacks(exposition, holder);
    assert_all_documented(world, exposition);
    assert_exposes_all_in(world, exposition, MANUAL);
}

/* increase() misses the first event of a series that did not exist at 0. */
static void what_the_alerts_and_the_dashboard_read_exists_from_the_start(struct world *world)
{
    struct controller_process *controller = start_controller(world, "--leader-election=true");

    EVENTUALLY(text_contains(scrape(controller), "\nworkqueue_depth{"));

    assert_true(shows(controller, "metal_teardown_duration_seconds_count{phase=\"Abandoned\"} 0"));
    assert_true(shows(
        controller, "metal_teardown_metal_requests_total{operation=\"ip_find\",code=\"none\"} 0"));
    assert_true(shows(controller, "metal_teardown_collector_has_credentials 0"));
    assert_exposes_all_in(world, scrape(controller), "config/monitoring/alerts.yaml");
    assert_exposes_all_in(world, scrape(controller), "config/monitoring/dashboard.json");
}

static void the_collectors_credentials_show(struct world *world)
{
    assert_true(shows(start_collector(world, ""), "metal_teardown_collector_has_credentials 1"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_finished_and_a_blocked_teardown_show_as_documented),
        WORLD_TEST(what_the_alerts_and_the_dashboard_read_exists_from_the_start),
        WORLD_TEST(the_collectors_credentials_show),
    };
    return RUN_WORLD_TESTS(tests);
}
