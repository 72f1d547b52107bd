#include "actuator/record/record.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "actuator/record/skips.h"
#include "kubeclient/object.h"
#include "policy/hooks/hook.h"
#include "policy/trim.h"

#define MESSAGE_LIMIT 2048
#define LAST_FAILURE "lastFailure" /* the one message in a step's memory */

const struct kube_resource teardown_records = {"metal-teardown.dev/v1alpha1", "Teardown",
                                               "teardowns", false};

char *record_name(struct arena *arena, const struct source_ref *source)
{
    char *readable = text_format(arena, "%s.%.150s", source->namespace, source->name);
    for (size_t end = strlen(readable); end > 0 && !isalnum((unsigned char)readable[end - 1]);
         end--)
        readable[end - 1] = '\0';
    return text_format(arena, "%s-%010" PRIx64, readable,
                       text_hash(TEXT_HASH_SEED, source->uid) >> 24);
}

bool record_is_of_a_cleanup(const struct record *record)
{
    return text_equal(record->target.source.kind, RECORD_CLEANUP_KIND);
}

bool record_may_be_collected(const struct record *record)
{
    return phase_has_ended(record->state.phase) && !record_is_of_a_cleanup(record) &&
           status_dismissal(&record->state) == NULL;
}

struct strings record_restored(struct arena *arena, const struct record *record)
{
    struct strings addresses = {0};
    FOR_EACH (intervention, record->state.interventions)
        if (intervention->verb == INTERVENTION_RESTORE &&
            target_skip(&record->target, intervention->id) != NULL)
            strings_add(arena, &addresses, intervention->id);
    return addresses;
}

char *record_source_label(struct arena *arena, const struct source_ref *source)
{
    const uint64_t place = text_hash(text_hash(TEXT_HASH_SEED, source->kind), source->namespace);
    return text_format(arena, "%016" PRIx64, text_hash(place, source->name));
}

static const char *copy_of(struct arena *arena, const json *object, const char *path)
{
    return text_copy(arena, json_string(object, path));
}

/* kubectl describe prints messages as they are. */
static void set_message(json *object, const char *message)
{
    SCOPED_ARENA(arena);
    json_set_nonempty(object, "message",
                      text_shorten(arena, text_printable(arena, message), MESSAGE_LIMIT));
}

static void set_list(json *object, const char *path, struct strings list)
{
    if (list.count > 0)
        json_set_strings(object, path, list);
}

struct target target_decode(struct arena *arena, const json *spec)
{
    struct target target = {
        .source = {copy_of(arena, spec, "source.apiVersion"), copy_of(arena, spec, "source.kind"),
                   copy_of(arena, spec, "source.namespace"), copy_of(arena, spec, "source.name"),
                   copy_of(arena, spec, "source.uid")},
        .cluster_id = copy_of(arena, spec, "clusterID"),
        .aliases = json_strings(arena, spec, "aliases"),
        .project_id = copy_of(arena, spec, "projectID"),
        .partition_id = copy_of(arena, spec, "partitionID"),
        .endpoint = copy_of(arena, spec, "endpoint"),
        .node_cidrs = json_strings(arena, spec, "nodeCIDRs"),
        .webhook_namespace = copy_of(arena, spec, "webhookNamespace"),
        .mode =
            text_equal(json_string(spec, "mode"), "ForceDelete") ? MODE_FORCE_DELETE : MODE_DELETE,
        .deletion_began = time_or_zero(json_string(spec, "deletionBegan")),
        .id_is_reusable = json_is_true(spec, "reusableID"),
    };
    target.skips = skips_decode(arena, json_at(spec, "skips"));
    return target;
}

void target_encode(const struct target *target, json *spec)
{
    SCOPED_ARENA(arena);
    json_set_string(spec, "cluster", target_key(arena, target));
    json_set_string(spec, "source.apiVersion", target->source.api_version);
    json_set_string(spec, "source.kind", target->source.kind);
    json_set_string(spec, "source.namespace", target->source.namespace);
    json_set_string(spec, "source.name", target->source.name);
    json_set_string(spec, "source.uid", target->source.uid);
    json_set_nonempty(spec, "clusterID", target->cluster_id);
    set_list(spec, "aliases", target->aliases);
    json_set_nonempty(spec, "projectID", target->project_id);
    json_set_nonempty(spec, "partitionID", target->partition_id);
    json_set_nonempty(spec, "endpoint", target->endpoint);
    set_list(spec, "nodeCIDRs", target->node_cidrs);
    json_set_nonempty(spec, "webhookNamespace", target->webhook_namespace);
    json_set_string(spec, "mode", target->mode == MODE_FORCE_DELETE ? "ForceDelete" : "Delete");
    json_set_time(spec, "deletionBegan", target->deletion_began);
    json_set_bool(spec, "reusableID", target->id_is_reusable);
    if (target->skips.count > 0)
        skips_encode(target->skips, json_ensure_array(spec, "skips"));
}

struct blockers blockers_decode(struct arena *arena, const json *list)
{
    struct blockers blockers = {0};
    JSON_EACH (entry, list)
        VECTOR_PUSH(arena, blockers,
                    (struct blocker){cause_from_name(json_string(entry, "cause")),
                                     copy_of(arena, entry, "resource"),
                                     copy_of(arena, entry, "holder"),
                                     copy_of(arena, entry, "message"),
                                     time_or_zero(json_string(entry, "since"))});
    return blockers;
}

void blockers_encode(struct blockers blockers, json *list)
{
    FOR_EACH (blocker, blockers) {
        json *entry = json_append_object(list);
        json_set_string(entry, "cause", cause_name(blocker->cause));
        json_set_nonempty(entry, "resource", blocker->resource);
        json_set_nonempty(entry, "holder", blocker->holder);
        set_message(entry, blocker->message);
        json_set_time(entry, "since", blocker->since);
    }
}

static struct metal_labels labels_decode(struct arena *arena, const json *object)
{
    struct metal_labels labels = {0};
    if (!json_is_object(object))
        return labels;
    JSON_EACH (label, object)
        VECTOR_PUSH(
            arena, labels,
            (struct metal_label){text_copy(arena, json_name(label)), copy_of(arena, label, "")});
    return labels;
}

static struct resource_entry resource_decode(struct arena *arena, const json *entry)
{
    return (struct resource_entry){
        .kind = item_kind_from_name(json_string(entry, "kind")),
        .id = copy_of(arena, entry, "id"),
        .verdict = {action_from_name(json_string(entry, "action")),
                    reason_from_name(json_string(entry, "reason")),
                    copy_of(arena, entry, "message")},
        .outcome = outcome_from_name(json_string(entry, "outcome")),
        .former_tags = json_strings(arena, entry, "formerTags"),
        .network_id = copy_of(arena, entry, "network"),
        .is_announced = json_is_true(entry, "announced"),
        .name = copy_of(arena, entry, "name"),
        .type = address_type_from_name(json_string(entry, "type")),
        .allocation = copy_of(arena, entry, "allocation"),
        .partition_id = copy_of(arena, entry, "partition"),
        .prefixes = json_strings(arena, entry, "prefixes"),
        .labels = labels_decode(arena, json_at(entry, "labels")),
    };
}

static int compare_labels(const void *left, const void *right)
{
    const struct metal_label *one = left, *other = right;
    return strcmp(one->key, other->key);
}

/* In the API server's order, so that a record that has not changed is not written again. */
static void labels_encode(struct arena *arena, struct metal_labels labels, json *entry)
{
    struct metal_labels sorted = {0};
    FOR_EACH (label, labels)
        VECTOR_PUSH(arena, sorted, *label);
    if (sorted.count > 1)
        qsort(sorted.items, sorted.count, sizeof(struct metal_label), compare_labels);
    FOR_EACH (label, sorted)
        json_put_string(json_ensure_object(entry, "labels"), label->key, label->value);
}

static void resource_encode(struct arena *arena, const struct resource_entry *resource, json *entry)
{
    json_set_string(entry, "kind", item_kind_name(resource->kind));
    json_set_string(entry, "id", resource->id);
    json_set_string(entry, "action", action_name(resource->verdict.action));
    json_set_string(entry, "reason", reason_name(resource->verdict.reason));
    set_message(entry, resource->verdict.message);
    json_set_string(entry, "outcome", outcome_name(resource->outcome));
    set_list(entry, "formerTags", resource->former_tags);
    json_set_nonempty(entry, "network", resource->network_id);
    if (resource->is_announced)
        json_set_bool(entry, "announced", true);
    json_set_nonempty(entry, "name", resource->name);
    json_set_nonempty(entry, "type", address_type_name(resource->type));
    json_set_nonempty(entry, "allocation", resource->allocation);
    json_set_nonempty(entry, "partition", resource->partition_id);
    set_list(entry, "prefixes", resource->prefixes);
    labels_encode(arena, resource->labels, entry);
}

/* Doubts about stranded addresses come first: no later inventory could bring them back. */
static int urgency(const struct resource_entry *resource)
{
    if (resource_is_in_doubt(resource))
        return 2;
    return resource_is_left(resource) ? 1 : 0;
}

/* Returns whether all of them fitted. */
static bool resources_encode(struct resource_entries resources, json *list)
{
    size_t bytes = 0;
    for (int level = 2; level >= 0; level--)
        FOR_EACH (resource, resources) {
            if (urgency(resource) != level)
                continue;
            SCOPED_ARENA(arena);
            json *entry = json_append_object(list);
            resource_encode(arena, resource, entry);
            bytes += strlen(json_print(arena, entry)) + 1;
            if (bytes > RECORD_RESOURCE_BYTES) {
                json_remove_item(list, entry);
                return false;
            }
        }
    return true;
}

static void steps_encode(struct frozen_steps steps, bool conceals, json *list)
{
    SCOPED_ARENA(arena);
    struct frozen_steps written = {0};
    FOR_EACH (step, steps) {
        struct frozen_step copy = *step;
        if (conceals)
            copy.definition = step_conceal(arena, step->definition, step->phase);
        copy.message = text_printable(arena, step->message);
        copy.memory = json_copy(arena, step->memory);
        json_set_nonempty(copy.memory, LAST_FAILURE,
                          text_printable(arena, json_string(step->memory, LAST_FAILURE)));
        copy.preview.lines = (struct strings){0};
        FOR_EACH (line, step->preview.lines)
            VECTOR_PUSH(arena, copy.preview.lines, text_printable(arena, *line));
        VECTOR_PUSH(arena, written, copy);
    }
    frozen_steps_encode(written, list);
}

bool status_holds_secret(const struct record_status *state)
{
    SCOPED_ARENA(arena);
    FOR_EACH (step, state->steps)
        if (step_conceal(arena, step->definition, step->phase) != step->definition)
            return true;
    return false;
}

/* A stored message may quote a Secret of its steps, from a server's refusal or a pod's log. */
static void hide_quoted_secrets(struct arena *arena, struct record_status *state)
{
    struct strings values = {0};
    FOR_EACH (step, state->steps)
        hooks_find_secrets(arena, json_string(step->definition, "hooks.manifests"), &values);
    if (values.count == 0)
        return;
    state->message = hooks_hide_secrets(arena, values, state->message);
    FOR_EACH (blocker, state->blockers)
        blocker->message = hooks_hide_secrets(arena, values, blocker->message);
    FOR_EACH (step, state->steps) {
        step->message = hooks_hide_secrets(arena, values, step->message);
        json_set_nonempty(
            step->memory, LAST_FAILURE,
            hooks_hide_secrets(arena, values, json_string(step->memory, LAST_FAILURE)));
    }
}

static struct interventions interventions_decode(struct arena *arena, const json *list)
{
    struct interventions interventions = {0};
    JSON_EACH (entry, list)
        VECTOR_PUSH(arena, interventions,
                    (struct intervention){intervention_from_name(json_string(entry, "verb")),
                                          copy_of(arena, entry, "id"), copy_of(arena, entry, "by"),
                                          copy_of(arena, entry, "reason"),
                                          time_or_zero(json_string(entry, "at"))});
    return interventions;
}

void interventions_encode(struct interventions interventions, json *status)
{
    SCOPED_ARENA(arena);
    FOR_EACH (intervention, interventions) {
        json *entry = json_append_object(json_ensure_array(status, "interventions"));
        json_set_string(entry, "verb", intervention_name(intervention->verb));
        json_set_nonempty(entry, "id", intervention->id);
        json_set_nonempty(entry, "by", text_printable(arena, intervention->by));
        json_set_nonempty(entry, "reason", text_printable(arena, intervention->reason));
        json_set_time(entry, "at", intervention->at);
    }
}

static void encode_status(const struct record_status *state, bool conceals, json *status)
{
    struct blockers blockers = state->blockers;
    if (blockers.count > RECORD_MOST_BLOCKERS)
        blockers.count = RECORD_MOST_BLOCKERS;
    json_set_string(status, "phase", phase_name(state->phase));
    json_set_null(status, "message");
    set_message(status, state->message);
    json_set_null(status, "endedAt");
    json_set_time(status, "endedAt", phase_has_ended(state->phase) ? state->ended_at : 0);
    json_set_null(status, "blockedRetry");
    json_set_nonempty(status, "blockedRetry", state->blocked_retry);
    json_set_null(status, "collectingUntil");
    json_set_time(status, "collectingUntil", state->collecting_until);
    json_set_bool(status, "clusterMayLive", state->cluster_may_live);
    json_set_bool(status, "turnCame", state->turn_came);
    json_set_nonempty(status, "nodeNetworkID", state->node_network_id);
    json_set_bool(status, "sawOwnNetwork", state->ledger.saw_own_network);
    json_set_bool(status, "inventoryComplete", state->ledger.could_look);
    blockers_encode(blockers, json_ensure_array(status, "blockers"));
    step_reload_encode(state->reload, status);
    interventions_encode(state->interventions, status);
    json_set_bool(status, "stepsFrozen", state->steps_are_frozen);
    steps_encode(state->steps, conceals, json_ensure_array(status, "steps"));
    const bool whole =
        resources_encode(state->ledger.resources, json_ensure_array(status, "resources"));
    json_set_bool(status, "truncated", state->is_truncated || !whole);
}

void status_encode(const struct record_status *state, json *status)
{
    encode_status(state, phase_has_ended(state->phase), status);
}

void status_show(const struct record_status *state, json *status)
{
    encode_status(state, true, status);
}

static struct record decode(struct arena *arena, const json *object, bool with_addresses)
{
    const json *status = json_at(object, "status");
    struct record record = {
        .name = text_copy(arena, kube_name(object)),
        .uid = text_copy(arena, kube_uid(object)),
        .version = copy_of(arena, object, "metadata.resourceVersion"),
        .created = time_or_zero(json_string(object, "metadata.creationTimestamp")),
        .target = target_decode(arena, json_at(object, "spec")),
        .state = {.phase = phase_from_name(json_string(status, "phase")),
                  .message = copy_of(arena, status, "message"),
                  .ended_at = time_or_zero(json_string(status, "endedAt")),
                  .blocked_retry = copy_of(arena, status, "blockedRetry"),
                  .collecting_until = time_or_zero(json_string(status, "collectingUntil")),
                  .cluster_may_live = json_is_true(status, "clusterMayLive"),
                  .turn_came = json_is_true(status, "turnCame"),
                  .node_network_id = copy_of(arena, status, "nodeNetworkID"),
                  .ledger.saw_own_network = json_is_true(status, "sawOwnNetwork"),
                  .ledger.could_look = json_is_true(status, "inventoryComplete"),
                  .is_truncated = json_is_true(status, "truncated"),
                  .reload = step_reload_decode(arena, status),
                  .steps_are_frozen = json_is_true(status, "stepsFrozen"),
                  .steps = frozen_steps_decode(arena, json_at(status, "steps")),
                  .interventions = interventions_decode(arena, json_at(status, "interventions")),
                  .blockers = blockers_decode(arena, json_at(status, "blockers"))},
    };
    record.target.node_network_id = record.state.node_network_id;
    record.target.saw_own_network = record.state.ledger.saw_own_network;
    JSON_EACH (entry, json_at(status, "resources"))
        if (with_addresses || item_kind_from_name(json_string(entry, "kind")) != ITEM_IP)
            VECTOR_PUSH(arena, record.state.ledger.resources, resource_decode(arena, entry));
    hide_quoted_secrets(arena, &record.state);
    return record;
}

struct record record_decode(struct arena *arena, const json *object)
{
    return decode(arena, object, true);
}

struct record record_decode_without_addresses(struct arena *arena, const json *object)
{
    return decode(arena, object, false);
}

struct record record_outline(struct arena *arena, const json *object)
{
    const json *spec = json_at(object, "spec"), *status = json_at(object, "status");
    return (struct record){
        .name = text_copy(arena, kube_name(object)),
        .created = time_or_zero(json_string(object, "metadata.creationTimestamp")),
        .target = {.source = {.kind = copy_of(arena, spec, "source.kind"),
                              .namespace = copy_of(arena, spec, "source.namespace"),
                              .name = copy_of(arena, spec, "source.name")},
                   .cluster_id = copy_of(arena, spec, "clusterID"),
                   .aliases = json_strings(arena, spec, "aliases"),
                   .deletion_began = time_or_zero(json_string(spec, "deletionBegan"))},
        .state = {.phase = phase_from_name(json_string(status, "phase")),
                  .ended_at = time_or_zero(json_string(status, "endedAt"))},
    };
}

json *record_encode(struct arena *arena, const struct target *target,
                    const struct record_status *state)
{
    json *object = json_new_object(arena);
    json_set_string(object, "apiVersion", teardown_records.api_version);
    json_set_string(object, "kind", teardown_records.kind);
    json_set_string(object, "metadata.name", record_name(arena, &target->source));
    json_put_string(json_ensure_object(object, "metadata.labels"), RECORD_SOURCE_LABEL,
                    record_source_label(arena, &target->source));
    target_encode(target, json_ensure_object(object, "spec"));
    status_encode(state, json_ensure_object(object, "status"));
    return object;
}
