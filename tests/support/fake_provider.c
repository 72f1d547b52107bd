#include "tests/support/fake_provider.h"

#include <string.h>

#include "kubeclient/object.h"
#include "tests/support/check.h"

const struct kube_resource fake_sources = {"fake.invalid/v1", "Fake", "fakes", true};

static struct fake_provider *fake_of(struct provider *provider)
{
    return CONTAINER_OF(provider, struct fake_provider, provider);
}

static enum standing standing_of(const json *object)
{
    if (json_is_true(object, "status.moving"))
        return STANDING_MOVING;
    if (kube_is_deleting(object))
        return kube_has_finalizer(object, FAKE_FINALIZER) ? STANDING_DELETING : STANDING_RELEASED;
    return json_is_true(object, "status.clusterDeleted") ? STANDING_AWAITED : STANDING_LIVE;
}

static enum course course_of(const struct cluster *cluster)
{
    if (cluster->standing == STANDING_LIVE ||
        !kube_has_finalizer(cluster->source.object, FAKE_FINALIZER))
        return COURSE_LEAVE;
    if (cluster->standing == STANDING_MOVING)
        return COURSE_LET_GO;
    if (cluster->holds.count > 0)
        return COURSE_HOLD;
    return cluster->standing == STANDING_DELETING ? COURSE_TEAR_DOWN : COURSE_RUN_AHEAD;
}

static struct source_ref source_of(struct arena *arena, const json *object)
{
    return (struct source_ref){fake_sources.api_version, fake_sources.kind, FAKE_NAMESPACE,
                               text_copy(arena, kube_name(object)),
                               text_copy(arena, kube_uid(object))};
}

static struct cluster *read_cluster(struct provider *provider, const struct context *ctx,
                                    const json *object)
{
    struct cluster *cluster = ARENA_NEW(ctx->arena, struct cluster);
    *cluster = (struct cluster){
        .source = {.resource = &fake_sources,
                   .object = object,
                   .deleted_at = time_or_zero(json_string(object, "metadata.deletionTimestamp")),
                   .finalizer = FAKE_FINALIZER},
        .force_reason = kube_annotation(object, ABANDON_ANNOTATION),
        .standing = standing_of(object),
        .move_voids_records = json_is_true(object, "status.moving"),
        .cluster_is_deleted = json_is_true(object, "status.clusterDeleted"),
        .target = target_decode(ctx->arena, json_at(object, "spec")),
        .access = provider->actuator->own_access,
    };
    struct target *target = &cluster->target;
    target->source = source_of(ctx->arena, object);
    target->provider_hold = text_copy(ctx->arena, json_string(object, "status.providerHold"));
    if (!text_is_empty(cluster->force_reason))
        target->mode = MODE_FORCE_DELETE;
    cluster->scope = (struct step_scope){target->source.name, FAKE_NAMESPACE, target->cluster_id,
                                         target->project_id, false};
    if (json_is_true(object, "status.paused"))
        VECTOR_PUSH(ctx->arena, cluster->holds,
                    (struct blocker){.cause = CAUSE_PAUSED, .message = "it is paused"});
    if (json_is_true(object, "status.failed"))
        VECTOR_PUSH(ctx->arena, cluster->holds,
                    (struct blocker){.cause = CAUSE_SHOOT_FAILED, .message = "it has failed"});
    cluster->course = course_of(cluster);
    return cluster;
}

static bool tend(struct provider *provider, const struct context *ctx, struct cluster *cluster,
                 millis *again_after, struct error *err)
{
    (void)provider, (void)ctx, (void)cluster, (void)err;
    *again_after = 0;
    return true;
}

static bool publish(struct provider *provider, const struct context *ctx, struct cluster *cluster,
                    enum milestone milestone, struct blockers blockers, struct error *err)
{
    static const char *const names[] = {
        [MILESTONE_BEGUN] = "begun",     [MILESTONE_WAITING] = "waiting",
        [MILESTONE_BLOCKED] = "blocked", [MILESTONE_ENDED] = "ended",
        [MILESTONE_MOVED] = "moved",
    };
    (void)ctx, (void)cluster, (void)blockers, (void)err;
    struct fake_provider *fake = fake_of(provider);
    VECTOR_PUSH(fake->arena, fake->milestones, names[milestone]);
    return true;
}

static bool is_current(const struct fake_provider *fake, struct error *err)
{
    return !fake->is_unsynced || FAIL(err, ERROR_TRANSIENT, "the cache has not synced");
}

static bool list_clusters(struct provider *provider, const struct context *ctx, const char *id,
                          struct roster *entries, struct error *err)
{
    const struct fake_provider *fake = fake_of(provider);
    if (!is_current(fake, err))
        return false;
    FOR_EACH (entry, fake->cache)
        if (id == NULL || strings_contain(entry->ids, id))
            VECTOR_PUSH(ctx->arena, *entries, *entry);
    return true;
}

static bool find_users(struct provider *provider, const struct context *ctx,
                       const struct target *target, struct usable resource, struct strings *users,
                       struct error *err)
{
    (void)target;
    const struct fake_provider *fake = fake_of(provider);
    if (resource.network == NULL)
        return true;
    if (!is_current(fake, err))
        return false;
    if (strings_contain(fake->used_networks, resource.network->id))
        strings_add(ctx->arena, users, FAKE_NAMESPACE "/neighbour");
    return true;
}

static const struct provider_type fake_type = {
    .name = "fake",
    .move_notice = "the cluster is moving",
    .resource = &fake_sources,
    .finalizer = FAKE_FINALIZER,
    .list_clusters = list_clusters,
    .find_users = find_users,
    .read = read_cluster,
    .tend = tend,
    .publish = publish,
};

void fake_provider_init(struct fake_provider *fake, struct arena *arena, struct fake_kube *kube,
                        struct metal_access access)
{
    *fake = (struct fake_provider){
        .provider = {&fake_type, &fake->actuator},
        .actuator = {.kube = kube->client,
                     .waits = waits_new(arena),
                     .own_access = access,
                     .metal_timeout = access.timeout,
                     .requeue_after = SECONDS(30)},
        .arena = arena,
        .kube = kube,
    };
    VECTOR_PUSH(arena, fake->actuator.providers, &fake->provider);
    fake_provider_restart(fake);
}

void fake_provider_restart(struct fake_provider *fake)
{
    fake->actuator.endpoints = metal_endpoints_new(fake->arena);
    fake->actuator.locks = resource_locks_new(fake->arena);
    fake->actuator.standstills = standstills_new(fake->arena, fake->actuator.requeue_after);
}

struct source_ref fake_provider_add(struct fake_provider *fake, const char *name,
                                    const struct target *target, millis now)
{
    SCOPED_ARENA(arena);
    json *object = json_new_object(arena);
    json_set_string(object, "metadata.namespace", FAKE_NAMESPACE);
    json_set_string(object, "metadata.name", name);
    json_set_strings(object, "metadata.finalizers", STRINGS(FAKE_FINALIZER));
    target_encode(target, json_ensure_object(object, "spec"));
    const struct source_ref source =
        source_of(fake->arena, fake_kube_create(fake->kube, &fake_sources, object, now));
    strings_add(fake->arena, &fake->names, source.name);
    fake_provider_sync(fake);
    return source;
}

void fake_provider_patch(struct fake_provider *fake, const char *name, const char *patch)
{
    SCOPED_ARENA(arena);
    const char *text = text_replace(arena, patch, "'", "\"");
    json *parsed = NULL;
    MUST(json_parse(arena, text, strlen(text), &parsed, &err));
    fake_kube_patch(fake->kube, FAKE_REF(name), parsed);
}

void fake_provider_sync(struct fake_provider *fake)
{
    struct arena *arena = fake->arena;
    fake->cache.count = 0;
    FOR_EACH (name, fake->names) {
        const json *object = fake_kube_get(fake->kube, FAKE_REF(*name));
        if (object == NULL)
            continue;
        struct entry entry = {.namespace = FAKE_NAMESPACE,
                              .name = *name,
                              .standing = standing_of(object),
                              .provider_hold =
                                  text_copy(arena, json_string(object, "status.providerHold"))};
        strings_add(arena, &entry.ids, text_copy(arena, json_string(object, "spec.clusterID")));
        VECTOR_PUSH(arena, fake->cache, entry);
    }
}
