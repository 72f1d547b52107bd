#include "tests/support/record_checks.h"

#include "kubeclient/list.h"
#include <string.h>

static const json *all_records(struct world *world)
{
    json *records = json_new_array(world->arena);
    struct kube_listing *listing =
        kube_list(&world->ctx, world->admin, (struct kube_query){.resource = &teardown_records});
    for (const json *record; (record = kube_list_next(listing)) != NULL;)
        json_append_copy(records, record);
    MUST(kube_list_finish(listing, &err));
    return records;
}

size_t record_count(struct world *world)
{
    return json_count(all_records(world));
}

const json *find_record(struct world *world, const char *namespace, const char *name)
{
    const json *newest = NULL;
    JSON_EACH (record, all_records(world))
        if (text_equal(json_string(record, "spec.cluster"),
                       TEXT(world, "%s/%s", namespace, name)) &&
            strcmp(json_string(record, "metadata.creationTimestamp"),
                   json_string(newest, "metadata.creationTimestamp")) >= 0)
            newest = record;
    return newest;
}

const json *await_record(const struct shoot *shoot, const char *phase)
{
    const json *record = NULL;
    EVENTUALLY((record = find_record(shoot->world, shoot->namespace, shoot->name)) != NULL &&
               text_equal(json_string(record, "status.phase"), phase));
    return record;
}

const char *recorded_resource(struct world *world, const json *record, const char *id)
{
    JSON_EACH (entry, json_at(record, "status.resources"))
        if (text_equal(json_string(entry, "id"), id))
            return TEXT(world, "%s %s %s", json_string(entry, "action"),
                        json_string(entry, "reason"), json_string(entry, "outcome"));
    return "";
}
