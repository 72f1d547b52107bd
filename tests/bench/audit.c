/* What an audit of a whole landscape costs. */
#include <stdlib.h>
#include <string.h>

#include "tests/bench/benchmarks.h"
#include "tests/bench/figures.h"
#include "tests/support/garden.h"
#include "tests/support/metal.h"
#include "tests/support/plugin.h"

#define CLUSTERS 5000
#define IPS_EACH 20
#define PROJECTS 100
#define USER_DATA_BYTES 3000

/* Half of its addresses are in its network, and half in the internet's. */
static void add_dead_cluster(struct world *world, int number)
{
    SCOPED_ARENA(arena);
    const char *id = text_format(arena, "0dead000-0000-4000-8000-%012d", number);
    const char *project = text_format(arena, "project-%d", number % PROJECTS);
    const char *network = text_format(arena, "network-%d", number);
    json *state = json_new_object(arena);
    json *object = json_append_object(json_ensure_array(state, "networks"));
    json_set_string(object, "id", network);
    json_set_string(object, "projectid", project);
    json_set_string(object, "partitionid", TEST_PARTITION);
    json_set_strings(object, "prefixes",
                     STRINGS(text_format(arena, "10.%d.%d.0/24", number / 256, number % 256)));
    json_put_string(json_ensure_object(object, "labels"), CLUSTER_ID_KEY, id);
    object = json_append_object(json_ensure_array(state, "machines"));
    json_set_string(object, "id", text_format(arena, "machine-%d", number));
    json_set_strings(object, "tags", STRINGS(text_format(arena, CLUSTER_ID_KEY "=%s", id)));
    json_set_string(object, "allocation.project", project);
    json_set_string(object, "allocation.user_data", text_format(arena, "%0*d", USER_DATA_BYTES, 0));
    json_set_string(json_append_object(json_ensure_array(object, "allocation.networks")),
                    "networkid", network);
    for (int i = 1; i <= IPS_EACH; i++) {
        object = json_append_object(json_ensure_array(state, "ips"));
        json_set_string(object, "ipaddress",
                        text_format(arena, "%d.%d.%d.%d", i % 2 == 0 ? 10 : 100, number / 256,
                                    number % 256, i));
        json_set_string(object, "networkid", i % 2 == 0 ? network : "wide");
        json_set_string(object, "projectid", project);
        json_set_string(object, "name", "metallb-abcde");
        json_set_strings(object, "tags",
                         STRINGS(text_format(
                             arena, CLUSTER_ID_KEY "/namespace/service=%s/default/web-%d", id, i)));
    }
    struct error err;
    if (!mock_merge(world->mock, state, &err))
        FAIL_TEST("%s", err.message);
}

void bench_audit(struct world *world)
{
    become_a_garden(world);
    add_garden_shoot(world, "far", "");
    merge_metal(world, "networks: [{id: wide, prefixes: [100.0.0.0/8]}]");
    for (int i = 0; i < CLUSTERS; i++)
        add_dead_cluster(world, i);

    /* GNU time, since a child of this large process would inherit its peak. */
    const struct command command = {
        .path = "/usr/bin/time",
        .arguments = STRINGS("-f", "%U %S %M", built_program(world->arena, "kubectl-teardown"),
                             "audit", "--all-projects", "--output=json", "--garden=test"),
        .environment = STRINGS(TEXT(world, "KUBECONFIG=%s", cluster_file(world, "kubeconfig")),
                               TEXT(world, "METAL_API_URL=%s", world->metal_url),
                               "METAL_API_HMAC=" MOCK_ADMIN_KEY)};
    const struct outcome outcome = process_run(world->arena, command);
    assert_status(outcome, 0);
    size_t frees = 0;
    for (const char *at = outcome.output; (at = strstr(at, "\"free\"")) != NULL; at++)
        frees++;
    assert_int_equal(frees, CLUSTERS * IPS_EACH);

    char *rest = NULL;
    const double user = strtod(outcome.errors, &rest), seconds = user + strtod(rest, &rest);
    const double mebibytes = strtod(rest, NULL) / 1024;
    const char *work = "audit of 100,000 addresses, 5,000 networks and 5,000 machines, all dead";
    print_row(work, TEXT(world, "%.1f CPU s", seconds), "", "", "under 5 CPU s", seconds < 5);
    print_row("The same, peak memory", TEXT(world, "%.0f MiB", mebibytes), "", "", "under 150 MiB",
              mebibytes < 150);
}
