#include "tests/support/leftovers.h"

#include <stdlib.h>
#include <string.h>

struct controller_process *start_collector(struct world *world, const char *flags)
{
    struct controller_process *controller =
        launch_controller(world, TEXT(world, QUICK_PASSES "%s", flags),
                          STRINGS(TEXT(world, "METAL_API_URL=%s", world->metal_url),
                                  "METAL_API_HMAC=" MOCK_ADMIN_KEY));
    await_ready(controller);
    return controller;
}

struct record ended_record(struct world *world, const char *id)
{
    const millis now = context_wall(&world->ctx);
    return (struct record){
        .target = {.source = {"extensions.gardener.cloud/v1alpha1", "Infrastructure", "ended", id,
                              id},
                   .cluster_id = id,
                   .project_id = TEST_PROJECT,
                   .partition_id = TEST_PARTITION,
                   .endpoint = world->metal_url,
                   .mode = MODE_FORCE_DELETE,
                   .deletion_began = now - MINUTES(2)},
        .state = {.phase = PHASE_ABANDONED, .ended_at = now - MINUTES(1)},
    };
}

void store_record(struct world *world, struct record record)
{
    const json *stored = NULL;
    MUST(kube_create(&world->ctx, world->admin, KUBE_REF(&teardown_records, NULL, NULL),
                     record_encode(world->arena, &record.target, &record.state), &stored, &err));
}

const char *claim_of(struct world *world, const char *id)
{
    return TEXT(world, CLUSTER_ID_KEY "/namespace/service=%s/default/web", id);
}

const char *add_leftover(struct world *world, const char *id)
{
    const char *address = ADD_IP(world, .tags = STRINGS(claim_of(world, id)));
    store_record(world, ended_record(world, id));
    return address;
}

const json *stored_record(struct world *world, const char *id)
{
    const struct record record = ended_record(world, id);
    return get_object(
        world, KUBE_REF(&teardown_records, NULL, record_name(world->arena, &record.target.source)));
}

bool record_is(struct world *world, const char *id, const char *phase)
{
    return text_equal(json_string(stored_record(world, id), "status.phase"), phase);
}

/* An empty record turns Done in the first pass that lists it, and the next one in a later pass. */
void await_pass(struct world *world)
{
    static int count;
    for (int i = 0; i < 2; i++) {
        const char *id = TEXT(world, "witness-%d", ++count);
        store_record(world, ended_record(world, id));
        EVENTUALLY(record_is(world, id, "Done"));
    }
}

long doubts_in(const char *metrics, const char *reason)
{
    SCOPED_ARENA(arena);
    const char *series =
        text_format(arena, "metal_teardown_collector_doubts_total{reason=\"%s\"} ", reason);
    const char *line = strstr(metrics, series);
    if (line == NULL)
        FAIL_TEST("there is no %s", series);
    return strtol(line + strlen(series), NULL, 10);
}
