#include "providers/gardener/internal.h"

#include "kubeclient/list.h"
#include "providers/gardener/objects.h"
#include "providers/gardener/resolve.h"

#define EXTENSIONS "extensions.gardener.cloud/v1alpha1"
#define FIREWALLS "firewall.metal-stack.io/v2"
#define LAST_ERROR "status.lastError.description"
/* A running stock controller takes a request up within seconds. */
#define STOCK_PATIENCE MINUTES(5)

static const struct kube_resource firewalls = {FIREWALLS, "Firewall", "firewalls", true};

/* In the order of gardenlet's flow. The first five are gone before it deletes the Infrastructure,
 * unless the deletion is forced. */
static void diagnose_contents(const struct diagnosis *diagnosis, const struct entry *entry)
{
    const bool overdue = entry->standing == STANDING_DELETING;
    const struct dependent_kind kinds[] = {
        {{EXTENSIONS, "Worker", "workers", true}, LAST_ERROR, overdue},
        {{"machine.sapcloud.io/v1alpha1", "Machine", "machines", true},
         "status.lastOperation.description",
         overdue},
        {{FIREWALLS, "FirewallDeployment", "firewalldeployments", true}, NULL, overdue},
        {{FIREWALLS, "FirewallSet", "firewallsets", true}, NULL, overdue},
        {firewalls, NULL, overdue},
        {{EXTENSIONS, "Network", "networks", true}, LAST_ERROR, false},
        {{EXTENSIONS, "ContainerRuntime", "containerruntimes", true}, LAST_ERROR, false},
        {{EXTENSIONS, "OperatingSystemConfig", "operatingsystemconfigs", true}, LAST_ERROR, false},
        {{"resources.gardener.cloud/v1alpha1", "ManagedResource", "managedresources", true},
         NULL,
         false},
        {{EXTENSIONS, "Extension", "extensions", true}, LAST_ERROR, false},
        {{EXTENSIONS, "ControlPlane", "controlplanes", true}, LAST_ERROR, false},
        {{EXTENSIONS, "DNSRecord", "dnsrecords", true}, LAST_ERROR, false},
    };
    diagnose_kinds(diagnosis, kinds, COUNT_OF(kinds), entry->namespace);
}

/* Unlike the addresses, a firewall has objects here, and it goes if they are finalized. */
static void name_firewalls(const struct diagnosis *diagnosis, const char *namespace,
                           const json *infrastructure, struct blocker *migration)
{
    struct arena *arena = diagnosis->ctx->arena;
    struct kube_listing *listing =
        kube_list(diagnosis->ctx, diagnosis->kube,
                  (struct kube_query){.resource = &firewalls, .namespace = namespace});
    struct strings names = {0};
    for (const json *item; (item = kube_list_next(listing)) != NULL;) {
        migration->resource = resource_path(arena, &firewalls, namespace, kube_name(item));
        strings_add(
            arena, &names,
            text_format(arena, "%s (machine %s)", kube_name(item),
                        text_or(json_string(item, "status.machineStatus.machineID"), "unknown")));
    }
    /* diagnose_contents() lists them too, and says if it cannot. */
    if (!kube_list_finish(listing, &(struct error){0}) || names.count == 0)
        strings_add(arena, &names,
                    json_string(infrastructure, "status.providerStatus.firewall.machineID"));
    migration->message = text_format(
        arena,
        "%s. At stake is its firewall%s%s, which the live shoot needs: delete neither Firewall "
        "objects nor the namespace by hand",
        migration->message, names.count > 0 ? " " : "", strings_join(arena, names, ", "));
}

static void diagnose_migration(const struct diagnosis *diagnosis, const struct entry *entry,
                               const json *object)
{
    struct arena *arena = diagnosis->ctx->arena;
    const char *path =
        resource_path(arena, &gardener_infrastructures, entry->namespace, entry->name);
    const json *infrastructure = diagnosis_find(
        diagnosis, KUBE_REF(&gardener_infrastructures, entry->namespace, entry->name));
    struct blocker migration = {
        .cause = CAUSE_MIGRATING,
        .resource = path,
        .holder = kube_key(arena, json_at(object, "spec.shoot")),
        .message = text_format(arena,
                               "the shoot in %s is migrating to another seed; it keeps its "
                               "addresses and networks, so nothing is released",
                               entry->namespace),
        .since = entry->since};
    name_firewalls(diagnosis, entry->namespace, infrastructure, &migration);
    VECTOR_PUSH(arena, *diagnosis->blockers, migration);
    const struct last_operation last = infrastructure_read(infrastructure).last;
    if (last.type == OPERATION_MIGRATE && last.state == STATE_ERROR)
        VECTOR_PUSH(arena, *diagnosis->blockers,
                    (struct blocker){
                        .cause = CAUSE_OBJECT_REMAINS,
                        .resource = path,
                        .message = text_format(arena, "migrating the Infrastructure failed: %s",
                                               json_string(infrastructure, LAST_ERROR)),
                        .since = last.updated});
}

/* For a stall that no object here shows, such as one inside the shoot. The Cluster says Processing
 * while gardenlet retries, and still has the errors of earlier operations and of our own turn. */
static void diagnose_gardenlet(const struct diagnosis *diagnosis, const struct entry *entry,
                               const json *object, const struct shoot *shoot)
{
    struct arena *arena = diagnosis->ctx->arena;
    const json *embedded = json_at(object, "spec.shoot");
    const bool is_move = entry->standing == STANDING_MOVING;
    if (shoot->last.type != (is_move ? OPERATION_MIGRATE : OPERATION_DELETE) ||
        shoot->last.state == STATE_SUCCEEDED)
        return;
    millis since = is_move ? shoot->migration_began : shoot->deleted_at;
    if (entry->record != NULL && entry->record->state.ended_at > since)
        since = entry->record->state.ended_at;
    const char *why = shoot_errors(arena, object, since);
    if (text_is_empty(why) && shoot->last.state == STATE_ERROR)
        why = text_or(json_string(embedded, "status.lastOperation.description"), "no description");
    if (!text_is_empty(why))
        VECTOR_PUSH(
            arena, *diagnosis->blockers,
            (struct blocker){
                .cause = CAUSE_OBJECT_REMAINS,
                .resource = resource_path(arena, &gardener_clusters, NULL, kube_name(object)),
                .holder = "gardenlet",
                .message =
                    text_format(arena, "gardenlet's last attempt to %s shoot %s failed: %s",
                                is_move ? "migrate" : "delete", kube_key(arena, embedded), why),
                .since = shoot->last.updated});
}

void diagnose_shoot(const struct diagnosis *diagnosis, const struct entry *entry)
{
    struct arena *arena = diagnosis->ctx->arena;
    if (entry->standing == STANDING_LIVE)
        return;
    const json *object =
        diagnosis_find(diagnosis, KUBE_REF(&gardener_clusters, NULL, entry->namespace));
    struct shoot shoot = {0};
    struct error err;
    if (object != NULL && !shoot_read(object, &shoot, &err))
        strings_add(arena, diagnosis->unread,
                    text_format(arena, "Cluster %s: %s", entry->namespace, err.message));
    if (entry->standing == STANDING_MOVING)
        diagnose_migration(diagnosis, entry, object);
    /* In our turn a failure is one of the cluster's holds, and gardenlet only repeats our errors.
     */
    const bool is_our_turn = entry->standing == STANDING_DELETING;
    if (!is_our_turn && shoot.last.state == STATE_FAILED &&
        !blockers_have(*diagnosis->blockers, CAUSE_SHOOT_FAILED))
        VECTOR_PUSH(arena, *diagnosis->blockers, shoot_failure(arena, object, &shoot));
    diagnose_contents(diagnosis, entry);
    diagnose_namespace(diagnosis, entry->namespace);
    diagnose_object(diagnosis, &(struct dependent_kind){.resource = gardener_clusters}, object);
    if (!is_our_turn && shoot.last.state != STATE_FAILED)
        diagnose_gardenlet(diagnosis, entry, object, &shoot);
}

struct blocker diagnose_stock(const struct context *ctx, const struct cluster *cluster,
                              const char *pod)
{
    const json *object = cluster->source.object;
    const struct last_operation last = infrastructure_read(object).last;
    const millis asked = cluster->source.deleted_at;
    const millis failed = time_or_zero(json_string(object, "status.lastError.lastUpdateTime"));
    const bool has_begun = last.type == OPERATION_DELETE || last.type == OPERATION_MIGRATE;
    struct blocker blocker = {.cause = CAUSE_RIVAL_CONTROLLER, .holder = pod};
    const char *status = NULL;
    /* Between its attempts it says Processing, and leaves the error in place. */
    if (has_begun && (last.state == STATE_ERROR || (asked != 0 && failed >= asked))) {
        status = text_format(
            ctx->arena, "it reports: %s",
            text_or(cluster->last_error, json_string(object, "status.lastOperation.description")));
    } else if (!has_begun && asked != 0 && context_wall(ctx) - asked > STOCK_PATIENCE) {
        status = "it has not taken the deletion up";
        blocker.since = asked;
    } else {
        blocker.cause = CAUSE_STOCK_IN_CHARGE;
        status = !has_begun
                     ? "it has not begun yet"
                     : text_format(ctx->arena, "its status is %s %s: %s",
                                   operation_type_name(last.type), operation_state_name(last.state),
                                   json_string(object, "status.lastOperation.description"));
    }
    blocker.message = text_format(ctx->arena, "the stock controller handles this one; %s", status);
    return blocker;
}
