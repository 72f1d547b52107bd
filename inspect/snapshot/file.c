/* A snapshot as a file, and back. */
#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "base/format/yaml.h"
#include "inspect/snapshot/snapshot.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SNAPSHOT_KIND "TeardownSnapshot"
#define SNAPSHOT_VERSION 1

/* Plans compare times, so none is rounded. */
static millis time_at(const json *object, const char *path)
{
    return time_or_zero(json_string(object, path));
}

static void survey_encode(const struct survey *survey, json *object)
{
    const struct target *target = &survey->target;
    json *spec = json_ensure_object(object, "spec");
    target_encode(target, spec);
    /* What a record's spec has no need for. */
    if (target->mode == MODE_PREVIEW)
        json_set_string(spec, "mode", "Preview");
    json_set_time_micro(spec, "deletionBegan", target->deletion_began);
    json_set_time_micro(spec, "createdBefore", target->created_before);
    json_set_nonempty(spec, "providerHold", target->provider_hold);
    json_set_nonempty(spec, "nodeNetworkID", target->node_network_id);
    json_set_strings(spec, "heldAddresses", target->held_addresses);
    json_set_bool(spec, "sawOwnNetwork", target->saw_own_network);

    status_show(&survey->state, json_ensure_object(object, "status"));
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
    json_set_time_micro(object, "metadata.creationTimestamp", record->created);
    target_encode(&record->target, json_ensure_object(object, "spec"));
    status_show(&record->state, json_ensure_object(object, "status"));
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
    json_set_time_micro(document, "since", snapshot->since);
    blockers_encode(snapshot->outside_blockers, json_ensure_array(document, "findings"));
    json_set_strings(document, "unread", snapshot->unread);
    json_set_strings(document, "stepRules", snapshot->step_rules);
    if (snapshot->preflight.findings.count > 0)
        preflight_encode(&snapshot->preflight, json_ensure_object(document, "preflight"));
    if (snapshot->record != NULL)
        json_set_copy(document, "record", recorded_encode(arena, snapshot->record));
    if (snapshot->has_survey)
        survey_encode(&snapshot->survey, json_ensure_object(document, "survey"));
    return document;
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
    return inventory_decode(arena, listed, inventory, err) || WRAP(err, "survey.inventory");
}

/* The decoders are lenient, as records need them. A misshapen part must not read as empty. */
static bool check_part(const json *document, const char *name, struct error *err)
{
    const json *part = NULL, *member = NULL;
    return json_read_object(document, name, JSON_OPTIONAL, &part, err) &&
           (part == NULL ||
            (json_read_object(part, "spec", JSON_REQUIRED, &member, err) &&
             json_read_object(part, "status", JSON_REQUIRED, &member, err) &&
             json_read_array(part, "obstacles", JSON_OPTIONAL, &member, err)) ||
            WRAP(err, "%s", name));
}

static bool check_shape(const json *document, struct error *err)
{
    const json *part = NULL;
    const char *text = NULL;
    int64_t version = 0;
    if (!text_equal(json_string(document, "kind"), SNAPSHOT_KIND))
        return FAIL(err, ERROR_INVALID,
                    "not a snapshot; `kubectl teardown snapshot CLUSTER` makes one");
    if (!json_read_integer(document, "version", JSON_REQUIRED, &version, err))
        return false;
    if (version != SNAPSHOT_VERSION)
        return FAIL(err, ERROR_INVALID,
                    "the snapshot has version %" PRId64 ", and this plugin reads %d", version,
                    SNAPSHOT_VERSION);
    if (!check_part(document, "record", err) || !check_part(document, "survey", err) ||
        !json_read_array(document, "findings", JSON_OPTIONAL, &part, err) ||
        !json_read_array(document, "preflight.findings", JSON_OPTIONAL, &part, err) ||
        !json_read_bool(document, "gone", &(bool){false}, err) ||
        !json_read_string(document, "cluster", JSON_REQUIRED, &text, err) ||
        !json_read_string(document, "standing", JSON_REQUIRED, &text, err))
        return false;
    return text_equal(text, standing_name(standing_from_name(text))) ||
           FAIL(err, ERROR_INVALID, "standing cannot be \"%.64s\"", text);
}

bool snapshot_decode(struct arena *arena, const json *document, struct snapshot *snapshot,
                     struct error *err)
{
    if (!check_shape(document, err))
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
        .step_rules = json_strings(arena, document, "stepRules"),
        .preflight = preflight_decode(arena, json_at(document, "preflight")),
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
    snapshot_find_step_rules(arena, NULL, snapshot);
    return !snapshot->is_gone || snapshot->record != NULL ||
           FAIL(err, ERROR_INVALID, "the cluster is gone, but record is missing");
}

static bool read_snapshot(struct arena *arena, const char *path, struct snapshot *snapshot,
                          struct error *err)
{
    const char *text = NULL;
    json *document = NULL;
    if (!file_read(arena, text_equal(path, "-") ? "/dev/stdin" : path, YAML_MAX_BYTES, &text, err))
        return false;
    if (text_has_prefix(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    /* JSON first, since it allows characters that YAML refuses. */
    if (!json_parse(arena, text, strlen(text), &document, err) &&
        !yaml_parse(arena, (struct yaml_source){path, text, YAML_TYPED}, &document, err))
        return false;
    return snapshot_decode(arena, document, snapshot, err) ||
           FAIL(err, ERROR_INVALID, "%s: %s", path, err->message);
}

static bool answers_to(struct arena *arena, const struct snapshot *snapshot, const char *name)
{
    const struct record *record = snapshot->record;
    const struct strings parts = text_split(arena, snapshot->key, '/');
    const struct provider_type *type = registry_find(snapshot->kind);
    return text_equal(name, snapshot->key) || strings_contain(parts, name) ||
           (type != NULL && type->guess_garden_key != NULL && parts.count == 2 &&
            text_equal(name, type->guess_garden_key(arena, parts.items[0], parts.items[1]))) ||
           target_has_id(&snapshot->survey.target, name, strlen(name)) ||
           (record != NULL &&
            (text_equal(name, record->name) || target_has_id(&record->target, name, strlen(name))));
}

static bool obtain(const struct context *ctx, const struct site_options *options,
                   bool with_preflight, const char *name, const char *file,
                   struct snapshot **snapshot, struct error *err)
{
    struct arena *arena = ctx->arena;
    if (!text_is_empty(file)) {
        *snapshot = ARENA_NEW(arena, struct snapshot);
        return read_snapshot(arena, file, *snapshot, err) &&
               (name == NULL || answers_to(arena, *snapshot, name) ||
                FAIL(err, ERROR_INVALID, "%s is a snapshot of %s, not of %s", file,
                     (*snapshot)->key, name));
    }
    if (name == NULL)
        return FAIL(err, ERROR_INVALID, "name a cluster, or give --from FILE");
    struct site *site = NULL;
    struct entry entry;
    if (!site_open(ctx, options, &site, err) || !site_find(site, name, &entry, err))
        return false;
    *snapshot = (with_preflight ? snapshot_take_with_preflight : snapshot_take)(site, entry);
    return !context_is_cancelled(site->ctx) || FAIL(err, ERROR_CANCELLED, "interrupted");
}

bool snapshot_obtain(const struct context *ctx, const struct site_options *options,
                     const char *name, const char *file, struct snapshot **snapshot,
                     struct error *err)
{
    return obtain(ctx, options, false, name, file, snapshot, err);
}

bool snapshot_obtain_with_preflight(const struct context *ctx, const struct site_options *options,
                                    const char *name, const char *file, struct snapshot **snapshot,
                                    struct error *err)
{
    return obtain(ctx, options, true, name, file, snapshot, err);
}
