#include "providers/clusterapi/templates/templates.h"

#include "base/log.h"
#include "providers/clusterapi/resolve.h"
#include "providers/clusterapi/templates/rules.h"

struct template_hold {
    struct reconciler reconciler;
    const struct actuator *actuator;
    const struct clusterapi_cache *cache;
    struct controller *controller;
    struct informer *templates, *deployments;
    struct informer_handler template_handler, deployment_handler;
};

/* The one term of either kind of summary is the key of the template to look at. */
static struct summary *summarize(struct arena *arena, const json *object, const char *template)
{
    struct summary *summary = ARENA_NEW(arena, struct summary);
    strings_add(arena, &summary->terms,
                text_format(arena, "%s/%s", kube_namespace(object), template));
    return summary;
}

static struct summary *summarize_template(struct arena *arena, const json *object)
{
    return summarize(arena, object, kube_name(object));
}

static struct summary *summarize_deployment(struct arena *arena, const json *object)
{
    const char *template = template_needed_by(object);
    return text_is_empty(template) ? NULL : summarize(arena, object, template);
}

static void wake(const struct template_hold *hold, const struct summary *summary)
{
    if (summary != NULL)
        controller_enqueue(hold->controller, summary->terms.items[0]);
}

static void template_changed(struct informer_handler *handler, const struct summary *before,
                             const struct summary *after)
{
    (void)before;
    wake(CONTAINER_OF(handler, struct template_hold, template_handler), after);
}

static void deployment_changed(struct informer_handler *handler, const struct summary *before,
                               const struct summary *after)
{
    const struct template_hold *hold =
        CONTAINER_OF(handler, struct template_hold, deployment_handler);
    wake(hold, before);
    wake(hold, after);
}

static struct kube_listing *list_beside(const struct template_hold *hold, const struct context *ctx,
                                        const struct kube_resource *resource, const json *template)
{
    return kube_list(
        ctx, hold->actuator->kube,
        (struct kube_query){.resource = resource, .namespace = kube_namespace(template)});
}

static bool forbids_writes(const json *object)
{
    return lifecycle_is_suspended(lifecycle_read(object)) ||
           kube_has_annotation(object, EXTERNAL_ANNOTATION);
}

/* Read afresh: a cache that lags must not pass for "nobody needs it". */
static bool read_users(const struct template_hold *hold, const struct context *ctx,
                       const json *template, struct template_facts *facts, struct strings *users,
                       struct error *err)
{
    struct kube_listing *listing = list_beside(hold, ctx, &firewall_deployments, template);
    for (const json *item; (item = kube_list_next(listing)) != NULL;) {
        if (!text_equal(template_needed_by(item), kube_name(template)))
            continue;
        strings_add(ctx->arena, users, text_copy(ctx->arena, kube_name(item)));
        facts->is_needed = true;
        facts->users_are_suspended |= forbids_writes(item);
    }
    return kube_list_finish(listing, err) || err->kind == ERROR_NOT_FOUND;
}

static bool read_clusters(const struct template_hold *hold, const struct context *ctx,
                          const json *template, struct strings users, struct template_facts *facts,
                          struct error *err)
{
    json *clusters = json_new_array(ctx->arena);
    struct kube_listing *listing = list_beside(hold, ctx, &metal_stack_clusters, template);
    for (const json *item; (item = kube_list_next(listing)) != NULL;)
        if (strings_contain(users, json_string(item, "spec.firewallDeploymentRef.name")))
            json_append_copy(clusters, item);
    if (!kube_list_finish(listing, err))
        return false;
    JSON_EACH (cluster, clusters) {
        const json *owner = NULL;
        if (!find_owner(ctx, hold->actuator->kube, hold->cache, cluster, &owner, err))
            return false;
        facts->users_are_suspended |=
            forbids_writes(cluster) || lifecycle_is_suspended(lifecycle_read(owner));
    }
    return true;
}

static bool set_finalizer(const struct template_hold *hold, const struct context *ctx,
                          const char *key, const json *template, bool wanted, struct error *err)
{
    if (!(wanted ? kube_add_finalizer : kube_remove_finalizer)(
            ctx, hold->actuator->kube, &firewall_templates, &template, TEMPLATE_FINALIZER, err))
        return err->kind == ERROR_NOT_FOUND ||
               WRAP(err, "changing the firewall template's finalizer");
    LOG_INFO(wanted ? "holding a firewall template" : "no longer holding a firewall template",
             {"object", key});
    return true;
}

static bool reconcile(struct reconciler *reconciler, const struct context *ctx, const char *key,
                      millis *again_after, struct error *err)
{
    const struct template_hold *hold = CONTAINER_OF(reconciler, struct template_hold, reconciler);
    const json *template = NULL;
    if (!kube_find(ctx, hold->actuator->kube,
                   kube_ref_from_key(ctx->arena, &firewall_templates, key), &template, err))
        return false;
    if (template == NULL)
        return true;
    struct template_facts facts = {.life = lifecycle_read(template),
                                   .has_finalizer =
                                       kube_has_finalizer(template, TEMPLATE_FINALIZER)};
    struct strings users = {0};
    if (!read_users(hold, ctx, template, &facts, &users, err))
        return false;
    if (template_decide(&facts) == facts.has_finalizer)
        return true;
    if (!read_clusters(hold, ctx, template, users, &facts, err))
        return false;
    if (template_decide(&facts) != facts.has_finalizer)
        return set_finalizer(hold, ctx, key, template, !facts.has_finalizer, err);
    /* No watch of ours tells when the cluster's pause ends. */
    *again_after = hold->actuator->requeue_after;
    return true;
}

struct template_hold *template_hold_new(struct arena *arena, const struct actuator *actuator,
                                        const struct clusterapi_cache *cache)
{
    struct template_hold *hold = ARENA_NEW(arena, struct template_hold);
    *hold = (struct template_hold){
        .reconciler = {reconcile},
        .actuator = actuator,
        .cache = cache,
        .template_handler = {.summarize = summarize_template,
                             .changed = template_changed,
                             .kind_is_optional = true},
        .deployment_handler = {.summarize = summarize_deployment,
                               .changed = deployment_changed,
                               .kind_is_optional = true},
    };
    hold->controller = controller_new(arena, "holdtemplates", 1, &hold->reconciler);
    hold->templates =
        informer_new(arena, actuator->kube,
                     (struct kube_query){.resource = &firewall_templates, .metadata_only = true},
                     &hold->template_handler);
    hold->deployments =
        informer_new(arena, actuator->kube, (struct kube_query){.resource = &firewall_deployments},
                     &hold->deployment_handler);
    return hold;
}

void template_hold_watch(struct template_hold *hold, const struct context *ctx)
{
    informer_start(hold->templates, ctx);
    informer_start(hold->deployments, ctx);
}

void template_hold_work(struct template_hold *hold, const struct context *ctx)
{
    controller_start(hold->controller, ctx);
}

void template_hold_stop(struct template_hold *hold)
{
    controller_stop(hold->controller);
    informer_stop(hold->templates);
    informer_stop(hold->deployments);
}
