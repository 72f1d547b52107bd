#include "providers/gardener/resolve.h"

#include "base/net/url.h"

static void obstruct(const struct context *ctx, struct cluster *cluster, enum cause cause,
                     const char *resource, const struct error *err)
{
    VECTOR_PUSH(ctx->arena, cluster->blockers,
                blocker_from_error(ctx->arena, cause, resource, err));
}

/* NULL, with a blocker, unless the object could be read. `ahead` may be NULL. */
static const json *fetch(const struct context *ctx, struct kube_client *kube,
                         struct cluster *cluster, struct kube_ref ref, struct kube_call *ahead,
                         enum cause if_missing)
{
    const char *label =
        ref.resource->namespaced
            ? text_format(ctx->arena, "%s %s/%s", ref.resource->kind, ref.namespace, ref.name)
            : text_format(ctx->arena, "%s %s", ref.resource->kind, ref.name);
    const json *object = NULL;
    struct error err;
    if (!(ahead != NULL ? kube_finish_find(ahead, &object, &err)
                        : kube_find(ctx, kube, ref, &object, &err))) {
        VECTOR_PUSH(ctx->arena, cluster->blockers,
                    blocker_from_kube_error(ctx->arena, label, &err));
        return NULL;
    }
    if (object == NULL) {
        error_set(&err, ERROR_NOT_FOUND, "%s was not found", label);
        obstruct(ctx, cluster, if_missing, label, &err);
    }
    return object;
}

struct blocker shoot_failure(struct arena *arena, const json *cluster_object,
                             const struct shoot *shoot)
{
    const char *key = kube_key(arena, json_at(cluster_object, "spec.shoot"));
    const char *why =
        text_or(shoot_errors(arena, cluster_object, 0),
                json_string(cluster_object, "spec.shoot.status.lastOperation.description"));
    return (struct blocker){
        .cause = CAUSE_SHOOT_FAILED,
        .holder = key,
        .message = text_format(
            arena, "shoot %s has failed, and nothing happens until it is retried in the garden%s%s",
            key, text_is_empty(why) ? "" : "; it reports: ", text_or(why, "")),
        .since = shoot->last.updated};
}

static void note_holds(struct arena *arena, struct shoot_infrastructure *resolved)
{
    const struct infrastructure *infrastructure = &resolved->infrastructure;
    if (resolved->shoot.last.state == STATE_FAILED &&
        !(infrastructure->is_abandoned && infrastructure->deleted_at != 0))
        VECTOR_PUSH(arena, resolved->cluster.holds,
                    shoot_failure(arena, resolved->cluster_object, &resolved->shoot));
    if (infrastructure->request == REQUEST_WAIT_FOR_STATE)
        VECTOR_PUSH(arena, resolved->cluster.holds,
                    (struct blocker){.cause = CAUSE_PAUSED,
                                     .holder = OPERATION_ANNOTATION,
                                     .message = "the operation is wait-for-state, and nothing "
                                                "happens until gardenlet restores the shoot"});
}

static void note_force(struct arena *arena, struct shoot_infrastructure *resolved)
{
    struct cluster *cluster = &resolved->cluster;
    if (cluster->source.deleted_at != 0 && resolved->infrastructure.is_abandoned)
        cluster->force_reason =
            text_format(arena, "abandoned by an operator: %s",
                        kube_annotation(cluster->source.object, ABANDON_ANNOTATION));
    else if (resolved->shoot.force_deletion)
        cluster->force_reason = "force deletion was confirmed on the shoot";
    cluster->target.mode = cluster->force_reason != NULL ? MODE_FORCE_DELETE : MODE_DELETE;
}

static bool read_secret_ref(const json *object, struct kube_ref *ref, struct error *err)
{
    *ref = KUBE_REF(
        &kube_secrets,
        text_or(json_string(object, "spec.secretRef.namespace"), kube_namespace(object)), NULL);
    return json_read_string(object, "spec.secretRef.name", JSON_REQUIRED, &ref->name, err);
}

/* Beside the Cluster, where the object alone suggests a teardown. */
static struct kube_call *read_secret_ahead(const struct context *ctx, struct kube_client *kube,
                                           const struct shoot_infrastructure *resolved)
{
    const enum decision likely = gardener_decide(&resolved->infrastructure, &(struct shoot){0},
                                                 (struct reconcile_policy){0});
    struct kube_ref ref;
    struct error met_again;
    return likely == DECIDE_DELETE &&
                   read_secret_ref(resolved->cluster.source.object, &ref, &met_again)
               ? kube_start_get(ctx, kube, ref)
               : NULL;
}

struct shoot_infrastructure resolve_shoot(const struct context *ctx, struct kube_client *kube,
                                          const json *object)
{
    const char *namespace = kube_namespace(object);
    struct shoot_infrastructure resolved = {
        .cluster = {.source.resource = &gardener_infrastructures,
                    .source.object = object,
                    .source.generation = json_integer(object, "metadata.generation"),
                    .source.finalizer = INFRASTRUCTURE_FINALIZER,
                    .last_error = json_string(object, "status.lastError.description")},
        .infrastructure = infrastructure_read(object),
    };
    resolved.cluster.source.deleted_at = resolved.infrastructure.deleted_at;
    resolved.cluster.target = (struct target){
        .source = {gardener_infrastructures.api_version, gardener_infrastructures.kind, namespace,
                   kube_name(object), kube_uid(object)},
        .node_cidrs = infrastructure_node_cidrs(ctx->arena, object),
        .webhook_namespace = namespace,
        .deletion_began = resolved.infrastructure.deleted_at,
    };
    resolved.secret_read = read_secret_ahead(ctx, kube, &resolved);
    const json *cluster_object =
        fetch(ctx, kube, &resolved.cluster, KUBE_REF(&gardener_clusters, NULL, namespace), NULL,
              CAUSE_MISSING_CLUSTER);
    struct error err;
    if (cluster_object != NULL && !shoot_read(cluster_object, &resolved.shoot, &err)) {
        error_prefix(&err, "Cluster %s", namespace);
        obstruct(ctx, &resolved.cluster, CAUSE_INVALID_CONFIG, NULL, &err);
    }
    resolved.cluster_object = resolved.shoot.is_known ? cluster_object : NULL;
    resolved.cluster.standing = gardener_standing(&resolved.infrastructure, &resolved.shoot);
    resolved.cluster.cluster_is_deleted = resolved.shoot.deleted_at != 0;
    note_holds(ctx->arena, &resolved);
    note_force(ctx->arena, &resolved);
    return resolved;
}

void resolve_course(struct shoot_infrastructure *resolved, struct reconcile_policy policy)
{
    const struct infrastructure *infrastructure = &resolved->infrastructure;
    struct cluster *cluster = &resolved->cluster;
    const bool is_going = infrastructure->deleted_at != 0 || resolved->shoot.deleted_at != 0;
    const bool is_held_by_us = infrastructure->is_ours && infrastructure->has_finalizer;
    const enum decision decision = gardener_decide(infrastructure, &resolved->shoot, policy);
    resolved->decision = decision;
    cluster->not_ours = infrastructure->is_ours ? NULL : "not a shoot's on metal";
    cluster->move_voids_records =
        cluster->standing == STANDING_MOVING && (is_going || !resolved->shoot.is_known);
    if (decision == DECIDE_MIGRATE || decision == DECIDE_LET_GO)
        cluster->course = COURSE_LET_GO;
    else if (decision == DECIDE_DELETE || decision == DECIDE_FORCE_DELETE)
        cluster->course = COURSE_TEAR_DOWN;
    else if (is_held_by_us && is_going && cluster->holds.count > 0)
        cluster->course = COURSE_HOLD;
    else if (is_held_by_us && cluster->standing == STANDING_AWAITED)
        cluster->course = COURSE_RUN_AHEAD;
}

static bool read_provider_config(const json *object, struct target *target, struct error *err)
{
    const json *config = NULL;
    return json_read_object(object, "spec.providerConfig", JSON_REQUIRED, &config, err) &&
           json_read_string(object, "spec.providerConfig.projectID", JSON_REQUIRED,
                            &target->project_id, err) &&
           json_read_string(object, "spec.providerConfig.partitionID", JSON_REQUIRED,
                            &target->partition_id, err);
}

static bool read_shoot_fields(struct arena *arena, struct shoot_infrastructure *resolved,
                              struct error *err)
{
    struct target *target = &resolved->cluster.target;
    const char *nodes = NULL;
    if (!json_read_string(resolved->cluster_object, "spec.shoot.metadata.uid", JSON_REQUIRED,
                          &target->cluster_id, err) ||
        !json_read_string(resolved->cluster_object, "spec.shoot.spec.networking.nodes",
                          JSON_OPTIONAL, &nodes, err))
        return WRAP(err, "Cluster %s", kube_name(resolved->cluster_object));
    strings_add(arena, &target->node_cidrs, nodes);
    target->deletion_began = time_earliest(target->deletion_began, resolved->shoot.deleted_at);
    return true;
}

/* Fails with ERROR_NOT_FOUND if no control plane has the partition. */
static bool find_endpoint(struct arena *arena, const json *cluster_object, struct target *target,
                          struct error *err)
{
    const json *planes = NULL;
    const char *found = NULL;
    if (!json_read_object(cluster_object,
                          "spec.cloudProfile.spec.providerConfig.metalControlPlanes", JSON_REQUIRED,
                          &planes, err))
        return false;
    JSON_EACH (plane, planes) {
        bool has_partition = false;
        /* A partition's value may be null; its key is what counts. */
        JSON_EACH (partition, json_at(plane, "partitions"))
            has_partition |= text_equal(json_name(partition), target->partition_id);
        const char *endpoint = NULL;
        if (!has_partition)
            continue;
        if (!json_read_string(plane, "endpoint", JSON_REQUIRED, &endpoint, err) ||
            !url_base(arena, endpoint, &endpoint, err))
            return WRAP(err, "endpoint of metal control plane %s", json_name(plane));
        if (found != NULL && !text_equal(found, endpoint))
            return FAIL(err, ERROR_INVALID, "partition %s is listed under two endpoints",
                        target->partition_id);
        found = endpoint;
    }
    target->endpoint = found;
    return found != NULL || FAIL(err, ERROR_NOT_FOUND,
                                 "no metal control plane of the cloud profile has partition %s",
                                 target->partition_id);
}

static bool decode_credentials(struct arena *arena, const json *secret, struct metal_access *access,
                               struct error *err)
{
    if (!kube_secret_value(arena, secret, "metalAPIHMac", &access->hmac_key, err) ||
        !kube_secret_value(arena, secret, "metalAPIKey", &access->token, err))
        return false;
    if (text_is_empty(text_trim(arena, access->hmac_key)) &&
        text_is_empty(text_trim(arena, access->token)))
        return FAIL(err, ERROR_INVALID, "neither metalAPIHMac nor metalAPIKey is set");
    return metal_access_check(arena, access, err);
}

static void read_credentials(const struct context *ctx, struct kube_client *kube,
                             struct cluster *cluster, struct kube_call *ahead)
{
    struct kube_ref ref;
    struct error err;
    if (!read_secret_ref(cluster->source.object, &ref, &err)) {
        obstruct(ctx, cluster, CAUSE_INVALID_CONFIG, NULL, &err);
        return;
    }
    const json *secret = fetch(ctx, kube, cluster, ref, ahead, CAUSE_MISSING_CREDENTIALS);
    cluster->access.endpoint = cluster->target.endpoint;
    if (secret != NULL && !decode_credentials(ctx->arena, secret, &cluster->access, &err)) {
        const char *label = text_format(ctx->arena, "Secret %s/%s", ref.namespace, ref.name);
        error_prefix(&err, "%s", label);
        obstruct(ctx, cluster, CAUSE_MISSING_CREDENTIALS, label, &err);
    }
}

static void describe_for_steps(struct arena *arena, struct shoot_infrastructure *resolved)
{
    struct cluster *cluster = &resolved->cluster;
    const struct target *target = &cluster->target;
    const json *shoot = json_at(resolved->cluster_object, "spec.shoot");
    cluster->scope = (struct step_scope){target->source.name, target->source.namespace,
                                         target->cluster_id, target->project_id, false};
    cluster->for_policies.labels = json_at(shoot, "metadata.labels");
    strings_add(arena, &cluster->for_policies.keys, target_key(arena, target));
    strings_add(arena, &cluster->for_policies.keys, kube_key(arena, shoot));
    cluster->workload =
        (struct workload_secret){target->source.namespace, "gardener-internal", "kubeconfig"};
    /* Gardener's namespaces deny all traffic by default. */
    json *labels = json_new_object(arena);
    json_put_string(labels, "networking.gardener.cloud/to-dns", "allowed");
    json_put_string(labels, "networking.gardener.cloud/to-runtime-apiserver", "allowed");
    cluster->pod_labels = labels;
}

void resolve_target(const struct context *ctx, struct kube_client *kube,
                    struct shoot_infrastructure *resolved)
{
    struct cluster *cluster = &resolved->cluster;
    struct target *target = &cluster->target;
    struct error err;
    if (resolved->has_target)
        return;
    resolved->has_target = true;
    if (!read_provider_config(cluster->source.object, target, &err))
        obstruct(ctx, cluster, CAUSE_INVALID_CONFIG, NULL, &err);
    if (resolved->cluster_object != NULL && !read_shoot_fields(ctx->arena, resolved, &err))
        obstruct(ctx, cluster, CAUSE_INVALID_CONFIG, NULL, &err);
    describe_for_steps(ctx->arena, resolved);
    if (cluster->blockers.count > 0)
        return;
    if (!target_check(target, &err)) {
        obstruct(ctx, cluster, CAUSE_INVALID_CONFIG, NULL, &err);
    } else if (!find_endpoint(ctx->arena, resolved->cluster_object, target, &err)) {
        error_prefix(&err, "Cluster %s", kube_name(resolved->cluster_object));
        obstruct(ctx, cluster,
                 err.kind == ERROR_NOT_FOUND ? CAUSE_UNKNOWN_PARTITION : CAUSE_INVALID_CONFIG,
                 target->partition_id, &err);
    } else {
        read_credentials(ctx, kube, cluster, resolved->secret_read);
        cluster->lacks_only_credentials = cluster->blockers.count > 0;
    }
}
