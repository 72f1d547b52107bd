/* A snapshot as JSON, and back. */
#include <inttypes.h>

#include "base/format/yaml.h"
#include "inspect/snapshot/match.h"
#include "inspect/snapshot/snapshot.h"

#define SNAPSHOT_KIND "TeardownSnapshot"
#define SNAPSHOT_VERSION 1

/* Plans compare times, so none is rounded. */
static void set_time(struct arena *arena, json *object, const char *path, millis wall)
{
    if (wall != 0)
        json_set_string(object, path, time_format_micro(arena, wall));
}

static millis time_at(const json *object, const char *path)
{
    return time_or_zero(json_string(object, path));
}

static void survey_encode(struct arena *arena, const struct survey *survey, json *object)
{
    const struct target *target = &survey->target;
    json *spec = json_ensure_object(object, "spec");
    target_encode(target, spec);
    /* What a record's spec has no need for. */
    if (target->mode == MODE_PREVIEW)
        json_set_string(spec, "mode", "Preview");
    set_time(arena, spec, "deletionBegan", target->deletion_began);
    set_time(arena, spec, "createdBefore", target->created_before);
    json_set_nonempty(spec, "providerHold", target->provider_hold);
    json_set_nonempty(spec, "nodeNetworkID", target->node_network_id);
    json_set_strings(spec, "heldAddresses", target->held_addresses);
    json_set_bool(spec, "sawOwnNetwork", target->saw_own_network);

    status_encode(&survey->state, json_ensure_object(object, "status"));
    blockers_encode(survey->blockers, json_ensure_array(object, "obstacles"));
    json_set_strings(object, "unread", survey->unread);
    json_set_strings(object, "webhooks", survey->webhooks);
    if (survey->inventory != NULL)
        inventory_encode(survey->inventory, json_ensure_object(object, "inventory"));
}

static json *recorded_encode(struct arena *arena, const struct record *record)
{
    json *object = json_new_object(arena);
    json_set_string(object, "metadata.name", record->name);
    json_set_string(object, "metadata.uid", record->uid);
    json_set_string(object, "metadata.resourceVersion", record->version);
    set_time(arena, object, "metadata.creationTimestamp", record->created);
    target_encode(&record->target, json_ensure_object(object, "spec"));
    status_encode(&record->state, json_ensure_object(object, "status"));
    return object;
}

json *snapshot_encode(struct arena *arena, const struct snapshot *snapshot)
{
    json *document = json_new_object(arena);
    json_set_string(document, "kind", SNAPSHOT_KIND);
    json_set_integer(document, "version", SNAPSHOT_VERSION);
    json_set_string(document, "taken", time_format_micro(arena, snapshot->taken));
    json_set_string(document, "cluster", snapshot->key);
    json_set_nonempty(document, "sourceKind", snapshot->kind);
    json_set_bool(document, "gone", snapshot->is_gone);
    json_set_string(document, "standing", standing_name(snapshot->standing));
    set_time(arena, document, "since", snapshot->since);
    blockers_encode(snapshot->outside_blockers, json_ensure_array(document, "findings"));
    json_set_strings(document, "unread", snapshot->unread);
    if (snapshot->record != NULL)
        json_set_copy(document, "record", recorded_encode(arena, snapshot->record));
    if (snapshot->has_survey)
        survey_encode(arena, &snapshot->survey, json_ensure_object(document, "survey"));
    return document;
}

static bool refuse(const json *node, const char *cause, struct error *err)
{
    return FAIL(err, ERROR_INVALID, "%d: %s", yaml_line(node), cause);
}

/* inventory_decode() knows no lines, so it is given one entry at a time until it refuses one. */
static const json *refused_entry(const json *inventory)
{
    static const char *const lists[] = {"networks", "machines", "ips"};
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        JSON_EACH (entry, json_member(inventory, lists[list])) {
            SCOPED_ARENA(arena);
            json *probe = json_new_object(arena);
            for (size_t i = 0; i < COUNT_OF(lists); i++)
                json_ensure_array(probe, lists[i]);
            json_append_copy(json_ensure_array(probe, lists[list]), entry);
            if (!inventory_decode(arena, probe, &(struct inventory){0}, &(struct error){0}))
                return entry;
        }
    return inventory;
}

static bool survey_decode(struct arena *arena, const json *object, struct survey *survey,
                          struct error *err)
{
    const json *spec = json_at(object, "spec"), *listed = json_at(object, "inventory");
    const struct record as_record = record_decode(arena, object);
    *survey = (struct survey){.target = as_record.target,
                              .state = as_record.state,
                              .blockers = blockers_decode(arena, json_at(object, "obstacles")),
                              .unread = json_strings(arena, object, "unread"),
                              .webhooks = json_strings(arena, object, "webhooks")};
    struct target *target = &survey->target;
    if (text_equal(json_string(spec, "mode"), "Preview"))
        target->mode = MODE_PREVIEW;
    target->created_before = time_at(spec, "createdBefore");
    target->provider_hold = text_copy(arena, json_string(spec, "providerHold"));
    target->node_network_id = text_copy(arena, json_string(spec, "nodeNetworkID"));
    target->held_addresses = json_strings(arena, spec, "heldAddresses");
    target->saw_own_network = json_is_true(spec, "sawOwnNetwork");
    if (listed == NULL)
        return true;
    struct inventory *inventory = ARENA_NEW(arena, struct inventory);
    survey->inventory = inventory;
    return inventory_decode(arena, listed, inventory, err) ||
           refuse(refused_entry(listed), text_format(arena, "survey.inventory: %s", err->message),
                  err);
}

static bool check_heading(struct arena *arena, const json *document, struct error *err)
{
    const json *version = json_at(document, "version");
    if (!text_equal(json_string(document, "kind"), SNAPSHOT_KIND))
        return refuse(document, "not a snapshot; `kubectl teardown snapshot CLUSTER` makes one",
                      err);
    if (json_integer(version, "") > SNAPSHOT_VERSION)
        return refuse(version,
                      text_format(arena,
                                  "the snapshot has version %" PRId64 ", and this plugin reads %d",
                                  json_integer(version, ""), SNAPSHOT_VERSION),
                      err);
    return true;
}

bool snapshot_decode(struct arena *arena, const json *document, struct snapshot *snapshot,
                     struct error *err)
{
    if (!check_heading(arena, document, err))
        return false;
    *snapshot = (struct snapshot){
        .taken = time_at(document, "taken"),
        .key = text_copy(arena, json_string(document, "cluster")),
        .kind = text_copy(arena, json_string(document, "sourceKind")),
        .is_gone = json_is_true(document, "gone"),
        .standing = standing_from_name(json_string(document, "standing")),
        .since = time_at(document, "since"),
        .has_survey = json_at(document, "survey") != NULL,
        .outside_blockers = blockers_decode(arena, json_at(document, "findings")),
        .unread = json_strings(arena, document, "unread"),
    };
    if (json_at(document, "record") != NULL) {
        struct record *record = ARENA_NEW(arena, struct record);
        *record = record_decode(arena, json_at(document, "record"));
        snapshot->record = record;
    }
    if (snapshot->has_survey &&
        !survey_decode(arena, json_at(document, "survey"), &snapshot->survey, err))
        return false;
    if (!snapshot_matches(document, snapshot_encode(arena, snapshot), err))
        return false;
    if (text_is_empty(snapshot->key))
        return refuse(document, "cluster is missing", err);
    return !snapshot->is_gone || snapshot->record != NULL ||
           refuse(json_at(document, "gone"), "the cluster is gone, but record is missing", err);
}
