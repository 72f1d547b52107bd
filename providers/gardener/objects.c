#include "providers/gardener/objects.h"

#include "actuator/cluster.h"

#define API_VERSION "extensions.gardener.cloud/v1alpha1"
#define ERRORS_LIMIT 2048
#define FORCE_DELETION_PATH \
    "spec.shoot.metadata.annotations['confirmation.gardener.cloud/force-deletion']"

const struct kube_resource gardener_infrastructures = {API_VERSION, "Infrastructure",
                                                       "infrastructures", true};
const struct kube_resource gardener_clusters = {API_VERSION, "Cluster", "clusters", false};

static const char *const request_names[] = {"", "reconcile", "migrate", "restore",
                                            "wait-for-state"};
static const char *const type_names[] = {"", "Create", "Reconcile", "Delete", "Migrate", "Restore"};
static const char *const state_names[] = {"Processing", "Succeeded", "Error", "Failed"};

const char *operation_type_name(enum operation_type type)
{
    return type_names[type];
}

const char *operation_state_name(enum operation_state state)
{
    return state_names[state];
}

static struct last_operation read_last_operation(const json *operation)
{
    const char *type = json_string(operation, "type");
    /* LiveMigrate moves a running cluster too. */
    if (text_has_suffix(type, "Migrate"))
        type = "Migrate";
    return (struct last_operation){
        .type = (enum operation_type)names_index(type_names, COUNT_OF(type_names), type,
                                                 OPERATION_RECONCILE),
        .state = (enum operation_state)names_index(
            state_names, COUNT_OF(state_names), json_string(operation, "state"), STATE_PROCESSING),
        .updated = time_or_zero(json_string(operation, "lastUpdateTime")),
    };
}

struct infrastructure infrastructure_read(const json *object)
{
    return (struct infrastructure){
        .is_ours = text_equal(json_string(object, "spec.type"), "metal") &&
                   text_equal(text_or(json_string(object, "spec.class"), "shoot"), "shoot"),
        .has_finalizer = kube_has_finalizer(object, INFRASTRUCTURE_FINALIZER),
        .is_abandoned = !text_is_empty(kube_annotation(object, ABANDON_ANNOTATION)),
        .deleted_at = time_or_zero(json_string(object, "metadata.deletionTimestamp")),
        .request =
            (enum request)names_index(request_names, COUNT_OF(request_names),
                                      kube_annotation(object, OPERATION_ANNOTATION), REQUEST_NONE),
        .last = read_last_operation(json_at(object, "status.lastOperation")),
        .generation_is_observed = json_integer(object, "metadata.generation") ==
                                  json_integer(object, "status.observedGeneration"),
    };
}

struct strings infrastructure_node_cidrs(struct arena *arena, const json *object)
{
    struct strings cidrs = {0};
    strings_add(arena, &cidrs, text_copy(arena, json_string(object, "status.nodesCIDR")));
    const struct strings further = json_strings(arena, object, "status.networking.nodes");
    FOR_EACH (cidr, further)
        strings_add(arena, &cidrs, *cidr);
    return cidrs;
}

const char *shoot_errors(struct arena *arena, const json *cluster, millis since)
{
    struct strings errors = {0};
    JSON_EACH (error, json_at(cluster, "spec.shoot.status.lastErrors")) {
        const millis updated = time_or_zero(json_string(error, "lastUpdateTime"));
        if (updated == 0 || updated >= since)
            strings_add(arena, &errors, json_string(error, "description"));
    }
    return text_shorten(arena, strings_join(arena, errors, "; "), ERRORS_LIMIT);
}

bool shoot_read(const json *cluster, struct shoot *shoot, struct error *err)
{
    const json *object = NULL;
    const char *deleted = NULL, *force = NULL, *checked = NULL;
    millis deleted_at = 0;
    *shoot = (struct shoot){0};
    if (!json_read_object(cluster, "spec.shoot", JSON_REQUIRED, &object, err) ||
        !json_read_string(cluster, "spec.shoot.metadata.deletionTimestamp", JSON_OPTIONAL, &deleted,
                          err) ||
        !json_read_string(cluster, FORCE_DELETION_PATH, JSON_OPTIONAL, &force, err) ||
        !json_read_string(cluster, "spec.shoot.status.lastOperation.type", JSON_OPTIONAL, &checked,
                          err) ||
        !json_read_string(cluster, "spec.shoot.status.lastOperation.state", JSON_OPTIONAL, &checked,
                          err))
        return false;
    if (!text_is_empty(deleted) && !time_parse(deleted, &deleted_at, err))
        return WRAP(err, "spec.shoot.metadata.deletionTimestamp");
    *shoot = (struct shoot){.is_known = true,
                            .deleted_at = deleted_at,
                            .migration_began =
                                time_or_zero(json_string(object, "status.migrationStartTime")),
                            .force_deletion = text_is_truthy(force),
                            .last = read_last_operation(json_at(object, "status.lastOperation"))};
    return true;
}
